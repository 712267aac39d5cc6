// What differs between the subtargets of one backend.
//
// Two answers are large and have few distinct values. A subtarget gives only their digests, and
// the driver asks for each distinct one in full.

#include "probe.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include <string_view>

namespace tables {

using Rows = std::vector<std::vector<int>>;

static Array toArray(const Rows &Table) {
  Array Result;
  for (const std::vector<int> &Row : Table)
    Result.push_back(Array(Row));
  return Result;
}

static uint64_t digest(ArrayRef<int> Numbers) {
  auto *Bytes = reinterpret_cast<const char *>(Numbers.data());
  return std::hash<std::string_view>()({Bytes, Numbers.size() * sizeof(int)});
}

static uint64_t digest(const Rows &Table) {
  uint64_t Digest = 0;
  for (const std::vector<int> &Row : Table)
    Digest = Digest * 31 + digest(Row);
  return Digest;
}

// The class of every operand of every opcode, in order.
static std::vector<int> operandClasses(Probe &P) {
  std::vector<int> Classes;
  for (unsigned Opcode = 0; Opcode < P.TII->getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = P.TII->get(Opcode);
    for (unsigned I = 0; I < Desc.getNumOperands(); ++I)
#if LLVM_VERSION_MAJOR >= 22
      Classes.push_back(classId(P.TII->getRegClass(Desc, I)));
#else
      Classes.push_back(classId(P.TII->getRegClass(Desc, I, P.TRI, *P.MF)));
#endif
  }
  return Classes;
}

static int sizeInBits(const TargetRegisterInfo &TRI, const TargetRegisterClass &RC) {
#if LLVM_VERSION_MAJOR >= 18
  return TRI.getRegSizeInBits(RC).getKnownMinValue();
#else
  return TRI.getRegSizeInBits(RC);
#endif
}

// Three rows for each class: its sizes and largest legal superclass, its allocation order (only
// -1 if that is the order of its members), and for each index the subclass that supports it.
static Rows classModes(Probe &P) {
  const TargetRegisterInfo &TRI = *P.TRI;
  Rows Table;
  for (const TargetRegisterClass *RC : allClasses(TRI)) {
    Table.push_back({sizeInBits(TRI, *RC), int(TRI.getSpillSize(*RC)),
                     int(TRI.getSpillAlign(*RC).value()),
                     classId(TRI.getLargestLegalSuperClass(RC, *P.MF))});
#if LLVM_VERSION_MAJOR >= 23
    ArrayRef<MCPhysReg> Order = TRI.getRawAllocationOrder(*RC, *P.MF, /*Rev=*/false);
#else
    ArrayRef<MCPhysReg> Order = RC->getRawAllocationOrder(*P.MF);
#endif
    if (Order == members(*RC))
      Table.push_back({-1});
    else
      Table.emplace_back(Order.begin(), Order.end());
    std::vector<int> &Subclasses = Table.emplace_back();
    for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
      Subclasses.push_back(classId(TRI.getSubClassWithSubReg(RC, Index)));
  }
  return Table;
}

Array describeOperandClasses(Probe &P) { return Array(operandClasses(P)); }
Array describeClassModes(Probe &P) { return toArray(classModes(P)); }

static std::string reservedRegisters(Probe &P, const MachineFunction &MF) {
  BitVector Reserved = P.TRI->getReservedRegs(MF);
  return bitSet(Reserved.size(), [&](unsigned Reg) { return Reg && Reserved[Reg]; });
}

// A function whose frame needs every pointer that a backend may set aside.
static MachineFunction &functionWithFrame(Probe &P) {
  MachineFunction &MF = P.addFunction();
  MF.getFunction().addFnAttr("frame-pointer", "all");
  MachineFrameInfo &Frame = MF.getFrameInfo();
  Frame.setHasCalls(true);
  Frame.CreateStackObject(4096, Align(256), false);
  Frame.CreateVariableSizedObject(Align(1), nullptr);
  return MF;
}

static void addRegisterFacts(Probe &P, Object &Facts) {
  const TargetRegisterInfo &TRI = *P.TRI;
  Array Limits, Ranges, BankSizes, CalleeSaved;
  for (unsigned Set = 0; Set < TRI.getNumRegPressureSets(); ++Set)
    Limits.push_back(TRI.getRegPressureSetLimit(*P.MF, Set));
  // LLVM marks an unknown offset or size with all ones, in 16 bits or more.
  auto Known = [](uint16_t Bits) { return Bits == UINT16_MAX ? json::Value(nullptr) : Bits; };
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    Ranges.push_back(
        Array{Known(TRI.getSubRegIdxOffset(Index)), Known(TRI.getSubRegIdxSize(Index))});
  const RegisterBankInfo *RBI = P.ST->getRegBankInfo();
  for (unsigned Bank = 0; RBI && Bank < RBI->getNumRegBanks(); ++Bank)
#if LLVM_VERSION_MAJOR >= 17
    BankSizes.push_back(RBI->getMaximumSize(Bank));
#else
    BankSizes.push_back(RBI->getRegBank(Bank).getSize());
#endif
  for (const MCPhysReg *Reg = TRI.getCalleeSavedRegs(P.MF); Reg && *Reg; ++Reg)
    CalleeSaved.push_back(*Reg);

  Facts["pressure_limits"] = std::move(Limits);
  Facts["index_ranges"] = std::move(Ranges);
  Facts["bank_sizes"] = std::move(BankSizes);
  Facts["callee_saved"] = std::move(CalleeSaved);
  Facts["reserved"] = reservedRegisters(P, *P.MF);
  Facts["reserved_with_frame"] = reservedRegisters(P, functionWithFrame(P));
  Facts["dwarf_registers"] = bitSet(TRI.getNumRegs(), [&](unsigned Reg) {
    return Reg && TRI.MCRegisterInfo::getDwarfRegNum(Reg, true) >= 0;
  });
}

static bool hasDivergence(Probe &P) {
  const Function &F = P.MF->getFunction();
#if LLVM_VERSION_MAJOR >= 17
  return P.TM->getTargetTransformInfo(F).hasBranchDivergence(&F);
#else
  return P.TM->getTargetTransformInfo(F).hasBranchDivergence();
#endif
}

Object describeSubtarget(Probe &P) {
  const TargetFrameLowering &Frame = *P.ST->getFrameLowering();
  Object Facts{
      {"operand_classes", digest(operandClasses(P))},
      {"class_modes", digest(classModes(P))},
      {"data_layout", P.TM->createDataLayout().getStringRepresentation()},
      {"tracks_subreg_liveness", P.ST->enableSubRegLiveness()},
      {"has_divergence", hasDivergence(P)},
      {"call_frame_setup", int(P.TII->getCallFrameSetupOpcode())},
      {"call_frame_destroy", int(P.TII->getCallFrameDestroyOpcode())},
      {"stack_alignment", Frame.getStackAlign().value()},
      {"stack_grows_down", Frame.getStackGrowthDirection() == TargetFrameLowering::StackGrowsDown}};
  addRegisterFacts(P, Facts);
  addAMDGPUFacts(P, Facts);
  const FeatureBitset &Features = P.ST->getFeatureBits();
  return Object{{"features", bitSet(Features.size(), [&](unsigned I) { return Features[I]; })},
                {"facts", std::move(Facts)}};
}
} // namespace tables
