"""Registers, units, classes, banks, indices and masks: the answers of generator/registers.cpp."""

from collections import defaultdict
from ctypes import addressof, c_bool, c_char_p, c_int16, c_int32, c_uint16, c_uint32, c_uint64
from itertools import accumulate
from typing import Any

from mir_analysis.target.records import bits
from mir_ls.llvm.tables.from_triton import layouts
from mir_ls.llvm.tables.from_triton.library import View, array_at, bits_at, list_at, text_at
from mir_ls.llvm.tables.from_triton.probe import Probe, class_id

GENERATED = "AMDGPUGenRegisterInfo::"
#: `MCRegisterDesc::RegUnits` has the first unit in this many low bits, and a list above them.
_UNIT_BITS = 12
_LANES = [1 << lane for lane in range(64)]


def describe_register_file(probe: Probe) -> dict[str, Any]:
    classes = [_class(probe, each) for each in probe.classes]
    registers = _registers(probe, classes)
    units = [_unit(probe, unit) for unit in range(probe.registers.NumRegUnits)]
    bank_addresses = probe.llvm.array("AMDGPUGenRegisterBankInfo::RegBanks", c_uint64)
    banks = [layouts.RegisterBank.from_address(address) for address in bank_addresses]
    set_name = f"{GENERATED}getRegPressureSetName(unsigned int)"
    return {
        "registers": registers,
        "units": units,
        "classes": classes,
        "class_banks": [_bank_of(probe, each) for each in probe.classes],
        "masks": _masks(probe, units),
        "pressure_sets": [text_at(probe.ask_tri(set_name, n)) for n in pressure_sets(probe)],
        "indices": _indices(probe, registers),
        "banks": [{"name": b.Name.decode().lower(), "classes": f"{_covered(b):x}"} for b in banks],
    }


def pressure_sets(probe: Probe) -> range:
    return range(probe.ask_tri(f"{GENERATED}getNumRegPressureSets()", returns=c_uint32))


