"""Lines up the two functions, and refuses any difference that is not an allocator's to make."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.function import Function
from mir_analysis.ir.opcodes import DEBUG
from mir_analysis.syntax.nodes import Instruction, Kind, Operand, Phrase


class Mismatch(Exception):
    """The functions differ too much for the rest to be checked."""


class Pair(NamedTuple):
    """`old` is None if the instruction was inserted, and `new` if it was dropped."""

    block: Block
    old: Instruction | None
    new: Instruction | None
    is_bundled: bool = False

    def says(self, words: str) -> str:
        shown = self.new or self.old
        assert shown
        return f"{self.block.name}: `{shown.line.strip()}` {words}"


class _Entry(NamedTuple):
    """`bundle` is the number of its bundle's head, if it is in one."""

    number: int
    instruction: Instruction
    bundle: int | None


def pair_up(before: Function, after: Function, origins: Sequence[int | None]) -> list[list[Pair]]:
    """By block. A dropped instruction comes ahead of those inserted in the same gap."""
    if _outline(before) != _outline(after):
        raise Mismatch("the blocks or their successors have changed")
    olds, news = _entries(before), _entries(after)
    if len(origins) != sum(map(len, news)):
        raise Mismatch(f"there are {len(origins)} origins for {sum(map(len, news))} instructions")
    return [list(_pairs(*each, origins)) for each in zip(before.blocks, olds, news, strict=True)]


def is_register(operand: Operand) -> bool:
    return operand.kind is Kind.REGISTER and operand.name != "$noreg"


def spelling(phrase: Phrase) -> tuple[str, ...]:
    return tuple(phrase.text[start:end] for _, start, end in phrase.tokens)


def _outline(function: Function) -> list[tuple[str, set[int]]]:
    return [(block.name, set(block.successors)) for block in function.blocks]


def _entries(function: Function) -> list[list[_Entry]]:
    numbers = count()
    blocks: list[list[_Entry]] = [[] for _ in function.blocks]
    for block, entries in zip(function.blocks, blocks, strict=True):
        for chunk in (function.chunks[index] for index in block.chunks):
            for group in chunk.grouped([(next(numbers), node) for _, node in chunk.instructions]):
                head = group[0][0] if len(group) > 1 else None
                entries += [_Entry(number, node, head) for number, node in group]
    return blocks


def _pairs(
    block: Block, olds: list[_Entry], news: list[_Entry], origins: Sequence[int | None]
) -> Iterator[Pair]:
    remaining = iter(olds)
    inserted: list[Pair] = []
    last: tuple[_Entry, _Entry] | None = None
    for new in news:
        pair = Pair(block, None, new.instruction, new.bundle is not None)
        _require(not new.instruction.is_broken, pair, "does not parse")
        is_physical = not any(op.is_virtual or op.subreg for op in new.instruction.operands)
        _require(is_physical, pair, "still has a virtual register or a subregister index")
        if origins[new.number] is None:
            _require(not pair.is_bundled, pair, "is inserted inside a bundle")
            inserted.append(pair)
            continue
        for old in remaining:
            if old.number == origins[new.number]:
                break
            yield Pair(block, old.instruction, None)
        else:
            raise Mismatch(pair.says("is out of order, repeated or from another block"))
        if last:
            is_same = _together(last[0], old) == _together(last[1], new)
            _require(is_same, pair, "has joined or left a bundle")
        is_same = _is_unchanged(old.instruction, new.instruction)
        _require(is_same, pair, f"differs from `{old.instruction.line.strip()}`")
        yield from inserted
        yield pair._replace(old=old.instruction)
        inserted, last = [], (old, new)
    yield from (Pair(block, old.instruction, None) for old in remaining)
    yield from inserted


def _require(condition: bool, pair: Pair, words: str) -> None:
    if not condition:
        raise Mismatch(pair.says(words))


def _together(first: _Entry, second: _Entry) -> bool:
    return first.bundle is not None and first.bundle == second.bundle


def _is_unchanged(old: Instruction, new: Instruction) -> bool:
    return (
        (old.opcode, old.layout.flags) == (new.opcode, new.layout.flags)
        and list(map(spelling, old.memory)) == list(map(spelling, new.memory))
        and len(old.operands) == len(new.operands)
        and all(
            _stands_for(a, b) or (old.opcode in DEBUG and is_register(a) and b.name == "$noreg")
            for a, b in zip(old.operands, new.operands, strict=True)
        )
    )


def _stands_for(old: Operand, new: Operand) -> bool:
    if old.kind is not Kind.REGISTER:
        return spelling(old) == spelling(new)
    return (
        (is_register(new) if old.is_virtual else old.name == new.name)
        and (old.flags.is_def, old.flags.is_implicit) == (new.flags.is_def, new.flags.is_implicit)
        and old.flags.is_early_clobber <= new.flags.is_early_clobber
    )
