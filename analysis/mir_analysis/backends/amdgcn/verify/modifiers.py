"""A modifier operand that holds something else. llc loads it, and misreads it later."""

from collections.abc import Iterator

from mir_analysis.backends.amdgcn.verify.reading import number
from mir_analysis.problems import Code, Problem, Severity
from mir_analysis.verify.checked import CheckedInstr

NOT_A_MODIFIER = Code(
    "not-a-modifier",
    "A modifier operand holds a register, a frame index, or bits that mean nothing there.",
    "bb.0:\n  $vgpr0 = V_SQRT_F32_e64 100, undef $vgpr1, 0, 0, implicit $mode, implicit $exec\n",
    Severity.WARNING,
)

_SOURCE = range(32), "a sum of neg (1), abs (2), op_sel (4), op_sel_hi (8) and sext (16)"
# Instruction selection writes a true `i1` as -1.
_SWITCH = range(-1, 2), "0 or 1"
_NIBBLE = range(16), "a mask from 0 to 15"
_VALUES = {
    **dict.fromkeys(["clamp", "bound_ctrl", "gds", "tfe", "lwe", "d16", "a16", "unorm"], _SWITCH),
    **dict.fromkeys(["op_sel", "op_sel_hi", "neg_lo", "neg_hi", "row_mask", "bank_mask"], _NIBBLE),
    "omod": (range(4), "0, 1 (times 2), 2 (times 4) or 3 (halved)"),
    "dst_unused": (range(3), "0 (pad), 1 (sign-extend) or 2 (preserve)"),
}


def check_modifiers(mi: CheckedInstr) -> Iterator[Problem]:
    """Only the first is reported, since operands in the wrong order spoil several."""
    for operand in mi.explicit:
        name = (operand.expected and operand.expected.name) or ""
        allowed = _SOURCE if name.endswith("_modifiers") else _VALUES.get(name)
        if allowed is None or (operand.is_immediate and number(operand) in allowed[0]):
            continue
        message = f"{operand.label} should be {allowed[1]}, but is `{operand.node.text}`"
        if allowed is _SOURCE:
            message += f"; the value goes after it, in `{name.removesuffix('_modifiers')}`"
        yield NOT_A_MODIFIER.at(operand.span, message)
        return
