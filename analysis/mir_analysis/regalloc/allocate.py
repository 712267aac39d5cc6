"""Allocates one function. The result is mir-ls's estimate of what llc would do.

It is deterministic, and touches nothing but the function's immutable parts, so it may run on
another thread. Guarded by tests/regalloc/, where the checker sees every allocation.
"""

from dataclasses import dataclass
from sys import intern
from typing import NamedTuple

from mir_analysis.backends.amdgcn.allocation.budget import Budget, NoBudget, budget_for
from mir_analysis.backends.amdgcn.allocation.frame import scratch_bytes
from mir_analysis.backends.amdgcn.allocation.occupancy import (
    Occupancy,
    Usage,
    occupancy,
    total_sgprs,
)
from mir_analysis.cancel import checkpoint
from mir_analysis.flow.liveness import Liveness
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.regalloc.events import Action, Event, Refusal
from mir_analysis.regalloc.greedy import Greedy
from mir_analysis.regalloc.intervals import STACK, Intervals, Piece
from mir_analysis.regalloc.journal import Journal
from mir_analysis.regalloc.lowering import lower, needs_lowering
from mir_analysis.regalloc.places import BASES, VCC, Places, name_at
from mir_analysis.regalloc.program import Program
from mir_analysis.regalloc.remat import Recipes
from mir_analysis.regalloc.rewrite import Rewriter
from mir_analysis.regalloc.spill import Slot, Transfers
from mir_analysis.syntax.body import Body
from mir_analysis.target.tables import Target

# Past this many instructions, a spill is not worth a second try in another order.
_MOST_FOR_A_RETRY = 400


class Home(NamedTuple):
    """Where a value is from one row of the body to another: `$vgpr4`, or None for the stack."""

    first_row: int
    last_row: int
    register: str | None


@dataclass(frozen=True)
class Allocation:
    """Rows are those of the function as given. `merged` is as in `Lowered`.

    `lowered` is the function with no PHIs that `texts` and `origins` come from. `slots` are the
    new stack objects, numbered from `first_slot`.
    """

    lowered: Function
    merged: dict[str, tuple[str, str]]
    texts: list[str]
    origins: list[int | None]
    first_slot: int
    slots: list[Slot]
    homes: dict[str, list[Home]]
    events: list[Event]
    budget: Budget
    usage: Usage
    sgprs: int
    scratch_bytes: int
    occupancy: Occupancy

    def count(self, action: Action) -> int:
        return sum(event.action is action for event in self.events)


def allocate(function: Function, waves: int | None = None) -> Allocation:
    """For a function with no errors. `waves` is as for `budget_for`. Raises `Refusal`."""
    return Allocator(function, waves).finish()


class _Attempt(NamedTuple):
    intervals: Intervals
    recipes: Recipes
    journal: Journal
    outcome: Transfers | Refusal


class Allocator:
    """Has made its decisions, which can be read even if they led nowhere.

    `intervals` and `journal` are those of the attempt that won, or else of the last one, and their
    rows are those of `program`, the lowered function. Raises `Refusal` if it cannot begin.
    """

    def __init__(self, function: Function, waves: int | None = None) -> None:
        self._facts, self._waves = FunctionFacts(function), waves
        facts, context = self._facts, function.context
        target = _supported(facts)
        try:
            self.places = Places(target, budget_for(context, waves))
        except NoBudget as error:
            raise Refusal(str(error)) from None
        self.lowering = lower(facts) if needs_lowering(facts) else None
        texts = self.lowering.texts if self.lowering else []
        liveness = Liveness(Function(context, Body(texts).chunks) if texts else function)
        steps = [[step[0] for step in local.steps] for local in liveness.locals]
        self.program = Program(liveness.function, target, steps)
        best = _best_attempt(self.program, liveness, self.places)
        self.intervals, self._recipes, self.journal, self._outcome = best
        #: Where `finish` was refused, as a row of `program`.
        self.refused_row: int | None = None

    def finish(self) -> Allocation:
        """Writes the code, and adds its own instructions to the journal. Call it once."""
        program, intervals, places = self.program, self.intervals, self.places
        context, transfers = program.function.context, self._outcome
        if isinstance(transfers, Refusal):
            raise self._as_given(transfers)
        try:
            rewriter = Rewriter(program, intervals, places, self._recipes, transfers)
        except Refusal as refusal:
            raise self._as_given(refusal) from None
        self.journal.events += rewriter.events
        events = self.journal.events
        if self.lowering:
            events = [event._replace(row=self._row(event.row)) for event in events]
        usage = _usage(self._facts, intervals, places, transfers.slots)
        in_scratch = [(slot.size, min(4, slot.size)) for slot in transfers.slots if slot.is_vector]
        return Allocation(
            program.function,
            self.lowering.merged if self.lowering else {},
            rewriter.texts,
            rewriter.origins,
            rewriter.first_slot,
            transfers.slots,
            {
                name: sorted(map(self._home, value.pieces), key=lambda home: home[:2])
                for name, value in intervals.values.items()
            },
            events,
            places.budget,
            usage,
            total_sgprs(context, usage),
            scratch_bytes(context, in_scratch),
            occupancy(context, usage, self._waves),
        )

    def _as_given(self, refusal: Refusal) -> Refusal:
        self.refused_row = refusal.row
        return Refusal(str(refusal), refusal.row and self._row(refusal.row))

    def _row(self, own: int) -> int:
        return self.lowering.rows[own] if self.lowering else own

    def _home(self, piece: Piece) -> Home:
        checkpoint()
        points = self.program.points
        return Home(
            self._row(points[piece.first_point].row),
            self._row(points[piece.last_point].row),
            None
            if piece.start == STACK
            else intern(f"${name_at(piece.start or 0, piece.value.width)}"),
        )


