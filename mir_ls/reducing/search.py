"""Cuts a file until no cut leaves it failing in the same way.

Invariant: `Reduction.best` has always been seen to fail, and only ever gets smaller. So the search
may be interrupted at any moment. Guarded by tests/cli/test_reduce.py.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import islice

from mir_analysis.ide.reducing.cuts import Cut, Reducible
from mir_analysis.ide.reducing.stand_ins import StandInKind
from mir_ls.llvm.process import Failure
from mir_ls.reducing.conditions import FailureCondition, Symptom
from mir_ls.reducing.trials import Trial

#: A function of at most this many instructions has few cuts, and llc takes longer to start than
#: to compile all of them.
_SMALL = 4


class Reduction:
    """Raises `Failure` if the file does not fail to begin with.

    `progress` is called after each round of tries.
    """

    def __init__(
        self, text: str, condition: FailureCondition, progress: Callable[[], None]
    ) -> None:
        self._condition = condition
        self._progress = progress
        self.symptom = condition.symptom(text, None)
        self._function = condition.function or self.symptom.function
        self.original = self.best = self._read(text)
        self._check_function()
        self.tries = 0
        self._tried = {hash(text)}
        #: How many cuts in a row have lost the failure.
        self._misses = 0
        self._is_screened = False

    def run(self, trial: Trial, jobs: int) -> None:
        self._trial, self._jobs = trial, jobs
        if not self._function or self._take_first(self.best.bare_function()) is None:
            self._take_first(self.best.extractions(only_own=self._function is not None))
        size = None
        while size != self.best.size:
            size = self.best.size
            # Where it is not known which function fails, each has its turn.
            names = [self._function] if self._function else self._names()
            for name in names:
                if name in self._names():
                    self.best = Reducible(self.best.text, self._condition.options, name)
                    self._round()

    def _check_function(self) -> None:
        """llc stops at the first function that fails, which may not be the one asked for."""
        line, failing = self._condition.line, self.symptom.function
        unit = None if line is None else self.best.document.unit_at(line)
        asked = self._condition.function or (unit.name if unit else None)
        if asked and asked != failing and failing in self._names():
            raise Failure(f"it fails first in {failing}; extract {asked}, and reduce that")

    def _round(self) -> None:
        is_run = self._condition.runs_the_code
        self._take_first(self.best.slices(self.symptom.line, self.symptom.opcode, observed=is_run))
        self._take_first(self.best.without_ir())
        self._take_first(self.best.single_blocks())
        cuts: list[Callable[[Reducible], Cut]] = [Reducible.functions, Reducible.blocks]
        if is_run:
            cuts += [Reducible.instructions, Reducible.links]
        else:
            undef = partial(Reducible.instructions, kind=StandInKind.UNDEF)
            cuts += [undef, Reducible.instructions, Reducible.links]
        for cut in (*cuts, Reducible.edges, Reducible.labels, Reducible.details, Reducible.fields):
            self._bisect(cut)
        self._take_first(self.best.extractions(only_own=True))
        self._bisect(Reducible.entries)
        if self.symptom.faults:
            self._bisect(Reducible.lines)

    def _bisect(self, cut_of: Callable[[Reducible], Cut]) -> None:
        """Tries to drop all of the parts, then each half, each quarter, and so on."""
        length = len(cut_of(self.best).parts)
        while length:
            start: int | None = 0
            while start is not None:
                cut = cut_of(self.best)
                starts = range(start, len(cut.parts), length)
                taken = self._take_first(cut.without(cut.parts[n : n + length]) for n in starts)
                start = None if taken is None else starts[taken]
            left = min(length, len(cut_of(self.best).parts))
            length = 0 if length == 1 else (left + 1) // 2

    def _take_first(self, texts: Iterable[str]) -> int | None:
        """Goes on with the first that still fails, and gives its place among the texts."""
        smaller = self._smaller(texts)
        while batch := list(islice(smaller, self._batch_size())):
            symptoms = self._trial([each.text for _, each in batch], self.symptom)
            self.tries += len(batch)
            for (place, candidate), symptom in zip(batch, symptoms, strict=True):
                self._tried.add(hash(candidate.text))
                if symptom:
                    self._accept(candidate, symptom)
                    return place
            self._misses += len(batch)
            if not self._is_screened:
                self._screen()
            self._progress()
        return None

    def _screen(self) -> None:
        """Rules out many cuts in one run of llc. Near the end, nearly all lose the failure."""
        self._is_screened = True
        is_small = self.best.size.instructions <= _SMALL and len(self._names()) == 1
        if is_small and self._condition.can_screen(self.best.text, self.symptom):
            missed = self._condition.screen(self._untried())
            self._tried.update(map(hash, missed))
            self.tries += len(missed)

    def _untried(self) -> list[str]:
        """The files that a round would try if every cut lost the failure."""
        found: list[str] = []

        def miss(texts: Sequence[str], _: Symptom) -> list[Symptom | None]:
            found.extend(texts)
            return [None] * len(texts)

        dry_run = copy(self)
        dry_run._tried, dry_run._trial = set(self._tried), miss
        dry_run._progress = lambda: None
        dry_run._round()
        return found

    def _batch_size(self) -> int:
        """How many cuts to try at once.

        Once a cut is accepted, the others of its batch are wasted. So batches grow only while cuts
        are rejected.
        """
        return min(self._jobs, max(1, self._misses))

    def _accept(self, candidate: Reducible, symptom: Symptom) -> None:
        # The new symptom may have fewer faults, and later cuts may not bring the others back.
        self.best, self.symptom = candidate, symptom
        self._misses, self._is_screened = 0, False
        self._progress()

    def _smaller(self, texts: Iterable[str]) -> Iterator[tuple[int, Reducible]]:
        seen = set()
        for place, text in enumerate(texts):
            if hash(text) not in self._tried and text not in seen:
                seen.add(text)
                candidate = Reducible(text, self._condition.options, self.best.unit.name)
                if candidate.size < self.best.size:
                    yield place, candidate

    def _read(self, text: str) -> Reducible:
        return Reducible(text, self._condition.options, self._function)

    def _names(self) -> list[str | None]:
        return [unit.name for unit in self.best.document.units]
