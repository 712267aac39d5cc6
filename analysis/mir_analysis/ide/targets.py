"""The target under which a document is viewed, and the others that its RUN lines offer.

Guarded by tests/ide/test_targets.py.
"""

from typing import NamedTuple

from mir_analysis.snapshot import Document
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.target.choice import USER, TargetChoice, TargetOverride
from mir_analysis.target.folders import is_shipped

_LONGEST_NAME = 100


class TargetLabel(NamedTuple):
    """`run` is the value of `Options.run` that gives this view."""

    line: int
    title: str
    run: int | None


def target_labels(document: Document) -> list[TargetLabel]:
    """The active target first, then each function that has another, then the other RUN targets."""
    if not document.is_mir or not document.units:
        return []
    active, run = document.units[0].context.run_line, document.options.run
    first = _describe(document, document.units[0].context.choice)
    labels = [TargetLabel(active.line if active else 0, first, run)]
    labels += [
        TargetLabel(unit.section.line, title, run)
        for unit in document.units[1:]
        if (title := _describe(document, unit.context.choice)) != first
    ]
    is_overridden = document.options.target != TargetOverride()
    in_use = {unit.section.file: unit.context.run_line for unit in document.units}.values()
    seen = set() if is_overridden else {_flags(each) for each in in_use if each}
    for number, run_line in enumerate(document.run_lines, 1):
        if (flags := _flags(run_line)) not in seen:
            seen.add(flags)
            name = _name(*flags) or "this RUN line's target"
            labels.append(TargetLabel(run_line.line, f"View as {name}", number))
    return labels


def release_label(document: Document) -> str:
    number, reason = document.release
    return f"LLVM {number} ({reason.replace('`', '')})"


def _flags(run: RunLine) -> tuple[str | None, ...]:
    return run.triple, run.arch, run.cpu, ",".join(run.features), run.abi


def _name(*parts: str | None) -> str:
    name = " ".join(filter(None, parts))
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"


def _describe(document: Document, choice: TargetChoice) -> str:
    target, options = choice.target, document.options
    if target is None:
        return f"Target: unknown ({choice.source})" if choice.problems else "Target: none"
    spec, origin = target.spec, choice.source
    if options.target != TargetOverride() and origin != USER:
        origin += f" and {USER}"
    if options.tables:
        whose = "shipped" if is_shipped(target) else "your"
        origin += f"; {whose} tables of LLVM {target.llvm_version}"
    cpu = spec.cpu if target.knows_cpu else None
    return f"Target: {_name(spec.triple, cpu, ','.join(spec.features), spec.abi)} ({origin})"
