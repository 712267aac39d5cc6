// What the generator's files share: a subtarget to question, and ways to write answers as JSON.
//
// The generator has been run with LLVM 16, 19 and 22. What it does for LLVM 23 and later comes from
// reading main's headers and the symbols of one build, and has never been compiled against them.

#pragma once

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"

namespace tables {
using namespace llvm;
using json::Array;
using json::Object;

// An empty function on one subtarget. Much of LLVM's target API wants a function to look at.
class Probe {
  LLVMContext Context;
  Module M{"probe", Context};
  std::unique_ptr<MachineModuleInfo> MMI;

public:
  Probe(StringRef TripleName, StringRef CPU, StringRef Features, StringRef ABI);
  MachineFunction &addFunction();

  std::unique_ptr<TargetMachine> TM;
  MachineFunction *MF;
  const TargetSubtargetInfo *ST;
  const TargetInstrInfo *TII;
  const TargetRegisterInfo *TRI;
};

// The set {I < Size : Has(I)}, as a hexadecimal number.
std::string bitSet(unsigned Size, function_ref<bool(unsigned)> Has);

// Runs Work in a child process, because LLVM answers some questions by crashing.
// Gives Work's result (0 to 255), or -1 if the child did not get to the end.
int isolated(function_ref<int()> Work);

inline int classId(const TargetRegisterClass *RC) { return RC ? int(RC->getID()) : -1; }

// `regclasses()` gives pointers in LLVM 22 and references on main.
inline std::vector<const TargetRegisterClass *> allClasses(const TargetRegisterInfo &TRI) {
  std::vector<const TargetRegisterClass *> Classes;
  for (unsigned I = 0; I < TRI.getNumRegClasses(); ++I)
    Classes.push_back(TRI.getRegClass(I));
  return Classes;
}

inline ArrayRef<MCPhysReg> members(const TargetRegisterClass &RC) { return {RC.begin(), RC.end()}; }

// architectures.cpp
Array describeArchitectures(ArrayRef<StringRef> Spellings);
Object describeProcessors(Probe &P);
// instructions.cpp
Array describeOpcodes(Probe &P);
Array describeIntrinsics();
Object describeSerializableNames(Probe &P);
// registers.cpp
Object describeRegisterFile(Probe &P);
// subtarget.cpp
Object describeSubtarget(Probe &P);
Array describeOperandClasses(Probe &P);
Array describeClassModes(Probe &P);
// uniformity.cpp
Object describeUniformity(Probe &P);
// amdgpu.cpp
void addAMDGPUFacts(Probe &P, Object &Facts);
int operandNameId(Probe &P, unsigned Opcode, unsigned Operand);
} // namespace tables
