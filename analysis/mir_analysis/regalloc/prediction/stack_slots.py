"""The scratch that is left of greedy's spills, after the passes that share and avoid slots."""

from dataclasses import dataclass
from functools import reduce
from operator import or_

from mir_analysis.regalloc.machine_env import MachineEnv, SpillSlot
from mir_analysis.regalloc.prediction.greedy_model import GreedyModel
from mir_analysis.regalloc.prediction.ranges import GreedyRange, span


@dataclass
class _SharedSlot:
    width: int
    live: int
    file: str


def slots_in_scratch(model: GreedyModel, env: MachineEnv, unused: int) -> list[SpillSlot]:
    """As in SIFrameLowering, a slot moves to the other vector file if enough of it is `unused`."""
    spare = {
        file: sum(unused >> unit & 1 for unit in env.units.files[file]) for file in env.vector_files
    }
    slots = []
    for slot in _coloured(model, env):
        other = next((file for file in env.vector_files if file != slot.file), None)
        if other is None or spare[other] < slot.width:
            slots.append(env.spill_slot(slot.width, is_vector=True))
        if other is not None:
            spare[other] -= slot.width
    return slots


def _coloured(model: GreedyModel, env: MachineEnv) -> list[_SharedSlot]:
    """As StackSlotColoring: the most used goes first, and joins the first that it never meets."""
    maker = model.maker
    traffic = {
        value: sum(maker.frequency(point) for part in parts for point in part.uses + part.cuts)
        for value, parts in model.spilled.items()
    }
    slots: list[_SharedSlot] = []
    for value in sorted(traffic, key=lambda each: -traffic[each]):
        live = reduce(or_, map(_slots_on_stack, model.spilled[value]))
        slot = next((each for each in slots if not each.live & live), None)
        if slot is None:
            slots.append(_SharedSlot(value.width, live, env.files_of(value.register_class)[0]))
        else:
            slot.width, slot.live = max(slot.width, value.width), slot.live | live
    return slots


def _slots_on_stack(part: GreedyRange) -> int:
    """The stores and loads before one point come in no known order, so they all meet."""
    return reduce(or_, (span(2 * point - 1, 2 * point + 1) for point in part.cuts), part.live)