def _class(probe: Probe, found: Any) -> dict[str, Any]:
    address, count = addressof(found), len(probe.classes)
    # The masks of the super-register classes follow the mask of the subclasses.
    masks, mask_bytes = address + found.SubClassMaskOffset, -(-count // 32) * 4
    super_indices = list_at(address + found.SuperRegIndicesOffset, c_uint16)
    subreg_class = f"{GENERATED}getSubRegisterClass(MCRegisterClass const*, unsigned int)"
    weights = probe.ask_tri(f"{GENERATED}getRegClassWeight(MCRegisterClass const*)", address)
    weight, weight_limit = array_at(weights, c_uint32, 2)
    sets = probe.ask_tri(f"{GENERATED}getRegClassPressureSets(MCRegisterClass const*)", address)
    is_divergent = "SIRegisterInfo::isDivergentRegClass(MCRegisterClass const*)"
    return {
        "name": text_at(probe.registers.RegClassStrings + found.NameIdx),
        "members": list(array_at(address + found.RegsOffset, c_uint16, found.RegsSize)),
        "lane_mask": found.LaneMask,
        "has_disjunct_subregs": found.HasDisjunctSubRegs,
        "covered_by_subregs": found.CoveredBySubRegs,
        "is_allocatable": found.Allocatable,
        "is_divergent": probe.ask_tri(is_divergent, address, returns=c_bool),
        "ts_flags": found.TSFlags,
        "copy_cost": found.CopyCost,
        "allocation_priority": found.AllocationPriority,
        "has_global_priority": found.GlobalPriority,
        "weight": weight,
        "weight_limit": weight_limit,
        "pressure_sets": list_at(sets, c_int32, end=-1),
        "subclasses": f"{bits_at(masks, count):x}",
        "super_classes": {
            str(index): f"{bits_at(masks + place * mask_bytes, count):x}"
            for place, index in enumerate(super_indices, 1)
        },
        "subreg_classes": {
            str(index): class_id(answer)
            for index in probe.subreg_indices
            if (answer := probe.ask_tri(subreg_class, address, index))
        },
    }


def _registers(probe: Probe, classes: list[Any]) -> list[dict[str, Any]]:
    classes_of = defaultdict(list)
    for number, entry in enumerate(classes):
        for member in entry["members"]:
            classes_of[member].append(number)
    info = probe.registers
    descriptions = array_at(info.Desc, layouts.MCRegisterDesc, info.NumRegs)
    encodings = array_at(info.RegEncodingTable, c_uint16, info.NumRegs)
    allocatable = probe.llvm.array("AMDGPUInAllocatableClassTable", c_bool)

    def from_differences(first: int, position: int) -> list[int]:
        return list(accumulate(list_at(info.DiffLists + 2 * position, c_int16), initial=first))

    def describe(number: int, found: Any) -> dict[str, Any]:
        unit_list, first_unit = divmod(found.RegUnits, 1 << _UNIT_BITS)
        units = from_differences(first_unit, unit_list)
        lanes = info.RegUnitMaskSequences + 8 * found.RegUnitLaneMasks
        subregs = from_differences(number, found.SubRegs)[1:]
        indices = info.SubRegIndices + 2 * found.SubRegIndices
        minimal = probe.ask_tri(f"{GENERATED}getMinimalPhysRegClass(MCRegister)", number)
        base = probe.ask_tri(f"{GENERATED}getPhysRegBaseClass(MCRegister)", number)
        return {
            "name": text_at(info.RegStrings + found.Name).lower(),
            "encoding": encodings[number],
            "units": units,
            "unit_lanes": list(array_at(lanes, c_uint64, len(units))),
            "indices": list(array_at(indices, c_uint16, len(subregs))),
            "subregs": subregs,
            "classes": classes_of[number],
            "minimal_class": class_id(minimal),
            "base_class": class_id(base),
            "is_constant": found.IsConstant,
            "is_allocatable": allocatable[number],
        }

    return [describe(number, descriptions[number]) for number in range(1, info.NumRegs)]


def _unit(probe: Probe, unit: int) -> dict[str, Any]:
    roots = array_at(probe.registers.RegUnitRoots + 4 * unit, c_uint16, 2)
    sets = probe.ask_tri("SIRegisterInfo::getRegUnitPressureSets(MCRegUnit)", unit)
    return {
        "roots": [root for root in roots if root],
        "weight": probe.ask_tri(f"{GENERATED}getRegUnitWeight(MCRegUnit)", unit, returns=c_uint32),
        "pressure_sets": list_at(sets, c_int32, end=-1),
    }


def _covered(bank: Any) -> int:
    return bits_at(bank.CoveredClasses, bank.NumRegClasses)


def _bank_of(probe: Probe, found: Any) -> int:
    """Only a bank that covers the class is believed. The last argument is an invalid `LLT`."""
    banks = probe.llvm.call("GCNSubtarget::getRegBankInfo() const", probe.st)
    get = "AMDGPURegisterBankInfo::getRegBankFromRegClass(MCRegisterClass const&, LLT) const"
    bank = layouts.RegisterBank.from_address(probe.llvm.call(get, banks, addressof(found), 0))
    return int(bank.ID) if _covered(bank) >> found.ID & 1 else -1


def _masks(probe: Probe, units: list[Any]) -> list[dict[str, Any]]:
    names = probe.ask_tri(f"{GENERATED}getRegMaskNames()", returns=View).items(c_char_p)
    addresses = probe.ask_tri(f"{GENERATED}getRegMasks()", returns=View).items(c_uint64)
    masks = []
    for name, address in zip(names, addresses, strict=True):
        preserved = bits_at(address, probe.registers.NumRegs) & ~1
        kept = set(bits(preserved))
        clobbered = sum(1 << n for n, unit in enumerate(units) if not kept >= set(unit["roots"]))
        masks.append(
            {
                "name": name.decode().lower(),
                "preserved": f"{preserved:x}",
                "clobbered_units": f"{clobbered:x}",
            }
        )
    return masks


def _indices(probe: Probe, registers: list[Any]) -> list[dict[str, Any]]:
    # composeSubRegIndices gives junk for a pair that no register has, so find the pairs that exist.
    indices_of = [0, *(sum(1 << index for index in set(each["indices"])) for each in registers)]
    inner_indices: dict[int, int] = defaultdict(int)
    for register in registers:
        for index, subreg in zip(register["indices"], register["subregs"], strict=True):
            inner_indices[index] |= indices_of[subreg]

    lane_masks = probe.llvm.array("AMDGPUSubRegIndexLaneMaskTable", c_uint64)
    name = "TargetRegisterInfo::getSubRegIndexName(unsigned int)"
    compose = f"{GENERATED}composeSubRegIndicesImpl(unsigned int, unsigned int)"
    compose_lanes = f"{GENERATED}composeSubRegIndexLaneMaskImpl(unsigned int, LaneBitmask)"
    reverse_lanes = f"{GENERATED}reverseComposeSubRegIndexLaneMaskImpl(unsigned int, LaneBitmask)"
    return [
        {
            "name": text_at(probe.ask_tri(name, index)),
            "lane_mask": lane_masks[index],
            "composed": {
                str(inner): result
                for inner in bits(inner_indices[index])
                if (result := probe.ask_tri(compose, index, inner, returns=c_uint32))
            },
            "lanes": [probe.ask_tri(compose_lanes, index, lane) for lane in _LANES],
            "reverse_lanes": [probe.ask_tri(reverse_lanes, index, lane) for lane in _LANES],
        }
        for index in probe.subreg_indices
    ]
