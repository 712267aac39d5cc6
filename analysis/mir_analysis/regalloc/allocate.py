"""Allocates one function. The result is mir-ls's estimate of what llc would do.

It is deterministic, and touches nothing but the function's immutable parts. The server runs it in
a worker process, except for a comparison with llc, which runs it on llc's thread. Guarded by
tests/regalloc/, where the checker sees every allocation.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.intervals import SlotIndexes
from mir_analysis.flow.liveness import Liveness
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.ir.machine import MachineFunction
from mir_analysis.ir.text_edits import body_lines
from mir_analysis.regalloc.budget import Budget, NoBudget, Resources
from mir_analysis.regalloc.events import Action, AllocationEvent, Refusal
from mir_analysis.regalloc.greedy import Greedy
from mir_analysis.regalloc.intervals import STACK, Piece, UnitIntervals
from mir_analysis.regalloc.journal import Journal
from mir_analysis.regalloc.lowering import lower, needs_lowering
from mir_analysis.regalloc.machine_env import MachineEnv, SpillSlot
from mir_analysis.regalloc.prediction import Prediction, predict
from mir_analysis.regalloc.program import NumberedFunction
from mir_analysis.regalloc.remat import Rematerializer
from mir_analysis.regalloc.rewrite import VirtRegRewriter
from mir_analysis.regalloc.spill import SpillPlan
from mir_analysis.syntax.body import Body
from mir_analysis.target.backend import backend_of

# Past this many instructions, a spill is not worth a second try in another order.
_MOST_FOR_A_RETRY = 400


class Home(NamedTuple):
    """Where a value is from one row of the body to another: a register, or None for the stack."""

    first_row: int
    last_row: int
    register: str | None


@dataclass(frozen=True)
class Allocation:
    """Rows are those of the function as given. `merged` is as in `Lowered`.

    `lowered` is the function with no PHIs that `allocated` and `origins` come from. `slots` are
    the new stack objects, numbered from `first_slot`. `moved_bits` has what the saves move, and the
    reloads. `prediction` alone is about llc's allocation, and not this one.
    """

    lowered: Function
    merged: dict[str, tuple[str, str]]
    allocated: MachineFunction
    origins: list[int | None]
    first_slot: int
    slots: list[SpillSlot]
    homes: dict[str, list[Home]]
    events: list[AllocationEvent]
    budget: Budget
    resources: Resources
    moved_bits: dict[Action, int]
    prediction: Prediction

    @cached_property
    def texts(self) -> list[str]:
        """The body's lines. Made once the allocator has gone, they can take its memory."""
        return [text for text, _ in body_lines(self.allocated)]

    def count(self, action: Action) -> int:
        return sum(event.action is action for event in self.events)


def allocate(function: Function, waves: int | None = None) -> Allocation:
    """For a function with no errors. `waves` is as for `Backend.machine_env`. Raises `Refusal`."""
    return Allocator(function, waves).finish()


class _Attempt(NamedTuple):
    intervals: UnitIntervals
    remat: Rematerializer
    journal: Journal
    outcome: SpillPlan | Refusal


class Allocator:
    """Has made its decisions, which can be read even if they led nowhere.

    `intervals` and `journal` are those of the attempt that won, or else of the last one, and their
    rows are those of `program`, the lowered function. Raises `Refusal` if it cannot begin.
    """

    def __init__(self, function: Function, waves: int | None = None) -> None:
        facts, context = FunctionFacts(function), function.context
        self.env = _machine_env(facts, waves)
        self.lowering = lower(facts) if needs_lowering(facts) else None
        texts = self.lowering.texts if self.lowering else []
        liveness = Liveness(Function(context, Body(texts).chunks) if texts else function)
        machine = MachineFunction.of(liveness.function)
        self.program = NumberedFunction(machine, SlotIndexes(machine), self.env)
        best = _best_attempt(self.program, liveness)
        self.intervals, self._remat, self.journal, self._outcome = best
        #: Where `finish` was refused, as a row of `program`.
        self.refused_row: int | None = None

    def finish(self) -> Allocation:
        """Writes the code, and adds its own instructions to the journal. Call it once."""
        program, intervals, plan = self.program, self.intervals, self._outcome
        if isinstance(plan, Refusal):
            raise self._as_given(plan)
        try:
            rewriter = VirtRegRewriter(program, intervals, self._remat, plan)
        except Refusal as refusal:
            raise self._as_given(refusal) from None
        self.journal.events += rewriter.events
        events = self.journal.events
        if self.lowering:
            events = [event._replace(row=self._row(event.row)) for event in events]
        has_calls = any(each.desc and each.desc.is_call for each in program.function.instructions)
        used = _used_units(intervals)
        return Allocation(
            program.function.source,
            self.lowering.merged if self.lowering else {},
            rewriter.allocated,
            rewriter.origins,
            rewriter.first_slot,
            plan.slots,
            {
                name: sorted(map(self._home, value.pieces), key=lambda home: home[:2])
                for name, value in intervals.values.items()
            },
            events,
            self.env.budget,
            self.env.resources(used, plan.slots, has_calls),
            rewriter.moved_bits,
            predict(program, intervals, self._remat, used, plan.slots),
        )

    def _as_given(self, refusal: Refusal) -> Refusal:
        self.refused_row = refusal.row
        return Refusal(str(refusal), refusal.row and self._row(refusal.row))

    def _row(self, own: int) -> int:
        return self.lowering.rows[own] if self.lowering else own

    def _home(self, piece: Piece) -> Home:
        checkpoint()
        points, start = self.program.points, piece.start or 0
        return Home(
            self._row(points[piece.first_point].row),
            self._row(points[piece.last_point].row),
            None if start == STACK else self.env.register_name(start, piece.value.width),
        )


def _machine_env(facts: FunctionFacts, waves: int | None) -> MachineEnv:
    """Raises `Refusal` for a function that cannot be allocated."""
    function, backend = facts.function, backend_of(facts.function.target)
    if function.target is None or not backend.has_allocator:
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
    try:
        return backend.machine_env(function.context, waves)
    except NoBudget as error:
        raise Refusal(str(error)) from None


def _best_attempt(program: NumberedFunction, liveness: Liveness) -> _Attempt:
    finished, refused = [], []
    for wide_first in (False, True):
        intervals, journal = UnitIntervals(program, liveness), Journal(program)
        remat = Rematerializer(program, intervals)
        try:
            Greedy(program, intervals, journal, wide_first=wide_first)
        except Refusal as refusal:
            refused.append(_Attempt(intervals, remat, journal, refusal))
            continue
        plan = SpillPlan(program, intervals, remat, journal)
        traffic = sum(
            value.width * program.frequency(point)
            for point, gap in plan.gaps.items()
            for value, _ in gap.saves + gap.reloads
        )
        finished.append((traffic, _Attempt(intervals, remat, journal, plan)))
        if not traffic or len(program.points) > _MOST_FOR_A_RETRY:
            break
    return min(finished, key=lambda each: each[0])[1] if finished else refused[-1]


def _used_units(intervals: UnitIntervals) -> int:
    used = intervals.mentioned
    for value in intervals.values.values():
        for piece in value.pieces:
            if piece.start is not None and piece.start != STACK:
                used |= value.whole << piece.start
    return used
