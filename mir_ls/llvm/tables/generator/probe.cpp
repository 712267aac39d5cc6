// Sets up a subtarget as llc would, and the helpers that every answer uses.

#include "probe.h"

#include "llvm/MC/TargetRegistry.h"
#include <sys/wait.h>
#include <unistd.h>

namespace tables {

Probe::Probe(StringRef TripleName, StringRef CPU, StringRef Features, StringRef ABI) {
  Triple TT(Triple::normalize(TripleName));
  std::string Error;
  const Target *Backend = TargetRegistry::lookupTarget("", TT, Error);
  if (!Backend)
    report_fatal_error(Twine(Error));
  TargetOptions Options;
  Options.MCOptions.ABIName = ABI.str();
#if LLVM_VERSION_MAJOR >= 21
  const Triple &Name = TT;
#else
  const std::string &Name = TT.str();
#endif
  TM.reset(Backend->createTargetMachine(Name, CPU, Features, Options, std::nullopt));
  M.setTargetTriple(Name);
  M.setDataLayout(TM->createDataLayout());
#if LLVM_VERSION_MAJOR >= 20
  MMI = std::make_unique<MachineModuleInfo>(TM.get());
#else
  MMI = std::make_unique<MachineModuleInfo>(static_cast<LLVMTargetMachine *>(TM.get()));
#endif
  MF = &addFunction();
  ST = &MF->getSubtarget();
  TII = ST->getInstrInfo();
  TRI = ST->getRegisterInfo();
}

MachineFunction &Probe::addFunction() {
  auto *Signature = FunctionType::get(Type::getVoidTy(Context), false);
  Function *F = Function::Create(Signature, Function::ExternalLinkage, "f", M);
  MachineFunction &Added = MMI->getOrCreateMachineFunction(*F);
  Added.push_back(Added.CreateMachineBasicBlock());
  return Added;
}

std::string bitSet(unsigned Size, function_ref<bool(unsigned)> Has) {
  std::string Digits;
  for (int Low = Size / 4 * 4; Low >= 0; Low -= 4) {
    unsigned Digit = 0;
    for (unsigned Bit = 0; Bit < 4 && Low + Bit < Size; ++Bit)
      Digit |= Has(Low + Bit) << Bit;
    if (Digit || !Digits.empty() || !Low)
      Digits += hexdigit(Digit);
  }
  return Digits;
}

int isolated(function_ref<int()> Work) {
  // The result comes through a pipe, since LLVM itself calls exit() on a fatal error.
  int Pipe[2];
  pid_t Child = pipe(Pipe) ? -1 : fork();
  if (Child < 0)
    report_fatal_error("cannot start a process");
  unsigned char Result;
  if (!Child) {
    Result = Work();
    _exit(write(Pipe[1], &Result, 1) != 1);
  }
  close(Pipe[1]);
  bool Finished = read(Pipe[0], &Result, 1) == 1;
  close(Pipe[0]);
  waitpid(Child, nullptr, 0);
  return Finished ? Result : -1;
}
} // namespace tables
