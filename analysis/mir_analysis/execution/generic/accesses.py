"""The generic opcodes that read and write memory."""

from collections.abc import Callable

import numpy as np

from mir_analysis.execution.atomics import ATOMICS, atomic_operation
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic.arithmetic import integer_action
from mir_analysis.execution.generic.elements import (
    ElementLayout,
    InstrDecoder,
    bits_reader,
    bits_writer,
    field,
    layout_of,
    operands_of,
    packed,
    unpacked,
)
from mir_analysis.execution.generic.float_arithmetic import float_type
from mir_analysis.execution.generic.integers import CASTS, INTEGER_PREDICATES
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import LimitReached, NotModelled
from mir_analysis.execution.values import Array, LaneSet, Words
from mir_analysis.execution.wave import Wave, WaveAction, in_turn
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.ir.types import parse_type

_EXTENSIONS = {"G_LOAD": "G_ANYEXT", "G_ZEXTLOAD": "G_ZEXT", "G_SEXTLOAD": "G_SEXT"}
_MOST_COPIED_BYTES = 64 << 10


def _pointer(operand: MachineOperand, decoder: Decoder) -> tuple[int, ValueReader]:
    """Its address space, and its reader."""
    type_ = decoder.function.registers[operand.name].type if operand.is_virtual else None
    if type_ is None or not type_.is_pointer:
        raise NotModelled(f"{operand.text} is not a pointer")
    width = layout_of(operand, decoder).width
    if width > 64:
        raise NotModelled(f"address space {type_.number} is not modelled")
    return type_.number, decoder.reader(operand, width)


