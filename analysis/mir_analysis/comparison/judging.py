"""The verdict on one input. A false alarm costs more than a miss, so a doubt is never `differs`."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from mir_analysis.comparison.audit import AuditedRun
from mir_analysis.comparison.differences import WordMismatch, hand_on_alike, mismatches
from mir_analysis.comparison.inputs import ROUND_FLOATS
from mir_analysis.comparison.outcomes import RunOutcome
from mir_analysis.comparison.verdicts import DifferenceKind, ObservedDifference
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.stops import RunStatus

NOTHING_TO_OBSERVE = "there is nothing to observe: it stores and hands on no defined value"
_ROUNDING_ERROR = 1e-2


class InputResult(Enum):
    AGREES = auto()
    DIFFERS = auto()
    #: The two may differ, so they cannot be called the same.
    DOUBTFUL = auto()
    #: The input says nothing, as when BEFORE faults on it.
    DISCARDED = auto()


@dataclass(frozen=True)
class InputJudgement:
    result: InputResult
    reason: str = ""
    difference: ObservedDifference | None = None


def steps_for_after(before: RunOutcome) -> int:
    """Legalizing, spilling and waterfall loops can all make a run many times longer."""
    return 10 * before.execution.steps + 20_000


def judge(before: RunOutcome, after: RunOutcome) -> InputJudgement:
    """`before` has run to its end."""
    if after.status is RunStatus.UNSUPPORTED:
        return InputJudgement(InputResult.DOUBTFUL, f"AFTER cannot be run: {after.message}")
    is_done = after.status is RunStatus.DONE
    found = list(mismatches(before, after)) if is_done else []
    if before.execution.stand_in:
        return _with_stand_ins(before, after, found)
    if is_done and not found:
        return _agreement(before, after)
    return _audited(before, after, found)


def _agreement(before: RunOutcome, after: RunOutcome) -> InputJudgement:
    if not hand_on_alike(before, after):
        return InputJudgement(InputResult.DOUBTFUL, "they hand on different numbers of registers")
    if not before.has_defined_result():
        return InputJudgement(InputResult.DISCARDED, NOTHING_TO_OBSERVE)
    return InputJudgement(InputResult.AGREES)


def _with_stand_ins(
    before: RunOutcome, after: RunOutcome, found: list[WordMismatch]
) -> InputJudgement:
    """AFTER may choose other values for what is undefined, so only agreement means something."""
    if after.status is not RunStatus.DONE:
        return InputJudgement(InputResult.DOUBTFUL, f"AFTER stops: {after.message}")
    if wrong := next((each for each in found if not each.is_only_undefined), None):
        if _unfairness(before, after):
            return InputJudgement(InputResult.DISCARDED, "its addresses are undefined")
        reason = f"it depends on undefined registers; with values for them, {wrong.difference}"
        return InputJudgement(InputResult.DOUBTFUL, reason)
    return _agreement(before, after)


def _unfairness(before: RunOutcome, after: RunOutcome) -> str | None:
    old, new = (AuditedRun(run, loosens=False) for run in (before, after))
    return old.unfairness(new)


def _audited(before: RunOutcome, after: RunOutcome, found: list[WordMismatch]) -> InputJudgement:
    strict = AuditedRun(before, loosens=True)
    if strict.outcome.status is not RunStatus.DONE:
        reason = f"a branch or an address rests on what LLVM leaves open ({strict.outcome.message})"
        return InputJudgement(InputResult.DISCARDED, reason)
    remaining = list(mismatches(strict.outcome, after)) if found else []
    if found and not remaining:
        is_round = before.execution.launch.values == ROUND_FLOATS
        far = next((each for each in found if not _is_close(each)), None)
        if far and is_round and strict.rounds_freely:
            reason = f"{far.difference}, which fast-math flags or an approximation may allow"
            return InputJudgement(InputResult.DOUBTFUL, reason)
        return _agreement(before, after)
    if unfairness := strict.unfairness(AuditedRun(after, loosens=False)):
        return InputJudgement(InputResult.DISCARDED, unfairness)
    if _has_unchecked_promise(before.execution.program):
        reason = "they differ on an input that the attributes of its arguments may rule out"
        return InputJudgement(InputResult.DOUBTFUL, reason)
    if not found:
        return _early_ending(after)
    if sure := next((each.difference for each in remaining if not each.is_only_undefined), None):
        return InputJudgement(InputResult.DIFFERS, str(sure), sure)
    reason = f"{remaining[0].difference}, though its undefined inputs may cancel out"
    return InputJudgement(InputResult.DOUBTFUL, reason)


def _early_ending(after: RunOutcome) -> InputJudgement:
    """The interpreter may call too many bits undefined, and a long run may still end."""
    if after.status is not RunStatus.FAULT or "undefined" in after.message:
        return InputJudgement(InputResult.DOUBTFUL, f"only AFTER stops: {after.message}")
    fault = ObservedDifference(
        DifferenceKind.ENDING, "the run", "done", f"a fault ({after.message})"
    )
    return InputJudgement(InputResult.DIFFERS, str(fault), fault)


def _has_unchecked_promise(program: ExecutableModule) -> bool:
    """Once instructions are selected, no pass looks at these attributes."""
    function = program.entry.function
    arguments = function.context.ir.arguments if function.context.ir else ()
    return any({"range", "nofpclass"} & set(each.words) for each in arguments) and any(
        instr.opcode.startswith("G_") for instr in function.instructions
    )


def _is_close(mismatch: WordMismatch) -> bool:
    """As floats of either width that a word can hold."""
    with np.errstate(all="ignore"):
        return any(
            np.allclose(
                mismatch.old.view(kind),
                mismatch.new.view(kind),
                _ROUNDING_ERROR,
                _ROUNDING_ERROR,
                equal_nan=True,
            )
            for kind in (np.float32, np.float16)
        )
