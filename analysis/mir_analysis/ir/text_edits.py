"""Writes a rewritten machine function into the text that it came from.

Invariant: whatever need not change stays, comments and spacing too.
Guarded by tests/ir/test_machine.py.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.machine import (
    Bundle,
    MachineBasicBlock,
    MachineFunction,
    MachineInstr,
    Origin,
    result_count,
)
from mir_analysis.ir.printer import instruction_text, placed
from mir_analysis.problems import Edit
from mir_analysis.syntax.changes import common_ends
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.nodes import Brace, Instruction, LiveIns, Statement, Successors
from mir_analysis.text import Span

_COMMENT = re.compile(r";|/\*")

#: The columns of a piece of a line, and its new text.
_Splice = tuple[int, int, str]
#: A row of a chunk.
_ChunkRow = tuple[Chunk, int]


def text_of(instr: MachineInstr) -> str:
    """The instruction alone, with no indentation or comment."""
    count = result_count(instr.operands)
    texts = [placed(op.text, op.flags, i < count) for i, op in enumerate(instr.operands)]
    inputs = texts[count:] + [mark.text for mark in instr.marks]
    memory = [access.text for access in instr.memory]
    return instruction_text(texts[:count], _flags(instr), instr.opcode, inputs, memory)


def body_lines(function: MachineFunction) -> list[tuple[str, int]]:
    """The whole body. Each line comes with the source's row that it is from, or that caused it."""
    changes = _Changes(function)
    lines = []
    for chunk, top in function.chunk_rows.items():
        for row in range(len(chunk.texts)):
            if (text := changes.line((chunk, row))) is not None:
                lines.append((text, top + row))
            lines += changes.below.get((chunk, row), ())
    return changes.on_top + lines


def text_edits(function: MachineFunction) -> Iterator[Edit]:
    """The least that turns the source's body into this function's."""
    changes = _Changes(function)
    for chunk in function.source.chunks:
        for row, old in enumerate(chunk.texts):
            lines = (
                [text for text, _ in changes.on_top]
                if not row and not function.chunk_rows[chunk]
                else []
            )
            if (own := changes.line((chunk, row))) is not None:
                lines.append(own)
            lines += [text for text, _ in changes.below.get((chunk, row), ())]
            if lines != [old]:
                yield _edit(chunk, row, "\n".join(lines) if lines else None)


def line_edit(origin: Origin, new: MachineInstr | None) -> Edit | None:
    """Replaces or erases an instruction that has its line to itself."""
    line = line_after(origin, new)
    return None if line == origin.chunk.texts[origin.row] else _edit(origin.chunk, origin.row, line)


def line_after(origin: Origin, new: MachineInstr | None) -> str | None:
    """The line of an instruction that has it to itself, or None if nothing is left of it."""
    parsed = origin.parsed
    return _spliced(parsed.line, _splices(parsed, new))


