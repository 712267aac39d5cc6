"""Which instruction of one state is which of the next, and what differs between them.

llc gives instructions no identity, so they are matched by their text: first those that are the
same, moved or not, then those that alone define a virtual register, and last those that look
alike and stand in the same order. Copies come last, because passes add and remove them around
an instruction, and hand its registers to them.

Guarded by tests/dap/test_breakpoints.py.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher, unified_diff
from functools import lru_cache
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.ide.debugging.timeline.steps import FunctionVersion
from mir_analysis.queries import Query
from mir_analysis.syntax.nodes import Instruction, Kind, Operand
from mir_analysis.unit import Unit

_COPY = "COPY"
#: These compute nothing: they pass on the registers that they read, or join them into one.
_COPY_LIKE = frozenset(
    {_COPY, "REG_SEQUENCE", "INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG"}
    | {"G_MERGE_VALUES", "G_BUILD_VECTOR", "G_CONCAT_VECTORS", "G_BITCAST", "G_TRUNC"}
)


class ListedInstruction(NamedTuple):
    """An instruction. `text` has none of the flags that passes recompute all the time."""

    line: int
    text: str
    result: str
    opcode: str
    shape: str
    #: The registers that a COPY, a REG_SEQUENCE or the like reads.
    sources: tuple[str, ...]


class Change(NamedTuple):
    """Which instructions of two listings are the same.

    `forward` maps places in the old listing to those in the new, and `backward` the reverse.

    `altered` has the old places of the instructions that are in both, but differ.
    """

    forward: dict[int, int]
    backward: dict[int, int]
    altered: frozenset[int]


@Query
def listing(unit: Unit) -> list[ListedInstruction]:
    """For a recorded version of the function, whose text is never edited."""

    def entries() -> Iterator[ListedInstruction]:
        for index, chunk in enumerate(unit.function.chunks):
            checkpoint()
            for row, instruction in chunk.instructions:
                yield _entry(unit.chunk_line(index) + row, instruction)

    return list(entries())


def _entry(line: int, instruction: Instruction) -> ListedInstruction:
    operands, opcode = instruction.operands, instruction.opcode
    flags = sorted(instruction.layout.flags)
    text = " ".join([*flags, opcode, *map(_spelt, operands)])
    first = operands[0] if instruction.layout.results else None
    result = ".".join(filter(None, [first.name, first.subreg])) if first else ""
    shape = " ".join([opcode, *(op.text for op in operands if op.kind is not Kind.REGISTER)])
    read = operands[1:] if opcode in _COPY_LIKE else ()
    sources = tuple(op.name for op in read if op.kind is Kind.REGISTER and op.name)
    return ListedInstruction(line, text, result, opcode, shape, sources)


def _spelt(operand: Operand) -> str:
    if operand.kind is not Kind.REGISTER:
        return operand.text
    declared = f"{operand.class_name}{operand.type}" if operand.flags.is_def else ""
    return f"{operand.name}.{operand.subreg}:{declared}"


@lru_cache(maxsize=256)
def change(before: FunctionVersion, after: FunctionVersion) -> Change:
    old, new = listing(before.unit), listing(after.unit)
    pairs = _Pairs(old, new)
    # Instructions with one text write the same registers, so no pass swaps them.
    pairs.match_equally_many(_text)
    pairs.match_between_neighbours(_text)
    for key in (_physical_source, _definition, _virtual_result_unless_copy):
        pairs.match_unique(key)
    # The coalescer and the allocators rename registers, but keep the order.
    pairs.match_equally_many(_shape_unless_copy)
    pairs.match_between_neighbours(_shape_unless_copy)
    pairs.match_unique(_virtual_result)
    pairs.match_anywhere(_text)
    for key in (_result_and_opcode, _shape, _result, _opcode):
        pairs.match_between_neighbours(key)
    pairs.look_through_copies()
    forward = pairs.forward
    altered = frozenset(i for i, j in forward.items() if old[i].text != new[j].text)
    return Change(forward, pairs.backward, altered)


#: Gives what two instructions must share to be matched. An empty key matches nothing.
_MatchKey = Callable[[ListedInstruction], str]


def _text(entry: ListedInstruction) -> str:
    return entry.text


def _physical_source(entry: ListedInstruction) -> str:
    """The copy of an argument outlives the copies that it is coalesced with."""
    source = entry.sources[0] if entry.opcode == _COPY and entry.sources else ""
    return source if source.startswith("$") else ""


def _definition(entry: ListedInstruction) -> str:
    return _virtual_result(entry) and _result_and_opcode(entry)


def _virtual_result_unless_copy(entry: ListedInstruction) -> str:
    """Coalescing gives a copy's result to the instruction that it copied from."""
    return "" if entry.opcode == _COPY else _virtual_result(entry)


def _virtual_result(entry: ListedInstruction) -> str:
    return entry.result if entry.result.startswith("%") else ""


def _result_and_opcode(entry: ListedInstruction) -> str:
    return f"{entry.result} {entry.opcode}"


def _shape_unless_copy(entry: ListedInstruction) -> str:
    return "" if entry.opcode == _COPY else entry.shape


def _shape(entry: ListedInstruction) -> str:
    return entry.shape


def _result(entry: ListedInstruction) -> str:
    return entry.result


def _opcode(entry: ListedInstruction) -> str:
    return entry.opcode


