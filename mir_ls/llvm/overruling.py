"""Those of our errors that llc has shown to be none, by loading the file. They become hints.

Only an error that rests on the target tables or on the release can be overruled: the user's LLVM
may well differ from ours there. llc sees the file when it is saved, so an error is remembered by
what it is about and not by its place. Typing elsewhere leaves it a hint, and a new mistake is an
error.

Guarded by tests/llvm/test_overruling.py.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mir_analysis.ide.diagnostics import Diagnostic, diagnostics
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.target.records import TargetSpec
from mir_analysis.verify.fields.releases import YAML_OUTDATED
from mir_analysis.verify.literals.releases import OTHER_RELEASE

_RESTING_ON_THE_RELEASE = (OTHER_RELEASE.name, YAML_OUTDATED.name)


class _ErrorSubject(NamedTuple):
    """What an error is about. `instructions` has the opcode and operand count of its line's."""

    code: str
    message: str
    marked_text: str
    instructions: tuple[tuple[str, int], ...]
    target: TargetSpec | None


@dataclass(frozen=True)
class Overruling:
    """For each error, the name of the llc that loaded it."""

    _loaded_by: Mapping[_ErrorSubject, str] = field(default_factory=dict)

    def __or__(self, other: "Overruling") -> "Overruling":
        return Overruling({**other._loaded_by, **self._loaded_by})

    def applied(self, document: Document, found: list[Diagnostic]) -> list[Diagnostic]:
        """`found` are the diagnostics of the document as it is now."""
        return [self._judged(document, entry) for entry in found] if self._loaded_by else found

    def without_lines(self, document: Document, lines: Collection[int]) -> "Overruling":
        """A copy in which the errors on these lines are no longer overruled."""
        there = (entry for entry in diagnostics(document) if entry.range.start.line in lines)
        standing = {_subject(document, entry) for entry in there}
        return Overruling({key: llc for key, llc in self._loaded_by.items() if key not in standing})

    def _judged(self, document: Document, entry: Diagnostic) -> Diagnostic:
        llc = self._loaded_by.get(_subject(document, entry)) if _can_be_overruled(entry) else None
        if llc is None:
            return entry
        why = f"no error, as {llc} loads it: its tables or rules differ from mir-ls's"
        return replace(entry, severity=Severity.HINT, message=f"{entry.message} ({why})")


def overruling(llc: object, document: Document, found: Iterable[Diagnostic]) -> Overruling:
    """Records the errors that llc disproves. `found` are ours in a text that this llc loads."""
    return Overruling(
        {_subject(document, entry): str(llc) for entry in found if _can_be_overruled(entry)}
    )


def _can_be_overruled(entry: Diagnostic) -> bool:
    """Where the tables are known not to be the file's, such an error is already a warning."""
    may_differ = entry.rests_on_tables or entry.code in _RESTING_ON_THE_RELEASE
    return may_differ and entry.severity in (Severity.ERROR, Severity.WARNING)


def _subject(document: Document, entry: Diagnostic) -> _ErrorSubject:
    start, end = entry.range
    text, unit = document.lines[start.line], document.unit_at(start.line)
    marked = text[start.column : end.column if end.line == start.line else None]
    statements = (
        parse_line(text).statements if unit and start.line >= unit.section.body_line else ()
    )
    instructions = tuple(
        (node.opcode, len(node.operands)) for node in statements if isinstance(node, Instruction)
    )
    target = unit.context.target if unit else None
    return _ErrorSubject(
        entry.code, entry.message, marked, instructions, target.spec if target else None
    )
