"""Generic code's low-level types: `s32`, `f16`, `p1`, `<4 x i32>`, `<vscale x 2 x p0>`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple


class Type(NamedTuple):
    """`number` is a scalar's size or a pointer's address space; `length` is 0 unless a vector.

    `letters` says what a scalar holds: `i`, `f` or `bf`, or `s` for any of them. `==` compares
    spellings, and `matches` is LLVM's equality.
    """

    is_pointer_like: bool
    number: int
    length: int = 0
    is_scalable: bool = False
    letters: str = "s"

    @property
    def is_extended(self) -> bool:
        return self.letters != "s"

    @property
    def is_float(self) -> bool:
        return self.letters in ("f", "bf")

    def matches(self, other: "Type") -> bool:
        """`s32` matches both `i32` and `f32`, which do not match each other."""
        if self.is_extended and other.is_extended:
            return self == other
        return self._replace(letters=other.letters) == other

    @property
    def is_vector(self) -> bool:
        return self.length > 0

    @property
    def is_scalar(self) -> bool:
        return not self.length and not self.is_pointer_like

    @property
    def is_pointer(self) -> bool:
        return not self.length and self.is_pointer_like

    @property
    def element(self) -> "Type":
        return Type(self.is_pointer_like, self.number, letters=self.letters)

    def size_bits(self, pointer_bits: Callable[[int], int]) -> int:
        """For a scalable vector, the least size."""
        element = pointer_bits(self.number) if self.is_pointer_like else self.number
        return element * max(1, self.length)

    def __str__(self) -> str:
        element = f"{'p' if self.is_pointer_like else self.letters}{self.number}"
        if not self.length:
            return element
        return f"<{'vscale x ' if self.is_scalable else ''}{self.length} x {element}>"


@lru_cache(maxsize=1024)
def parse_type(text: str) -> Type:
    """`text` is a TYPE token of the grammar."""
    *count, number = map(int, re.findall(r"\d+", text))
    extended = re.search(r"i|b?f", text)
    return Type("p" in text, number, sum(count), "vscale" in text, extended[0] if extended else "s")
