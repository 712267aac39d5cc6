// Registers, units, classes, banks, indices and masks: what is the same on every subtarget.

#include "probe.h"

#include "llvm/CodeGen/RegisterBank.h"

namespace tables {

#if LLVM_VERSION_MAJOR < 22
using MCRegUnit = unsigned;
#endif

static Array pressureSets(const int *Sets) {
  Array Ids;
  for (; *Sets != -1; ++Sets)
    Ids.push_back(*Sets);
  return Ids;
}

static bool hasBit(const uint32_t *Words, unsigned I) { return Words[I / 32] >> I % 32 & 1; }

static Object describeRegister(const TargetRegisterInfo &TRI, MCRegister Reg) {
  Array Units, UnitLanes, Indices, SubRegs, Classes;
  for (MCRegUnitMaskIterator It(Reg, &TRI); It.isValid(); ++It) {
    Units.push_back(unsigned((*It).first));
    // Before LLVM 18, the unit of a register without subregisters has no lanes instead of all.
    LaneBitmask Lanes = (*It).second;
    if (LLVM_VERSION_MAJOR < 18 && Lanes.none())
      Lanes = LaneBitmask::getAll();
    UnitLanes.push_back(Lanes.getAsInteger());
  }
  for (MCSubRegIndexIterator It(Reg, &TRI); It.isValid(); ++It) {
    Indices.push_back(It.getSubRegIndex());
    SubRegs.push_back(It.getSubReg().id());
  }
  for (unsigned Class = 0; Class < TRI.getNumRegClasses(); ++Class)
    if (TRI.getRegClass(Class)->contains(Reg))
      Classes.push_back(Class);
  int Minimal = Classes.empty() ? -1 : classId(TRI.getMinimalPhysRegClass(Reg));
  return Object{{"name", StringRef(TRI.getName(Reg)).lower()},
                {"encoding", TRI.getEncodingValue(Reg)},
                {"units", std::move(Units)},
                {"unit_lanes", std::move(UnitLanes)},
                {"indices", std::move(Indices)},
                {"subregs", std::move(SubRegs)},
                {"classes", std::move(Classes)},
                {"minimal_class", Minimal},
                {"base_class", classId(TRI.getPhysRegBaseClass(Reg))},
                {"is_constant", TRI.isConstantPhysReg(Reg)},
                {"is_allocatable", TRI.isInAllocatableClass(Reg)}};
}

static Object describeUnit(const TargetRegisterInfo &TRI, MCRegUnit Unit) {
  Array Roots;
  for (MCRegUnitRootIterator It(Unit, &TRI); It.isValid(); ++It)
    Roots.push_back(unsigned(*It));
  return Object{{"roots", std::move(Roots)},
                {"weight", TRI.getRegUnitWeight(Unit)},
                {"pressure_sets", pressureSets(TRI.getRegUnitPressureSets(Unit))}};
}

// Backends treat a class that they do not expect as unreachable, so the call may crash or give
// junk. Only a bank that covers the class is believed.
static int bankOf(const RegisterBankInfo *RBI, const TargetRegisterClass &RC) {
  if (!RBI)
    return -1;
  int Bank = isolated([&] {
    const RegisterBank *Answer = &RBI->getRegBankFromRegClass(RC, LLT());
    for (unsigned I = 0; I < RBI->getNumRegBanks(); ++I)
      if (Answer == &RBI->getRegBank(I) && Answer->covers(RC))
        return int(I) + 1;
    return 0;
  });
  return Bank > 0 ? Bank - 1 : -1;
}

static Object describeClass(const TargetRegisterInfo &TRI, const TargetRegisterClass &RC) {
  auto Classes = [&](const uint32_t *Mask) {
    return bitSet(TRI.getNumRegClasses(), [&](unsigned I) { return hasBit(Mask, I); });
  };
  Object SuperClasses, SubRegClasses;
  for (SuperRegClassIterator It(&RC, &TRI); It.isValid(); ++It)
    SuperClasses[utostr(It.getSubReg())] = Classes(It.getMask());
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    if (const TargetRegisterClass *Sub = TRI.getSubRegisterClass(&RC, Index))
      SubRegClasses[utostr(Index)] = Sub->getID();
  return Object{{"name", TRI.getRegClassName(&RC)},
                {"members", Array(members(RC))},
                {"lane_mask", RC.getLaneMask().getAsInteger()},
                {"has_disjunct_subregs", RC.HasDisjunctSubRegs},
                {"covered_by_subregs", RC.CoveredBySubRegs},
                {"is_allocatable", RC.isAllocatable()},
                {"is_divergent", TRI.isDivergentRegClass(&RC)},
                {"ts_flags", RC.TSFlags},
                {"copy_cost", int(RC.getCopyCost())},
                {"allocation_priority", RC.AllocationPriority},
                {"has_global_priority", RC.GlobalPriority},
                {"weight", TRI.getRegClassWeight(&RC).RegWeight},
                {"weight_limit", TRI.getRegClassWeight(&RC).WeightLimit},
                {"pressure_sets", pressureSets(TRI.getRegClassPressureSets(&RC))},
                {"subclasses", Classes(RC.getSubClassMask())},
                {"super_classes", std::move(SuperClasses)},
                {"subreg_classes", std::move(SubRegClasses)}};
}

// composeSubRegIndices gives junk for a pair that no register has, so find the pairs that exist.
static std::vector<BitVector> composablePairs(const TargetRegisterInfo &TRI) {
  BitVector None(TRI.getNumSubRegIndices());
  std::vector<BitVector> IndicesOf(TRI.getNumRegs(), None), Pairs(None.size(), None);
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
    for (MCSubRegIndexIterator It(Reg, &TRI); It.isValid(); ++It)
      IndicesOf[Reg].set(It.getSubRegIndex());
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
    for (MCSubRegIndexIterator It(Reg, &TRI); It.isValid(); ++It)
      Pairs[It.getSubRegIndex()] |= IndicesOf[It.getSubReg().id()];
  return Pairs;
}

static Array describeIndices(const TargetRegisterInfo &TRI) {
  std::vector<BitVector> Pairs = composablePairs(TRI);
  Array Indices;
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index) {
    Object Composed;
    for (unsigned Inner : Pairs[Index].set_bits())
      if (unsigned Result = TRI.composeSubRegIndices(Index, Inner))
        Composed[utostr(Inner)] = Result;
    Array Lanes, ReverseLanes;
    for (unsigned I = 0; I < LaneBitmask::BitWidth; ++I) {
      LaneBitmask Lane = LaneBitmask::getLane(I);
      Lanes.push_back(TRI.composeSubRegIndexLaneMask(Index, Lane).getAsInteger());
      ReverseLanes.push_back(TRI.reverseComposeSubRegIndexLaneMask(Index, Lane).getAsInteger());
    }
    Indices.push_back(Object{{"name", TRI.getSubRegIndexName(Index)},
                             {"lane_mask", TRI.getSubRegIndexLaneMask(Index).getAsInteger()},
                             {"composed", std::move(Composed)},
                             {"lanes", std::move(Lanes)},
                             {"reverse_lanes", std::move(ReverseLanes)}});
  }
  return Indices;
}

