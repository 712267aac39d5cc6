// Opcodes, intrinsics and the target's names for flags: what is the same on every subtarget.

#include "probe.h"

#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/ModRef.h"

namespace tables {

static const std::pair<MCID::Flag, const char *> FlagNames[] = {
    {MCID::PreISelOpcode, "is_pre_isel"},
    {MCID::Variadic, "is_variadic"},
    {MCID::HasOptionalDef, "has_optional_def"},
    {MCID::Pseudo, "is_pseudo"},
    {MCID::Meta, "is_meta"},
    {MCID::Return, "is_return"},
    {MCID::EHScopeReturn, "is_eh_scope_return"},
    {MCID::Call, "is_call"},
    {MCID::Barrier, "is_barrier"},
    {MCID::Terminator, "is_terminator"},
    {MCID::Branch, "is_branch"},
    {MCID::IndirectBranch, "is_indirect_branch"},
    {MCID::Compare, "is_compare"},
    {MCID::MoveImm, "is_move_imm"},
    {MCID::MoveReg, "is_move_reg"},
    {MCID::Bitcast, "is_bitcast"},
    {MCID::Select, "is_select"},
    {MCID::DelaySlot, "has_delay_slot"},
    {MCID::FoldableAsLoad, "can_fold_as_load"},
    {MCID::MayLoad, "may_load"},
    {MCID::MayStore, "may_store"},
    {MCID::MayRaiseFPException, "may_raise_fp_exception"},
    {MCID::Predicable, "is_predicable"},
    {MCID::NotDuplicable, "is_not_duplicable"},
    {MCID::UnmodeledSideEffects, "has_side_effects"},
    {MCID::Commutable, "is_commutable"},
    {MCID::ConvertibleTo3Addr, "is_convertible_to_three_address"},
    {MCID::UsesCustomInserter, "uses_custom_inserter"},
    {MCID::HasPostISelHook, "has_post_isel_hook"},
    {MCID::Rematerializable, "is_rematerializable"},
    {MCID::CheapAsAMove, "is_as_cheap_as_a_move"},
    {MCID::ExtraSrcRegAllocReq, "has_extra_src_regalloc_req"},
    {MCID::ExtraDefRegAllocReq, "has_extra_def_regalloc_req"},
    {MCID::RegSequence, "is_reg_sequence_like"},
    {MCID::ExtractSubreg, "is_extract_subreg_like"},
    {MCID::InsertSubreg, "is_insert_subreg_like"},
    {MCID::Convergent, "is_convergent"},
    {MCID::Add, "is_add"},
    {MCID::Trap, "is_trap"},
    {MCID::VariadicOpsAreDefs, "variadic_ops_are_defs"},
    {MCID::Authenticated, "is_authenticated"},
};

static Array describeOperands(Probe &P, const MCInstrDesc &Desc) {
  Array Operands;
  for (auto [I, Info] : enumerate(Desc.operands()))
    Operands.push_back(Array{operandNameId(P, Desc.getOpcode(), I), Info.OperandType,
                             Info.isGenericType() ? int(Info.getGenericTypeIndex()) : -1,
                             Info.isGenericImm() ? int(Info.getGenericImmIndex()) : -1,
                             Desc.getOperandConstraint(I, MCOI::TIED_TO),
                             Desc.getOperandConstraint(I, MCOI::EARLY_CLOBBER) != -1,
                             Info.isPredicate(), Info.isOptionalDef(), Info.isBranchTarget()});
  return Operands;
}

Array describeOpcodes(Probe &P) {
  Array Opcodes;
  for (unsigned Opcode = 0; Opcode < P.TII->getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = P.TII->get(Opcode);
    Array Flags;
    for (auto [Bit, Name] : FlagNames)
      if (Desc.getFlags() >> Bit & 1)
        Flags.push_back(Name);
    Opcodes.push_back(Object{{"name", P.TII->getName(Opcode)},
                             {"num_defs", Desc.getNumDefs()},
                             {"size", Desc.getSize()},
                             {"flags", std::move(Flags)},
                             {"ts_flags", Desc.TSFlags},
                             {"implicit_defs", Array(Desc.implicit_defs())},
                             {"implicit_uses", Array(Desc.implicit_uses())},
                             {"operands", describeOperands(P, Desc)}});
  }
  return Opcodes;
}

Array describeIntrinsics() {
  LLVMContext Context;
  Array Intrinsics;
  for (Intrinsic::ID ID = 1; ID < Intrinsic::num_intrinsics; ++ID) {
#if LLVM_VERSION_MAJOR >= 21
    AttributeSet Attributes = Intrinsic::getFnAttributes(Context, ID);
#else
    AttributeSet Attributes = Intrinsic::getAttributes(Context, ID).getFnAttrs();
#endif
    MemoryEffects Memory = Attributes.getMemoryEffects();
    Intrinsics.push_back(Object{{"name", Intrinsic::getBaseName(ID)},
                                {"is_overloaded", Intrinsic::isOverloaded(ID)},
                                {"reads_memory", !Memory.onlyWritesMemory()},
                                {"writes_memory", !Memory.onlyReadsMemory()},
                                {"is_convergent", Attributes.hasAttribute(Attribute::Convergent)},
                                {"attributes", Attributes.getAsString()}});
  }
  return Intrinsics;
}

template <typename Pairs> static Object byName(Pairs Named) {
  Object Values;
  for (auto [Value, Name] : Named)
    Values.try_emplace(Name, int64_t(Value));
  return Values;
}

Object describeSerializableNames(Probe &P) {
  return Object{
      {"direct_flags", byName(P.TII->getSerializableDirectMachineOperandTargetFlags())},
      {"bitmask_flags", byName(P.TII->getSerializableBitmaskMachineOperandTargetFlags())},
      {"memory_flags", byName(P.TII->getSerializableMachineMemOperandTargetFlags())},
      {"target_indices", byName(P.TII->getSerializableTargetIndices())}};
}
} // namespace tables
