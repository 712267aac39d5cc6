// AMDGPU's register budgets and operand names.
//
// LLVM installs no header for these and hides them in its shared library, so they are declared here
// and come from the static archives. The declarations are weak: a function that this LLVM lacks,
// or spells differently, is null, and its fact is left out of the table.

#include "probe.h"

#define OPTIONAL __attribute__((weak))

namespace llvm::AMDGPU {
enum class OpName : uint8_t;
OPTIONAL OpName getOperandIdxName(uint16_t Opcode, int16_t Index);

namespace IsaInfo {
using Subtarget = const MCSubtargetInfo *;
OPTIONAL unsigned getWavefrontSize(Subtarget);
OPTIONAL unsigned getLocalMemorySize(Subtarget);
OPTIONAL unsigned getAddressableLocalMemorySize(Subtarget);
OPTIONAL unsigned getEUsPerCU(Subtarget);
OPTIONAL unsigned getMaxWavesPerEU(Subtarget);
OPTIONAL unsigned getMaxFlatWorkGroupSize(Subtarget);
OPTIONAL unsigned getMaxWorkGroupsPerCU(Subtarget, unsigned FlatWorkGroupSize);
OPTIONAL unsigned getSGPRAllocGranule(Subtarget);
OPTIONAL unsigned getSGPREncodingGranule(Subtarget);
OPTIONAL unsigned getTotalNumSGPRs(Subtarget);
OPTIONAL unsigned getAddressableNumSGPRs(Subtarget);
OPTIONAL unsigned getMinNumSGPRs(Subtarget, unsigned Waves);
OPTIONAL unsigned getMaxNumSGPRs(Subtarget, unsigned Waves, bool Addressable);
OPTIONAL unsigned getNumExtraSGPRs(Subtarget, bool VCC, bool FlatScratch, bool XNACK);
OPTIONAL unsigned getTotalNumVGPRs(Subtarget);
OPTIONAL unsigned getAddressableNumArchVGPRs(Subtarget);
OPTIONAL unsigned getVGPREncodingGranule(Subtarget, std::optional<bool> Wave32);
#if LLVM_VERSION_MAJOR >= 21
#define BLOCK_SIZE , unsigned DynamicVGPRBlockSize
#define NO_BLOCKS , 0
#else
#define BLOCK_SIZE
#define NO_BLOCKS
#endif
OPTIONAL unsigned getVGPRAllocGranule(Subtarget BLOCK_SIZE, std::optional<bool> Wave32);
OPTIONAL unsigned getAddressableNumVGPRs(Subtarget BLOCK_SIZE);
OPTIONAL unsigned getMinNumVGPRs(Subtarget, unsigned Waves BLOCK_SIZE);
OPTIONAL unsigned getMaxNumVGPRs(Subtarget, unsigned Waves BLOCK_SIZE);
} // namespace IsaInfo
} // namespace llvm::AMDGPU

namespace llvm {
// The real class has TargetSubtargetInfo as its first base, so both have the same address.
class GCNSubtarget {
public:
  OPTIONAL unsigned getOccupancyWithNumSGPRs(unsigned SGPRs) const;
  OPTIONAL unsigned getBaseReservedNumSGPRs(bool HasFlatScratch) const;
  OPTIONAL unsigned getMaxNumPreloadedSGPRs() const;
};
} // namespace llvm

namespace tables {

static bool isAMDGCN(Probe &P) { return P.TM->getTargetTriple().getArch() == Triple::amdgcn; }

int operandNameId(Probe &P, unsigned Opcode, unsigned Operand) {
  if (!isAMDGCN(P) || !AMDGPU::getOperandIdxName)
    return -1;
  return int(AMDGPU::getOperandIdxName(Opcode, Operand));
}

void addAMDGPUFacts(Probe &P, Object &Facts) {
  using namespace AMDGPU::IsaInfo;
  if (!isAMDGCN(P) || !getMaxWavesPerEU || !getWavefrontSize || !getMaxFlatWorkGroupSize)
    return;
  auto Add = [&](const char *Key, auto *Get, auto... Arguments) {
    if (Get)
      Facts[Key] = Get(P.ST, Arguments...);
  };
  // A list of Get(Step), Get(2 * Step) and so on up to Last.
  auto AddList = [&](const char *Key, unsigned Step, unsigned Last, auto *Get, auto... Arguments) {
    if (!Get)
      return;
    Array List;
    for (unsigned I = Step; I <= Last; I += Step)
      List.push_back(Get(P.ST, I, Arguments...));
    Facts[Key] = std::move(List);
  };
  Add("wavefront_size", getWavefrontSize);
  Add("local_memory_size", getLocalMemorySize);
  Add("addressable_local_memory_size", getAddressableLocalMemorySize);
  Add("eus_per_cu", getEUsPerCU);
  Add("max_waves_per_eu", getMaxWavesPerEU);
  Add("max_flat_work_group_size", getMaxFlatWorkGroupSize);
  Add("sgpr_alloc_granule", getSGPRAllocGranule);
  Add("sgpr_encoding_granule", getSGPREncodingGranule);
  Add("total_sgprs", getTotalNumSGPRs);
  Add("addressable_sgprs", getAddressableNumSGPRs);
  Add("extra_sgprs_vcc", getNumExtraSGPRs, true, false, false);
  Add("extra_sgprs_xnack", getNumExtraSGPRs, true, false, true);
  Add("extra_sgprs_flat_scratch", getNumExtraSGPRs, true, true, false);
  Add("vgpr_alloc_granule", getVGPRAllocGranule NO_BLOCKS, std::nullopt);
  Add("vgpr_encoding_granule", getVGPREncodingGranule, std::nullopt);
  Add("total_vgprs", getTotalNumVGPRs);
  Add("addressable_vgprs", getAddressableNumVGPRs NO_BLOCKS);
  Add("addressable_arch_vgprs", getAddressableNumArchVGPRs);

  unsigned Waves = getMaxWavesPerEU(P.ST);
  AddList("min_sgprs_by_waves", 1, Waves, getMinNumSGPRs);
  AddList("max_sgprs_by_waves", 1, Waves, getMaxNumSGPRs, false);
  AddList("max_addressable_sgprs_by_waves", 1, Waves, getMaxNumSGPRs, true);
  AddList("min_vgprs_by_waves", 1, Waves, getMinNumVGPRs NO_BLOCKS);
  AddList("max_vgprs_by_waves", 1, Waves, getMaxNumVGPRs NO_BLOCKS);
  AddList("max_work_groups_by_waves", getWavefrontSize(P.ST), getMaxFlatWorkGroupSize(P.ST),
          getMaxWorkGroupsPerCU);

  auto &GCN = *reinterpret_cast<const GCNSubtarget *>(P.ST);
  if (auto Get = &GCNSubtarget::getBaseReservedNumSGPRs) {
    Facts["reserved_sgprs"] = (GCN.*Get)(false);
    Facts["reserved_sgprs_flat_scratch"] = (GCN.*Get)(true);
  }
  if (auto Get = &GCNSubtarget::getMaxNumPreloadedSGPRs)
    Facts["max_preloaded_sgprs"] = (GCN.*Get)();
  if (auto Get = &GCNSubtarget::getOccupancyWithNumSGPRs) {
    Array Occupancy;
    for (unsigned SGPRs = 1; SGPRs <= 128; ++SGPRs)
      Occupancy.push_back((GCN.*Get)(SGPRs));
    Facts["waves_by_sgprs"] = std::move(Occupancy);
  }
}
} // namespace tables
