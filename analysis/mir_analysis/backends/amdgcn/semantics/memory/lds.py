"""DS instructions that access LDS. Their addresses wrap at 32 bits."""

import re

import numpy as np

from mir_analysis.backends.amdgcn.semantics import address_spaces
from mir_analysis.backends.amdgcn.semantics.address_spaces import LANE_NUMBERS, LOCAL
from mir_analysis.backends.amdgcn.semantics.memory import transfers
from mir_analysis.backends.amdgcn.semantics.memory.locations import (
    PointerLocation,
    lane_offsets,
    sum_reader,
)
from mir_analysis.execution.atomics import atomic_operation
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.memory import ByteRows, rows_of, words_from
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, constant, words_of
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

#: By the operation and the letter of its type, the names in `atomics.ATOMICS`.
_ATOMIC_NAMES = {
    "ADD": {"U": "add", "F": "fadd"},
    "PK_ADD": {"F": "fadd", "BF": "fadd"},
    "SUB": {"U": "sub"},
    "RSUB": {"U": "rsub"},
    "COND_SUB": {"U": "usub_cond"},
    "SUB_CLAMP": {"U": "usub_sat"},
    "INC": {"U": "uinc_wrap"},
    "DEC": {"U": "udec_wrap"},
    "MIN": {"I": "min", "U": "umin", "F": "fmin"},
    "MAX": {"I": "max", "U": "umax", "F": "fmax"},
    "AND": {"B": "and"},
    "OR": {"B": "or"},
    "XOR": {"B": "xor"},
    "MSKOR": {"B": "mskor"},
    "WRXCHG": {"B": "xchg"},
    "CMPST": {"B": "cmpxchg", "F": "fcmpxchg"},
    "CMPSTORE": {"B": "cmpxchg", "F": "fcmpxchg"},
}
OPCODES = (
    rf"DS_((?P<verb>READ|WRITE)(?P<by_lane>_ADDTID)?_{transfers.DATA}"
    r"|(?P<twice>READ|WRITE|WRXCHG)2(?P<spread>ST64)?(_RTN)?_B(?P<each>32|64)"
    rf"|(?P<atomic>{'|'.join(_ATOMIC_NAMES)})(_RTN)?_(?P<letter>BF|[BUIF])(?P<width>16|32|64)"
    r"|READ_B64_TR_B(?P<transposed>4|8|16)|(?P<counter>APPEND|CONSUME))(_gfx9|_t16)?(_agpr)?"
)
_match = transfers.matcher(OPCODES)
_LANES_IN_A_TRANSPOSE = 16


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    found = _match(instr.opcode)
    if not found:
        return None
    if decoder.immediate(instr, "gds"):
        raise NotModelled("GDS is not modelled")
    if found["twice"]:
        return _two_accesses(instr, found, decoder)
    offset = decoder.immediate(instr, "offset") & 0xFFFF
    if found["counter"]:
        address = sum_reader([transfers.lds_base_in_m0(decoder, 16)], offset)
        return counter_action(instr.operands[0], address, found["counter"] == "APPEND", decoder)
    terms = transfers.optional_reader(instr, "addr", decoder)
    if found["by_lane"]:
        terms = [transfers.lds_base_in_m0(decoder, 16), lane_offsets(4, decoder.wave_size)]
    location = PointerLocation(LOCAL, sum_reader(terms, offset))
    if found["atomic"]:
        return _atomic(instr, found, location, decoder)
    if found["transposed"]:
        return transposing_action(instr.operands[0], location, int(found["transposed"]), decoder)
    shape = transfers.shape_of(found)
    if found["verb"] == "READ":
        return transfers.load_action(instr, location, shape, decoder)
    return transfers.store_action(decoder.named(instr, "data0"), location, shape, decoder)


