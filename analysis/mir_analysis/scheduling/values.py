"""A block's values, each with its writer and readers, which are the same in every valid order."""

from collections.abc import Sequence
from dataclasses import dataclass

from mir_analysis.flow.scales import Load
from mir_analysis.scheduling.block_code import BlockCode
from mir_analysis.scheduling.dependences import MEMORY, SIDE_EFFECTS


@dataclass
class BlockValue:
    """Lanes that one instruction writes and the same ones read. `writer` is None if live-in."""

    lanes: int
    writer: int | None
    readers: list[int]
    is_live_out: bool = False
    load: Load = 0


def block_values(code: BlockCode, places: Sequence[int]) -> list[BlockValue]:
    """Writers and readers are indices into `places`. What only passes through is left out."""
    current: dict[str, list[BlockValue]] = {}
    ended: list[tuple[str, BlockValue]] = []

    def holding(name: str, lanes: int) -> list[BlockValue]:
        """The values in these lanes, once each that is only partly in them has been split."""
        if name not in current:
            current[name] = [BlockValue(code.live_in.get(name, 0), None, [])]
        for value in list(current[name]):
            if value.lanes & lanes and value.lanes & ~lanes:
                current[name].append(
                    BlockValue(value.lanes & ~lanes, value.writer, [*value.readers])
                )
                value.lanes &= lanes
        return [value for value in current[name] if value.lanes & lanes]

    for index, place in enumerate(places):
        touched = code.footprint(place)
        for name, lanes in touched.reads.items():
            for value in holding(name, lanes) if name not in (MEMORY, SIDE_EFFECTS) else ():
                value.readers.append(index)
        for name, lanes in touched.writes.items():
            if name not in (MEMORY, SIDE_EFFECTS):
                ended += [(name, value) for value in holding(name, lanes)]
                kept = [value for value in current[name] if not value.lanes & lanes]
                current[name] = [*kept, BlockValue(lanes, index, [])]
    for name in current:
        for value in holding(name, code.live_out.get(name, 0)):
            value.is_live_out = True
        ended += [(name, value) for value in current[name]]
    for name, value in ended:
        value.load = code.liveness.scale(name)[value.lanes]
    return [value for _, value in ended if value.load]
