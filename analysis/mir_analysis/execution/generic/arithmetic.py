"""Decodes the generic opcodes that compute on integers and pointers, element by element."""

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic import integers
from mir_analysis.execution.generic.elements import (
    InstrDecoder,
    elements_reader,
    elements_writer,
    elementwise,
    layout_of,
    operands_of,
    resized,
    sign_extended,
)
from mir_analysis.execution.generic.integers import IntegerFunction
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.undefined import selected
from mir_analysis.execution.values import Value, ones
from mir_analysis.execution.wave import Wave, WaveAction, in_turn
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

#: On lane masks these become scalar instructions, which know nothing of inactive lanes.
_LOGIC = ("G_AND", "G_OR", "G_XOR")
_REDUCED = ("ADD", "MUL", "AND", "OR", "XOR", "SMAX", "SMIN", "UMAX", "UMIN")


def integer_action(
    result: MachineOperand,
    inputs: list[MachineOperand],
    function: IntegerFunction,
    decoder: Decoder,
    whole_mask: bool = False,
) -> WaveAction:
    width = layout_of(inputs[0], decoder).width
    return elementwise(
        result, inputs, lambda wave, *values: function(width, *values), decoder, whole_mask
    )


def _plain(function: IntegerFunction, count: int) -> InstrDecoder:
    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, *inputs = operands_of(instr, 1 + count)
        return integer_action(result, inputs, function, decoder, instr.opcode in _LOGIC)

    return decode


def _pair(functions: tuple[IntegerFunction, IntegerFunction], count: int) -> InstrDecoder:
    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        first, second, *inputs = operands_of(instr, 2 + count)
        return in_turn(
            integer_action(first, inputs, functions[0], decoder),
            integer_action(second, inputs, functions[1], decoder),
        )

    return decode


def _cast(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source = operands_of(instr, 2)
    cast, new_width = integers.CASTS[instr.opcode], layout_of(result, decoder).width
    return integer_action(result, [source], lambda w, value: cast(value, w, new_width), decoder)


def _sext_inreg(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source, size = operands_of(instr, 3)
    kept = decoder.number(size)
    if not 0 < kept <= layout_of(source, decoder).width:
        raise NotModelled(f"{source.name} has no sign bit at a width of {kept}")
    return integer_action(result, [source], lambda w, value: sign_extended(value, kept, w), decoder)


def _icmp(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, predicate, *inputs = operands_of(instr, 4)
    if predicate.name not in integers.INTEGER_PREDICATES:
        raise NotModelled(f"{predicate.text} does not compare integers")
    return integer_action(result, inputs, integers.INTEGER_PREDICATES[predicate.name], decoder)


def _select(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *inputs = operands_of(instr, 4)
    return elementwise(result, inputs, lambda wave, *values: selected(*values), decoder)


def _ptr_add(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, base, offset = operands_of(instr, 3)
    offset_width, add = layout_of(offset, decoder).width, integers.BINARY["G_ADD"]
    if offset_width == layout_of(base, decoder).width:
        return integer_action(result, [base, offset], add, decoder)

    def add_to_low_bits(width: int, pointer: Value, step: Value) -> Value:
        """The bits of a pointer above its index, such as a buffer's descriptor, stay."""
        low = resized(add(width, pointer, resized(step, width)), offset_width)
        return _with_low_bits(pointer, low, offset_width, width)

    return integer_action(result, [base, offset], add_to_low_bits, decoder)


def _ptrmask(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, pointer, mask = operands_of(instr, 3)
    mask_width = layout_of(mask, decoder).width

    def masked(width: int, address: Value, kept: Value) -> Value:
        return integers.BINARY["G_AND"](width, address, resized(kept, width))

    if mask_width < layout_of(pointer, decoder).width:
        raise NotModelled("a mask that is narrower than its pointer is not modelled")
    return integer_action(result, [pointer, mask], masked, decoder)


def _with_low_bits(whole: Value, low: Value, low_width: int, width: int) -> Value:
    high, low = ones(width) & ~ones(low_width), resized(low, width)
    return Value(whole.bits & high | low.bits, whole.undefined_bits & high | low.undefined_bits)


def _copysign(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, magnitude, sign = operands_of(instr, 3)
    sign_bit = layout_of(sign, decoder).width - 1

    def with_sign(width: int, number: Value, signed: Value) -> Value:
        bits, undefined = resized(
            Value(signed.bits >> sign_bit, signed.undefined_bits >> sign_bit), width
        )
        top = Value(bits << width - 1, None if undefined is None else undefined << width - 1)
        return _with_low_bits(top, resized(number, width - 1), width - 1, width)

    return integer_action(result, [magnitude, sign], with_sign, decoder)


def _reduction(function: IntegerFunction) -> InstrDecoder:
    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, source = operands_of(instr, 2)
        read, write = elements_reader(source, decoder), elements_writer(result, decoder)
        width, result_width = layout_of(source, decoder).width, layout_of(result, decoder).width

        def run(wave: Wave) -> None:
            total, *rest = read(wave)
            for each in rest:
                total = resized(function(width, total, each), width)
            write(wave, [integers.CASTS["G_ANYEXT"](total, width, result_width)])

        return run

    return decode


DECODERS: dict[str, InstrDecoder] = {
    **{opcode: _plain(function, 1) for opcode, function in integers.UNARY.items()},
    **{opcode: _plain(function, 2) for opcode, function in integers.BINARY.items()},
    **{opcode: _plain(function, 3) for opcode, function in integers.TERNARY.items()},
    **{opcode: _pair(functions, 2) for opcode, functions in integers.BINARY_PAIRS.items()},
    **{opcode: _pair(functions, 3) for opcode, functions in integers.TERNARY_PAIRS.items()},
    **dict.fromkeys(integers.CASTS, _cast),
    **{f"G_VECREDUCE_{name}": _reduction(integers.BINARY[f"G_{name}"]) for name in _REDUCED},
    "G_SEXT_INREG": _sext_inreg,
    "G_ICMP": _icmp,
    "G_SELECT": _select,
    "G_PTR_ADD": _ptr_add,
    "G_PTRMASK": _ptrmask,
    "G_FCOPYSIGN": _copysign,
}
