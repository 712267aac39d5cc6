"""Gives the functions of one file their contexts.

Invariant: a function keeps its context, and so its analyses, until there is a change in its header,
in the choice of its target, or in something that it has read of the IR or the other functions'
names. Guarded by tests/test_edits_outside_bodies.py.
"""

from functools import partial
from typing import NamedTuple

from mir_analysis.ir.context import ALL_STAND_INS, Context, StandInNames
from mir_analysis.ir.header import Header
from mir_analysis.releases import ReleaseChoice
from mir_analysis.snapshot.body_sample import BodySample
from mir_analysis.snapshot.chooser import Chooser
from mir_analysis.snapshot.options import Options
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.llvm_ir_index import IrIndex, Questions
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.syntax.split_file import File
from mir_analysis.target.choice import TargetChoice, choose_target, own_subtarget
from mir_analysis.text import Span
from mir_analysis.unit import Unit


class _SharedInputs(NamedTuple):
    """What the targets of all a file's functions are chosen from."""

    options: Options
    run_line: RunLine | None
    release: ReleaseChoice
    triple: tuple[str | None, Span | None] | None
    guess_version: int
    dump_choice: TargetChoice | None


class _OwnInputs(NamedTuple):
    """The rest of one context. `module` and `stand_ins` note in `asked` what they are asked."""

    header: Header
    module: IrModule | None
    stand_ins: StandInNames
    asked: Questions


class FileContexts:
    def __init__(self) -> None:
        #: The embedded IR, for questions that are not one function's.
        self.module: IrModule | None = None
        self.sample = BodySample()
        self._index: IrIndex | None = None
        self._stand_ins: set[str] = set()
        self._maker: _ContextMaker | None = None
        self._own: dict[Unit, _OwnInputs] = {}

    def update(
        self, file: File, units: list[Unit], chooser: Chooser, dump_choice: TargetChoice | None
    ) -> None:
        changed = self._take_ir(file.ir_text) | self._take_names(units)
        self.sample.update([unit.section for unit in units])
        run_line, module = chooser.run_line_of(file), self.module
        shared = _SharedInputs(
            chooser.options,
            run_line,
            chooser.release(
                run_line, module, [unit.header for unit in units], self.sample.evidence
            ),
            (module.triple, module.triple_span) if module else None,
            self.sample.guess_version,
            dump_choice,
        )
        maker = earlier_maker = self._maker
        if maker is None or maker.shared != shared:
            maker = self._maker = _ContextMaker(shared, self.sample)
        earlier, self._own = self._own, {}
        for unit in units:
            own = kept = earlier.get(unit)
            if not (own and own.header is unit.header and changed.isdisjoint(own.asked)):
                own = self._new_inputs(unit.header)
            self._own[unit] = own
            if maker is not earlier_maker or own is not kept:
                unit.renew_context(partial(maker.context, own))

    def _take_ir(self, text: str) -> Questions:
        if self._index and text:
            if changed := self._index.replace(text):
                self.module = IrModule(self._index)
            return changed
        if self._index or text:
            self._index = IrIndex(text) if text else None
            self.module = IrModule(self._index) if self._index else None
            self._own = {}
        return set()

    def _take_names(self, units: list[Unit]) -> Questions:
        names = set() if self.module else {unit.name or "" for unit in units}
        changed = names ^ self._stand_ins
        self._stand_ins ^= changed
        return {*changed, ALL_STAND_INS} if changed else set()

    def _new_inputs(self, header: Header) -> _OwnInputs:
        asked: Questions = set()
        module = IrModule(self._index, asked) if self._index else None
        return _OwnInputs(header, module, StandInNames(self._stand_ins, asked), asked)


class _ContextMaker:
    def __init__(self, shared: _SharedInputs, sample: BodySample) -> None:
        self.shared, self._sample = shared, sample
        self._choices: dict[object, TargetChoice] = {}

    def context(self, own: _OwnInputs) -> Context:
        choice = self.shared.dump_choice or self._choice(own.module, own.header.name)
        return Context(own.header, choice, own.module, self.shared.run_line, own.stand_ins)

    def _choice(self, module: IrModule | None, name: str | None) -> TargetChoice:
        """Functions that ask for the same CPU and features share one choice."""
        key = own_subtarget(module.function(name) if module and name else None)
        choice = self._choices.get(key)
        # A problem may point at the function that it was found in.
        if choice is None or (module and choice.problems):
            options, run_line, release, *_ = self.shared
            sample = self._sample.for_guess
            choice = self._choices[key] = choose_target(
                options.target, run_line, module, name, sample, options.tables, release
            )
        return choice
