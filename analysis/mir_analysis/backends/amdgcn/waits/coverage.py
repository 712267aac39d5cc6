"""What one wait covers, and what it leaves running."""

from collections import defaultdict
from collections.abc import Iterable

from mir_analysis.backends.amdgcn.waits.accesses import AccessKind, CountedAccess
from mir_analysis.backends.amdgcn.waits.dataflow import WalkDetail, after_wait, solve, walker_of
from mir_analysis.backends.amdgcn.waits.problems import modelled_target
from mir_analysis.ide.markdown import code
from mir_analysis.ide.waits.results import RunningAccess, WaitCoverage
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.machine import Origin


def wait_coverage(facts: FunctionFacts, index: int, row: int) -> WaitCoverage | None:
    """None unless that row of the chunk with this index has a wait that the entry reaches."""
    function, target = facts.function, modelled_target(facts)
    if isinstance(target, str):
        return None
    walker = walker_of(function.chunks[index], target)
    wait = next((step for step in walker.steps if step.is_wait and step.origin.row == row), None)
    walk = solve(function, target, WalkDetail.EVERY_ACCESS).get(index) if wait else None
    if wait is None or walk is None:
        return None
    before = walker.ages_before(wait, walk.entering)
    after = after_wait(before, wait.waits)
    covered = _described(before.keys() - after.keys())
    # These wait for more than is followed: the ALUs, and a GDS operation's reading of its data.
    waits_for_gds = "expcnt" in wait.waits and any(access.queue == "gds" for access in before)
    if not covered and (waits_for_gds or wait.origin.sample.opcode == "S_WAIT_IDLE"):
        return None
    running = (access for access in after if access.kind is not AccessKind.UNSEEN)
    return WaitCoverage(covered, _described(running))


def _described(accesses: Iterable[CountedAccess]) -> tuple[RunningAccess, ...]:
    by_origin: dict[Origin | None, list[CountedAccess]] = defaultdict(list)
    for access in accesses:
        by_origin[access.origin].append(access)
    described = []
    for origin, own in by_origin.items():
        counters = ", ".join(sorted(access.counter for access in own))
        text = f"{_subject(origin, own[0].kind)} ({counters})"
        described.append(RunningAccess(origin.span if origin else None, text))
    return tuple(described)


def _subject(origin: Origin | None, kind: AccessKind) -> str:
    if origin is None:
        return "whatever a caller left running"
    instruction = origin.sample
    if kind is AccessKind.UNSEEN:
        return f"whatever {code(instruction.opcode)} left running"
    results = (code(op.name) for op in instruction.operands[: instruction.layout.results])
    return " into ".join(filter(None, (code(instruction.opcode), ", ".join(results))))
