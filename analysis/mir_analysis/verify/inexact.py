"""What becomes of errors where the tables may not be those of the file's LLVM.

Main changes daily, forks add names, and some releases have no tables of their own. There, an error
that rests on the tables is only a warning. An unknown name is not even that, unless it looks like
a slip: it is left unchecked, and a note says so.

Guarded by tests/releases/test_inexact.py.
"""

import re
from dataclasses import replace
from functools import lru_cache

from mir_analysis.ir.context import Context
from mir_analysis.problems import Code, Problem, Severity
from mir_analysis.spelling import MOST, is_one_slip_from
from mir_analysis.target.tables import RecordKind, Target
from mir_analysis.verify.suggestions import nearest_in_tables

NOT_CHECKED = Code(
    "not-checked",
    "The file is for an LLVM that has no exact tables here, and uses names that these lack.",
    "bb.0:\n  %0:vgpr_32 = V_NEWLY_ADDED_B32 0, implicit $exec\n",
    Severity.INFORMATION,
    "-mtriple=amdgpu9.42-amd-amdhsa",
)

_KINDS: dict[str, tuple[RecordKind, ...]] = {
    "unknown-opcode": ("opcode",),
    "unknown-register": ("register",),
    "unknown-class": ("register_class", "bank"),
    "unknown-subregister": ("subreg_index",),
}
_QUESTION = re.compile(r"; did you mean .*\?$")


def softened(problem: Problem, context: Context) -> Problem:
    """For a function whose `choice.is_exact` is false."""
    if not problem.stops_analysis or not problem.code.rests_on_tables:
        return problem
    if problem.unknown and not _is_likely_slip(problem, context.target):
        message = _QUESTION.sub("", problem.message)
        return problem._replace(code=NOT_CHECKED, message=message, fixes=())
    warning = replace(problem.code, severity=Severity.WARNING)
    return problem._replace(code=warning, message=problem.message + _caveat(context))


def _caveat(context: Context) -> str:
    target = context.target
    if target is None or target.release == context.release:
        return ""
    return f" (by the tables of LLVM {target.release}; LLVM {context.release} may differ)"


def _is_likely_slip(problem: Problem, target: Target | None) -> bool:
    word, kinds = problem.unknown, _KINDS.get(problem.code.name)
    if target is None or kinds is None:
        meant = (edit.text.lstrip("@") for fix in problem.fixes for edit in fix.edits)
        return any(is_one_slip_from(word, name) for name in meant)
    similar = nearest_in_tables(target, word, *kinds, most=8 * MOST)
    # `V_ADD_F32` lacks its encoding, and `V_ADD_` is still being typed.
    if any(name.startswith(word) for name in similar):
        return True
    # `V_ADD_BF16` is one letter from `V_ADD_F16`, but is made of words that the target has.
    is_well_formed = _words(target, kinds).issuperset(word.split("_"))
    return not is_well_formed and any(is_one_slip_from(word, name) for name in similar)


@lru_cache(maxsize=8)
def _words(target: Target, kinds: tuple[RecordKind, ...]) -> frozenset[str]:
    names = (name for kind in kinds for name in target.names(kind))
    return frozenset("_".join(names).split("_"))
