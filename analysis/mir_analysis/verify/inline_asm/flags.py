"""The flag words of inline assembly, and how LLVM describes them in comments.

The layout is that of `InlineAsm::Flag` in LLVM 22's InlineAsm.h.
"""

import re
from typing import NamedTuple

from mir_analysis.target.tables import Target

EXTRA_BITS = {
    "sideeffect": 1,
    "mayload": 8,
    "maystore": 16,
    "isconvergent": 32,
    "alignstack": 2,
    "unwind": 64,
    "inteldialect": 4,
}

_KINDS = ("", "reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "func")
_LETTERS = "? es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT"
_CONSTRAINTS = _LETTERS.split()
_DESCRIPTION = re.compile(
    rf"({'|'.join(_KINDS[1:])})(?::(\w+))?(?: tiedto:\$([0-9]{{1,4}}))?(?: foldable| spillable)?"
)
_FOLDABLE, _TIED = 1 << 30, 1 << 31
_COUNT_BITS = 0xFFF8


class AsmFlag(NamedTuple):
    """`constraint` is a register class as LLVM spells it, or for memory a letter such as `m`."""

    kind: str
    constraint: str
    tied_to: int | None

    def __str__(self) -> str:
        tie = "" if self.tied_to is None else f" tiedto:${self.tied_to}"
        constraint = f":{self.constraint}" if self.constraint else ""
        return f"{self.kind}{constraint}{tie}"


def operand_count(word: int) -> int:
    return (word & _COUNT_BITS) >> 3


def decode(target: Target, word: int) -> AsmFlag:
    kind, data = _KINDS[word & 7], word >> 16 & 0x7FFF
    if word & _TIED:
        return AsmFlag(kind, "", data)
    if kind == "mem":
        return AsmFlag(kind, _CONSTRAINTS[data] if data < len(_CONSTRAINTS) else "?", None)
    class_id = (data & 0x3FFF) - 1
    if kind == "imm" or class_id < 0:
        return AsmFlag(kind, "", None)
    found = target.class_by_id(class_id)
    return AsmFlag(kind, found.llvm_name if found else f"RC{class_id}", None)


def encode(target: Target, flag: AsmFlag, old: int) -> int | None:
    """The word `old` changed to say `flag`; None if this LLVM lacks its constraint."""
    word = _KINDS.index(flag.kind) | old & _COUNT_BITS
    if flag.tied_to is not None:
        return word | flag.tied_to << 16 | _TIED
    if not flag.constraint:
        return word
    if flag.kind == "mem":
        is_known = flag.constraint in _CONSTRAINTS
        return word | _CONSTRAINTS.index(flag.constraint) << 16 if is_known else None
    found = target.register_class(flag.constraint.lower())
    return word | found.id + 1 << 16 | old & _FOLDABLE if found else None


def read_flag(comment: str) -> AsmFlag | None:
    """None for a comment that is someone's own words."""
    match = _DESCRIPTION.fullmatch(" ".join(comment.split()))
    return AsmFlag(match[1], match[2] or "", int(match[3]) if match[3] else None) if match else None


def describe_extra(word: int) -> str:
    names = [name for name, bit in EXTRA_BITS.items() if word & bit]
    return " ".join(names if "inteldialect" in names else [*names, "attdialect"])


def read_extra(comment: str) -> int | None:
    names = set(comment.split())
    if not names or not names <= {*EXTRA_BITS, "attdialect"}:
        return None
    return sum(EXTRA_BITS.get(name, 0) for name in names)