class _Changes:
    """`below` has the new lines under each row, and `on_top` those above the first."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._splices: dict[_ChunkRow, list[_Splice]] = {}
        self.on_top: list[tuple[str, int]] = []
        self.below: dict[_ChunkRow, list[tuple[str, int]]] = {}
        self._rows = [(c, row) for c in function.source.chunks for row in range(len(c.texts))]
        given = MachineFunction.of(function.source)
        for old, new in zip(given.blocks, function.blocks, strict=True):
            checkpoint()
            if len(new.live_ins) > len(old.live_ins):
                self._add_live_ins(new, [op.text for op in new.live_ins[len(old.live_ins) :]])
            if new.instructions != old.instructions:
                self._compare(old, new)

    def line(self, place: _ChunkRow) -> str | None:
        text = place[0].texts[place[1]]
        return _spliced(text, self._splices[place]) if place in self._splices else text

    def _compare(self, old: MachineBasicBlock, new: MachineBasicBlock) -> None:
        kept = {instr.origin: instr for instr in new.instructions if not instr.is_inserted}
        for instr in old.instructions:
            chunk, _, row = origin = instr.origin
            if (now := kept.get(origin)) is not instr:
                self._splices.setdefault((chunk, row), []).extend(_splices(origin.parsed, now))
        for head, *members in old.bundles:
            if members and head.origin not in kept:
                self._erase_braces(head.origin)
        erased = {instr.origin for instr in old.instructions} - kept.keys()
        waiting: list[Bundle] = []
        above = -1
        for bundle in new.bundles:
            if bundle[0].is_inserted:
                waiting.append(bundle)
                continue
            if waiting:
                row = self._function.row(bundle[0])
                self._insert(waiting, range(above + 1, row), erased, self._indent(row))
            waiting, above = [], self._function.row(bundle[-1])
        if waiting:
            statements = self._statements(old)
            if old.instructions:
                indent = self._indent(self._function.row(old.bundles[-1][0]))
            else:
                indent = self._indent(statements[0][0]) + "  "
            self._insert(waiting, range(above + 1, statements[-1][0] + 1), erased, indent)

    def _insert(self, bundles: list[Bundle], rows: range, erased: set[Origin], indent: str) -> None:
        """Each goes where its origin was, if that is erased and in `rows`, and else below them."""
        below = rows.start
        for head, *members in bundles:
            row = self._function.row(head)
            is_in_place = head.origin in erased and row in rows and not head.origin.chunk.bundles
            below = max(below, row + 1) if is_in_place else rows.stop
            lines = self._above(below)
            lines.append((indent + text_of(head) + (" {" if members else ""), row))
            lines += [
                (f"{indent}  {text_of(instr)}", self._function.row(instr)) for instr in members
            ]
            if members:
                lines.append((indent + "}", row))

    def _above(self, row: int) -> list[tuple[str, int]]:
        return self.below.setdefault(self._rows[row - 1], []) if row else self.on_top

    def _erase_braces(self, head: Origin) -> None:
        statements = (pair for pair in head.chunk.statements if pair[0] >= head.row)
        braces = ((row, node.layout) for row, node in statements if isinstance(node, Brace))
        for row, layout in islice(braces, 2):
            self._splices.setdefault((head.chunk, row), []).append((layout.start, layout.end, ""))

    def _add_live_ins(self, block: MachineBasicBlock, names: list[str]) -> None:
        """They join the last list if that has live-ins, and otherwise get a line below it."""
        statements = list(self._heading(block))
        lists = [pair for pair in statements if isinstance(pair[1], LiveIns | Successors)]
        row, last = lists[-1] if lists else statements[0]
        if isinstance(last, LiveIns) and last.operands:
            end = last.layout.operands[-1].end
            self._splices[self._rows[row]] = [(end, end, "".join(f", {name}" for name in names))]
            return
        beside = next((row for row, node in statements[1:]), None)
        indent = self._indent(row) + "  " if beside is None else self._indent(beside)
        line = f"{indent}liveins: {', '.join(names)}", row
        self._above(row if isinstance(last, Instruction) else row + 1).append(line)

    def _heading(self, block: MachineBasicBlock) -> Iterator[tuple[int, Statement]]:
        """The block's statements up to its first instruction. The rest need not be parsed."""
        for chunk in (self._function.source.chunks[index] for index in block.source.chunks):
            for row in range(len(chunk.texts)):
                for node in chunk.line(row).statements:
                    yield self._function.chunk_rows[chunk] + row, node
                    if isinstance(node, Instruction):
                        return

    def _statements(self, block: MachineBasicBlock) -> list[tuple[int, Statement]]:
        chunks = [self._function.source.chunks[index] for index in block.source.chunks]
        tops = self._function.chunk_rows
        return [(tops[chunk] + row, node) for chunk in chunks for row, node in chunk.statements]

    def _indent(self, row: int) -> str:
        chunk, own = self._rows[row]
        return _indent(chunk.texts[own])


def _splices(old: Instruction, new: MachineInstr | None) -> list[_Splice]:
    layout = old.layout
    if new is None:
        comment = _COMMENT.match(old.line[layout.end :].lstrip())
        end = len(old.line) - len(old.line[layout.end :].lstrip()) if comment else layout.end
        return [(layout.start, end, "")]
    before = old.opcode, layout.flags, len(old.operands)
    if before != (new.opcode, new.flags, len(new.operands)) or new.has_own_suffix:
        return [(layout.start, layout.end, text_of(new))]
    return [
        (part.start, part.end, placed(now.text, now.flags, position < layout.results))
        for position, (part, was, now) in enumerate(
            zip(layout.operands, old.operands, new.operands, strict=True)
        )
        if now.text != was.text
    ]


def _spliced(line: str, splices: Iterable[_Splice]) -> str | None:
    for start, end, text in sorted(splices, reverse=True):
        line = line[:start] + text + line[end:]
    return line if line.strip() else None


def _edit(chunk: Chunk, row: int, line: str | None) -> Edit:
    old = chunk.texts[row]
    if line is None:
        return Edit(Span(chunk, row, 0, len(old) + 1), "")
    head, tail = common_ends(old, line)
    return Edit(Span(chunk, row, head, len(old) - tail), line[head : len(line) - tail])


def _flags(instr: MachineInstr) -> list[str]:
    """In the order of its origin's line."""
    if not instr.flags:
        return []
    sample = instr.origin.sample
    written = (sample.line[start:end] for _, start, end in sample.layout.tokens)
    return [word for word in written if word in instr.flags]


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
