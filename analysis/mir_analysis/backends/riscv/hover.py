"""What RISC-V's vtype, its rounding modes and the last operands of its vector pseudos mean."""

from dataclasses import replace

from mir_analysis.ide.hovering.operands import HoveredOperand
from mir_analysis.ide.markdown import code

_LMULS = {0: "m1", 1: "m2", 2: "m4", 3: "m8", 5: "mf8", 6: "mf4", 7: "mf2"}
_FLOAT_ROUNDING = {
    0: ("rne", "to nearest, ties to even"),
    1: ("rtz", "towards zero"),
    2: ("rdn", "down"),
    3: ("rup", "up"),
    4: ("rmm", "to nearest, ties away from zero"),
    7: ("dyn", "as `$frm` says"),
}
_FIXED_POINT_ROUNDING = {
    0: ("rnu", "to nearest, ties up"),
    1: ("rne", "to nearest, ties to even"),
    2: ("rdn", "down"),
    3: ("rod", "to odd"),
}
_AVL = ("PseudoVSE32_V_M1", 2)


def describe_operand(operand: HoveredOperand) -> str | None:
    value = operand.value
    # The vector pseudos gained operands from release to release, so a short line may be an old one.
    if value is None or len(operand.operands) < len(operand.opcode.operands):
        return None
    if operand.has_type_of("PseudoVSETVLI", 2) or operand.has_type_of("PseudoVSETIVLI", 2):
        return _vtype(value)
    if operand.has_type_of(*_AVL):
        return _vector_length(value)
    if operand.has_type_of("PseudoVSE32_V_M1", -1) or _is_untyped_after_avl(operand, 1):
        return _element_width(value)
    if operand.has_type_of("PseudoVMAND_MM_B8", -1):
        return _element_width(value)
    if operand.has_type_of("PseudoVADD_VV_M1_MASK", -1) or _is_untyped_after_avl(operand, 2):
        return _policy(value)
    if operand.has_type_of("FADD_D", -1) or operand.has_type_of("FCVTMOD_W_D", -1):
        return _rounding(_FLOAT_ROUNDING, value)
    if operand.has_type_of("PseudoVFADD_VV_M1_E32", 4):
        return _rounding(_FIXED_POINT_ROUNDING if _uses_vxrm(operand) else _FLOAT_ROUNDING, value)
    return None


def _is_untyped_after_avl(operand: HoveredOperand, distance: int) -> bool:
    """In the tables of LLVM 16 and 19, SEW and the policy have no type. They follow the AVL."""
    if operand.expected.type_name != "UNKNOWN" or operand.index < distance:
        return False
    return replace(operand, index=operand.index - distance).has_type_of(*_AVL)


def _uses_vxrm(operand: HoveredOperand) -> bool:
    """The flag UsesVXRM moves between releases. It is the one that only an averaging add has."""
    names = ("PseudoVAADD_VV_M1", "PseudoVADD_VV_M1", "PseudoVFADD_VV_M1_E32")
    averaging, integer, floating = (
        opcode.ts_flags if opcode else 0 for opcode in map(operand.target.opcode, names)
    )
    return bool(operand.opcode.ts_flags & averaging & ~integer & ~floating)


def _vtype(value: int) -> str | None:
    lmul, sew = _LMULS.get(value & 7), 8 << (value >> 3 & 7)
    if not 0 <= value < 256 or lmul is None or sew > 64:
        return None
    return f"vtype {code(f'e{sew}, {lmul}, {_policy_names(value >> 6)}')}"


def _vector_length(value: int) -> str | None:
    if value == -1:
        return "Vector length (AVL): VLMAX, as many elements as fit"
    return f"Vector length (AVL): {value}" if value >= 0 else None


def _element_width(log2_sew: int) -> str | None:
    if log2_sew == 0:
        return "SEW of an operation on masks, which have one bit for each element"
    if not 3 <= log2_sew <= 6:
        return None
    return f"SEW {code(f'e{1 << log2_sew}')}: elements of {1 << log2_sew} bits"


def _policy(value: int) -> str | None:
    if not 0 <= value <= 3:
        return None
    tail, mask = ("agnostic" if value & bit else "undisturbed" for bit in (1, 2))
    return f"Policy {code(_policy_names(value))}: tail {tail}, mask {mask}"


def _policy_names(policy: int) -> str:
    return f"{'ta' if policy & 1 else 'tu'}, {'ma' if policy & 2 else 'mu'}"


def _rounding(modes: dict[int, tuple[str, str]], value: int) -> str | None:
    if value not in modes:
        return None
    name, meaning = modes[value]
    return f"Rounding mode {code(name)}: {meaning}"
