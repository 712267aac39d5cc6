"""x86's register files, and what X86RegisterInfo::getReservedRegs takes from them for a frame."""

from mir_analysis.flow.whole_registers import CpuRegisterFile, WholeRegisterModel
from mir_analysis.ir.context import Context
from mir_analysis.regalloc.cpu_budget import (
    CpuBudget,
    Reservation,
    frame_pointer,
    has_variable_sized_objects,
    is_stack_realigned,
)
from mir_analysis.target.tables import Target

_FILES = (
    CpuRegisterFile("GPR", "gr16"),
    CpuRegisterFile("XMM", "fr32x", "sse"),
    CpuRegisterFile("MASK", "vk16", "avx512f"),
    CpuRegisterFile("X87", "rfp80", "x87"),
    CpuRegisterFile("MMX", "vr64", "mmx"),
    CpuRegisterFile("TILE", "tile", "amx-tile"),
)
_NEED_FRAME_POINTER = (
    "hasOpaqueSPAdjustment",
    "hasStackMap",
    "hasPatchPoint",
    "hasEHFunclets",
    "callsEHReturn",
    "callsUnwindInit",
)


def model(target: Target) -> WholeRegisterModel:
    """APX and AVX-512 each add registers 16 to 31, which 32-bit mode cannot encode."""
    is_64_bit = target.has_feature("64bit-mode")
    is_reserved = {}
    for number in range(16, 32):
        is_reserved[f"r{number}w"] = not (is_64_bit and target.has_feature("egpr"))
        is_reserved[f"xmm{number}"] = not (is_64_bit and target.has_feature("avx512f"))
    return WholeRegisterModel(target, _FILES, is_reserved)


def budget(context: Context, target: Target) -> CpuBudget:
    frame, base = ("rbp", "rbx") if target.has_feature("64bit-mode") else ("ebp", "esi")
    reserved = frame_pointer(context, frame, needed_by=_NEED_FRAME_POINTER, even_unused=True)
    is_adjusted = context.header.frame_info.get("hasOpaqueSPAdjustment").boolean
    if is_stack_realigned(context) and (is_adjusted or has_variable_sized_objects(context)):
        reserved.append(Reservation(base, "the base pointer"))
    return CpuBudget(context, target, reserved)
