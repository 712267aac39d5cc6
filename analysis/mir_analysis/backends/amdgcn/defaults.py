"""What llc assumes for the keys of `machineFunctionInfo` that a file leaves out."""

from mir_analysis.ide.strip_defaults import Defaults, each_of

INFO_DEFAULTS: Defaults = {
    **each_of(
        "explicitKernArgSize ldsSize gdsSize numWaveDispatchSGPRs numWaveDispatchVGPRs"
        " bytesInStackArgArea psInputAddr psInputEnable highBitsOf32BitAddress"
        " dynamicVGPRBlockSize scratchReservedForDynamicVGPRs numKernargPreloadSGPRs",
        "0",
    ),
    **each_of(
        "isEntryFunction isChainFunction noSignedZerosFPMath memoryBound waveLimiter"
        " hasSpilledSGPRs hasSpilledVGPRs hasInitWholeWave isWholeWaveFunction",
        "false",
    ),
    **each_of("maxKernArgAlign dynLDSAlign", "1"),
    **each_of("vgprForAGPRCopy sgprForEXECCopy longBranchReservedReg", ""),
    "scratchRSrcReg": "$private_rsrc_reg",
    "frameOffsetReg": "$fp_reg",
    "stackPtrOffsetReg": "$sp_reg",
    "returnsVoid": "true",
    "maxMemoryClusterDWords": "8",
    "mode": each_of(
        "ieee dx10-clamp fp32-input-denormals fp32-output-denormals fp64-fp16-input-denormals"
        " fp64-fp16-output-denormals",
        "true",
    ),
}
