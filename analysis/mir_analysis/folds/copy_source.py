"""Reads a value from where it was before it was copied, as LLVM 22's peephole-opt does.

The trace stops at the first source that could share a register with the destination. LLVM would
narrow a class that lacks the subregister index, and would misread `SUBREG_TO_REG`'s input; here
the first gives no fold, and the second the input itself.
"""

from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.opcodes import inserted_position
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.ir.printer import spelt
from mir_analysis.syntax.nodes import Kind
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import RegisterClass, SubRegIndex
from mir_analysis.target.tables import Target

Index = SubRegIndex | None


class SourcePart(NamedTuple):
    name: str
    index_: Index

    @property
    def subreg(self) -> str:
        return self.index_.name if self.index_ else ""

    def __str__(self) -> str:
        return spelt(self.name, self.subreg)


def fold(draft: Draft, number: int, instruction: MachineInstr) -> Fold | None:
    operands = instruction.operands
    if not draft.is_ssa or not operands or not operands[0].is_virtual:
        return None
    found = {
        position: better
        for position, source, place in _inputs(draft.target, instruction)
        if (better := _trace(draft, source, SourcePart(operands[0].name, place)))
        and (instruction.opcode != "COPY" or _types_agree(draft, operands[0].name, better))
    }
    if not found:
        return None
    if instruction.opcode != "EXTRACT_SUBREG":
        new = instruction.with_operands(
            {i: draft.reading(operands[i], part.name, part.subreg) for i, part in found.items()}
        )
    elif subreg := found[1].subreg:
        index = draft.operands.other(Kind.SUBREG_INDEX, f"%subreg.{subreg}")
        new = instruction.with_operands({1: draft.reading(operands[1], found[1].name), 2: index})
    else:
        new = instruction.with_operation("COPY", [draft.operands.register(found[1].name)])
    names = list(dict.fromkeys(map(str, found.values())))
    shown = " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} others"
    return Fold(f"Read {shown} directly", {number: new}, [part.name for part in found.values()])


def index_in(target: Target, operand: MachineOperand) -> Index:
    """That of a register's suffix, of a `%subreg.` operand, or of a plain number."""
    if operand.value is not None:
        return target.subreg_index_by_id(operand.value)
    return operand.subreg_index


def _inputs(target: Target, instruction: MachineInstr) -> Iterator[tuple[int, SourcePart, Index]]:
    """Each input that may be rewritten: its position, what it reads, and where that goes."""
    operands = instruction.explicit_operands

    def part(position: int) -> SourcePart:
        return SourcePart(operands[position].name, index_in(target, operands[position]))

    match instruction.opcode:
        case "COPY":
            yield 1, part(1), None
        case "REG_SEQUENCE":
            for position in range(1, len(operands) - 1, 2):
                yield position, part(position), index_in(target, operands[position + 1])
        case "INSERT_SUBREG":
            yield 2, part(2), index_in(target, operands[3])
        case "EXTRACT_SUBREG" if not operands[1].subreg:
            yield 1, SourcePart(operands[1].name, index_in(target, operands[2])), None


def _trace(draft: Draft, source: SourcePart, destination: SourcePart) -> SourcePart | None:
    wanted = draft.info(destination.name).register_class
    seen = {source.name}
    while wanted and (earlier := _one_back(draft, source)) and earlier.name not in seen:
        source = earlier
        seen.add(source.name)
        own = draft.info(source.name).register_class if source.name.startswith("%") else None
        if own is None:
            return None
        if _share_a_file(draft.target, wanted, destination.index_, own, source.index_):
            return source if _has_index(draft, source) else None
    return None


def _one_back(draft: Draft, part: SourcePart) -> SourcePart | None:
    """The same bits, as the instruction that defines them reads them."""
    found, target = draft.definition(part.name), draft.target
    if found is None:
        return None
    instruction, wanted = found[1], part.index_
    operands = instruction.operands
    if instruction.opcode in ("COPY", "PHI", "EXTRACT_SUBREG") and operands[1].flags.is_undef:
        return None
    inputs = [
        (source, place)
        for position, source, place in _inputs(target, instruction)
        if not operands[position].flags.is_undef
    ]
    match instruction.opcode:
        case "COPY":
            return _narrowed(draft, inputs[0][0], wanted)
        case "PHI" if len(operands) == 3 and wanted is None:
            return SourcePart(operands[1].name, index_in(target, operands[1]))
        case "EXTRACT_SUBREG" if inputs and wanted is None:
            return inputs[0][0]
        case "SUBREG_TO_REG":
            inserted, index = operands[inserted_position(operands) :][:2]
            if wanted is index_in(target, index):
                return SourcePart(inserted.name, index_in(target, inserted))
        case "INSERT_SUBREG" if inputs and wanted:
            return _through_insertion(draft, operands, *inputs[0], wanted)
        case "REG_SEQUENCE" if wanted:
            for source, place in inputs:
                if place is wanted:
                    return source
            for source, place in inputs:
                if place and (inner := target.reverse_compose(place, wanted)):
                    return _narrowed(draft, source, inner)
    return None


def _through_insertion(
    draft: Draft,
    operands: tuple[MachineOperand, ...],
    inserted: SourcePart,
    place: Index,
    wanted: SubRegIndex,
) -> SourcePart | None:
    if place is wanted:
        return inserted
    result, base = operands[:2]
    if place is None or place.lane_mask & wanted.lane_mask or base.subreg or base.flags.is_undef:
        return None
    is_alike = draft.info(result.name).register_class is draft.info(base.name).register_class
    return SourcePart(base.name, wanted) if is_alike else None


def _narrowed(draft: Draft, part: SourcePart, inner: Index) -> SourcePart | None:
    if inner is None:
        return part
    index = draft.target.compose(part.index_, inner) if part.index_ else inner
    return (
        SourcePart(part.name, index)
        if index and _has_index(draft, SourcePart(part.name, index))
        else None
    )


def _has_index(draft: Draft, part: SourcePart) -> bool:
    own = draft.info(part.name).register_class
    if own is None or part.index_ is None:
        return own is not None
    return draft.target.subclass_with_subreg(own, part.index_) is own


def _types_agree(draft: Draft, result: str, source: SourcePart) -> bool:
    """Between selection's passes a register may have a type too, which a `COPY` must keep."""
    ours, theirs = draft.info(result), draft.info(source.name)
    if ours.type and theirs.type:
        return ours.type == theirs.type
    sizes = {
        info.type.size_bits(draft.target.pointer_size) if info.type else info.size_bits
        for info in (ours, theirs)
    }
    return not (ours.type or theirs.type) or source.index_ is not None or len(sizes) == 1


@target_cache(maxsize=4096)
def _share_a_file(
    target: Target,
    first: RegisterClass,
    first_part: Index,
    second: RegisterClass,
    second_part: Index,
) -> bool:
    """Whether some register could hold both, with the two parts in the same place."""
    if first_part is None and second_part is None:
        return target.common_subclass(first, second) is not None
    if first_part is None and second_part:
        return target.matching_super_class(second, first, second_part) is not None
    if second_part is None and first_part:
        return target.matching_super_class(first, second, first_part) is not None

    def hosts(of: RegisterClass, part: Index) -> Iterator[tuple[Index, int]]:
        for outer, ids in target.super_class_ids(of).items():
            yield (target.compose(outer, part) if outer and part else part), ids

    by_place: dict[Index, int] = {}
    for place, ids in hosts(first, first_part):
        by_place[place] = by_place.get(place, 0) | ids
    return any(place and by_place.get(place, 0) & ids for place, ids in hosts(second, second_part))
