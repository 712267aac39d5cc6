"""Where each lane of each virtual register is live, along the text of a function.

Place 2n is just before step n and place 2n + 1 just after it. Guarded by tests/ide/test_picture.py.
"""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.effects import PHYSICAL, LaneMask
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.models import Model
from mir_analysis.flow.summary import ENTRY, Lanes
from mir_analysis.ide.pressure.live_sets import declared_as
from mir_analysis.ir.lanes import cells, lane_names
from mir_analysis.ir.registers import RegisterInfo

#: Upward: a place, and the lanes that are live above it.
_Changes = list[tuple[int, LaneMask]]


class Lane(NamedTuple):
    """Live from the first place of each span up to its second."""

    name: str
    spans: list[tuple[int, int]]


class LiveRange(NamedTuple):
    """`file` is the register file that it counts against, if any."""

    register: str
    declared_as: str
    file: str | None
    lanes: list[Lane]


def live_ranges(liveness: Liveness, ends: list[int]) -> list[LiveRange]:
    """`ends` has, for each block, the number of steps above its end."""
    found = (_range(liveness, *entry) for entry in _changes(liveness, ends).items())
    live = [entry for entry in found if any(lane.spans for lane in entry.lanes)]
    return sorted(live, key=lambda entry: (len(entry.register), entry.register))


def file_of(model: Model, info: RegisterInfo) -> str | None:
    scale = model.scales[info]
    return next((f for f in model.files if model.counters.count(scale[scale.lanes], f)), None)


def _changes(liveness: Liveness, ends: list[int]) -> dict[str, _Changes]:
    changes: dict[str, _Changes] = defaultdict(list)
    live: Lanes = {}

    def note(place: int, lanes: Lanes) -> None:
        for name, mask in lanes.items():
            if live.get(name, 0) != mask and name != PHYSICAL:
                changes[name].append((place, mask))
                live[name] = mask
                if not mask:
                    del live[name]

    for block, end in reversed(list(zip(liveness.function.blocks, ends, strict=True))):
        checkpoint()
        note(2 * end, dict.fromkeys(live, 0) | liveness.block_out(block))
        place = 2 * end + 1
        for index in reversed(block.chunks):
            for (row, _, _), before, _ in liveness.locals[index].walk():
                if row != ENTRY:
                    place -= 2
                    note(place, before)
    note(0, dict.fromkeys(live, 0))
    return changes


def _range(liveness: Liveness, name: str, changes: _Changes) -> LiveRange:
    target, scale = liveness.function.target, liveness.scale(name)
    info = liveness.function.registers[name]
    parts = {scale.lanes: ""}
    if target and info.register_class and len(masks := cells(scale.lanes, target)) > 1:
        parts = {mask: lane_names(mask, target, info.register_class) for mask in masks}
    lanes = [Lane(label, _spans(changes, mask)) for mask, label in parts.items()]
    return LiveRange(name, declared_as(info), file_of(liveness.model, info), lanes)


def _spans(changes: _Changes, lane: LaneMask) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for (end, mask), (start, _) in reversed(list(pairwise(changes))):
        if mask & lane and start < end:
            joins = spans and spans[-1][1] == start
            spans.append((spans.pop()[0] if joins else start, end))
    return spans
