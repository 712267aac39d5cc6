"""The files to score on, and the tally that every suite keeps."""

import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from conformance import llc

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Case:
    path: Path

    @cached_property
    def text(self) -> str:
        return self.path.read_text(errors="replace")

    @cached_property
    def loaded(self) -> llc.Run:
        return llc.load(self.text)

    @property
    def is_valid(self) -> bool:
        return self.loaded.status == 0

    @property
    def is_amdgcn(self) -> bool:
        return "amdgcn" in " ".join(llc.target_flags(self.text))

    @property
    def is_selected(self) -> bool:
        """Every virtual register has a class, as opposed to an AMDGPU bank or nothing."""
        return not re.search(r"%\w+:(_|sgpr|vgpr|agpr|vcc)\(", self.loaded.stdout)

    @property
    def is_meant_to_fail(self) -> bool:
        return bool(re.search(r"\bnot\b.*\bllc\b", llc.run_line(self.text) or ""))


@dataclass
class Tally:
    """How many of a suite's checks hold, against the share that must."""

    name: str
    goal: float
    total: int = 0
    misses: list[str] = field(default_factory=list)

    def add(self, where: str, problem: str | None) -> None:
        self.total += 1
        if problem:
            self.misses.append(f"{where}: {problem}")

    @property
    def share(self) -> float:
        return 1 - len(self.misses) / self.total if self.total else 0.0

    @property
    def holds(self) -> bool:
        return self.share >= self.goal

    def __str__(self) -> str:
        passed = self.total - len(self.misses)
        return f"{self.name}: {passed}/{self.total} = {self.share:.2%} (goal {self.goal:.1%})"


def in_parallel(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, items))


def collect(roots: Iterable[Path]) -> list[Case]:
    """Every .mir file that llc can be given as it stands: with a RUN line, not preprocessed."""
    paths = sorted(p for root in roots for p in (root.rglob("*.mir") if root.is_dir() else [root]))
    preprocessed = re.compile(r"RUN:.*(\bsplit-file\b|\bsed\b|%python)")
    cases = (Case(path.resolve()) for path in paths)
    return [
        case for case in cases if llc.run_line(case.text) and not preprocessed.search(case.text)
    ]


def valid_amdgcn(cases: Iterable[Case]) -> list[Case]:
    chosen = [case for case in cases if case.is_amdgcn]
    return [case for case, valid in zip(chosen, in_parallel(lambda c: c.is_valid, chosen)) if valid]
