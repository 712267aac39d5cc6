"""Opcodes, intrinsics and the names of flags: the answers of generator/instructions.cpp."""

from collections.abc import Iterator
from ctypes import addressof, c_bool, c_uint8, c_uint16, c_uint32, sizeof
from typing import Any

from mir_analysis.target.records import bits
from mir_ls.llvm.tables.from_triton import layouts
from mir_ls.llvm.tables.from_triton.library import Library, View, array_at, text_at
from mir_ls.llvm.tables.from_triton.probe import Probe, class_id

#: `MCID::Flag`, by bit, with the names that the tables give them.
_FLAG_NAMES = """
    is_pre_isel is_variadic has_optional_def is_pseudo is_meta is_return is_eh_scope_return is_call
    is_barrier is_terminator is_branch is_indirect_branch is_compare is_move_imm is_move_reg
    is_bitcast is_select has_delay_slot can_fold_as_load may_load may_store may_raise_fp_exception
    is_predicable is_not_duplicable has_side_effects is_commutable is_convertible_to_three_address
    uses_custom_inserter has_post_isel_hook is_rematerializable is_as_cheap_as_a_move
    has_extra_src_regalloc_req has_extra_def_regalloc_req is_reg_sequence_like
    is_extract_subreg_like is_insert_subreg_like is_convergent is_add is_trap variadic_ops_are_defs
    is_authenticated
"""
_FLAGS = _FLAG_NAMES.split()

# `MCOI::OperandFlags`, `MCOI::OperandConstraint` and `MCOI::OperandType`.
_PREDICATE, _OPTIONAL_DEF, _BRANCH_TARGET = 2, 4, 8
_TIED_TO, _EARLY_CLOBBER = 1, 2
_GENERIC_TYPES, _GENERIC_IMMEDIATES = range(6, 12), range(12, 13)

# `MemoryEffects` has these two bits for each kind of location.
_READS, _WRITES = 0x55555555, 0xAAAAAAAA


def opcode_descriptions(llvm: Library) -> dict[str, Any]:
    """Each opcode's `MCInstrDesc` by its name, in the order of their numbers."""
    offsets = llvm.array("AMDGPUInstrNameIndices", c_uint32)
    names = (text_at(llvm.address("AMDGPUInstrNameData") + offset) for offset in offsets)
    descriptions = array_at(llvm.address("AMDGPUDescs"), layouts.MCInstrDesc, len(offsets))
    return dict(zip(names, reversed(descriptions), strict=True))


def describe_opcodes(llvm: Library) -> Iterator[dict[str, Any]]:
    for name, found in opcode_descriptions(llvm).items():
        implicit = array_at(
            _end_of_descriptions(found) + 2 * found.ImplicitIndex,
            c_uint16,
            found.NumImplicitUses + found.NumImplicitDefs,
        )
        yield {
            "name": name,
            "num_defs": found.NumDefs,
            "size": found.Size,
            "flags": [_FLAGS[bit] for bit in bits(found.Flags)],
            "ts_flags": found.TSFlags,
            "implicit_defs": implicit[found.NumImplicitUses :],
            "implicit_uses": implicit[: found.NumImplicitUses],
            "operands": [
                _operand(llvm, found.Opcode, position, operand)
                for position, operand in enumerate(_operands(found))
            ],
        }


def describe_operand_classes(probe: Probe) -> list[int]:
    """The class of every operand of every opcode, in order."""
    get = "TargetInstrInfo::getRegClass(MCInstrDesc const&, unsigned int) const"
    return [
        class_id(probe.llvm.call(get, probe.tii, addressof(found), position))
        for found in opcode_descriptions(probe.llvm).values()
        for position in range(found.NumOperands)
    ]


def describe_serializable_names(probe: Probe) -> dict[str, dict[str, int]]:
    def by_name(method: str, layout: Any = layouts.NamedFlag) -> dict[str, int]:
        pairs = probe.llvm.call(f"{method}() const", probe.tii, returns=View).items(layout)
        return {pair.Name.decode(): pair.Value for pair in pairs}

    own, inherited = "SIInstrInfo::getSerializable", "TargetInstrInfo::getSerializable"
    return {
        "direct_flags": by_name(f"{own}DirectMachineOperandTargetFlags"),
        "bitmask_flags": by_name(f"{inherited}BitmaskMachineOperandTargetFlags"),
        "memory_flags": by_name(f"{own}MachineMemOperandTargetFlags", layouts.NamedMemoryFlag),
        "target_indices": by_name(f"{own}TargetIndices"),
    }


def intrinsic_names(llvm: Library) -> dict[int, str]:
    numbers = range(1, len(llvm.array("IntrinsicNameOffsetTable", c_uint32)))
    get = "Intrinsic::getBaseName(unsigned int)"
    return {number: llvm.call(get, number, returns=View).text() for number in numbers}


def describe_intrinsics(llvm: Library) -> Iterator[dict[str, Any]]:
    context = llvm.construct("LLVMContext::LLVMContext()")
    for number, name in intrinsic_names(llvm).items():
        get = "Intrinsic::getFnAttributes(LLVMContext&, unsigned int)"
        attribute_set = layouts.AttributeSet(llvm.call(get, context, number))
        this = addressof(attribute_set)
        memory = llvm.call("AttributeSet::getMemoryEffects() const", this, returns=c_uint32)
        printed = llvm.construct("AttributeSet::getAsString[abi:cxx11](bool) const", this, False)
        attributes = View.from_address(printed).text()
        is_overloaded = llvm.call("Intrinsic::isOverloaded(unsigned int)", number, returns=c_bool)
        yield {
            "name": name,
            "is_overloaded": is_overloaded,
            "reads_memory": bool(memory & _READS),
            "writes_memory": bool(memory & _WRITES),
            "is_convergent": "convergent" in attributes.split(),
            "attributes": attributes,
        }


def _end_of_descriptions(found: Any) -> int:
    return addressof(found) + (int(found.Opcode) + 1) * sizeof(found)


def _operands(found: Any) -> Any:
    first = _end_of_descriptions(found) + found.OpInfoIndex * sizeof(layouts.MCOperandInfo)
    return array_at(first, layouts.MCOperandInfo, found.NumOperands)


def _operand(llvm: Library, opcode: int, position: int, operand: Any) -> list[Any]:
    name = "AMDGPU::getOperandIdxName(unsigned int, short)"
    kind, flags, constraints = operand.OperandType, operand.Flags, operand.Constraints
    return [
        llvm.call(name, opcode, position, returns=c_uint8),
        kind,
        _GENERIC_TYPES.index(kind) if kind in _GENERIC_TYPES else -1,
        _GENERIC_IMMEDIATES.index(kind) if kind in _GENERIC_IMMEDIATES else -1,
        # The four bits above the flags of the constraints hold the position that is tied to.
        constraints >> 4 & 0xF if constraints & _TIED_TO else -1,
        bool(constraints & _EARLY_CLOBBER),
        bool(flags & _PREDICATE),
        bool(flags & _OPTIONAL_DEF),
        bool(flags & _BRANCH_TARGET),
    ]
