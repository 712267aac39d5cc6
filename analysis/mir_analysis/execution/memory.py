"""Memory as bytes, each with a mask of its undefined bits.

An access is made for several lanes at once. Its bytes are an array with a row for each lane.
Guarded by tests/execution/test_memory.py.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from mir_analysis.execution.seeds import seeded_bytes
from mir_analysis.execution.stops import LimitReached, RunFault
from mir_analysis.execution.values import Array, Value, Words, tabulated

MOST_BYTES = 256 << 20
MOST_SCATTERED_BYTES = 2 << 20
MOST_PRIVATE_BYTES = 256 << 10


class ByteRows(NamedTuple):
    data: Array
    undefined: Array


class AddressSpace(Protocol):
    """`lanes` has the numbers of the lanes that take part, and `addresses` a uint64 for each."""

    def load(self, lanes: Array, addresses: Array, size: int) -> ByteRows: ...

    def store(self, lanes: Array, addresses: Array, rows: ByteRows) -> None:
        """Where lanes write the same byte, the last one wins."""


class WaveAccess(NamedTuple):
    """An atomic both loads and stores."""

    memory: AddressSpace
    lanes: Array
    addresses: Array
    size: int
    loads: bool
    stores: bool


@dataclass(frozen=True, eq=False)
class MemoryRegion:
    """`argument` is the position of the kernel argument whose buffer this is."""

    name: str
    start: int
    data: Array
    undefined: Array
    is_writable: bool = True
    argument: int | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.data)


class Memory:
    """Some regions. With a `seed`, all other addresses hold made-up bytes and can be written."""

    def __init__(
        self,
        name: str,
        seed: int | None,
        values: tuple[int, ...] = (),
        most_scattered: int = MOST_SCATTERED_BYTES,
    ) -> None:
        self._most_scattered = most_scattered
        self.name = name
        self.seed = seed
        self.values = values
        self.regions: list[MemoryRegion] = []
        self.stored_to: set[MemoryRegion] = set()
        #: While a debugger keeps a list here, each store adds its lanes, addresses and size.
        self.stores: list[tuple[Array, Array, int]] | None = None
        #: While a list is kept here, `load_once` adds its address and size.
        self.scalar_loads: list[tuple[int, int]] | None = None
        #: What was written outside the regions: by address, a byte and its undefined bits.
        self.scattered: dict[int, tuple[int, int]] = {}

    def add(
        self,
        name: str,
        start: int,
        content: bytes | int,
        is_writable: bool = True,
        argument: int | None = None,
    ) -> MemoryRegion:
        """`content` is the bytes, or the size of a region that starts undefined or made up."""
        size = content if isinstance(content, int) else len(content)
        if size + sum(len(region.data) for region in self.regions) > MOST_BYTES:
            raise LimitReached(f"{self.name} is limited to {MOST_BYTES >> 20} MiB")
        undefined = np.zeros(size, np.uint8)
        if not isinstance(content, int):
            data = np.frombuffer(content, np.uint8).copy()
        elif self.seed is None:
            data, undefined = undefined, np.full(size, 0xFF, np.uint8)
        else:
            made_up = partial(seeded_bytes, self.seed, self.name, values=self.values)
            data = tabulated(size, np.uint8, lambda offsets: made_up(start + offsets))
        region = MemoryRegion(name, start, data, undefined, is_writable, argument)
        self.regions.append(region)
        return region

    def region_at(self, address: int) -> MemoryRegion | None:
        for region in self.regions:
            if 0 <= address - region.start < len(region.data):
                return region
        return None

    def load_once(self, lane: int, address: int, size: int) -> list[Value]:
        """A load that is the same for the whole wave, as scalar words. A fault names `lane`."""
        if self.scalar_loads is not None:
            self.scalar_loads.append((address, size))
        region = self.region_at(address)
        if region and address + size <= region.end and size % 4 == 0:
            span = slice(address - region.start, address - region.start + size)
            if not np.count_nonzero(region.undefined[span]):
                return [Value(bits) for bits in region.data[span].copy().view(np.uint32)[:, None]]
        rows = self.load(np.array([lane]), np.array([address], np.uint64), size)
        return words_from(rows, np.zeros(1, np.intp), 1)

    def load(self, lanes: Array, addresses: Array, size: int) -> ByteRows:
        if found := self._in_one_region(addresses, size):
            region, offsets = found
            return ByteRows(
                _windows(region.data, size)[offsets], _windows(region.undefined, size)[offsets]
            )
        each = addresses[:, None] + np.arange(size, dtype=np.uint64)
        data = seeded_bytes(self.seed or 0, self.name, each, self.values)
        undefined = np.zeros_like(data)
        parts, outside = self._split(each)
        if self.seed is None:
            self._refuse(lanes, each, outside & ~_padding(addresses, outside), "load")
            undefined[outside] = 0xFF
        for region, inside, offsets in parts:
            data[inside], undefined[inside] = region.data[offsets], region.undefined[offsets]
        if self.scattered and outside.any():
            pairs = zip(each[outside].tolist(), data[outside].tolist())
            known = [self.scattered.get(address) or (byte, 0) for address, byte in pairs]
            data[outside], undefined[outside] = np.array(known, np.uint8).T
        return ByteRows(data, undefined)

    def store(self, lanes: Array, addresses: Array, rows: ByteRows) -> None:
        size = rows.data.shape[1]
        if self.stores is not None:
            self.stores.append((lanes, addresses, size))
        found = self._in_one_region(addresses, size)
        if found and found[0].is_writable:
            region, offsets = found
            self.stored_to.add(region)
            _windows(region.data, size)[offsets] = rows.data
            _windows(region.undefined, size)[offsets] = rows.undefined
            return
        each = addresses[:, None] + np.arange(size, dtype=np.uint64)
        parts, outside = self._split(each)
        if self.seed is None:
            self._refuse(lanes, each, outside, "store")
        for region, inside, offsets in parts:
            if not region.is_writable:
                lane = lanes[inside.any(axis=1).argmax()]
                raise RunFault(f"lane {lane} stores to {region.name}, which is read-only")
            self.stored_to.add(region)
            region.data[offsets] = rows.data[inside]
            region.undefined[offsets] = rows.undefined[inside]
        written = zip(rows.data[outside].tolist(), rows.undefined[outside].tolist())
        self.scattered.update(zip(each[outside].tolist(), written))
        if len(self.scattered) > self._most_scattered:
            amount = f"{self._most_scattered >> 10:,} KiB of {self.name}"
            raise LimitReached(f"over {amount} are written outside buffers")

    def _in_one_region(self, addresses: Array, size: int) -> tuple[MemoryRegion, Array] | None:
        region = self.region_at(int(addresses[0]))
        if region is None:
            return None
        offsets = addresses - np.uint64(region.start)
        if int(offsets[offsets.argmax()]) + size > len(region.data):
            return None
        return region, offsets.view(np.int64)

    def _split(self, each: Array) -> tuple[list[tuple[MemoryRegion, Array, Array]], Array]:
        """For each region the bytes that are in it and their offsets; and the bytes in none."""
        parts, outside = [], np.ones(each.shape, np.bool_)
        for region in self.regions:
            inside = (each >= region.start) & (each < region.end)
            if inside.any():
                parts.append((region, inside, each[inside] - np.uint64(region.start)))
                outside &= ~inside
        return parts, outside

    def _refuse(self, lanes: Array, each: Array, outside: Array, verb: str) -> None:
        if outside.any():
            row = outside.any(axis=1).argmax()
            address = int(each[row, 0])
            access = f"lane {lanes[row]} {verb}s {each.shape[1]} bytes at {address:#x}"
            raise RunFault(f"{access}, {self._whereabouts(address)}")

    def _whereabouts(self, address: int) -> str:
        near = [each for each in self.regions if -(1 << 24) < address - each.start < 1 << 31]
        if not near:
            return f"outside all that there is in {self.name}"
        region = min(near, key=lambda each: abs(address - each.start))
        return (
            f"offset {address - region.start} of {region.name}, which has {len(region.data)} bytes"
        )


def _windows(octets: Array, size: int) -> Array:
    """A view in which row i of the last axis is the `size` bytes from byte i."""
    shape = (*octets.shape[:-1], octets.shape[-1] - size + 1, size)
    return np.ndarray(shape, np.uint8, octets, 0, (*octets.strides, 1))


def _padding(addresses: Array, outside: Array) -> Array:
    """Which bytes of a load share an aligned block with a byte that exists.

    A compiler may widen a load up to its alignment, as that cannot reach another page.
    """
    size = outside.shape[1]
    capped = addresses | 1 << (size - 1).bit_length()
    alignment = (capped & -capped).astype(np.intp)[:, None]
    block_starts = np.arange(size) // alignment * alignment
    padding: Array = ~np.take_along_axis(outside, block_starts, axis=1)
    return padding


class LaneMemory:
    """Private memory: each lane has addresses of its own. It starts undefined, and grows."""

    def __init__(self, wave_size: int) -> None:
        self.data = np.zeros((wave_size, 0), np.uint8)
        self.undefined = np.zeros((wave_size, 0), np.uint8)

    def load(self, lanes: Array, addresses: Array, size: int) -> ByteRows:
        index = self._index(lanes, addresses, size)
        return ByteRows(_windows(self.data, size)[index], _windows(self.undefined, size)[index])

    def store(self, lanes: Array, addresses: Array, rows: ByteRows) -> None:
        size = rows.data.shape[1]
        index = self._index(lanes, addresses, size)
        _windows(self.data, size)[index], _windows(self.undefined, size)[index] = rows

    def _index(self, lanes: Array, addresses: Array, size: int) -> tuple[Array, Array]:
        highest = int(addresses[addresses.argmax()])
        if highest + size > MOST_PRIVATE_BYTES:
            lane = lanes[addresses.argmax()]
            raise RunFault(f"lane {lane} accesses {highest:#x}, outside its private memory")
        if highest + size > self.data.shape[1]:
            new_size = min(2 * (highest + size), MOST_PRIVATE_BYTES)
            growth = (0, 0), (0, new_size - self.data.shape[1])
            self.data = np.pad(self.data, growth)
            self.undefined = np.pad(self.undefined, growth, constant_values=0xFF)
        return lanes, addresses.view(np.int64)


def rows_of(words: Words, size: int, lanes: Array) -> ByteRows:
    """The first `size` bytes that these lanes have."""
    data, undefined = np.zeros((2, len(lanes), max(len(words), (size + 3) // 4)), np.uint32)
    for column, (bits, mask) in enumerate(words):
        data[:, column] = bits[lanes] if len(bits) > len(lanes) else bits
        if mask is not None:
            undefined[:, column] = mask[lanes] if len(mask) > len(lanes) else mask
    if 4 * len(words) < size:
        undefined[:, len(words) :] = 0xFFFF_FFFF
    return ByteRows(data.view(np.uint8)[:, :size], undefined.view(np.uint8)[:, :size])


def words_from(rows: ByteRows, lanes: Array, length: int) -> list[Value]:
    """Words over `length` lanes, which are zero in other lanes and above the last byte."""
    size = rows.data.shape[1]

    def columns(octets: Array) -> Array:
        if size % 4 or len(lanes) < length:
            padded = np.zeros((length, (size + 3) // 4 * 4), np.uint8)
            padded[lanes, :size] = octets
            octets = padded
        return np.ascontiguousarray(octets.view(np.uint32).T)

    if not np.count_nonzero(rows.undefined):
        return [Value(bits) for bits in columns(rows.data)]
    pairs = zip(columns(rows.data), columns(rows.undefined))
    return [Value(bits, mask if np.count_nonzero(mask) else None) for bits, mask in pairs]
