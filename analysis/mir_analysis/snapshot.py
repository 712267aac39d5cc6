"""A document: its text, its functions, and where their results sit in the text.

An edit inside a body changes that body's chunks and nothing else. Any other edit has the file
outlined again, which keeps every body, context and analysis whose text is unchanged.

A document is not thread-safe. Guarded by tests/test_incremental.py.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, groupby, islice
from pathlib import Path

from mir_analysis import limits
from mir_analysis.flow.models import model_for
from mir_analysis.ir.context import Context
from mir_analysis.ir.header import Header, read_header
from mir_analysis.ir.release_choice import Evidence, body_evidence, choose_release
from mir_analysis.problems import Code, Problem, Severity
from mir_analysis.releases import ReleaseChoice
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.indentation import is_flush
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.outline import Outline, Section, outline
from mir_analysis.syntax.pasted import ESCAPE, colour_codes
from mir_analysis.syntax.run_lines import RunLine, run_lines
from mir_analysis.syntax.split_file import File, is_marker
from mir_analysis.target.choice import USER, TargetChoice, TargetOverride, choose_target
from mir_analysis.target.folders import folder_release
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import Target, load_target
from mir_analysis.text import IR, Position, Range, Span, has_content, split_lines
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
_SAMPLE_LINES = 500
# lark compiles a lexer for each state that it first reaches.
_WARM_UP = (
    "bb.0 (%ir-block.0): successors: %bb.1(0x1), %bb.2",
    "liveins: $a, $b",
    "undef %0.a:b, dead %1:_(s1) = nsw A 0, %2.a, killed $a, @a + 1, %bb.0, implicit $b",
    "A %stack.0, %subreg.a :: (volatile load (s32) from %ir.a + 4, align 4, addrspace 1)",
)


@dataclass(frozen=True)
class Options:
    target: TargetOverride = field(default_factory=TargetOverride)
    #: Which call of llc on the RUN lines counts, from 1. If there is no such call, the first does.
    run: int | None = None
    #: A folder of tables, which take the place of the shipped ones for the backends that it has.
    tables: Path | None = None
    #: The names of the codes that are not reported.
    disabled: frozenset[str] = frozenset()
    #: The release of LLVM that the user says the file is for.
    release: int | None = None
    #: The release of the llc that the user named, which counts if nothing else tells.
    llc_release: int | None = None


def warm_up() -> None:
    """Does now what the first document would otherwise wait for."""
    for line in _WARM_UP:
        parse_line(line)
    model_for(load_target(TargetSpec("amdgcn")))


class Document:
    def __init__(self, text: str, options: Options | None = None) -> None:
        self.lines = split_lines(text)
        self._options = options or Options()
        self._outline = Outline()
        self._modules: dict[str, IrModule] = {}
        self._run_lines: list[RunLine] = []
        self._units: list[Unit] = []
        self._is_stale = True
        # The lines from which a file's target was guessed, if it was.
        self._samples: dict[File, list[str]] = {}
        # What the first lines of a file's bodies show of its release.
        self._body_evidence: dict[File, tuple[Evidence, ...]] = {}
        self._dump_choice: TargetChoice | None = None
        self._colour_codes: Problem | None = None

    @property
    def options(self) -> Options:
        return self._options

    @options.setter
    def options(self, options: Options) -> None:
        self._is_stale |= options != self._options
        self._options = options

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
        return self._run_lines

    @property
    def run_line(self) -> RunLine | None:
        """The one under which the file is viewed."""
        self._refresh()
        return self._chosen_run_line()

    @property
    def release(self) -> ReleaseChoice:
        """That of the first function. Only the files of a `split-file` test can differ."""
        if self.units:
            return self.units[0].context.choice.release
        return self._release(self.run_line, self.module_at(0), [], ())

    @property
    def is_mir(self) -> bool:
        self._refresh()
        if self._modules or any("body" in unit.section.rows for unit in self._units):
            return True
        return not any(_FOREIGN.match(line[:200]) for line in self.lines[:_SAMPLE_LINES])

    @property
    def is_dump(self) -> bool:
        """Whether this is what llc printed, as opposed to a file that it reads."""
        self._refresh()
        return self._dump_choice is not None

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
            or any(run.line > line for run in self._run_lines)
            or sum(map(len, new)) > limits.LINE_CHARACTERS
        ):
            return False
        section.body.replace(row, row + len(old), new)
        for key, key_row in section.rows.items():
            section.rows[key] += growth * (section.line + key_row > line)
        for later in sections:
            later.line += growth * (later.line > line)
        for file in self._outline.files:
            file.line += growth * (file.line > line)
            file.ir_line += growth * (file.ir_line > line)
        headings = self._outline.dag_headings
        headings[:] = [heading + growth * (heading > line) for heading in headings]
        if section.is_flush != is_flush(section.body.texts):
            return False
        sample = self._sample_of(section.file)
        is_same_release = body_evidence(sample) == self._body_evidence.get(section.file)
        return is_same_release and sample == self._samples.get(section.file, sample)

    def _refresh(self) -> None:
        if not self._is_stale:
            return
        self._dump_choice = None
        self._colour_codes = colour_codes(self.lines)
        commands = [(n, line) for n, line in enumerate(self.lines) if "RUN:" in line]
        self._run_lines = run_lines(commands)
        if sum(map(len, self.lines)) > limits.FILE_CHARACTERS:
            message = f"mir-ls reads files of up to {limits.FILE_CHARACTERS:,} characters"
            self._outline = Outline(problems=[TOO_LARGE.at(Span(None, 0, 0, 0), message)])
        else:
            self._outline = outline(self.lines)
            is_yaml = any(section.has_literal_body for section in self._outline.sections)
            if not is_yaml:
                from mir_analysis.dump.reading import pasted_outline

                pasted = pasted_outline(self.lines, self._outline, self._choose_for_dump)
                self._outline = pasted or self._outline
        self._outline.problems += (
            TOO_LARGE.at(Span(None, row, 0, 80), limits.LONG_LINE)
            for row, line in commands
            if len(line) > limits.LINE_CHARACTERS
        )
        texts = {file.ir_text for file in self._outline.files if file.ir_text}
        self._modules = {text: self._modules.get(text) or IrModule(text) for text in texts}
        self._units = self._rebuilt_units()
        self._is_stale = False

    def _choose_for_dump(self, sample: list[str]) -> Target | None:
        options, run_line = self._options, self._chosen_run_line()
        release = self._release(run_line, None, [], body_evidence(sample[:_SAMPLE_LINES]))
        choice = choose_target(
            options.target, run_line, None, None, lambda: sample, options.tables, release
        )
        # A function's attributes, which no dump shows, can overrule even the user's CPU.
        self._dump_choice = choice._replace(is_guess=True)
        return choice.target

    def _release(
        self,
        run_line: RunLine | None,
        module: IrModule | None,
        headers: list[Header],
        in_bodies: tuple[Evidence, ...],
    ) -> ReleaseChoice:
        options = self._options
        if options.release:
            return ReleaseChoice(options.release, USER)
        if options.tables:
            return ReleaseChoice(folder_release(options.tables), "your tables")
        triples = [each.triple for each in (options.target, run_line, module) if each]
        return choose_release(filter(None, triples), headers, in_bodies, options.llc_release)

    def _chosen_run_line(self) -> RunLine | None:
        numbered = dict(enumerate(self._run_lines, 1))
        return numbered.get(self._options.run or 1, numbered.get(1))

    def _rebuilt_units(self) -> list[Unit]:
        sections = self._outline.sections
        earlier = _matched(sections, self._units)
        headers = [
            old.context.header
            if old and old.section.fields == section.fields
            else read_header(section.fields)
            for section, old in zip(sections, earlier, strict=True)
        ]
        self._samples, self._body_evidence = {}, {}
        contexts = [
            context
            for file, own in groupby(zip(sections, headers), key=lambda pair: pair[0].file)
            for context in self._contexts(file, [header for _, header in own])
        ]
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

    def _contexts(self, file: File, headers: list[Header]) -> Iterator[Context]:
        options, module = self._options, self._modules.get(file.ir_text)
        calls = [call for call in (self._chosen_run_line(), *self._run_lines) if call]
        run_line = next(filter(file.is_read_by, calls), self._chosen_run_line())
        stand_ins = frozenset(header.name or "" for header in headers if module is None)
        in_bodies = self._body_evidence[file] = body_evidence(self._sample_of(file))
        release = self._release(run_line, module, headers, in_bodies)

        def sample() -> list[str]:
            if file not in self._samples:
                self._samples[file] = self._sample_of(file)
            return self._samples[file]

        @cache
        def choice(name: str | None) -> TargetChoice:
            return choose_target(
                options.target, run_line, module, name, sample, options.tables, release
            )

        for header in headers:
            # Without IR, all of a file's functions have one target, which is chosen once.
            chosen = self._dump_choice or choice(header.name if module else None)
            yield Context(header, chosen, module, run_line, stand_ins)

    def _sample_of(self, file: File) -> list[str]:
        bodies = (each.body.texts for each in self._outline.sections if each.file is file)
        return list(islice(filter(has_content, chain.from_iterable(bodies)), _SAMPLE_LINES))


def _matched(sections: list[Section], units: list[Unit]) -> list[Unit | None]:
    """For each section, the unit that it most likely was before the edit; no unit twice."""
    if len(sections) == len(units):
        return list(units)
    by_name = {unit.section.fields.get("name"): unit for unit in units}
    return [by_name.pop(section.fields.get("name"), None) for section in sections]
