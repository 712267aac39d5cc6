"""Divides the registers that cross chunks into bands, which are solved one after another.

One set of all those registers for every chunk would grow with the square of a function's size. A
band has registers that are mentioned in the same range of chunks, so the others can ignore it.

Guarded by tests/flow/test_liveness.py.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TypeVar

from mir_analysis.flow.lane_layout import LaneLayout
from mir_analysis.flow.scales import Scale
from mir_analysis.flow.summary import Summary

#: The memory for one band's live sets at all chunks. A function that needs less has one band.
BAND_BYTES = 400_000
LEAST_WIDTH = 128
#: The width of a band in which each register is one bit.
BAND_BITS = 1024

_Key = TypeVar("_Key")


def bands(
    scales: Mapping[str, Scale], summaries: Sequence[Summary]
) -> Iterator[tuple[LaneLayout, Mapping[int, Summary]]]:
    """Yields each band's layout, and the summaries that may mention its registers, by chunk."""
    most = max(LEAST_WIDTH, BAND_BYTES // max(1, len(summaries)))
    if sum([scale.width for scale in scales.values()]) <= most:
        yield LaneLayout(scales.items()), dict(enumerate(summaries))
        return
    mentions = [[*filter(scales.__contains__, _mentioned(summary))] for summary in summaries]
    for names, indices in _divided(mentions, lambda name: scales[name].width, most):
        layout = LaneLayout([(name, scales[name]) for name in names])
        yield layout, {index: summaries[index] for index in indices}


def bit_bands(
    crossing: set[_Key], mentions: Sequence[Iterable[_Key]]
) -> Iterable[tuple[dict[_Key, int], Sequence[int]]]:
    """Each band as a bit for each of its registers, and the nodes that may mention any of them.

    `mentions` has what each node of a graph mentions, which may be more than `crossing`.
    """
    if len(crossing) <= BAND_BITS:
        return [(_numbered(crossing), range(len(mentions)))] if crossing else []
    narrowed = [[*crossing.intersection(names)] for names in mentions]
    divided = _divided(narrowed, lambda _: 1, BAND_BITS)
    return ((_numbered(names), indices) for names, indices in divided)


def packed(bits: dict[_Key, int], names: set[_Key]) -> int:
    """The bits of those of the registers that a band of `bit_bands` has."""
    return sum(map(bits.__getitem__, bits.keys() & names)) if names else 0


def _numbered(names: Iterable[_Key]) -> dict[_Key, int]:
    return {name: 1 << place for place, name in enumerate(names)}


def _divided(
    mentions: Sequence[list[_Key]], width_of: Callable[[_Key], int], most: int
) -> Iterator[tuple[list[_Key], list[int]]]:
    """Each band's registers, about `most` wide in all, and the chunks that mention any of them."""
    groups: list[list[_Key]] = []
    room = 0
    for name in _by_range_length(mentions):
        if room <= 0:
            groups.append([])
            room = most
        groups[-1].append(name)
        room -= width_of(name)
    number_of = {name: number for number, names in enumerate(groups) for name in names}
    mentioning: list[list[int]] = [[] for _ in groups]
    for index, names in enumerate(mentions):
        for number in set(map(number_of.__getitem__, names)):
            mentioning[number].append(index)
    return zip(groups, mentioning, strict=True)


def _mentioned(summary: Summary) -> Iterable[str]:
    return chain(summary.exposed, summary.killed, *summary.phi_inputs.values())


def _by_range_length(mentions: Sequence[list[_Key]]) -> list[_Key]:
    """The registers in program order, grouped by how many chunks their mentions span.

    One long range among short ones would make their whole band long.
    """
    last = {name: index for index, names in enumerate(mentions) for name in names}
    first = {name: index for index in reversed(range(len(mentions))) for name in mentions[index]}
    return sorted(last, key=lambda name: max(0, (last[name] - first[name]).bit_length() - 1) // 4)
