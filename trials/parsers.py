"""What each parser is fuzzed with, and what is then asked of the text. Nothing here may raise."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random
from typing import NamedTuple

from conformance import llc
from mir_analysis.ide import opcodes, structure
from mir_analysis.ide.allocation import view as allocation_view
from mir_analysis.ide.completion import completions
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.divergence.marks import branch_hints, register_marks
from mir_analysis.ide.dumps.conversion import convert
from mir_analysis.ide.folding import actions as folds
from mir_analysis.ide.highlighting import coloured_lines
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.navigation.definitions import definitions
from mir_analysis.ide.navigation.mentions import mention_at, mentions_of
from mir_analysis.ide.navigation.names import Sort
from mir_analysis.ide.navigation.rename import RenameError, rename, renumber
from mir_analysis.ide.pictures.picture import estimate_of, picture
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.ide.pressure.tooltips import hint_tooltip
from mir_analysis.ide.strip_defaults import strip_defaults
from mir_analysis.snapshot import Document
from mir_analysis.text import Position
from mir_ls.llvm import inputs, lit
from mir_ls.llvm.directives import read_directives
from mir_ls.llvm.process import Failure
from mir_ls.llvm.verdict import verdict_calls

_COMMENT = re.compile(r"^[ \t]*[#;].*\n", re.MULTILINE)
_BODY = re.compile(r"^body: +\|\n((?:[ \n].*\n?)*)", re.MULTILINE)
_FUNCTION = "---\nname: f\ntracksRegLiveness: true\nbody: |\n"


class Parser(NamedTuple):
    """`seeds` cuts inputs out of a `.mir` file, and `wrap` makes a file of an input."""

    seeds: Callable[[str], Iterator[str]]
    wrap: Callable[[str], str] = str


def _bodies(text: str) -> Iterator[str]:
    flags = " ".join(llc.target_flags(text))
    return (f"{flags}\n{body}" for body in _BODY.findall(_COMMENT.sub("", text)))


def _as_body(text: str) -> str:
    flags, _, body = text.partition("\n")
    return f"# RUN: llc {flags}\n{_FUNCTION}{body}"


def _fields(text: str) -> Iterator[str]:
    short = _BODY.sub(lambda body: "".join(body[0].splitlines(True)[:8]), _COMMENT.sub("", text))
    yield f"# RUN: llc {' '.join(llc.target_flags(text))}\n{short}"


def _run_lines(text: str) -> Iterator[str]:
    yield "".join(re.findall(r".*RUN:.*\n", text))


def _dumps(text: str) -> Iterator[str]:
    for passes in ("machineinstr-printer", "liveintervals,machineinstr-printer"):
        printed = llc.run(text, f"-run-pass={passes}", "-filetype=null").stderr
        yield from re.split(r"(?m)^(?=# Machine code for)", printed)[1:3]


PARSERS = {
    "mir": Parser(_bodies, _as_body),
    "yaml": Parser(_fields),
    "run": Parser(_run_lines, lambda text: f"{text}\n{_FUNCTION}  bb.0:\n    %0:_(s1) = COPY %0\n"),
    "dump": Parser(_dumps),
}


def exercise(text: str, *, is_thorough: bool = True) -> None:
    """Reads and checks the text. Only if `is_thorough` is each feature of an editor asked too."""
    document = Document(text)
    for found in diagnostics(document):
        if not Position(0, 0) <= found.range.start <= found.range.end:
            raise AssertionError(f"{found.code} is at {found.range}")
    with suppress(Failure):
        verdict_calls(document)
        inputs.compile_flags(document)
        for line in lit.runnable_lines(read_directives(document.lines)):
            lit.plan(document, line, "test.mir", next(iter(document.units), None))
    if is_thorough:
        _ask_features(document, Random(len(text)))


def _ask_features(document: Document, random: Random) -> None:
    _ask_of_lines(document)
    for _ in range(3):
        line = random.randrange(len(document.lines))
        _ask_at(document, Position(line, random.randint(0, len(document.lines[line]))))
    for unit in document.units:
        picture(document, unit, estimate_of(unit) if allocation_view.is_allocatable(unit) else None)
        strip_defaults(document, unit)
        for sort in (Sort.VIRTUAL, Sort.BLOCK):
            renumber(document, unit, sort)
    if document.is_dump:
        convert(document)


def _ask_of_lines(document: Document) -> None:
    lines = document, 0, len(document.lines)
    pressure_hints(*lines)
    branch_hints(*lines)
    [*register_marks(*lines), *coloured_lines(*lines), *opcodes.operand_hints(*lines)]
    list(folds.fold_hints(document))
    folds.all_in_file(document)
    structure.parts(document)
    structure.foldables(document)


def _ask_at(document: Document, position: Position) -> None:
    hover(document, position, str)
    hint_tooltip(document, position.line)
    definitions(document, position)
    completions(document, position)
    opcodes.signature(document, position)
    structure.selections(document, position)
    if here := mention_at(document, position):
        mentions_of(document, here.name, here.line)
    with suppress(RenameError):
        rename(document, position, "renamed")
