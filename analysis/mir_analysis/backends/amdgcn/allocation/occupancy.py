"""How many waves of an allocated function an EU holds, as LLVM 22's assembly printer reports it.

Guarded by tests/regalloc/test_budget.py.
"""

from typing import NamedTuple

from mir_analysis.backends.amdgcn.allocation.hardware import INIT_BUG_SGPRS, Hardware, round_up
from mir_analysis.backends.amdgcn.allocation.waves import LaunchBounds, per_eu
from mir_analysis.ir.context import Context
from mir_analysis.regalloc.budget import Occupancy

_VCC_SGPRS = 2
_FIRST_AGPR_ALIGNMENT = 4


class Usage(NamedTuple):
    """Each count is one more than the highest numbered register used."""

    sgprs: int
    vgprs: int
    agprs: int
    uses_vcc: bool
    uses_flat_scratch: bool
    #: For a function whose header does not say, as one that was converted from a dump.
    lds_bytes: int = 0


def total_sgprs(context: Context, usage: Usage) -> int:
    """With VCC, XNACK_MASK and FLAT_SCRATCH, which lie in that order after the numbered SGPRs."""
    hardware = Hardware(context)
    if hardware.has("sgpr-init-bug"):
        return INIT_BUG_SGPRS
    needs = {
        "extra_sgprs_xnack": hardware.number("reserved_sgprs") > _VCC_SGPRS,
        "extra_sgprs_flat_scratch": usage.uses_flat_scratch,
    }
    extra = [hardware.number(key) for key, is_needed in needs.items() if is_needed]
    # Those facts include VCC, so one that is no larger says that the CPU needs nothing.
    beyond_vcc = [count for count in extra if count > _VCC_SGPRS]
    return usage.sgprs + max(beyond_vcc, default=_VCC_SGPRS if usage.uses_vcc else 0)


def occupancy(context: Context, usage: Usage, waves: int | None = None) -> Occupancy:
    """`waves` acts like "amdgpu-waves-per-eu"="N,N". Raises `NoBudget`."""
    launch = LaunchBounds(context, waves)
    hardware, most = launch.hardware, launch.most
    sgprs, vgprs = total_sgprs(context, usage), _total_vgprs(hardware, usage)
    lds_bytes = context.header.machine_function_info.get("ldsSize").integer or usage.lds_bytes
    room = launch.room(lds_bytes)
    # llc enforces an upper bound on waves by claiming more registers than the function uses.
    padded = hardware.waves_with_vgprs(hardware.fewest_vgprs(most.waves))
    if hardware.has("sgpr-init-bug"):
        fixed = hardware.waves_with_sgprs(sgprs)
        ceilings = [(fixed, f"a hardware bug of {hardware.name} gives every wave {sgprs} SGPRs")]
    else:
        fixed = hardware.waves_with_sgprs(hardware.listed("min_sgprs_by_waves", most.waves))
        ceilings = [(fixed, most.reason)]
    ceilings = [(room.waves, room.reason), (padded, most.reason), *ceilings]
    ceiling, reason = min(ceilings, key=lambda entry: entry[0])
    by_sgprs, by_vgprs = hardware.waves_with_sgprs(sgprs), hardware.waves_with_vgprs(vgprs)
    reached = min(by_sgprs, by_vgprs)
    if ceiling <= reached:
        return Occupancy(ceiling, reason, {})
    to_free, causes = {}, []
    if by_sgprs == reached:
        fitting = max(n for n in range(sgprs) if hardware.waves_with_sgprs(n) > reached)
        to_free["sgpr"] = sgprs - fitting
        causes.append(f"{sgprs} SGPRs")
    if by_vgprs == reached:
        to_free |= _vectors_to_free(hardware, usage, hardware.most_vgprs(reached + 1))
        causes.append(f"{vgprs} {'vector registers' if usage.agprs else 'VGPRs'}")
    return Occupancy(reached, f"{' and '.join(causes)} leave room for {per_eu(reached)}", to_free)


def _total_vgprs(hardware: Hardware, usage: Usage) -> int:
    if hardware.is_unified and usage.agprs:
        return round_up(usage.vgprs, _FIRST_AGPR_ALIGNMENT) + usage.agprs
    return max(usage.vgprs, usage.agprs)


def _vectors_to_free(hardware: Hardware, usage: Usage, allowed: int) -> dict[str, int]:
    """Of a unified file, AGPRs go first, since each one counts and VGPRs count in fours."""
    room = allowed - (round_up(usage.vgprs, _FIRST_AGPR_ALIGNMENT) if hardware.is_unified else 0)
    excess = {"vgpr": usage.vgprs - allowed, "agpr": usage.agprs - max(room, 0)}
    return {file: count for file, count in excess.items() if count > 0}
