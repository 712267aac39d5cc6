"""Runs of llc that give MIR to look at: a pass on one function, and an .ll file at some stage.

Guarded by tests/lsp/test_llc.py.
"""

import re
import shlex
from itertools import dropwhile, pairwise
from typing import NamedTuple

from mir_analysis.releases import ReleaseChoice
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.backend import backend_of
from mir_analysis.text import BOM, split_lines
from mir_analysis.unit import Unit
from mir_ls.llvm.arguments import option_of, without
from mir_ls.llvm.errors import printed_mir
from mir_ls.llvm.inputs import LlcCall, alone, compilable, compile_flags, text_for
from mir_ls.llvm.llc import Llc, target_flags, triple_flag
from mir_ls.llvm.pipeline import STOPS, Pipeline, ask_pipeline
from mir_ls.llvm.process import Failure
from mir_ls.llvm.program import embedding

#: The points of the pipeline at which MIR can be shown, by the title that the editor offers.
STAGES = {
    "After instruction selection": "finalize-isel",
    "At the end of SSA form": "before phi-node-elimination",
    "After scheduling, before register allocation": "machine-scheduler",
    "After register allocation": "before prologepilog",
    "After frame lowering": "prologepilog",
    "Just before emission": "livedebugvalues",
}

_PASSES = re.compile(r"\w[\w,-]*")
_SELECTS = re.compile(r"-isel$|^ir-?translator$")
_SSA = ("dead-mi-elimination", "peephole-opt", "machine-cse", "early-machinelicm", "machine-sink")
_VIRTUAL = ("register-coalescer", "machine-scheduler", "greedy,virtregrewriter")
_PHYSICAL = ("machine-cp", "prologepilog", "postrapseudos", "branch-folder")


class LlcView(NamedTuple):
    """A run whose output is shown: the function before or after some passes, as `side` says.

    `target` goes on the result's RUN line. `triple` is the flag for a triple that the text names.
    """

    call: LlcCall
    side: str
    passes: str
    target: list[str]
    triple: list[str]
    release: ReleaseChoice
    #: The side and the passes of the earlier view that this one is compared with.
    baseline: tuple[str, str] | None = None

    @property
    def title(self) -> str:
        return f"{self.side.title()} {self.passes}"

    def text(self, llc: Llc, seconds: float, passes_flag: str = "-run-pass=none") -> str:
        """`passes_flag` goes on the result's RUN line."""
        arguments, text = self.call
        pipeline = self.pipeline(llc, seconds)
        finished = llc.run(pipeline.arguments(arguments), text, seconds=seconds)
        title = self._replace(passes=pipeline.names(self.passes)).title
        command = shlex.join(["llc", *self.target, passes_flag, "-o", "-", "%s"])
        return f"# RUN: {command}\n# {title}, by {llc}\n{printed_mir(llc, finished)}"

    def pipeline(self, llc: Llc, seconds: float) -> Pipeline:
        return ask_pipeline(llc, [*self.triple, *self.call.arguments], seconds)

    def text_before(self, llc: Llc, seconds: float) -> str | None:
        """The baseline as llc prints it, so that a diff shows only what the passes did."""
        if self.baseline is None:
            return None
        side, passes = self.baseline
        is_alone = any(option_of(each) == "run-pass" for each in self.call.arguments)
        stop = "-run-pass=none" if is_alone else f"-stop-{side}={passes}"
        arguments = [*without(self.call.arguments, ("run-pass", *STOPS)), stop]
        earlier = self._replace(call=LlcCall(arguments, self.call.text), side=side, passes=passes)
        try:
            return earlier.text(llc, seconds)
        except Failure:
            # The result is still worth showing.
            return None


class PassChoices(NamedTuple):
    """The passes that the RUN lines test, then some that suit the function's stage."""

    tested: list[str]
    usual: tuple[str, ...]
    is_generic: bool
    flags: list[str]

    def names(self, llc: Llc, seconds: float) -> list[str]:
        pipeline = self.pipeline(llc, seconds)
        generic = ("legalizer", pipeline.bank_selection, "instruction-select")
        usual = generic if self.is_generic else self.usual
        names = dict.fromkeys(map(pipeline.names, [*self.tested, *usual]))
        return [name for name in names if name != "none" and _PASSES.fullmatch(name)]

    def pipeline(self, llc: Llc, seconds: float) -> Pipeline:
        flags = [*self.flags, "-global-isel"] if self.is_generic else self.flags
        return ask_pipeline(llc, flags, seconds)


def machine_passes(pipeline: Pipeline) -> list[str]:
    """The pipeline's passes from instruction selection on, each named once."""
    return list(dict.fromkeys(dropwhile(lambda name: not _SELECTS.search(name), pipeline.passes)))


def pass_choices(document: Document, unit: Unit) -> PassChoices:
    tested = [",".join(v.text for v in line.values("run-pass")) for line in document.run_lines]
    facts, target = unit.facts, unit.function.target
    usual: tuple[str, ...]
    if not facts.mentions_registers:
        usual = _PHYSICAL
    elif facts.properties.is_ssa:
        usual = _SSA + backend_of(target).ssa_passes
    else:
        usual = _VIRTUAL
    file = alone(document, unit)[0]
    flags = [*triple_flag(file), *compile_flags(file)]
    return PassChoices(tested, usual, facts.has_generic_opcodes, flags)


def after_pass(document: Document, unit: Unit, passes: str) -> LlcView:
    document, unit = compilable(document, unit)
    arguments = [*compile_flags(document), "-x=mir", f"-run-pass={_checked(passes)}", "-o=-"]
    call, target = LlcCall(arguments, text_for(document, unit)), target_flags(document)
    return LlcView(
        call, "after", passes, target, triple_flag(document), document.release, ("before", passes)
    )


def at_stage(ir: str, stage: str, options: Options) -> LlcView:
    """`stage` is `PASS`, for after that pass, or `before PASS`."""
    side, name = _side_and_pass(stage)
    lines = split_lines(ir.removeprefix(BOM))
    header = Document("".join(f"# {line}\n" for line in lines if "RUN:" in line), options)
    # The triple and the release show in these lines, and the whole module may be large.
    telling = (line for line in lines if "RUN:" in line or line.lstrip().startswith("target "))
    module = embedding("\n".join(telling), "f", options)
    call = LlcCall([*compile_flags(header), f"-stop-{side}={name}", "-o=-"], "\n".join(lines))
    return LlcView(
        call,
        side,
        name,
        target_flags(header),
        triple_flag(module),
        module.release,
        _baseline(stage),
    )


def _side_and_pass(stage: str) -> tuple[str, str]:
    side = "before" if stage.startswith("before ") else "after"
    return side, _checked(stage.removeprefix(f"{side} "))


def _baseline(stage: str) -> tuple[str, str] | None:
    """What the pass was given, or for a listed stage that is before a pass, the stage above it."""
    side, name = _side_and_pass(stage)
    if side == "after":
        return "before", name
    previous = {later: earlier for earlier, later in pairwise(STAGES.values())}
    return _side_and_pass(previous[stage]) if stage in previous else None


def _checked(passes: str) -> str:
    if not _PASSES.fullmatch(passes):
        raise Failure(f"{passes!r} is not the name of a pass")
    return passes
