"""Which lane and register holds each element of a matrix instruction's A, B and C.

An operand's elements are numbered lane by lane, and within a lane from its lowest bits. A product
does not depend on the order along K, so a layout need only give A and B the same order.
Guarded by tests/execution/test_matrix.py.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from mir_analysis.execution.values import Array

_MFMA_LANES = 64
_WMMA_SIZE = 16


class MatrixLayout(NamedTuple):
    """Element numbers, indexed by block, row and column. D is laid out as C is."""

    a: Array
    b: Array
    c: Array


def mfma_blocks(size: int, depth: int, per_lane: int) -> int:
    """How many independent products an MFMA makes, if each lane has `per_lane` elements of A."""
    return _MFMA_LANES * per_lane // (size * depth)


@cache
def mfma_layout(
    size: int,
    depth: int,
    per_lane: int,
    is_f64: bool = False,
    cbsz: int = 0,
    abid: int = 0,
    blgp: int = 0,
) -> MatrixLayout:
    """For `size` by `size` results. Each group of `2**cbsz` blocks shares the A of its `abid`."""
    blocks = mfma_blocks(size, depth, per_lane)
    block, outer, k = np.indices((blocks, size, depth))

    def lanes(of_block: Array) -> Array:
        lane: Array = (k // per_lane * blocks + of_block) * size + outer
        return lane

    a = lanes((block >> cbsz << cbsz) + abid) * per_lane + k % per_lane
    b = _permuted_by_blgp(lanes(block), blgp) * per_lane + k % per_lane
    return MatrixLayout(a, b.swapaxes(1, 2), _mfma_result(size, blocks, is_f64))


def _permuted_by_blgp(lane: Array, blgp: int) -> Array:
    """A half or a quarter of the lanes is broadcast, or all are rotated by a quarter."""
    quarters = [lane % 16 + 16 * quarter for quarter in range(4)]
    choices: list[Array] = [lane, lane % 32, lane % 32 + 32, (lane + 16) % 64, *quarters]
    return choices[blgp]


def _mfma_result(size: int, blocks: int, is_f64: bool) -> Array:
    """Strips of four rows, or of one for f64, fill the lanes and then the next registers."""
    block, row, column = np.indices((blocks, size, size))
    height = 1 if is_f64 else 4
    strip = row * blocks + block if is_f64 else (block * size + row) // height
    turn, lane = np.divmod(strip * size + column, _MFMA_LANES)
    numbers: Array = lane * (blocks * size * size // _MFMA_LANES) + turn * height + row % height
    return numbers


@cache
def replicated_wmma_layout(wave_size: int) -> MatrixLayout:
    """On gfx11 every 16 lanes have their own copy of A and B, and take turns at the rows of C."""
    groups = wave_size // _WMMA_SIZE
    rows = _WMMA_SIZE // groups
    inputs = np.arange(wave_size * _WMMA_SIZE).reshape(groups, _WMMA_SIZE, _WMMA_SIZE)
    a = np.stack([inputs[group, group::groups] for group in range(groups)])
    c = np.arange(wave_size * rows).reshape(groups, _WMMA_SIZE, rows)
    return MatrixLayout(a, inputs.swapaxes(1, 2), c.swapaxes(1, 2))


@cache
def split_wmma_layout(wave_size: int, depth: int, per_lane: int) -> MatrixLayout:
    """On gfx12 every 16 lanes have a part of K, and a run of the rows of C."""
    _, outer, k = np.indices((1, _WMMA_SIZE, depth))
    a = (k // per_lane * _WMMA_SIZE + outer) * per_lane + k % per_lane
    _, row, column = np.indices((1, _WMMA_SIZE, _WMMA_SIZE))
    rows = _WMMA_SIZE * _WMMA_SIZE // wave_size
    lane = row // 8 * 16 + row % 8 // rows * 32 + column
    return MatrixLayout(a, a.swapaxes(1, 2), lane * rows + row % rows)
