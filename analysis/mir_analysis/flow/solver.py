"""Solves liveness across chunks: for a band of registers at once, or again for one after an edit.

A lane is live where some path ahead reads it. In a register that is written piecemeal, some path
behind must also have written it, because reading a partly written tuple is legal.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from mir_analysis.flow.dataflow import Flow, Sets, postorder
from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.summary import Summary
from mir_analysis.ir.function import Function
from mir_analysis.ir.operands import ALL_LANES, LaneMask
from mir_analysis.syntax.chunk import work_done


class ChunkGraph:
    """The control-flow graph with a node for each chunk."""

    def __init__(self, function: Function) -> None:
        blocks = function.blocks
        self.successors: list[list[int]] = [[] for _ in function.chunks]
        predecessors: list[list[int]] = [[] for _ in function.chunks]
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
                predecessors[target].append(source)
        order = postorder(self.successors, range(len(self.successors)))
        self.backward = Flow(predecessors, order)
        self.forward = Flow(self.successors, order[::-1])
        self.entries = [b.chunks[0] for b in blocks if not b.index or not b.predecessors]
        reached = set(postorder(self.successors, self.entries))
        self.entries += [b.chunks[0] for b in blocks if b.chunks[0] not in reached]

    def is_like(self, other: "ChunkGraph") -> bool:
        own = self.successors, self.sources, self.entries
        return own == (other.successors, other.sources, other.entries)


def crossing_names(summaries: Iterable[Summary]) -> Iterable[str]:
    """The registers that some chunk needs from another."""
    needs = chain.from_iterable((s.exposed, *s.phi_inputs.values()) for s in summaries)
    return dict.fromkeys(chain.from_iterable(needs))


def solve(
    graph: ChunkGraph,
    summaries: Mapping[int, Summary],
    pack: Callable[[Mapping[str, LaneMask]], int],
) -> tuple[Sets, Sets]:
    """The lanes live into and out of each chunk, as `pack` lays registers' lanes out.

    `summaries` may leave out the chunks that mention none of those registers.
    """
    work_done["solve"] += 1
    exposed = {i: bits for i, summary in summaries.items() if (bits := pack(summary.exposed))}
    killed = {i: bits for i, summary in summaries.items() if (bits := pack(summary.killed))}
    at_end: defaultdict[int, int] = defaultdict(int)
    for index, summary in summaries.items():
        sources = graph.sources[index]
        for number in summary.phi_inputs.keys() & sources.keys() if summary.phi_inputs else ():
            at_end[sources[number]] |= pack(summary.phi_inputs[number])
    needed_out, needed_in = graph.backward.propagate(at_end, killed, exposed)

    # Only a lane of a piecemeal register can be needed and yet not live. Each is needed at an
    # entry or where it is undefined; if none is, as in most code, nothing is left to do.
    names = chain([PHYSICAL], *[summary.piecemeal for summary in summaries.values()])
    piecemeal = pack(dict.fromkeys(names, ALL_LANES))
    undefined = {i: bits for i in killed if (bits := pack(summaries[i].undefined))}
    at_entry = {entry: needed_in[entry] for entry in graph.entries if entry in needed_in}
    if not any(bits & piecemeal for bits in at_entry.values()) and not _both(undefined, needed_out):
        return needed_in, needed_out
    given = {entry: bits & ~piecemeal for entry, bits in at_entry.items()}
    defined = {index: bits ^ undefined.get(index, 0) for index, bits in killed.items()}
    written_in, written_out = graph.forward.propagate(given, killed, defined, within=needed_in)
    return _both(needed_in, written_in), _both(needed_out, written_out)


def _both(first: Sets, second: Sets) -> Sets:
    return {node: common for node, bits in first.items() if (common := bits & second.get(node, 0))}
