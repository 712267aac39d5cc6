"""Whether a function may be folded, and by which rules."""

from collections.abc import Iterable

from mir_analysis.dump.outline import NOT_MIR
from mir_analysis.folds.draft import Draft
from mir_analysis.folds.engine import (
    COPY_SOURCE,
)
from mir_analysis.unit import Unit
from mir_analysis.verify.kills import HIDDEN_USE_AFTER_KILL
from mir_analysis.verify.unwritten import UNWRITTEN


def why_not_foldable(unit: Unit) -> str | None:
    context = unit.context
    if unit.section.is_dump:
        return NOT_MIR
    if context.target is None:
        return "it has no target"
    if context.header.flag("failedISel") or context.header.flag("failsVerification"):
        return "it is marked as not valid"
    if any(problem.stops_analysis for problem in unit.problems):
        return "it has errors"
    is_plain = unit.section.has_literal_body or not unit.function.blocks
    return None if is_plain else "its body is not written as `body: |`"


def draft_of(unit: Unit) -> Draft | None:
    target = unit.context.target
    if target is None or not unit.function.blocks or why_not_foldable(unit):
        return None
    return Draft(unit.facts, unit.machine, target, lambda: unit.uniformity)


def trusted_rules(unit: Unit, rules: Iterable[str]) -> list[str]:
    """Where a value is read that was never written, or the CPU is a guess, fewer rules hold."""
    if any(problem.code in (UNWRITTEN, HIDDEN_USE_AFTER_KILL) for problem in unit.problems):
        return [rule for rule in rules if rule == COPY_SOURCE]
    return [rule for rule in rules if rule != "immediate" or not unit.context.choice.is_guess]
