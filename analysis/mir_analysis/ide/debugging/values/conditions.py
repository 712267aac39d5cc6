"""Conditions on values, such as `%5[3] < 0 and exec != -1`. They are parsed, and never run as code.

A comparison that names no lane holds if it does in any active lane. One with an undefined value
does not hold. Guarded by tests/dap/test_values.py.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mir_analysis.execution.code import FunctionCode
from mir_analysis.execution.wave import Wave
from mir_analysis.ide.debugging.timeline.conditions import BadCondition
from mir_analysis.ide.debugging.values.frames import WaveFrame
from mir_analysis.ide.debugging.values.locations import (
    INTEGER,
    RegisterLocation,
    ValueLocation,
    parse_integer,
    parse_location,
)
from mir_analysis.ide.running.lanes import FLOAT_WIDTHS, UNDEFINED_TEXT, LaneValues

_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_RELATION = re.compile(f"({'|'.join(_RELATIONS)})")
_OR, _AND = re.compile(r"\sor\s|\|\|"), re.compile(r"\sand\s|&&")
_INTEGER = re.compile(rf"-?(?:{INTEGER})")
_FLOAT = re.compile(r"-?(?:[0-9]+\.[0-9]*(?:e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+|inf)")
_MOST_CHARACTERS = 1_000


@dataclass(frozen=True)
class ValueComparison:
    """`right` is None for `undef`. `is_unsigned` says that the number was written in hex."""

    left: ValueLocation
    relation: str
    right: ValueLocation | int | float | None
    is_unsigned: bool = False

    def holds(self, wave: Wave, frame: WaveFrame | None) -> bool:
        left, right = _read(self.left, wave, frame), self.right
        other = _read(right, wave, frame) if isinstance(right, ValueLocation) else right
        if left is None or (other is None and right is not None):
            return False
        is_vector = any(isinstance(one, LaneValues) and len(one.bits) > 1 for one in (left, other))
        lanes = [n for n in range(wave.size) if wave.exec_mask >> n & 1] if is_vector else [0]
        return any(self._holds_in(lane, left, other) for lane in lanes)

    def _holds_in(self, lane: int, left: LaneValues, right: LaneValues | float | None) -> bool:
        compare, bits = _RELATIONS[self.relation], _bits(left, lane)
        if right is None:
            return compare(bits is None, True)
        if bits is None:
            return False
        is_float = FLOAT_WIDTHS.get(left.shown_as) == left.width
        if isinstance(right, LaneValues):
            other = _bits(right, lane)
            number = _float if is_float and right.width == left.width else _signed
            return other is not None and compare(number(bits, left), number(other, right))
        if isinstance(right, float) or (is_float and not self.is_unsigned):
            found = _float(bits, left)
            with np.errstate(over="ignore"):
                return bool(compare(found, type(found)(right)))
        is_unsigned = self.is_unsigned or right >= 1 << left.width - 1
        return compare(bits if is_unsigned else _signed(bits, left), right)


@dataclass(frozen=True)
class ValueCondition:
    """It holds if all comparisons of any one alternative do."""

    alternatives: list[list[ValueComparison]]

    def holds(self, wave: Wave, frame: WaveFrame | None = None) -> bool:
        """Without a `frame`, a virtual register is that of its function's innermost call."""
        return any(all(one.holds(wave, frame) for one in each) for each in self.alternatives)


def is_comparison(text: str) -> bool:
    return _RELATION.search(text) is not None


def parse_value_condition(text: str, code: FunctionCode, number: int) -> ValueCondition:
    """An empty condition always holds. Raises `BadCondition`."""
    if len(text) > _MOST_CHARACTERS:
        raise BadCondition(f"a condition has at most {_MOST_CHARACTERS:,} characters")
    if not text.strip():
        return ValueCondition([[]])
    return ValueCondition(
        [[_comparison(one, code, number) for one in _AND.split(each)] for each in _OR.split(text)]
    )


def _comparison(text: str, code: FunctionCode, number: int) -> ValueComparison:
    parts = [part.strip() for part in _RELATION.split(text)]
    if len(parts) != 3 or not all(parts):
        raise BadCondition(
            f"`{text.strip()}` is not a comparison, such as `%5[3] < 0` or `exec != -1`"
        )
    left, relation, right = parse_location(parts[0], code, number), parts[1], parts[2]
    if right == UNDEFINED_TEXT:
        if relation not in ("==", "!="):
            raise BadCondition(f"only `==` and `!=` compare with `{UNDEFINED_TEXT}`")
        return ValueComparison(left, relation, None)
    if _INTEGER.fullmatch(right):
        return ValueComparison(left, relation, parse_integer(right), right.lower().startswith("0x"))
    if _FLOAT.fullmatch(right):
        if isinstance(left, RegisterLocation) and left.place.width not in (16, 32, 64):
            raise BadCondition(f"{left.text} has {left.place.width} bits, and so is no float")
        return ValueComparison(left, relation, float(right))
    return ValueComparison(left, relation, parse_location(right, code, number))


def _read(location: ValueLocation, wave: Wave, frame: WaveFrame | None) -> LaneValues | None:
    frame = frame or location.frame_in(wave)
    return location.read(frame) if frame else None


def _bits(values: LaneValues, lane: int) -> int | None:
    at = lane if len(values.bits) > 1 else 0
    return None if values.undefined[at] else values.bits[at]


def _signed(bits: int, values: LaneValues) -> Any:
    is_negative = values.width > 1 and bits >> values.width - 1
    return bits - (1 << values.width) if is_negative else bits


def _float(bits: int, values: LaneValues) -> Any:
    """A register that holds two 16-bit floats, or one and padding, gives the low one."""
    if values.shown_as == "bf16":
        return np.uint32((bits & 0xFFFF) << 16).view(np.float32)
    size = 2 if values.shown_as == "f16" else max(2, values.width // 8)
    return np.array(bits & (1 << 8 * size) - 1, f"u{size}").view(f"f{size}")[()]
