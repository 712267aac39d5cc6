"""Removes a copy whose readers can read its source, or an earlier copy of the same source."""

from collections.abc import Iterator

from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.folds.lanes import may_move
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

_MOST_RIVALS = 64


def fold(draft: Draft, number: int, instruction: MachineInstr) -> Fold | None:
    if not (draft.is_ssa and _is_plain_copy(instruction)):
        return None
    result, source = instruction.operands
    readers = list(draft.users(result.name))
    for name, origin in _equals(draft, number, source) if readers else ():
        if _can_stand_in(draft, name, result.name) and _reaches(
            draft, name, origin, [number, *readers]
        ):
            changes = {reader: _renamed(draft, reader, result.name, name) for reader in readers}
            title = f"Use {name} in place of its copy {result.name}"
            return Fold(title, {number: None, **changes}, [name])
    return None


def _is_plain_copy(instruction: MachineInstr) -> bool:
    """One with an implicit operand is there to pin the value to a place."""
    operands = instruction.operands
    is_plain = len(operands) == 2 and all(
        op.is_virtual and not op.flags.is_undef for op in operands
    )
    return instruction.opcode == "COPY" and is_plain


def _equals(draft: Draft, number: int, source: MachineOperand) -> Iterator[tuple[str, int]]:
    """The registers that already hold what `source` reads, each with its definition."""
    if not source.subreg and (found := draft.definition(source.name)):
        yield source.name, found[0]
    block = draft.function.in_block[draft.function.block_of[number]]
    for other, _ in zip(draft.users(source.name), range(_MOST_RIVALS)):
        twin = draft.instruction(other) if block.start <= other < number else None
        if not (twin and _is_plain_copy(twin)) or twin.operands[0].flags.is_dead:
            continue
        # What a scalar gets from a vector depends on the lanes that are active.
        if twin.operands[1].subreg == source.subreg and may_move(draft, source.name, other, number):
            yield twin.operands[0].name, other


def _can_stand_in(draft: Draft, name: str, result: str) -> bool:
    # A flag such as `WWM_REG` changes how a register is written and spilt.
    if name in draft.header.registers.flags or result in draft.header.registers.flags:
        return False
    ours, theirs = draft.info(name), draft.info(result)
    own, wanted = ours.register_class, theirs.register_class
    if own is None or wanted is None or ours is theirs:
        return ours is theirs
    is_same_file = draft.rules.is_same_file(own, wanted)
    is_same_size = own.size_bits == wanted.size_bits
    return (
        ours.type == theirs.type and is_same_file and is_same_size and wanted.has_subclass_eq(own)
    )


def _reaches(draft: Draft, name: str, origin: int, readers: list[int]) -> bool:
    """A PHI reads at the end of another block, so it never counts as below the origin."""
    given = draft.function.instructions
    return all(may_move(draft, name, origin, origin if given[n].is_phi else n) for n in readers)


def _renamed(draft: Draft, number: int, old: str, new: str) -> MachineInstr | None:
    instruction = draft.instruction(number)
    if instruction is None:
        return None
    operands = enumerate(instruction.operands)
    changes = {i: draft.reading(op, new, op.subreg) for i, op in operands if op.name == old}
    return instruction.with_operands(changes)
