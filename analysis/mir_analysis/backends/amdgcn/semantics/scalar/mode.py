"""Reads and writes of hardware registers, of which MODE decides how floats behave."""

from collections.abc import Callable
from dataclasses import replace

from mir_analysis.backends.amdgcn.semantics.address_spaces import PRIVATE_APERTURE, SHARED_APERTURE
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Value, bit_field, constant, ones, with_bit_field
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr

_MODE, _MEMORY_BASES = 1, 15
_FLAT_SCRATCH = {20: "$flat_scr_lo", 21: "$flat_scr_hi"}

#: For a field of `FloatMode`, its bit in MODE and the value of that bit that makes it true.
_DENORMAL_BITS = {
    "flushes_f32_inputs": (4, 0),
    "flushes_f32_outputs": (5, 0),
    "flushes_other_inputs": (6, 0),
    "flushes_other_outputs": (7, 0),
}
_BITS_BEFORE_GFX12 = {"clamps_nan_to_zero": (8, 1), "is_ieee": (9, 1)}
#: The bits of MODE that must stay zero.
_NOT_MODELLED = {
    0xF: "a rounding mode other than to nearest",
    1 << 23: "clamping of 16-bit floats that overflow",
    3 << 27: "indexing or skipping vector instructions through MODE",
}


def _mode_bits(decoder: Decoder) -> dict[str, tuple[int, int]]:
    is_gfx12 = decoder.target.has_feature("gfx12-insts")
    return _DENORMAL_BITS if is_gfx12 else _DENORMAL_BITS | _BITS_BEFORE_GFX12


def _field(instr: MachineInstr, decoder: Decoder) -> tuple[int, int, int]:
    """The register, and the offset and width of the bits of it that are meant."""
    packed = decoder.immediate(instr, "simm16")
    offset = packed >> 6 & 31
    return packed & 63, offset, min((packed >> 11 & 31) + 1, 32 - offset)


def _get_register(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    register, offset, width = _field(instr, decoder)
    write, fields = decoder.writer(instr.operands[0]), _mode_bits(decoder)
    if register == _MEMORY_BASES:
        bases = bit_field(constant(SHARED_APERTURE | PRIVATE_APERTURE >> 16), offset, width)
        return lambda wave: write(wave, bases)
    if register != _MODE:
        raise NotModelled(f"hardware register {register} is not modelled")
    known = sum(_NOT_MODELLED) | sum(1 << bit for bit, _ in fields.values())

    def run(wave: Wave) -> None:
        bits = sum((getattr(wave.mode, name) == on) << bit for name, (bit, on) in fields.items())
        write(wave, bit_field(Value(constant(bits).bits, constant(~known).bits), offset, width))

    return run


def _set_register(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    register, offset, width = _field(instr, decoder)
    if register == _MODE:
        return _set_mode(offset, width, instr, decoder)
    if register not in _FLAT_SCRATCH:
        raise NotModelled(f"hardware register {register} is not modelled")
    half = decoder.physical(_FLAT_SCRATCH[register])
    old, new, write = decoder.reader(half), decoder.reader(instr.operands[0]), decoder.writer(half)
    return lambda wave: write(wave, with_bit_field(old(wave), offset, width, new(wave)))


def _set_mode(offset: int, width: int, instr: MachineInstr, decoder: Decoder) -> WaveAction:
    read, written = decoder.reader(instr.operands[0], width), ones(width) << offset
    fields = {name: at for name, at in _mode_bits(decoder).items() if written >> at[0] & 1}
    needed = (sum(_NOT_MODELLED) | sum(1 << bit for bit, _ in fields.values())) >> offset

    def run(wave: Wave) -> None:
        value = read(wave)
        bits = wave.number(Value(value.bits, value.undefined_bits & needed), "the mode") << offset
        for mask, what in _NOT_MODELLED.items():
            if bits & mask:
                raise NotModelled(f"{what} is not modelled")
        changes = {name: bits >> bit & 1 == on for name, (bit, on) in fields.items()}
        wave.mode = replace(wave.mode, **changes)

    return run


DECODERS: dict[str, Callable[[MachineInstr, Decoder], WaveAction]] = {
    "S_GETREG_B32": _get_register,
    "S_GETREG_B32_const": _get_register,
    "S_SETREG_B32": _set_register,
    "S_SETREG_B32_mode": _set_register,
    "S_SETREG_IMM32_B32": _set_register,
    "S_SETREG_IMM32_B32_mode": _set_register,
    "S_ROUND_MODE": lambda instr, decoder: _set_mode(0, 4, instr, decoder),
    "S_DENORM_MODE": lambda instr, decoder: _set_mode(4, 4, instr, decoder),
}
