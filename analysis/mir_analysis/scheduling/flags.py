"""Keeps `killed`, `dead` and `undef` right when instructions change places.

A kill passes to the value's new last reader. A register that is written in parts loses its kills
instead, which is always valid. Guarded by tests/ide/test_moving.py.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import accumulate

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand, operands_for, reads_register
from mir_analysis.scheduling.block_code import BlockCode
from mir_analysis.scheduling.dependences import resource_of


def reflagged(
    code: BlockCode, order: Sequence[int], moved: Collection[int]
) -> dict[int, MachineInstr]:
    """The instructions that change, by place, when a run of the block is put in `order`."""
    instructions = code.instructions
    names = {name for p in moved for name in (*instructions[p].results, *instructions[p].inputs)}
    mentions = defaultdict(list)
    for place in (*range(min(order)), *order, *range(max(order) + 1, len(instructions))):
        instr = instructions[place]
        if not instr.is_debug:
            for name in names.intersection((*instr.results, *instr.inputs)):
                mentions[name].append(place)
    flags = _FlagChanges(code)
    for name, places in mentions.items():
        if places == sorted(places):
            continue
        if any(op.subreg and op.flags.is_def for p in places for _, op in flags.naming(p, name)):
            _update_partial_defs(flags, name, places)
        else:
            _pass_on_kills(flags, name, places)
    _pass_on_kills(flags, PHYSICAL, order)
    return flags.changed


class _FlagChanges:
    def __init__(self, code: BlockCode) -> None:
        self.code = code
        self.changed: dict[int, MachineInstr] = {}

    def naming(self, place: int, resource: str) -> list[tuple[int, MachineOperand]]:
        """The operands as the text has them, with their positions."""
        operands = enumerate(self.code.instructions[place].operands)
        return [(i, op) for i, op in operands if op.is_register and resource_of(op) == resource]

    def set(self, place: int, position: int, **flags: bool) -> None:
        instr = self.changed.get(place, self.code.instructions[place])
        old = instr.operands[position]
        if any(getattr(old.flags, flag) != value for flag, value in flags.items()):
            new = operands_for(instr.context.target).reflagged(old, **flags)
            self.changed[place] = instr.with_operands({position: new})


def _pass_on_kills(flags: _FlagChanges, resource: str, places: Sequence[int]) -> None:
    for index, place in enumerate(places):
        for position, killed in flags.naming(place, resource):
            if not killed.flags.is_killed:
                continue
            # A kill of a virtual register ends all of its lanes.
            whole = -1 if killed.is_virtual else killed.lanes or 0
            lanes, last, is_intact = whole, place, True
            for later in places[index:]:
                touched = flags.code.footprint(later)
                if touched.reads.get(resource, 0) & lanes:
                    last, is_intact = later, lanes == whole
                written = touched.writes.get(resource, 0)
                lanes &= 0 if written and killed.is_virtual else ~written
                if not lanes:
                    break
            if last == place:
                continue
            flags.set(place, position, is_killed=False)
            reads = [i for i, op in flags.naming(last, resource) if _same_read(op, killed)]
            if reads and is_intact and not flags.code.footprint(last).boundary:
                flags.set(last, reads[-1], is_killed=True)


def _same_read(operand: MachineOperand, killed: MachineOperand) -> bool:
    return operand.name == killed.name and bool(operand.reads) and not operand.flags.is_def


def _update_partial_defs(flags: _FlagChanges, name: str, places: Sequence[int]) -> None:
    """Once a definition has changed places, only the one that starts the register is `undef`.

    A later one would cut the live interval in two, which the verifier refuses, even where no lane
    passes it.
    """
    definitions = []
    has_moved = False
    for place, old_place, latest in zip(
        places, sorted(places), accumulate(places, max), strict=True
    ):
        for position, operand in flags.naming(place, name):
            flags.set(place, position, is_killed=False, is_dead=False)
            if operand.flags.is_def:
                definitions.append((place, position, operand))
                has_moved |= not place == old_place == latest
    if not has_moved:
        return
    old_first = min(definitions, key=lambda each: each[:2])[2]
    is_defined = bool(flags.code.live_in.get(name)) or reads_register(old_first)
    for place, position, operand in definitions:
        if operand.subreg:
            flags.set(place, position, is_undef=not is_defined)
        is_defined = True
