"""What loads, stores and atomics do with registers, whichever way they find their addresses."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from mir_analysis.backends.amdgcn.semantics.address_spaces import LOCAL
from mir_analysis.backends.amdgcn.semantics.memory.locations import (
    AccessLocation,
    PointerLocation,
    lane_offsets,
    mapped,
    sum_reader,
)
from mir_analysis.execution.atomics import atomic_operation
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.operation import Operation
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import (
    UNDEFINED,
    Array,
    Value,
    Words,
    bit_field,
    joined,
    ones,
    with_bit_field,
)
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

#: The size in bytes of the data that an opcode names, and whether a load extends its sign.
DATA_TYPES = {
    **dict.fromkeys(("BYTE", "UBYTE", "B8", "U8"), (1, False)),
    **dict.fromkeys(("SBYTE", "I8"), (1, True)),
    **dict.fromkeys(("SHORT", "USHORT", "B16", "U16"), (2, False)),
    **dict.fromkeys(("SSHORT", "I16"), (2, True)),
    **{f"B{32 * count}": (4 * count, False) for count in (1, 2, 3, 4)},
    **{f"DWORDX{count}": (4 * count, False) for count in (2, 3, 4, 8, 16)},
    "DWORD": (4, False),
}
DATA = rf"(?P<type>{'|'.join(DATA_TYPES)})(?P<half>_D16|_D16_HI)?"

#: The atomics of all families but DS, by their names in `atomics.ATOMICS`.
ATOMIC_NAMES = {
    "SWAP": "xchg",
    "CMPSWAP": "cmpxchg",
    "FCMPSWAP": "fcmpxchg",
    "ADD": "add",
    "SUB": "sub",
    "SMIN": "min",
    "SMAX": "max",
    "UMIN": "umin",
    "UMAX": "umax",
    "AND": "and",
    "OR": "or",
    "XOR": "xor",
    "INC": "uinc_wrap",
    "DEC": "udec_wrap",
    "COND_SUB_U32": "usub_cond",
    "CSUB": "usub_sat",
    "CSUB_U32": "usub_sat",
    "SUB_CLAMP_U32": "usub_sat",
    "FADD": "fadd",
    "FMIN": "fmin",
    "FMAX": "fmax",
    "ADD_F32": "fadd",
    "ADD_F64": "fadd",
    "MIN_F64": "fmin",
    "MAX_F64": "fmax",
    "PK_ADD_F16": "fadd",
    "PK_ADD_BF16": "fadd",
}
ATOMIC = rf"ATOMIC_(?P<atomic>{'|'.join(ATOMIC_NAMES)})(?P<pair>_X2)?"

_LDS_ADDRESS_BITS = 18


class DataShape(NamedTuple):
    """`half` is the bit at which the data starts, if it takes only half of a register."""

    size: int
    is_signed: bool = False
    half: int | None = None

    def extended(self, words: Words) -> Words:
        """Loaded bytes as whole words."""
        if not self.is_signed:
            return words
        bits, undefined = words[0]
        return [Value(self._signed(bits), None if undefined is None else self._signed(undefined))]

    def _signed(self, bits: Array) -> Array:
        sign = 1 << 8 * self.size - 1
        extended: Array = (bits ^ sign) - sign
        return extended


def shape_of(found: re.Match[str]) -> DataShape:
    """For an opcode that matched `DATA`."""
    return DataShape(*DATA_TYPES[found["type"]], {"_D16": 0, "_D16_HI": 16}.get(found["half"]))


def matcher(pattern: str) -> Callable[[str], re.Match[str] | None]:
    """Matches whole opcodes. The pattern is compiled on first use, as most runs need few."""
    return cache(lambda opcode: re.fullmatch(pattern, opcode))


def optional_reader(instr: MachineInstr, name: str, decoder: Decoder) -> list[ValueReader]:
    """The 32-bit operand of that name as a term of a sum, if the opcode has it."""
    operand = instr.named(name)
    return [] if operand is None else [decoder.reader(operand)]


def load_action(
    instr: MachineInstr, location: AccessLocation, shape: DataShape, decoder: Decoder
) -> WaveAction:
    """The result is the first operand."""
    write, size, half = decoder.words_writer(instr.operands[0]), shape.size, shape.half
    tied = instr.named("vdst_in") or instr.named("vdata_in")
    if half is None or tied is None:
        return lambda wave: write(wave, shape.extended(location.load(wave, size)))
    read_old = decoder.reader(tied) if _keeps_other_half(decoder) else lambda wave: UNDEFINED

    def load_half(wave: Wave) -> None:
        loaded = shape.extended(location.load(wave, size))[0]
        write(wave, [with_bit_field(read_old(wave), half, 16, loaded)])

    return load_half


def _keeps_other_half(decoder: Decoder) -> bool:
    """With ECC on, which is not known until the code runs, a load writes whole registers."""
    target = decoder.target
    return not target.has_feature("sramecc-support") or "-sramecc" in target.spec.features


def store_action(
    data: MachineOperand, location: AccessLocation, shape: DataShape, decoder: Decoder
) -> WaveAction:
    read, size = decoder.words_reader(data, (shape.size + 3) // 4), shape.size
    if shape.half:
        return lambda wave: location.store(wave, size, [bit_field(read(wave)[0], 16, 16)])
    return lambda wave: location.store(wave, size, read(wave))


def lds_base_in_m0(decoder: Decoder, bits: int = _LDS_ADDRESS_BITS) -> ValueReader:
    return mapped(decoder.reader(decoder.physical("$m0")), lambda m0: m0 & ones(bits))


def load_to_lds_action(
    source: AccessLocation, shape: DataShape, base: ValueReader, offset: int, decoder: Decoder
) -> WaveAction:
    """Each lane fills a slot of its own after `base`: of a dword, or of four for a wider load."""
    slots = lane_offsets(4 if shape.size <= 4 else 16, decoder.wave_size)
    lds, size = PointerLocation(LOCAL, sum_reader([base, slots], offset)), shape.size
    return lambda wave: lds.store(wave, max(4, size), shape.extended(source.load(wave, size)))


def atomic_of(found: re.Match[str]) -> Operation:
    """For an opcode that matched `ATOMIC`."""
    name = found["atomic"]
    width = 64 if found["pair"] or name.endswith("F64") else 32
    element = name.removeprefix("PK_ADD_").lower() if name.startswith("PK_") else ""
    return atomic_operation(ATOMIC_NAMES[name], width, element)


def packed_inputs(data: MachineOperand, update: Operation, decoder: Decoder) -> list[ValueReader]:
    """Outside DS, a compare-and-swap has the new value and then the expected one in one tuple."""
    width = update.result.width
    if len(update.inputs) == 2:
        return [decoder.reader(data, width)]
    if decoder.place(data).width < 2 * width:
        raise NotModelled(f"{data.text} is too narrow for two values")
    read = decoder.words_reader(data)
    if width == 32:
        return [lambda wave: read(wave)[1], lambda wave: read(wave)[0]]
    return [lambda wave: joined(*read(wave)[2:4]), lambda wave: joined(*read(wave)[:2])]


def atomic_action(
    instr: MachineInstr,
    location: AccessLocation,
    update: Operation,
    inputs: list[ValueReader],
    decoder: Decoder,
) -> WaveAction:
    """If the first operand is a definition, it gets what was in memory."""
    result = instr.operands[0]
    write = decoder.writer(result) if result.flags.is_def else None

    def run(wave: Wave) -> None:
        found = location.atomic(wave, update, [read(wave) for read in inputs])
        if write:
            write(wave, found)

    return run
