"""Turns a new order of instructions into changes of lines.

Invariant: a line moves whole, with its comment, and only its flags are ever spelt anew. All other
lines stay where they are. Guarded by tests/ide/test_moving.py.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence

from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.text_edits import line_after
from mir_analysis.scheduling.block_code import BlockCode
from mir_analysis.scheduling.dependences import resource_of
from mir_analysis.scheduling.flags import reflagged

#: The lines that take the place of some of a body's rows.
RowChanges = dict[int, list[str]]

_INSTRUCTION_NUMBER = re.compile(r"(?:debug-instr-number |dbg-instr-ref\()(\d+)")


def move_past(function: MachineFunction, code: BlockCode, place: int, last: int) -> RowChanges:
    """Takes the instruction at `place` just past the one at `last`, which must be in its limit."""
    between = range(min(place, last), max(place, last) + 1)
    others = [p for p in between if p != place and not code.instructions[p].is_debug]
    return _arrange(function, code, [place, *others] if last < place else [*others, place], {place})


def put_in_order(function: MachineFunction, code: BlockCode, order: Sequence[int]) -> RowChanges:
    """`order` has the place of each instruction but the debug ones. As few lines move as can."""
    moved: set[int] = set()
    region: list[int] = []
    for place in order:
        if code.footprint(place).boundary:
            moved |= set(region) - _longest_increasing_subsequence(region)
            region = []
        else:
            region.append(place)
    moved |= set(region) - _longest_increasing_subsequence(region)
    return _arrange(function, code, order, moved) if moved else {}


def _arrange(
    function: MachineFunction, code: BlockCode, order: Sequence[int], moved: set[int]
) -> RowChanges:
    """The `moved` instructions leave their rows, and join the row of a neighbour that stays."""
    instructions = code.instructions
    first, end = min(order), max(order) + 1
    while end < len(instructions) and instructions[end].is_debug:
        end += 1
    followers = _debug_followers(code, range(first, end), order, moved)
    changed = reflagged(code, order, moved)
    rows = {place: function.row(instructions[place]) for place in (*range(first, end), *changed)}

    def line(place: int) -> str:
        origin = instructions[place].origin
        return line_after(origin, changed.get(place, instructions[place])) or ""

    leaving = moved.union(*followers.values())
    changes: RowChanges = {rows[place]: [line(place)] for place in changed}
    changes |= {rows[place]: [] for place in leaving}
    # The lines that go between `above` and the next instruction that stays.
    waiting: list[str] = []
    above = None
    for place in (*order, None):
        if place is not None and place in moved:
            waiting += map(line, (place, *followers.get(place, ())))
            continue
        # A boundary may be a bundle, whose braces have lines of their own.
        if waiting and above is not None and not code.footprint(above).boundary:
            while above + 1 < end and _is_loose_debug(code, above + 1):
                above += 1
            changes[rows[above]] = changes.get(rows[above], [line(above)]) + waiting
        elif waiting:
            assert place is not None
            changes[rows[place]] = waiting + changes.get(rows[place], [line(place)])
        above = place
        waiting = [line(each) for each in followers.get(place, ())] if place is not None else []
    return changes


def _is_loose_debug(code: BlockCode, place: int) -> bool:
    return code.instructions[place].is_debug and not code.footprint(place).boundary


def _debug_followers(
    code: BlockCode, window: range, order: Sequence[int], moved: Collection[int]
) -> dict[int, list[int]]:
    """A debug instruction whose value moves goes below the last definition that it needs."""
    followers = defaultdict(list)
    debug = [place for place in window if _is_loose_debug(code, place)]
    rank = {place: index for index, place in enumerate(order)}
    for place in debug:
        owners = _definitions(code, place, window.start)
        if any(owner in moved for owner in owners):
            followers[max(owners, key=rank.__getitem__)].append(place)
    return followers


def _definitions(code: BlockCode, debug: int, top: int) -> list[int]:
    """The places from `top` on that give a debug instruction its values."""
    instr = code.instructions[debug]
    wanted: dict[str, int] = defaultdict(int)
    for operand in instr.operands:
        if operand.is_register and operand.lanes:
            scale = code.liveness.scale(resource_of(operand))
            wanted[resource_of(operand)] |= operand.lanes & scale.lanes
    numbers = _instruction_numbers(instr)
    found = []
    for place in reversed(range(top, debug)):
        other = code.instructions[place]
        if not numbers and not any(wanted.values()):
            break
        if other.is_debug:
            continue
        writes = code.footprint(place).writes
        own_numbers = numbers and numbers & _instruction_numbers(other)
        if own_numbers or any(lanes & writes.get(name, 0) for name, lanes in wanted.items()):
            found.append(place)
            wanted = {name: lanes & ~writes.get(name, 0) for name, lanes in wanted.items()}
            numbers = numbers - own_numbers
    return found


def _instruction_numbers(instr: MachineInstr) -> set[str]:
    return set(_INSTRUCTION_NUMBER.findall(instr.origin.parsed.line))


def _longest_increasing_subsequence(places: Sequence[int]) -> set[int]:
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for place in places:
        length = bisect_left(ends, place)
        previous[place] = ends[length - 1] if length else None
        ends[length : length + 1] = [place]
    kept = set()
    last = ends[-1] if ends else None
    while last is not None:
        kept.add(last)
        last = previous[last]
    return kept
