"""Instructions that do one operation on both halves of their sources, and the mixed FMAs."""

from mir_analysis.backends.amdgcn.constants import is_inline_constant
from mir_analysis.backends.amdgcn.encoding import ABS, NEG, OP_SEL, OP_SEL_HI, VOP3P
from mir_analysis.backends.amdgcn.semantics.vector.computation import (
    VectorResult,
    applied,
    modified_result,
)
from mir_analysis.backends.amdgcn.semantics.vector.instruction import VectorInstr
from mir_analysis.backends.amdgcn.semantics.vector.operations import operation_named
from mir_analysis.backends.amdgcn.semantics.vector.sources import (
    element_reader,
    field_reader,
    with_sign,
)
from mir_analysis.execution.operation import operation
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import joined, with_bit_field
from mir_analysis.syntax.nodes import Kind

_SOURCES = ("src0", "src1", "src2")
#: For each packed opcode, the opcode for one half.
_HALVES = {
    f"V_PK_{name}_{kind}": f"V_{name}_{kind}"
    for kinds, names in {
        "U16 I16": "ADD SUB MAD MIN MAX MIN3 MAX3",
        "U16": "MUL_LO",
        "I16": "ASHRREV",
        "B16": "LSHLREV LSHRREV",
        "F16 F32": "ADD MUL FMA",
        "F16": "MIN MAX MIN3_NUM MAX3_NUM MINIMUM MAXIMUM MINIMUM3 MAXIMUM3",
        "BF16": "ADD MUL FMA MIN_NUM MAX_NUM",
    }.items()
    for kind in kinds.split()
    for name in names.split()
}
#: For each mixed opcode its 32-bit operation, its type for 16-bit sources, and that of its result.
_MIXED = {
    "V_FMA_MIX_F32": ("V_FMA_F32", "f16", "f32"),
    "V_MAD_MIX_F32": ("V_MAD_F32", "f16", "f32"),
    "V_FMA_MIX_F32_BF16": ("V_FMA_F32", "bf16", "f32"),
    **{f"V_FMA_MIX{half}_F16": ("V_FMA_F32", "f16", "f16") for half in ("", "LO", "HI")},
    **{f"V_MAD_MIX{half}_F16": ("V_MAD_F32", "f16", "f16") for half in ("LO", "HI")},
    **{f"V_FMA_MIX{half}_BF16": ("V_FMA_F32", "bf16", "bf16") for half in ("", "LO", "HI")},
}


def opcodes() -> list[str]:
    regular = (name for name in _HALVES if operation_named(_HALVES[name]))
    return ["V_PK_MOV_B32", "V_PK_FMAC_F16", *_MIXED, *regular]


def computation(vector: VectorInstr) -> VectorResult | None:
    if vector.base == "V_PK_FMAC_F16":
        return _packed_accumulate(vector)
    if not vector.desc.ts_flags & VOP3P:
        return None
    if vector.base == "V_PK_MOV_B32":
        return _packed_move(vector)
    return _mixed(vector) if vector.base in _MIXED else _on_both_halves(vector)


def _on_both_halves(vector: VectorInstr) -> VectorResult | None:
    base = operation_named(_HALVES.get(vector.base, ""))
    if base is None:
        return None
    names, width = _SOURCES[: len(base.inputs)], base.result.width
    if not base.result.is_float and any(vector.modifiers(name) & (NEG | ABS) for name in names):
        raise NotModelled("neg_lo and neg_hi are not modelled for integers")

    def half(is_high: bool) -> ValueReader:
        readers = [element_reader(vector, name, width, is_high) for name in names]
        return modified_result(vector, base, readers).compute

    low, high = half(is_high=False), half(is_high=True)
    if width == 32:
        return VectorResult(lambda wave: joined(low(wave), high(wave)), 64)
    return VectorResult(lambda wave: with_bit_field(low(wave), 16, 16, high(wave)), 32)


def _packed_accumulate(vector: VectorInstr) -> VectorResult | None:
    """It adds to its destination, which some releases do not list as a source."""
    base = operation_named("V_FMA_F16")
    if base is None:
        return None
    has_modifiers = any(map(vector.modifiers, _SOURCES)) or any(
        map(vector.field, ("clamp", "omod", "op_sel"))
    )
    if has_modifiers or "dst_sel" in vector.operands:
        raise NotModelled("modifiers and SDWA are not modelled for this opcode")
    names = ("src0", "src1", "src2" if "src2" in vector.operands else "vdst")
    low, high = (
        applied(base, [field_reader(vector.reader(name, 32), offset, 16) for name in names])
        for offset in (0, 16)
    )
    return VectorResult(lambda wave: with_bit_field(low(wave), 16, 16, high(wave)), 32)


def _packed_move(vector: VectorInstr) -> VectorResult:
    """Each half comes from its own source, and `op_sel` alone chooses the word."""
    low, high = (element_reader(vector, name, 32, is_high=False) for name in _SOURCES[:2])
    return VectorResult(lambda wave: joined(low(wave), high(wave)), 64)


def _mixed(vector: VectorInstr) -> VectorResult | None:
    name, narrow, result = _MIXED[vector.base]
    base = operation_named(name)
    if base is None:
        return None
    wide = applied(base, [_mixed_source(vector, source, narrow) for source in _SOURCES])
    return modified_result(vector, operation(f"f32 -> {result}", lambda x: x), [wide])


def _mixed_source(vector: VectorInstr, name: str, narrow: str) -> ValueReader:
    """`op_sel_hi` says that the source has 16 bits, and then `op_sel` says which."""
    modifiers = vector.modifiers(name)
    if not modifiers & OP_SEL_HI and not _is_narrow_float_constant(vector, name):
        return with_sign(vector.reader(name, 32), 32, modifiers)
    offset = 16 if modifiers & OP_SEL and modifiers & OP_SEL_HI else 0
    half = field_reader(vector.reader(name, 32), offset, 16)
    return applied(operation(f"{narrow} -> f32", lambda x: x), [with_sign(half, 16, modifiers)])


def _is_narrow_float_constant(vector: VectorInstr, name: str) -> bool:
    """MIR gives an inline constant such as 1.0 in 16 bits, even where 32 are read."""
    operand, position = vector.operand(name), vector.desc.operand_index(name)
    if operand.kind is not Kind.IMMEDIATE or position is None:
        return False
    number, expected = vector.decoder.number(operand), vector.desc.operands[position]
    return 64 < number < 1 << 16 and is_inline_constant(vector.decoder.target, expected, number)
