"""What differs between subtargets: the answers of generator/subtarget.cpp and amdgpu.cpp."""

from ctypes import addressof, c_bool, c_int32, c_uint8, c_uint16, c_uint32
from typing import Any

from mir_ls.llvm.tables.from_triton import layouts
from mir_ls.llvm.tables.from_triton.library import array_at, bits_at, list_at, text_at
from mir_ls.llvm.tables.from_triton.probe import Probe, class_id
from mir_ls.llvm.tables.from_triton.registers import GENERATED, pressure_sets

_NO_DYNAMIC_VGPRS, _NULLOPT = 0, 0
_UNKNOWN_RANGE = 0xFFFFFFFF


def describe_processors(probe: Probe) -> dict[str, Any]:
    def key(entry: Any) -> str:
        return text_at(addressof(entry) + entry.KeyOffset)

    info = layouts.MCSubtargetInfo.from_address(probe.st)
    cpus = info.ProcDesc.items(layouts.SubtargetSubTypeKV)
    aliases = info.ProcAliases.items(layouts.SubtargetSubTypeAliasKV)
    return {
        "cpus": sorted(map(key, [*cpus, *aliases])),
        "features": [
            {"name": key(feature), "bit": feature.Value, "implies": _in_hex(feature.Implies)}
            for feature in info.ProcFeatures.items(layouts.SubtargetFeatureKV)
        ],
    }


def describe_subtarget(probe: Probe, call_frame: tuple[int, int]) -> dict[str, Any]:
    """For its two large answers a subtarget gives only what they depend on."""
    llvm = probe.llvm
    frame_lowering = llvm.call("GCNSubtarget::getFrameLowering() const", probe.st)
    frame = layouts.TargetFrameLowering.from_address(frame_lowering)
    tracks_lanes = llvm.call("GCNSubtarget::enableSubRegLiveness() const", probe.st, returns=c_bool)
    facts = {
        "operand_classes": probe.hw_mode,
        "class_modes": hash(tuple(map(tuple, _class_sizes(probe)))),
        "data_layout": probe.data_layout,
        "tracks_subreg_liveness": tracks_lanes,
        "has_divergence": True,
        "call_frame_setup": call_frame[0],
        "call_frame_destroy": call_frame[1],
        "stack_alignment": 1 << frame.StackAlignmentLog2,
        "stack_grows_down": bool(frame.StackGrowsDown),
    }
    return {
        "features": _in_hex(layouts.MCSubtargetInfo.from_address(probe.st).FeatureBits),
        "facts": facts | _register_facts(probe) | _budgets(probe),
    }


def describe_class_modes(probe: Probe) -> list[list[int]]:
    """Three rows for each class. AMDGPU allocates in the order of the members, which is `[-1]`."""
    get = f"{GENERATED}getSubClassWithSubReg(MCRegisterClass const*, unsigned int)"
    rows = []
    for address, sizes in zip(probe.class_addresses, _class_sizes(probe), strict=True):
        subclasses = [class_id(probe.ask_tri(get, address, i)) for i in probe.subreg_indices]
        rows += [sizes, [-1], subclasses]
    return rows


def _class_sizes(probe: Probe) -> list[list[int]]:
    """Each class's size, spill size, spill alignment and largest legal superclass."""
    get = (
        "SIRegisterInfo::getLargestLegalSuperClass(MCRegisterClass const*, MachineFunction const&)"
    )
    infos = _for_mode(probe, "AMDGPURegClassInfos", layouts.RegClassInfo, len(probe.classes))
    return [
        [
            info.RegSize,
            info.SpillSize // 8,
            info.SpillAlignment // 8,
            class_id(probe.ask_tri(get, address, probe.mf)),
        ]
        for address, info in zip(probe.class_addresses, infos, strict=True)
    ]


def _for_mode(probe: Probe, table: str, element: Any, length: int) -> Any:
    """The subtarget's row of a table that has one for each hardware mode."""
    return probe.llvm.array(table, element * length)[probe.hw_mode]


def _register_facts(probe: Probe) -> dict[str, Any]:
    def index_range(index: int) -> list[int | None]:
        getters = (f"TargetRegisterInfo::getSubRegIdx{x}(unsigned int)" for x in ("Offset", "Size"))
        answers = (probe.ask_tri(get, index, returns=c_uint32) for get in getters)
        return [None if answer == _UNKNOWN_RANGE else answer for answer in answers]

    limit = "SIRegisterInfo::getRegPressureSetLimit(MachineFunction const&, unsigned int)"
    saved = probe.ask_tri("SIRegisterInfo::getCalleeSavedRegs(MachineFunction const*)", probe.mf)
    bank_count = len(probe.llvm.array("AMDGPUGenRegisterBankInfo::RegBanks", c_uint32 * 2))
    info = probe.registers
    dwarf_pairs = array_at(info.EHL2DwarfRegs, c_int32, 2 * info.EHL2DwarfRegsSize)
    dwarf = (reg for reg, number in zip(dwarf_pairs[::2], dwarf_pairs[1::2]) if number >= 0)
    return {
        "pressure_limits": [
            probe.ask_tri(limit, probe.mf, n, returns=c_uint32) for n in pressure_sets(probe)
        ],
        "index_ranges": [index_range(index) for index in probe.subreg_indices],
        "bank_sizes": list(
            _for_mode(probe, "AMDGPUGenRegisterBankInfo::Sizes", c_uint32, bank_count)
        ),
        "callee_saved": list_at(saved, c_uint16),
        "reserved": _reserved(probe, probe.mf),
        "reserved_with_frame": _reserved(probe, _function_with_frame(probe)),
        "dwarf_registers": f"{sum(1 << register for register in dwarf):x}",
    }


