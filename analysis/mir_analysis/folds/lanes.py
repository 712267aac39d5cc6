"""Whether the same lanes of a wave are active at two instructions."""

from itertools import accumulate

from mir_analysis.caching import cached_on_argument
from mir_analysis.folds.draft import Draft
from mir_analysis.folds.rules import fold_rules
from mir_analysis.ir.machine import MachineFunction


def may_move(draft: Draft, name: str, source: int, reader: int) -> bool:
    """Whether a value like that of `name`, made at one instruction, may be read at another instead.

    A scalar always may. A vector needs the same lanes: no change of them in between, and no
    divergent branch, which takes in every exit from a loop that lanes leave apart.
    """
    uniformity = draft.uniformity()
    if uniformity is None or uniformity.rules.is_scalar(draft.info(name)):
        return True
    code, writes = draft.function, _lane_changes(draft.function)
    if code.block_of[source] == code.block_of[reader] and source < reader:
        return writes[source] == writes[reader]
    forks = (b for b in uniformity.llvm.branches if len(code.blocks[b].successors) > 1)
    return not writes[-1] and next(forks, None) is None


@cached_on_argument
def _lane_changes(function: MachineFunction) -> list[int]:
    """How many instructions above each one change the active lanes, and then how many do."""
    changes = fold_rules(function.context.target).changes_active_lanes
    return list(accumulate((int(changes(instr)) for instr in function.instructions), initial=0))
