"""Why an allocated AMDGPU function takes more registers than are ever live at once.

A wave is given every register up to the highest that it uses. So the gap is made of the registers
below that one which are free at the peak, and of those that llc adds above it.

Invariant: a file's peak and the parts of its gap add up to what it uses.

Guarded by tests/cli/test_passes_story.py.
"""

from collections import Counter
from collections.abc import Mapping

from mir_analysis.backends.amdgcn.allocation.budget import budget_for
from mir_analysis.backends.amdgcn.allocation.occupancy import Usage, total_sgprs
from mir_analysis.backends.amdgcn.register_files import FILES, numbered_registers
from mir_analysis.backends.amdgcn.step_figures import named_registers, without_masks
from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.ide.debugging.timeline.figures import FileUse, GapPart
from mir_analysis.regalloc.budget import NoBudget
from mir_analysis.target.tables import Target
from mir_analysis.unit import Unit

_MEANINGS = {
    "alignment": "free at the peak, but half of an aligned pair, so that no tuple fits",
    "fragmentation": "free at the peak, and used elsewhere",
    "unused": "below the highest register, and named by no instruction",
    "reserved": "set aside, as for the stack or for spills",
    "special": "what llc adds for VCC, XNACK_MASK and FLAT_SCRATCH",
    "outside": "counted by llc beyond this code, as for callees or preloaded inputs",
}


def final_use(unit: Unit, reported: Mapping[str, int]) -> list[FileUse]:
    """The use of each register file. `reported` has llc's totals, if it gave them."""
    target = unit.context.target
    if target is None:
        return []
    lines = (line for line in unit.section.body.texts if not line.lstrip().startswith("liveins:"))
    code = without_masks("\n".join(lines))
    try:
        reserved = budget_for(unit.context).reserved
        special = total_sgprs(unit.context, Usage(0, 0, 0, "$vcc" in code, "$flat_scr" in code))
    except NoBudget:
        return []
    uses = []
    for file in FILES:
        peak = unit.pressure.peaks.get(file.upper())
        live = peak.registers if peak else 0
        named = named_registers(code, file)
        extent = max(live, max(named, default=-1) + 1)
        added = special if file == "sgpr" else 0
        if added and target.has_feature("sgpr-init-bug"):
            # With that bug every wave gets the same number of SGPRs.
            added = max(0, special - extent)
        used = reported.get(f"{file}s", extent + added)
        if not used:
            continue
        if used < extent + added:
            # llc counts in another way than we know, so any account of the gap would be a guess.
            uses.append(FileUse(file.upper(), used, live, ()))
            continue
        occupied = _occupied_at_peak(unit, target, file)
        has_aligned_tuples = file == "sgpr" or target.has_feature("gfx90a-insts")
        parts = Counter(special=added, outside=used - extent - added)
        for number in sorted(set(range(extent)) - occupied)[: extent - live]:
            if f"{file}{number}" in reserved:
                parts["reserved"] += 1
            elif has_aligned_tuples and number ^ 1 in occupied:
                parts["alignment"] += 1
            elif number not in named:
                parts["unused"] += 1
        parts["fragmentation"] = used - live - parts.total()
        gap = [
            GapPart(cause, parts[cause], why) for cause, why in _MEANINGS.items() if parts[cause]
        ]
        uses.append(FileUse(file.upper(), used, live, tuple(gap)))
    return uses


def _occupied_at_peak(unit: Unit, target: Target, file: str) -> set[int]:
    """The numbers of the registers that make the peak, or failing that, of all that may."""
    peak = unit.pressure.peaks.get(file.upper())
    if peak is None:
        return set()
    registers = [each for each in numbered_registers(target) if each.file == file]
    before, after = (
        {each.number for each in registers if each.units & lanes.get(PHYSICAL, 0)}
        for lanes in unit.pressure.liveness.around(peak.chunk, peak.row, PHYSICAL)
    )
    for side in (after, before):
        if len(side) == peak.registers:
            return side
    # The peak is within the instruction, which has a dead or an early-clobber result.
    row = unit.chunk_line(peak.chunk) + peak.row - unit.section.body_line
    return before | after | named_registers(without_masks(unit.section.body.texts[row]), file)