def _reserved(probe: Probe, function: int) -> str:
    get = "SIRegisterInfo::getReservedRegs(MachineFunction const&) const"
    vector = layouts.BitVector.from_address(probe.llvm.construct(get, probe.tri, function))
    return f"{bits_at(vector.Words, probe.registers.NumRegs) & ~1:x}"


def _function_with_frame(probe: Probe) -> int:
    """A function whose frame needs every pointer that the backend may set aside."""
    function = probe.empty_function('"frame-pointer"="all"')
    frame = layouts.MachineFunctionLayout.from_address(function).Frame
    # An `Align` is passed as its logarithm.
    fixed = "CreateStackObject(unsigned long, Align, bool, AllocaInst const*, unsigned char)"
    probe.llvm.call(f"MachineFrameInfo::{fixed}", frame, 4096, 8, False, 0, 0)
    variable = "CreateVariableSizedObject(Align, AllocaInst const*)"
    probe.llvm.call(f"MachineFrameInfo::{variable}", frame, 0, 0)
    return function


def _budgets(probe: Probe) -> dict[str, Any]:
    llvm = probe.llvm
    kind = llvm.call(
        "AMDGPU::parseArchAMDGCN(StringRef)", *llvm.string_ref(probe.cpu), returns=c_uint8
    )

    def of_cpu(name: str) -> int:
        return int(llvm.call(f"AMDGPU::{name}(AMDGPU::GPUKind)", kind, returns=c_uint32))

    def gcn(method: str, *words: int) -> int:
        return int(llvm.call(f"GCNSubtarget::{method} const", probe.st, *words, returns=c_uint32))

    def isa(name: str, parameters: str = "", *words: int) -> int:
        types = ", ".join(filter(None, ("MCSubtargetInfo const&", parameters)))
        function = f"AMDGPU::IsaInfo::{name}({types})"
        return int(llvm.call(function, probe.st, *words, returns=c_uint32))

    def by_waves(name: str, parameters: str, *words: int) -> list[int]:
        return [isa(name, parameters, waves, *words) for waves in range(1, max_waves + 1)]

    max_waves, wave_size = isa("getMaxWavesPerEU"), isa("getWavefrontSize")
    max_group_size = gcn("getMaxFlatWorkGroupSize()")
    number, flag, optional = "unsigned int", "bool", "std::optional<bool>"
    three_flags = "bool, bool, bool"
    return {
        "wavefront_size": wave_size,
        "local_memory_size": isa("getLocalMemorySize"),
        "addressable_local_memory_size": isa("getAddressableLocalMemorySize"),
        "eus_per_cu": isa("getEUsPerCU"),
        "max_waves_per_eu": max_waves,
        "max_flat_work_group_size": max_group_size,
        "sgpr_alloc_granule": of_cpu("getSGPRAllocGranule"),
        "sgpr_encoding_granule": isa("getSGPREncodingGranule"),
        "total_sgprs": of_cpu("getTotalNumSGPRs"),
        "addressable_sgprs": of_cpu("getAddressableNumSGPRs"),
        "extra_sgprs_vcc": isa("getNumExtraSGPRs", three_flags, True, False, False),
        "extra_sgprs_xnack": isa("getNumExtraSGPRs", three_flags, True, False, True),
        "extra_sgprs_flat_scratch": isa("getNumExtraSGPRs", three_flags, True, True, False),
        "vgpr_alloc_granule": isa(
            "getVGPRAllocGranule", f"{number}, {optional}", _NO_DYNAMIC_VGPRS, _NULLOPT
        ),
        "vgpr_encoding_granule": isa("getVGPREncodingGranule", optional, _NULLOPT),
        "total_vgprs": isa("getTotalNumVGPRs"),
        "addressable_vgprs": isa("getAddressableNumVGPRs", number, _NO_DYNAMIC_VGPRS),
        "addressable_arch_vgprs": isa("getAddressableNumArchVGPRs"),
        "min_sgprs_by_waves": by_waves("getMinNumSGPRs", number),
        "max_sgprs_by_waves": by_waves("getMaxNumSGPRs", f"{number}, {flag}", False),
        "max_addressable_sgprs_by_waves": by_waves("getMaxNumSGPRs", f"{number}, {flag}", True),
        "min_vgprs_by_waves": by_waves("getMinNumVGPRs", f"{number}, {number}", _NO_DYNAMIC_VGPRS),
        "max_vgprs_by_waves": by_waves("getMaxNumVGPRs", f"{number}, {number}", _NO_DYNAMIC_VGPRS),
        "max_work_groups_by_waves": [
            isa("getMaxWorkGroupsPerCU", number, size)
            for size in range(wave_size, max_group_size + 1, wave_size)
        ],
        "reserved_sgprs": gcn("getBaseReservedNumSGPRs(bool)", False),
        "reserved_sgprs_flat_scratch": gcn("getBaseReservedNumSGPRs(bool)", True),
        "max_preloaded_sgprs": gcn("getMaxNumPreloadedSGPRs()"),
        "waves_by_sgprs": [gcn("getOccupancyWithNumSGPRs(unsigned int)", n) for n in range(1, 129)],
    }


def _in_hex(feature_bitset: Any) -> str:
    return f"{int.from_bytes(feature_bitset, 'little'):x}"
