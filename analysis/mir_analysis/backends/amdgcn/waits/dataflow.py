"""Carries the accesses that may be unfinished along every path, to a fixed point.

An access's *age* is how many later accesses of its queue have been issued, on the path with the
fewest. It is also the largest count with which a wait covers it.

A chunk remembers what came of each state that entered it. After an edit, only the edited chunk and
those whose state it changed are walked again.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache
from heapq import heappop, heappush
from typing import NamedTuple

from mir_analysis.backends.amdgcn.conventions import ENTRY_FUNCTIONS
from mir_analysis.backends.amdgcn.waits.accesses import AccessKind, CountedAccess, units_of
from mir_analysis.backends.amdgcn.waits.counters import WaitCounts, counters_of
from mir_analysis.backends.amdgcn.waits.steps import TouchedOperand, WaitStep, steps_of
from mir_analysis.cancel import checkpoint
from mir_analysis.flow.dataflow import postorder
from mir_analysis.ir.function import Function
from mir_analysis.ir.machine import Origin
from mir_analysis.syntax.chunk import Chunk, per_chunk, work_done
from mir_analysis.target.tables import Target

Ages = dict[CountedAccess, int]
#: `Ages` between chunks, where it is a key.
FrozenAges = frozenset[tuple[CountedAccess, int]]

_REMEMBERED_WALKS = 16
_LDS_WRITES = (AccessKind.LDS_WRITE, AccessKind.LDS_DMA)


class WalkDetail(Enum):
    """Which accesses a walk tells apart. The fewer, the sooner an edit stops changing the state.

    The first two note each lacking wait and then take it as made, so that it is reported once.
    """

    #: Those that hold registers. One access stands for all LDS writes, which may run for long: in
    #: a kernel of 140 chunks, following each had an edit walk up to 68 of them again.
    REGISTERS = auto()
    #: Each LDS write too, to say which are unfinished at a barrier.
    LDS_WRITES = auto()
    #: Stores and all, in the code as it stands.
    EVERY_ACCESS = auto()


class LackingWait(NamedTuple):
    """`step` needs `accesses` to have finished, which a wait for `counts` above `before` ensures.

    `operand` is the first that one of them holds, or None if they are LDS writes at a barrier.
    """

    step: WaitStep
    operand: TouchedOperand | None
    accesses: tuple[CountedAccess, ...]
    counts: WaitCounts
    before: Origin


class ChunkWalk(NamedTuple):
    entering: FrozenAges
    leaving: FrozenAges
    lacking: tuple[LackingWait, ...]


class ChunkWalker:
    def __init__(self, chunk: Chunk, target: Target) -> None:
        counters = counters_of(target)
        self._largest = counters.largest
        self.steps = steps_of(chunk, target, counters)
        self.wait_count = sum(step.is_wait for step in self.steps)
        self._walks: dict[tuple[FrozenAges, WalkDetail], ChunkWalk] = {}

    def walk(self, entering: FrozenAges, detail: WalkDetail) -> ChunkWalk:
        known = self._walks.get((entering, detail))
        if known is None:
            checkpoint()
            work_done["chunks walked for waits"] += 1
            if len(self._walks) >= _REMEMBERED_WALKS:
                self._walks.clear()
            ages, lacking = self._run(self.steps, entering, detail)
            known = ChunkWalk(entering, frozenset(ages.items()), tuple(lacking))
            self._walks[entering, detail] = known
        return known

    def ages_before(self, step: WaitStep, entering: FrozenAges) -> Ages:
        return self._run(self.steps[: step.origin.place], entering, WalkDetail.EVERY_ACCESS)[0]

    def _run(
        self, steps: Iterable[WaitStep], entering: FrozenAges, detail: WalkDetail
    ) -> tuple[Ages, list[LackingWait]]:
        lacking = []
        finds_lacking = detail is not WalkDetail.EVERY_ACCESS
        ages = {access: age for access, age in entering if _as_followed(access, detail)}
        held, above_bundle = _held_units(ages), ages
        for step in steps:
            before = ages
            if step.bundle is None:
                above_bundle = ages
            if step.waits:
                ages = after_wait(ages, step.waits)
            may_lack = finds_lacking and (step.is_barrier or step.units & held)
            if may_lack and (found := _lacking_wait(step, ages, above_bundle)):
                lacking.append(found)
                ages = _repaired(ages, found)
            if step.drains:
                ages = after_wait(ages, step.drains)
            for access in step.issues:
                ages = self._aged_by(ages, access)
                if followed := _as_followed(access, detail):
                    ages[followed] = 0
            if finds_lacking and ages is not before:
                held = _held_units(ages)
        return ages, lacking

    def _aged_by(self, ages: Ages, issued: CountedAccess) -> Ages:
        oldest = self._largest[issued.counter] - 1
        after = {}
        for access, age in ages.items():
            if issued.queue is None or access.queue != issued.queue:
                # Of the accesses that we cannot see, the last stands for all.
                is_unseen = access.kind is issued.kind is AccessKind.UNSEEN
                if not (is_unseen and access.counter == issued.counter and not access.units):
                    after[access] = age
            elif age < oldest:
                after[access] = age + 1
            elif access.units & ~issued.units and access.counter != "expcnt":
                # LLVM relies on a full counter to stall the wave only for `expcnt`, and so do we.
                after[access] = oldest
        return after


@per_chunk
def walker_of(chunk: Chunk, target: Target) -> ChunkWalker:
    return ChunkWalker(chunk, target)


def solve(function: Function, target: Target, detail: WalkDetail) -> dict[int, ChunkWalk]:
    """The walk of each chunk that the entry reaches, by the chunk's index."""
    blocks = function.blocks
    if not blocks:
        return {}
    order = postorder([block.successors for block in blocks], [0])[::-1]
    rank = {index: place for place, index in enumerate(order)}
    entering = {0: _on_entry(function, target)}
    walks = {}
    pending, waiting = [0], {0}
    while pending:
        checkpoint()
        block = blocks[order[heappop(pending)]]
        waiting.remove(block.index)
        state = entering[block.index]
        for index in block.chunks:
            walks[index] = walker_of(function.chunks[index], target).walk(state, detail)
            state = walks[index].leaving
        # After an unknown opcode, the block may not fall through.
        for successor in block.successors[:-1] if block.has_guessed_exit else block.successors:
            old = entering.get(successor)
            entering[successor] = state if old is None else _joined(old, state)
            if entering[successor] != old and successor not in waiting:
                waiting.add(successor)
                heappush(pending, rank[successor])
    return walks


