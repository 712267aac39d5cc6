"""Asks llc which passes it runs, so that a run names them as this llc does.

The rest of mir-ls spells passes as LLVM 22 does, and has a `Pipeline` respell its arguments.

Guarded by tests/llvm/test_pipeline.py.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mir_analysis.releases.passes import BANK_SELECTION, name_among, name_in_release
from mir_ls.llvm.arguments import joined, option_of, without
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure

STARTS = ("start-before", "start-after", "run-pass")
STOPS = ("stop-before", "stop-after")
LEGACY_MANAGER = "-enable-new-pm=false"

_NAMING_PASSES = (*STARTS, *STOPS, "print-before")
_NOT_ABOUT_THE_PIPELINE = (*_NAMING_PASSES, "x", "o", "filter-print-funcs")
_PASS_ARGUMENTS = re.compile(r"^Pass Arguments: (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Pipeline:
    """The passes that llc runs, in order.

    `passes` is empty if llc did not list them, and then its release decides their names.
    """

    llc: Llc
    passes: Sequence[str] = ()
    #: Whether llc takes the new pass manager for this target unless it is told not to.
    prefers_new_manager: bool = False

    def name(self, name: str) -> str:
        """What this llc calls a pass."""
        if found := name_among(name, self.passes):
            return found
        return name_in_release(name, self.llc.release) if self.llc.release else name

    def arguments(self, arguments: Iterable[str]) -> list[str]:
        """Arguments of the form `-option=value`, for this llc and its legacy pass manager."""
        legacy = [LEGACY_MANAGER] if self.prefers_new_manager else []
        return [*legacy, *map(self.respelt, arguments)]

    def respelt(self, argument: str) -> str:
        option, _, names = argument.partition("=")
        if option_of(argument) not in _NAMING_PASSES or not names:
            return argument
        return f"{option}={self.names(names)}"

    def names(self, names: str) -> str:
        """Applies `name` to each pass of a list with commas."""
        return ",".join(map(self.name, names.split(",")))

    @property
    def bank_selection(self) -> str:
        """The passes that select register banks, if this is a pipeline of GlobalISel."""
        found = [name for name in self.passes if name_among(name, BANK_SELECTION)]
        return ",".join(found) or BANK_SELECTION[0]


def ask_pipeline(llc: Llc, arguments: Sequence[str], seconds: float) -> Pipeline:
    """The whole pipeline of a run with these arguments, wherever that run starts and stops.

    The arguments must name the target, because llc is given an empty module.
    """
    return _asked(llc, tuple(without(joined(arguments), _NOT_ABOUT_THE_PIPELINE)), seconds)


@lru_cache(maxsize=32)
def _asked(llc: Llc, flags: tuple[str, ...], seconds: float) -> Pipeline:
    passes = _passes(llc, flags, seconds)
    # The new pass manager lists nothing. Old releases refuse the flag that turns it off.
    if passes == [] and (legacy := _passes(llc, (*flags, LEGACY_MANAGER), seconds)):
        return Pipeline(llc, legacy, prefers_new_manager=True)
    return Pipeline(llc, passes or ())


def _passes(llc: Llc, flags: Sequence[str], seconds: float) -> list[str] | None:
    """The passes that llc lists, or None if it fails. The real run then tells the user why."""
    finished = llc.run([*flags, "-debug-pass=Arguments", f"-o={os.devnull}"], "", seconds=seconds)
    if finished.stopped:
        raise Failure(finished.stopped)
    words = " ".join(_PASS_ARGUMENTS.findall(finished.stderr)).split()
    return None if finished.status and not words else [word.removeprefix("-") for word in words]
