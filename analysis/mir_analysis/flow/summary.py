"""A chunk's instructions as steps, and what the chunk as a whole does to each register's lanes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mir_analysis.flow.effects import PHYSICAL, Effect, Effects, Read, Write, merged
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.ir.operands import ALL_LANES, LaneMask, operand_lanes, reads_register
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction, Kind

Lanes = dict[str, LaneMask]
#: An instruction or a bundle: its row, the names that its effect refers to, and the effect.
Step = tuple[int, Sequence[str], Effect]

#: The row of the step that enters a block.
ENTRY = -1


class Summary(NamedTuple):
    """What a chunk does to each register. Its steps read no lane that it has left undefined.

    `exposed` lanes are read before they are written. `killed` lanes lose their old value, and
    `undefined` ones get no new one. `piecemeal` has the registers of which a step writes only a
    part, and `phi_inputs` what PHIs read at the end of the block with each number.
    """

    steps: list[Step]
    exposed: Lanes
    killed: Lanes
    undefined: Lanes
    piecemeal: set[str]
    phi_inputs: dict[int, Lanes]


@per_chunk
def summarize(chunk: Chunk, effects: Effects, entry: Effect | None) -> Summary:
    """For a block's first chunk, `entry` is what entering the block does to physical registers."""
    if chunk.bundles:
        steps = _bundled_steps(chunk, effects)
    else:
        steps = [
            (row, names, effect)
            for row, names, sample in chunk.sketches
            if (effect := effects[sample]) is not None
        ]
    if entry:
        steps.insert(0, (ENTRY, (PHYSICAL,), entry))
    return follow(steps, {})._replace(phi_inputs=_phi_inputs(chunk, effects))


def follow(steps: list[Step], missing: Mapping[str, LaneMask]) -> Summary:
    """Goes down the steps. `missing` has the lanes that are undefined above the first."""
    steps = list(steps)
    exposed: Lanes = {}
    killed, undefined = dict(missing), dict(missing)
    piecemeal = set()
    for index, (row, names, (reads, writes)) in enumerate(steps):
        for place, lanes in reads:
            name = names[place]
            if name not in killed:
                exposed[name] = exposed.get(name, 0) | lanes
                continue
            if from_above := lanes & ~killed[name]:
                exposed[name] = exposed.get(name, 0) | from_above
            if name in undefined and lanes & undefined[name]:
                kept = [(p, mask & ~undefined.get(names[p], 0)) for p, mask in reads]
                steps[index] = (row, names, Effect(kept, writes))
        for place, lanes, lost, _ in writes:
            name = names[place]
            if lanes == ALL_LANES == lost and name not in undefined:
                killed[name] = ALL_LANES
                continue
            killed[name] = killed.get(name, 0) | lost
            # Another result of the same instruction may have just written the register.
            written = lanes
            if lost != lanes and len(writes) > 1:
                for other, other_lanes, _, _ in writes:
                    written |= other_lanes if names[other] == name else 0
            undefined[name] = (undefined.get(name, 0) | lost) & ~written
            if lanes != ALL_LANES:
                piecemeal.add(name)
    return Summary(steps, exposed, killed, undefined, piecemeal, {})


def _bundled_steps(chunk: Chunk, effects: Effects) -> list[Step]:
    steps: list[Step] = []
    for group in chunk.grouped(chunk.sketches):
        members = [(row, names, e) for row, names, sample in group if (e := effects[sample])]
        if len(group) > 1:
            steps.append(_as_one(group[0][0], members))
        else:
            steps += members
    return steps


def _as_one(row: int, members: Sequence[Step]) -> Step:
    """Joins a bundle's steps. Its header repeats its members' results, which must count once."""
    places: dict[str, int] = {}
    reads: list[Read] = []
    writes: list[Write] = []
    for _, names, effect in members:
        own = [places.setdefault(name, len(places)) for name in names]
        reads += [(own[place], lanes) for place, lanes in effect.reads]
        writes += [(own[place], lanes, lost, early) for place, lanes, lost, early in effect.writes]
    return row, list(places), Effect(reads, merged(writes))


def _phi_inputs(chunk: Chunk, effects: Effects) -> dict[int, Lanes]:
    found: dict[int, Lanes] = {}
    for _, phi in chunk.landmarks:
        if type(phi) is not Instruction or phi.opcode not in PHIS:
            continue
        for value, block in zip(phi.operands, phi.operands[1:], strict=False):
            if value.is_virtual and reads_register(value) and block.kind is Kind.BLOCK:
                inputs = found.setdefault(block.value or 0, {})
                lanes = operand_lanes(value, effects.target) or ALL_LANES
                inputs[value.name] = inputs.get(value.name, 0) | lanes
    return found
