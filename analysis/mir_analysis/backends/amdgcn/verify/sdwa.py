"""Instructions that select a byte or a word of their operands."""

from collections.abc import Iterator
from itertools import chain, islice

from mir_analysis.backends.amdgcn.encoding import ABS, NEG, SDWA, sext_bit
from mir_analysis.backends.amdgcn.verify.reading import cpu, file_of, lacks, named, number
from mir_analysis.backends.amdgcn.verify.vgpr_copies import offering_copies
from mir_analysis.problems import Code, Fix, Problem, change_to
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.edits import with_operands

WRONG_SDWA = Code(
    "sdwa",
    "An SDWA instruction has an operand that its encoding, or this CPU, does not allow.",
    "bb.0:\n  $vgpr0 = V_MOV_B32_sdwa 0, undef $vgpr1, 0, 7, 0, 6, implicit $exec\n",
)

_SELECTIONS = range(7)
_PRESERVE = 2
_UNMODIFIED = frozenset(
    f"V_CVT_{result}_{source}_sdwa" for result in ("F32", "PK_F32") for source in ("FP8", "BF8")
)


def check_sdwa(mi: CheckedInstr) -> Iterator[Problem]:
    if not mi.opcode.ts_flags & SDWA:
        return
    if lacks(mi, "sdwa"):
        yield WRONG_SDWA.at(mi.span, f"{cpu(mi)} has no SDWA instructions")
    else:
        yield from islice(chain(_sources(mi), _modifiers(mi), _preserved(mi)), 1)


def _sources(mi: CheckedInstr) -> Iterator[Problem]:
    for operand in named(mi, "vdst", "src0", "src1", "src2"):
        if not operand.is_register:
            message = f"{operand.label} of an SDWA instruction must be a register"
            yield offering_copies(WRONG_SDWA.at(operand.span, message), mi, [operand])
        elif file_of(operand) in ("sgpr", "agpr") and lacks(mi, "sdwa-scalar"):
            message = f"on {cpu(mi)}, {operand.label} of an SDWA instruction must be a VGPR"
            sources = [operand] if file_of(operand) == "sgpr" else []
            yield offering_copies(WRONG_SDWA.at(operand.span, message), mi, sources)


def _modifiers(mi: CheckedInstr) -> Iterator[Problem]:
    for operand in named(mi, "dst_sel", "src0_sel", "src1_sel"):
        if number(operand) not in _SELECTIONS:
            message = f"{operand.label} must be 0 to 3 (a byte), 4 or 5 (a word), or 6 (all)"
            yield WRONG_SDWA.at(operand.span, message)
    refused = ["omod"] if lacks(mi, "sdwa-omod") else []
    if mi.opcode.name.startswith("V_CMP") and lacks(mi, "sdwa-out-mods-vopc"):
        refused += ["clamp", "omod"]
    for operand in named(mi, *refused):
        if number(operand) or not operand.is_immediate:
            yield WRONG_SDWA.at(
                operand.span,
                f"on {cpu(mi)}, {operand.label} of `{mi.opcode.name}` must be 0",
                fixes=[change_to(operand.span, "0")],
            )
    for operand in named(mi, "src0_modifiers") if mi.opcode.name in _UNMODIFIED else ():
        if number(operand) & (NEG | ABS | sext_bit(mi.release)):
            message = f"`{mi.opcode.name}` has no neg, abs or sext modifier"
            yield WRONG_SDWA.at(operand.span, message)


def _preserved(mi: CheckedInstr) -> Iterator[Problem]:
    unused, result = mi.named("dst_unused"), mi.named("vdst")
    if unused is None or result is None or number(unused) != _PRESERVE:
        return
    old = next((mi.operands[use] for use, to in mi.ties.items() if to == result.index), None)
    if old is None or not old.flags.is_implicit:
        kept = f"implicit {result.name}(tied-def {result.index})"
        # In SSA form the old value is another register, which only the user knows.
        is_known = old is None and result.register is not None
        yield WRONG_SDWA.at(
            unused.span,
            "`dst_unused` 2 keeps the rest of `vdst`, so the old value must be an operand,"
            f" as in `{kept}`",
            fixes=[Fix(f"Add `{kept}`", (with_operands(mi, kept),))] if is_known else [],
        )
    elif old.register and old.register is not result.register:
        message = f"the preserved register must be `vdst` itself, {result.shown}"
        fix = change_to(old.token_span("PHYSICAL"), result.name)
        yield WRONG_SDWA.at(old.span, message, fixes=[fix] if result.register else [])
