"""A timeline: what ran on one function, in order, and the function as each step left it.

Nothing is converted or analysed until it is asked for, and only a few states stay analysed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from mir_analysis.snapshot import Document, Options
from mir_analysis.text import Unreadable
from mir_analysis.unit import Unit

#: The name of the step that shows a `.mir` function before anything has run on it.
INPUT = "input"

_ANALYSED_STATES = 8


class FunctionVersion:
    """One version of the function, as a whole `.mir` file."""

    def __init__(self, function: str, write: Callable[[], str], options: Options) -> None:
        self.function = function
        self.options = options
        self._write = write

    @cached_property
    def text(self) -> str:
        return self._write()

    @property
    def document(self) -> Document:
        return _analysed(self)

    @property
    def unit(self) -> Unit:
        for unit in self.document.units:
            if unit.name == self.function:
                return unit
        raise Unreadable(f"what was printed for {self.function} is not machine IR")


@lru_cache(maxsize=_ANALYSED_STATES)
def _analysed(state: FunctionVersion) -> Document:
    return Document(state.text, state.options)


class Variable(NamedTuple):
    name: str
    value: str
    children: Callable[[], Iterable["Variable"]] | None = None


@dataclass(frozen=True)
class TimelineStep:
    """One pass or decision. A step that changed nothing has the state of the one before.

    `name` is what a breakpoint matches. `remarks` is why the step did what it did, or what it
    printed. `fault` says how it failed. `line` is where it acted, if that is known.
    """

    name: str
    title: str
    state: FunctionVersion
    spills: int
    is_change: bool = True
    remarks: str = ""
    fault: str | None = None
    line: int | None = None
    register_file: Callable[[], Iterable[Variable]] | None = None


class VerifierComplaint(NamedTuple):
    """What LLVM's verifier says of the function as this step left it."""

    step: int
    message: str


@dataclass(frozen=True)
class Timeline:
    """The steps of one function. `origin` says who took them, and `notes` how the run was chosen.

    `program` is the function in the user's own text, if that is the first step's state.
    `verify` may take long, and is asked once. `runnable` gives a step's state with all that a run
    needs, if the state itself lacks some of that. `reported` has the figures that llc printed
    with the function's assembly, by the keys of the backend's `UsageFormat`.
    """

    function: str
    origin: str
    steps: Sequence[TimelineStep]
    notes: Sequence[str] = ()
    program: Unit | None = None
    verify: Callable[[], VerifierComplaint | None] = field(default=lambda: None)
    runnable: Callable[[int], FunctionVersion] | None = None
    reported: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def complaint(self) -> VerifierComplaint | None:
        return self.verify()

    def earlier(self, index: int) -> int | None:
        """The nearest step before this one that stepping stops at."""
        return next((i for i in reversed(range(index)) if self.is_stop(i)), None)

    def is_stop(self, index: int) -> bool:
        step = self.steps[index]
        return step.is_change or step.fault is not None

    def label(self, index: int) -> str:
        """For example, `greedy (3 of 3)`."""
        name = self.steps[index].name
        runs = self._runs[name]
        return name if len(runs) == 1 else f"{name} ({runs[index]} of {len(runs)})"

    def heading(self, index: int) -> str:
        """The label of a pass, or a title that has the step's name."""
        step = self.steps[index]
        return step.title if step.title.startswith(f"{step.name} ") else self.label(index)

    @cached_property
    def _runs(self) -> dict[str, dict[int, int]]:
        runs: dict[str, dict[int, int]] = {}
        for index, step in enumerate(self.steps):
            earlier = runs.setdefault(step.name, {})
            earlier[index] = len(earlier) + 1
        return runs
