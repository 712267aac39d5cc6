"""An instruction's typed registers, and how a problem with their types is reported.

One wrong type upsets its definition and every use. So a problem blames the types of its
instruction's results, and any register for which it knows a better size. It only follows from the
other inputs: two mistakes that merely read the same sound register stay apart.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from mir_analysis.ir.types import Type
from mir_analysis.problems import Code, Fix, Problem
from mir_analysis.target.backend import backend_of
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand

_T = TypeVar("_T")

TYPE_MISMATCH = Code(
    "type-mismatch",
    "Operands that must have the same type, element type or number of elements do not.",
    "bb.0:\n  %0:_(s32) = G_IMPLICIT_DEF\n  %1:_(s64) = G_ADD %0, %0\n",
)
TYPE_KIND = Code(
    "type-kind",
    "An operand of a generic instruction is not the scalar, pointer or vector that it must be.",
    "bb.0:\n  %0:_(s64) = G_IMPLICIT_DEF\n  %1:_(s32) = G_LOAD %0 :: (load (s32))\n",
)
TYPE_SIZE = Code(
    "type-size",
    "The sizes of an instruction's operands do not fit together.",
    "bb.0:\n  %0:_(s32) = G_IMPLICIT_DEF\n  %1:_(s64) = G_TRUNC %0\n",
)
GENERIC_OPERAND = Code(
    "generic-operand",
    "An operand of a generic instruction is of the wrong kind, or out of range.",
    "bb.0:\n  %0:_(s32) = G_CONSTANT 1\n",
)


class TypedValue(NamedTuple):
    """A register with a type. For a scalable vector, `bits` is the least size."""

    operand: CheckedOperand
    type: Type
    bits: int

    @property
    def element_bits(self) -> int:
        return self.bits // max(1, self.type.length)

    @property
    def size(self) -> tuple[int, bool]:
        return self.bits, self.type.is_scalable

    @property
    def lanes(self) -> tuple[int, bool]:
        return self.type.length, self.type.is_scalable

    @property
    def width(self) -> str:
        return f"vscale x {self.bits} bits" if self.type.is_scalable else f"{self.bits} bits"

    def __str__(self) -> str:
        return f"`{self.operand.name}` is `{self.type}`"


def value_of(mi: CheckedInstr, operand: CheckedOperand) -> TypedValue | None:
    type_ = operand.type
    return TypedValue(operand, type_, type_.size_bits(mi.target.pointer_size)) if type_ else None


def values_of(mi: CheckedInstr) -> list[TypedValue]:
    return [value for operand in mi.operands if (value := value_of(mi, operand))]


def knows_sizes(mi: CheckedInstr) -> bool:
    """A guess from names cannot tell a backend's 32-bit triples from its 64-bit ones."""
    return mi.has_target and (not mi.is_guess or backend_of(mi.target).has_fixed_pointer_sizes)


def mistyped(
    code: Code,
    mi: CheckedInstr,
    operand: CheckedOperand,
    message: str,
    cures: Iterable[tuple[TypedValue, int]] = (),
    fixes: Iterable[Fix] = (),
) -> Problem:
    """Each of `cures` is a register, and a size for it that would mend the instruction."""
    typed = [each for each in mi.operands if each.type]
    subjects = [f"type of {each.name}" for each in typed if each.flags.is_def]
    subjects += [f"{value.operand.name} as {bits} bits" for value, bits in cures]
    problem = code.at(operand.span, message, subjects=subjects, fixes=fixes)
    return problem._replace(follows=tuple(f"type of {each.name}" for each in typed))


def unmet(
    code: Code,
    mi: CheckedInstr,
    need: str,
    culprit: TypedValue,
    other: TypedValue | None = None,
    bits: int = 0,
) -> Problem:
    """`need` goes on from the opcode's name. `bits` is the size that the culprit should have."""
    message = f"`{mi.opcode.name}` {need}, but {culprit}{f' and {other}' if other else ''}"
    return mistyped(code, mi, culprit.operand, message, [(culprit, bits)] if bits else [])


def differing(mi: CheckedInstr, need: str, values: list[TypedValue]) -> Problem | None:
    """Points at the odd one out, or where there is none, at the later one."""
    types = [value.type for value in values]
    # As in LLVM, all are compared with the first, so an `s32` there admits an `i32` and an `f32`.
    if all(types[0].matches(each) for each in types):
        return None
    usual = values[types.index(max(dict.fromkeys(types), key=types.count))]
    if all(usual.type.matches(each) for each in types):
        usual = values[0]
    odd = next(value for value in values if not value.type.matches(usual.type))
    cures = [(odd, usual.bits)]
    if len({value.operand.name for value in values if value.type == usual.type}) == 1:
        cures.append((usual, odd.bits))
    message = f"`{mi.opcode.name}` {need}, but {odd} and {usual}"
    return mistyped(TYPE_MISMATCH, mi, odd.operand, message, cures)


def by_opcode(families: dict[str, _T]) -> dict[str, _T]:
    """From a table whose keys list opcodes without their `G_`."""
    return {f"G_{name}": entry for names, entry in families.items() for name in names.split()}
