"""The dense MFMA instructions of gfx908 to gfx950."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mir_analysis.backends.amdgcn.semantics.matrix import product
from mir_analysis.backends.amdgcn.semantics.matrix.elements import matrix_element
from mir_analysis.backends.amdgcn.semantics.matrix.layouts import mfma_blocks, mfma_layout
from mir_analysis.backends.amdgcn.semantics.matrix.product import matrix_operand
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.target.tables import Target

MFMA_NAME = re.compile(
    r"mfma_(?P<result>f32|f64|i32)_(?P<size>4|16|32)x(?P=size)x(?P<depth>[1-9]\d{0,2})_?"
    r"(?P<a>x?f32|f64|b?f16|i8|fp8|bf8)(_(?P<b>fp8|bf8))?(?![a-z\d])"
)
#: The bits of an f32 that an xf32 keeps.
_XF32_BITS = 0xFFFFE000


def decode_mfma(
    name: re.Match[str], operands: Sequence[MachineOperand], decoder: Decoder
) -> WaveAction:
    """An instruction and its intrinsic have the same operands."""
    if len(operands) != 7:
        raise NotModelled("it does not have the operands of an MFMA")
    result, a, b, c, *controls = operands
    cbsz, abid, blgp = (decoder.number(control) for control in controls)
    kinds = name["a"], name["b"] or name["a"], name["result"]
    of_a, of_b, of_c = (matrix_element(kind, decoder.target) for kind in kinds)
    size, depth, is_f64 = int(name["size"]), int(name["depth"]), name["a"] == "f64"
    count = product.register_count(a, decoder)
    per_lane = 32 * count // of_a.width
    blocks = mfma_blocks(size, depth, per_lane)
    result_count = blocks * size * size * of_c.width // (32 * 64)
    if decoder.wave_size != 64 or product.register_count(result, decoder) != result_count:
        raise NotModelled("its registers do not fit its shape")

    negated = 0
    if is_f64:
        # There is no broadcast. From gfx942 on, the bits of blgp negate A, B and C.
        negated = blgp if decoder.target.has_feature("gfx940-insts") else 0
        cbsz = abid = blgp = 0
    if not (0 <= cbsz < blocks.bit_length() and 0 <= blgp < 8):
        raise NotModelled(f"cbsz {cbsz} with blgp {blgp} has no meaning for this shape")
    if cbsz and not 0 <= abid < 1 << cbsz:
        raise NotModelled(f"abid {abid} is not among the {1 << cbsz} blocks that cbsz groups")
    layout = mfma_layout(size, depth, per_lane, is_f64, cbsz, abid if cbsz else 0, blgp)

    kept = _XF32_BITS if name["a"] == "xf32" else 0xFFFFFFFF
    arithmetic = _arithmetic(name["a"], decoder.target)
    compute = product.product(
        replace(matrix_operand(a, of_a, layout.a, count, decoder), kept=kept),
        replace(matrix_operand(b, of_b, layout.b, count, decoder), kept=kept),
        matrix_operand(c, of_c, layout.c, result_count, decoder),
        _negating(arithmetic, negated) if negated else arithmetic,
    )
    return product.writing_all_lanes(result, compute, decoder)


def _arithmetic(kind: str, target: Target) -> product.Arithmetic:
    if kind == "i8":
        return product.wrapping
    if kind in ("f32", "f64"):
        return product.fused_in_turn
    is_gfx90a = target.has_feature("gfx90a-insts") and not target.has_feature("gfx940-insts")
    return product.without_denormals if is_gfx90a else product.rounded_once


def _negating(arithmetic: product.Arithmetic, which: int) -> product.Arithmetic:
    return lambda a, b, c: arithmetic(
        -a if which & 1 else a, -b if which & 2 else b, -c if which & 4 else c
    )
