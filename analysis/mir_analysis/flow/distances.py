"""How far an instruction is from the nearest mentions of registers, along the control flow.

Guarded by tests/regalloc/test_warnings.py.
"""

from collections.abc import Collection, Iterable
from heapq import heappop, heappush
from typing import NamedTuple

from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.summary import ENTRY, Step

# The search goes no further, so that it costs little at each edit of a large function.
_MOST_CHUNKS = 32


class Distance(NamedTuple):
    """How many instructions lie between an instruction and the nearest mention of a register.

    If not `is_exact`, the search stopped before it found a mention.
    """

    instructions: int
    is_exact: bool


def distances(
    liveness: Liveness, chunk: int, row: int, names: Collection[str], *, forward: bool
) -> dict[str, Distance]:
    """Each register's distance along the shortest path.

    A bundle counts as one instruction, and a debug instruction as none.
    """
    blocks = liveness.function.blocks
    block_of = {index: block for block in blocks for index in block.chunks}

    def steps_of(index: int) -> list[Step]:
        steps = [step for step in liveness.locals[index].steps if step[0] != ENTRY]
        return steps if forward else steps[::-1]

    def neighbours(index: int) -> Iterable[int]:
        block, adjacent = block_of[index], index + (1 if forward else -1)
        if adjacent in block.chunks:
            return [adjacent]
        if forward:
            return (blocks[other].chunks[0] for other in block.successors)
        return (blocks[other].chunks[-1] for other in block.predecessors)

    nearest: dict[str, int] = {}
    # Each entry has the instructions passed so far, a chunk, and its first step to look at.
    pending = [(0, chunk, [step[0] for step in steps_of(chunk)].index(row) + 1)]
    entered: set[int] = set()
    searched = 0
    while pending:
        passed, index, first = heappop(pending)
        steps = steps_of(index)[first:]
        for distance, (_, mentioned, _) in enumerate(steps, passed):
            for name in mentioned:
                nearest[name] = min(distance, nearest.get(name, distance))
        searched = max(searched, passed + len(steps))
        for other in neighbours(index):
            if other not in entered:
                heappush(pending, (passed + len(steps), other, 0))
        if first == 0:
            entered.add(index)
        while pending and pending[0][1] in entered:
            heappop(pending)
        if pending and len(entered) > _MOST_CHUNKS:
            searched = pending[0][0]
            break
    return {
        name: Distance(nearest[name], True)
        if nearest.get(name, searched + 1) <= searched
        else Distance(searched, not pending)
        for name in names
    }
