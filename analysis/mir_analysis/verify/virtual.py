"""Finds the virtual registers that may be read with no value, for `reaching.py` to explain.

One pass over each band of registers picks the suspects. After an edit that keeps the control flow,
they are just the registers that the edited chunks now treat differently.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.bands import bit_bands, packed
from mir_analysis.flow.solver import ChunkGraph
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.opcodes import DEBUG, PHIS
from mir_analysis.ir.operands import reads_register
from mir_analysis.problems import Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction, Kind
from mir_analysis.syntax.shapes import Sample
from mir_analysis.verify.reaching import explain

_MOST_AT_ONCE = 40


class _Trace(NamedTuple):
    """What a chunk reads from above, defines, leaves killed or dead, and reads after that.

    `phi_inputs` pairs a register with the number of the block at whose end it is read.
    """

    exposed: set[str]
    defined: set[str]
    ended: set[str]
    reread: set[str]
    phi_inputs: set[tuple[str, int]]


class VirtualFlow:
    def __init__(self, facts: FunctionFacts, earlier: "VirtualFlow | None") -> None:
        self._facts: FunctionFacts = facts
        self._found: dict[str, Problem] = {}
        suspects = self._touched(earlier) if earlier else None
        if earlier and suspects is not None:
            self._found = {n: p for n, p in earlier._found.items() if n not in suspects}
        else:
            suspects = _suspects(facts)
        places: dict[str, list[int]] = {name: [] for name in suspects}
        for index, found in enumerate(facts.mentions if suspects else ()):
            for name in suspects & found.names:
                places[name].append(index)
        for name, indices in places.items():
            if problem := explain(facts, name, indices):
                self._found[name] = problem

    @property
    def problems(self) -> Collection[Problem]:
        return self._found.values()

    def _touched(self, earlier: "VirtualFlow") -> set[str] | None:
        function, old = self._facts.function, earlier._facts.function
        changed = function.changed_since(old)
        if changed is None or function.blocks is not old.blocks:
            return None
        names = function.redeclared_since(old, changed)
        for index in changed:
            before, after = _trace(old.chunks[index]), _trace(function.chunks[index])
            names.update(*map(set.symmetric_difference, before[:4], after[:4]))
            names.update(name for name, _ in before.phi_inputs ^ after.phi_inputs)
            # A register on a broken line is not judged, so it must be once the line is mended.
            names |= _on_broken_lines(old.chunks[index])
            names |= earlier._found.keys() & earlier._facts.mentions[index].names
            names |= earlier._found.keys() & self._facts.mentions[index].names
        return names if len(names) <= _MOST_AT_ONCE + len(earlier._found) else None


def _on_broken_lines(chunk: Chunk) -> set[str]:
    broken = (names for _, names, sample in chunk.sketches if sample.instruction.is_broken)
    return set(filter(None, chain.from_iterable(broken)))


def _suspects(facts: FunctionFacts) -> set[str]:
    if not facts.properties.has_virtual_registers:
        return set()
    traces = [_trace(chunk) for chunk in facts.function.chunks]
    inputs = [[name for name, _ in trace.phi_inputs] for trace in traces]
    crossing = set[str]().union(*inputs, *[trace.exposed for trace in traces])
    suspects = set[str]().union(*[trace.reread for trace in traces])
    if not crossing:
        return suspects
    graph = ChunkGraph(facts.function)
    mentions = [chain(t.exposed, t.defined, t.ended, more) for t, more in zip(traces, inputs)]
    for bits, indices in bit_bands(crossing, mentions):
        checkpoint()
        suspects.update(_unreached(graph, bits, {index: traces[index] for index in indices}))
    return suspects


def _unreached(graph: ChunkGraph, bits: dict[str, int], traces: dict[int, _Trace]) -> list[str]:
    """Those of a band's registers that are needed at an entry, or where they are killed or dead."""
    at_end: defaultdict[int, int] = defaultdict(int)
    wrong = 0
    for index, trace in traces.items():
        sources = graph.sources[index]
        for name, number in trace.phi_inputs:
            if number in sources:
                at_end[sources[number]] |= bits.get(name, 0)
            else:
                wrong |= bits.get(name, 0)
    defined = {index: packed(bits, trace.defined) for index, trace in traces.items()}
    exposed = {index: packed(bits, trace.exposed) for index, trace in traces.items()}
    needed_out, needed_in = graph.backward.propagate(at_end, defined, exposed)
    for entry in needed_in.keys() & graph.entries:
        wrong |= needed_in[entry]
    for index in needed_out.keys() & traces.keys():
        wrong |= needed_out[index] & packed(bits, traces[index].ended)
    return [name for name, bit in bits.items() if wrong & bit] if wrong else []


@per_chunk
def _trace(chunk: Chunk) -> _Trace:
    """Takes a bundle's members one by one, which can only add suspects."""
    exposed, defined, ended, reread, phi_inputs = trace = _Trace(set(), set(), set(), set(), set())
    for _, names, sample in chunk.sketches:
        reads, kills, results, dead = _roles(sample)
        for place in reads:
            name = names[place]
            if name in ended:
                reread.add(name)
            elif name not in defined:
                exposed.add(name)
        for place in kills:
            ended.add(names[place])
        for place in results:
            defined.add(names[place])
            ended.discard(names[place])
        for place in dead:
            ended.add(names[place])
    for bundle in chunk.bundles:
        # A member does not see what another one defines.
        for _, names, sample in chunk.sketches[bundle.start : bundle.stop]:
            reread.update(names[place] for place in _roles(sample)[0])
    for _, phi in chunk.landmarks:
        if type(phi) is Instruction and phi.opcode in PHIS:
            for value, block in zip(phi.operands, phi.operands[1:]):
                if value.is_virtual and reads_register(value) and block.kind is Kind.BLOCK:
                    phi_inputs.add((value.name, block.value or 0))
                    reread.update(ended.intersection([value.name]))
    return trace


@lru_cache(maxsize=20_000)
def _roles(sample: Sample) -> tuple[list[int], list[int], list[int], list[int]]:
    """The places of the registers that it reads, kills, defines, and defines as dead."""
    instruction = sample.instruction
    virtual = list(enumerate([op for op in instruction.operands if op.is_virtual]))
    if instruction.is_broken:
        return [], [], [place for place, _ in virtual], []
    if instruction.opcode in DEBUG:
        return [], [], [], []
    return (
        [place for place, op in virtual if reads_register(op) and instruction.opcode not in PHIS],
        [place for place, op in virtual if reads_register(op) and op.flags.is_killed],
        [place for place, op in virtual if op.flags.is_def],
        [place for place, op in virtual if op.flags.is_def and op.flags.is_dead],
    )
