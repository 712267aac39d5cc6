"""Private memory for made-up inputs, where a pointer that a function is given can be anything."""

import numpy as np

from mir_analysis.execution.memory import MOST_PRIVATE_BYTES, ByteRows, LaneMemory, Memory
from mir_analysis.execution.values import Array


class OpenLaneMemory(LaneMemory):
    """The stack starts undefined, but for `arguments`.

    `beyond` makes up the bytes past the stack. Its addresses have the lane in their high half.
    """

    def __init__(self, wave_size: int, beyond: Memory, arguments: range) -> None:
        super().__init__(wave_size)
        self.beyond = beyond
        if arguments and arguments.stop <= MOST_PRIVATE_BYTES:
            lanes, starts = np.arange(wave_size), np.full(wave_size, arguments.start, np.uint64)
            rows = self.beyond.load(lanes, _with_lanes(lanes, starts), len(arguments))
            self.store(lanes, starts, rows)

    def load(self, lanes: Array, addresses: Array, size: int) -> ByteRows:
        near = addresses <= MOST_PRIVATE_BYTES - size
        if near.all():
            return super().load(lanes, addresses, size)
        rows = self.beyond.load(lanes, _with_lanes(lanes, addresses), size)
        if near.any():
            rows.data[near], rows.undefined[near] = super().load(lanes[near], addresses[near], size)
        return rows

    def store(self, lanes: Array, addresses: Array, rows: ByteRows) -> None:
        near = addresses <= MOST_PRIVATE_BYTES - rows.data.shape[1]
        if near.any():
            super().store(lanes[near], addresses[near], _of_lanes(rows, near))
        if not near.all():
            far = ~near
            self.beyond.store(lanes[far], _with_lanes(lanes, addresses)[far], _of_lanes(rows, far))


def _with_lanes(lanes: Array, addresses: Array) -> Array:
    combined: Array = lanes.astype(np.uint64) << 32 | addresses
    return combined


def _of_lanes(rows: ByteRows, chosen: Array) -> ByteRows:
    return ByteRows(rows.data[chosen], rows.undefined[chosen])
