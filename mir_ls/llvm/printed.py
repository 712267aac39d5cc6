"""Asks llc for the `.mir` files that have what its dumps lack, so that its steps can be run.

Guarded by tests/cli/test_passes_values.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from mir_analysis.dump.masks import with_short_masks
from mir_analysis.ide.debugging.timeline.runnable import runnable_text
from mir_analysis.ide.debugging.timeline.steps import FunctionVersion, TimelineStep
from mir_analysis.releases.passes import name_among
from mir_analysis.snapshot import Document, Options
from mir_analysis.text import Unreadable
from mir_ls.llvm.arguments import joined, only, without
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.pipeline import STARTS, STOPS

_FRAME_LOWERING = "prologepilog"
#: Every pipeline has this pass, after the one that tells callers which registers a callee uses.
_LATE_PASS = "livedebugvalues"


@dataclass(frozen=True)
class RunnableSteps:
    """The steps that llc recorded with these arguments on this text. llc runs when first needed."""

    llc: Llc
    arguments: Sequence[str]
    text: str
    steps: Sequence[TimelineStep]
    seconds: float

    def version(self, index: int) -> FunctionVersion:
        state = self.steps[index].state
        write = partial(self._text, index)
        return FunctionVersion(state.function, write, state.options)

    def _text(self, index: int) -> str:
        """Frame lowering moves the stack's registers, so earlier steps have their own file."""
        names = [step.name for step in self.steps]
        lowering = name_among(_FRAME_LOWERING, names)
        final = self._printed(self._whole_run(names))
        if lowering and index < names.index(lowering):
            near = self._printed(self._stopped_before(lowering))
        elif failed := next((step for step in self.steps if step.fault), None):
            near = final or self._printed(self._stopped_before(failed.name))
        else:
            near = final
        if near is None:
            raise Unreadable(f"{self.llc} failed when asked to print the function as MIR")
        return runnable_text(self.steps[index].state, near, final or near)

    def _whole_run(self, names: Sequence[str]) -> list[str]:
        arguments = [*joined(self.arguments)]
        if only(arguments, ("run-pass", *STOPS)):
            return arguments
        return [*arguments, f"-stop-after={name_among(_LATE_PASS, names) or _LATE_PASS}"]

    def _stopped_before(self, name: str) -> list[str]:
        arguments = without(joined(self.arguments), STOPS)
        if only(arguments, ["run-pass"]):
            return [*without(arguments, STARTS), "-run-pass=none"]
        return [*arguments, f"-stop-before={name}"]

    def _printed(self, arguments: Sequence[str]) -> Document | None:
        options = self.steps[0].state.options
        return _printed(self.llc, tuple(arguments), self.text, options, self.seconds)


# The functions of one file share these runs.
@lru_cache(maxsize=3)
def _printed(
    llc: Llc, arguments: tuple[str, ...], text: str, options: Options, seconds: float
) -> Document | None:
    finished = llc.run(["-o", "-", *arguments], text, seconds=seconds)
    if finished.status or finished.stopped:
        return None
    return Document("\n".join(map(with_short_masks, finished.stdout.split("\n"))), options)
