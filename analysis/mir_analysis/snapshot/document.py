"""A document: its text, its functions, and where their results sit in the text.

An edit inside a body changes that body's chunks and nothing else. Any other edit has the file
outlined again, which keeps every body, context and analysis whose text is unchanged.

A document is not thread-safe. Guarded by tests/test_incremental.py.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from mir_analysis import limits
from mir_analysis.ir.context import Context
from mir_analysis.ir.header import FieldReader, read_header
from mir_analysis.problems import Code, Problem, Severity
from mir_analysis.releases import ReleaseChoice
from mir_analysis.snapshot.contexts import SAMPLE_LINES, ContextChooser
from mir_analysis.snapshot.options import Options
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.indentation import is_flush
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.outline import Outline, Section, outline
from mir_analysis.syntax.pasted import ESCAPE, colour_codes
from mir_analysis.syntax.run_lines import RunLine, run_lines
from mir_analysis.syntax.split_file import File, is_marker
from mir_analysis.text import IR, Position, Range, Span, split_lines
from mir_analysis.unit import Unit

TOO_LARGE = Code(
    "too-large",
    "The file, or a RUN line, is past its limit and is not read.",
    "",
    Severity.WARNING,
)

# Rust's mid-level IR and the MIR JIT's text, which share the extension.
_FOREIGN = re.compile(
    r"// (WARNING: This output format|MIR for)|(fn|const|static|promoted\[\d+\] in) \S"
    r"|\s*\w+:\s+(module\s*$|(func|proto)\b)|\s*end(func|module)\b"
)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A document at one moment. It never changes, and can be sent to another process."""

    lines: tuple[str, ...]
    options: Options


