"""What llc's own allocator is expected to spill. It has no bearing on the code that mir-ls writes.

Guarded by tests/regalloc/test_prediction.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from mir_analysis.regalloc.intervals import UnitIntervals
from mir_analysis.regalloc.machine_env import MachineEnv, SpillSlot
from mir_analysis.regalloc.prediction.greedy_model import GreedyModel
from mir_analysis.regalloc.prediction.stack_slots import slots_in_scratch
from mir_analysis.regalloc.program import NumberedFunction
from mir_analysis.regalloc.remat import Rematerializer
from mir_analysis.regalloc.units import run_of

__all__ = ["MOST_POINTS", "Prediction", "predict"]

#: The model's memory grows with the square of a function's length.
MOST_POINTS = 20_000
#: With fewer registers than this to spare, one more wide load can cause a spill.
_THIN = 4


@dataclass(frozen=True)
class Prediction:
    """`spilled_bytes` is the part of `scratch_bytes` that holds spilled vector registers.

    `thin` has the files that nearly fill up, each with the registers that stay unused. Unless
    `is_modelled`, the function is too long, and the figures are those of mir-ls's own allocation.
    """

    scratch_bytes: int
    spilled_bytes: int
    thin: dict[str, int]
    is_modelled: bool = True


def predict(
    program: NumberedFunction,
    intervals: UnitIntervals,
    remat: Rematerializer,
    own_used: int,
    own_slots: Sequence[SpillSlot],
) -> Prediction:
    """Given the units that mir-ls's own allocation uses, and its slots."""
    env = program.env
    slots, used = [slot for slot in own_slots if slot.stack_id == "default"], own_used
    files = [file for file in env.vector_files if _allocatable(env, file)]
    withheld = env.taken_by_scalar_spills(own_slots)
    # A function that leaves half of each file alone fits in any order, so the model is spared.
    is_roomy = not slots and all(
        2 * (_allocatable(env, file) & (used | withheld)).bit_count()
        <= _allocatable(env, file).bit_count()
        for file in files
    )
    is_modelled = is_roomy or len(program.points) <= MOST_POINTS
    if is_modelled and not is_roomy:
        model = GreedyModel(program, intervals, remat, withheld)
        used = model.used | intervals.mentioned
        slots = slots_in_scratch(model, env, env.allocatable & ~used & ~withheld)
    spare = {
        file: (_allocatable(env, file) & ~used & ~withheld).bit_count() // env.units.granule
        for file in files
    }
    # While one vector file has room, values can wait there.
    is_thin = not slots and not is_roomy and sum(spare.values()) < _THIN
    return Prediction(
        env.resources(used, slots, has_calls=False).scratch_bytes,
        sum(slot.size for slot in slots),
        spare if is_thin else {},
        is_modelled,
    )


def _allocatable(env: MachineEnv, file: str) -> int:
    units = env.units.files[file]
    return env.allocatable & run_of(units.start, len(units))
