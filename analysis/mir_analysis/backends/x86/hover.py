"""What x86's condition codes and the operands of its addresses mean."""

from mir_analysis.backends.x86.verify import ADDRESS_PARTS, address_start
from mir_analysis.ide.hovering.operands import HoveredOperand
from mir_analysis.ide.markdown import code
from mir_analysis.ir.printer import spelt
from mir_analysis.syntax.nodes import Kind, Operand

# In the order of X86::CondCode, which is that of the encoding.
_CONDITIONS = {
    "o": "overflow",
    "no": "no overflow",
    "b": "unsigned <",
    "ae": "unsigned >=",
    "e": "equal",
    "ne": "not equal",
    "be": "unsigned <=",
    "a": "unsigned >",
    "s": "negative",
    "ns": "not negative",
    "p": "even parity, or unordered",
    "np": "odd parity, or ordered",
    "l": "signed <",
    "ge": "signed >=",
    "le": "signed <=",
    "g": "signed >",
}
# A conditional comparison cannot test parity, and gives those two codes another meaning.
_CONSTANT_CONDITIONS = {10: ("t", "always"), 11: ("f", "never")}


def describe_operand(operand: HoveredOperand) -> str | None:
    if _is_condition(operand):
        return _condition(operand)
    start = address_start(operand.opcode)
    if start is None or not 0 <= operand.index - start < len(ADDRESS_PARTS):
        return None
    address = _address(operand.operands[start : start + len(ADDRESS_PARTS)])
    part = ADDRESS_PARTS[operand.index - start]
    return f"{part} of the address {code(address)}" if address else None


def _is_condition(operand: HoveredOperand) -> bool:
    # The pseudos for a select and for a conditional tail call end in an untyped condition.
    if operand.opcode.name.startswith(("CMOV_", "TCRETURNdicc", "TCRETURNdi64cc")):
        return operand.index == len(operand.opcode.operands) - 1
    return operand.has_type_of("JCC_1", 1)


def _condition(operand: HoveredOperand) -> str | None:
    conditions = dict(enumerate(_CONDITIONS.items()))
    if operand.opcode.name.startswith(("CCMP", "CTEST")):
        conditions |= _CONSTANT_CONDITIONS
    if operand.value is None or operand.value not in conditions:
        return None
    name, meaning = conditions[operand.value]
    return f"Condition {code(name)}: {meaning}"


def _address(parts: tuple[Operand, ...]) -> str | None:
    """The address in Intel's syntax, as in `$fs:[$rdi + 4*$rsi - 8]`."""
    if len(parts) < len(ADDRESS_PARTS):
        return None
    base, scale, index, displacement, segment = map(_spelling, parts)
    if scale not in ("1", "2", "4", "8"):
        return None
    terms = [base] if base else []
    if index:
        terms.append(index if scale == "1" else f"{scale}*{index}")
    if displacement != "0" or not terms:
        terms.append(displacement)
    total = " + ".join(terms).replace(" + -", " - ")
    return f"{segment}:[{total}]" if segment else f"[{total}]"


def _spelling(operand: Operand) -> str:
    """A register loses its flags, and `$noreg` is empty."""
    if operand.kind is not Kind.REGISTER:
        return operand.text
    return "" if operand.name == "$noreg" else spelt(operand.name, operand.subreg)