def _two_accesses(instr: MachineInstr, found: re.Match[str], decoder: Decoder) -> WaveAction:
    """The two offsets count elements, or with ST64 blocks of 64 elements."""
    size = int(found["each"]) // 8
    base, unit = decoder.reader(decoder.named(instr, "addr")), size * (64 if found["spread"] else 1)
    offsets = [(decoder.immediate(instr, name) & 0xFF) * unit for name in ("offset0", "offset1")]
    first, second = (PointerLocation(LOCAL, sum_reader([base], offset)) for offset in offsets)
    if found["twice"] == "READ":
        write = decoder.words_writer(instr.operands[0])
        return lambda wave: write(wave, [*first.load(wave, size), *second.load(wave, size)])
    data = [decoder.named(instr, name) for name in ("data0", "data1")]
    if found["twice"] == "WRXCHG":
        swap, write = atomic_operation("xchg", 8 * size), decoder.words_writer(instr.operands[0])
        new = [decoder.reader(operand, 8 * size) for operand in data]

        def exchange(wave: Wave) -> None:
            low = first.atomic(wave, swap, [new[0](wave)])
            high = second.atomic(wave, swap, [new[1](wave)])
            write(wave, [*words_of(low), *words_of(high)])

        return exchange
    read_first, read_second = (decoder.words_reader(operand, size // 4) for operand in data)

    def store(wave: Wave) -> None:
        # With equal offsets there is one access, of the first value.
        if offsets[0] != offsets[1]:
            second.store(wave, size, read_second(wave))
        first.store(wave, size, read_first(wave))

    return store


def _atomic(
    instr: MachineInstr, found: re.Match[str], location: PointerLocation, decoder: Decoder
) -> WaveAction | None:
    name, width = _ATOMIC_NAMES[found["atomic"]].get(found["letter"]), int(found["width"])
    if name is None:
        return None
    element = f"{found['letter'].lower()}16" if width == 16 else ""
    update = atomic_operation(name, max(32, width), element)
    names = ["data0", "data1"][: len(update.inputs) - 1]
    # gfx11 renamed CMPST when it put the new value first.
    if found["atomic"] == "CMPSTORE":
        names.reverse()
    inputs = [decoder.reader(decoder.named(instr, each), update.result.width) for each in names]
    return transfers.atomic_action(instr, location, update, inputs, decoder)


def counter_action(
    result: MachineOperand, address: ValueReader, goes_up: bool, decoder: Decoder
) -> WaveAction:
    """Moves a counter by the number of active lanes. All of them get what it was before."""
    write, update = decoder.writer(result), atomic_operation("add" if goes_up else "sub", 32)

    def count(wave: Wave) -> None:
        first = (LANE_NUMBERS[wave.size] == wave.first_lane) & wave.lanes
        step = constant(wave.exec_mask.bit_count())
        found = address_spaces.atomic(wave, LOCAL, address(wave), update, [step], first)
        write(wave, found.in_lane(wave.first_lane))

    return count


def transposing_action(
    result: MachineOperand, location: PointerLocation, element_width: int, decoder: Decoder
) -> WaveAction:
    """What 16 lanes read, 64 bits each, is a matrix of 16 columns. Each lane gets a column."""
    write, lanes = decoder.words_writer(result), LANE_NUMBERS[decoder.wave_size]
    shape = (-1, 64 // element_width, _LANES_IN_A_TRANSPOSE, element_width)

    def transposed(octets: Array) -> Array:
        matrices = np.unpackbits(octets, bitorder="little").reshape(shape)
        return np.packbits(matrices.swapaxes(1, 2), bitorder="little").reshape(-1, 8)

    def load(wave: Wave) -> None:
        if wave.exec_mask and wave.lanes is not wave.all_lanes:
            raise NotModelled("a transposing load is defined only when all lanes are active")
        rows = rows_of(location.load(wave, 8), 8, lanes)
        write(wave, words_from(ByteRows(*map(transposed, rows)), lanes, wave.size))

    return load
