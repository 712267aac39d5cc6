"""The SMFMAC instructions of gfx942. A has two of every four elements, and an index for each."""

import re
from collections.abc import Sequence

import numpy as np

from mir_analysis.backends.amdgcn.semantics.matrix import product
from mir_analysis.backends.amdgcn.semantics.matrix.elements import MatrixElement, matrix_element
from mir_analysis.backends.amdgcn.semantics.matrix.layouts import mfma_layout
from mir_analysis.backends.amdgcn.semantics.matrix.product import MatrixValue, matrix_operand
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.operands import MachineOperand

SPARSE_NAME = re.compile(
    r"smfmac_(?P<result>f32|i32)_(?P<size>16|32)x(?P=size)x(?P<depth>[1-9]\d{0,2})_"
    r"(?P<a>b?f16|i8|fp8|bf8)(_(?P<b>fp8|bf8))?"
)
#: In the order of the intrinsic's operands.
SPARSE_OPERANDS = ("vdst", "src0", "src1", "src2", "idx", "cbsz", "abid")

_INDEX = MatrixElement(2, np.uint8)


def decode_sparse(
    name: re.Match[str], operands: Sequence[MachineOperand], decoder: Decoder
) -> WaveAction:
    if len(operands) != len(SPARSE_OPERANDS):
        raise NotModelled("it does not have the operands of an SMFMAC")
    result, a, b, c, indices, cbsz, abid = operands
    kinds = name["a"], name["b"] or name["a"], name["result"]
    of_a, of_b, of_c = (matrix_element(kind, decoder.target) for kind in kinds)
    size, depth, per_lane = int(name["size"]), int(name["depth"]), 64 // of_a.width
    if size * depth != 128 * per_lane or decoder.wave_size != 64:
        raise NotModelled("only the sparse shapes of gfx942 are modelled")
    dense = mfma_layout(size, depth, 2 * per_lane)
    # Each row of A picks its own rows of B, so each is taken as a block of its own.
    kept = mfma_layout(size, depth // 2, per_lane).a.swapaxes(0, 1)
    index_set = 0 if decoder.number(cbsz) & 3 else decoder.number(abid) % (16 // per_lane)
    index_layout = kept // per_lane * 16 + index_set * per_lane + kept % per_lane
    read_indices = matrix_operand(indices, _INDEX, index_layout.swapaxes(1, 2), 1, decoder)
    read_b = matrix_operand(b, of_b, dense.b[0], 4, decoder)
    first_of_four = np.arange(depth // 2) // 2 * 4

    def picked_rows(wave: Wave) -> MatrixValue:
        index, whole = read_indices(wave), read_b(wave)
        rows = first_of_four + index.numbers[:, :, 0]
        if whole.is_undefined is None:
            return MatrixValue(whole.numbers[rows], index.is_undefined)
        is_unknown = False if index.is_undefined is None else index.is_undefined
        return MatrixValue(whole.numbers[rows], whole.is_undefined[rows] | is_unknown)

    compute = product.product(
        matrix_operand(a, of_a, kept, 2, decoder),
        picked_rows,
        matrix_operand(c, of_c, dense.c.swapaxes(0, 1), size * size // 64, decoder),
        product.wrapping if name["a"] == "i8" else product.rounded_once,
    )
    return product.writing_all_lanes(result, compute, decoder)
