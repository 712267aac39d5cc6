// AMDGPU's register budgets and operand names.
//
// LLVM installs no header for these and hides them in its shared library, so they are declared here
// and come from the static archives. The declarations are weak: a function that this LLVM lacks,
// or spells differently, is null, and its fact is left out of the table.

#include "probe.h"

#if LLVM_VERSION_MAJOR >= 24
#include "llvm/TargetParser/AMDGPUTargetParser.h"
#endif

#define OPTIONAL __attribute__((weak))

namespace llvm::AMDGPU {
enum class OpName : uint8_t;
#if LLVM_VERSION_MAJOR >= 23
OPTIONAL OpName getOperandIdxName(uint32_t Opcode, int16_t Index);
#elif LLVM_VERSION_MAJOR >= 22
OPTIONAL OpName getOperandIdxName(uint16_t Opcode, int16_t Index);
#elif LLVM_VERSION_MAJOR >= 21
OPTIONAL int16_t getNamedOperandIdx(uint16_t Opcode, OpName Name);
using NameId = OpName;
#else
OPTIONAL int16_t getNamedOperandIdx(uint16_t Opcode, uint16_t Name);
using NameId = uint16_t;
#endif

#if LLVM_VERSION_MAJOR >= 24
// These are moving out of IsaInfo one by one, so a build of main has each here or there.
OPTIONAL unsigned getSGPRAllocGranule(GPUKind);
OPTIONAL unsigned getTotalNumSGPRs(GPUKind);
OPTIONAL unsigned getAddressableNumSGPRs(GPUKind);
OPTIONAL unsigned getMaxWavesPerEU(GPUKind);
OPTIONAL unsigned getVGPRAllocGranule(GPUKind, bool Wave32);
OPTIONAL unsigned getTotalNumVGPRs(GPUKind, bool Wave32);
OPTIONAL unsigned getAddressableNumVGPRs(GPUKind, bool Wave32);
OPTIONAL unsigned getLocalMemorySize(GPUKind, bool AllSIMDs);
OPTIONAL unsigned getAddressableLocalMemorySize(GPUKind, bool AllSIMDs);
#endif

namespace IsaInfo {
#if LLVM_VERSION_MAJOR >= 23
using Subtarget = const MCSubtargetInfo &;
#else
using Subtarget = const MCSubtargetInfo *;
#endif
OPTIONAL unsigned getWavefrontSize(Subtarget);
OPTIONAL unsigned getLocalMemorySize(Subtarget);
OPTIONAL unsigned getAddressableLocalMemorySize(Subtarget);
OPTIONAL unsigned getEUsPerCU(Subtarget);
OPTIONAL unsigned getMaxWavesPerEU(Subtarget);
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

static bool isAMDGCN(Probe &P) { return P.TM->getTargetTriple().isAMDGCN(); }

int operandNameId(Probe &P, unsigned Opcode, unsigned Operand) {
  if (!isAMDGCN(P))
    return -1;
#if LLVM_VERSION_MAJOR >= 22
  return AMDGPU::getOperandIdxName ? int(AMDGPU::getOperandIdxName(Opcode, Operand)) : -1;
#else
  // LLVM does not say how many names there are. An opcode names all of its operands or none, so
  // the search ends before it leaves the opcode's row of the table.
  for (unsigned Name = 0; AMDGPU::getNamedOperandIdx && Name <= UINT8_MAX; ++Name)
    if (AMDGPU::getNamedOperandIdx(Opcode, AMDGPU::NameId(Name)) == int(Operand))
      return Name;
  return -1;
#endif
}

#if LLVM_VERSION_MAJOR >= 24
// What IsaInfo still has is asked for afterwards, and takes the place of these.
static void addFactsOfGPUKind(Probe &P, Object &Facts) {
  using AMDGPU::GPUKind;
  GPUKind Kind = AMDGPU::parseArchAMDGCN(P.ST->getCPU());
  auto Add = [&](const char *Key, unsigned (*Get)(GPUKind)) {
    if (Get)
      Facts[Key] = Get(Kind);
  };
  auto AddForMode = [&](const char *Key, unsigned (*Get)(GPUKind, bool), bool Mode) {
    if (Get)
      Facts[Key] = Get(Kind, Mode);
  };
  bool Wave32 = P.ST->checkFeatures("+wavefrontsize32");
  // From gfx10 until gfx1250, CU mode gives a work-group two of the four SIMDs.
  bool AllSIMDs =
      !P.ST->checkFeatures("+gfx10-insts,+cumode") || P.ST->checkFeatures("+gfx1250-insts");
  Facts["eus_per_cu"] = AllSIMDs ? 4 : 2;
  Add("sgpr_alloc_granule", AMDGPU::getSGPRAllocGranule);
  Add("total_sgprs", AMDGPU::getTotalNumSGPRs);
  Add("addressable_sgprs", AMDGPU::getAddressableNumSGPRs);
  Add("max_waves_per_eu", AMDGPU::getMaxWavesPerEU);
  AddForMode("vgpr_alloc_granule", AMDGPU::getVGPRAllocGranule, Wave32);
  AddForMode("total_vgprs", AMDGPU::getTotalNumVGPRs, Wave32);
  AddForMode("addressable_vgprs", AMDGPU::getAddressableNumVGPRs, Wave32);
  AddForMode("local_memory_size", AMDGPU::getLocalMemorySize, AllSIMDs);
  AddForMode("addressable_local_memory_size", AMDGPU::getAddressableLocalMemorySize, AllSIMDs);
}
#endif

void addAMDGPUFacts(Probe &P, Object &Facts) {
  using namespace AMDGPU::IsaInfo;
  if (!isAMDGCN(P) || !getWavefrontSize)
    return;
#if LLVM_VERSION_MAJOR >= 24
  addFactsOfGPUKind(P, Facts);
#endif
#if LLVM_VERSION_MAJOR >= 23
  Subtarget ST = *P.ST;
#else
  Subtarget ST = P.ST;
#endif
  // The same in every release and on every CPU. Main has no symbol for it.
  constexpr unsigned MaxFlatWorkGroupSize = 1024;
  auto Add = [&](const char *Key, auto *Get, auto... Arguments) {
    if (Get)
      Facts[Key] = Get(ST, Arguments...);
  };
  // A list of Get(Step), Get(2 * Step) and so on up to Last.
  auto AddList = [&](const char *Key, unsigned Step, unsigned Last, auto *Get, auto... Arguments) {
    if (!Get)
      return;
    Array List;
    for (unsigned I = Step; I <= Last; I += Step)
      List.push_back(Get(ST, I, Arguments...));
    Facts[Key] = std::move(List);
  };
  Add("wavefront_size", getWavefrontSize);
  Add("local_memory_size", getLocalMemorySize);
  Add("addressable_local_memory_size", getAddressableLocalMemorySize);
  Add("eus_per_cu", getEUsPerCU);
  Add("max_waves_per_eu", getMaxWavesPerEU);
  Facts["max_flat_work_group_size"] = MaxFlatWorkGroupSize;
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
#if LLVM_VERSION_MAJOR < 19
  // The size of VGPR_32, before there was a function for it.
  Facts["addressable_arch_vgprs"] = 256;
#endif

  unsigned Waves = Facts.getInteger("max_waves_per_eu").value_or(0);
  AddList("min_sgprs_by_waves", 1, Waves, getMinNumSGPRs);
  AddList("max_sgprs_by_waves", 1, Waves, getMaxNumSGPRs, false);
  AddList("max_addressable_sgprs_by_waves", 1, Waves, getMaxNumSGPRs, true);
  AddList("min_vgprs_by_waves", 1, Waves, getMinNumVGPRs NO_BLOCKS);
  AddList("max_vgprs_by_waves", 1, Waves, getMaxNumVGPRs NO_BLOCKS);
  AddList("max_work_groups_by_waves", getWavefrontSize(ST), MaxFlatWorkGroupSize,
          getMaxWorkGroupsPerCU);

  auto &GCN = *reinterpret_cast<const GCNSubtarget *>(P.ST);
  if (auto Get = &GCNSubtarget::getBaseReservedNumSGPRs) {
    Facts["reserved_sgprs"] = (GCN.*Get)(false);
    Facts["reserved_sgprs_flat_scratch"] = (GCN.*Get)(true);
  }
  if (auto Get = &GCNSubtarget::getMaxNumPreloadedSGPRs)
    Facts["max_preloaded_sgprs"] = (GCN.*Get)();
  else if (LLVM_VERSION_MAJOR < 22)
    // The function is file-local there: 16 user SGPRs, 5 system ones and the LDS kernel id.
    Facts["max_preloaded_sgprs"] = 16 + 5 + 1;
  if (auto Get = &GCNSubtarget::getOccupancyWithNumSGPRs) {
    Array Occupancy;
    for (unsigned SGPRs = 1; SGPRs <= 128; ++SGPRs)
      Occupancy.push_back((GCN.*Get)(SGPRs));
    Facts["waves_by_sgprs"] = std::move(Occupancy);
  }
}
} // namespace tables
