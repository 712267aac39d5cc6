"""Writes a rewritten machine function into the text that it came from.

Invariant: whatever need not change stays, comments and spacing too.
Guarded by tests/ir/test_machine.py.
"""

import re
from collections.abc import Iterable, Iterator

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.machine import (
    MachineBasicBlock,
    MachineFunction,
    MachineInstr,
    Origin,
    result_count,
)
from mir_analysis.ir.printer import instruction_text, placed
from mir_analysis.problems import Edit
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.nodes import Instruction, LiveIns, Statement, Successors
from mir_analysis.text import Span, common_length

_COMMENT = re.compile(r";|/\*")

#: The columns of a piece of a line, and its new text.
_Splice = tuple[int, int, str]
#: A row of a chunk.
_Row = tuple[Chunk, int]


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
        self._splices: dict[_Row, list[_Splice]] = {}
        self.on_top: list[tuple[str, int]] = []
        self.below: dict[_Row, list[tuple[str, int]]] = {}
        self._rows = [(c, row) for c in function.source.chunks for row in range(len(c.texts))]
        given = MachineFunction.of(function.source)
        for old, new in zip(given.blocks, function.blocks, strict=True):
            checkpoint()
            if len(new.live_ins) > len(old.live_ins):
                self._add_live_ins(new, [op.text for op in new.live_ins[len(old.live_ins) :]])
            if new.instructions != old.instructions:
                self._compare(old, new)

    def line(self, place: _Row) -> str | None:
        text = place[0].texts[place[1]]
        return _spliced(text, self._splices[place]) if place in self._splices else text

    def _compare(self, old: MachineBasicBlock, new: MachineBasicBlock) -> None:
        function = self._function
        kept = {instr.origin: instr for instr in new.instructions if not instr.is_inserted}
        for instr in old.instructions:
            origin = instr.origin
            if (now := kept.get(origin)) is not instr:
                splices = self._splices.setdefault((origin.chunk, origin.row), [])
                splices += _splices(origin.parsed, now)
        waiting: list[MachineInstr] = []
        for instr in new.instructions:
            if instr.is_inserted:
                waiting.append(instr)
            elif waiting:
                row = function.row(instr)
                self._insert_above(row, self._indent(row), waiting)
                waiting = []
        if waiting:
            last = function.row(old.bundles[-1][0]) if old.instructions else None
            end = self._statements(old)[-1][0] + 1
            indent = (
                self._indent(self._statements(old)[0][0]) + "  "
                if last is None
                else self._indent(last)
            )
            self._insert_above(end, indent, waiting)

    def _insert_above(self, row: int, indent: str, instructions: list[MachineInstr]) -> None:
        lines = self.below.setdefault(self._rows[row - 1], []) if row else self.on_top
        lines += [(indent + text_of(instr), self._function.row(instr)) for instr in instructions]

    def _add_live_ins(self, block: MachineBasicBlock, names: list[str]) -> None:
        """They join the last list if that has live-ins, and otherwise get a line below it."""
        statements = self._statements(block)
        lists = [pair for pair in statements if isinstance(pair[1], LiveIns | Successors)]
        row, last = lists[-1] if lists else statements[0]
        if isinstance(last, LiveIns) and last.operands:
            end = last.layout.operands[-1].end
            self._splices[self._rows[row]] = [(end, end, "".join(f", {name}" for name in names))]
            return
        beside = next((row for row, node in statements[1:]), None)
        indent = self._indent(row) + "  " if beside is None else self._indent(beside)
        line = f"{indent}liveins: {', '.join(names)}", row
        if isinstance(last, Instruction):
            (self.below.setdefault(self._rows[row - 1], []) if row else self.on_top).append(line)
        else:
            self.below.setdefault(self._rows[row], []).append(line)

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
    before = old.opcode, layout.flags, len(old.operands), old.marks, old.memory
    if before != (new.opcode, new.flags, len(new.operands), list(new.marks), list(new.memory)):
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
    head = common_length(old, line)
    tail = common_length(old[head:][::-1], line[head:][::-1])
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
