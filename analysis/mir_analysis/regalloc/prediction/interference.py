"""Which range has which unit in which slots, as in LLVM's LiveRegMatrix."""

from collections import defaultdict
from collections.abc import Iterator

from mir_analysis.regalloc.matrix import offsets
from mir_analysis.regalloc.prediction.ranges import GreedyRange
from mir_analysis.regalloc.units import Order


class Interference:
    """`fixed` has the slots in which the function itself names each unit. `busy` has all."""

    def __init__(self, fixed: dict[int, int], step: int) -> None:
        self.fixed, self.busy = defaultdict(int, fixed), defaultdict(int, fixed)
        self.step = step
        self._owners: dict[int, dict[GreedyRange, int]] = defaultdict(dict)

    def assign(self, own: GreedyRange, start: int) -> None:
        own.start = start
        for offset, slots in own.lanes.items():
            self.busy[start + offset] |= slots
            self._owners[start + offset][own] = slots

    def release(self, own: GreedyRange) -> None:
        start, own.start = own.start or 0, None
        for offset, slots in own.lanes.items():
            self.busy[start + offset] ^= slots
            del self._owners[start + offset][own]

    def is_free(self, own: GreedyRange, start: int) -> bool:
        for offset, slots in own.lanes.items():  # noqa: SIM110 - the hot loop; `all` is slower
            if self.busy[start + offset] & slots:
                return False
        return True

    def wholly_free(self, own: GreedyRange) -> int:
        """The starts at which it would meet nothing even if all its lanes were live."""
        taken = sum([1 << unit for unit, slots in self.busy.items() if slots & own.live])
        starts = own.order.starts
        for offset in self.units(own, 0):
            starts &= ~(taken >> offset)
        return starts

    def owners(self, unit: int, slots: int) -> list[tuple[GreedyRange, int]]:
        """Each with the slots in which it has the unit."""
        if not self.busy[unit] & slots:
            return []
        return [entry for entry in self._owners[unit].items() if entry[1] & slots]

    def units(self, own: GreedyRange, start: int) -> range:
        """With those of dead lanes, which splitting does not tell from the others."""
        return range(start, start + own.value.width, self.step)


def in_order(order: Order) -> Iterator[int]:
    for tier in order.tiers:
        yield from offsets(tier)
