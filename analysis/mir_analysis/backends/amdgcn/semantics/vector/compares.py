"""What V_CMP and V_CMPX test in each lane, by the base opcode of the V_CMP."""

from collections.abc import Callable

import numpy as np

from mir_analysis.execution.floats import is_in_class
from mir_analysis.execution.numbers import NUMBER_TYPES
from mir_analysis.execution.operation import Operation, operation
from mir_analysis.execution.undefined import everywhere
from mir_analysis.execution.values import Array, Value

_Test = Callable[[Array, Array], Array]


def _negated(test: _Test) -> _Test:
    return lambda a, b: ~test(a, b)


def _never(a: Array, b: Array) -> Array:
    return np.zeros(1, np.bool_)


_ORDERINGS: dict[str, _Test] = {
    "LT": np.less,
    "EQ": np.equal,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
}
_INTEGER_TESTS: dict[str, _Test] = {
    **_ORDERINGS,
    "NE": np.not_equal,
    "F": _never,
    "T": _negated(_never),
}
_ORDERED_TESTS = _ORDERINGS | {"LG": lambda a, b: (a < b) | (a > b)}
_FLOAT_TESTS: dict[str, _Test] = {
    **_ORDERED_TESTS,
    **{f"N{name}": _negated(test) for name, test in _ORDERED_TESTS.items()},
    "O": lambda a, b: ~(np.isnan(a) | np.isnan(b)),
    "U": lambda a, b: np.isnan(a) | np.isnan(b),
    "F": _never,
    "TRU": _negated(_never),
}


def _class_test(kind: str) -> Operation:
    """It takes the float as bits, since it sees a denormal even where arithmetic flushes it."""
    number = NUMBER_TYPES[kind]
    return operation(
        f"u{number.width} u16 -> bool",
        lambda bits, mask: is_in_class(bits.view(number.dtype), mask),
        lambda values: everywhere(
            [values[0], Value(values[1].bits, values[1].undefined_bits & 0x3FF)]
        ),
    )


COMPARES: dict[str, Operation] = {
    f"V_CMP_{name}_{kind.upper()}": operation(f"{kind} {kind} -> bool", test)
    for kinds, tests in (("u16 i16 u32 i32 u64 i64", _INTEGER_TESTS), ("f16 f32 f64", _FLOAT_TESTS))
    for kind in kinds.split()
    for name, test in tests.items()
} | {f"V_CMP_CLASS_{kind.upper()}": _class_test(kind) for kind in ("f16", "f32", "f64")}
