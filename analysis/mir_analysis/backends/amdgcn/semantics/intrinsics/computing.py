"""The intrinsics and generic opcodes that compute in each lane what a vector instruction does."""

import numpy as np

from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.backends.amdgcn.semantics.vector.float_division import DIVISION_FLAGS
from mir_analysis.backends.amdgcn.semantics.vector.integer_operations import (
    CARRIES,
    dot_product,
    saturating,
    truth_table,
)
from mir_analysis.backends.amdgcn.semantics.vector.operations import operation_named
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic.arithmetic import integer_action
from mir_analysis.execution.generic.elements import (
    InstrDecoder,
    bits_writer,
    elementwise,
    layout_of,
    operands_of,
)
from mir_analysis.execution.generic.float_arithmetic import float_type, operation_action
from mir_analysis.execution.generic.integers import BINARY, IntegerFunction, counting
from mir_analysis.execution.numbers import FloatMode
from mir_analysis.execution.operation import Operation, operation, reading_mode
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, Value, joined, words_of
from mir_analysis.execution.wave import Wave, WaveAction, in_turn
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

#: The vector opcode that computes what each intrinsic or generic opcode does.
#: `{F}` is the first input's float type, and `{N}` its width.
_SAME_AS = {
    "G_AMDGPU_RCP_IFLAG": "V_RCP_IFLAG_F32",
    "G_AMDGPU_FMIN_LEGACY": "V_MIN_LEGACY_F32",
    "G_AMDGPU_FMAX_LEGACY": "V_MAX_LEGACY_F32",
    "G_AMDGPU_CVT_PK_I16_I32": "V_CVT_PK_I16_I32",
    **{f"G_AMDGPU_CVT_F32_UBYTE{n}": f"V_CVT_F32_UBYTE{n}" for n in range(4)},
    **{
        f"G_AMDGPU_{letter}{name}": f"V_{name}_{kind}"
        for letter, kind in (("S", "I{N}"), ("U", "U{N}"), ("F", "{F}"))
        for name in ("MED3", "MIN3", "MAX3")
    },
    **{
        name: f"V_{name.upper().replace('.', '_')}_{{F}}"
        for name in (
            *("rcp", "rsq", "sqrt", "log", "sin", "cos", "tanh", "fract", "frexp.mant"),
            *("rcp.legacy", "rsq.legacy", "rsq.clamp", "log.clamp", "fma.legacy", "trig.preop"),
            *("div.fmas", "div.fixup", "cubeid", "cubesc", "cubetc", "cubema"),
        )
    },
    **{
        name: f"V_{name.upper().replace('.', '_')}"
        for name in ("sad.u8", "sad.hi.u8", "sad.u16", "msad.u8", "cvt.pk.u8.f32", "cvt.off.f32.i4")
    },
    "exp2": "V_EXP_{F}",
    "fmed3": "V_MED3_{F}",
    "fmad.ftz": "V_MAD_{F}",
    "fmul.legacy": "V_MUL_LEGACY_F32",
    "class": "V_CMP_CLASS_{F}",
    "cvt.pkrtz": "V_CVT_PKRTZ_F16_F32",
    "cvt.pknorm.i16": "V_CVT_PKNORM_I16_F32",
    "cvt.pknorm.u16": "V_CVT_PKNORM_U16_F32",
    "cvt.pk.i16": "V_CVT_PK_I16_I32",
    "cvt.pk.u16": "V_CVT_PK_U16_U32",
    "mulhi.u24": "V_MUL_HI_U32_U24",
    "mulhi.i24": "V_MUL_HI_I32_I24",
    "ubfe": "V_BFE_U{N}",
    "sbfe": "V_BFE_I{N}",
    "sffbh": "V_FFBH_I{N}",
    "perm": "V_PERM_B32",
    "lerp": "V_LERP_U8",
    "alignbyte": "V_ALIGNBYTE_B32",
    "fdot2.f16.f16": "V_DOT2_F16_F16",
    "fdot2.bf16.bf16": "V_DOT2_BF16_BF16",
}
#: The last operand of these intrinsics says whether to clamp.
_DOT_PRODUCTS = {
    "fdot2": "V_DOT2_F32_F16",
    "fdot2.f32.bf16": "V_DOT2_F32_BF16",
    "sdot2": "V_DOT2_I32_I16",
    "udot2": "V_DOT2_U32_U16",
    "sdot4": "V_DOT4_I32_I8",
    "udot4": "V_DOT4_U32_U8",
    "sdot8": "V_DOT8_I32_I4",
    "udot8": "V_DOT8_U32_U4",
}


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    decode_it = _DECODERS.get(intrinsic_name(instr) or instr.opcode)
    return decode_it(instr, decoder) if decode_it else None


def modelled() -> list[str]:
    return list(_DECODERS)


def _operation(pattern: str, source: MachineOperand, decoder: Decoder) -> Operation:
    kind = float_type(source, decoder).name.upper() if "{F}" in pattern else ""
    found = operation_named(pattern.format(F=kind, N=layout_of(source, decoder).width))
    if found is None:
        raise NotModelled("it is not modelled for this type")
    return found


def _on_whole_registers(
    result: MachineOperand, inputs: list[MachineOperand], base: Operation, decoder: Decoder
) -> WaveAction:
    """A vector such as `<2 x s16>` is one input or result of the operation."""
    if all(layout_of(each, decoder).length == 1 for each in (result, *inputs)):
        return operation_action(result, inputs, base, decoder)
    if any(layout_of(each, decoder).size > 32 for each in (result, *inputs)):
        raise NotModelled("it is not modelled for this type")
    readers = [decoder.reader(each, kind.width) for each, kind in zip(inputs, base.inputs)]
    write = bits_writer(result, decoder)
    return lambda wave: write(wave, words_of(base(wave.mode, [read(wave) for read in readers])))


