"""The generic opcodes that compute on floats.

A 16-bit value is a half unless its type is `bf16`. Fast-math flags are ignored, and a function such
as G_FSIN gives the float64 result, rounded.
"""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from mir_analysis.execution import floats
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic.elements import (
    InstrDecoder,
    elements_reader,
    elements_writer,
    elementwise,
    fitted,
    layout_of,
    operands_of,
    resized,
    spoilt,
)
from mir_analysis.execution.generic.integers import as_signed
from mir_analysis.execution.numbers import NUMBER_TYPES, NumberType
from mir_analysis.execution.operation import Operation, keeping_denormals, operation
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, Value, ones
from mir_analysis.execution.wave import Wave, WaveAction, in_turn
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

FloatFunction = Callable[..., Array]

_UNARY: dict[str, FloatFunction] = {
    "G_FCANONICALIZE": floats.quieted,
    "G_FPEXT": floats.quieted,
    "G_FFLOOR": np.floor,
    "G_FCEIL": np.ceil,
    "G_FRINT": np.rint,
    "G_FNEARBYINT": np.rint,
    "G_INTRINSIC_ROUNDEVEN": np.rint,
    "G_INTRINSIC_TRUNC": np.trunc,
    "G_INTRINSIC_ROUND": floats.round_half_away,
    "G_FSQRT": floats.through_float64(np.sqrt),
    "G_FEXP": floats.through_float64(np.exp),
    "G_FEXP2": floats.through_float64(np.exp2),
    "G_FEXP10": floats.through_float64(lambda x: np.power(10, x)),
    "G_FLOG": floats.through_float64(np.log),
    "G_FLOG2": floats.through_float64(np.log2),
    "G_FLOG10": floats.through_float64(np.log10),
    "G_FSIN": floats.through_float64(np.sin),
    "G_FCOS": floats.through_float64(np.cos),
    "G_FTAN": floats.through_float64(np.tan),
    "G_FTANH": floats.through_float64(np.tanh),
}
_BINARY: dict[str, FloatFunction] = {
    "G_FADD": np.add,
    "G_FSUB": np.subtract,
    "G_FMUL": np.multiply,
    "G_FDIV": np.divide,
    "G_FREM": np.fmod,
    "G_FPOW": lambda a, b: floats.rounded(a.astype(np.float64) ** b.astype(np.float64), a.dtype),
    "G_FMINNUM": floats.minimum_number,
    "G_FMAXNUM": floats.maximum_number,
    "G_FMINIMUMNUM": floats.minimum_number,
    "G_FMAXIMUMNUM": floats.maximum_number,
    "G_FMINNUM_IEEE": floats.min_num_ieee,
    "G_FMAXNUM_IEEE": floats.max_num_ieee,
    "G_FMINIMUM": floats.minimum,
    "G_FMAXIMUM": floats.maximum,
}
_REDUCED = {
    "FADD": "G_FADD",
    "FMUL": "G_FMUL",
    "SEQ_FADD": "G_FADD",
    "SEQ_FMUL": "G_FMUL",
    "FMIN": "G_FMINNUM",
    "FMAX": "G_FMAXNUM",
    "FMINIMUM": "G_FMINIMUM",
    "FMAXIMUM": "G_FMAXIMUM",
}
#: In LLVM's order, so that the bits of a position say which outcomes count: from bit 0 up, equal,
#: greater, less and unordered.
FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
)


def float_type(operand: MachineOperand, decoder: Decoder) -> NumberType:
    width, _, is_bfloat = layout_of(operand, decoder)
    name = f"bf{width}" if is_bfloat else f"f{width}"
    if name not in NUMBER_TYPES:
        raise NotModelled(f"floats of {width} bits are not modelled")
    return NUMBER_TYPES[name]


