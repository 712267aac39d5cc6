"""Which register file an operand is in, and whether its tuple starts on an even register."""

from collections.abc import Iterator
from itertools import pairwise

from mir_analysis.backends.amdgcn.encoding import DS, MIMG, SPILL, VALU
from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.backends.amdgcn.verify.reading import class_of, cpu, file_of, has, lacks, named
from mir_analysis.backends.amdgcn.verify.vgpr_copies import offering_copies
from mir_analysis.problems import Code, Edit, Fix, Note, Problem
from mir_analysis.target.records import RegisterClass
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.edits import with_operands
from mir_analysis.verify.repairs import offering_class

VECTOR_TO_SCALAR = Code(
    "vector-to-scalar-copy",
    "Outside SSA form, a `COPY` moves a vector register to an SGPR.",
    "---\nname: f\nisSSA: false\nbody: |\n  bb.0:\n    $sgpr0 = COPY $vgpr0\n...\n",
)
UNALIGNED = Code(
    "register-alignment",
    "This CPU needs a vector register to have an even number.",
    "bb.0:\n  $vgpr0 = IMAGE_LOAD_V1_V1_gfx90a undef $vgpr1, undef %0:sgpr_256,"
    " 1, 0, 0, 0, 0, 0, 0, implicit $exec :: (load (s32))\n",
)
WRONG_FILE = Code(
    "register-file",
    "This instruction cannot use an AGPR or SGPR here, or cannot mix AGPRs and VGPRs.",
    "bb.0:\n  $agpr0 = V_ACCVGPR_WRITE_B32_e64 undef $sgpr0, implicit $exec\n",
    flags="-mtriple=amdgcn-amd-amdhsa -mcpu=gfx908",
)

_CLASS_PREFIXES = {"vgpr": "vreg", "agpr": "areg", "av": "av"}
_EVEN_DATA = frozenset({"DS_GWS_INIT", "DS_GWS_SEMA_BR", "DS_GWS_BARRIER"})


def check_copy(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.opcode.name != "COPY" or mi.properties.is_ssa:
        return
    result, source = mi.operands[:2]
    if file_of(result) == "sgpr" and (file := file_of(source)) in ("vgpr", "agpr"):
        yield VECTOR_TO_SCALAR.at(
            source.span,
            f"{source.shown} is in the {file.upper()}s and {result.shown} in the SGPRs; outside SSA"
            " form `COPY` cannot do that, but `V_READFIRSTLANE_B32` can read one lane of a VGPR",
            fixes=_reading_first_lane(mi),
        )


def _reading_first_lane(mi: CheckedInstr) -> list[Fix]:
    opcode = mi.target.opcode("V_READFIRSTLANE_B32")
    if opcode is None or len(mi.operands) != len(opcode.operands):
        return []
    for operand, expected in zip(mi.operands, opcode.operands, strict=True):
        own, needed = class_of(operand), expected.register_class
        if own and operand.subreg:
            own = mi.target.subreg_class(own, operand.subreg)
        if own is None or needed is None:
            return []
        fits = (
            needed.contains(operand.register) if operand.register else needed.has_subclass_eq(own)
        )
        if not fits:
            return []
    edits = Edit(mi.span, opcode.name), with_operands(mi, "implicit $exec")
    return [Fix(f"Change to `{opcode.name}` (right only if all lanes agree)", edits)]


def check_alignment(mi: CheckedInstr) -> Iterator[Problem]:
    opcode = mi.opcode
    if not has(mi, "vgpr-align2") or mi.target.is_shared(opcode):
        return
    tuples = [] if opcode.name == "AV_MOV_B64_IMM_PSEUDO" else mi.explicit
    for operand in tuples:
        if operand.expected and operand.expected.register_class and _is_odd_tuple(mi, operand):
            yield _unaligned(mi, operand)
            return
    name = "data0" if opcode.name in _EVEN_DATA else "vaddr" if opcode.ts_flags & MIMG else None
    if name and (single := mi.named(name)) and not _is_even(mi, single):
        yield _unaligned(mi, single)


def _unaligned(mi: CheckedInstr, operand: CheckedOperand) -> Problem:
    message = f"on {cpu(mi)}, {operand.label} must start at an even register"
    if not operand.is_virtual:
        return UNALIGNED.at(operand.span, message)
    message += f", so {operand.shown} must be an `_align2` tuple, or an even part of one"
    problem = UNALIGNED.at(operand.span, message, subjects=[operand.name])
    own = operand.register_class
    aligned = _aligned_class(mi, own) if own else None
    is_even_part = ((operand.subreg and operand.subreg.offset) or 0) % 64 == 0
    if own is None or aligned is None or aligned.has_subclass_eq(own) or not is_even_part:
        return problem
    return offering_class(problem, operand.name, mi.target.common_subclass(own, aligned))


def _is_odd_tuple(mi: CheckedInstr, operand: CheckedOperand) -> bool:
    own = class_of(operand)
    if own and operand.subreg:
        own = mi.target.subreg_class(own, operand.subreg)
    return own is not None and not _is_aligned(mi, own)


def _aligned_class(mi: CheckedInstr, own: RegisterClass) -> RegisterClass | None:
    prefix = _CLASS_PREFIXES.get(kind_of(own))
    return mi.target.register_class(f"{prefix}_{own.size_bits}_align2") if prefix else None


def _is_aligned(mi: CheckedInstr, own: RegisterClass) -> bool:
    aligned = _aligned_class(mi, own)
    return aligned is None or aligned.has_subclass_eq(own)


def _is_even(mi: CheckedInstr, operand: CheckedOperand) -> bool:
    """For an operand that must be even although it may be a single register."""
    own = operand.register_class
    if own is None:
        return operand.register is None or operand.register.encoding % 2 == 0
    offset = (operand.subreg and operand.subreg.offset) or 0
    return own.size_bits > 32 and _is_aligned(mi, own) and (offset + 31) // 32 % 2 == 0


def check_files(mi: CheckedInstr) -> Iterator[Problem]:
    opcode = mi.opcode
    if opcode.name == "V_ACCVGPR_WRITE_B32_e64" and lacks(mi, "gfx90a-insts"):
        for source in named(mi, "src0"):
            if file_of(source) == "sgpr":
                message = f"{cpu(mi)} cannot write an SGPR to an AGPR; go through a VGPR"
                yield offering_copies(WRONG_FILE.at(source.span, message), mi, [source])
    is_vector_spill = opcode.ts_flags & SPILL and opcode.ts_flags & VALU
    if (opcode.may_load or opcode.may_store) and not is_vector_spill:
        yield from _check_data(mi, "data0" if opcode.ts_flags & DS else "vdata")


def _check_data(mi: CheckedInstr, data: str) -> Iterator[Problem]:
    operands = [each for each in named(mi, "vdst", data, "data1") if each.is_register]
    agprs = [each for each in operands if file_of(each) == "agpr"]
    if agprs and lacks(mi, "gfx90a-insts"):
        message = f"{agprs[0].label} cannot be an AGPR: {cpu(mi)} does not load or store them"
        yield WRONG_FILE.at(agprs[0].span, message)
        return
    tied = {*mi.ties, *mi.ties.values()}
    free = [each for each in operands if each.index not in tied]
    for first, second in pairwise(free):
        if (first in agprs) != (second in agprs):
            message = f"{first.label} and {second.label} must both be AGPRs, or neither"
            yield WRONG_FILE.at(second.span, message, notes=[Note(first.span, "the other operand")])
            return