static Array describeBanks(const TargetRegisterInfo &TRI, const RegisterBankInfo *RBI) {
  Array Banks;
  for (unsigned I = 0; RBI && I < RBI->getNumRegBanks(); ++I) {
    const RegisterBank &Bank = RBI->getRegBank(I);
    auto Covers = [&](unsigned Class) { return Bank.covers(*TRI.getRegClass(Class)); };
    Banks.push_back(Object{{"name", StringRef(Bank.getName()).lower()},
                           {"classes", bitSet(TRI.getNumRegClasses(), Covers)}});
  }
  return Banks;
}

static Object describeMask(const TargetRegisterInfo &TRI, StringRef Name, const uint32_t *Mask) {
  auto Preserved = [&](unsigned Reg) { return Reg && hasBit(Mask, Reg); };
  auto Clobbered = [&](unsigned Unit) {
    for (MCRegUnitRootIterator It(MCRegUnit(Unit), &TRI); It.isValid(); ++It)
      if (!Preserved(*It))
        return true;
    return false;
  };
  return Object{{"name", Name.lower()},
                {"preserved", bitSet(TRI.getNumRegs(), Preserved)},
                {"clobbered_units", bitSet(TRI.getNumRegUnits(), Clobbered)}};
}

Object describeRegisterFile(Probe &P) {
  const TargetRegisterInfo &TRI = *P.TRI;
  const RegisterBankInfo *RBI = P.ST->getRegBankInfo();
  Array Registers, Units, Classes, ClassBanks, Masks, Sets;
  // This forks for each class, which is cheap only while the process is small.
  for (const TargetRegisterClass *RC : allClasses(TRI))
    ClassBanks.push_back(bankOf(RBI, *RC));
  for (const TargetRegisterClass *RC : allClasses(TRI))
    Classes.push_back(describeClass(TRI, *RC));
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
    Registers.push_back(describeRegister(TRI, Reg));
  for (unsigned Unit = 0; Unit < TRI.getNumRegUnits(); ++Unit)
    Units.push_back(describeUnit(TRI, MCRegUnit(Unit)));
  for (auto [Name, Mask] : zip(TRI.getRegMaskNames(), TRI.getRegMasks()))
    Masks.push_back(describeMask(TRI, Name, Mask));
  for (unsigned Set = 0; Set < TRI.getNumRegPressureSets(); ++Set)
    Sets.push_back(TRI.getRegPressureSetName(Set));
  return Object{{"registers", std::move(Registers)}, {"units", std::move(Units)},
                {"classes", std::move(Classes)},     {"class_banks", std::move(ClassBanks)},
                {"masks", std::move(Masks)},         {"pressure_sets", std::move(Sets)},
                {"indices", describeIndices(TRI)},   {"banks", describeBanks(TRI, RBI)}};
}
} // namespace tables