def operation_action(
    result: MachineOperand, inputs: list[MachineOperand], base: Operation, decoder: Decoder
) -> WaveAction:
    """Each input is cut or zero-extended to the width that the operation takes."""
    if len(inputs) != len(base.inputs):
        raise NotModelled(f"it has {len(inputs)} inputs, and needs {len(base.inputs)}")

    def compute(wave: Wave, *values: Value) -> Value:
        return base(wave.mode, [resized(v, kind.width) for v, kind in zip(values, base.inputs)])

    return elementwise(result, inputs, compute, decoder)


def float_comparison(predicate: int, kind: NumberType) -> Operation:
    """`predicate` is a position in `FLOAT_PREDICATES`."""

    def holds(a: Array, b: Array) -> Array:
        outcome = (a == b) + 2 * (a > b) + 4 * (a < b) + 8 * (np.isnan(a) | np.isnan(b))
        result: Array = outcome & predicate != 0
        return result

    return operation(f"{kind.name} {kind.name} -> bool", holds)


def _typed(
    compute: FloatFunction, result: MachineOperand, inputs: list[MachineOperand], decoder: Decoder
) -> Operation:
    *names, result_name = (float_type(each, decoder).name for each in (*inputs, result))
    return operation(f"{' '.join(names)} -> {result_name}", compute)


def _plain(compute: FloatFunction, count: int) -> InstrDecoder:
    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, *inputs = operands_of(instr, 1 + count)
        return operation_action(result, inputs, _typed(compute, result, inputs, decoder), decoder)

    return decode


