"""Solves liveness across chunks: for all registers at once, or again for one after an edit.

A lane is live where some path ahead reads it. In a register that is written piecemeal, some path
behind must also have written it, because reading a partly written tuple is legal.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from operator import and_, xor

from mir_analysis.flow.dataflow import postorder, propagate
from mir_analysis.flow.effects import ALL_LANES, PHYSICAL, LaneMask
from mir_analysis.flow.summary import Summary
from mir_analysis.ir.function import Function
from mir_analysis.syntax.chunk import work_done


class ChunkGraph:
    """The control-flow graph with a node for each chunk."""

    def __init__(self, function: Function) -> None:
        blocks = function.blocks
        self.successors: list[list[int]] = [[] for _ in function.chunks]
        self.predecessors: list[list[int]] = [[] for _ in function.chunks]
        # For each chunk, the last chunk of each predecessor of its block, by block number.
        self.sources: list[dict[int, int]] = [{} for _ in function.chunks]
        for block in blocks:
            labelled = [blocks[index] for index in block.predecessors]
            sources = {b.label.number: b.chunks[-1] for b in reversed(labelled) if b.label}
            for index in block.chunks:
                self.successors[index] = [index + 1]
                self.sources[index] = sources
            self.successors[block.chunks[-1]] = [blocks[i].chunks[0] for i in block.successors]
        for source, targets in enumerate(self.successors):
            for target in targets:
                self.predecessors[target].append(source)
        self.order = postorder(self.successors, range(len(self.successors)))
        self.entries = [b.chunks[0] for b in blocks if not b.index or not b.predecessors]
        reached = set(postorder(self.successors, self.entries))
        self.entries += [b.chunks[0] for b in blocks if b.chunks[0] not in reached]

    def is_like(self, other: "ChunkGraph") -> bool:
        return vars(self) == vars(other)


def crossing_names(summaries: Iterable[Summary]) -> Iterable[str]:
    """The registers that some chunk needs from another."""
    needs = chain.from_iterable((s.exposed, *s.phi_inputs.values()) for s in summaries)
    return dict.fromkeys(chain.from_iterable(needs))


def solve(
    graph: ChunkGraph,
    summaries: Sequence[Summary],
    pack: Callable[[Mapping[str, LaneMask]], int],
) -> tuple[list[int], list[int]]:
    """The lanes live into and out of each chunk, as `pack` lays registers' lanes out."""
    work_done["solve"] += 1
    exposed = [pack(summary.exposed) for summary in summaries]
    killed = [pack(summary.killed) for summary in summaries]
    at_end = [0] * len(summaries)
    for sources, summary in zip(graph.sources, summaries, strict=True):
        for number in summary.phi_inputs.keys() & sources.keys() if summary.phi_inputs else ():
            at_end[sources[number]] |= pack(summary.phi_inputs[number])
    needed_out, needed_in = propagate(graph.predecessors, graph.order, at_end, killed, exposed)

    # Only a lane of a piecemeal register can be needed and yet not live. Each is needed at an
    # entry or where it is undefined; if none is, as in most code, nothing is left to do.
    names = chain([PHYSICAL], *[summary.piecemeal for summary in summaries])
    piecemeal = pack(dict.fromkeys(names, ALL_LANES))
    undefined = [pack(summary.undefined) for summary in summaries]
    given = [0] * len(summaries)
    for entry in graph.entries:
        given[entry] = needed_in[entry] & piecemeal
    if not any(given) and not any(map(and_, undefined, needed_out)):
        return needed_in, needed_out
    for entry in graph.entries:
        given[entry] ^= needed_in[entry]
    defined = list(map(xor, killed, undefined))
    written_in, written_out = propagate(graph.successors, graph.order[::-1], given, killed, defined)
    return list(map(and_, needed_in, written_in)), list(map(and_, needed_out, written_out))
