"""Where each lane of each virtual register is live, along the text of a function.

Place 2n is just before step n and place 2n + 1 just after it. Guarded by tests/ide/test_picture.py.
"""

from typing import NamedTuple

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.intervals import LiveIntervals, Segment, SlotIndexes
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.models import Model
from mir_analysis.ide.pressure.live_sets import declared_as
from mir_analysis.ir.lanes import cells, lane_names
from mir_analysis.ir.machine import MachineFunction
from mir_analysis.ir.operands import LaneMask
from mir_analysis.ir.registers import RegisterInfo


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


def live_ranges(liveness: Liveness) -> list[LiveRange]:
    indexes = SlotIndexes(MachineFunction.of(liveness.function))
    places = _places(indexes)
    found = (
        _range(
            liveness, name, [(places[first], places[end], mask) for first, end, mask in segments]
        )
        for name, segments in LiveIntervals(liveness, indexes).segments.items()
        if name != PHYSICAL
    )
    live = [entry for entry in found if any(lane.spans for lane in entry.lanes)]
    return sorted(live, key=lambda entry: (len(entry.register), entry.register))


def file_of(model: Model, info: RegisterInfo) -> str | None:
    scale = model.scales[info]
    return next((f for f in model.files if model.counters.count(scale[scale.lanes], f)), None)


def _places(indexes: SlotIndexes) -> list[int]:
    """The place of each slot, and of the end. A block's entry and exit take no room."""
    places = [0]
    for entry, exit_ in indexes.blocks:
        top = places[-1]
        bottom = top + 2 * (exit_ - entry - 1)
        places += [top, *range(top, bottom + 1), bottom, bottom]
    return places


def _range(liveness: Liveness, name: str, segments: list[Segment]) -> LiveRange:
    target, scale = liveness.function.target, liveness.scale(name)
    info = liveness.function.registers[name]
    parts = {scale.lanes: ""}
    if target and info.register_class and len(masks := cells(scale.lanes, target)) > 1:
        parts = {mask: lane_names(mask, target, info.register_class) for mask in masks}
    lanes = [Lane(label, _spans(segments, mask)) for mask, label in parts.items()]
    return LiveRange(name, declared_as(info), file_of(liveness.model, info), lanes)


def _spans(segments: list[Segment], lane: LaneMask) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for start, end, mask in segments:
        if mask & lane and start < end:
            joins = spans and spans[-1][1] == start
            spans.append((spans.pop()[0] if joins else start, end))
    return spans