def _fmad(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *inputs = operands_of(instr, 4)
    multiply, add = (_typed(each, result, inputs[:2], decoder) for each in (np.multiply, np.add))

    def compute(wave: Wave, a: Value, b: Value, c: Value) -> Value:
        return add(wave.mode, [multiply(wave.mode, [a, b]), c])

    return elementwise(result, inputs, compute, decoder)


def _fptrunc(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    dtype = float_type(instr.operands[0], decoder).dtype
    return _plain(lambda x: floats.rounded(floats.quieted(x), dtype), 1)(instr, decoder)


def _fcmp(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, predicate, *inputs = operands_of(instr, 4)
    if predicate.name not in FLOAT_PREDICATES:
        raise NotModelled(f"{predicate.text} does not compare floats")
    base = float_comparison(FLOAT_PREDICATES.index(predicate.name), float_type(inputs[0], decoder))
    return operation_action(result, inputs, base, decoder)


def _is_fpclass(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source, classes = operands_of(instr, 3)
    mask, name = decoder.number(classes), float_type(source, decoder).name
    base = operation(f"{name} -> bool", lambda x: floats.is_in_class(x, mask))
    return operation_action(result, [source], keeping_denormals(base), decoder)


def _with_exponent(compute: FloatFunction) -> InstrDecoder:
    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, source, exponent = operands_of(instr, 3)
        name, width = float_type(source, decoder).name, layout_of(exponent, decoder).width
        if f"i{width}" not in NUMBER_TYPES:
            raise NotModelled(f"an exponent of {width} bits is not modelled")
        base = operation(f"{name} i{width} -> {name}", compute)
        return operation_action(result, [source, exponent], base, decoder)

    return decode


def _frexp(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    mantissa, exponent, source = operands_of(instr, 3)
    name = float_type(source, decoder).name
    of_mantissa = operation(f"{name} -> {name}", floats.frexp_mantissa)
    of_exponent = operation(f"{name} -> i64", floats.frexp_exponent)
    return in_turn(
        operation_action(mantissa, [source], of_mantissa, decoder),
        operation_action(exponent, [source], of_exponent, decoder),
    )


def _to_integer(
    is_signed: bool, saturates: bool = False, rounding: FloatFunction = np.trunc
) -> InstrDecoder:
    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, source = operands_of(instr, 2)
        kind, width = float_type(source, decoder), layout_of(result, decoder).width
        lowest, highest = (-(1 << width - 1), ones(width - 1)) if is_signed else (0, ones(width))

        def convert(wave: Wave, value: Value) -> Value:
            wholes = rounding(kind.numbers(value.bits, wave.mode).astype(np.float64)).tolist()
            clamped = [0 if math.isnan(x) else int(max(lowest, min(x, highest))) for x in wholes]
            converted = Value(fitted(np.array(clamped, object), width))
            if not saturates:
                is_poison = np.array([not lowest <= x <= highest for x in wholes])
                converted = spoilt(converted, is_poison, width)
            return spoilt(converted, value.undefined_bits, width)

        return elementwise(result, [source], convert, decoder)

    return decode


def _as_double(number: int, is_final: bool) -> float:
    """Unless it is final, it is rounded to odd, which makes a second rounding harmless."""
    lost = max(0, abs(number).bit_length() - 53)
    if lost and not is_final:
        number = (number >> lost | (number & ones(lost) != 0)) << lost
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _from_integer(is_signed: bool) -> InstrDecoder:
    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, source = operands_of(instr, 2)
        kind, width = float_type(result, decoder), layout_of(source, decoder).width

        def convert(wave: Wave, value: Value) -> Value:
            numbers = [as_signed(n, width) if is_signed else n for n in value.bits.tolist()]
            if width > 53:
                numbers = [_as_double(each, kind.width == 64) for each in numbers]
            nearest = floats.rounded(np.array(numbers, np.float64), kind.dtype)
            return spoilt(Value(kind.bits(nearest, wave.mode)), value.undefined_bits, kind.width)

        return elementwise(result, [source], convert, decoder)

    return decode


def _reduction(compute: FloatFunction) -> InstrDecoder:
    """From the first element to the last, which is one of the orders that LLVM allows."""

    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, *inputs = operands_of(instr, 3 if "_SEQ_" in instr.opcode else 2)
        base = _typed(compute, result, [result, inputs[-1]], decoder)
        readers = [elements_reader(each, decoder) for each in inputs]
        write = elements_writer(result, decoder)

        def run(wave: Wave) -> None:
            elements = [each for read in readers for each in read(wave)]
            write(wave, [reduce(lambda a, b: base(wave.mode, [a, b]), elements)])

        return run

    return decode


def _integer_power(x: Array, exponent: Array) -> Array:
    return floats.rounded(x.astype(np.float64) ** exponent, x.dtype)


DECODERS: dict[str, InstrDecoder] = {
    **{opcode: _plain(compute, 1) for opcode, compute in _UNARY.items()},
    **{opcode: _plain(compute, 2) for opcode, compute in _BINARY.items()},
    **{f"G_VECREDUCE_{name}": _reduction(_BINARY[step]) for name, step in _REDUCED.items()},
    "G_FMA": _plain(floats.fused_multiply_add, 3),
    "G_FMAD": _fmad,
    "G_FPTRUNC": _fptrunc,
    "G_FCMP": _fcmp,
    "G_IS_FPCLASS": _is_fpclass,
    "G_FLDEXP": _with_exponent(floats.ldexp),
    "G_FPOWI": _with_exponent(_integer_power),
    "G_FFREXP": _frexp,
    "G_FPTOSI": _to_integer(is_signed=True),
    "G_FPTOUI": _to_integer(is_signed=False),
    "G_FPTOSI_SAT": _to_integer(is_signed=True, saturates=True),
    "G_FPTOUI_SAT": _to_integer(is_signed=False, saturates=True),
    "G_INTRINSIC_LRINT": _to_integer(is_signed=True, rounding=np.rint),
    "G_INTRINSIC_LLRINT": _to_integer(is_signed=True, rounding=np.rint),
    "G_LROUND": _to_integer(is_signed=True, rounding=floats.round_half_away),
    "G_LLROUND": _to_integer(is_signed=True, rounding=floats.round_half_away),
    "G_SITOFP": _from_integer(is_signed=True),
    "G_UITOFP": _from_integer(is_signed=False),
}
# The floating-point environment is always the default one, so a strict opcode is the plain one.
DECODERS |= {
    f"G_STRICT_{name}": DECODERS[f"G_{name}"]
    for name in ("FADD", "FSUB", "FMUL", "FDIV", "FREM", "FMA", "FSQRT", "FLDEXP")
}
