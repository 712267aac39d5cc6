"""The names that a misspelt one most likely stands for."""

import difflib
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, takewhile
from operator import eq, itemgetter

MOST = 3
_FEW = 500


def nearest(word: str, candidates: "Iterable[str] | Speller", most: int = MOST) -> list[str]:
    """Up to `most` candidates, best first; none if nothing is close."""
    wanted = word.lower()
    speller = candidates if isinstance(candidates, Speller) else Speller(candidates)
    scored = []
    matcher = difflib.SequenceMatcher(b=wanted, autojunk=False)
    for candidate in speller.plausible(wanted):
        matcher.set_seq1(candidate.lower())
        if matcher.real_quick_ratio() >= 0.6 and matcher.quick_ratio() >= 0.6:
            # A name that was cut short is likelier than one with a wrong letter.
            score = matcher.ratio() + (0.1 if candidate.lower().startswith(wanted) else 0)
            if score >= 0.7:
                scored.append((-score, candidate))
    return [candidate for _, candidate in sorted(scored)[:most]]


def is_one_slip_from(word: str, name: str) -> bool:
    """Whether they differ only in case, or by one character that is lost, added, wrong or moved.

    Another digit is no slip: numbers are how new names are made.
    """
    word, name = word.lower(), name.lower()
    start = _shared_start(word, name)
    end = _shared_start(word[start:][::-1], name[start:][::-1])
    written, meant = word[start : len(word) - end], name[start : len(name) - end]
    if written.isdigit() and meant.isdigit() and len(written) == len(meant) == 1:
        return False
    return max(len(written), len(meant)) <= 1 or (len(written) == 2 and written == meant[::-1])


def _shared_start(first: str, second: str) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


class Speller:
    """Candidates, kept for many look-ups.

    difflib needs a second for AMDGPU's 47,000 opcodes, so it sees only the plausible ones.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)

    def plausible(self, word: str) -> Iterable[str]:
        """One slip leaves either the first half of a word or the second as it should be."""
        if len(self._names) <= _FEW:
            return self._names
        half = len(word) // 2
        found = _starting(self._forward, word[:half]), _starting(self._backward, word[:half:-1])
        return {name for name in chain(*found) if -2 <= len(name) - len(word) < 6}

    @cached_property
    def _forward(self) -> list[tuple[str, str]]:
        return sorted([(name.lower(), name) for name in self._names])

    @cached_property
    def _backward(self) -> list[tuple[str, str]]:
        return sorted([(key[::-1], name) for key, name in self._forward], key=itemgetter(0))


def _starting(entries: list[tuple[str, str]], prefix: str) -> list[str]:
    first, last = (bisect_left(entries, (key,)) for key in (prefix, prefix + "\U0010ffff"))
    return [name for _, name in entries[first:last]]
