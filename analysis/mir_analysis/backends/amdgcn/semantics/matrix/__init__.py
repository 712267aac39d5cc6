"""The matrix instructions, and the intrinsics that select to them."""

from mir_analysis.backends.amdgcn.semantics.matrix import scaled, sparse, wmma
from mir_analysis.backends.amdgcn.semantics.matrix.mfma import MFMA_NAME, decode_mfma
from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.syntax.nodes import Kind


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    intrinsic = intrinsic_name(instr)
    name = intrinsic.replace(".", "_") or instr.opcode.removeprefix("V_").lower()
    operands = [each for each in instr.explicit_operands if each.kind is not Kind.INTRINSIC]
    if found := MFMA_NAME.match(name):
        return decode_mfma(found, operands, decoder)
    if found := scaled.SCALED_NAME.match(name):
        return scaled.decode_scaled(found, operands, bool(intrinsic), decoder)
    if found := sparse.SPARSE_NAME.match(name):
        if not intrinsic:
            operands = [decoder.named(instr, each) for each in sparse.SPARSE_OPERANDS]
        return sparse.decode_sparse(found, operands, decoder)
    if found := wmma.WMMA_NAME.match(name):
        if intrinsic:
            return wmma.decode_wmma(found, wmma.intrinsic_operands(operands, decoder), decoder)
        return wmma.decode_wmma(found, wmma.instruction_operands(instr, decoder), decoder)
    return None


def modelled() -> list[str]:
    return [
        "V_MFMA_*",
        "V_SMFMAC_* (those of gfx942)",
        "V_WMMA_*_16X16X16_*",
        "V_WMMA_I32_16X16X32_IU4",
        "llvm.amdgcn.mfma.*",
        "llvm.amdgcn.smfmac.* (those of gfx942)",
        "llvm.amdgcn.wmma.*.16x16x16.*",
        "llvm.amdgcn.wmma.i32.16x16x32.iu4",
    ]