class _Pairs:
    """The matches between two listings. A `match_` method keeps those made before."""

    def __init__(self, old: list[ListedInstruction], new: list[ListedInstruction]) -> None:
        self._old, self._new = old, new
        self.forward: dict[int, int] = {}
        self.backward: dict[int, int] = {}

    def match_unique(self, key: _MatchKey) -> None:
        """Matches two instructions if no other in either listing, matched or not, has their key."""
        news = _grouped(self._new, range(len(self._new)), key)
        for value, olds in _grouped(self._old, range(len(self._old)), key).items():
            if len(olds) == len(news[value]) == 1:
                self._add(olds, news[value])

    def match_equally_many(self, key: _MatchKey) -> None:
        for olds, news in self._unmatched(key):
            if len(olds) == len(news):
                self._add(olds, news)

    def match_anywhere(self, key: _MatchKey) -> None:
        for olds, news in self._unmatched(key):
            self._add(olds, news)

    def match_between_neighbours(self, key: _MatchKey) -> None:
        old, new = self._old, self._new
        for olds, news in self._gaps():
            left = [i for i in olds if i not in self.forward and key(old[i])]
            right = [j for j in news if j not in self.backward and key(new[j])]
            if left and right:
                matcher = _compared([key(old[i]) for i in left], [key(new[j]) for j in right])
                for i, j, size in matcher.get_matching_blocks():
                    self._add(left[i : i + size], right[j : j + size])

    def look_through_copies(self) -> None:
        """Where a pass leaves a copy from a new instruction, as when it merges loads, that one
        does the work now. Going back, it leads to the first of those that it stands for.

        Of the parts of an expanded instruction, the first with the most similar opcode is taken.
        """
        made = (j for j in range(len(self._new)) if j not in self.backward)
        definitions = _grouped(self._new, made, _virtual_result)
        for i, j in sorted(self.forward.items()):
            opcode = self._old[i].opcode
            if opcode in _COPY_LIKE or opcode == "PHI":
                continue
            if parts := self._origins(j, definitions):
                part = max(parts, key=lambda k: _compared(opcode, self._new[k].opcode).ratio())
                del self.backward[j]
                self.forward[i] = part
                self.backward.setdefault(part, i)

    def _origins(self, place: int, definitions: dict[str, list[int]]) -> list[int]:
        """The new instructions whose results reach this one through copies and the like."""
        reached: set[int] = set()
        pending = [place]
        while pending:
            for source in self._new[pending.pop()].sources:
                found = definitions.get(source, [])
                if len(found) == 1 and found[0] not in reached:
                    reached.add(found[0])
                    pending.append(found[0])
        return sorted(j for j in reached if self._new[j].opcode not in _COPY_LIKE)

    def _gaps(self) -> list[tuple[range, range]]:
        """The places that lie, in both listings, between the same two matches."""
        # An unmatched instruction gets a number that the other listing does not have.
        old = [self.forward.get(i, -1 - i) for i in range(len(self._old))]
        edits = _compared(old, range(len(self._new))).get_opcodes()
        return [(range(*at[:2]), range(*at[2:])) for tag, *at in edits if tag == "replace"]

    def _unmatched(self, key: _MatchKey) -> list[tuple[list[int], list[int]]]:
        """The old and the new places with each value of the key."""
        left = (i for i in range(len(self._old)) if i not in self.forward)
        right = (j for j in range(len(self._new)) if j not in self.backward)
        news = _grouped(self._new, right, key)
        return [(olds, news[value]) for value, olds in _grouped(self._old, left, key).items()]

    def _add(self, olds: Iterable[int], news: Iterable[int]) -> None:
        for i, j in zip(olds, news):
            if i not in self.forward and j not in self.backward:
                self.forward[i], self.backward[j] = j, i


def _grouped(
    entries: list[ListedInstruction], places: Iterable[int], key: _MatchKey
) -> dict[str, list[int]]:
    checkpoint()
    groups: defaultdict[str, list[int]] = defaultdict(list)
    for place in places:
        if value := key(entries[place]):
            groups[value].append(place)
    return groups


def _compared(old: Sequence[Hashable], new: Sequence[Hashable]) -> SequenceMatcher[Hashable]:
    checkpoint()
    # `autojunk` ignores common lines. That harms the match, so only long listings get it.
    return SequenceMatcher(None, old, new, autojunk=len(old) * len(new) > 4_000_000)


def line_left_by(before: FunctionVersion, after: FunctionVersion, place: int) -> int | None:
    """Where a removed instruction stood: the line of the next one that is left."""
    forward, new = change(before, after).forward, listing(after.unit)
    later = min((i for i in forward if i > place), default=None)
    return None if later is None else new[forward[later]].line


def first_changed_line(before: FunctionVersion | None, after: FunctionVersion) -> int:
    """The first instruction that differs, or else the function's first."""
    new = listing(after.unit)
    if not new:
        return after.unit.section.line
    if before is None or before is after:
        return new[0].line
    old = listing(before.unit)
    old_lines, new_lines = before.document.lines, after.document.lines
    differing = [b.line for a, b in zip(old, new) if a.text != b.text]
    if len(new) > len(old):
        differing.append(new[len(old)].line)
    elif len(new) < len(old):
        differing.append(new[-1].line)
    differing += [b.line for a, b in zip(old, new) if old_lines[a.line] != new_lines[b.line]]
    return differing[0] if differing else new[0].line


def diff(before: FunctionVersion, after: FunctionVersion, names: tuple[str, str]) -> list[str]:
    """A unified diff, as lines without their ends."""
    old, new = before.document.lines, after.document.lines
    return list(unified_diff(old, new, *names, n=1, lineterm=""))
