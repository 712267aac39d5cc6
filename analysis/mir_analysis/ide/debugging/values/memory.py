"""Looking at a run's memory without disturbing it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mir_analysis.execution.memory import Memory
from mir_analysis.execution.wave import Wave

GLOBAL, LDS = "global", "lds"
#: What `global[…]` and `lds[…]` name.
WORD_BYTES = 4
MOST_BYTES_READ = 1 << 20


@dataclass(frozen=True)
class MemoryAddress:
    """`space` is `GLOBAL`, or `LDS` for that of the wave's work-group."""

    space: str
    offset: int

    def __str__(self) -> str:
        return f"{self.space}[{self.offset:#x}]"

    def memory_in(self, wave: Wave) -> Memory:
        return wave.execution.memory if self.space == GLOBAL else wave.group.shared_memory

    def plus(self, count: int) -> "MemoryAddress":
        return MemoryAddress(self.space, self.offset + count)


class BytesRead(NamedTuple):
    """`undefined` has each byte's undefined bits."""

    data: bytes
    undefined: bytes


def read_bytes(wave: Wave, address: MemoryAddress, count: int) -> BytesRead:
    """Fewer than `count` if the memory ends before."""
    memory, start = address.memory_in(wave), address.offset
    if memory.seed is not None:
        end = 1 << 64
    else:
        region = memory.region_at(start)
        end = region.end if region else start
    count = min(count, end - start, MOST_BYTES_READ)
    if count <= 0 or start < 0:
        return BytesRead(b"", b"")
    rows = memory.load(np.zeros(1, np.intp), np.array([start], np.uint64), count)
    return BytesRead(rows.data.tobytes(), rows.undefined.tobytes())


def defined_bytes(wave: Wave, address: MemoryAddress, count: int) -> tuple[bytes, int]:
    """The bytes up to the first that is undefined or missing, and how many such bytes follow."""
    data, undefined = read_bytes(wave, address, count)
    rest = undefined.lstrip(b"\0")
    known = data[: len(data) - len(rest)]
    next_defined = rest.find(b"\0")
    return known, next_defined if next_defined >= 0 else min(count, MOST_BYTES_READ) - len(known)
