"""Reports the waits that a function lacks, each with the accesses as notes and a wait as fix."""

from collections.abc import Iterable

from mir_analysis.backends.amdgcn.encoding import generation
from mir_analysis.backends.amdgcn.waits.accesses import AccessKind, CountedAccess
from mir_analysis.backends.amdgcn.waits.counters import counters_of, in_assembly, wait_instructions
from mir_analysis.backends.amdgcn.waits.dataflow import LackingWait, WalkDetail, solve, walker_of
from mir_analysis.ide.waits.results import WaitProblems
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Code, Edit, Fix, Note, Problem, Severity
from mir_analysis.target.tables import Target
from mir_analysis.text import Span

MISSING_WAIT = Code(
    "missing-wait",
    "In finished code, a register is read or written while a load into it may be unfinished.",
    """
    bb.0:
      liveins: $vgpr0
      $vgpr1 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec
      S_WAITCNT 3952
      $vgpr2 = V_MOV_B32_e32 $vgpr1, implicit $exec
      S_ENDPGM 0
    """,
    Severity.WARNING,
)
UNFINISHED_LDS_WRITE = Code(
    "unfinished-lds-write",
    "In finished code, an LDS write may be unfinished at a barrier, so other waves may not see it.",
    """
    bb.0:
      liveins: $vgpr0
      DS_WRITE_B32_gfx9 $vgpr0, $vgpr0, 0, 0, implicit $exec
      S_WAITCNT 3952
      S_BARRIER
      S_ENDPGM 0
    """,
    Severity.WARNING,
)

_MOST_NOTES = 4


def modelled_target(facts: FunctionFacts) -> Target | str:
    """The function's target, or else why its waits cannot be followed."""
    target, is_guess = facts.function.target, facts.function.context.choice.is_guess
    if target is None or is_guess or not (target.spec.cpu and target.knows_cpu):
        return "a wait's meaning depends on the CPU, which is not named by a RUN line or --mcpu"
    if not 7 <= generation(target) <= 12:
        return "only the counters of gfx7 to gfx12 are known"
    if facts.mentions_registers:
        return "it still has virtual registers"
    return target


def wait_problems(facts: FunctionFacts) -> WaitProblems:
    """Takes the function as finished code."""
    function, target = facts.function, modelled_target(facts)
    if isinstance(target, str):
        return WaitProblems(not_applicable=target)
    lacking = _lacking_waits(function, target, WalkDetail.LDS_WRITES)
    return WaitProblems(
        tuple(_problem(each, function, target) for each in lacking if each.operand),
        tuple(_problem(each, function, target) for each in lacking if not each.operand),
    )


def wait_warnings(facts: FunctionFacts) -> list[Problem]:
    """For a function that `looks_finished`."""
    function, target = facts.function, modelled_target(facts)
    if isinstance(target, str):
        return []
    lacking = _surely_wrong(_lacking_waits(function, target, WalkDetail.REGISTERS))
    # If it lacks more waits than it has, those that it has were written in its source.
    if lacking and len(lacking) > sum(walker_of(c, target).wait_count for c in function.chunks):
        return []
    if any(each.step.is_barrier for each in lacking):
        lacking = _surely_wrong(_lacking_waits(function, target, WalkDetail.LDS_WRITES))
    return [_problem(each, function, target) for each in lacking]


def _lacking_waits(function: Function, target: Target, detail: WalkDetail) -> list[LackingWait]:
    return [each for walk in solve(function, target, detail).values() for each in walk.lacking]


def _surely_wrong(lacking: Iterable[LackingWait]) -> list[LackingWait]:
    """Pipelined loops keep loads into one LDS buffer running while they synchronise on another."""
    return [each for each in lacking if each.accesses[0].kind is not AccessKind.LDS_DMA]


def _problem(lacking: LackingWait, function: Function, target: Target) -> Problem:
    origin, operand = lacking.step.origin, lacking.operand
    code, span = MISSING_WAIT, origin.span
    if operand is None:
        code, fault = UNFINISHED_LDS_WRITE, "an LDS write may be unfinished at this barrier"
    elif operand.position is None:
        fault = "a load may be unfinished when the function returns"
    else:
        instruction = origin.parsed
        name = instruction.operands[operand.position].name
        part = instruction.layout.operands[operand.position]
        span = span._replace(start=part.start, end=part.end)
        verb = "written" if operand.is_write else "read"
        holders = (access for access in lacking.accesses if access.units & operand.units)
        fault = f"`{name}` is {verb} while {_holder(holders)}"
    return code.at(
        span,
        f"{fault}; it needs a wait for `{in_assembly(lacking.counts)}`",
        notes=_notes(lacking, function),
        fixes=[_fix(lacking, function, target)],
    )


def _holder(accesses: Iterable[CountedAccess]) -> str:
    kinds = {access.kind for access in accesses}
    if kinds == {AccessKind.UNSEEN}:
        return "the caller's load into it may be unfinished"
    if kinds == {AccessKind.EXPORT}:
        return "an export may still be reading it"
    return "a load into it may be unfinished"


def _notes(lacking: LackingWait, function: Function) -> list[Note]:
    origins = {access.origin for access in lacking.accesses if access.origin}
    ordered = sorted(origins, key=lambda origin: (function.chunks.index(origin.chunk), origin.row))
    return [Note(origin.span, "this may be unfinished") for origin in ordered[-_MOST_NOTES:]]


def _fix(lacking: LackingWait, function: Function, target: Target) -> Fix:
    chunk, _, row = lacking.before
    waits = wait_instructions(lacking.counts, counters_of(target), function.context.release)
    line = chunk.texts[row]
    margin = line[: len(line) - len(line.lstrip())]
    column = lacking.before.sample.layout.start
    edit = Edit(Span(chunk, row, column, column), "".join(f"{wait}\n{margin}" for wait in waits))
    return Fix(f"Insert a wait for `{in_assembly(lacking.counts)}`", (edit,))
