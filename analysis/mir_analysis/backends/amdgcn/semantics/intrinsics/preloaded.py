"""The intrinsics that read what a wave is given when it starts, such as its work-items' IDs."""

from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr

#: Each intrinsic's key in `Wave.preloaded`, which is that of `argumentInfo` where it has one.
PRELOADED = {
    **{f"workitem.id.{axis}": f"workItemID{axis.upper()}" for axis in "xyz"},
    **{f"workgroup.id.{axis}": f"workGroupID{axis.upper()}" for axis in "xyz"},
    "kernarg.segment.ptr": "kernargSegmentPtr",
    "implicitarg.ptr": "implicitArgPtr",
    "dispatch.ptr": "dispatchPtr",
    "queue.ptr": "queuePtr",
    "dispatch.id": "dispatchID",
    "lds.kernel.id": "LDSKernelId",
    "wave.id": "waveID",
    "groupstaticsize": "staticLDSSize",
}


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    key = PRELOADED.get(intrinsic_name(instr))
    if key is None:
        return None
    write = decoder.writer(instr.operands[0])
    return lambda wave: write(wave, wave.preloaded[key])


def modelled() -> list[str]:
    return [f"llvm.amdgcn.{name}" for name in PRELOADED]
