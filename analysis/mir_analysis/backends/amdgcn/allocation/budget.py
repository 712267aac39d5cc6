"""Which registers an amdgcn function may be given, and what set each limit.

Invariant: a numbered register is below its file's limit and not in `reserved` exactly if LLVM 22's
SIRegisterInfo::getReservedRegs leaves it free in the function as llc parses it.

Guarded by tests/regalloc/test_budget.py.
"""

import re
from collections.abc import Iterator

from mir_analysis.backends.amdgcn.allocation.frame import is_realigned
from mir_analysis.backends.amdgcn.allocation.hardware import (
    INIT_BUG_SGPRS,
    Hardware,
    round_up,
)
from mir_analysis.backends.amdgcn.allocation.waves import LaunchBounds
from mir_analysis.backends.amdgcn.conventions import ENTRY_FUNCTIONS, KERNELS
from mir_analysis.backends.amdgcn.register_files import kind_of, numbered_registers
from mir_analysis.backends.amdgcn.reserved import RESERVING_FIELDS
from mir_analysis.caching import cached_on_argument
from mir_analysis.ir.context import Context
from mir_analysis.regalloc.budget import Budget, Limit, NoBudget
from mir_analysis.releases.rules import AGPR_ALLOC_ATTRIBUTE
from mir_analysis.target.caches import target_cache
from mir_analysis.target.tables import Target

__all__ = ["Budget", "Limit", "NoBudget", "budget_for"]

_NUMBERED = re.compile(r"([sva]gpr)([0-9]{1,4})(?![0-9])")
_BASE_POINTER = "sgpr34"
_AGPRS = 256
_AGPR_GRANULE = 4
_NO_REQUEST = (1 << 32) - 1
# How many SGPRs each entry of `argumentInfo` counts for.
_PRELOADED = {
    "privateSegmentBuffer": 4,
    **dict.fromkeys(("dispatchPtr", "queuePtr", "kernargSegmentPtr", "dispatchID"), 2),
    **dict.fromkeys(("flatScratchInit", "implicitBufferPtr"), 2),
    **dict.fromkeys(("workGroupIDX", "workGroupIDY", "workGroupIDZ", "workGroupInfo"), 1),
    **dict.fromkeys(("LDSKernelId", "privateSegmentWaveByteOffset"), 1),
}
# The mask of each calling convention's saved registers: without a unified file, and with one.
_SAVED = {
    **dict.fromkeys(("ccc", "fastcc", "coldcc"), ("csr_amdgpu", "csr_amdgpu_gfx90ainsts")),
    **dict.fromkeys(
        ("amdgpu_gfx", "amdgpu_gfx_whole_wave"),
        ("csr_amdgpu_si_gfx", "csr_amdgpu_si_gfx_gfx90ainsts"),
    ),
    "amdgpu_cs_chain_preserve": ("csr_amdgpu_cs_chainpreserve",) * 2,
}


@cached_on_argument
def _budgets(_context: Context) -> dict[int | None, Budget]:
    """The budgets that have been worked out for a function, by `waves`."""
    return {}


def budget_for(context: Context, waves: int | None = None) -> Budget:
    """`waves` acts like "amdgpu-waves-per-eu"="N,N". Raises `NoBudget`."""
    known = _budgets(context)
    if waves not in known:
        launch = LaunchBounds(context, waves)
        hardware = launch.hardware
        whole = _vector_limit(launch)
        limits = {"sgpr": _sgpr_limit(context, launch), **_split(context, launch, whole)}
        both = whole._replace(registers=limits["vgpr"].registers + limits["agpr"].registers)
        masks = _SAVED.get(launch.convention)
        saved = _preserved(hardware.target, masks[hardware.is_unified]) if masks else frozenset()
        reserved = frozenset(_reserved(context, hardware, limits))
        is_deprived = _lost_its_agprs(launch, limits["agpr"].registers)
        cause = f"no AGPRs to spill to, as {whole.reason}" if is_deprived else None
        known[waves] = Budget(limits, reserved, saved, both, cause)
    return known[waves]


