"""The occupancy and the register budgets that the debugger shows for an AMDGPU function."""

import re
from collections.abc import Mapping

from mir_analysis.backends.amdgcn.allocation.budget import budget_for
from mir_analysis.backends.amdgcn.allocation.occupancy import Usage, occupancy
from mir_analysis.ide.debugging.timeline.figures import ExplainedNumber
from mir_analysis.regalloc.budget import NoBudget
from mir_analysis.unit import Unit

_NUMBERED = re.compile(r"(?<=[$_])([sva]gpr)([0-9]{1,4})")
_MASK = re.compile(r"CustomRegMask\([^()]*+\)")


def occupancy_at_step(
    unit: Unit, pressure: Mapping[str, int], reported: Mapping[str, int]
) -> ExplainedNumber | None:
    """Pressure decides while there are virtual registers, and then the highest register named."""
    if "unbanked" in pressure:
        return None
    text = without_masks("\n".join(unit.section.body.texts))
    used = {file: pressure.get(file.upper(), 0) for file in ("sgpr", "vgpr", "agpr")}
    if not unit.facts.mentions_registers:
        for file, peak in used.items():
            used[file] = max(peak, max(named_registers(text, file), default=-1) + 1)
    usage = Usage(used["sgpr"], used["vgpr"], used["agpr"], "$vcc" in text, "$flat_scr" in text)
    usage = usage._replace(lds_bytes=reported.get("lds_bytes", 0))
    try:
        found = occupancy(unit.context, usage)
    except NoBudget:
        return None
    return ExplainedNumber(found.waves, found.reason)


def without_masks(text: str) -> str:
    """A call's mask lists the registers that it preserves, which is no use of them."""
    return _MASK.sub("", text)


def named_registers(text: str, file: str) -> set[int]:
    """The numbers of a file's registers that the text names, alone or in a tuple."""
    return {int(number) for name, number in set(_NUMBERED.findall(text)) if name == file}


def budgets_at_step(unit: Unit) -> dict[str, ExplainedNumber]:
    try:
        budget = budget_for(unit.context)
    except NoBudget:
        return {}
    return {
        file.upper(): ExplainedNumber(budget.available(file), limit.reason)
        for file, limit in budget.limits.items()
        if limit.registers
    }
