"""Casts between address spaces, and the tests of which one a flat pointer is in."""

from mir_analysis.backends.amdgcn.semantics.address_spaces import (
    CONSTANT,
    CONSTANT_32BIT,
    FLAT,
    GLOBAL,
    LOCAL,
    PRIVATE,
    PRIVATE_APERTURE,
    SHARED_APERTURE,
)
from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic.elements import InstrDecoder, elementwise, operands_of
from mir_analysis.execution.generic.integers import INTEGER_PREDICATES
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.undefined import selected
from mir_analysis.execution.values import Value, constant, joined, words_of
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

_APERTURES = {LOCAL: SHARED_APERTURE, PRIVATE: PRIVATE_APERTURE}
#: A pointer has the same number in all of these address spaces.
_ALIKE = {FLAT, GLOBAL, CONSTANT, CONSTANT_32BIT}
_FLAT_NULL, _SEGMENT_NULL = constant(0, 64), constant(-1)
_equal = INTEGER_PREDICATES["eq"]


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    decode_it = _DECODERS.get(intrinsic_name(instr) or instr.opcode)
    return decode_it(instr, decoder) if decode_it else None


def modelled() -> list[str]:
    return list(_DECODERS)


def _space(operand: MachineOperand, decoder: Decoder) -> int:
    type_ = decoder.function.registers[operand.name].type if operand.is_virtual else None
    if type_ is None or not type_.is_pointer_like:
        raise NotModelled(f"{operand.text} is not a pointer")
    return type_.number


def _cast(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source = operands_of(instr, 2)
    old, new = _space(source, decoder), _space(result, decoder)

    def to_flat(wave: Wave, pointer: Value) -> Value:
        flat = joined(pointer, constant(_APERTURES[old]))
        return selected(_equal(32, pointer, _SEGMENT_NULL), _FLAT_NULL, flat)

    def from_flat(wave: Wave, pointer: Value) -> Value:
        return selected(_equal(64, pointer, _FLAT_NULL), _SEGMENT_NULL, words_of(pointer)[0])

    if old in _APERTURES and new == FLAT:
        return elementwise(result, [source], to_flat, decoder)
    if old == FLAT and new in _APERTURES:
        return elementwise(result, [source], from_flat, decoder)
    if {old, new} <= _ALIKE:
        return elementwise(result, [source], lambda wave, pointer: pointer, decoder)
    raise NotModelled(f"a cast from address space {old} to {new} is not modelled")


def _is_in(space: int) -> InstrDecoder:
    def is_inside(wave: Wave, pointer: Value) -> Value:
        return _equal(32, words_of(pointer)[-1], constant(_APERTURES[space]))

    def decode_test(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, source = operands_of(instr, 2)
        return elementwise(result, [source], is_inside, decoder)

    return decode_test


_DECODERS: dict[str, InstrDecoder] = {
    "G_ADDRSPACE_CAST": _cast,
    "addrspacecast.nonnull": _cast,
    "is.shared": _is_in(LOCAL),
    "is.private": _is_in(PRIVATE),
}
