// Finds the rule by which LLVM judges each opcode's and intrinsic's uniformity. The rules are code,
// so each is recognised by how it answers for a few dummy instructions.

#include "probe.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/IR/Intrinsics.h"

namespace tables {

#if LLVM_VERSION_MAJOR >= 23
using Uniformity = ValueUniformity;
#else
using Uniformity = InstructionUniformity;
#endif

class UniformityProbe {
  enum AddressSpace { Flat = 0, Global = 1, Private = 5 };
  Probe &P;
  Register Result, Scalar, Vector, PrivatePointer, Physical;
  MachineMemOperand *GlobalAccess;

  Register pointerIn(StringRef BankName, AddressSpace Space) {
    MachineRegisterInfo &MRI = P.MF->getRegInfo();
    const RegisterBankInfo &RBI = *P.ST->getRegBankInfo();
    Register Reg = MRI.createGenericVirtualRegister(LLT::pointer(Space, 32));
    for (unsigned I = 0; I < RBI.getNumRegBanks(); ++I)
      if (BankName == RBI.getRegBank(I).getName())
        MRI.setRegBank(Reg, RBI.getRegBank(I));
    return Reg;
  }

  // Gives LLVM's verdict on `Result = Opcode [ID,] Source, Source`.
  Uniformity ask(unsigned Opcode, Intrinsic::ID ID, Register Source, bool HasAccess) {
    MachineInstr *MI = P.MF->CreateMachineInstr(P.TII->get(Opcode), DebugLoc(), true);
    P.MF->front().push_back(MI);
    MachineInstrBuilder Builder(*P.MF, MI);
    Builder.addDef(Result);
    if (ID)
      Builder.addIntrinsicID(ID);
    Builder.addUse(Source).addUse(Source);
    if (HasAccess)
      Builder.addMemOperand(GlobalAccess);
#if LLVM_VERSION_MAJOR >= 23
    Uniformity Verdict = P.TII->getValueUniformity(*MI);
#else
    Uniformity Verdict = P.TII->getInstructionUniformity(*MI);
#endif
    MI->eraseFromParent();
    return Verdict;
  }

public:
  explicit UniformityProbe(Probe &P) : P(P) {
    Result = pointerIn("SGPR", Flat);
    Scalar = pointerIn("SGPR", Global);
    Vector = pointerIn("VGPR", Global);
    PrivatePointer = pointerIn("SGPR", Private);
    for (unsigned Reg = 1; Reg < P.TRI->getNumRegs(); ++Reg)
      if (StringRef(P.TRI->getName(Reg)) == "SGPR0")
        Physical = Reg;
    GlobalAccess = P.MF->getMachineMemOperand(MachinePointerInfo(Global), MachineMemOperand::MOLoad,
                                              LLT::scalar(32), Align(4));
  }

  StringRef rule(unsigned Opcode, Intrinsic::ID ID = Intrinsic::not_intrinsic) {
    constexpr auto Always = Uniformity::AlwaysUniform;
    constexpr auto Never = Uniformity::NeverUniform;
    Uniformity Plain = ask(Opcode, ID, Scalar, true);
    if (Plain != Uniformity::Default)
      return Plain == Always ? "always" : "never";
    if (ask(Opcode, ID, Physical, true) == Always)
      return "copy";
    if (ask(Opcode, ID, Scalar, false) == Never)
      return "memory";
    if (ask(Opcode, ID, Vector, true) == Never)
      return "operand-banks";
    if (ask(Opcode, ID, PrivatePointer, true) == Never)
      return "address-cast";
    return "default";
  }
};

static bool isIntrinsicCall(unsigned Opcode) {
#if LLVM_VERSION_MAJOR >= 18
  if (Opcode == TargetOpcode::G_INTRINSIC_CONVERGENT ||
      Opcode == TargetOpcode::G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS)
    return true;
#endif
  return Opcode == TargetOpcode::G_INTRINSIC || Opcode == TargetOpcode::G_INTRINSIC_W_SIDE_EFFECTS;
}

// The rules that are not "default", by name. Only amdgcn has any.
Object describeUniformity(Probe &P) {
  Object Opcodes, Intrinsics;
  if (P.TM->getTargetTriple().isAMDGCN()) {
    UniformityProbe Prober(P);
    for (unsigned Opcode = 0; Opcode < P.TII->getNumOpcodes(); ++Opcode) {
      StringRef Rule = isIntrinsicCall(Opcode) ? "intrinsic" : Prober.rule(Opcode);
      if (Rule != "default")
        Opcodes[P.TII->getName(Opcode)] = Rule;
    }
    for (Intrinsic::ID ID = 1; ID < Intrinsic::num_intrinsics; ++ID)
      if (StringRef Rule = Prober.rule(TargetOpcode::G_INTRINSIC, ID); Rule != "default")
        Intrinsics[Intrinsic::getBaseName(ID)] = Rule;
  }
  return Object{{"opcodes", std::move(Opcodes)}, {"intrinsics", std::move(Intrinsics)}};
}
} // namespace tables
