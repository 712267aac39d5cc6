"""Which target a function is for.

Each of triple, CPU and features comes from the first place that gives it: the user's choice, the
RUN line, the embedded IR. As in llc, a function's "target-cpu" beats the RUN line's -mcpu, and
-mattr is applied after its "target-features". With no triple, the names in the text decide; llc
would take the host, which says nothing about the file.

Guarded by tests/test_target_choice.py.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mir_analysis.problems import Code, Problem, Severity
from mir_analysis.releases import ReleaseChoice
from mir_analysis.spelling import nearest
from mir_analysis.syntax.llvm_ir import IrFunction, IrModule
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.target.folders import find_target
from mir_analysis.target.guess import guess_architecture
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import Target, UnknownTarget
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
_WAVE32_MASK = re.compile(
    r"implicit[\w -]{0,30}\$(?:exec|vcc)_lo\b|\$exec_lo = S_\w{1,30}_term\b"
    # A comparison's result and a carry are masks too.
    r"|:sreg_32\w{0,20} = [a-z ]{0,80}V_(?:CMP_|(?:ADD|SUB)\w{0,4}_CO_)"
)


@dataclass(frozen=True, slots=True)
class TargetOverride:
    """The user's choice. `features` is spelt as -mattr's value; None leaves a part to the file."""

    triple: str | None = None
    cpu: str | None = None
    features: str | None = None


class TargetChoice(NamedTuple):
    """`source` tells people where the triple came from.

    `is_guess` means that the CPU and features may be wrong: what depends on them is no error.
    Functions of one file give equal problems where the cause is the same.
    """

    target: Target | None
    source: str
    is_guess: bool = False
    problems: tuple[Problem, ...] = ()
    release: ReleaseChoice = ReleaseChoice()

    @property
    def is_from_names(self) -> bool:
        return self.source == _NAMES


class _Given(NamedTuple):
    text: str
    source: str
    span: Span


def choose_target(
    override: TargetOverride,
    run_line: RunLine | None,
    module: IrModule | None,
    function_name: str | None,
    sample_lines: Callable[[], Iterable[str]],
    folder: Path | None = None,
) -> TargetChoice:
    """`sample_lines` gives lines of MIR bodies, and is called only if nothing names a triple."""
    function = module.function(function_name) if module and function_name else None
    triple = _triple_in_file(run_line, module)
    if override.triple:
        if triple and _backend(override.triple, folder) != _backend(triple.text, folder):
            # The file's CPU and features mean nothing to another backend.
            run_line = function = None
        triple = _Given(override.triple, USER, _TOP)
    cpu = _cpu(override, run_line, function)
    abi = run_line.abi if run_line else None
    spec = TargetSpec("", "", _features(override, run_line, function), abi or "")
    if triple:
        return _load(spec, triple, cpu, folder)
    return _guess(spec, cpu, sample_lines(), folder)


def _triple_in_file(run_line: RunLine | None, module: IrModule | None) -> _Given | None:
    triple = _option(run_line, "mtriple")
    if not triple and module and module.triple:
        triple = _Given(module.triple, _IR, module.triple_span or _TOP)
    arch = _option(run_line, "march")
    if not arch:
        return triple
    name = _ARCHES.get(arch.text, arch.text)
    old_name, dash, rest = (triple.text if triple else "").partition("-")
    # -march=arm leaves the version of armv7 in place.
    return triple if old_name.startswith(name + "v") else arch._replace(text=name + dash + rest)


def _option(run_line: RunLine | None, option: str) -> _Given | None:
    values = run_line.values(option) if run_line else []
    # What lit substitutes for `%name` is not in the file.
    if not values or not values[-1].text or "%" in values[-1].text:
        return None
    return _Given(values[-1].text, _RUN_LINE, values[-1].span)


def _cpu(
    override: TargetOverride, run_line: RunLine | None, function: IrFunction | None
) -> _Given | None:
    if override.cpu:
        return _Given(override.cpu, USER, _TOP)
    if function and "target-cpu" in function.attributes:
        return _Given(function.attributes["target-cpu"], _IR, function.span)
    return _option(run_line, "mcpu")


def _features(
    override: TargetOverride, run_line: RunLine | None, function: IrFunction | None
) -> tuple[str, ...]:
    own = function.attributes.get("target-features", "") if function else ""
    flags = ",".join(run_line.features) if run_line else ""
    names = f"{own},{flags if override.features is None else override.features}".split(",")
    return tuple(filter(None, map(str.strip, names)))


def _load(
    spec: TargetSpec, triple: _Given, cpu: _Given | None, folder: Path | None
) -> TargetChoice:
    try:
        target = find_target(replace(spec, triple=triple.text, cpu=cpu.text if cpu else ""), folder)
    except UnknownTarget as error:
        message = f"{error}. Only what holds on every target is checked"
        return TargetChoice(None, triple.source, False, (UNKNOWN_TARGET.at(triple.span, message),))
    if not cpu or target.knows_cpu:
        return TargetChoice(target, triple.source)
    message = f"'{cpu.text}' is not a CPU that LLVM {target.llvm_version} knows for {target.arch}"
    if names := nearest(cpu.text, target.names("cpu")):
        message += f" (did you mean '{names[0]}'?)"
    problem = UNKNOWN_TARGET.at(cpu.span, f"{message}. Like llc, mir-ls ignores it")
    return TargetChoice(target, triple.source, True, (problem,))


def _backend(triple: str, folder: Path | None) -> str | None:
    try:
        return find_target(TargetSpec(triple), folder).backend
    except UnknownTarget:
        return None


def _guess(
    spec: TargetSpec, cpu: _Given | None, lines: Iterable[str], folder: Path | None
) -> TargetChoice:
    statements = (line.partition(";")[0].strip() for line in lines)
    sample = list(islice(filter(None, statements), _SAMPLE_LINES))
    arch = guess_architecture(sample, cpu.text if cpu else None, folder)
    if arch is None:
        return TargetChoice(None, "no target")
    if arch == "amdgcn" and not cpu and not any("wavefrontsize" in f for f in spec.features):
        size = 32 if any(map(_WAVE32_MASK.search, sample)) else 64
        spec = replace(spec, features=(*spec.features, f"+wavefrontsize{size}"))
    return _load(spec, _Given(arch, _NAMES, _TOP), cpu, folder)._replace(is_guess=True)
