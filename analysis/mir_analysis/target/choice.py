"""Which target a function is for.

Each of triple, CPU and features comes from the first place that gives it: the user's choice, the
RUN line, the embedded IR. As in llc, a function's "target-cpu" beats the RUN line's -mcpu, and
-mattr is applied after its "target-features". A triple such as `amdgpu9.42` names a CPU too. With
no triple, or one that has no tables, the names in the text decide; llc would take the host, which
says nothing about the file.

Guarded by tests/test_target_choice.py.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mir_analysis.problems import Code, Problem, Severity
from mir_analysis.releases import DEFAULT, NO_CHOICE, ReleaseChoice
from mir_analysis.releases.triples import implied_cpu, older_spelling, releases_with
from mir_analysis.spelling import nearest
from mir_analysis.syntax.llvm_ir import IrFunction, IrModule
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.target.backend import backend_of
from mir_analysis.target.folders import find_target, is_shipped
from mir_analysis.target.guess import guess_architecture
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import BadTable, Target, UnknownTarget
from mir_analysis.text import Span

UNKNOWN_TARGET = Code(
    "unknown-target",
    "There are no tables for the triple or the CPU, so less is checked.",
    "bb.0:\n  S_ENDPGM 0\n",
    Severity.WARNING,
    "-mtriple=amdgcn -mcpu=gfx9000",
)

USER = "your choice"
_RUN_LINE = "RUN line"
_IR = "embedded IR"
_NAMES = "names in the text"
_TOP = Span(None, 0, 0, 0)

# The values of -march that a triple spells in another way.
_ARCHES = {"x86": "i386", "x86-64": "x86_64", "ppc32": "powerpc", "ppc32le": "powerpcle"}

_SAMPLE_LINES = 500


@dataclass(frozen=True, slots=True)
class TargetOverride:
    """The user's choice. `features` is spelt as -mattr's value; None leaves a part to the file."""

    triple: str | None = None
    cpu: str | None = None
    features: str | None = None


class TargetChoice(NamedTuple):
    """`source` tells people where the triple came from.

    `is_guess` means that the CPU and features may be wrong: what depends on them is no error.
    `is_exact` means that the tables are those of the file's LLVM: the user's own, or the default
    release's for a file of that release.
    Functions of one file give equal problems where the cause is the same.
    """

    target: Target | None
    source: str
    is_guess: bool = False
    problems: tuple[Problem, ...] = ()
    release: ReleaseChoice = NO_CHOICE
    is_exact: bool = True

    @property
    def is_from_names(self) -> bool:
        return self.source == _NAMES


class _Given(NamedTuple):
    text: str
    source: str
    span: Span


class _Tables(NamedTuple):
    """`folder` has the user's own, and `release` says which of the shipped ones suit."""

    folder: Path | None
    release: ReleaseChoice

    def find(self, spec: TargetSpec) -> Target:
        return find_target(spec, self.folder, self.release.number)


def choose_target(
    override: TargetOverride,
    run_line: RunLine | None,
    module: IrModule | None,
    function_name: str | None,
    sample_lines: Callable[[], Iterable[str]],
    folder: Path | None = None,
    release: ReleaseChoice = NO_CHOICE,
) -> TargetChoice:
    """`sample_lines` gives lines of MIR bodies, and is called only if nothing names a triple."""
    tables = _Tables(folder, release)
    function = module.function(function_name) if module and function_name else None
    triple = in_file = _triple_in_file(run_line, module)
    if override.triple:
        if in_file and _backend(override.triple, tables) != _backend(in_file.text, tables):
            # The file's CPU and features mean nothing to another backend.
            run_line = function = in_file = None
        triple = _Given(override.triple, USER, _TOP)
    cpu = _cpu(override, run_line, function, in_file)
    abi = run_line.abi if run_line else None
    spec = TargetSpec("", "", _features(override, run_line, function), abi or "")
    if triple is None:
        return _guess(spec, cpu, sample_lines(), tables)
    try:
        return _load(spec, triple, cpu, tables)
    except UnknownTarget as error:
        guessed = None if isinstance(error, BadTable) else _guess(spec, cpu, sample_lines(), tables)
        return _instead_of(triple, error, guessed, release)


def own_subtarget(function: IrFunction | None) -> tuple[str | None, str | None]:
    """All that the choice takes from a function, apart from its place."""
    attributes = function.attributes if function else {}
    return attributes.get("target-cpu"), attributes.get("target-features")


def _instead_of(
    triple: _Given, error: UnknownTarget, guessed: TargetChoice | None, release: ReleaseChoice
) -> TargetChoice:
    """For a triple with no tables, which may be a new or a fork's name for a known backend."""
    if guessed is None or guessed.target is None:
        message = f"{error}. Only what holds on every target is checked"
        problem = UNKNOWN_TARGET.at(triple.span, message)
        return TargetChoice(None, triple.source, False, (problem,), release)
    message = f"there are no tables for the target '{triple.text}'."
    message += f" The names in the text are those of {guessed.target.backend}, which is used"
    return guessed._replace(problems=(UNKNOWN_TARGET.at(triple.span, message),), is_exact=False)


