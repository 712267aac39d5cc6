"""Divides the registers that cross chunks into bands, which are solved one after another.

One set of all those registers for every chunk would grow with the square of a function's size. A
band has registers that are mentioned in the same range of chunks, so the others can ignore it.

Guarded by tests/flow/test_liveness.py.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from mir_analysis.flow.lane_layout import LaneLayout
from mir_analysis.flow.scales import Scale
from mir_analysis.flow.summary import Summary

#: The memory for one band's live sets at all chunks. A function that needs less has one band.
BAND_BYTES = 400_000
LEAST_WIDTH = 128


def bands(
    scales: Mapping[str, Scale], summaries: Sequence[Summary]
) -> Iterator[tuple[LaneLayout, Mapping[int, Summary]]]:
    """Yields each band's layout, and the summaries that may mention its registers, by chunk."""
    most = max(LEAST_WIDTH, BAND_BYTES // max(1, len(summaries)))
    if sum([scale.width for scale in scales.values()]) <= most:
        yield LaneLayout(scales.items()), dict(enumerate(summaries))
        return
    mentions = [[*filter(scales.__contains__, _mentioned(summary))] for summary in summaries]
    groups: list[list[str]] = []
    room = 0
    for name in _by_range_length(mentions):
        if room <= 0:
            groups.append([])
            room = most
        groups[-1].append(name)
        room -= scales[name].width
    number_of = {name: number for number, names in enumerate(groups) for name in names}
    mentioning: list[dict[int, Summary]] = [{} for _ in groups]
    for index, names in enumerate(mentions):
        for number in set(map(number_of.__getitem__, names)):
            mentioning[number][index] = summaries[index]
    for names, own in zip(groups, mentioning, strict=True):
        yield LaneLayout([(name, scales[name]) for name in names]), own


def _mentioned(summary: Summary) -> Iterable[str]:
    return chain(summary.exposed, summary.killed, *summary.phi_inputs.values())


def _by_range_length(mentions: Sequence[list[str]]) -> list[str]:
    """The registers in program order, grouped by how many chunks their mentions span.

    One long range among short ones would make their whole band long.
    """
    last = {name: index for index, names in enumerate(mentions) for name in names}
    first = {name: index for index in reversed(range(len(mentions))) for name in mentions[index]}
    return sorted(last, key=lambda name: max(0, (last[name] - first[name]).bit_length() - 1) // 4)
