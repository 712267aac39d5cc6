"""The intrinsics and G_AMDGPU_* opcodes that access memory. They mean what they are selected to.

Guarded by tests/execution/test_memory.py.
"""

import re
from collections.abc import Callable

from mir_analysis.backends.amdgcn.semantics.address_spaces import LOCAL
from mir_analysis.backends.amdgcn.semantics.memory import lds, transfers
from mir_analysis.backends.amdgcn.semantics.memory.descriptors import (
    BufferLocation,
    DescriptorReader,
)
from mir_analysis.backends.amdgcn.semantics.memory.locations import (
    AccessLocation,
    PointerLocation,
    read_zero,
    sum_reader,
)
from mir_analysis.backends.amdgcn.semantics.memory.scalar_loads import load_from_buffer
from mir_analysis.backends.amdgcn.semantics.memory.transfers import (
    ATOMIC_NAMES,
    DATA_TYPES,
    DataShape,
)
from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.execution.atomics import atomic_operation
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic.elements import layout_of, operands_of
from mir_analysis.execution.operation import Operation
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import with_bit_field
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

_NARROW = r"(_(?P<type>[US]?BYTE|[US]?SHORT))?"
_BUFFER = r"(?P<kind>raw|struct)(\.ptr)?(\.atomic)?\.buffer"
_ATOMICS = {
    **ATOMIC_NAMES,
    "FMIN_NUM": "fmin",
    "FMAX_NUM": "fmax",
}
_ATOMIC_IN_OPCODE = rf"(?P<atomic>{'|'.join(_ATOMICS)})"
_ATOMIC_IN_INTRINSIC = _ATOMIC_IN_OPCODE.lower().replace("?p", "?P").replace("_", r"\.")


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    name = intrinsic_name(instr) or instr.opcode
    if not re.search(r"buffer|atomic|lds|^ds\.|_LOAD_D16", name, re.IGNORECASE):
        return None
    for pattern, decode_it in _DECODERS.items():
        if found := re.fullmatch(pattern, name):
            return decode_it(instr, found, decoder)
    return None


def modelled() -> list[str]:
    """Regular expressions for whole opcodes, and for intrinsics without `llvm.amdgcn.`."""
    return [re.sub(r"\?P<\w+>", "", pattern) for pattern in _DECODERS]


# Buffers


def _buffer_intrinsic(instr: MachineInstr, found: re.Match[str], decoder: Decoder) -> WaveAction:
    """The operands end in the descriptor, any index, the offset, the scalar offset and flags."""
    values, has_index = _value_count(found), found["kind"] == "struct"
    operands = operands_of(instr, values + 4 + has_index)
    resource, *index, offset, scalar_offset, _ = operands[values:]
    location = _buffer_location(resource, index, offset, scalar_offset, 0, decoder)
    return _buffer_access(instr, found, operands[:values], location, decoder)


def _buffer_opcode(instr: MachineInstr, found: re.Match[str], decoder: Decoder) -> WaveAction:
    values = _value_count(found)
    operands = operands_of(instr, values + 7)
    resource, index, offset, scalar_offset, immediate, _, has_index = operands[values:]
    indices = [index] if decoder.number(has_index) else []
    location = _buffer_location(
        resource, indices, offset, scalar_offset, decoder.number(immediate), decoder
    )
    return _buffer_access(instr, found, operands[:values], location, decoder)


def _value_count(found: re.Match[str]) -> int:
    """How many results and data operands come before the descriptor."""
    if not found["atomic"]:
        return 1
    return 3 if found["atomic"].upper().endswith("CMPSWAP") else 2


def _buffer_location(
    resource: MachineOperand,
    index: list[MachineOperand],
    offset: MachineOperand,
    scalar_offset: MachineOperand,
    immediate: int,
    decoder: Decoder,
) -> BufferLocation:
    return BufferLocation(
        DescriptorReader(resource, decoder),
        decoder.reader(index[0]) if index else None,
        sum_reader([decoder.reader(offset)], immediate),
        decoder.reader(scalar_offset),
    )


