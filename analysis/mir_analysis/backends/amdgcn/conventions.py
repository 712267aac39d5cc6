"""AMDGPU's calling conventions in groups, by their keywords in LLVM IR."""

KERNELS = frozenset(("amdgpu_kernel", "spir_kernel"))
#: The shaders of the graphics pipeline. Their work-group is one wave unless they say otherwise.
GRAPHICS_SHADERS = frozenset(f"amdgpu_{stage}" for stage in ("vs", "ls", "hs", "es", "gs", "ps"))
#: Functions that the hardware starts, as in LLVM's `AMDGPU::isEntryFunctionCC`.
ENTRY_FUNCTIONS = KERNELS | GRAPHICS_SHADERS | {"amdgpu_cs"}
CHAINS = frozenset(("amdgpu_cs_chain", "amdgpu_cs_chain_preserve"))
