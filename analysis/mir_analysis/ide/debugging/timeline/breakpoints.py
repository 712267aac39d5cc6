"""Where a replay stops. A breakpoint gives the same answer for a step from either direction.

Guarded by tests/dap/test_breakpoints.py.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from mir_analysis.dump.spelling import in_place
from mir_analysis.ide.debugging.timeline.causes import line_of_cause
from mir_analysis.ide.debugging.timeline.conditions import (
    VERIFIER,
    BadCondition,
    Condition,
    is_condition,
    parse_condition,
)
from mir_analysis.ide.debugging.timeline.following import change, line_left_by, listing
from mir_analysis.ide.debugging.timeline.steps import Timeline, VerifierComplaint
from mir_analysis.releases.passes import name_among
from mir_analysis.spelling import nearest
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.nodes import Instruction

ANY_STEP = "*"


class Hit(NamedTuple):
    """A stop at a breakpoint. `why` is a sentence, and `line` its place in the step's text."""

    why: str
    line: int | None = None


#: From the index of a step to why the replay stops there, if it does.
Breakpoint = Callable[[int], Hit | None]


class BadBreakpoint(Exception):
    """A breakpoint cannot be set. The message tells the user why."""


def named_breakpoint(timeline: Timeline, name: str, condition: str = "") -> Breakpoint:
    """A breakpoint on the steps with this name, or where this condition becomes true."""
    name, names = name.strip(), {step.name for step in timeline.steps}
    if name not in names and is_condition(name):
        return guarded(timeline, condition_breakpoint(timeline, name), condition)
    # A breakpoint that was saved under one release of llc holds under the next.
    name = name_among(name, sorted(names)) or name
    if name not in names and name != ANY_STEP:
        advice = "".join(f"; did you mean '{n}'?" for n in nearest(name, sorted(names))[:1])
        raise BadBreakpoint(f"no step of this run is called '{name}'{advice}")

    def hit(index: int) -> Hit | None:
        step = timeline.steps[index]
        is_meant = step.is_change if name == ANY_STEP else step.name == name
        return Hit(f"this step is {step.name}") if is_meant else None

    return guarded(timeline, hit, condition)


def condition_breakpoint(timeline: Timeline, text: str) -> Breakpoint:
    condition = _parsed(timeline, text)

    def hit(index: int) -> Hit | None:
        if not condition.holds(timeline, index) or (index and condition.holds(timeline, index - 1)):
            return None
        complaint = timeline.complaint if condition.mentions(VERIFIER) else None
        if complaint and complaint.step == index:
            return Hit(complaint.message, _line_blamed(timeline, complaint))
        return Hit(f"`{text}` holds from here", line_of_cause(timeline, index, condition))

    return hit


def _line_blamed(timeline: Timeline, complaint: VerifierComplaint) -> int | None:
    """The line of the instruction that the verifier reports, if no other reads the same."""
    state, report = timeline.steps[complaint.step].state, complaint.message
    printed = report.partition("- instruction:")[2].partition("\n")[0].strip()
    wanted = _skeleton(in_place(printed, state.unit.context.target))
    lines = state.document.lines
    found = [each.line for each in listing(state.unit) if _skeleton(lines[each.line]) == wanted]
    return found[0] if len(found) == 1 else None


def _skeleton(instruction: str) -> list[list[str | None]]:
    nodes = (node for node in parse_line(instruction).statements if type(node) is Instruction)
    return [[node.opcode, *(operand.name for operand in node.operands)] for node in nodes]


def line_breakpoint(
    timeline: Timeline, step: int | None, line: int, condition: str = ""
) -> tuple[Breakpoint, int]:
    """A breakpoint on the steps that make, change or remove an instruction, and its line.

    `line` is one of this step's text, or with no step of the program's own.
    """
    unit = timeline.program if step is None else timeline.steps[step].state.unit
    if unit is None:
        raise BadBreakpoint("this file has no machine instructions: set it in a step's file")
    lines = [entry.line for entry in listing(unit)]
    place = bisect_left(lines, line)
    if line < unit.section.line or place == len(lines):
        raise BadBreakpoint(f"this is no instruction of {timeline.function}, which is being run")
    # llc renumbers registers and blocks as it loads a function, but keeps the order.
    if step is None and len(lines) != len(listing(timeline.steps[0].state.unit)):
        raise BadBreakpoint("llc loaded other instructions than these: set it in a step's file")
    return guarded(timeline, _Trail(timeline, step or 0, place).hit, condition), lines[place]


class _Trail:
    """One instruction's place in each step's listing, worked out from where it is known."""

    def __init__(self, timeline: Timeline, step: int, place: int) -> None:
        self._steps = timeline.steps
        self._known = step
        self._places: dict[int, int | None] = {step: place}

    def hit(self, index: int) -> Hit | None:
        step = self._steps[index]
        if index == 0 or not step.is_change:
            return None
        old, new = self._place(index - 1), self._place(index)
        before = self._steps[index - 1].state
        if new is None:
            if old is None:
                return None
            gone = before.document.lines[listing(before.unit)[old].line].strip()
            return Hit(f"{step.name} removed `{gone}`", line_left_by(before, step.state, old))
        line = listing(step.state.unit)[new].line
        if old is None:
            return Hit(f"{step.name} made this instruction", line)
        if before is not step.state and old in change(before, step.state).altered:
            return Hit(f"{step.name} changed this instruction", line)
        return Hit(step.title, line) if step.line == line else None

    def _place(self, index: int) -> int | None:
        way = 1 if index > self._known else -1
        for at in range(self._known, index, way):
            if at + way not in self._places:
                self._places[at + way] = self._moved(at, way)
        return self._places[index]

    def _moved(self, at: int, way: int) -> int | None:
        place, here, there = self._places[at], self._steps[at].state, self._steps[at + way].state
        if place is None or here is there:
            return place
        places = change(here, there).forward if way > 0 else change(there, here).backward
        return places.get(place)


def guarded(timeline: Timeline, inner: Breakpoint, text: str) -> Breakpoint:
    if not text.strip():
        return inner
    condition = _parsed(timeline, text)

    def hit(index: int) -> Hit | None:
        found = inner(index)
        return found if found and condition.holds(timeline, index) else None

    return hit


def _parsed(timeline: Timeline, text: str) -> Condition:
    try:
        return parse_condition(text, timeline)
    except BadCondition as error:
        raise BadBreakpoint(str(error)) from None