def _triple_in_file(run_line: RunLine | None, module: IrModule | None) -> _Given | None:
    triple = _option(run_line, "mtriple")
    if not triple and module and module.triple:
        triple = _Given(module.triple, _IR, module.triple_span or _TOP)
    arch = _option(run_line, "march")
    if not arch:
        return triple
    name = _ARCHES.get(arch.text, arch.text)
    old_name, dash, rest = (triple.text if triple else "").partition("-")
    # -march=arm leaves the version of armv7 in place, and likewise a CPU that the triple names.
    is_kept = old_name.startswith(name + "v") or (
        implied_cpu(old_name) and older_spelling(old_name) == older_spelling(name)
    )
    return triple if is_kept else arch._replace(text=name + dash + rest)


def _option(run_line: RunLine | None, option: str) -> _Given | None:
    values = run_line.values(option) if run_line else []
    # What lit substitutes for `%name` is not in the file.
    if not values or not values[-1].text or "%" in values[-1].text:
        return None
    return _Given(values[-1].text, _RUN_LINE, values[-1].span)


def _cpu(
    override: TargetOverride,
    run_line: RunLine | None,
    function: IrFunction | None,
    triple: _Given | None,
) -> _Given | None:
    """`triple` is the file's own."""
    if chosen := override.cpu or implied_cpu(override.triple or ""):
        return _Given(chosen, USER, _TOP)
    if function and "target-cpu" in function.attributes:
        return _Given(function.attributes["target-cpu"], _IR, function.span)
    implied = implied_cpu(triple.text) if triple else None
    return _option(run_line, "mcpu") or (
        triple._replace(text=implied) if triple and implied else None
    )


def _features(
    override: TargetOverride, run_line: RunLine | None, function: IrFunction | None
) -> tuple[str, ...]:
    own = function.attributes.get("target-features", "") if function else ""
    flags = ",".join(run_line.features) if run_line else ""
    names = f"{own},{flags if override.features is None else override.features}".split(",")
    return tuple(filter(None, map(str.strip, names)))


def _load(spec: TargetSpec, triple: _Given, cpu: _Given | None, tables: _Tables) -> TargetChoice:
    """Raises `UnknownTarget`."""
    target = tables.find(replace(spec, triple=triple.text, cpu=cpu.text if cpu else ""))
    release = tables.release.number
    is_exact = target.release == release and (release == DEFAULT or not is_shipped(target))
    problems = []
    if release not in (releases := releases_with(triple.text)):
        message = f"LLVM {release} does not know this triple, which is for {releases}"
        problems.append(UNKNOWN_TARGET.at(triple.span, message))
    if cpu and not target.knows_cpu:
        problems.append(_unknown_cpu(target, triple, cpu, is_exact))
    is_guess = not target.knows_cpu
    return TargetChoice(target, triple.source, is_guess, tuple(problems), tables.release, is_exact)


def _unknown_cpu(target: Target, triple: _Given, cpu: _Given, is_exact: bool) -> Problem:
    if cpu == triple._replace(text=implied_cpu(triple.text) or ""):
        message = f"the triple '{triple.text}' names no GPU that LLVM {target.llvm_version} knows"
        return UNKNOWN_TARGET.at(triple.span, f"{message}. What depends on the GPU is not checked")
    message = f"'{cpu.text}' is not a CPU that LLVM {target.llvm_version} knows for {target.arch}"
    if names := nearest(cpu.text, target.names("cpu")):
        message += f" (did you mean '{names[0]}'?)"
    outcome = "Like llc, mir-ls ignores it" if is_exact else "What depends on it is not checked"
    return UNKNOWN_TARGET.at(cpu.span, f"{message}. {outcome}")


def _backend(triple: str, tables: _Tables) -> str | None:
    try:
        return tables.find(TargetSpec(triple)).backend
    except UnknownTarget:
        return None


def _guess(
    spec: TargetSpec, cpu: _Given | None, lines: Iterable[str], tables: _Tables
) -> TargetChoice:
    statements = (line.partition(";")[0].strip() for line in lines)
    sample = list(islice(filter(None, statements), _SAMPLE_LINES))
    arch = guess_architecture(sample, cpu.text if cpu else None, tables.folder)
    if arch is None:
        return TargetChoice(None, "no target", release=tables.release)
    plain = tables.find(TargetSpec(arch))
    given = replace(spec, triple=arch, cpu=cpu.text if cpu else "")
    spec = backend_of(plain).guess_subtarget(given, sample, plain)
    if spec.cpu and not cpu:
        cpu = _Given(spec.cpu, _NAMES, _TOP)
    return _load(spec, _Given(spec.triple, _NAMES, _TOP), cpu, tables)._replace(is_guess=True)
