"""The layout of a `STATEPOINT`: a call, then counted lists of stack-map records."""

from collections.abc import Iterator

from mir_analysis.problems import Code, Problem
from mir_analysis.verify.checked import CheckedInstr

WRONG_STATEPOINT = Code(
    "statepoint",
    "A `STATEPOINT` lacks one of its constants, or has a result that relocates no GC pointer.",
    "bb.0:\n  STATEPOINT 0, 0, 0, 0, 2, 0, 2, 0, 2, 0\n",
    flags="-mtriple=x86_64",
)

_HEAD = ("ID", "number of patch bytes", "number of call arguments")
_GC_POINTERS = "number of GC pointers"
# Each constant, and whether it counts records that follow it.
_CONSTANTS = {
    "calling convention": False,
    "flags": False,
    "number of deoptimization arguments": True,
    _GC_POINTERS: True,
    "number of allocas": True,
    "number of GC map entries": False,
}
# By StackMaps::OpType, the marker that starts a record. Any other operand is a record by itself.
_RECORD_LENGTHS: dict[int | None, int] = {0: 3, 1: 4, 2: 2}
_CONSTANT = 2


def check_statepoint(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.opcode.name == "STATEPOINT" and (problem := _check(mi)):
        yield problem


def _check(mi: CheckedInstr) -> Problem | None:
    operands = mi.operands
    results = next((op.index for op in mi.explicit if not op.flags.is_def), len(mi.explicit))
    for index, what in enumerate(_HEAD, results):
        if _number(mi, index) is None:
            return _lacks(mi, index, f"its {what} as a plain integer")
    # The callee comes between the head and the arguments.
    index = results + len(_HEAD) + 1 + (operands[results + 2].value or 0)
    pointers = range(0)
    for what, is_count in _CONSTANTS.items():
        constant = _number(mi, index + 1)
        if _number(mi, index) != _CONSTANT or constant is None:
            return _lacks(mi, index, f"its {what} as `{_CONSTANT}, N`")
        start = index + 2
        index = _after_records(mi, start, constant) if is_count else start
        if what == _GC_POINTERS:
            pointers = range(start, index)
    uses = {result: use for use, result in mi.ties.items()}
    for result in operands[:results]:
        if uses.get(result.index, -1) not in pointers:
            message = f"a GC pointer must have `(tied-def {result.index})` for this result"
            return WRONG_STATEPOINT.at(result.span, message)
    return None


def _number(mi: CheckedInstr, index: int) -> int | None:
    is_there = 0 <= index < len(mi.operands) and mi.operands[index].is_immediate
    return mi.operands[index].value if is_there else None


def _after_records(mi: CheckedInstr, index: int, count: int) -> int:
    for _ in range(min(count, len(mi.operands))):
        index += _RECORD_LENGTHS.get(_number(mi, index), 1)
    return index


def _lacks(mi: CheckedInstr, index: int, need: str) -> Problem:
    if 0 <= index < len(mi.operands):
        return WRONG_STATEPOINT.at(mi.operands[index].span, f"`STATEPOINT` needs {need} here")
    return WRONG_STATEPOINT.at(mi.span, f"`STATEPOINT` ends before it gives {need}")
