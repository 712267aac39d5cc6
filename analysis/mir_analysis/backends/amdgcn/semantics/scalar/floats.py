"""The scalar float instructions of gfx11.5 and gfx12, each by its twin in the vector ALU."""

from mir_analysis.backends.amdgcn.semantics.scalar.operations import ScalarOperation

_ARITHMETIC = "ADD SUB MUL MIN MAX MINIMUM MAXIMUM CEIL FLOOR TRUNC RNDNE"
_COMPARISONS = "LT EQ LE GT LG GE O U NGE NLG NGT NLE NEQ NLT"
_CONVERSIONS = "F32_I32 F32_U32 I32_F32 U32_F32 F16_F32 F32_F16"

VECTOR_TWINS = {
    **{f"S_{op}_F{w}": f"V_{op}_F{w}" for op in _ARITHMETIC.split() for w in (16, 32)},
    **{f"S_CMP_{op}_F{w}": f"V_CMP_{op}_F{w}" for op in _COMPARISONS.split() for w in (16, 32)},
    **{f"S_CVT_{types}": f"V_CVT_{types}" for types in _CONVERSIONS.split()},
    "S_CVT_HI_F32_F16": "V_CVT_F32_F16",
    "S_CVT_PK_RTZ_F16_F32": "V_CVT_PKRTZ_F16_F32",
    "S_FMAC_F16": "V_FMA_F16",
    "S_FMAC_F32": "V_FMA_F32",
    "S_FMAAK_F32": "V_FMA_F32",
    "S_FMAMK_F32": "V_FMA_F32",
}


def float_operation(opcode: str) -> ScalarOperation | None:
    if opcode not in VECTOR_TWINS:
        return None
    from mir_analysis.backends.amdgcn.semantics.vector import operation_named

    twin = operation_named(VECTOR_TWINS[opcode])
    if twin is None:
        return None
    return ScalarOperation(None, twin) if opcode.startswith("S_CMP_") else ScalarOperation(twin)