def _lost_its_agprs(launch: LaunchBounds, agprs: int) -> bool:
    """Whether VGPRs take the function's whole budget, where fewer waves would leave it AGPRs."""
    hardware = launch.hardware
    if agprs or not hardware.is_unified or launch.numbers("amdgpu-agpr-alloc")[1:] == [0]:
        return False
    total = _vector_limit(launch).registers
    return total == hardware.number("addressable_arch_vgprs") < hardware.most_vgprs(1)


def _by_waves(launch: LaunchBounds, registers: int, with_one_wave: int) -> Limit:
    if registers == with_one_wave:
        return Limit(registers, f"{launch.hardware.name} gives a wave no more", None)
    return Limit(registers, launch.fewest.reason, launch.span(launch.fewest.attribute))


def _by_request(launch: LaunchBounds, registers: int, attribute: str) -> Limit:
    reason = f'"{attribute}" is {launch.numbers(attribute)[0]}'
    return Limit(registers, reason, launch.span(attribute))


def _sgpr_limit(context: Context, launch: LaunchBounds) -> Limit:
    """LLVM's getMaxNumSGPRs. VCC, XNACK_MASK and FLAT_SCRATCH come out of what a wave has."""
    hardware, waves = launch.hardware, launch.fewest.waves
    special = hardware.number(
        "reserved_sgprs_flat_scratch" if _sets_up_flat_scratch(launch) else "reserved_sgprs"
    )

    def left(total: int, waves: int) -> int:
        return min(total - special, hardware.listed("max_addressable_sgprs_by_waves", waves))

    if hardware.has("sgpr-init-bug"):
        reason = f"a hardware bug of {hardware.name} gives every wave {INIT_BUG_SGPRS}"
        return Limit(left(INIT_BUG_SGPRS, waves), reason, None)
    most = hardware.listed("max_sgprs_by_waves", waves)
    asked = [*launch.numbers("amdgpu-num-sgpr"), 0][0]
    if asked > special:
        asked = max(asked, _preloaded_sgprs(context))
        if hardware.listed("min_sgprs_by_waves", launch.most.waves) <= asked < most:
            limit = _by_request(launch, left(asked, waves), "amdgpu-num-sgpr")
            return limit._replace(reason=f"{limit.reason}, which includes {special} special ones")
    return _by_waves(launch, left(most, waves), left(hardware.listed("max_sgprs_by_waves", 1), 1))


def _sets_up_flat_scratch(launch: LaunchBounds) -> bool:
    has, triple = launch.hardware.has, launch.hardware.target.spec.triple
    if launch.convention not in ENTRY_FUNCTIONS or has("architected-flat-scratch"):
        return False
    is_hosted = "-amdhsa" in triple or "-mesa3d" in triple
    is_wanted = is_hosted and "amdgpu-no-flat-scratch-init" not in launch.attributes
    return has("enable-flat-scratch") or (is_wanted and launch.convention in KERNELS)


def _preloaded_sgprs(context: Context) -> int:
    info = context.header.machine_function_info
    arguments = info.get("argumentInfo").entries
    has_kernel_arguments = "firstKernArgPreloadReg" in arguments
    kernel_arguments = (
        (info.get("numKernargPreloadSGPRs").integer or 0) if has_kernel_arguments else 0
    )
    return kernel_arguments + sum(_PRELOADED.get(name, 0) for name in arguments)


def _vector_limit(launch: LaunchBounds) -> Limit:
    """LLVM's getMaxNumVGPRs."""
    hardware = launch.hardware
    most = hardware.most_vgprs(launch.fewest.waves)
    asked = [*launch.numbers("amdgpu-num-vgpr"), most][0] * (2 if hardware.is_unified else 1)
    asked = max(asked, hardware.fewest_vgprs(launch.most.waves))
    if asked < most:
        return _by_request(launch, asked, "amdgpu-num-vgpr")
    return _by_waves(launch, most, hardware.most_vgprs(1))