class Document:
    def __init__(self, text: str, options: Options | None = None) -> None:
        self.lines = split_lines(text)
        #: Where the file is, if that is known. Its source files are looked for there too.
        self.folder: Path | None = None
        self._options = options or Options()
        self._outline = Outline()
        self._modules: dict[str, IrModule] = {}
        self._chooser = ContextChooser(self._options, [])
        self._field_reader = FieldReader()
        self._units: list[Unit] = []
        self._is_stale = True
        self._colour_codes: Problem | None = None

    @property
    def options(self) -> Options:
        return self._options

    @options.setter
    def options(self, options: Options) -> None:
        self._is_stale |= options != self._options
        self._options = options

    def snapshot(self) -> Snapshot:
        return Snapshot(tuple(self.lines), self._options)

    def restore(self, snapshot: Snapshot) -> None:
        """Takes the snapshot's text and options, and keeps the analyses that still hold."""
        self.lines, self._options = list(snapshot.lines), snapshot.options
        self._is_stale = True

    def edit(self, replaced: Range, text: str) -> None:
        start, end = sorted(map(self._clamped, replaced))
        old = self.lines[start.line : end.line + 1]
        new = split_lines(old[0][: start.column] + text + old[-1][end.column :])
        self.lines[start.line : end.line + 1] = new
        if len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
            # Replacing a body's last line whole ends at the start of `...`, which is not changed.
            old, new = old[:-1], new[:-1]
        self._is_stale = self._is_stale or not self._edit_body(start.line, old, new)

    @property
    def units(self) -> list[Unit]:
        """The functions, in order."""
        self._refresh()
        return self._units

    @property
    def problems(self) -> list[Problem]:
        """Those of the file, as opposed to those of a function."""
        self._refresh()
        return self._outline.problems

    @property
    def colour_codes(self) -> Problem | None:
        """If the file has errors, this explains them all."""
        self._refresh()
        return self._colour_codes

    @property
    def bare_lines(self) -> list[str]:
        """The lines, with spaces for any prefix that a log or a mail put on each."""
        self._refresh()
        return self._outline.bare_lines or self.lines

    @property
    def dag_headings(self) -> list[int]:
        """The lines at which Triton's scheduling DAGs start."""
        self._refresh()
        return self._outline.dag_headings

    @property
    def run_lines(self) -> list[RunLine]:
        self._refresh()
        return self._chooser.run_lines

    @property
    def run_line(self) -> RunLine | None:
        """The one under which the file is viewed."""
        self._refresh()
        return self._chooser.run_line

    @property
    def release(self) -> ReleaseChoice:
        """That of the first function. Only the files of a `split-file` test can differ."""
        if self.units:
            return self.units[0].context.choice.release
        return self._chooser.release(self.run_line, self.module_at(0), [], ())

    @property
    def is_mir(self) -> bool:
        self._refresh()
        if self._modules or any("body" in unit.section.rows for unit in self._units):
            return True
        return not any(_FOREIGN.match(line[:200]) for line in self.lines[:SAMPLE_LINES])

    @property
    def is_dump(self) -> bool:
        """Whether this is what llc printed, as opposed to a file that it reads."""
        self._refresh()
        return self._chooser.dump_choice is not None

    def unit_at(self, line: int) -> Unit | None:
        above = (unit for unit in reversed(self.units) if unit.section.first_line <= line)
        unit = next(above, None)
        return unit if unit and unit.section.file is self.file_at(line) else None

    @property
    def files(self) -> list[File]:
        """One, unless the test is for `split-file`."""
        self._refresh()
        return self._outline.files

    def file_at(self, line: int) -> File:
        files = self.files
        return files[max(0, bisect_right(files, line, key=lambda file: file.line) - 1)]

    def module_at(self, line: int) -> IrModule | None:
        """The embedded IR of the file that has this line."""
        text = self.file_at(line).ir_text
        return self._modules.get(text)

    def units_beside(self, line: int) -> list[Unit]:
        """The functions of the file that has this line."""
        file = self.file_at(line)
        return [unit for unit in self._units if unit.section.file is file]

    def locate(self, span: Span, unit: Unit | None = None) -> Range:
        """`unit` is the function from whose results the span comes."""
        line = span.row
        if unit and span.anchor == IR:
            line += unit.section.file.ir_line
        elif unit and isinstance(span.anchor, Chunk):
            line += unit.chunk_line(unit.index_of(span.anchor))
        elif unit and span.anchor in unit.section.origins:
            line = unit.section.line + unit.section.origins[span.anchor][span.row]
            span = span._replace(start=0, end=len(self.lines[line]))
        elif unit and isinstance(span.anchor, str):
            line += unit.section.line + unit.section.rows.get(span.anchor, 0)
        start, end = Position(line, span.start), Position(line, span.end)
        takes_break = line + 1 < len(self.lines) and span.end > len(self.lines[line])
        return Range(
            self._clamped(start), Position(line + 1, 0) if takes_break else self._clamped(end)
        )

    def _clamped(self, position: Position) -> Position:
        if position.line >= len(self.lines):
            return Position(len(self.lines) - 1, len(self.lines[-1]))
        return Position(position.line, min(position.column, len(self.lines[position.line])))

    def _edit_body(self, line: int, old: list[str], new: list[str]) -> bool:
        """Applies an edit that cannot change the outline, and says whether this was one."""
        sections = self._outline.sections
        section = next((section for section in reversed(sections) if section.line <= line), None)
        if section is None or not section.has_literal_body or self._outline.problems:
            return False
        row, growth = line - section.body_line, len(new) - len(old)
        if (
            row < 0
            or row + len(old) > len(section.body.texts)
            or any(map(section.starts_field, new))
            or any("RUN:" in text or ESCAPE in text or is_marker(text) for text in (*old, *new))
            or self._colour_codes
            or any(run.line > line for run in self._chooser.run_lines)
            or sum(map(len, new)) > limits.LINE_CHARACTERS
        ):
            return False

        def moved(number: int) -> int:
            return number + growth if number > line else number

        section.body.replace(row, row + len(old), new)
        for key, key_row in section.rows.items():
            section.rows[key] = moved(section.line + key_row) - section.line
        for later in sections:
            later.line = moved(later.line)
        for file in self._outline.files:
            file.line, file.ir_line = moved(file.line), moved(file.ir_line)
        headings = self._outline.dag_headings
        headings[:] = map(moved, headings)
        if section.is_flush != is_flush(section.body.texts):
            return False
        return self._chooser.holds_after_edit(section.file, line, old, new)

    def _refresh(self) -> None:
        if not self._is_stale:
            return
        self._colour_codes = colour_codes(self.lines)
        commands = [(n, line) for n, line in enumerate(self.lines) if "RUN:" in line]
        chooser = ContextChooser(self._options, run_lines(commands))
        self._outline, self._chooser = self._new_outline(chooser), chooser
        self._outline.problems += (
            TOO_LARGE.at(Span(None, row, 0, 80), limits.LONG_LINE)
            for row, line in commands
            if len(line) > limits.LINE_CHARACTERS
        )
        texts = {file.ir_text for file in self._outline.files if file.ir_text}
        self._modules = {text: self._modules.get(text) or IrModule(text) for text in texts}
        self._units = self._rebuilt_units()
        self._is_stale = False

    def _new_outline(self, chooser: ContextChooser) -> Outline:
        if sum(map(len, self.lines)) > limits.FILE_CHARACTERS:
            message = f"mir-ls reads files of up to {limits.FILE_CHARACTERS:,} characters"
            return Outline(problems=[TOO_LARGE.at(Span(None, 0, 0, 0), message)])
        found = outline(self.lines)
        if any(section.has_literal_body for section in found.sections):
            return found
        from mir_analysis.dump.reading import pasted_outline

        return pasted_outline(self.lines, found, chooser.choose_for_dump) or found

    def _rebuilt_units(self) -> list[Unit]:
        sections = self._outline.sections
        earlier = _matched(sections, self._units)
        headers = [
            old.context.header
            if old and old.section.fields == section.fields
            else read_header(section.fields, self._field_reader)
            for section, old in zip(sections, earlier, strict=True)
        ]
        contexts: list[Context] = []
        for file, group in groupby(sections, key=lambda section: section.file):
            own = list(group)
            own_headers = headers[len(contexts) : len(contexts) + len(own)]
            contexts += self._chooser.contexts(own, own_headers, self._modules.get(file.ir_text))
        units = []
        for section, context, old in zip(sections, contexts, earlier, strict=True):
            if old is None:
                units.append(Unit(section, context))
                continue
            old.section.body.replace(0, len(old.section.body.texts), section.body.texts)
            section.body = old.section.body
            old.section = section
            old.context = old.context if old.context.is_like(context) else context
            units.append(old)
        return units


def _matched(sections: list[Section], units: list[Unit]) -> list[Unit | None]:
    """For each section, the unit that it most likely was before the edit; no unit twice."""
    if len(sections) == len(units):
        return list(units)
    by_name = {unit.section.fields.get("name"): unit for unit in units}
    return [by_name.pop(section.fields.get("name"), None) for section in sections]
