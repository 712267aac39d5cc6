"""Chooses the RUN line, the release and the target, from the user's options and the text."""

from dataclasses import dataclass
from functools import cached_property

from mir_analysis.ir.header import Header
from mir_analysis.ir.release_choice import Evidence, body_evidence, choose_release
from mir_analysis.releases import ReleaseChoice
from mir_analysis.snapshot.body_sample import SAMPLE_LINES
from mir_analysis.snapshot.options import Options
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.syntax.split_file import File
from mir_analysis.target.choice import USER, TargetChoice, choose_target
from mir_analysis.target.folders import folder_release


@dataclass(frozen=True)
class Chooser:
    options: Options
    run_lines: list[RunLine]

    @cached_property
    def run_line(self) -> RunLine | None:
        """The one under which the document is viewed."""
        numbered = dict(enumerate(self.run_lines, 1))
        return numbered.get(self.options.run or 1, numbered.get(1))

    def run_line_of(self, file: File) -> RunLine | None:
        calls = [call for call in (self.run_line, *self.run_lines) if call]
        return next(filter(file.is_read_by, calls), self.run_line)

    def release(
        self,
        run_line: RunLine | None,
        module: IrModule | None,
        headers: list[Header],
        in_bodies: tuple[Evidence, ...],
    ) -> ReleaseChoice:
        options = self.options
        if options.release:
            return ReleaseChoice(options.release, USER)
        if options.tables:
            return ReleaseChoice(folder_release(options.tables), "your tables")
        triples = [each.triple for each in (options.target, run_line, module) if each]
        return choose_release(filter(None, triples), headers, in_bodies, options.llc_release)

    def for_dump(self, sample: list[str]) -> TargetChoice:
        """The target of all its functions."""
        options, run_line = self.options, self.run_line
        release = self.release(run_line, None, [], body_evidence(sample[:SAMPLE_LINES]))
        choice = choose_target(
            options.target, run_line, None, None, lambda: sample, options.tables, release
        )
        # A function's attributes, which no dump shows, can overrule even the user's CPU.
        return choice._replace(is_guess=True)
