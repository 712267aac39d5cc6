"""Finds the operation of a base opcode. Many opcodes are other names for the same one."""

from mir_analysis.backends.amdgcn.semantics.vector.compares import COMPARES
from mir_analysis.backends.amdgcn.semantics.vector.float_operations import FLOAT_OPERATIONS
from mir_analysis.backends.amdgcn.semantics.vector.integer_operations import INTEGER_OPERATIONS
from mir_analysis.execution.operation import Operation

#: Opcodes that compute what another does, and differ only in their operands or in a carry.
_SAME_AS = {
    "V_ADD_CO_U32": "V_ADD_U32",
    "V_SUB_CO_U32": "V_SUB_U32",
    "V_SUBREV_CO_U32": "V_SUBREV_U32",
    "V_ADD_NC_U16": "V_ADD_U16",
    "V_SUB_NC_U16": "V_SUB_U16",
    "V_ADD_U64_PSEUDO": "V_ADD_U64",
    "V_SUB_U64_PSEUDO": "V_SUB_U64",
    "V_MUL_U64": "V_MUL_LO_U64",
    "V_MAD_NC_U64_U32": "V_MAD_U64_U32",
    "V_MAD_NC_I64_I32": "V_MAD_I64_I32",
    "V_MAX_BF16_PSEUDO": "V_MAX_NUM_BF16",
    "V_MAC_LEGACY_F32": "V_MAD_LEGACY_F32",
    "V_FMAC_LEGACY_F32": "V_FMA_LEGACY_F32",
    **{
        f"V_{form}_{kind}": f"V_MAD_{kind}"
        for form in ("MAC", "MADAK", "MADMK")
        for kind in ("F16", "F32")
    },
    **{
        f"V_FMA{form}_{kind}": f"V_FMA_{kind}"
        for form in ("C", "AK", "MK")
        for kind in ("F16", "F32", "F64")
    },
    **{
        f"V_DOT{count}C_{kinds}": f"V_DOT{count}_{kinds}"
        for count, kinds in (
            (2, "F32_F16"),
            (2, "F32_BF16"),
            (2, "I32_I16"),
            (4, "I32_I8"),
            (8, "I32_I4"),
        )
    },
    **{
        f"V_S_{name}_{kind}": f"V_{name}_{kind}"
        for name in ("EXP", "LOG", "RCP", "RSQ", "SQRT")
        for kind in ("F16", "F32")
    },
}
_TABLED = INTEGER_OPERATIONS | COMPARES | FLOAT_OPERATIONS
_OPERATIONS = {name: _TABLED[same] for name, same in _SAME_AS.items() if same in _TABLED} | _TABLED


def operation_named(base: str) -> Operation | None:
    """`base` is an opcode without its encoding, such as V_ADD_U32."""
    return _OPERATIONS.get(base)


def operation_names() -> list[str]:
    return list(_OPERATIONS)
