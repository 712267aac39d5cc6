"""Compiles a Triton kernel for gfx942, and prints its assembly. It needs no GPU."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def saxpy(out, x, y):
    i = tl.arange(0, 256)
    tl.store(out + i, 2 * tl.load(x + i) - tl.load(y + i))


source = ASTSource(saxpy, {"out": "*fp32", "x": "*fp32", "y": "*fp32"})
print(triton.compile(source, target=GPUTarget("hip", "gfx942", 64)).asm["amdgcn"])
