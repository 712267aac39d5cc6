"""The memory that a dispatch gives a kernel: its arguments, their buffers and the packet.

Guarded by tests/execution/test_dispatch.py.
"""

import re
import struct
from collections.abc import Iterator

import numpy as np

from mir_analysis.backends.amdgcn.conventions import KERNELS
from mir_analysis.backends.amdgcn.semantics import address_spaces as spaces
from mir_analysis.execution.arguments import ArgumentSlot, declared_slots, in_slots
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.ir_data import DataType, aligned
from mir_analysis.execution.launch import Dimensions, KernelArgument, RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.seeds import seeded_bytes, seeded_words
from mir_analysis.execution.stops import LimitReached, UnfitLaunch
from mir_analysis.execution.values import ones
from mir_analysis.ir.context import Context

KERNARG_SEGMENT, DISPATCH_PACKET, QUEUE = 0x10_0000_0000, 0x11_0000_0000, 0x12_0000_0000
_FIRST_BUFFER, _BETWEEN_BUFFERS = 0x100_0000_0000, 0x4_0000_0000
#: What the pointer of the nth argument is, in an address space with 32-bit pointers.
_SHORT_POINTER_STEPS = {
    spaces.REGION: 0x800,
    spaces.LOCAL: 0x800,
    spaces.PRIVATE: 0x800,
    spaces.CONSTANT_32BIT: 0x1000_0000,
}
#: Words 2 and 3 of a raw buffer descriptor with no bounds.
_UNBOUNDED = (0x3100_4000 << 32 | ones(32)) << 64
_MOST_ARGUMENT_BYTES = 1 << 16
_HIDDEN_BYTES = 256
_LARGEST_MADE_UP_INTEGER = 100


def is_kernel(context: Context, launch: RunLaunch) -> bool:
    if context.ir:
        return context.ir.calling_convention in KERNELS
    return bool(launch.args or context.header.machine_function_info.get("isEntryFunction").boolean)


def argument_slots(program: ExecutableModule, launch: RunLaunch) -> list[ArgumentSlot]:
    """Of the function that is run. With no IR, they follow from the sizes in the launch."""
    context = program.entry.function.context
    if not is_kernel(context, launch):
        return []
    if context.ir:
        return declared_slots(context, program.target, "amdgpu-hidden-argument")
    types = [_type_by_size(argument) for argument in launch.args]
    return in_slots([(f"%{index}", each, each.alignment) for index, each in enumerate(types)])


def add_arguments(execution: Execution, group_size: Dimensions, lds_size: int) -> int:
    """Fills the run's memory, and gives the address of the hidden arguments."""
    program, launch, memory = execution.program, execution.launch, execution.memory
    context, slots = program.entry.function.context, argument_slots(program, launch)
    _check_fit(slots, launch, program.entry.name)
    grid = [count * size for count, size in zip(launch.groups, group_size)]
    has_header = not re.search("amdhsa|amdpal|mesa3d", program.target.spec.triple)
    header = struct.pack("<9I", *launch.groups, *grid, *group_size) if has_header else b""
    explicit = bytearray(aligned(slots[-1].end if slots else 0, 4 if has_header else 8))
    undefined = bytearray(len(explicit))
    for position, slot in enumerate(slots):
        data = _argument_bytes(execution, position, slot)
        if data is None:
            undefined[slot.offset : slot.offset + slot.size] = b"\xff" * slot.size
        else:
            explicit[slot.offset : slot.offset + len(data)] = data
    # With no signature and no arguments, the segment is made up like any other memory.
    if context.ir or slots:
        content = header + explicit + _hidden_arguments(context, launch, group_size)
        region = memory.add("the kernel's arguments", KERNARG_SEGMENT, content, is_writable=False)
        region.undefined[len(header) : len(header) + len(undefined)] = list(undefined)
    fields = _rank(launch, group_size), *group_size, *grid, lds_size, KERNARG_SEGMENT
    packet = struct.pack("<2xH3H2x3I4xI8xQ16x", *fields)
    memory.add("the dispatch packet", DISPATCH_PACKET, packet, is_writable=False)
    queue = struct.pack("<64x2I", spaces.SHARED_APERTURE, spaces.PRIVATE_APERTURE)
    memory.add("the queue", QUEUE, queue, is_writable=False)
    return KERNARG_SEGMENT + len(header) + len(explicit)


def argument_values(execution: Execution) -> list[bytes | None]:
    launch, values = execution.launch, list[bytes | None]()
    for position, slot in enumerate(argument_slots(execution.program, launch)):
        given = launch.args[position] if position < len(launch.args) else None
        is_buffer = given is not None and given.is_buffer
        values.append(
            _pointer(slot.type, position)
            if is_buffer
            else _argument_bytes(execution, position, slot)
        )
    return values