def after_wait(ages: Ages, counts: WaitCounts) -> Ages:
    return {
        access: age
        for access, age in ages.items()
        if access.counter not in counts or age < counts[access.counter]
    }


def _joined(first: FrozenAges, second: FrozenAges) -> FrozenAges:
    if second is first or second <= first:
        return first
    ages = dict(first)
    for access, age in second:
        ages[access] = min(age, ages.get(access, age))
    return frozenset(ages.items())


def _on_entry(function: Function, target: Target) -> FrozenAges:
    """A caller does not wait before a call, so it may still be loading the arguments.

    A function with no IR may be a kernel: its arguments are taken as ready.
    """
    ir, info = function.context.ir, function.header.machine_function_info
    if info.get("isEntryFunction").boolean or (ir and ir.calling_convention in ENTRY_FUNCTIONS):
        return frozenset()
    arguments = 0
    for operand in function.blocks[0].live_ins if ir else ():
        arguments |= units_of(operand.name, target)
    return _callers_accesses(function.chunks[0], target, arguments)


@per_chunk
def _callers_accesses(_first: Chunk, target: Target, arguments: int) -> FrozenAges:
    """Kept on the first chunk so that the same state enters it after an edit elsewhere."""
    counters = counters_of(target)
    loads = {counters.load, counters.lds, counters.scalar}
    if target.has_feature("image-insts"):
        loads |= {counters.sample, counters.bvh}
    return frozenset(
        (CountedAccess(None, AccessKind.UNSEEN, name, units=arguments if name in loads else 0), 0)
        for name in counters.largest
    )


def _as_followed(access: CountedAccess, detail: WalkDetail) -> CountedAccess | None:
    if access.units or detail is WalkDetail.EVERY_ACCESS:
        return access
    if access.kind not in _LDS_WRITES:
        return None
    if detail is WalkDetail.LDS_WRITES:
        return access
    return _any_write(access.kind, access.counter, access.queue)


@cache
def _any_write(kind: AccessKind, counter: str, queue: str | None) -> CountedAccess:
    return CountedAccess(None, kind, counter, queue)


def _held_units(ages: Ages) -> int:
    units = 0
    for access in ages:
        units |= access.units
    return units


def _lacking_wait(step: WaitStep, ages: Ages, above_bundle: Ages) -> LackingWait | None:
    conflicts = list(_conflicts(step, ages))
    if not conflicts:
        return None
    accesses = tuple(dict.fromkeys(access for _, access in conflicts))
    # A wait would break up a clause, so it goes above the bundle if it can.
    if step.bundle and all(access in above_bundle for access in accesses):
        counts, before = _covering(accesses, above_bundle), step.bundle
    else:
        counts, before = _covering(accesses, ages), step.origin
    return LackingWait(step, conflicts[0][0], accesses, counts, before)


def _conflicts(step: WaitStep, ages: Ages) -> Iterator[tuple[TouchedOperand | None, CountedAccess]]:
    if step.is_barrier:
        writes = [access for access in ages if access.kind is AccessKind.LDS_WRITE]
        transfers = [access for access in ages if access.kind is AccessKind.LDS_DMA]
        yield from ((None, access) for access in writes or transfers)
        return
    # A flat load that has two counters may come back by either path.
    write_order = step.issues[0].write_order if len(step.issues) == 1 else None
    for operand in sorted(step.touched, key=lambda operand: operand.is_write):
        for access in ages:
            if not access.units & operand.units:
                continue
            if operand.is_write:
                is_safe = write_order is not None and write_order == access.write_order
            else:
                is_safe = access.kind is AccessKind.EXPORT
            if not is_safe:
                yield operand, access


def _covering(accesses: Iterable[CountedAccess], ages: Ages) -> WaitCounts:
    """The weakest wait that covers these accesses."""
    counts: dict[str, int] = {}
    for access in accesses:
        counts[access.counter] = min(ages[access], counts.get(access.counter, ages[access]))
    return counts


def _repaired(ages: Ages, lacking: LackingWait) -> Ages:
    # A load into LDS may cross a barrier on purpose, so no wait is assumed for it.
    needed = (access for access in lacking.accesses if access.kind is not AccessKind.LDS_DMA)
    return after_wait(ages, _covering(needed, ages))
