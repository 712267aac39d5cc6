"""RISC-V's register files, and what RISCVRegisterInfo::getReservedRegs takes for a frame."""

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
    CpuRegisterFile("GPR", "gpr"),
    CpuRegisterFile("FPR", "fpr32", "f"),
    CpuRegisterFile("VR", "vr", "zve32x"),
)


def model(target: Target) -> WholeRegisterModel:
    reserved = [number for number in range(32) if target.has_feature(f"reserve-x{number}")]
    if target.has_feature("e"):
        reserved += range(16, 32)
    return WholeRegisterModel(target, _FILES, {f"x{number}": True for number in reserved})


def budget(context: Context, target: Target) -> CpuBudget:
    reserved = frame_pointer(context, "x8")
    if is_stack_realigned(context) and has_variable_sized_objects(context):
        reserved.append(Reservation("x9", "the base pointer"))
    return CpuBudget(context, target, reserved)
