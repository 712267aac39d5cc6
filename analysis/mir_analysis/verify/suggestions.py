"""The message and the quick fixes for a name that nothing has."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from mir_analysis.problems import Code, Problem, change_to
from mir_analysis.spelling import MOST, Speller, nearest
from mir_analysis.target.caches import target_cache
from mir_analysis.target.tables import RecordKind, Target
from mir_analysis.text import Span

#: What is wrong with a name, whichever span has it.
Complaint = Callable[[Span], Problem]


def complaint(
    code: Code, message: str, meant: Sequence[str] = (), sigil: str = "", *, unknown: str = ""
) -> Complaint:
    """`meant` has the likely names, best first. With `sigil`, each replaces the whole span."""
    names = [sigil + name for name in meant]
    question = f"; did you mean `{names[0]}`?" if names else ""

    def at(span: Span) -> Problem:
        fixes = [change_to(span, name) for name in names]
        return code.at(span, message + question, fixes=fixes)._replace(unknown=unknown)

    return at


@target_cache(maxsize=4096)
def nearest_in_tables(target: Target, word: str, *kinds: RecordKind, most: int = MOST) -> list[str]:
    return nearest(word, _speller(target, kinds), most)


@lru_cache(maxsize=16)
def _speller(target: Target, kinds: tuple[RecordKind, ...]) -> Speller:
    return Speller(name for kind in kinds for name in target.names(kind))
