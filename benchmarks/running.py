"""How fast a function runs, beside the least that NumPy takes for one operation on a wave."""

import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from time import process_time
from timeit import repeat

import numpy as np

from benchmarks import kernels
from benchmarks.figures import Figure
from conformance.llc import LLC
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.stops import RunStatus
from mir_analysis.ide.running.launch_file import launch_from
from mir_analysis.ide.running.start import default_unit, executable
from mir_analysis.snapshot import Document
from mir_ls.launches import launch_beside

_GOAL = 50
_TRIPS = 64
_MATMUL_TARGET = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942"]
# The inner loop of a tiled matmul, as Triton makes it: global memory to LDS, then LDS to MFMA.
_MATMUL = """
@tiles = addrspace(3) global [512 x <8 x half>] poison
define amdgpu_kernel void @matmul(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c,
                                  i32 %trips) "amdgpu-flat-work-group-size"="256,256" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %swizzled = xor i32 %id, 72
  %a.in = getelementptr <8 x half>, ptr addrspace(3) @tiles, i32 %id
  %b.in = getelementptr <8 x half>, ptr addrspace(3) %a.in, i32 256
  %a.out = getelementptr <8 x half>, ptr addrspace(3) @tiles, i32 %swizzled
  %b.out = getelementptr <8 x half>, ptr addrspace(3) %a.out, i32 256
  br label %loop
loop:
  %k = phi i32 [0, %entry], [%next, %loop]
  %sum = phi <16 x float> [zeroinitializer, %entry], [%whole, %loop]
  %row = shl i32 %k, 8
  %at = add i32 %row, %id
  %a.at = getelementptr <8 x half>, ptr addrspace(1) %a, i32 %at
  %b.at = getelementptr <8 x half>, ptr addrspace(1) %b, i32 %at
  %a.new = load <8 x half>, ptr addrspace(1) %a.at
  %b.new = load <8 x half>, ptr addrspace(1) %b.at
  call void @llvm.amdgcn.s.barrier()
  store volatile <8 x half> %a.new, ptr addrspace(3) %a.in
  store volatile <8 x half> %b.new, ptr addrspace(3) %b.in
  call void @llvm.amdgcn.s.barrier()
  %x = load volatile <8 x half>, ptr addrspace(3) %a.out
  %y = load volatile <8 x half>, ptr addrspace(3) %b.out
  %x0 = shufflevector <8 x half> %x, <8 x half> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %x1 = shufflevector <8 x half> %x, <8 x half> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %y0 = shufflevector <8 x half> %y, <8 x half> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %y1 = shufflevector <8 x half> %y, <8 x half> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %part = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(
      <4 x half> %x0, <4 x half> %y0, <16 x float> %sum, i32 0, i32 0, i32 0)
  %whole = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(
      <4 x half> %x1, <4 x half> %y1, <16 x float> %part, i32 0, i32 0, i32 0)
  %next = add i32 %k, 1
  %again = icmp ult i32 %next, %trips
  br i1 %again, label %loop, label %end
end:
  %c.at = getelementptr <16 x float>, ptr addrspace(1) %c, i32 %id
  store <16 x float> %whole, ptr addrspace(1) %c.at
  ret void
}
"""


def generated() -> Iterator[Figure]:
    yield _speed("flow-5k", kernels.path("flow-5k").read_text(), launch_from(kernels.LAUNCH))
    command = [LLC, *_MATMUL_TARGET, "-stop-before=machine-scheduler", "-o", "-"]
    matmul = subprocess.check_output(command, input=_MATMUL, text=True)
    tiles = {"f16": {"count": 8 * 256 * _TRIPS, "step": 1e-5}}
    args = [tiles, tiles, {"f32": {"count": 16 * 256}}, {"i32": _TRIPS}]
    yield _speed("a matmul", matmul, launch_from({"group_size": 256, "args": args}))


def on_file(path: Path) -> Iterator[Figure]:
    yield _speed(path.name, path.read_text(), launch_beside(path))


def _speed(name: str, text: str, launch: RunLaunch) -> Figure:
    """The first run decodes the instructions, and is not timed."""
    document = Document(text)
    unit = default_unit(document)
    if unit is None:
        raise RuntimeError(f"{name} has no function")
    program = executable(document, unit)
    first = Execution(program, launch)
    first.run()
    if first.ending and first.ending.status is not RunStatus.DONE:
        raise RuntimeError(f"{name} does not run: {first.ending.message}")
    each = _seconds(lambda: Execution(program, launch).run(), 1) / first.steps
    lanes = np.arange(64, dtype=np.uint32)
    addition = _seconds(lambda: lanes + lanes, 50_000)
    detail = f"{1 / each:,.0f} wave-instructions a second, {first.steps:,} in all"
    return Figure(f"running {name}", each / addition, _GOAL, detail)


def _seconds(action: Callable[[], object], number: int) -> float:
    return median(repeat(action, timer=process_time, repeat=5, number=number)) / number
