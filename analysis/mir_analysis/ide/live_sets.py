"""Words for a pressure figure and for the registers behind it."""

from mir_analysis.flow.effects import PHYSICAL, LaneMask
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.models import Model
from mir_analysis.flow.scales import Load
from mir_analysis.flow.summary import Lanes
from mir_analysis.ide import markdown
from mir_analysis.ir.lanes import hex_mask, lane_names
from mir_analysis.ir.registers import RegisterInfo

_MOST_ROWS = 24


def totals(model: Model, load: Load) -> str:
    """For example, `3 SGPR, 12 VGPR`."""
    counts = ((model.counters.count(load, file), file) for file in model.files)
    return ", ".join(f"{n} {file}" for n, file in counts if n or file in model.usual) or "none"


def declared_as(info: RegisterInfo) -> str:
    return info.class_name + (f"({info.type})" if info.type else "")


def live_table(liveness: Liveness, live: Lanes) -> str:
    """The live registers, widest first, then the physical ones."""
    target = liveness.function.target
    virtual = [name for name in live if name != PHYSICAL]
    virtual.sort(key=lambda name: (-live[name].bit_count(), len(name), name))
    rows = []
    for name in virtual[:_MOST_ROWS]:
        info, mask = liveness.function.registers[name], live[name]
        lanes = ""
        if target and info.register_class and mask != info.register_class.lane_mask:
            lanes = f"{hex_mask(mask)} {lane_names(mask, target, info.register_class)}"
        rows.append((name, declared_as(info), lanes))
    more = f"and {len(virtual) - _MOST_ROWS} more" if len(virtual) > _MOST_ROWS else ""
    physical = _physical(liveness.model, live.get(PHYSICAL, 0))
    return markdown.paragraphs(
        markdown.table(rows) if rows else "",
        more,
        f"Physical: {markdown.code(physical)}" if physical else "",
    )


def _physical(model: Model, units: LaneMask) -> str:
    """Runs of neighbours are shortened: "$vgpr0..$vgpr7 $vgpr9"."""
    runs: list[list[str]] = [[]]
    last_file = None
    for file, register in model.counted_registers:
        is_live = register.units & units
        if runs[-1] and (not is_live or file != last_file):
            runs.append([])
        if is_live:
            runs[-1].append(f"${register.name}")
        last_file = file
    return " ".join(
        f"{run[0]}..{run[-1]}" if len(run) > 2 else " ".join(run) for run in runs if run
    )
