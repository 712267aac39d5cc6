"""The names that a misspelt one most likely stands for."""

import difflib
from collections.abc import Iterable

MOST = 3


def nearest(word: str, candidates: Iterable[str], most: int = MOST) -> list[str]:
    """Up to `most` candidates, best first; none if nothing is close."""
    wanted = word.lower()
    # difflib needs a second for AMDGPU's 47,000 opcodes, so it sees only the plausible ones.
    pool = list(candidates)
    if len(pool) > 500:
        pool = _sharing_an_end(wanted, pool)
    scored = []
    matcher = difflib.SequenceMatcher(b=wanted, autojunk=False)
    for candidate in pool:
        matcher.set_seq1(candidate.lower())
        if matcher.real_quick_ratio() >= 0.6 and matcher.quick_ratio() >= 0.6:
            # A name that was cut short is likelier than one with a wrong letter.
            score = matcher.ratio() + 0.1 * candidate.lower().startswith(wanted)
            if score >= 0.7:
                scored.append((-score, candidate))
    return [candidate for _, candidate in sorted(scored)[:most]]


def _sharing_an_end(word: str, pool: list[str]) -> list[str]:
    """One slip leaves either the first half of a word or the second as it should be."""
    half = len(word) // 2
    head, tail = word[:half], word[half + 1 :]
    lengths = range(len(word) - 2, len(word) + 6)
    return [
        name
        for name in pool
        if len(name) in lengths and ((low := name.lower()).startswith(head) or low.endswith(tail))
    ]