def _split(context: Context, launch: LaunchBounds, whole: Limit) -> dict[str, Limit]:
    """LLVM's getMaxNumVectorRegs."""
    hardware = launch.hardware
    if hardware.is_unified and context.release not in AGPR_ALLOC_ATTRIBUTE:
        return _halves(context, launch, whole)
    if hardware.is_unified:
        return _shares(launch, whole)
    none = Limit(0, f"{hardware.name} has no AGPRs", None)
    return {"vgpr": whole, "agpr": whole if hardware.has("mai-insts") else none}


def _halves(context: Context, launch: LaunchBounds, whole: Limit) -> dict[str, Limit]:
    """In older releases AGPRs get half of a unified file if they may be used, or else the rest."""
    if _may_use_agprs(context, launch):
        half = whole.registers // 2
        reason = f"{whole.reason}, and AGPRs may be used, which takes half of {whole.registers}"
        return dict.fromkeys(("vgpr", "agpr"), Limit(half, reason, whole.span))
    vgprs = min(whole.registers, launch.hardware.number("addressable_arch_vgprs"))
    agprs = Limit(whole.registers - vgprs, "the function uses no AGPRs", None)
    return {"vgpr": whole._replace(registers=vgprs), "agpr": agprs}


def _may_use_agprs(context: Context, launch: LaunchBounds) -> bool:
    """SIMachineFunctionInfo::usesAGPRs, as far as the fields that llc prints show it."""
    header, target = context.header, launch.hardware.target
    classes = filter(None, map(target.register_class, set(header.registers.classes.values())))
    if any(kind_of(register_class) == "agpr" for register_class in classes):
        return True
    if "amdgpu-no-agpr" in launch.attributes:
        return False
    is_entry = launch.convention in ENTRY_FUNCTIONS
    return not is_entry or not header.registers or bool(header.frame_info.get("hasCalls").boolean)


def _shares(launch: LaunchBounds, whole: Limit) -> dict[str, Limit]:
    """AGPRs get their least share of a unified file, then VGPRs all they can, then AGPRs more."""
    total, attribute = whole.registers, "amdgpu-agpr-alloc"
    least, most, *_ = [*launch.numbers(attribute), _NO_REQUEST, _NO_REQUEST]
    is_default = least == _NO_REQUEST
    if is_default:
        least = most = total // 2
    else:
        least = min(round_up(least, _AGPR_GRANULE), _AGPRS, total)
    addressable = launch.hardware.number("addressable_arch_vgprs")
    vgprs = min(total - least, addressable)
    agprs = min(total - vgprs, max(least, most))

    def share(registers: int, file: str) -> Limit:
        if registers == addressable and file == "VGPRs" and _lost_its_agprs(launch, agprs):
            reason = f"{whole.reason}, which leaves no AGPRs for the values that do not fit"
            return Limit(registers, reason, whole.span)
        if registers == addressable:
            return Limit(registers, f"{launch.hardware.name} gives a wave no more", None)
        if registers == total:
            return whole
        rule = f'the lack of "{attribute}"' if is_default else f'"{attribute}"'
        reason = f"{whole.reason}, and {rule} leaves {registers} of {total} to {file}"
        return Limit(registers, reason, launch.span(attribute) or whole.span)

    return {"vgpr": share(vgprs, "VGPRs"), "agpr": share(agprs, "AGPRs")}


def _reserved(context: Context, hardware: Hardware, limits: dict[str, Limit]) -> Iterator[str]:
    info = context.header.machine_function_info
    nodes = map(info.get, RESERVING_FIELDS)
    names = [item.text for node in nodes for item in node.items or [node]]
    if hardware.has("mai-insts") and not hardware.is_unified:
        # Copies between AGPRs pass through a VGPR.
        names.append(info.get("vgprForAGPRCopy").text or f"vgpr{limits['vgpr'].registers - 1}")
    if is_realigned(context):
        names.append(_BASE_POINTER)
    for file, number in _NUMBERED.findall(" ".join(names)):
        if int(number) < limits[file].registers:
            yield file + number


@target_cache(maxsize=64)
def _preserved(target: Target, mask_name: str) -> frozenset[str]:
    mask = target.register_mask(mask_name)
    kept = mask.preserved.ids if mask else 0
    return frozenset(each.name for each in numbered_registers(target) if kept >> each.id & 1)
