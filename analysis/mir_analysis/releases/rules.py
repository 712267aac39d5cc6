"""Rules about a whole function that only some releases have."""

from mir_analysis.releases import since

#: Outside SSA form, the verifier wants `adjustsStack` of a function that has a call frame.
ADJUSTS_STACK_VERIFIED = since(19)
#: "amdgpu-agpr-alloc" divides a unified register file. Before, AGPRs got half of it or none.
AGPR_ALLOC_ATTRIBUTE = since(21)
#: On x86 and AArch64, "frame-pointer" can reserve the register in a function that has no frame.
UNUSED_FRAME_POINTER_RESERVED = since(21)
