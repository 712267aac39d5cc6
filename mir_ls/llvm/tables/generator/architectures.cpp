// The names by which a user picks a subtarget: architectures, CPUs and features.

#include "probe.h"

#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

namespace tables {

// LLVM's own names come first, then those of the given spellings that it understands.
Array describeArchitectures(ArrayRef<StringRef> Spellings) {
  Array Known;
  auto Add = [&](StringRef Spelling, Triple TT) {
    std::string Error;
    if (const Target *Backend = TargetRegistry::lookupTarget("", TT, Error))
      Known.push_back(Object{{"spelling", Spelling.str()},
                             {"triple_spelling", TT.getArchName().str()},
                             {"backend", StringRef(Backend->getBackendName()).lower()},
                             {"arch", Triple::getArchTypeName(TT.getArch())},
                             {"subarch", int(TT.getSubArch())}});
  };
  for (int Arch = 1; Arch <= Triple::LastArchType; ++Arch) {
    StringRef Name = Triple::getArchTypeName(Triple::ArchType(Arch));
    Add(Name, Triple(Name));
  }
  for (const Target &Backend : TargetRegistry::targets()) {
    Triple TT;
    TT.setArch(Triple::getArchTypeForLLVMName(Backend.getName()));
    Add(Backend.getName(), TT);
  }
  for (StringRef Spelling : Spellings)
    Add(Spelling, Triple(Spelling));
  return Known;
}

// Some releases keep their lists of CPUs and features private, hence -fno-access-control.
static Array cpuNames(const MCSubtargetInfo &ST) {
  Array Names;
#if LLVM_VERSION_MAJOR >= 23
  // This has the aliases too, after an empty string.
  for (StringRef Name : ST.ProcNames)
    if (!Name.empty())
      Names.push_back(Name);
#else
  for (const SubtargetSubTypeKV &CPU : ST.ProcDesc)
    Names.push_back(CPU.Key);
  // AArch64 resolves these before it looks a CPU up, so they have no description.
  if (ST.getTargetTriple().isAArch64())
    for (const auto &Alias : AArch64::CpuAliases) {
      const auto &[AliasName, RealName] = Alias;
      Names.push_back(AliasName);
    }
#endif
  return Names;
}

static const char *featureName(const SubtargetFeatureKV &Feature) {
#if LLVM_VERSION_MAJOR >= 23
  return Feature.key();
#else
  return Feature.Key;
#endif
}

Object describeProcessors(Probe &P) {
  Array Features;
  for (const SubtargetFeatureKV &Feature : P.ST->ProcFeatures) {
    FeatureBitset Implied = Feature.Implies.getAsBitset();
    Features.push_back(
        Object{{"name", featureName(Feature)},
               {"bit", Feature.Value},
               {"implies", bitSet(Implied.size(), [&](unsigned I) { return Implied[I]; })}});
  }
  return Object{{"cpus", cpuNames(*P.ST)}, {"features", std::move(Features)}};
}
} // namespace tables
