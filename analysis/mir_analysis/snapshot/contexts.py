"""Chooses the release and the target of a document's functions, and makes their contexts.

Where nothing else tells, the choice rests on a sample: the first lines of a file's bodies. An edit
there has the choice made again only if it can change it. Guarded by tests/test_incremental.py.
"""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from mir_analysis.ir.context import Context
from mir_analysis.ir.header import Header
from mir_analysis.ir.release_choice import Evidence, body_evidence, choose_release
from mir_analysis.releases import ReleaseChoice
from mir_analysis.releases.syntax import syntax_evidence
from mir_analysis.snapshot.options import Options
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.outline import Section
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.syntax.split_file import File
from mir_analysis.target.choice import USER, TargetChoice, choose_target
from mir_analysis.target.folders import folder_release
from mir_analysis.target.tables import Target
from mir_analysis.text import has_content

SAMPLE_LINES = 500


class ContextChooser:
    """Serves one outline of the document."""

    def __init__(self, options: Options, run_lines: list[RunLine]) -> None:
        self._options, self.run_lines = options, run_lines
        numbered = dict(enumerate(run_lines, 1))
        #: The RUN line under which the document is viewed.
        self.run_line = numbered.get(options.run or 1, numbered.get(1))
        #: The target of all functions, if the document is a dump.
        self.dump_choice: TargetChoice | None = None
        self._samples: dict[File, _BodySample] = {}

    def contexts(
        self, sections: list[Section], headers: list[Header], module: IrModule | None
    ) -> Iterator[Context]:
        """For all the functions of one file."""
        file = sections[0].file
        calls = [call for call in (self.run_line, *self.run_lines) if call]
        run_line = next(filter(file.is_read_by, calls), self.run_line)
        stand_ins = frozenset(header.name or "" for header in headers if module is None)
        sample = self._samples[file] = _BodySample(sections)
        release = self.release(run_line, module, headers, sample.evidence)
        target, tables = self._options.target, self._options.tables

        @cache
        def choice(name: str | None) -> TargetChoice:
            return choose_target(target, run_line, module, name, sample.for_guess, tables, release)

        for header in headers:
            # Without IR, all of a file's functions have one target, which is chosen once.
            chosen = self.dump_choice or choice(header.name if module else None)
            yield Context(header, chosen, module, run_line, stand_ins)

    def holds_after_edit(self, file: File, line: int, old: list[str], new: list[str]) -> bool:
        """Whether the choices still hold, now that `new` has replaced `old` in a body."""
        return self._samples[file].follow_edit(line, old, new)

    def choose_for_dump(self, sample: list[str]) -> Target | None:
        options, run_line = self._options, self.run_line
        release = self.release(run_line, None, [], body_evidence(sample[:SAMPLE_LINES]))
        choice = choose_target(
            options.target, run_line, None, None, lambda: sample, options.tables, release
        )
        # A function's attributes, which no dump shows, can overrule even the user's CPU.
        self.dump_choice = choice._replace(is_guess=True)
        return choice.target

    def release(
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


class _BodySample:
    """The first lines with content in one file's bodies, and what they show of its release."""

    def __init__(self, sections: list[Section]) -> None:
        self._sections, self._file = sections, sections[0].file
        self._is_target_guessed = False
        self._lines, self._end = self._read()
        self.evidence = body_evidence(self._lines)

    def for_guess(self) -> list[str]:
        self._is_target_guessed = True
        return self._lines

    def follow_edit(self, line: int, old: list[str], new: list[str]) -> bool:
        """Says whether the sample still leads to the same release and target."""
        if self._end is not None and line - self._file.line >= self._end:
            return True
        before = self._lines
        self._lines, self._end = self._read()
        if self._is_target_guessed:
            return self._lines == before
        # Lines also leave or enter at the sample's end, when an edit changes their number.
        count = max(len(old), len(new))
        touched = "\n".join([*old, *new, *before[-count:], *self._lines[-count:]])
        return not any(syntax_evidence(touched)) or body_evidence(self._lines) == self.evidence

    def _read(self) -> tuple[list[str], int | None]:
        """The lines, and the row of the file just below them. None if there is room for more."""
        numbered = (
            pair
            for section in self._sections
            for pair in enumerate(section.body.texts, section.body_line - self._file.line)
            if has_content(pair[1])
        )
        first = list(islice(numbered, SAMPLE_LINES))
        end = first[-1][0] + 1 if len(first) == SAMPLE_LINES else None
        return [text for _, text in first], end
