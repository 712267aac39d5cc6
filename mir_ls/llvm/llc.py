"""The user's own llc: finding it, and the flags that a file may give it.

Guarded by tests/llvm/test_llc.py.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from mir_analysis.limits import LLC_SECONDS
from mir_analysis.releases import DEFAULT, MAIN, NO_CHOICE, ReleaseChoice, named_release
from mir_analysis.snapshot import Document
from mir_ls.llvm import process
from mir_ls.llvm.executables import find_executable
from mir_ls.llvm.process import Failure, Finished, ignore_progress

_VERSIONED = re.compile(r"llc-(\d+)(?:\.exe)?")
_VERSION = re.compile(r"LLVM version (\d[\w.]*)")
_BUILD = re.compile(r"(?:Optimized|DEBUG) build( with assertions)?")
_UNKNOWN_VERSION = "(unknown version)"
_SECONDS_FOR_VERSION = 10
_FILE_SWITCHES = ("emit-call-site-info", "debug-entry-values")


class Missing(Failure):
    """No llc was named, and there is none on the PATH."""


@dataclass(frozen=True, slots=True)
class Llc:
    """An llc program. `is_named` means that the user chose it; otherwise it is from the PATH."""

    path: str
    version: str
    is_named: bool = False
    #: The time of the program's file, so that nothing is remembered of an earlier build.
    modified: int = 0
    #: None if its `--version` does not tell.
    has_assertions: bool | None = None

    def __str__(self) -> str:
        return f"llc {self.version}"

    @property
    def release(self) -> int | None:
        """Its release, or None if it does not tell or is older than any that mir-ls reads."""
        return named_release(self.version)

    def is_of(self, release: int) -> bool:
        """Main's number goes up twice a year, so all from `MAIN` on count as one release."""
        return self.release is not None and min(self.release, MAIN) == min(release, MAIN)

    def mismatch(self, release: ReleaseChoice) -> str | None:
        """A clause that says so, if this llc may refuse a good file because of its release."""
        if self.version == _UNKNOWN_VERSION or self.is_of(release.number):
            return None
        if release != NO_CHOICE:
            return f"this is {self}, and the file is for LLVM {release.number} ({release.reason})"
        # Nothing says which release the file is for, so it may well be for this llc.
        if self.is_named or (self.release or 0) > DEFAULT:
            return None
        return f"this is {self}, which may be older than the file"

    def explained(self, failure: Failure, release: ReleaseChoice) -> Failure:
        """A run's failure, with the mismatch that may have caused it."""
        first, line_break, rest = str(failure).partition("\n")
        if mismatch := self.mismatch(release):
            return Failure(f"{first.rstrip('.')}; {mismatch}{line_break}{rest}")
        return failure

    def run(
        self,
        arguments: Sequence[str],
        text: str,
        *,
        seconds: float = LLC_SECONDS,
        progress: Callable[[int], object] = ignore_progress,
        merged: bool = False,
    ) -> Finished:
        """llc reads `text` as IR unless the arguments have `-x mir`."""
        # Looking up the names in a stack trace takes seconds.
        command = [self.path, "-disable-symbolication", *arguments]
        return process.run(command, text, seconds=seconds, progress=progress, merged=merged)


def find_llc(name: str | None = None, release: ReleaseChoice = NO_CHOICE) -> Llc:
    """The llc with this path or name, or else the best on the PATH for a file of this release.

    Failing one of that release, it is `llc`, then `llc-22`, then the newest `llc-NN`. An `llc` with
    an `llc-22` in its folder is passed over.
    """
    if name:
        found = _program(name)
        if found is None:
            raise Failure(f"there is no program {name!r} to run as llc")
        return replace(found, is_named=True)
    if release != NO_CHOICE and (found := _of_release(release.number)):
        return found
    if found := next(filter(None, map(_program, _usual_names())), None):
        return found
    raise Missing("there is no llc or llc-NN on the PATH")


def release_of_named(name: str | None) -> int | None:
    """The release of the llc that the user named, for `Options.llc_release`.

    If that llc cannot be run, its first real run says so.
    """
    with suppress(Failure):
        return find_llc(name).release if name else None
    return None


def _of_release(release: int) -> Llc | None:
    found = filter(None, map(_program, ("llc", f"llc-{release}")))
    return next((llc for llc in found if llc.is_of(release)), None)


def _program(name: str) -> Llc | None:
    path = find_executable(name)
    return _identified(str(path), path.stat().st_mtime_ns) if path else None


def _usual_names() -> Iterator[str]:
    preferred = f"llc-{DEFAULT}"
    # A distribution's `llc` is only its default release. A build has no `llc-NN` beside it.
    if (plain := find_executable("llc")) and not find_executable(preferred, plain.parent):
        yield str(plain)
    yield preferred
    files = (file for folder in os.get_exec_path() for file in Path(folder).glob("llc-*"))
    releases = {int(match[1]) for file in files if (match := _VERSIONED.fullmatch(file.name))}
    yield from (f"llc-{release}" for release in sorted(releases, reverse=True))


@lru_cache(maxsize=8)
def _identified(path: str, modified: int) -> Llc:
    finished = process.run([path, "--version"], seconds=_SECONDS_FOR_VERSION)
    if finished.stopped:
        raise Failure(finished.stopped)
    # A wrapper script may not know the flag, and still do the work.
    version = _VERSION.search(finished.stdout)
    build = _BUILD.search(finished.stdout)
    return Llc(
        path,
        version[1] if version else _UNKNOWN_VERSION,
        modified=modified,
        has_assertions=bool(build[1]) if build else None,
    )


def target_flags(document: Document) -> list[str]:
    """The flags that give llc the target that mir-ls has chosen.

    These are all the flags that a file can give to a run that nobody asked for. Each value is
    joined to its option, so it cannot be read as another option or as a response file.
    """
    override, run_line = document.options.target, document.run_line
    context = next((unit.context for unit in document.units), None)
    values = {"mtriple": override.triple, "mcpu": override.cpu, "mattr": override.features}
    if run_line:
        written = {
            "mtriple": run_line.triple,
            "march": None if override.triple else run_line.arch,
            "mcpu": run_line.cpu,
            "mattr": ",".join(run_line.features),
            "target-abi": run_line.abi,
        }
        # What lit substitutes for `%name` is not in the file.
        for name, value in written.items():
            if values.get(name) is None and value and "%" not in value:
                values[name] = value
    # A triple that mir-ls has no tables for is still llc's to judge, so it stays as written.
    has_triple = values["mtriple"] or values.get("march") or _triple_in_ir(document)
    if context and context.target and context.choice.is_from_names and not has_triple:
        values["mtriple"] = context.target.spec.triple
        values["mattr"] = values.get("mattr") or ",".join(context.target.spec.features)
    switches = [f"-{name}" for name in _FILE_SWITCHES if run_line and run_line.switch(name)]
    return [f"-{name}={value}" for name, value in values.items() if value] + switches


def triple_flag(document: Document) -> list[str]:
    """The embedded IR's triple as a flag, for a run on another text. Later flags overrule it."""
    triple = _triple_in_ir(document)
    return [f"-mtriple={triple}"] if triple else []


def _triple_in_ir(document: Document) -> str | None:
    module = next((unit.context.module for unit in document.units), None)
    return module.triple if module else None
