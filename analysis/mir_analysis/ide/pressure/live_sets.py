"""Words for a pressure figure and for the registers behind it."""

import re
from functools import reduce
from operator import or_

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.models import Model
from mir_analysis.flow.pressure import Pressure
from mir_analysis.flow.scales import Load
from mir_analysis.flow.summary import Lanes
from mir_analysis.ide import markdown
from mir_analysis.ir.lanes import hex_mask, lane_names
from mir_analysis.ir.operands import LaneMask
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.regalloc.pools import register_budget
from mir_analysis.syntax.chunk import Chunk, per_chunk

_MOST_ROWS = 24
_PHYSICAL_NAME = re.compile(r"\$(\w+)")


def totals(model: Model, load: Load) -> str:
    """For example, `3 SGPR, 12 VGPR`."""
    counts = ((model.counters.count(load, file), file) for file in model.files)
    return ", ".join(f"{n} {file}" for n, file in counts if n or file in model.usual) or "none"


def limits(pressure: Pressure) -> str:
    """A sentence, or nothing if none of the files in use has a budget or a limit."""
    if budget := register_budget(pressure.liveness.function.context):
        return budget.summary(pressure)
    by_file = pressure.model.limits
    known = [f"{by_file[file]} {file}" for file in pressure.peaks if file in by_file]
    return f"Limits, with reserved registers: {', '.join(known)}." if known else ""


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
    physical = physical_registers(liveness, live.get(PHYSICAL, 0))
    return markdown.paragraphs(
        markdown.table(rows) if rows else "",
        more,
        f"Physical: {markdown.code(physical)}" if physical else "",
    )


def physical_registers(liveness: Liveness, units: LaneMask) -> str:
    names = liveness.model.physical_names(units)
    return _as_written(liveness, units) if names is None else names


def _as_written(liveness: Liveness, units: LaneMask) -> str:
    """The counted units, by the widest of the names that the function itself uses for them."""
    target = liveness.function.target
    counted = reduce(or_, liveness.model.physical.tops.values(), 0)
    units &= counted
    if target is None or not units:
        return ""
    names = set[str]().union(*map(_physical_names, liveness.function.chunks))
    registers = [r for r in map(target.register, names) if r and r.units & units]
    registers.sort(key=lambda r: ((r.units & counted & ~units).bit_count(), -r.size_bits, r.id))
    shown = []
    for register in registers:
        if register.units & units:
            shown.append(register)
            units &= ~register.units
    return " ".join(f"${register.name}" for register in sorted(shown, key=lambda r: r.id))


@per_chunk
def _physical_names(chunk: Chunk) -> set[str]:
    return set(_PHYSICAL_NAME.findall("\n".join(chunk.texts)))
