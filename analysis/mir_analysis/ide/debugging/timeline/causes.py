"""The instruction for which a condition became true: a new spill, or the peak of pressure.

Guarded by tests/dap/test_breakpoints.py.
"""

from mir_analysis.ide.debugging.timeline.conditions import Condition
from mir_analysis.ide.debugging.timeline.following import change, listing
from mir_analysis.ide.debugging.timeline.passes import STORE, register_spills
from mir_analysis.ide.debugging.timeline.steps import Timeline


def line_of_cause(timeline: Timeline, index: int, condition: Condition) -> int | None:
    """The line of the cause, or None if no single instruction is it, as for `blocks > 4`."""
    step = timeline.steps[index]
    unit = step.state.unit
    for term in condition.newly_true(timeline, index):
        if term.operator in ("<", "<="):
            continue
        if term.quantity == "spills":
            return _first_new_spill(timeline, index) if step.line is None else step.line
        for file, peak in unit.pressure.peaks.items():
            if file.lower() == term.quantity:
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
        is_new_register_spill = place not in kept and register_spills(text, state.unit.context)
        if is_new_register_spill or set(STORE.findall(text)) - others:
            return entry.line
    return None
