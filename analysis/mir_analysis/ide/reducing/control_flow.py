"""A function as blocks that can be cut freely, and the cuts that change its control flow.

Invariant: a cut keeps successors, branches and PHIs in step. It may leave a read with no
definition, which `stand_ins.py` repairs. Guarded by tests/ide/test_reducing.py.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from mir_analysis.ir.machine import Bundle, MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand, operands_for
from mir_analysis.syntax.nodes import Kind

_BLOCK_NUMBER = re.compile(r"%bb\.(\d+)")


@dataclass(frozen=True)
class CutBlock:
    """Blocks are known by the `number` in their label. `attributes` is what follows it there."""

    number: int
    attributes: str
    successors: tuple[int, ...]
    live_ins: tuple[MachineOperand, ...]
    bundles: tuple[Bundle, ...]


Blocks = Sequence[CutBlock]


def blocks_of(function: MachineFunction) -> list[CutBlock]:
    resolve = operands_for(function.context.target).resolve
    numbers = [block.label.number if block.label else 0 for block in function.source.blocks]
    blocks = []
    for block in function.blocks:
        chunk = function.source.chunks[block.source.chunks.start]
        label = next((text for text in chunk.texts if text.lstrip().startswith("bb.")), "")
        attributes = re.match(r"\s*bb\.\d+([^;]*):", label)
        blocks.append(
            CutBlock(
                numbers[block.index],
                attributes[1] if attributes else "",
                tuple(numbers[index] for index in block.successors),
                tuple(map(resolve, block.live_ins)),
                tuple(block.bundles),
            )
        )
    return blocks


def bundles_of(blocks: Blocks) -> list[Bundle]:
    return [bundle for block in blocks for bundle in block.bundles]


def instructions_of(blocks: Blocks) -> list[MachineInstr]:
    return [instr for bundle in bundles_of(blocks) for instr in bundle]


def is_branch(bundle: Bundle) -> bool:
    return any(instr.is_terminator and _named_blocks(instr) for instr in bundle)


def is_return(bundle: Bundle) -> bool:
    return any(instr.desc and instr.desc.is_return for instr in bundle)


def without_bundles(blocks: Blocks, dropped: Collection[Bundle]) -> list[CutBlock]:
    gone = set(dropped)
    return [
        replace(block, bundles=tuple(each for each in block.bundles if each not in gone))
        for block in blocks
    ]


def as_one_block(blocks: Blocks, bundles: Sequence[Bundle]) -> list[CutBlock]:
    """These bundles in a row, without their PHIs and branches. Only the last may return."""
    kept = tuple(
        bundle
        for bundle in bundles
        if not (bundle[0].is_phi or is_branch(bundle))
        and (bundle is bundles[-1] or not is_return(bundle))
    )
    return [CutBlock(0, "", (), blocks[0].live_ins, kept)]


def without_blocks(blocks: Blocks, dropped: Collection[int]) -> list[CutBlock]:
    """An edge to a dropped block goes on to the nearest block after it that stays."""
    by_number = {block.number: block for block in blocks}

    def onward(number: int) -> int | None:
        reached = _reached(by_number, number, through=dropped)
        return next((each for each in reached if each not in dropped), None)

    kept = [block for block in blocks if block.number not in dropped]
    edges = {(b.number, to): onward(to) for b in kept for to in b.successors if to in dropped}
    return _rerouted(kept, edges, _a_jump(blocks)) if kept else list(blocks)


def without_edges(blocks: Blocks, dropped: Collection[tuple[int, int]]) -> list[CutBlock]:
    """The blocks that can then no longer be reached go too."""
    return _rerouted(blocks, dict.fromkeys(dropped), _a_jump(blocks))


def merged(blocks: Blocks, number: int) -> list[CutBlock]:
    """Joins a block to the one above it, if that is the only way in and has no other way out."""
    place = [block.number for block in blocks].index(number)
    above, block = blocks[place - 1], blocks[place]
    ways_in = sum(number in each.successors for each in blocks)
    if place == 0 or above.successors != (number,) or ways_in != 1:
        return list(blocks)
    bundles = [each for each in above.bundles if not is_branch(each)]
    bundles += [_as_copy(each) if each[0].is_phi else each for each in block.bundles]
    joined = replace(above, successors=block.successors, bundles=tuple(bundles))
    return _with_phis_mended([*blocks[: place - 1], joined, *blocks[place + 1 :]])


def _as_copy(phi: Bundle) -> Bundle:
    return (phi[0].derive("COPY", phi[0].operands[:2]),)


def _rerouted(
    blocks: Blocks, edges: dict[tuple[int, int], int | None], jump: MachineInstr | None
) -> list[CutBlock]:
    """`edges` has the new target of some edges, or None for one that goes."""
    successors = {}
    for block in blocks:
        targets = (edges.get((block.number, to), to) for to in block.successors)
        successors[block.number] = tuple(dict.fromkeys(to for to in targets if to is not None))
    rewired = {b.number: replace(b, successors=successors[b.number]) for b in blocks}
    reached = set(_reached(rewired, blocks[0].number, through=rewired))
    kept = [block for block in blocks if block.number in reached]
    result = []
    for block, below in zip(kept, [*kept[1:], None], strict=True):
        now = successors[block.number]
        if now == block.successors:
            result.append(block)
            continue
        moved = {old: new for (at, old), new in edges.items() if at == block.number}
        if len(now) > 1:
            bundles = [tuple(_retargeted(i, moved) for i in each) for each in block.bundles]
        else:
            bundles = [each for each in block.bundles if not is_branch(each)]
        named = {n for each in bundles if is_branch(each) for i in each for n in _named_blocks(i)}
        fallen_into = [number for number in now if number not in named]
        if jump and len(fallen_into) == 1 and not (below and below.number in fallen_into):
            target = _retargeted(jump, dict.fromkeys(_named_blocks(jump), fallen_into[0]))
            bundles.append((target,))
        result.append(replace(block, successors=now, bundles=tuple(bundles)))
    return _with_phis_mended(result)


def _reached(blocks: dict[int, CutBlock], start: int, through: Collection[int]) -> Iterator[int]:
    """The blocks that `start` reaches by way of those in `through`, nearest first."""
    queue, seen = [start], {start}
    for number in queue:
        yield number
        if number in through:
            queue += [to for to in blocks[number].successors if to not in seen]
            seen.update(blocks[number].successors)


def _with_phis_mended(blocks: Blocks) -> list[CutBlock]:
    result = []
    for block in blocks:
        sources = [each.number for each in blocks if block.number in each.successors]
        bundles = tuple(
            (_phi_from(bundle[0], sources),) if bundle[0].is_phi else bundle
            for bundle in block.bundles
            if sources or not bundle[0].is_phi
        )
        result.append(replace(block, bundles=bundles))
    return result


def _phi_from(phi: MachineInstr, sources: Sequence[int]) -> MachineInstr:
    """A new predecessor brings the value of one that has gone."""
    incoming = dict(zip(_named_blocks(phi), phi.operands[1::2], strict=False))
    if not incoming or incoming.keys() == set(sources):
        return phi
    spare = next((n for n in incoming if n not in sources), next(iter(incoming)))
    pairs = ((incoming.get(n, incoming[spare]), _block_operand(phi, n)) for n in sources)
    return phi.with_operation(phi.opcode, [operand for pair in pairs for operand in pair])


def _a_jump(blocks: Blocks) -> MachineInstr | None:
    """An unconditional branch to copy, since no table says which opcode a target uses."""
    branches = (bundle[0] for bundle in bundles_of(blocks) if is_branch(bundle))
    return next((i for i in branches if i.desc and i.desc.is_barrier and not i.inputs), None)


def _retargeted(instr: MachineInstr, targets: dict[int, int | None]) -> MachineInstr:
    if instr.is_phi:
        return instr
    changes = {
        position: _block_operand(instr, target)
        for position, operand in enumerate(instr.operands)
        if (named := _BLOCK_NUMBER.match(operand.text))
        and (target := targets.get(int(named[1]))) is not None
    }
    return instr.with_operands(changes) if changes else instr


def _block_operand(instr: MachineInstr, number: int) -> MachineOperand:
    return operands_for(instr.context.target).other(Kind.BLOCK, f"%bb.{number}", number)


def _named_blocks(instr: MachineInstr) -> list[int]:
    return [operand.value or 0 for operand in instr.operands if operand.kind is Kind.BLOCK]