def _same_as(pattern: str) -> InstrDecoder:
    def decode_operation(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        sources = instr.explicit_operands[2 if intrinsic_name(instr) else 1 :]
        if not sources:
            raise NotModelled("it has no input")
        base = _operation(pattern, sources[0], decoder)
        result, *inputs = operands_of(instr, 1 + len(base.inputs))
        action = operation_action if "{" in pattern else _on_whole_registers
        return action(result, inputs, base, decoder)

    return decode_operation


def _dot_action(operands: list[MachineOperand], base: Operation, decoder: Decoder) -> WaveAction:
    result, *inputs, clamp = operands
    if decoder.number(clamp):
        if base.result.is_float:
            raise NotModelled("clamp is not modelled for a dot product of floats")
        base = saturating(base)
    return _on_whole_registers(result, inputs, base, decoder)


def _dot(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    operands = operands_of(instr, 5)
    base = _operation(_DOT_PRODUCTS[intrinsic_name(instr)], operands[1], decoder)
    return _dot_action(operands, base, decoder)


def _dot_of_either_sign(width: int) -> InstrDecoder:
    def decode_dot(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, a_sign, a, b_sign, *rest = operands_of(instr, 7)
        base = dot_product(width, bool(decoder.number(a_sign)), bool(decoder.number(b_sign)), "i32")
        return _dot_action([result, a, *rest], base, decoder)

    return decode_dot


def _bitop3(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *inputs, table = operands_of(instr, 5)
    base = truth_table(decoder.number(table) & 0xFF, layout_of(result, decoder).size)
    return _on_whole_registers(result, inputs, base, decoder)


def _mul24(kinds: str) -> InstrDecoder:
    """A result of 64 bits is the whole product."""

    def decode_product(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, *inputs = operands_of(instr, 3)
        low, high = (_operation(f"V_{n}_{kinds}", result, decoder) for n in ("MUL", "MUL_HI"))
        if layout_of(result, decoder).width <= 32:
            return operation_action(result, inputs, low, decoder)

        def product(wave: Wave, *factors: Value) -> Value:
            return joined(low(wave.mode, factors), high(wave.mode, factors))

        return elementwise(result, inputs, product, decoder)

    return decode_product


def _mad64(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, carry, *inputs = operands_of(instr, 5)
    name = instr.opcode.replace("G_AMDGPU_", "V_")
    return in_turn(
        operation_action(result, inputs, _operation(name, result, decoder), decoder),
        operation_action(carry, inputs, CARRIES[name], decoder),
    )


def _div_scale(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, flag, numerator, denominator, choice = operands_of(instr, 5)
    inputs = [numerator if decoder.number(choice) else denominator, denominator, numerator]
    base = _operation("V_DIV_SCALE_{F}", result, decoder)
    of_flag = DIVISION_FLAGS[f"V_DIV_SCALE_F{base.result.width}"]
    return in_turn(
        operation_action(result, inputs, base, decoder),
        operation_action(flag, inputs, of_flag, decoder),
    )


def _frexp_exp(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source = operands_of(instr, 2)
    base = _operation(f"V_FREXP_EXP_I{layout_of(result, decoder).width}_{{F}}", source, decoder)
    return operation_action(result, [source], base, decoder)


def _clamp(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    def clamped(mode: FloatMode, x: Array) -> Array:
        is_zero = (x <= 0) | np.isnan(x) & mode.clamps_nan_to_zero
        return np.where(is_zero, np.zeros_like(x), np.where(x > 1, np.ones_like(x), x))

    result, source = operands_of(instr, 2)
    name = float_type(source, decoder).name
    base = reading_mode(operation(f"{name} -> {name}", clamped))
    return operation_action(result, [source], base, decoder)


def _on_integers(function: IntegerFunction, count: int) -> InstrDecoder:
    def decode_integers(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, *inputs = operands_of(instr, 1 + count)
        return integer_action(result, inputs, function, decoder)

    return decode_integers


_DECODERS: dict[str, InstrDecoder] = {
    **{name: _same_as(pattern) for name, pattern in _SAME_AS.items()},
    **dict.fromkeys(_DOT_PRODUCTS, _dot),
    "sudot4": _dot_of_either_sign(8),
    "sudot8": _dot_of_either_sign(4),
    "bitop3": _bitop3,
    "mul.u24": _mul24("U32_U24"),
    "mul.i24": _mul24("I32_I24"),
    "div.scale": _div_scale,
    "frexp.exp": _frexp_exp,
    "G_AMDGPU_MAD_U64_U32": _mad64,
    "G_AMDGPU_MAD_I64_I32": _mad64,
    "G_AMDGPU_CLAMP": _clamp,
    # In the scalar bank these two also take 64 bits.
    "G_AMDGPU_FFBH_U32": _on_integers(counting(lambda w, a: w - a.bit_length() if a else -1), 1),
    "G_AMDGPU_FFBL_B32": _on_integers(counting(lambda w, a: (a & -a).bit_length() - 1), 1),
    # Their 64-bit inputs are known to be extended from 32 bits.
    "G_AMDGPU_S_MUL_U64_U32": _on_integers(BINARY["G_MUL"], 2),
    "G_AMDGPU_S_MUL_I64_I32": _on_integers(BINARY["G_MUL"], 2),
}
