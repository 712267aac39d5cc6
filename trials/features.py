"""What a command and an editor ask of a text, with no server between. Nothing here may raise."""

from contextlib import suppress
from random import Random

from mir_analysis.ide import opcodes, structure
from mir_analysis.ide.allocation import view as allocation_view
from mir_analysis.ide.completion import completions
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.divergence.marks import branch_hints, register_marks
from mir_analysis.ide.dumps.conversion import convert
from mir_analysis.ide.dumps.repair import repair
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
from mir_analysis.ide.source.locations import source_definition, source_hover
from mir_analysis.ide.source.summary import summary_lines
from mir_analysis.ide.strip_defaults import strip_defaults
from mir_analysis.snapshot import Document
from mir_analysis.text import Position
from mir_ls.llvm import inputs, lit
from mir_ls.llvm.directives import read_directives
from mir_ls.llvm.process import Failure
from mir_ls.llvm.verdict import verdict_calls


def exercise(text: str, *, is_thorough: bool = True) -> None:
    """Reads and checks the text. Only if `is_thorough` is each feature of an editor asked too."""
    document = Document(text)
    _check(document)
    with suppress(Failure):
        verdict_calls(document)
        inputs.compile_flags(document)
        for line in lit.runnable_lines(read_directives(document.lines)):
            lit.plan(document, line, "test.mir", next(iter(document.units), None))
    if is_thorough:
        _ask_features(document, Random(len(text)))


def exercise_pasted(text: str) -> None:
    """Checks the text, and makes a file of it in each way that is offered."""
    document = Document(text)
    _check(document)
    repair(document)
    if document.is_dump:
        convert(document)


def exercise_source(text: str) -> None:
    """Checks the text, and asks for the source of each metadata node and of what is live."""
    document = Document(text)
    _check(document)
    for line, content in enumerate(document.lines):
        if (column := content.rfind("!")) >= 0:
            source_hover(document, Position(line, column))
            source_definition(document, Position(line, column))
    for unit in document.units:
        list(summary_lines("test.mir", document, unit, []))


def _check(document: Document) -> None:
    for found in diagnostics(document):
        if not Position(0, 0) <= found.range.start <= found.range.end:
            raise AssertionError(f"{found.code} is at {found.range}")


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
