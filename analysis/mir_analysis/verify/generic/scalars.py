"""How the operands of constants, casts, arithmetic and bit fields must fit together.

Each rule gets the instruction's typed registers, and counts on `signatures.py`.
"""

from mir_analysis.problems import Edit, Fix, Problem, change_to
from mir_analysis.syntax.nodes import Operand
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.generic.values import (
    GENERIC_OPERAND,
    TYPE_KIND,
    TYPE_MISMATCH,
    TYPE_SIZE,
    TypedValue,
    differing,
    knows_sizes,
    mistyped,
    unmet,
)
from mir_analysis.verify.literals.constants import FLOAT_BITS


def constant_size(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, literal = values[0], mi.operands[1]
    word = literal.node.word("INTEGER_TYPE", "FLOAT_TYPE")
    bits = int(word[1:]) if word[0] == "i" else FLOAT_BITS.get(word)
    if bits is None or bits == result.element_bits:
        return None
    fixes = []
    number, better = _integer(literal.node), f"i{result.element_bits}"
    if literal.node.token("INTEGER") and number.bit_length() < result.element_bits:
        edit = Edit(literal.token_span("INTEGER_TYPE"), better)
        fixes.append(Fix(f"Change to `{better}`", (edit,)))
    message = f"`{word}` has {bits} bits, but {result}, which needs {result.element_bits}"
    return mistyped(TYPE_SIZE, mi, literal, message, [(result, bits)], fixes)


def _integer(literal: Operand) -> int:
    word = literal.word("INTEGER")
    return (literal.value or 0) if word else int(literal.word("BOOLEAN") == "true")


def nonzero_factor(mi: CheckedInstr, _: list[TypedValue]) -> Problem | None:
    factor = mi.operands[1]
    if _integer(factor.node):
        return None
    return GENERIC_OPERAND.at(factor.span, "the factor of `G_VSCALE` cannot be 0")


def positive_step(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    step, bits = mi.operands[1], values[0].element_bits
    if bits and 0 < _integer(step.node) % 2**bits < 2 ** (bits - 1):
        return None
    return GENERIC_OPERAND.at(step.span, "the step of `G_STEP_VECTOR` must be above 0")


def phi(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    return differing(mi, "needs one type for its result and all its inputs", values)


def narrower_field(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    source, width = values[1], mi.operands[2]
    if (width.value or 0) < source.element_bits:
        return None
    message = f"the width must be less than {source.element_bits}, since {source}"
    return mistyped(TYPE_SIZE, mi, width, message)


def same_bank(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    """A hint may leave its result freer than its source, but may not constrain it."""
    result, source = values[0].operand, values[1].operand
    if result.info is None or source.info is None or result.info.class_name == "_":
        return None
    if result.info.class_name == source.info.class_name:
        return None
    bank = result.info.bank
    if bank and source.register_class and source.register_class.bank in (None, bank):
        return None
    message = (
        f"`{mi.opcode.name}` cannot change the class or bank, but {result.shown} is "
        f"`{result.info.class_name}` and {source.shown} is `{source.info.class_name}`"
    )
    return GENERIC_OPERAND.at(result.span, message)


def bitcast(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, source = values[:2]
    if result.type.is_pointer != source.type.is_pointer:
        return unmet(TYPE_KIND, mi, "turns a pointer only into a pointer", result, source)
    if result.size != source.size:
        message = f"`G_BITCAST` must keep the size, but {result} and {source}"
        cures = [(result, source.bits), (source, result.bits)]
        return mistyped(TYPE_SIZE, mi, result.operand, message, cures)
    if result.type == source.type:
        message = f"`G_BITCAST` must change the type, but both are `{result.type}`"
        fix = change_to(mi.span, "COPY")
        return mistyped(TYPE_KIND, mi, result.operand, message, fixes=[fix])
    return None


def other_address_space(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, source = values[:2]
    if result.type.number != source.type.number:
        return None
    return unmet(TYPE_KIND, mi, "must change the address space", result, source)


def offset_size(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    pointer, offset = values[1:3]
    # llc replaces the embedded IR's data layout with the target's.
    bits = -(-mi.target.index_size(pointer.type.number) // 8) * 8
    if offset.element_bits == bits or not knows_sizes(mi):
        return None
    need = f"needs an offset of {bits} bits for a `{pointer.type.element}`"
    return unmet(TYPE_SIZE, mi, need, offset, bits=bits * max(1, offset.type.length))


def widens(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, source = values[:2]
    if result.element_bits > source.element_bits:
        return None
    return unmet(TYPE_SIZE, mi, "needs a result wider than its source", result, source)


def narrows(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, source = values[:2]
    if result.element_bits < source.element_bits:
        return None
    return unmet(TYPE_SIZE, mi, "needs a result narrower than its source", result, source)


def three_way_result(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    if values[0].element_bits >= 2:
        return None
    return unmet(TYPE_SIZE, mi, "needs at least 2 bits to give -1, 0 or 1", values[0])


def whole_byte_pairs(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    if values[0].element_bits % 16 == 0:
        return None
    return unmet(TYPE_SIZE, mi, "needs a multiple of 16 bits", values[0])


def shift_amount(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    source, amount = values[1:3]
    if source.type.is_vector == amount.type.is_vector:
        return None
    need = "shifts a vector by a vector, and a scalar by a scalar"
    return unmet(TYPE_MISMATCH, mi, need, amount, source)


def extracted_field(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    return _field(mi, values[0], values[1], 2)


def inserted_field(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    return _field(mi, values[2], values[0], 3)


def _field(mi: CheckedInstr, part: TypedValue, whole: TypedValue, index: int) -> Problem | None:
    offset = mi.operands[index]
    end = (offset.value or 0) + part.bits
    if part.bits == whole.bits or (part.bits > whole.bits and end > whole.bits):
        return unmet(TYPE_SIZE, mi, "needs a part smaller than the whole", part, whole)
    if end <= whole.bits:
        return None
    message = f"{part.bits} bits at offset {offset.value} reach past the end, since {whole}"
    return mistyped(TYPE_SIZE, mi, offset, message)
