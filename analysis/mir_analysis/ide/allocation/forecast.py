"""What llc is expected to do with a function, and how far that can be trusted.

Guarded by tests/regalloc/test_prediction.py.
"""

from collections.abc import Iterator
from enum import Enum, auto

from mir_analysis.ide.allocation.report import own_traffic, summary
from mir_analysis.regalloc.allocate import Allocation
from mir_analysis.regalloc.prediction import MOST_POINTS
from mir_analysis.unit import Unit
from mir_analysis.words import counted

_SCHEDULER = "machine-scheduler"
_DWORD_BYTES = 4


class SchedulingState(Enum):
    TO_COME = auto()
    DONE = auto()
    UNKNOWN = auto()


def forecast(unit: Unit, allocation: Allocation) -> str:
    """One line. Where llc is expected to differ from the allocation, it has llc's spills."""
    prediction, spills = allocation.prediction, None
    if _differs(allocation) and prediction.spilled_bytes:
        dwords = counted(-(-prediction.spilled_bytes // _DWORD_BYTES), "dword")
        spills = f"llc likely spills {dwords} · about {prediction.scratch_bytes} B scratch"
    elif _differs(allocation):
        spills = "llc likely needs no scratch for spills"
    parts = [summary(allocation, spills)]
    if _margin(allocation):
        parts.append("thin margin")
    if allocation.budget.spill_cause and prediction.spilled_bytes:
        parts.append(allocation.budget.spill_cause)
    if scheduling_state(unit) is SchedulingState.TO_COME:
        parts.append("scheduling is still to come")
    elif scheduling_state(unit) is SchedulingState.UNKNOWN:
        parts.append("if already scheduled")
    return " · ".join(parts)


def forecast_notes(unit: Unit, allocation: Allocation) -> Iterator[str]:
    """What stands behind `forecast`, each after its topic."""
    if _differs(allocation):
        yield f"mir-ls's own allocation: {own_traffic(allocation)}"
    if margin := _margin(allocation):
        yield f"thin margin: {margin}"
    if not allocation.prediction.is_modelled:
        yield f"prediction: none past {MOST_POINTS:,} instructions, and llc may spill more"
    if scheduling_state(unit) is SchedulingState.TO_COME:
        yield "scheduling: llc will reorder this code, which can raise or lower every figure"
    elif scheduling_state(unit) is SchedulingState.UNKNOWN:
        yield f"scheduling: if this is from before `{_SCHEDULER}`, that is still to come"


def scheduling_state(unit: Unit) -> SchedulingState:
    """Outside SSA form the code does not show it, so only a RUN line can tell."""
    run_line = unit.context.run_line

    def names(name: str, *options: str) -> bool:
        values = (run_line.value(option) or "" for option in options) if run_line else ()
        return any(value.split(",")[0] == name for value in values)

    if names(_SCHEDULER, "run-pass", "start-before"):
        return SchedulingState.TO_COME
    if names("greedy", "run-pass", "start-before") or names(_SCHEDULER, "start-after"):
        return SchedulingState.DONE
    properties = unit.facts.properties
    if not properties.has_virtual_registers:
        return SchedulingState.DONE
    is_early = properties.is_ssa or properties.has_phis
    return SchedulingState.TO_COME if is_early else SchedulingState.UNKNOWN


def _differs(allocation: Allocation) -> bool:
    return allocation.prediction.scratch_bytes != allocation.resources.scratch_bytes


def _margin(allocation: Allocation) -> str | None:
    """Why a small change could decide whether llc spills, if it could."""
    prediction = allocation.prediction
    own_spills = any(slot.stack_id == "default" for slot in allocation.slots)
    if prediction.spilled_bytes:
        return None if own_spills else "the values fit, but not as llc's allocator packs them"
    if own_spills:
        return "llc's allocator should just avoid the spills of mir-ls's"
    spare = " and ".join(counted(count, file.upper()) for file, count in prediction.thin.items())
    return f"with {spare} to spare, a small change may make llc spill" if spare else None
