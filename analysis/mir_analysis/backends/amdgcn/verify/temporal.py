"""A vector instruction that reads a scalar after a loop which lanes leave on different trips.

The SGPR then holds the value of the last trip, which is wrong for each lane that left earlier.
"""

from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

from mir_analysis.backends.amdgcn.encoding import reads_exec
from mir_analysis.backends.amdgcn.register_files import is_scalar, kind_of
from mir_analysis.flow.cycles import Cycle
from mir_analysis.ir.facts import Occurrence
from mir_analysis.ir.machine import MachineFunction
from mir_analysis.ir.opcodes import DEBUG, PHIS
from mir_analysis.ir.operands import operands_for
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.problems import Code, Edit, Fix, Note, Problem, Severity
from mir_analysis.target.tables import Target
from mir_analysis.text import Span
from mir_analysis.uniformity.states import UniformityInfo, ValueState
from mir_analysis.uniformity.verdicts import InstrUniformity

TEMPORAL = Code(
    "temporal-divergence",
    "A vector instruction reads an SGPR after a loop that lanes leave at different times.",
    "bb.0:\n  %0:sreg_64 = S_MOV_B64 0\n  %1:sreg_32 = S_MOV_B32 0\nbb.1:\n"
    "  %2:sreg_32 = PHI %1, %bb.0, %3, %bb.1\n  %3:sreg_32 = S_ADD_I32 %2, 1, implicit-def $scc\n"
    "  SI_LOOP %0, %bb.1, implicit-def $exec, implicit-def $scc, implicit $exec\n"
    "bb.2:\n  %4:vgpr_32 = V_MOV_B32_e32 %3, implicit $exec\n",
    Severity.WARNING,
)


class _TemporalRead(NamedTuple):
    """`name` is the register as `user` spells it, which may be a scalar copy of the loop's."""

    user: int
    name: str
    cycle: Cycle
    branch: int


def check_late_reads(uniformity: UniformityInfo, target: Target) -> Iterator[Problem]:
    code = uniformity.code
    late: dict[str, dict[tuple[int, str], _TemporalRead]] = {}
    changing = cache(lambda cycle: _changing(code, cycle, target))
    for user, (_, branch, cycle, name) in uniformity.llvm.late_reads:
        if cycle and is_scalar(code.source.registers[name]):
            for read in _vector_reads(uniformity, target, _TemporalRead(user, name, cycle, branch)):
                if uniformity.state(name) is ValueState.UNIFORM and name in changing(cycle):
                    late.setdefault(name, {})[read.user, read.name] = read
    for name, found in late.items():
        wrong = [found[key] for key in sorted(found)]
        reads = [each for read in wrong for each in _late_operands(code, read)]
        definition = code.instructions[code.definition[name]].origin.occurrences(name)[0]
        yield TEMPORAL.at(
            reads[0].register_span,
            f"`{wrong[0].name}` is a scalar, so every lane gets its value from the loop's last "
            "trip, not from the trip on which that lane left",
            notes=[
                Note(definition.register_span, "it is set here, on each trip"),
                Note(
                    code.instructions[wrong[0].branch].origin.span,
                    "lanes leave on different trips here",
                ),
                *(Note(read.register_span, "it is also read here") for read in reads[1:8]),
            ],
            fixes=_copying(uniformity, target, name, reads),
        )


def _vector_reads(
    uniformity: UniformityInfo, target: Target, first: _TemporalRead
) -> Iterator[_TemporalRead]:
    """The read itself, or those of the scalar copies that it makes, such as a PHI at the exit."""
    code, pending, seen = uniformity.code, [first], set()
    while pending:
        read = pending.pop()
        instr = code.instructions[read.user]
        if read in seen or code.block_of[read.user] in read.cycle:
            continue
        seen.add(read)
        if _is_vector(uniformity, read.user, target):
            if _late_operands(code, read):
                yield read
        elif instr.opcode in (*PHIS, "COPY") and set(instr.inputs) == {read.name}:
            is_whole = not any(op.subreg or op.flags.is_undef for op in instr.operands)
            for copy in instr.results if is_whole else ():
                pending += (read._replace(user=user, name=copy) for user in code.users[copy])


def _late_operands(code: MachineFunction, read: _TemporalRead) -> list[Occurrence]:
    """A vector PHI copies its input in the predecessor, which is in time if that is in the loop."""
    instr = code.instructions[read.user]
    found = [o for o in instr.origin.occurrences(read.name) if not o.operand.flags.is_undef]
    if instr.opcode not in PHIS:
        return found
    operands, numbered = instr.operands, code.source.block_numbered
    return [
        occurrence
        for occurrence in found
        for source in operands[occurrence.position + 1 : occurrence.position + 2]
        if source.value in numbered and numbered[source.value] not in read.cycle
    ]


