"""A vector instruction that reads a scalar after a loop which lanes leave on different trips.

The SGPR then holds the value of the last trip, which is wrong for each lane that left earlier.
"""

from collections.abc import Iterator
from itertools import count

from mir_analysis.flow.cycles import Cycle
from mir_analysis.ir.def_use import DefUse
from mir_analysis.ir.opcodes import DEBUG, PHIS
from mir_analysis.ir.survey import Occurrence
from mir_analysis.problems import Code, Edit, Fix, Note, Problem, Severity
from mir_analysis.target.amdgpu_encoding import is_shared, reads_exec
from mir_analysis.target.amdgpu_files import kind_of
from mir_analysis.target.tables import Target
from mir_analysis.text import Span
from mir_analysis.uniformity.states import State, Uniformity
from mir_analysis.uniformity.verdicts import Stance, is_scalar

TEMPORAL = Code(
    "temporal-divergence",
    "A vector instruction reads an SGPR after a loop that lanes leave at different times.",
    "bb.0:\n  %0:sreg_64 = S_MOV_B64 0\n  %1:sreg_32 = S_MOV_B32 0\nbb.1:\n"
    "  %2:sreg_32 = PHI %1, %bb.0, %3, %bb.1\n  %3:sreg_32 = S_ADD_I32 %2, 1, implicit-def $scc\n"
    "  SI_LOOP %0, %bb.1, implicit-def $exec, implicit-def $scc, implicit $exec\n"
    "bb.2:\n  %4:vgpr_32 = V_MOV_B32_e32 %3, implicit $exec\n",
    Severity.WARNING,
)


def check_late_reads(uniformity: Uniformity, target: Target) -> Iterator[Problem]:
    code, llvm = uniformity.code, uniformity.llvm
    late: dict[str, dict[int, tuple[Cycle, int]]] = {}
    for user, (_, branch, cycle, name) in llvm.late_reads:
        is_suspect = is_scalar(code.function.registers[name]) and _is_vector(
            uniformity, user, target
        )
        if cycle and is_suspect and uniformity.state(name) is State.UNIFORM:
            late.setdefault(name, {})[user] = cycle, branch
    changing: dict[Cycle, set[str]] = {}
    for name, users in late.items():
        for cycle, _ in users.values():
            if cycle not in changing:
                changing[cycle] = _changing(code, cycle, target)
        wrong = sorted(user for user, (cycle, _) in users.items() if name in changing[cycle])
        if not wrong:
            continue
        reads = [found for user in wrong for found in code.nodes[user].occurrences(name)]
        definition = code.nodes[code.definition[name]].occurrences(name)[0]
        yield TEMPORAL.at(
            reads[0].register_span,
            f"`{name}` is a scalar, so every lane gets its value from the loop's last trip, "
            "not from the trip on which that lane left",
            notes=[
                Note(definition.register_span, "it is set here, on each trip"),
                Note(code.nodes[users[wrong[0]][1]].span, "lanes leave on different trips here"),
                *(Note(read.register_span, "it is also read here") for read in reads[1:8]),
            ],
            fixes=_copying(uniformity, target, name, reads),
        )


def _is_vector(uniformity: Uniformity, number: int, target: Target) -> bool:
    node, registers = uniformity.code.nodes[number], uniformity.code.function.registers
    opcode = target.opcode(node.opcode)
    if opcode is None or uniformity.llvm.verdicts[number].stance is Stance.UNIFORM:
        return False
    if is_shared(target, opcode) or opcode.is_pre_isel:
        has_result = any(not is_scalar(registers[name]) for name in node.results)
        return has_result and node.opcode not in DEBUG
    return reads_exec(opcode) and not node.opcode.startswith(("SI_", "ADJCALL"))


def _changing(code: DefUse, cycle: Cycle, target: Target) -> set[str]:
    """The cycle's values that may differ from one trip to the next."""
    pending = []
    for number in (number for block in cycle.blocks for number in code.in_block[block]):
        node = code.nodes[number]
        opcode = target.opcode(node.opcode)
        is_impure = opcode is None or opcode.may_load or opcode.has_side_effects
        operands = node.chunk.sketches[node.place][2].instruction.operands
        reads_state = any(op.name.startswith("$") and not op.flags.is_def for op in operands)
        if is_impure or reads_state or node.opcode in PHIS:
            pending += node.results
    changing = set(pending)
    while pending:
        for user in code.users[pending.pop()]:
            made = [name for name in code.nodes[user].results if name not in changing]
            if code.block_of[user] in cycle:
                changing.update(made)
                pending += made
    return changing


def _copying(
    uniformity: Uniformity, target: Target, name: str, reads: list[Occurrence]
) -> list[Fix]:
    """A VGPR that is written on each trip keeps each lane's own last value."""
    code = uniformity.code
    info, number = code.function.registers[name], code.definition[name]
    block = code.in_block[code.block_of[number]]
    while number + 1 in block and code.nodes[number + 1].opcode in PHIS:
        number += 1
    last = code.nodes[number]
    vector = _vector_class(target, info.size_bits or 0) if info.register_class else None
    if vector is None or uniformity.llvm.verdicts[number].is_terminator or last.chunk.bundles:
        return []
    if not all(_takes(target, read, vector) for read in reads):
        return []
    stem = name if not name[1].isdigit() else f"%v{name[1:]}"
    new = next(n for i in count() if (n := f"{stem}_lanes{i or ''}") not in code.users)
    line = last.chunk.texts[last.row]
    copy = f"\n{line[: len(line) - len(line.lstrip())]}{new}:{vector} = COPY {name}, implicit $exec"
    edits = [Edit(Span(last.chunk, last.row, len(line), len(line)), copy)]
    edits += [Edit(*_renamed(read, new)) for read in reads]
    return [Fix(f"Copy `{name}` to a VGPR inside the loop", tuple(edits))]


def _vector_class(target: Target, size: int) -> str | None:
    names = ["vgpr_32"] if size == 32 else [f"vreg_{size}_align2"]
    return next((name for name in names if target.register_class(name)), None)


def _takes(target: Target, read: Occurrence, vector: str) -> bool:
    opcode, own = target.opcode(read.instruction.opcode), target.register_class(vector)
    if opcode is None or own is None or read.instruction.opcode in PHIS:
        return opcode is not None
    if is_shared(target, opcode):
        return opcode.name in ("COPY", "REG_SEQUENCE")
    index = target.subreg_index(read.operand.subreg) if read.operand.subreg else None
    part = target.subreg_class(own, index) if index else own
    needed = opcode.operands[read.position : read.position + 1]
    wanted = needed[0].register_class if needed else None
    is_allowed = wanted is not None and kind_of(wanted) != "sgpr"
    return bool(is_allowed and wanted and part and wanted.has_subclass_eq(part))


def _renamed(read: Occurrence, new: str) -> tuple[Span, str]:
    """Without the old class. A kill flag goes too, since other reads may follow."""
    operand = read.operand
    flags = [word for word in operand.words("REGISTER_FLAG") if word != "killed"]
    return read.span, " ".join([*flags, new + "." * bool(operand.subreg) + operand.subreg])
