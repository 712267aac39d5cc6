"""Seeded damage to a text, of the kinds that typing and pasting cause."""

import re
from collections.abc import Sequence
from itertools import pairwise
from random import Random

_WORD = re.compile(r"[\w-]+|.|\n")
_NUMBER = re.compile(r"[0-9]+")
_AWKWARD_NUMBERS = ("0", "-1", "1", "31", "64", "4294967296", "18446744073709551616", "9" * 40)
_UP_TO_OPERANDS = re.compile(r"(?:.*? = )?[-a-z ]*[A-Z]\w+ ")
_OPERAND = re.compile(r"[%$][\w.]+")
_AWKWARD_OPERANDS = ("$noreg", "$exec", "$scc", "%bb.0", "@g", "i1 1", "float 1.0", "-1", "9999")
_AWKWARD = (
    *"%$@!.,:;=()<>[]{}\"'`#&*|\\-+ \t\n\r\0é😀٣²\ufeff\u2028",
    *("::", "---\n", "...\n", "--- |\n", "/*", "*/", "- ", "0x", "bb.", "undef ", "implicit-def "),
    *_AWKWARD_NUMBERS,
)


def damaged(text: str, random: Random, donors: Sequence[str]) -> str:
    """One change. What it adds comes from `donors`, from the text, or is awkward in itself."""
    donor = random.choice([text, random.choice(donors)])
    if random.random() < 0.25:
        pieces, spare = text.splitlines(keepends=True), donor.splitlines(keepends=True)
    else:
        pieces, spare = _WORD.findall(text), _WORD.findall(donor)
    at, source = random.randint(0, len(pieces)), random.randint(0, len(spare))
    added = [[], [random.choice(_AWKWARD)], spare[source : source + random.choice((1, 1, 2, 5))]]
    if random.random() < 0.4 and (swap := _like_for_like(pieces, spare, random)):
        pieces[swap[0]] = swap[1]
    else:
        pieces[at : at + random.choice((0, 1, 1, 3))] = random.choice(added)
    return "".join(pieces)


def with_awkward_number(text: str, random: Random) -> str:
    """One number is changed, also one that is part of a name such as `s32` or `sub1`."""
    numbers = list(_NUMBER.finditer(text))
    if not numbers:
        return text
    old = random.choice(numbers)
    new = random.choice([*_AWKWARD_NUMBERS, "2", "3", "16", "128", "65535", "2147483647"])
    return text[: old.start()] + new + text[old.end() :]


def with_other_operand(line: str, random: Random, donors: Sequence[str]) -> str:
    """An instruction's operand is dropped, doubled or replaced. The line still parses."""
    head = _UP_TO_OPERANDS.match(line)
    if head is None:
        return line
    operands, mark, memory = line[head.end() :].partition(" :: ")
    own = operands.split(", ")
    spare = [*_OPERAND.findall(random.choice(donors)), random.choice(_AWKWARD_OPERANDS)]
    at = random.randrange(len(own))
    own[at : at + 1] = random.choice([[], [own[at]] * 2, *[[random.choice(spare)]] * 3])
    return head[0] + ", ".join(own) + mark + memory


def _like_for_like(pieces: list[str], spare: list[str], random: Random) -> tuple[int, str] | None:
    """A word for another that follows the same mark, so that the line most likely still parses."""
    words = [index for index, piece in enumerate(pieces) if index and piece[0].isalnum()]
    if not words:
        return None
    at = random.choice(words)
    fitting = [word for mark, word in pairwise(spare) if mark == pieces[at - 1]]
    return (at, random.choice(fitting)) if fitting else None