def _buffer_access(
    instr: MachineInstr,
    found: re.Match[str],
    values: list[MachineOperand],
    location: AccessLocation,
    decoder: Decoder,
) -> WaveAction:
    if found["atomic"]:
        update = _update(found, values[0], decoder)
        # The new value comes before the expected one.
        inputs = [decoder.reader(each, update.result.width) for each in reversed(values[1:])]
        return transfers.atomic_action(instr, location, update, inputs, decoder)
    shape = _shape(found, values[0], decoder)
    if found["verb"].upper() == "LOAD":
        return transfers.load_action(instr, location, shape, decoder)
    return transfers.store_action(values[0], location, shape, decoder)


def _shape(found: re.Match[str], value: MachineOperand, decoder: Decoder) -> DataShape:
    if name := found.groupdict().get("type"):
        return DataShape(*DATA_TYPES[name])
    return DataShape((decoder.place(value).width + 7) // 8)


def _scalar_buffer_load(instr: MachineInstr, found: re.Match[str], decoder: Decoder) -> WaveAction:
    """With an offset that differs between lanes, it becomes a vector load."""
    result, resource, offset, _ = operands_of(instr, 4)
    descriptor, read_offset = DescriptorReader(resource, decoder), decoder.reader(offset)
    shape, write = _shape(found, result, decoder), decoder.words_writer(result)
    by_lane = BufferLocation(descriptor, None, read_offset, read_zero)

    def load(wave: Wave) -> None:
        position = read_offset(wave)
        if position.is_scalar:
            number = wave.number(position, "the offset")
            words = load_from_buffer(wave, descriptor, number, shape.size)
        else:
            words = by_lane.load(wave, shape.size)
        write(wave, shape.extended(words))

    return load


def _make_descriptor(instr: MachineInstr, _: re.Match[str], decoder: Decoder) -> WaveAction:
    result, *fields = operands_of(instr, 5)
    if decoder.place(result).width != 128 or decoder.target.has_feature("gfx1250-insts"):
        raise NotModelled("only the 128-bit descriptors of targets before gfx1250 are modelled")
    base, write = decoder.words_reader(fields[0]), decoder.words_writer(result)
    stride, records, flags = (decoder.reader(field) for field in fields[1:])

    def make(wave: Wave) -> None:
        low, high = base(wave)
        write(wave, [low, with_bit_field(high, 16, 16, stride(wave)), records(wave), flags(wave)])

    return make


# Pointers


def _pointer_location(
    pointer: MachineOperand, decoder: Decoder, offset: int = 0
) -> PointerLocation:
    type_ = decoder.function.registers[pointer.name].type if pointer.is_virtual else None
    if type_ is None or not type_.is_pointer_like:
        raise NotModelled(f"{pointer.text} is not a pointer")
    width = min(64, decoder.place(pointer).width)
    address = sum_reader([decoder.reader(pointer, width)], offset, width)
    return PointerLocation(type_.number, address)


def _update(found: re.Match[str], result: MachineOperand, decoder: Decoder) -> Operation:
    layout = layout_of(result, decoder)
    name = _ATOMICS[found["atomic"].upper().replace(".", "_")]
    is_packed = layout.length > 1 and layout.width == 16
    element = ("bf16" if layout.is_bfloat else "f16") if is_packed else ""
    return atomic_operation(name, layout.size, element)


def _pointer_atomic(instr: MachineInstr, found: re.Match[str], decoder: Decoder) -> WaveAction:
    """Any operands after the data give an ordering and a scope."""
    registers = [operand for operand in instr.operands if operand.is_register]
    if len(registers) < 3:
        raise NotModelled("it needs a result, a pointer and data")
    result, pointer, data = registers[:3]
    if found["atomic"] == "CMPXCHG":
        update = atomic_operation("cmpxchg", decoder.place(result).width)
    else:
        update = _update(found, result, decoder)
    inputs = transfers.packed_inputs(data, update, decoder)
    location = _pointer_location(pointer, decoder)
    return transfers.atomic_action(instr, location, update, inputs, decoder)


def _load_half(instr: MachineInstr, found: re.Match[str], decoder: Decoder) -> WaveAction:
    result, pointer, other = operands_of(instr, 3)
    shape, half = DataShape(*DATA_TYPES[found["type"] or "U16"]), 16 * (found["half"] == "HI")
    location, read_old = _pointer_location(pointer, decoder), decoder.reader(other)
    write = decoder.writer(result)

    def load(wave: Wave) -> None:
        loaded = shape.extended(location.load(wave, shape.size))[0]
        write(wave, with_bit_field(read_old(wave), half, 16, loaded))

    return load


# LDS


def _pointer_to_lds(instr: MachineInstr, _: re.Match[str], decoder: Decoder) -> WaveAction:
    pointer, base, size, immediate, _flags = operands_of(instr, 5)
    offset, shape = decoder.number(immediate), DataShape(decoder.number(size))
    source = _pointer_location(pointer, decoder, offset)
    return transfers.load_to_lds_action(source, shape, decoder.reader(base), offset, decoder)


def _buffer_to_lds(instr: MachineInstr, found: re.Match[str], decoder: Decoder) -> WaveAction:
    operands = operands_of(instr, 7 + (found["kind"] == "struct"))
    resource, base, size, *index, lane_offset, scalar_offset, immediate, _ = operands
    offset, shape = decoder.number(immediate), DataShape(decoder.number(size))
    source = _buffer_location(resource, index, lane_offset, scalar_offset, offset, decoder)
    return transfers.load_to_lds_action(source, shape, decoder.reader(base), offset, decoder)


def _counter(instr: MachineInstr, found: re.Match[str], decoder: Decoder) -> WaveAction:
    result, pointer, _ = operands_of(instr, 3)
    location = _pointer_location(pointer, decoder)
    if location.space != LOCAL:
        raise NotModelled("GDS is not modelled")
    return lds.counter_action(result, location.address, found[1] == "append", decoder)


def _transposing_load(instr: MachineInstr, found: re.Match[str], decoder: Decoder) -> WaveAction:
    result, pointer = operands_of(instr, 2)
    location = _pointer_location(pointer, decoder)
    return lds.transposing_action(result, location, int(found[1]), decoder)


_DECODERS: dict[str, Callable[[MachineInstr, re.Match[str], Decoder], WaveAction]] = {
    rf"{_BUFFER}\.((?P<verb>load|store)|atomic\.{_ATOMIC_IN_INTRINSIC})": _buffer_intrinsic,
    rf"G_AMDGPU_BUFFER_((?P<verb>LOAD|STORE){_NARROW}|ATOMIC_{_ATOMIC_IN_OPCODE})": _buffer_opcode,
    rf"s\.buffer\.load|G_AMDGPU_S_BUFFER_LOAD{_NARROW}": _scalar_buffer_load,
    r"make\.buffer\.rsrc": _make_descriptor,
    r"G_AMDGPU_ATOMIC_(?P<atomic>CMPXCHG|INC|DEC|FMIN|FMAX)": _pointer_atomic,
    rf"(ds|(global\.|flat\.)?atomic)\.{_ATOMIC_IN_INTRINSIC}": _pointer_atomic,
    r"G_AMDGPU_LOAD_D16_(?P<half>LO|HI)(_(?P<type>[IU]8))?": _load_half,
    r"(global\.load|load\.to)\.lds": _pointer_to_lds,
    rf"{_BUFFER}\.load\.lds": _buffer_to_lds,
    r"ds\.(append|consume)": _counter,
    r"ds\.read\.tr(4|8|16)\.b64": _transposing_load,
}
