"""How the operands of merges and vector instructions must fit together.

Each rule gets the instruction's typed registers, and counts on `signatures.py`.
"""

from mir_analysis.problems import Problem
from mir_analysis.releases.syntax import VerifierRule
from mir_analysis.target.backend import backend_of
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
from mir_analysis.words import counted


def same_lanes(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    """Of the result and the first source."""
    return _same_lanes(mi, values[0], values[1])


def mask_lanes(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    return _same_lanes(mi, values[2], values[0])


def condition_lanes(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    return _same_lanes(mi, values[1], values[0]) if values[1].type.is_vector else None


def _same_lanes(mi: CheckedInstr, culprit: TypedValue, other: TypedValue) -> Problem | None:
    if culprit.lanes == other.lanes:
        return None
    are_vectors = culprit.type.is_vector and other.type.is_vector
    need = "the same number of elements in both" if are_vectors else "two vectors or none"
    return unmet(TYPE_MISMATCH, mi, f"needs {need}", culprit, other)


def same_element(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, source = values[0], values[-1]
    if result.type.element.matches(source.type.element):
        return None
    message = f"`{mi.opcode.name}` must keep the element type, but {result} and {source}"
    cures = [(source, result.element_bits * max(1, source.type.length))]
    return mistyped(TYPE_MISMATCH, mi, result.operand, message, cures)


def same_sources(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    return differing(mi, "needs one type for all its sources", values[1:])


def merge(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    return _adds_up(mi, values[0], values[1:])


def unmerge(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    *parts, whole = values
    if problem := differing(mi, "needs one type for all its results", parts):
        return problem
    part = parts[0]
    is_alike = whole.type.is_pointer_like or whole.type.element.matches(part.type.element)
    if part.type.is_vector and not (whole.type.is_vector and is_alike):
        need = "gives vectors only from a vector of the same elements"
        return unmet(TYPE_MISMATCH, mi, need, whole, part)
    return _adds_up(mi, whole, parts)


def _adds_up(mi: CheckedInstr, whole: TypedValue, parts: list[TypedValue]) -> Problem | None:
    total = parts[0]._replace(bits=parts[0].bits * len(parts))
    if total.size == whole.size:
        return None
    message = f"{whole}, but its parts, {len(parts)} of `{total.type}`, come to {total.width}"
    cures = [(whole, total.bits), *((part, whole.bits // len(parts)) for part in parts[:1])]
    return mistyped(TYPE_SIZE, mi, whole.operand, message, cures)


def source_count(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, source, count = values[0], values[1], len(values) - 1
    if count < 2 and source.type.is_vector:
        return GENERIC_OPERAND.at(mi.span, f"`{mi.opcode.name}` needs at least two sources")
    given = count * max(1, source.type.length)
    if result.lanes == (given, source.type.is_scalable):
        return None
    shown = counted(given, "element")
    if source.type.is_scalable:
        shown = f"vscale x {shown}"
    message = f"{result}, but the sources of `{mi.opcode.name}` give {shown}"
    return mistyped(TYPE_SIZE, mi, result.operand, message)


def truncated_sources(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, source = values[:2]
    if source.bits > result.element_bits:
        return None
    return unmet(TYPE_SIZE, mi, "needs sources wider than the elements", source, result)


def splat(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, source = values[:2]
    if source.bits >= result.element_bits:
        return None
    return unmet(TYPE_SIZE, mi, "needs a source at least as wide as an element", source, result)


def element_index(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    index, fixed = values[-1], backend_of(mi.target).vector_index_bits
    bits = fixed or mi.target.pointer_size()
    if index.size == (bits, False) or not (fixed or knows_sizes(mi)):
        return None
    return unmet(TYPE_SIZE, mi, f"needs an index of {bits} bits on this target", index, bits=bits)


def shuffle_mask(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    result, source, mask = values[0], values[1], mi.operands[3]
    picks = mask.node.words("INTEGER", "UNDEF")
    if len(picks) != max(1, result.type.length):
        message = f"the mask needs an entry for each element, but has {len(picks)} and {result}"
        return mistyped(TYPE_SIZE, mi, mask, message)
    count = 2 * max(1, source.type.length)
    if wrong := next((pick for pick in picks if pick != "undef" and int(pick) >= count), None):
        message = f"the sources have elements 0 to {count - 1}, so the mask cannot pick {wrong}"
        return mistyped(GENERIC_OPERAND, mi, mask, message)
    return None


def extracted_subvector(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    return _subvector(mi, values[0], values[1], 2)


def inserted_subvector(mi: CheckedInstr, values: list[TypedValue]) -> Problem | None:
    return _subvector(mi, values[2], values[0], 3)


def _subvector(mi: CheckedInstr, part: TypedValue, whole: TypedValue, index: int) -> Problem | None:
    is_mixed = part.type.is_scalable != whole.type.is_scalable
    may_mix = whole.type.is_scalable and VerifierRule.FIXED_PART_OF_SCALABLE.holds_in(mi.release)
    if is_mixed and not may_mix:
        return unmet(TYPE_KIND, mi, "needs two scalable vectors or two fixed ones", part, whole)
    length, start = part.type.length, mi.operands[index]
    if length > whole.type.length and not is_mixed:
        return unmet(TYPE_SIZE, mi, "needs a part no longer than the whole", part, whole)
    # A fixed part of a scalable vector need only start within its least length.
    last = (whole.type.length - (1 if is_mixed else length)) // length * length
    if (start.value or 0) in range(0, last + 1, length):
        return None
    message = f"the index must be a multiple of {length} from 0 to {last}: {part} and {whole}"
    return mistyped(GENERIC_OPERAND, mi, start, message)
