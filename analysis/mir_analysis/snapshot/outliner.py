"""Keeps a document's outline in step with its lines, reading again as little as it can.

An edit inside a body goes straight to that body's chunks. Other edits are gathered until someone
asks, and then the YAML documents or the dumps that they touch are read again. All of the text is
read only if an edit changes what kind of text it is, or where its parts or its IR begin.

Guarded by tests/test_incremental.py and tests/test_edits_outside_bodies.py.
"""

from bisect import bisect_right

from mir_analysis import limits
from mir_analysis.problems import Code, Problem, Severity
from mir_analysis.snapshot.chooser import Chooser
from mir_analysis.snapshot.options import Options
from mir_analysis.syntax.changes import LineChange
from mir_analysis.syntax.indentation import is_flush
from mir_analysis.syntax.outline import Outline, Section, outline
from mir_analysis.syntax.pasted import ESCAPE, colour_codes
from mir_analysis.syntax.reoutline import move_below, reoutline
from mir_analysis.syntax.run_lines import run_lines
from mir_analysis.syntax.split_file import files_of, is_marker, is_split
from mir_analysis.target.choice import TargetChoice
from mir_analysis.target.tables import Target
from mir_analysis.text import Span

TOO_LARGE = Code(
    "too-large",
    "The file, or a RUN line, is past its limit and is not read.",
    "",
    Severity.WARNING,
)


class Outliner:
    """Its public fields describe the lines as they were at the last `refresh`."""

    def __init__(self, lines: list[str], options: Options) -> None:
        self.lines = lines
        self.outline = Outline()
        self.chooser = Chooser(options, [])
        #: The target of all functions, if the document is a dump.
        self.dump_choice: TargetChoice | None = None
        self.colour_codes: Problem | None = None
        self._characters = sum(map(len, lines))
        #: The lines that have `RUN:`, and those that have a terminal's escape code.
        self._commands: list[int] = []
        self._escapes: list[int] = []
        #: What has changed since the last `refresh`.
        self._change: LineChange | None = LineChange(0, len(lines), len(lines))
        #: Whether the outline holds for all the lines outside that change.
        self._is_sound = False

    @property
    def problems(self) -> list[Problem]:
        long = (row for row in self._commands if len(self.lines[row]) > limits.LINE_CHARACTERS)
        refusals = [TOO_LARGE.at(Span(None, row, 0, 80), limits.LONG_LINE) for row in long]
        return self.outline.problems + refusals

    def replace(self, start: int, old: list[str], new: list[str]) -> Section | None:
        """Replaces lines. Gives the section if only its body changed, and that is up to date."""
        change = LineChange(start, start + len(old), start + len(new))
        self.lines[start : change.old_end] = new
        self._characters += sum(map(len, new)) - sum(map(len, old))
        if self._is_sound and not self._change and (section := self._edit_body(change, old, new)):
            if section.is_flush == is_flush(section.body.texts):
                return section
            # The outline has taken the new lines, but the body may end elsewhere.
            change = LineChange(start, change.new_end, change.new_end)
        self._change = self._change.then(change) if self._change else change
        return None

    def refresh(self, options: Options) -> None:
        change, was_sound, earlier = self._change, self._is_sound, self.chooser
        if change:
            self._find_marks(change)
        self.chooser = Chooser(options, run_lines((n, self.lines[n]) for n in self._commands))
        self._change, self._is_sound = None, False
        if not (was_sound and self._update(change, earlier)):
            self._read_all()
        self._is_sound = True

    def _edit_body(self, change: LineChange, old: list[str], new: list[str]) -> Section | None:
        """Applies an edit that cannot change the outline, if this is one."""
        found, line = self.outline, change.start
        index = bisect_right(found.sections, line, key=lambda section: section.line) - 1
        if index < 0 or found.problems or self._escapes or self._is_too_large:
            return None
        section = found.sections[index]
        row = line - section.body_line
        if (
            not section.has_literal_body
            or row < 0
            or row + len(old) > len(section.body.texts)
            or any(map(section.starts_field, new))
            or any("RUN:" in text or ESCAPE in text or is_marker(text) for text in (*old, *new))
            or (self._commands and self._commands[-1] > line and change.growth)
            or (found.files[1:] and any(text.startswith("body:") for text in (*old, *new)))
        ):
            return None
        section.body.replace(row, row + len(old), new)
        for key, key_row in section.rows.items():
            section.rows[key] = change.moved(section.line + key_row) - section.line
        if change.growth:
            move_below(found, change)
            found.markers = change.spliced(found.markers, ())
            found.dag_headings = change.spliced(found.dag_headings, ())
        return section

    def _find_marks(self, change: LineChange) -> None:
        lines, rows = self.lines, change.new_lines
        self._commands = change.spliced(self._commands, [n for n in rows if "RUN:" in lines[n]])
        self._escapes = change.spliced(self._escapes, [n for n in rows if ESCAPE in lines[n]])
        self.colour_codes = colour_codes(lines, self._escapes)

    def _update(self, change: LineChange | None, earlier: Chooser) -> bool:
        """Reads what has changed, and says whether that was enough."""
        if self._is_too_large:
            return False
        if self.dump_choice:
            from mir_analysis.dump.rereading import reread_dumps

            return self.chooser == earlier and (
                change is None or reread_dumps(self.outline, self.lines, change, self._keeps_target)
            )
        return _has_body(self.outline) and (
            change is None
            or (
                self._keeps_files(change)
                and reoutline(self.outline, self.lines, change)
                and _has_body(self.outline)
            )
        )

    def _keeps_target(self, sample: list[str], target: Target | None) -> bool:
        self.dump_choice = self.chooser.for_dump(sample)
        return self.dump_choice.target is target

    def _keeps_files(self, change: LineChange) -> bool:
        """Whether `split-file` still cuts the text into the same parts, or still does not."""
        parts = self.outline.files[1:]
        if not is_split(self.lines[row] for row in self._commands):
            return not parts
        if any(change.start <= part.line < change.old_end for part in parts):
            return False
        old = [(part.name, change.moved(part.line), part.is_mir) for part in parts]
        return old == [(part.name, part.line, part.is_mir) for part in files_of(self.lines)[1:]]

    def _read_all(self) -> None:
        """May be cancelled, or overtaken by a request at a checkpoint, so it stores at its end."""
        choices: list[TargetChoice] = []

        def choose(sample: list[str]) -> Target | None:
            choices.append(self.chooser.for_dump(sample))
            return choices[-1].target

        if self._is_too_large:
            message = f"mir-ls reads files of up to {limits.FILE_CHARACTERS:,} characters"
            found = Outline(problems=[TOO_LARGE.at(Span(None, 0, 0, 0), message)])
        elif not _has_body(found := outline(self.lines)):
            from mir_analysis.dump.reading import pasted_outline

            found = pasted_outline(self.lines, found, choose) or found
        if not self._is_sound:
            self.outline, self.dump_choice = found, choices[-1] if choices else None

    @property
    def _is_too_large(self) -> bool:
        return self._characters > limits.FILE_CHARACTERS


def _has_body(found: Outline) -> bool:
    """A text with a `body: |` is a `.mir` file. Any other may be something pasted."""
    return any(section.has_literal_body for section in found.sections)
