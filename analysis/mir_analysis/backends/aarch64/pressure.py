"""AArch64's register files, and what AArch64RegisterInfo::getReservedRegs takes from them."""

import re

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
    CpuRegisterFile("GPR", "gpr32common"),
    CpuRegisterFile("FPR", "fpr8", "fp-armv8"),
    CpuRegisterFile("PPR", "ppr", "sve"),
)
_NEED_FRAME_POINTER = ("hasStackMap", "hasPatchPoint", "hasEHFunclets")
_ALWAYS_HAS_FRAME_POINTER = re.compile(r"-(darwin|macos|ios|tvos|watchos|xros|driverkit|windows)")
# How many bytes an unscaled load or store reaches from its base register.
_REACH = 255


def model(target: Target) -> WholeRegisterModel:
    is_reserved = {f"w{n}": True for n in range(31) if target.has_feature(f"reserve-x{n}")}
    if target.has_feature("reserve-lr-for-ra"):
        is_reserved["w30"] = True
    # The function that the tables sample has a frame pointer, since its call frames are unknown.
    is_reserved["w29"] = bool(_ALWAYS_HAS_FRAME_POINTER.search(target.spec.triple))
    return WholeRegisterModel(target, _FILES, is_reserved)


def budget(context: Context, target: Target) -> CpuBudget:
    frame = context.header.frame_info
    reserved = frame_pointer(context, "fp", needed_by=_NEED_FRAME_POINTER, even_unused=True)
    call_frame = frame.get("maxCallFrameSize").integer
    if not reserved and (call_frame is None or call_frame > _REACH):
        reserved.append(Reservation("fp", "the frame pointer"))
    if has_variable_sized_objects(context) or context.header.flag("hasEHFunclets"):
        is_far = (frame.get("localFrameSize").integer or 0) > _REACH
        # Scalable objects would put the others at an unknown distance from the frame pointer.
        if is_far or is_stack_realigned(context) or target.has_feature("sve"):
            reserved.append(Reservation("x19", "the base pointer"))
    return CpuBudget(context, target, reserved)
