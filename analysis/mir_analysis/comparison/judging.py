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
#: Padding that moves a stack object of any usual alignment, and changes both low and high bits of
#: its address.
_FRAME_PADDING = 0x1030


class InputResult(Enum):
    AGREES = auto()
    DIFFERS = auto()
    #: The two may differ, so they cannot be called the same.
    DOUBTFUL = auto()
    #: The input says nothing, as when BEFORE faults on it.
    DISCARDED = auto()
    #: The two differ, but on an input that BEFORE need not handle.
    UNFAIR = auto()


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
    if before.stand_ins:
        found = [each for each in found if not each.is_only_undefined]
    if is_done and not found:
        return _agreement(before, after)
    judgement = _audited(before, after, found)
    if before.stand_ins and judgement.result is InputResult.DIFFERS:
        # AFTER may choose other values for what is undefined, so only agreement means something.
        reason = f"it depends on undefined registers; with values for them, {judgement.reason}"
        return InputJudgement(InputResult.DOUBTFUL, reason)
    return judgement


def _agreement(before: RunOutcome, after: RunOutcome) -> InputJudgement:
    if not hand_on_alike(before, after):
        return InputJudgement(InputResult.DOUBTFUL, "they hand on different numbers of registers")
    for old, new in zip(before.waves, after.waves):
        lanes = before.lanes_at_return.get(old), after.lanes_at_return.get(new)
        if None not in lanes and lanes[0] != lanes[1]:
            return InputJudgement(InputResult.DOUBTFUL, "they return with different lanes active")
    if not before.has_defined_result():
        return InputJudgement(InputResult.DISCARDED, NOTHING_TO_OBSERVE)
    return InputJudgement(InputResult.AGREES)


def _audited(before: RunOutcome, after: RunOutcome, found: list[WordMismatch]) -> InputJudgement:
    """The runs differ in the words `found`, or AFTER did not finish. LLVM may allow either."""
    strict = AuditedRun(before, marks_unspecified=True)
    if strict.outcome.status is not RunStatus.DONE:
        reason = f"a branch or an address rests on what LLVM leaves open ({strict.outcome.message})"
        return InputJudgement(InputResult.UNFAIR, reason)
    remaining = list(mismatches(strict.outcome, after)) if found else []
    if found and not remaining:
        is_round = before.execution.launch.values == ROUND_FLOATS
        far = next((each for each in found if not _is_close(each)), None)
        if far and is_round and strict.rounds_freely:
            reason = f"{far.difference}, which fast-math flags or an approximation may allow"
            return InputJudgement(InputResult.DOUBTFUL, reason)
        return _agreement(before, after)
    if unfairness := strict.unfairness(AuditedRun(after, marks_unspecified=False)):
        return InputJudgement(InputResult.UNFAIR, unfairness)
    if _rests_on_frame_layout(before):
        reason = "its result depends on where a stack object lies, which frame lowering chooses"
        return InputJudgement(InputResult.DOUBTFUL, reason)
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


def _rests_on_frame_layout(before: RunOutcome) -> bool:
    execution = before.execution
    if not execution.program.entry.function.context.header.stack:
        return False
    moved = RunOutcome(execution.program, execution.launch, before.stand_ins, _FRAME_PADDING)
    moved.run(steps_for_after(before))
    return moved.status is not RunStatus.DONE or any(mismatches(before, moved))


def _has_unchecked_promise(program: ExecutableModule) -> bool:
    """Whether generic code has `range` or `nofpclass` on an argument. Later passes ignore them."""
    function = program.entry.function
    arguments = function.context.ir.arguments if function.context.ir else ()
    return any({"range", "nofpclass"} & set(each.words) for each in arguments) and any(
        instr.opcode.startswith("G_") for instr in function.instructions
    )


def _is_close(mismatch: WordMismatch) -> bool:
    """Whether the words differ only by rounding, if read as `f32` or as pairs of `f16`."""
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
