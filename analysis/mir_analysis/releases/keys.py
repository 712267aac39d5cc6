"""The keys of a function's YAML that only some releases have.

A key is named by its path, with dots between the levels. A list's entries add no level. The
ranges are from what the llc of each release from 16 to 22 prints and loads, and from main.
"""

from collections.abc import Mapping

from mir_analysis.releases import Releases, since, until

_INFO = "machineFunctionInfo"

#: llc prints these for every function, unless it is told to simplify the MIR. So where it has
#: printed a header, the lack of one shows that the release is older.
ALWAYS_PRINTED: Mapping[str, Releases] = {
    "hasEHCatchret": until(20),
    "isOutlined": since(17),
    "entry_values": since(17),
    "frameInfo.isCalleeSavedInfoValid": since(19),
    "noPhis": since(20),
    "isSSA": since(20),
    "noVRegs": since(20),
    "hasFakeUses": since(20),
    "hasEHContTarget": since(21),
    "frameInfo.framePointerPolicy": since(23),
}
#: Every release prints these, and people leave them out: a header that has them all is llc's.
SIGNS_OF_PRINTING = ("exposesReturnsTwice", "failsVerification", "tracksDebugUserValues")

KEYS: Mapping[str, Releases] = {
    **ALWAYS_PRINTED,
    "calledGlobals": since(20),
    "callSites.calleeTypeIds": since(22),
    "prefetch-targets": since(23),
    "registers.split-from": since(23),
    "registers.assigned-phys": since(23),
    # AMDGPU
    f"{_INFO}.noSignedZerosFPMath": until(22),
    f"{_INFO}.psInputAddr": since(17),
    f"{_INFO}.psInputEnable": since(17),
    f"{_INFO}.sgprForEXECCopy": since(17),
    f"{_INFO}.longBranchReservedReg": since(17),
    f"{_INFO}.isChainFunction": since(18),
    f"{_INFO}.spillPhysVGPRs": since(20),
    f"{_INFO}.maxMemoryClusterDWords": since(20),
    f"{_INFO}.hasInitWholeWave": since(20),
    f"{_INFO}.dynamicVGPRBlockSize": since(21),
    f"{_INFO}.scratchReservedForDynamicVGPRs": since(21),
    f"{_INFO}.numWaveDispatchSGPRs": since(22),
    f"{_INFO}.numWaveDispatchVGPRs": since(22),
    f"{_INFO}.numKernargPreloadSGPRs": since(22),
    f"{_INFO}.isWholeWaveFunction": since(22),
    f"{_INFO}.argumentInfo.firstKernArgPreloadReg": since(22),
    f"{_INFO}.minNumAGPRs": since(23),
    # AArch64
    f"{_INFO}.stackSizeSVE": Releases(21, 21),
    f"{_INFO}.stackSizeZPR": since(22),
    f"{_INFO}.stackSizePPR": since(22),
    f"{_INFO}.hasStackFrame": since(22),
    f"{_INFO}.hasStreamingModeChanges": since(22),
    # ARM, x86 and Hexagon
    f"{_INFO}.isLRSpilled": since(18),
    f"{_INFO}.amxProgModel": since(19),
    f"{_INFO}.stackAlignBaseReg": since(22),
}

#: Pairs of an old name and a new one.
RENAMED_KEYS = (("hasEHCatchret", "hasEHContTarget"), ("stackSizeSVE", "stackSizeZPR"))

#: In these releases `savePoint` and `restorePoint` name one block. Later they are lists.
SINGLE_POINTS = until(21)
POINT_KEYS = ("savePoint", "restorePoint")

#: Much of LLVM's test suite is still in this release's YAML. What only it loads is therefore no
#: error, and unless its llc printed the header, no evidence that the file is for it either.
TOLERATED = 21