def _supported(facts: FunctionFacts) -> Target:
    function = facts.function
    if function.target is None or function.target.backend != "amdgcn":
        raise Refusal("only amdgcn code is allocated")
    if not function.blocks:
        raise Refusal("it has no blocks")
    for found in facts.mentions:
        for name in sorted(n for n in found.names if not function.registers[n].register_class):
            info = function.registers[name]
            if info.class_name and not info.is_known:
                raise Refusal(f"the tables lack `{info.class_name}`, the class of {name}")
            raise Refusal(f"it is not selected yet: {name} has no register class")
    if not function.context.choice.is_exact:
        samples = {sample for chunk in function.chunks for _, _, sample in chunk.sketches}
        indices = {operand.subreg for each in samples for operand in each.instruction.operands}
        for index in sorted(i for i in indices if i and not function.target.subreg_index(i)):
            raise Refusal(f"the tables lack the subregister index `{index}`")
    return function.target


def _best_attempt(program: Program, liveness: Liveness, places: Places) -> _Attempt:
    finished, refused = [], []
    for wide_first in (False, True):
        intervals, journal = Intervals(program, liveness, places), Journal(program)
        recipes = Recipes(program, intervals)
        try:
            Greedy(program, intervals, places, journal, wide_first=wide_first)
        except Refusal as refusal:
            refused.append(_Attempt(intervals, recipes, journal, refusal))
            continue
        transfers = Transfers(program, intervals, recipes, journal)
        traffic = sum(
            value.width * program.frequency(point)
            for point, gap in transfers.gaps.items()
            for value, _ in gap.saves + gap.reloads
        )
        finished.append((traffic, _Attempt(intervals, recipes, journal, transfers)))
        if not traffic or len(program.points) > _MOST_FOR_A_RETRY:
            break
    return min(finished, key=lambda each: each[0])[1] if finished else refused[-1]


def _usage(facts: FunctionFacts, intervals: Intervals, places: Places, slots: list[Slot]) -> Usage:
    used = intervals.mentioned & ~places.reserved
    for value in intervals.values.values():
        for piece in value.pieces:
            used |= 0 if piece.start in (None, STACK) else value.whole << (piece.start or 0)

    def count(first: int, end: int) -> int:
        return ((used & (1 << end) - 1) >> first).bit_length() + 1 >> 1

    vgprs, agprs = count(BASES["vgpr"], BASES["agpr"]), count(BASES["agpr"], 2 * BASES["agpr"])
    # A spilled SGPR is kept in one lane of a VGPR.
    lanes = sum(slot.size // 4 for slot in slots if not slot.is_vector)
    room = max(0, places.budget.limits["vgpr"].registers - vgprs)
    vgprs += min(room, -(-lanes // places.target.fact("wavefront_size")))
    has_calls = any("CALL" in name for name in facts.opcodes)
    return Usage(count(0, VCC), vgprs, agprs, bool(used >> VCC & 0xF), has_calls)
