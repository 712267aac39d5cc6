"""Turns a `REG_SEQUENCE` that puts one register's parts back together into a copy of it."""

from mir_analysis.folds.copy_source import index_in
from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.ir.machine import MachineInstr


def fold(draft: Draft, number: int, instruction: MachineInstr) -> Fold | None:
    if instruction.opcode != "REG_SEQUENCE" or not draft.is_ssa:
        return None
    target, (result, *rest) = draft.target, instruction.operands
    sources = rest[::2]
    if len({op.name for op in sources}) != 1 or any(op.flags.is_undef for op in sources):
        return None
    name = sources[0].name
    whole, own = draft.info(result.name), draft.info(name)
    pairs = [(index_in(target, a), index_in(target, b)) for a, b in zip(sources, rest[1::2])]
    moves = [(read, place) for read, place in pairs if read and place]
    if not (whole.register_class and own.register_class) or whole.type or own.type:
        return None
    written = read_lanes = 0
    for read, place in moves:
        written, read_lanes = written | place.lane_mask, read_lanes | read.lane_mask
    if len(moves) != len(sources) or written != whole.register_class.lane_mask:
        return None
    if all(read is place for read, place in moves) and own.size_bits == whole.size_bits:
        subreg: str | None = ""
    else:
        fitting = (
            index.name
            for index in target.subreg_indices
            if index.lane_mask == read_lanes
            and index.size == whole.size_bits
            and target.subclass_with_subreg(own.register_class, index) is own.register_class
            and all(target.compose(index, place) is read for read, place in moves)
        )
        if (subreg := next(fitting, None)) is None:
            return None
    new = instruction.with_operation("COPY", [draft.operands.register(name, subreg or "")])
    return Fold(f"Copy {new.operands[1].text} whole", {number: new})