def _layouts(
    instr: MachineInstr, value: MachineOperand, decoder: Decoder
) -> tuple[ElementLayout, ElementLayout]:
    """In the register and in memory. Only a vector of as many elements is resized by element."""
    if len(instr.memory) != 1:
        raise NotModelled("it needs one memory operand")
    size = instr.memory[0].token("TYPE", "INTEGER", "UNKNOWN_SIZE")
    if size is None or size.role == "UNKNOWN_SIZE":
        raise NotModelled("the size of its access is not known")
    word = instr.memory[0].word(size.role)
    type_ = parse_type(word) if size.role == "TYPE" else None
    bits = type_.size_bits(decoder.target.pointer_size) if type_ else 8 * int(word)
    own = layout_of(value, decoder)
    if not 0 < bits <= (own.size + 7) // 8 * 8:
        raise NotModelled(f"an access of {bits} bits does not suit {value.name}")
    if bits < own.size and type_ and type_.length == own.length:
        return own, ElementLayout(bits // own.length, own.length)
    return ElementLayout(own.size), ElementLayout(min(bits, own.size))


def _load(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, pointer = operands_of(instr, 2)
    (space, read_address), write = _pointer(pointer, decoder), bits_writer(result, decoder)
    own, stored = _layouts(instr, result, decoder)
    size, extend = (stored.size + 7) // 8, CASTS[_EXTENSIONS[instr.opcode]]
    place, load = decoder.place(result), decoder.semantics.load
    is_scalar = not place.is_per_lane and not place.is_lane_mask

    def run(wave: Wave) -> None:
        # A scalar load takes place even if no lane is active.
        lanes = wave.all_lanes if is_scalar and not wave.exec_mask else None
        words = load(wave, space, read_address(wave), size, lanes)
        if stored != own:
            elements = unpacked(words, stored)
            words = packed((extend(each, stored.width, own.width), own.width) for each in elements)
        write(wave, words)

    return run


def _store(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    source, pointer = operands_of(instr, 2)
    (space, read_address), read = _pointer(pointer, decoder), bits_reader(source, decoder)
    own, stored = _layouts(instr, source, decoder)
    size, store = (stored.size + 7) // 8, decoder.semantics.store

    def run(wave: Wave) -> None:
        words = read(wave)
        # The rest of the last byte is zero, as the legalizer makes it and as loads assume.
        if stored.length > 1 or stored.size % 8:
            offsets = range(0, own.size, own.width)
            words = packed((field(words, each, stored.width), stored.width) for each in offsets)
        store(wave, space, read_address(wave), size, words)

    return run


def _atomic_action(
    name: str,
    result: MachineOperand,
    pointer: MachineOperand,
    data: list[MachineOperand],
    decoder: Decoder,
) -> WaveAction:
    layout, (space, read_address) = layout_of(result, decoder), _pointer(pointer, decoder)
    element = float_type(result, decoder).name if name.startswith("f") else ""
    if layout.length > 1 and not element and name != "xchg":
        element = f"{ATOMICS[name][0]}{layout.width}"
    if layout.size > 64:
        raise NotModelled(f"an atomic access of {layout.size} bits is not modelled")
    update, write = atomic_operation(name, layout.size, element), decoder.writer(result)
    readers, atomic = [decoder.reader(each, layout.size) for each in data], decoder.semantics.atomic

    def run(wave: Wave) -> None:
        values = [read(wave) for read in readers]
        write(wave, atomic(wave, space, read_address(wave), update, *values))

    return run


def _atomicrmw(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, pointer, data = operands_of(instr, 3)
    name = instr.opcode.removeprefix("G_ATOMICRMW_").lower()
    if _layouts(instr, result, decoder)[1].size != layout_of(result, decoder).size:
        raise NotModelled("an atomic access that is narrower than its register is not modelled")
    return _atomic_action(name, result, pointer, [data], decoder)


def _cmpxchg(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, pointer, *data = operands_of(instr, 4)
    return _atomic_action("cmpxchg", result, pointer, data, decoder)


def _cmpxchg_with_success(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, success, pointer, expected, new = operands_of(instr, 5)
    return in_turn(
        _atomic_action("cmpxchg", result, pointer, [expected, new], decoder),
        integer_action(success, [result, expected], INTEGER_PREDICATES["eq"], decoder),
    )


def _filling(
    instr: MachineInstr, decoder: Decoder, content: Callable[[Wave, int, LaneSet], Words]
) -> WaveAction:
    """Stores to the first operand as many bytes as the third says, which may differ by lane."""
    space, read_address = _pointer(instr.operands[0], decoder)
    read_size = decoder.reader(instr.operands[2], layout_of(instr.operands[2], decoder).width)

    def run(wave: Wave) -> None:
        sizes: Array = np.broadcast_to(wave.defined(read_size(wave), "the size"), wave.size)
        for size in sorted(set(sizes[wave.lanes].tolist()) - {0}):
            if size > _MOST_COPIED_BYTES:
                raise LimitReached(f"one instruction writes at most {_MOST_COPIED_BYTES >> 10} KiB")
            lanes = wave.lanes & (sizes == size)
            words = content(wave, size, lanes)
            decoder.semantics.store(wave, space, read_address(wave), size, words, lanes)

    return run


def _memmove(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    (space, read), load = _pointer(instr.operands[1], decoder), decoder.semantics.load
    return _filling(
        instr, decoder, lambda wave, size, lanes: load(wave, space, read(wave), size, lanes)
    )


def _memset(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    read = decoder.reader(instr.operands[1], 8)
    return _filling(
        instr, decoder, lambda wave, size, lanes: packed([(read(wave), 8)] * 4) * ((size + 3) // 4)
    )


_NO_ATOMICRMW = ("rsub", "cmpxchg", "fcmpxchg", "mskor")

DECODERS: dict[str, InstrDecoder] = {
    **dict.fromkeys(_EXTENSIONS, _load),
    "G_STORE": _store,
    **{f"G_ATOMICRMW_{name.upper()}": _atomicrmw for name in ATOMICS if name not in _NO_ATOMICRMW},
    "G_ATOMIC_CMPXCHG": _cmpxchg,
    "G_ATOMIC_CMPXCHG_WITH_SUCCESS": _cmpxchg_with_success,
    "G_MEMCPY": _memmove,
    "G_MEMCPY_INLINE": _memmove,
    "G_MEMMOVE": _memmove,
    "G_MEMSET": _memset,
    "G_MEMSET_INLINE": _memset,
}
