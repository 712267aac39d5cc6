"""A document: its text, its functions, and where their results sit in the text.

An edit keeps every body, context and analysis that does not depend on it. `outliner.py` finds the
sections that it touches, and `contexts.py` the functions that read something that it changed.

A document is not thread-safe. Guarded by tests/test_incremental.py.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from mir_analysis.problems import Problem
from mir_analysis.releases import ReleaseChoice
from mir_analysis.snapshot.body_sample import SAMPLE_LINES
from mir_analysis.snapshot.options import Options
from mir_analysis.snapshot.outliner import Outliner
from mir_analysis.snapshot.units import UnitList
from mir_analysis.syntax.changes import LineChange
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.llvm_ir_text import DefinitionId
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.syntax.split_file import File
from mir_analysis.text import Position, Range, Span, split_lines
from mir_analysis.unit import Unit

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
        self._outliner = Outliner(self.lines, self._options)
        self._functions = UnitList()
        self._is_stale = True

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
        self.options, lines = snapshot.options, list(snapshot.lines)
        if lines != self.lines:
            start, old_end, new_end = LineChange.between(self.lines, lines)
            self._replace(start, self.lines[start:old_end], lines[start:new_end])

    def edit(self, replaced: Range, text: str) -> None:
        start, end = sorted(map(self._clamped, replaced))
        old = self.lines[start.line : end.line + 1]
        new = split_lines(old[0][: start.column] + text + old[-1][end.column :])
        if len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
            # Replacing a body's last line whole ends at the start of `...`, which is not changed.
            old, new = old[:-1], new[:-1]
        self._replace(start.line, old, new)

    @property
    def units(self) -> list[Unit]:
        """The functions, in order."""
        self._refresh()
        return self._functions.units

    @property
    def problems(self) -> list[Problem]:
        """Those of the file, as opposed to those of a function."""
        return self._outlined.problems

    @property
    def colour_codes(self) -> Problem | None:
        """If the file has errors, this explains them all."""
        return self._outlined.colour_codes

    @property
    def bare_lines(self) -> list[str]:
        """The lines, with spaces for any prefix that a log or a mail put on each."""
        return self._outlined.outline.bare_lines or self.lines

    @property
    def dag_headings(self) -> list[int]:
        """The lines at which Triton's scheduling DAGs start."""
        return self._outlined.outline.dag_headings

    @property
    def run_lines(self) -> list[RunLine]:
        return self._outlined.chooser.run_lines

    @property
    def run_line(self) -> RunLine | None:
        """The one under which the file is viewed."""
        return self._outlined.chooser.run_line

    @property
    def release(self) -> ReleaseChoice:
        """That of the first function. Only the files of a `split-file` test can differ."""
        if self.units:
            return self.units[0].context.choice.release
        return self._outlined.chooser.release(self.run_line, self.module_at(0), [], ())

    @property
    def is_mir(self) -> bool:
        has_ir = any(file.ir_text for file in self.files)
        if has_ir or any("body" in unit.section.rows for unit in self.units):
            return True
        return not any(_FOREIGN.match(line[:200]) for line in self.lines[:SAMPLE_LINES])

    @property
    def is_dump(self) -> bool:
        """Whether this is what llc printed, as opposed to a file that it reads."""
        return self._outlined.dump_choice is not None

    def unit_at(self, line: int) -> Unit | None:
        index = bisect_right(self.units, line, key=lambda unit: unit.section.first_line) - 1
        unit = self.units[index] if index >= 0 else None
        return unit if unit and unit.section.file is self.file_at(line) else None

    def units_between(self, first_line: int, last_line: int) -> list[Unit]:
        """The functions whose bodies may have any of these lines."""
        first, last = (
            bisect_right(self.units, line, key=lambda unit: unit.section.line)
            for line in (first_line, last_line)
        )
        return self.units[max(0, first - 1) : last]

    @property
    def files(self) -> list[File]:
        """One, unless the test is for `split-file`."""
        return self._outlined.outline.files

    def file_at(self, line: int) -> File:
        files = self.files
        return files[max(0, bisect_right(files, line, key=lambda file: file.line) - 1)]

    def module_at(self, line: int) -> IrModule | None:
        """The embedded IR of the file that has this line."""
        file = self.file_at(line)
        return self._functions.contexts[file].module

    def units_beside(self, line: int) -> list[Unit]:
        """The functions of the file that has this line."""
        file = self.file_at(line)
        return [unit for unit in self.units if unit.section.file is file]

    def locate(self, span: Span, unit: Unit | None = None) -> Range:
        """`unit` is the function from whose results the span comes."""
        line = span.row
        if unit and isinstance(span.anchor, DefinitionId):
            ir_line = unit.section.file.ir_line
            module = self.module_at(ir_line)
            line += ir_line + (module.row_of(span.anchor) if module else 0)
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

    def _replace(self, start: int, old: list[str], new: list[str]) -> None:
        section = self._outliner.replace(start, old, new)
        if section is None or self._is_stale:
            self._is_stale = True
            return
        sample = self._functions.contexts[section.file].sample
        self._is_stale = not sample.follow_edit(start - section.file.line, old, new)

    @property
    def _outlined(self) -> Outliner:
        self._refresh()
        return self._outliner

    def _refresh(self) -> None:
        if self._is_stale:
            outliner = self._outliner
            outliner.refresh(self._options)
            self._functions.update(outliner.outline, outliner.chooser, outliner.dump_choice)
            self._is_stale = False