def _type_by_size(argument: KernelArgument | None) -> DataType:
    if argument is None or argument.is_buffer:
        return DataType("ptr addrspace(1)", 8, 8, spaces.GLOBAL)
    size = len(argument.data)
    return DataType(f"i{8 * size}", size, min(8, size & -size) or 1)


def _check_fit(slots: list[ArgumentSlot], launch: RunLaunch, name: str) -> None:
    given = len(launch.args)
    if given > len(slots) or (given < len(slots) and launch.seed is None):
        raise UnfitLaunch(f"{name} has {len(slots)} kernel arguments, and the launch gives {given}")
    if slots and slots[-1].end > _MOST_ARGUMENT_BYTES:
        raise LimitReached(f"a kernel's arguments are limited to {_MOST_ARGUMENT_BYTES:,} bytes")
    for position, (slot, argument) in enumerate(zip(slots, launch.args)):
        what = f"argument {position} ({slot.type.name} {slot.name})"
        if argument is None:
            continue
        if not argument.is_buffer and len(argument.data) not in (slot.size, slot.type.stride):
            size = len(argument.data)
            raise UnfitLaunch(f"{what} has {slot.size} bytes, and the launch gives {size}")
        is_on_chip = slot.type.address_space in (spaces.REGION, spaces.LOCAL, spaces.PRIVATE)
        if argument.is_buffer and (is_on_chip or not (slot.is_pointer or slot.type.name == "i64")):
            raise UnfitLaunch(f"{what} cannot point to a buffer; give it a value")


def _argument_bytes(execution: Execution, position: int, slot: ArgumentSlot) -> bytes | None:
    launch = execution.launch
    argument = launch.args[position] if position < len(launch.args) else None
    if argument is None:
        return None if launch.seed is None else _made_up(slot.type, position, launch)
    if not argument.is_buffer:
        return argument.data
    pointer = _pointer(slot.type, position)
    address = int.from_bytes(pointer[:8], "little")
    region = execution.memory.add(f"argument {position}", address, argument.data, argument=position)
    region.undefined[: len(argument.undefined)] = np.frombuffer(argument.undefined, np.uint8)
    return pointer


def _pointer(of: DataType, position: int, offset: int = 0) -> bytes:
    """Pointers inside one argument, at these offsets, are apart too."""
    if of.size == 4:
        address = (position + 1) * _SHORT_POINTER_STEPS.get(of.address_space or 0, 0) + 64 * offset
        return (address & ones(32)).to_bytes(4, "little")
    address = _FIRST_BUFFER + position * _BETWEEN_BUFFERS + (offset << 22)
    is_descriptor = of.size > 8
    return (address | _UNBOUNDED if is_descriptor else address).to_bytes(of.size, "little")


def _made_up(of: DataType, position: int, launch: RunLaunch) -> bytes:
    """Unless the launch has `values`, numbers are small, so that a loop over one of them ends."""
    name, seed = f"argument {position}", launch.seed or 0
    data = bytearray(seeded_bytes(seed, name, np.arange(of.size), launch.values).tobytes())
    words = seeded_words(seed, name, np.arange(of.size)).tolist()
    for offset, scalar in _scalars(of, 0):
        word = words[offset]
        if scalar.address_space is not None:
            part = _pointer(scalar, position, offset)
        elif launch.values and scalar.name != "i1":
            continue
        elif scalar.is_float:
            part = scalar.float_bytes((word % 129 - 64) / 8)
        elif scalar.name.startswith("i"):
            small = (word % _LARGEST_MADE_UP_INTEGER + 1) & ones(int(scalar.name[1:]))
            part = small.to_bytes(scalar.size, "little")
        else:
            continue
        data[offset : offset + scalar.size] = part
    return bytes(data)


def _scalars(of: DataType, start: int) -> Iterator[tuple[int, DataType]]:
    if of.members and of.size:
        for offset, member in of.parts():
            yield from _scalars(member, start + offset)
    elif of.size:
        yield start, of


def _hidden_arguments(context: Context, launch: RunLaunch, group_size: Dimensions) -> bytes:
    """Before version 5 of the code object they start with the grid's offsets, which are zero."""
    hidden = bytearray(_HIDDEN_BYTES)
    text = context.module.text if context.module else ""
    version = re.search(r'_code_object_version", i32 (\d)', text)
    if int(version[1]) >= 5 if version else context.release >= 18:
        struct.pack_into("<3I3H", hidden, 0, *launch.groups, *group_size)
        struct.pack_into("<H", hidden, 64, _rank(launch, group_size))
        struct.pack_into("<I", hidden, 120, launch.dynamic_lds)
        apertures = spaces.PRIVATE_APERTURE, spaces.SHARED_APERTURE
        struct.pack_into("<2IQ", hidden, 192, *apertures, QUEUE)
    return bytes(hidden)


def _rank(launch: RunLaunch, group_size: Dimensions) -> int:
    """How many dimensions the grid has."""
    return max(
        (axis + 1 for axis in (1, 2) if launch.groups[axis] * group_size[axis] > 1), default=1
    )
