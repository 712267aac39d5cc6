"""The instruction for which a condition became true: a new spill, or the peak of pressure.

Guarded by tests/dap/test_breakpoints.py.
"""

from mir_analysis.ide.debugging.timeline.conditions import Condition
from mir_analysis.ide.debugging.timeline.following import change, listing
from mir_analysis.ide.debugging.timeline.passes import SPILL_TO_LANE, STORE
from mir_analysis.ide.debugging.timeline.steps import Timeline


def line_of_cause(timeline: Timeline, index: int, condition: Condition) -> int | None:
    """None if no one instruction is the cause, as of `blocks > 4` or `vgpr < 64`."""
    step = timeline.steps[index]
    unit = step.state.unit
    for test in condition.newly_true(timeline, index):
        if test.operator in ("<", "<="):
            continue
        if test.quantity == "spills":
            return _first_new_spill(timeline, index) if step.line is None else step.line
        for file, peak in unit.pressure.peaks.items():
            if file.lower() == test.quantity:
                return unit.chunk_line(peak.chunk) + peak.row
    return None


def _first_new_spill(timeline: Timeline, index: int) -> int | None:
    state = timeline.steps[index].state
    entries, lines = listing(state.unit), state.document.lines
    if index == 0:
        declared = enumerate(state.unit.context.header.stack.values())
        others = {str(number) for number, entry in declared if entry.type != "spill-slot"}
        kept = {}
    else:
        before = timeline.steps[index - 1].state
        others, kept = set(STORE.findall(before.text)), change(before, state).backward
    for place, entry in enumerate(entries):
        text = lines[entry.line]
        if set(STORE.findall(text)) - others or (SPILL_TO_LANE in text and place not in kept):
            return entry.line
    return None
