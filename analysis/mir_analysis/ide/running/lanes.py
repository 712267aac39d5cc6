"""A register's lanes as text: runs and strides, with inactive and undefined lanes marked.

Importing this does not load NumPy. Guarded by tests/execution/test_lane_text.py.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from mir_analysis.execution.places import RegisterPlace
    from mir_analysis.execution.values import Words
    from mir_analysis.execution.wave import Wave

UNDEFINED_TEXT = "undef"
FLOAT_WIDTHS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}

_STRUCT_FORMATS = {"f16": "<e", "f32": "<f", "f64": "<d"}
_SHORTEST_STRIDE = 4
#: A larger integer is more likely an address or a pattern of bits.
_LARGEST_DECIMAL = 1 << 24


@dataclass(frozen=True)
class LaneValues:
    """`bits` and `undefined` have a number for each lane, or one for the whole wave.

    `shown_as` is what `uses.shown_type` gives, or an integer type such as `u8`. `active` is EXEC.
    """

    bits: tuple[int, ...]
    undefined: tuple[int, ...]
    width: int
    shown_as: str = "int"
    active: int = -1

    def in_lane(self, lane: int) -> str:
        index = lane if len(self.bits) > 1 else 0
        return number_text(self.bits[index], self.undefined[index], self.width, self.shown_as)


class LaneRun(NamedTuple):
    first: int
    last: int
    text: str
    is_active: bool

    @property
    def lanes(self) -> str:
        return _span(self.first, self.last)


def read_lanes(wave: Wave, place: RegisterPlace, shown_as: str = "int") -> LaneValues:
    return lane_values(place.read_words(wave), place, wave.size, wave.exec_mask, shown_as)


def lane_values(
    words: Words, place: RegisterPlace, wave_size: int, active: int, shown_as: str = "int"
) -> LaneValues:
    """Of words that were read from `place` earlier."""
    is_vector = place.is_per_lane and not place.is_lane_mask
    count = wave_size if is_vector or not all(word.is_scalar for word in words) else 1

    def joined(columns: list[list[int]]) -> tuple[int, ...]:
        numbers = [0] * count
        for index, column in enumerate(columns):
            spread = column * (count // len(column))
            numbers = [
                number | word << 32 * index for number, word in zip(numbers, spread, strict=True)
            ]
        return tuple(number & (1 << place.width) - 1 for number in numbers)

    if place.is_lane_mask:
        shown_as = "mask"
    elif shown_as == "mask" and (count > 1 or place.width > wave_size):
        shown_as = "int"
    bits = joined([word.bits.tolist() for word in words])
    undefined = joined([word.undefined_bits.tolist() for word in words])
    return LaneValues(bits, undefined, place.width, shown_as, active)


def lanes_text(values: LaneValues, most_runs: int | None = None, inactive: bool = True) -> str:
    """As in `[0…31] 0, 4, … 124  [32…63 inactive] undef`. One value for all stands alone."""
    runs = [run for run in lane_runs(values) if inactive or run.is_active]
    if (
        len(runs) == 1
        and runs[0].is_active
        and runs[0].last - runs[0].first + 1 == len(values.bits)
    ):
        return runs[0].text
    parts = [f"[{run.lanes}{'' if run.is_active else ' inactive'}] {run.text}" for run in runs]
    if most_runs is not None and len(parts) > most_runs:
        parts[most_runs:] = ["…"]
    return "  ".join(parts) or "no lane is active"


def lane_runs(values: LaneValues) -> list[LaneRun]:
    """Neighbouring lanes that are equal, or that go up in equal steps, are one run."""
    if len(values.bits) == 1:
        return [LaneRun(0, 0, values.in_lane(0), True)]
    runs: list[LaneRun] = []
    for is_active, group in groupby(range(len(values.bits)), lambda n: values.active >> n & 1):
        lanes = list(group)
        texts = [values.in_lane(lane) for lane in lanes]
        for first, last, text in _runs(texts):
            runs.append(LaneRun(lanes[first], lanes[last], text, bool(is_active)))
    return runs


def mask_text(mask: int, width: int) -> str:
    """The lanes that are set, as in `0…3, 8`."""
    groups = groupby(range(width), lambda lane: mask >> lane & 1)
    spans = [list(lanes) for is_set, lanes in groups if is_set]
    return ", ".join(_span(lanes[0], lanes[-1]) for lanes in spans) or "none"


def number_text(bits: int, undefined: int, width: int, shown_as: str = "int") -> str:
    """One lane's value. Several elements are in parentheses, the lowest first."""
    if undefined == (1 << width) - 1:
        return UNDEFINED_TEXT
    if shown_as == "mask":
        rest = f"; undefined in {mask_text(undefined, width)}" if undefined else ""
        return f"lanes {{{mask_text(bits & ~undefined, width)}{rest}}}"
    size = FLOAT_WIDTHS.get(shown_as) or (width if width <= 64 else 32)
    if width > size:
        mask = (1 << size) - 1
        elements = (
            number_text(bits >> at & mask, undefined >> at & mask, size, shown_as)
            for at in range(0, width, size)
        )
        return f"({', '.join(elements)})"
    if undefined:
        shifts = reversed(range(0, width, 4))
        return "0x" + "".join("?" if undefined >> n & 15 else f"{bits >> n & 15:x}" for n in shifts)
    if FLOAT_WIDTHS.get(shown_as) == width:
        return _float_text(bits, shown_as)
    is_negative = width > 1 and bits >> width - 1 and not shown_as.startswith("u")
    signed = bits - (1 << width) if is_negative else bits
    is_large = shown_as == "int" and abs(signed) > _LARGEST_DECIMAL
    return f"{bits:#x}" if is_large or shown_as == "hex" else str(signed)


def _float_text(bits: int, name: str) -> str:
    """The fewest digits that give the same float again."""
    if name == "bf16":
        bits, name = bits << 16, "f32"
    layout = struct.Struct(_STRUCT_FORMATS[name])
    octets = bits.to_bytes(layout.size, "little")
    (number,) = layout.unpack(octets)
    if name == "f64" or not math.isfinite(number) or (number.is_integer() and abs(number) < 1e9):
        return repr(number)
    for digits in range(1, 10):
        short = float(f"{number:.{digits}g}")
        try:
            if layout.pack(short) == octets:
                return repr(short)
        except OverflowError:
            continue
    return repr(number)


def _runs(texts: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    numbers = [_number(text) for text in texts]
    first = 0
    while first < len(texts):
        last = first
        while last + 1 < len(texts) and texts[last + 1] == texts[first]:
            last += 1
        text = texts[first]
        if last == first and (end := _stride_end(numbers, first)) - first >= _SHORTEST_STRIDE - 1:
            last = end
            is_counting = all(each.lstrip("-").isdecimal() for each in (text, texts[last]))
            if is_counting and int(texts[last]) - int(text) == last - first:
                text = f"{text}…{texts[last]}"
            else:
                text = f"{text}, {texts[first + 1]}, … {texts[last]}"
        yield first, last, text
        first = last + 1


def _stride_end(numbers: Sequence[float | None], first: int) -> int:
    last, stride = first, None
    while last + 1 < len(numbers):
        low, high = numbers[last], numbers[last + 1]
        if low is None or high is None or stride not in (None, high - low):
            break
        last, stride = last + 1, high - low
    return last


def _number(text: str) -> float | None:
    if not text[-1].isalnum() or "?" in text or not text.lstrip("-")[0].isdecimal():
        return None
    return int(text, 0) if "x" in text or text.lstrip("-").isdecimal() else float(text)


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}…{last}"
