"""What each generic opcode needs of each operand by itself, beyond its entry in the tables."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from mir_analysis.ir.types import Type
from mir_analysis.problems import Problem
from mir_analysis.releases.syntax import VerifierRule
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.generic.values import GENERIC_OPERAND, TYPE_KIND, by_opcode, mistyped


class _Need(NamedTuple):
    words: str
    is_met: Callable[[CheckedOperand], bool]
    is_about_type: bool = False


def check_signature(mi: CheckedInstr) -> Iterator[Problem]:
    """Only the first is reported: swapped operands are one mistake."""
    for operand, need in zip(mi.operands, _signature(mi), strict=False):
        if need.is_met(operand):
            continue
        role = "the result" if operand.flags.is_def else operand.label
        message = f"{role} of `{mi.opcode.name}` must be {need.words}"
        if need.is_about_type and operand.type:
            message += f", but {operand.shown} is `{operand.type}`"
            yield mistyped(TYPE_KIND, mi, operand, message)
        else:
            yield GENERIC_OPERAND.at(operand.span, message)
        return


def _signature(mi: CheckedInstr) -> tuple[_Need, ...]:
    rule, earlier = _EARLIER_SIGNATURES.get(mi.opcode.name, (None, ()))
    if rule and not rule.holds_in(mi.release):
        return earlier
    return _SIGNATURES.get(mi.opcode.name, ())


def _typed(words: str, test: Callable[[Type], bool]) -> _Need:
    return _Need(words, lambda operand: operand.type is not None and test(operand.type), True)


def _written(words: str, kind: Kind) -> _Need:
    return _Need(words, lambda operand: operand.kind is kind)


def _number(words: str, least: int, most: int = 2**63) -> _Need:
    return _Need(words, lambda op: op.is_immediate and least <= (op.value or 0) <= most)


_ANY = _Need("anything", lambda _: True)
_SCALAR = _typed("a scalar", lambda t: t.is_scalar)
_POINTER = _typed("a pointer", lambda t: t.is_pointer)
_VECTOR = _typed("a vector", lambda t: t.is_vector)
_FIXED = _typed("a vector of fixed length", lambda t: t.is_vector and not t.is_scalable)
_SCALABLE = _typed("a scalable vector", lambda t: t.is_scalable)
_SCALARS = _typed("a scalar or a vector of scalars", lambda t: not t.is_pointer_like)
_POINTERS = _typed("a pointer or a vector of pointers", lambda t: t.is_pointer_like)
_ELEMENT = _typed("a scalar or a pointer", lambda t: not t.is_vector)
_NO_POINTER = _typed("a scalar or a vector", lambda t: not t.is_pointer)
_STEPS = _typed("a scalable vector of scalars", lambda t: t.is_scalable and not t.is_pointer_like)

_IMMEDIATE = _Need("a plain integer", lambda operand: operand.is_immediate)
_POSITIVE = _number("a plain integer above 0", 1)
_TAIL = _number("0 or 1, to say whether it is a tail call", 0, 1)
_INTEGER = _written("an integer with its type, as in `i32 1`", Kind.TYPED_IMMEDIATE)
_MASK = _written("a `shufflemask(...)`", Kind.SHUFFLE_MASK)
_JUMP_TABLE = _written("a jump table, as in `%jump-table.0`", Kind.JUMP_TABLE)

_REDUCTIONS = "FADD FMUL FMAX FMIN FMAXIMUM FMINIMUM ADD MUL AND OR XOR SMAX SMIN UMAX UMIN"

_FAMILIES: dict[str, tuple[_Need, ...]] = {
    "ASSERT_SEXT ASSERT_ZEXT ASSERT_ALIGN SEXT_INREG": (_ANY, _ANY, _POSITIVE),
    "CONSTANT": (_ELEMENT, _INTEGER),
    "FCONSTANT": (_ELEMENT, _written("a number with its type, as in `float 1.0`", Kind.FLOAT)),
    "CONSTANT_POOL": (_POINTER, _written("a pool entry, as in `%const.0`", Kind.CONSTANT)),
    "VSCALE": (_ANY, _INTEGER),
    "STEP_VECTOR": (_STEPS, _INTEGER),
    "LOAD SEXTLOAD ZEXTLOAD FPEXTLOAD STORE FPTRUNCSTORE PTRAUTH_GLOBAL_VALUE": (_ANY, _POINTER),
    "MEMCPY_INLINE": (_POINTER, _POINTER),
    "MEMCPY MEMMOVE": (_POINTER, _POINTER, _ANY, _TAIL),
    "MEMSET": (_POINTER, _ANY, _ANY, _TAIL),
    "MEMSET_INLINE": (_POINTER,),
    "BZERO": (_POINTER, _ANY, _TAIL),
    "PREFETCH": (
        _POINTER,
        _number("0 to read or 1 to write", 0, 1),
        _number("a locality from 0 to 3", 0, 3),
        _number("0 for the instruction cache or 1 for the data cache", 0, 1),
    ),
    "DYN_STACKALLOC": (_POINTER, _SCALAR, _IMMEDIATE),
    "INTTOPTR": (_POINTERS, _SCALARS),
    "PTRTOINT": (_SCALARS, _POINTERS),
    "ADDRSPACE_CAST": (_POINTERS, _POINTERS),
    "PTR_ADD PTRMASK": (_POINTERS, _ANY, _SCALARS),
    "SEXT ZEXT ANYEXT FPEXT SCMP UCMP": (_SCALARS, _SCALARS),
    "TRUNC FPTRUNC TRUNC_SSAT_S TRUNC_SSAT_U TRUNC_USAT_U": (_SCALARS, _SCALARS),
    "SMIN SMAX UMIN UMAX": (_SCALARS,),
    "LROUND LLROUND": (_NO_POINTER, _NO_POINTER),
    "IS_FPCLASS": (_SCALARS, _SCALARS, _number("a set of classes, from 0 to 1023", 0, 1023)),
    "SBFX UBFX": (_ELEMENT,),
    "EXTRACT": (_ANY, _ANY, _IMMEDIATE),
    "INSERT": (_ANY, _ANY, _ANY, _IMMEDIATE),
    "MERGE_VALUES": (_ELEMENT, _ELEMENT),
    "BUILD_VECTOR": (_FIXED, _ELEMENT),
    "BUILD_VECTOR_TRUNC": (_VECTOR, _ELEMENT),
    "CONCAT_VECTORS": (_VECTOR, _VECTOR),
    "SPLAT_VECTOR": (_SCALABLE, _ELEMENT),
    "SHUFFLE_VECTOR": (_FIXED, _FIXED, _ANY, _MASK),
    "EXTRACT_VECTOR_ELT": (_ELEMENT, _VECTOR),
    "INSERT_VECTOR_ELT": (_VECTOR, _ANY, _ELEMENT),
    "EXTRACT_SUBVECTOR": (_VECTOR, _VECTOR, _IMMEDIATE),
    "INSERT_SUBVECTOR": (_VECTOR, _ANY, _VECTOR, _IMMEDIATE),
    "VECREDUCE_SEQ_FADD VECREDUCE_SEQ_FMUL": (_SCALAR, _SCALAR, _VECTOR),
    " ".join(f"VECREDUCE_{name}" for name in _REDUCTIONS.split()): (_SCALAR,),
    "JUMP_TABLE": (_POINTER, _JUMP_TABLE),
    "BRJT": (_POINTER, _JUMP_TABLE, _NO_POINTER),
    "UBSANTRAP": (_number("a plain integer from -128 to 127", -128, 127),),
}
_SIGNATURES = by_opcode(_FAMILIES)

#: What the releases without a rule need instead.
_EARLIER_FAMILIES: dict[str, tuple[VerifierRule, tuple[_Need, ...]]] = {
    "SMIN SMAX UMIN UMAX": (VerifierRule.MIN_MAX_REFUSE_POINTERS, ()),
    "EXTRACT_VECTOR_ELT INSERT_VECTOR_ELT": (VerifierRule.VECTOR_ELEMENT_TYPES, ()),
    "SHUFFLE_VECTOR": (VerifierRule.SHUFFLES_NEED_VECTORS, (_ANY, _ANY, _ANY, _MASK)),
}
_EARLIER_SIGNATURES = by_opcode(_EARLIER_FAMILIES)