def _is_vector(uniformity: UniformityInfo, number: int, target: Target) -> bool:
    instr, registers = uniformity.code.instructions[number], uniformity.code.source.registers
    opcode = target.opcode(instr.opcode)
    if opcode is None or uniformity.llvm.verdicts[number].kind is InstrUniformity.ALWAYS_UNIFORM:
        return False
    if instr.opcode == "COPY" and not instr.results:
        return instr.operands[0].name.startswith(("$vgpr", "$agpr"))
    if target.is_shared(opcode) or opcode.is_pre_isel:
        has_result = any(not is_scalar(registers[name]) for name in instr.results)
        return has_result and instr.opcode not in DEBUG
    return reads_exec(opcode) and not instr.opcode.startswith(("SI_", "ADJCALL"))


def _changing(code: MachineFunction, cycle: Cycle, target: Target) -> set[str]:
    """The cycle's values that may differ from one trip to the next."""
    pending = []
    for number in (number for block in cycle.blocks for number in code.in_block[block]):
        instr = code.instructions[number]
        opcode = target.opcode(instr.opcode)
        is_impure = opcode is None or opcode.may_load or opcode.has_side_effects
        operands = instr.origin.sample.operands
        reads_state = any(op.name.startswith("$") and not op.flags.is_def for op in operands)
        if is_impure or reads_state or instr.opcode in PHIS:
            pending += instr.results
    changing = set(pending)
    while pending:
        for user in code.users[pending.pop()]:
            made = [name for name in code.instructions[user].results if name not in changing]
            if code.block_of[user] in cycle:
                changing.update(made)
                pending += made
    return changing


def _copying(
    uniformity: UniformityInfo, target: Target, name: str, reads: list[Occurrence]
) -> list[Fix]:
    """A VGPR that is written on each trip keeps each lane's own last value."""
    code = uniformity.code
    info, number = code.source.registers[name], code.definition[name]
    block = code.in_block[code.block_of[number]]
    while number + 1 in block and code.instructions[number + 1].opcode in PHIS:
        number += 1
    last = code.instructions[number]
    vector = _vector_class(target, info.size_bits or 0) if info.register_class else None
    if (
        vector is None
        or uniformity.llvm.verdicts[number].is_terminator
        or last.origin.chunk.bundles
    ):
        return []
    if not all(_takes(target, read, vector) for read in reads):
        return []
    # A Boolean that is copied from an SGPR takes one bit of it for each lane, unlike from a VGPR.
    made = (op.name for read in reads for op in read.instruction.operands if op.flags.is_def)
    if any(_is_boolean(code.source.registers[n]) for n in made if n.startswith("%")):
        return []
    stem = name if not name[1].isdigit() else f"%v{name[1:]}"
    new = next(n for i in count() if (n := f"{stem}_lanes{i or ''}") not in code.users)
    line = last.origin.chunk.texts[last.origin.row]
    copy = f"\n{line[: len(line) - len(line.lstrip())]}{new}:{vector} = COPY {name}, implicit $exec"
    edits = [Edit(Span(last.origin.chunk, last.origin.row, len(line), len(line)), copy)]
    edits += [Edit(*_renamed(target, read, new)) for read in reads]
    return [Fix(f"Copy `{name}` to a VGPR inside the loop", tuple(edits))]


def _is_boolean(info: RegisterInfo) -> bool:
    own = info.register_class or info.bank
    return own is not None and own.name.lower() in ("vreg_1", "vcc")


def _vector_class(target: Target, size: int) -> str | None:
    names = ["vgpr_32"] if size == 32 else [f"vreg_{size}_align2"]
    return next((name for name in names if target.register_class(name)), None)


def _takes(target: Target, read: Occurrence, vector: str) -> bool:
    opcode, own = target.opcode(read.instruction.opcode), target.register_class(vector)
    if opcode is None or own is None or read.instruction.opcode in PHIS:
        return opcode is not None
    if target.is_shared(opcode):
        return opcode.name in ("COPY", "REG_SEQUENCE")
    index = target.subreg_index(read.operand.subreg) if read.operand.subreg else None
    part = target.subreg_class(own, index) if index else own
    needed = opcode.operands[read.position : read.position + 1]
    wanted = needed[0].register_class if needed else None
    is_allowed = wanted is not None and kind_of(wanted) != "sgpr"
    return bool(is_allowed and wanted and part and wanted.has_subclass_eq(part))


def _renamed(target: Target, read: Occurrence, new: str) -> tuple[Span, str]:
    operand = operands_for(target).renamed(read.operand, new, read.operand.subreg, is_killed=False)
    return read.span, operand.text
