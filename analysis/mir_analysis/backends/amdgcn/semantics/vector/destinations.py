"""Writes a result that may fill only a part of its register."""

from mir_analysis.backends.amdgcn.encoding import OP_SEL_HI, VOP3P
from mir_analysis.backends.amdgcn.semantics.vector.instruction import VectorInstr
from mir_analysis.backends.amdgcn.semantics.vector.sources import sdwa_field, sign_extended
from mir_analysis.execution.places import ValueReader, ValueWriter
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import (
    UNDEFINED,
    ZERO,
    LaneSet,
    Value,
    bit_field,
    with_bit_field,
)
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.operands import MachineOperand

#: Outside the packed encoding, this bit of `src0_modifiers` is the destination's `op_sel`.
_DST_OP_SEL = OP_SEL_HI
_UNUSED_PAD, _UNUSED_SEXT, _UNUSED_PRESERVE = range(3)
_KEEP_HIGH_HALF_ON_GFX9 = frozenset(
    f"V_{name}_F16" for name in ("MAC", "MADAK", "MADMK", "FMAC", "FMAAK", "FMAMK")
)


def result_writer(vector: VectorInstr, width: int) -> ValueWriter:
    destination = vector.operand("vdst")
    write = vector.decoder.writer(destination)
    if "dst_sel" in vector.operands:
        return _sdwa_writer(vector, write)
    if (vector.decoder.place(destination).width > 32) != (width > 32):
        raise NotModelled(f"{destination.text} is not the size of its {width}-bit result")
    if width != 16 or vector.is_half_register("vdst") or _zeroes_high_half(vector):
        return write
    if vector.desc.ts_flags & VOP3P:
        is_high = "MIXHI" in vector.base
    else:
        is_high = bool(vector.modifiers("src0") & _DST_OP_SEL)
    return _field_writer(write, _earlier_value(vector), 16 if is_high else 0, 16)


def tied_input(vector: VectorInstr) -> MachineOperand | None:
    """The use that is tied to the result."""
    uses = [use for use, definition in vector.instr.ties.items() if definition == 0]
    return vector.instr.operands[uses[0]] if uses else None


def _zeroes_high_half(vector: VectorInstr) -> bool:
    """As `GCNSubtarget::zeroesHigh16BitsOfDest` in LLVM 22, for every opcode."""
    if vector.generation == 9:
        return "op_sel" not in vector.operands and vector.base not in _KEEP_HIGH_HALF_ON_GFX9
    return vector.generation < 9 or vector.base.startswith("V_S_")


def _earlier_value(vector: VectorInstr) -> ValueReader:
    """A virtual register has none unless an input is tied to it: it may get any register."""
    destination = vector.operand("vdst")
    if not destination.is_virtual:
        return vector.decoder.place(destination).reader(32)
    tied = tied_input(vector)
    return vector.decoder.reader(tied) if tied else lambda wave: UNDEFINED


def _field_writer(write: ValueWriter, rest: ValueReader, offset: int, width: int) -> ValueWriter:
    def write_field(wave: Wave, value: Value, lanes: LaneSet | None = None) -> None:
        write(wave, with_bit_field(rest(wave), offset, width, value), lanes)

    return write_field


def _sdwa_writer(vector: VectorInstr, write: ValueWriter) -> ValueWriter:
    offset, width = sdwa_field(vector.field("dst_sel"))
    unused = vector.field("dst_unused")
    if width == 32:
        return write
    if unused == _UNUSED_PAD:
        return _field_writer(write, lambda wave: ZERO, offset, width)
    if unused == _UNUSED_PRESERVE:
        return _field_writer(write, _earlier_value(vector), offset, width)
    if unused != _UNUSED_SEXT:
        raise NotModelled(f"dst_unused cannot be {unused}")
    write_upper = _field_writer(write, lambda wave: ZERO, offset, 32 - offset)
    return lambda wave, value, lanes=None: write_upper(
        wave, sign_extended(bit_field(value, 0, width), width), lanes
    )
