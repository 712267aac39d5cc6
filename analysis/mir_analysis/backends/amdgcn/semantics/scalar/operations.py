"""What the scalar integer instructions compute, and what they leave in SCC.

An operation's inputs are the instruction's sources in order. One more, of type bool, is SCC.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mir_analysis.backends.amdgcn.semantics.wave_modes import whole_quads
from mir_analysis.execution.operation import Operation, moving_bits, operation
from mir_analysis.execution.undefined import everywhere, in_place, of_and, of_or, selected, upward
from mir_analysis.execution.values import Array, Value


class ScalarOperation(NamedTuple):
    """`scc` takes the same inputs as `result`. With `tests_result`, SCC is "it is not zero"."""

    result: Operation | None
    scc: Operation | None = None
    tests_result: bool = False


def _tested(result: Operation) -> ScalarOperation:
    return ScalarOperation(result, tests_result=True)


def _wide(numbers: Array) -> Array:
    return numbers.astype(np.int64)


def _with_carry(inputs: str, exact: Callable[..., Array]) -> ScalarOperation:
    """SCC says that the exact result does not fit the type of the first input."""
    kind = inputs.split()[0]

    def overflows(*numbers: Array) -> Array:
        result = exact(*map(_wide, numbers))
        differs: Array = result != result.astype(numbers[0].dtype)
        return differs

    return ScalarOperation(
        operation(f"{inputs} -> {kind}", exact, upward), operation(f"{inputs} -> bool", overflows)
    )


def _shift_and_add(count: int) -> ScalarOperation:
    carry = _with_carry("u32 u32", lambda a, b: (a << count) + b).scc
    return ScalarOperation(
        operation("u32 u32 -> u32", lambda a, b: (a << count) + b, upward), carry
    )


def _chosen(if_set: Array, if_clear: Array, condition: Array) -> Array:
    return np.where(condition, if_set, if_clear)


def _extreme(kind: str, first_wins: Callable[[Array, Array], Array]) -> ScalarOperation:
    return ScalarOperation(
        operation(f"{kind} {kind} -> {kind}", lambda a, b: _chosen(a, b, first_wins(a, b))),
        operation(f"{kind} {kind} -> bool", first_wins),
    )


def _width(numbers: Array) -> int:
    return 8 * numbers.itemsize


def _amount(count: Array, shifted: Array) -> Array:
    """A shift uses only as many bits of its count as it can need."""
    return (count & _width(shifted) - 1).astype(shifted.dtype)


def _bit(position: Array, like: Array) -> Array:
    return np.ones_like(like) << _amount(position, like)


def _field(a: Array, where: Array) -> Array:
    """`where` has the offset in its low bits and the width from bit 16. Signed types extend."""
    spare = (_width(a) - np.minimum(where >> 16 & 127, _width(a))).astype(a.dtype)
    extracted: Array = a >> _amount(where, a) << spare >> spare
    return extracted


def _bits_of(a: Array) -> Array:
    """A row for each number, lowest bit first."""
    bits: Array = a[:, None] >> np.arange(_width(a), dtype=a.dtype) & 1
    return bits


def _from_bits(bits: Array) -> Array:
    numbers: Array = (bits.astype(np.uint64) << np.arange(bits.shape[1], dtype=np.uint64)).sum(1)
    return numbers


def _first_one(bits: Array) -> Array:
    return np.where(bits.any(1), bits.argmax(1), -1)


def _leading_zeros(a: Array) -> Array:
    return _first_one(_bits_of(a)[:, ::-1])


def _inverted(value: Value) -> Value:
    return Value(~value.bits, value.undefined)


def _of_equality(inputs: Sequence[Value]) -> Array:
    """Where a test of equality is undefined. One defined bit that differs decides the test."""
    a, b = inputs
    undecided: Array = everywhere(inputs) * ((a.bits ^ b.bits) & ~in_place(inputs) == 0)
    return undecided


def _of_select(inputs: Sequence[Value]) -> Array:
    return selected(inputs[2], inputs[0], inputs[1]).undefined_bits


def _of_setting_a_bit(inputs: Sequence[Value]) -> Array:
    position, old = inputs
    undecided: Array = old.undefined_bits & ~_bit(position.bits, old.bits) | everywhere([position])
    return undecided


def _bitwise(u: str) -> dict[str, Operation]:
    """The operations that also have a form which saves and writes EXEC."""
    binary = f"{u} {u} -> {u}"
    return {
        "AND": operation(binary, operator.and_, of_and),
        "OR": operation(binary, operator.or_, of_or),
        "XOR": operation(binary, operator.xor, in_place),
        "NAND": operation(binary, lambda a, b: ~(a & b), of_and),
        "NOR": operation(binary, lambda a, b: ~(a | b), of_or),
        "XNOR": operation(binary, lambda a, b: ~(a ^ b), in_place),
        "ANDN1": operation(binary, lambda a, b: ~a & b, lambda v: of_and([_inverted(v[0]), v[1]])),
        "ANDN2": operation(binary, lambda a, b: a & ~b, lambda v: of_and([v[0], _inverted(v[1])])),
        "ORN1": operation(binary, lambda a, b: ~a | b, lambda v: of_or([_inverted(v[0]), v[1]])),
        "ORN2": operation(binary, lambda a, b: a | ~b, lambda v: of_or([v[0], _inverted(v[1])])),
    }


def _of_width(width: int) -> Iterator[tuple[str, ScalarOperation]]:
    """The instructions that come in 32 and 64 bits."""
    u, i, b = f"u{width}", f"i{width}", f"B{width}"
    tested = {
        **{f"{name}_{b}": each for name, each in BITWISE[width].items() if "N1" not in name},
        f"NOT_{b}": operation(f"{u} -> {u}", operator.invert, in_place),
        f"LSHL_{b}": moving_bits(f"{u} u32 -> {u}", lambda a, n: a << _amount(n, a), 0),
        f"LSHR_{b}": moving_bits(f"{u} u32 -> {u}", lambda a, n: a >> _amount(n, a), 0),
        f"ASHR_I{width}": moving_bits(f"{i} u32 -> {i}", lambda a, n: a >> _amount(n, a), 0),
        f"BFE_U{width}": moving_bits(f"{u} u32 -> {u}", _field, 0),
        f"BFE_I{width}": moving_bits(f"{i} u32 -> {i}", _field, 0),
        f"BCNT0_I32_{b}": operation(f"{u} -> u32", lambda a: np.bitwise_count(~a)),
        f"BCNT1_I32_{b}": operation(f"{u} -> u32", np.bitwise_count),
        f"WQM_{b}": moving_bits(f"{u} -> {u}", lambda a: whole_quads(a.astype(np.uint64)), 0),
        f"QUADMASK_{b}": moving_bits(
            f"{u} -> {u}", lambda a: _from_bits(_bits_of(a).reshape(len(a), -1, 4).max(2)), 0
        ),
    }
    one = np.ones(1, f"uint{width}")
    select = operation(f"{u} {u} bool -> {u}", _chosen, _of_select)
    plain = {
        f"CSELECT_{b}": select,
        f"CMOV_{b}": select,
        f"BREV_{b}": moving_bits(f"{u} -> {u}", lambda a: _from_bits(_bits_of(a)[:, ::-1]), 0),
        f"BFM_{b}": operation(
            f"u32 u32 -> {u}", lambda n, at: _bit(n, one) - 1 << _amount(at, one)
        ),
        f"FF0_I32_{b}": operation(f"{u} -> i32", lambda a: _first_one(_bits_of(~a))),
        f"FF1_I32_{b}": operation(f"{u} -> i32", lambda a: _first_one(_bits_of(a))),
        f"FLBIT_I32_{b}": operation(f"{u} -> i32", _leading_zeros),
        "FLBIT_I32" if width == 32 else "FLBIT_I32_I64": operation(
            f"{i} -> i32", lambda a: _leading_zeros(np.where(a < 0, ~a, a))
        ),
        f"BITSET0_{b}": operation(
            f"u32 {u} -> {u}", lambda n, a: a & ~_bit(n, a), _of_setting_a_bit
        ),
        f"BITSET1_{b}": operation(
            f"u32 {u} -> {u}", lambda n, a: a | _bit(n, a), _of_setting_a_bit
        ),
    }
    is_set = moving_bits(f"{u} u32 -> bool", lambda a, n: a & _bit(n, a) != 0, 0)
    is_clear = operation(f"{u} u32 -> bool", lambda a, n: a & _bit(n, a) == 0, is_set.undefined)
    yield from ((f"S_{name}", _tested(each)) for name, each in tested.items())
    yield from ((f"S_{name}", ScalarOperation(each)) for name, each in plain.items())
    yield f"S_BITCMP0_{b}", ScalarOperation(None, is_clear)
    yield f"S_BITCMP1_{b}", ScalarOperation(None, is_set)


def _comparisons() -> Iterator[tuple[str, ScalarOperation]]:
    orders = {"GT": operator.gt, "GE": operator.ge, "LT": operator.lt, "LE": operator.le}
    for name, holds in {"EQ": operator.eq, "LG": operator.ne, **orders}.items():
        rule = everywhere if name in orders else _of_equality
        for kind in ("i32", "u32") if name in orders else ("i32", "u32", "u64"):
            compare = operation(f"{kind} {kind} -> bool", holds, rule)
            yield f"S_CMP_{name}_{kind.upper()}", ScalarOperation(None, compare)
            if kind != "u64":
                compare = operation(f"{kind} {kind[0]}16 -> bool", holds)
                yield f"S_CMPK_{name}_{kind.upper()}", ScalarOperation(None, compare)


def _pack(low_from: int, high_from: int) -> Operation:
    return moving_bits(
        "u32 u32 -> u32", lambda a, b: a >> low_from & 0xFFFF | b >> high_from << 16, 0, 1
    )


BITWISE = {32: _bitwise("u32"), 64: _bitwise("u64")}

_LEAVING_SCC = {
    "S_MUL_I32": operation("u32 u32 -> u32", operator.mul, upward),
    "S_MULK_I32": operation("i32 i16 -> i32", operator.mul, upward),
    "S_MUL_HI_U32": operation("u32 u32 -> u32", lambda a, b: a.astype(np.uint64) * b >> 32),
    "S_MUL_HI_I32": operation("i32 i32 -> i32", lambda a, b: _wide(a) * b >> 32),
    "S_ADD_U64": operation("u64 u64 -> u64", operator.add, upward),
    "S_SUB_U64": operation("u64 u64 -> u64", operator.sub, upward),
    "S_MUL_U64": operation("u64 u64 -> u64", operator.mul, upward),
    # Their inputs are known to be extended from 32 bits, and they become S_MUL_U64.
    "S_MUL_U64_U32_PSEUDO": operation("u64 u64 -> u64", operator.mul, upward),
    "S_MUL_I64_I32_PSEUDO": operation("u64 u64 -> u64", operator.mul, upward),
    "S_MOVK_I32": moving_bits("i16 -> i32", operator.pos, 0),
    "S_CMOVK_I32": operation("i16 i32 bool -> i32", _chosen),
    "S_SEXT_I32_I8": moving_bits("i8 -> i32", operator.pos, 0),
    "S_SEXT_I32_I16": moving_bits("i16 -> i32", operator.pos, 0),
    "S_PACK_LL_B32_B16": _pack(0, 0),
    "S_PACK_LH_B32_B16": _pack(0, 16),
    "S_PACK_HL_B32_B16": _pack(16, 0),
    "S_PACK_HH_B32_B16": _pack(16, 16),
    "S_BITREPLICATE_B64_B32": moving_bits(
        "u32 -> u64", lambda a: _from_bits(_bits_of(a).repeat(2, 1)), 0
    ),
}

SCALAR_OPERATIONS: dict[str, ScalarOperation] = {
    "S_ADD_U32": _with_carry("u32 u32", operator.add),
    "S_ADD_I32": _with_carry("i32 i32", operator.add),
    "S_ADDK_I32": _with_carry("i32 i16", operator.add),
    "S_ADDC_U32": _with_carry("u32 u32 bool", lambda a, b, carry: a + b + carry),
    "S_SUB_U32": _with_carry("u32 u32", operator.sub),
    "S_SUB_I32": _with_carry("i32 i32", operator.sub),
    "S_SUBB_U32": _with_carry("u32 u32 bool", lambda a, b, borrow: a - b - borrow),
    "S_ADD_U64_PSEUDO": ScalarOperation(
        _LEAVING_SCC["S_ADD_U64"], operation("u64 u64 -> bool", lambda a, b: a + b < a)
    ),
    "S_SUB_U64_PSEUDO": ScalarOperation(
        _LEAVING_SCC["S_SUB_U64"], operation("u64 u64 -> bool", operator.lt)
    ),
    **{f"S_LSHL{count}_ADD_U32": _shift_and_add(count) for count in (1, 2, 3, 4)},
    "S_MIN_I32": _extreme("i32", operator.lt),
    "S_MIN_U32": _extreme("u32", operator.lt),
    "S_MAX_I32": _extreme("i32", operator.gt),
    "S_MAX_U32": _extreme("u32", operator.gt),
    "S_ABS_I32": _tested(operation("i32 -> i32", np.abs)),
    "S_ABSDIFF_I32": _tested(operation("i32 i32 -> i32", lambda a, b: np.abs(a - b))),
    **{name: ScalarOperation(each) for name, each in _LEAVING_SCC.items()},
    **dict(_of_width(32)),
    **dict(_of_width(64)),
    **dict(_comparisons()),
}
