"""What a check reports. Each module declares the codes that it gives, next to the check."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from mir_analysis.releases.codes import RESTING_ON_TABLES
from mir_analysis.text import Span


class Severity(StrEnum):
    """An error is what the llc of the file's release refuses to load."""

    ERROR = "error"
    WARNING = "warning"
    INFORMATION = "information"
    HINT = "hint"


class Edit(NamedTuple):
    """New text for a span. An `end` past the end of the line takes the line break too."""

    span: Span
    text: str


class Fix(NamedTuple):
    """A last resort makes llc accept the code, but leaves the fault in it."""

    title: str
    edits: tuple[Edit, ...]
    is_last_resort: bool = False


def change_to(span: Span, text: str) -> Fix:
    return Fix(f"Change to `{text}`", (Edit(span, text),))


def mark_undef(name: str, edits: Iterable[Edit]) -> Fix:
    return Fix(f"Mark `{name}` as `undef` (hides a lost value)", tuple(edits), is_last_resort=True)


class Note(NamedTuple):
    """Another place that helps to explain a problem."""

    span: Span
    message: str


@dataclass(frozen=True, slots=True)
class Code:
    """A kind of problem. Users name it in their settings, so `name` never changes.

    `example` is the smallest MIR that has the problem: the body of a function, or a whole file
    if it has a `---` line. `flags` are the llc flags that choose its target.
    """

    name: str
    summary: str
    example: str
    severity: Severity = Severity.ERROR
    flags: str = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a"

    @property
    def rests_on_tables(self) -> bool:
        """Whether other target tables, or another release, could give another verdict."""
        return self.name in RESTING_ON_TABLES

    def at(
        self,
        span: Span,
        message: str,
        *,
        notes: Iterable[Note] = (),
        fixes: Iterable[Fix] = (),
        subjects: Iterable[str] = (),
    ) -> "Problem":
        return Problem(self, span, message, tuple(notes), tuple(fixes), tuple(subjects))


class Problem(NamedTuple):
    """`subjects` names the likely causes, such as a register whose declaration may be wrong.

    Of a function's problems that share one, the first is reported and the rest become its notes.
    `follows` names subjects that explain this problem only if an earlier one has blamed them.
    Of a whole file's problems with one `cause`, such as tabs, only the first is reported.
    `unknown` is the name, without its sigil, if the problem is that nothing has it.
    A misprint is text that LLVM prints but does not load. Its meaning is plain, and its first fix
    respells it.
    `later_fixes` is for a rule that sees too little to write its fixes. It is called with the
    `FunctionFacts` of each version of the function.
    """

    code: Code
    span: Span
    message: str
    notes: tuple[Note, ...] = ()
    fixes: tuple[Fix, ...] = ()
    subjects: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    cause: str = ""
    unknown: str = ""
    is_misprint: bool = False
    later_fixes: Callable[[Any], Iterable[Fix]] | None = None

    @property
    def is_error(self) -> bool:
        return self.code.severity is Severity.ERROR

    @property
    def stops_analysis(self) -> bool:
        return self.is_error and not self.is_misprint
