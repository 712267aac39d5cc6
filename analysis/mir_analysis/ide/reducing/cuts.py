"""The smaller files that can be made of one file, from the boldest cut to the finest.

A cut aims to leave valid code, but only the caller's test decides. The same file gives the same
cuts in the same order. Guarded by tests/ide/test_reducing.py.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

from mir_analysis.ide.extraction.extract import extract
from mir_analysis.ide.reducing import control_flow
from mir_analysis.ide.reducing.control_flow import Blocks, bundles_of, is_branch, is_return
from mir_analysis.ide.reducing.slices import backward_slice, returning
from mir_analysis.ide.reducing.stand_ins import BodyWriter, StandInKind
from mir_analysis.ir.machine import Bundle, MachineInstr
from mir_analysis.ir.operands import MachineOperand, operands_for
from mir_analysis.snapshot import Document, Options
from mir_analysis.syntax.outline import Section
from mir_analysis.text import IR, Unreadable

_SLICE_DEPTHS = (0, 1, 2, 4, 16)
_MOST_SUSPECTS = 4
#: Without `tracksRegLiveness` llc checks less, and so would accept a cut that is not valid.
_KEPT_FIELDS = ("name", "body", "tracksRegLiveness")
_ENTRY = re.compile(r"\s*- \{.*\}\s*")
_NAMED_REGISTER = re.compile(r"(?:\bid: *|%)(\w+)")
_IR_BLOCK = re.compile(r"^\.[^ (]*| \(%ir-block\.[^,)]*\)")


class FileSize(NamedTuple):
    """Ordered, so that a search which takes only smaller files ends."""

    instructions: int
    #: The instructions that are no stand-ins.
    operations: int
    blocks: int
    characters: int


@dataclass(frozen=True)
class Cut:
    """`without` gives the file's text without some of the `parts`."""

    parts: Sequence[Any]
    without: Callable[[Sequence[Any]], str]


class Reducible:
    """A file, to be cut in the function that has this name, or else in its first."""

    def __init__(self, text: str, options: Options, function: str | None = None) -> None:
        self.text = text
        self.document = document = Document(text, options)
        self.unit = next((u for u in document.units if u.name == function), document.units[0])

    @cached_property
    def size(self) -> FileSize:
        functions = [unit.machine for unit in self.document.units]
        instructions = [instr for function in functions for instr in function.instructions]
        return FileSize(
            len(instructions),
            sum(not _is_stand_in(instr) for instr in instructions),
            sum(len(function.blocks) for function in functions),
            len(self.text),
        )

    def extractions(self, *, only_own: bool) -> Iterator[str]:
        """One function alone: first with little of the IR, and then with all of its own."""
        for keep_ir in (False, True):
            for unit in [self.unit] if only_own else self.document.units:
                with suppress(Unreadable):
                    yield extract(self.document, unit, keep_ir=keep_ir).text

    def bare_function(self) -> Iterator[str]:
        """The function with no IR and none of its optional fields: three cuts in one try."""
        options, name = self.document.options, self.unit.name
        for alone in islice(self.extractions(only_own=True), 1):
            without_ir = next(Reducible(alone, options, name).without_ir())
            fields = Reducible(without_ir, options, name).fields()
            yield fields.without(fields.parts)

    def slices(self, line: int | None, opcode: str | None, *, observed: bool) -> Iterator[str]:
        """Single blocks that end in the instruction on this line, or in one with this opcode.

        The last slices are followed by a return of its results. If `observed`, all are.
        """
        bundles, machine = bundles_of(self._blocks), self.unit.machine
        row = -1 if line is None else line - self.unit.section.body_line
        suspects = [n for n, each in enumerate(bundles) if row in map(machine.row, each)] or [
            n for n, each in enumerate(bundles) if any(i.opcode == opcode for i in each)
        ]
        exit_ = next(filter(is_return, reversed(bundles)), None)
        for depth in (*_SLICE_DEPTHS, len(bundles)):
            for last in suspects[:_MOST_SUSPECTS]:
                kept = backward_slice(bundles, last, depth)
                if not observed:
                    yield self._with(control_flow.as_one_block(self._blocks, kept))
                if exit_:
                    kept.append(returning(exit_, bundles[last]))
                    yield self._with(control_flow.as_one_block(self._blocks, kept))

    def single_blocks(self) -> Iterator[str]:
        """All of the code with no control flow."""
        if len(self._blocks) > 1:
            yield self._with(control_flow.as_one_block(self._blocks, bundles_of(self._blocks)))

    def without_ir(self) -> Iterator[str]:
        """First the body's references to the IR go, and then the IR itself."""
        bare = [
            replace(
                block,
                attributes=_IR_BLOCK.sub("", block.attributes),
                bundles=tuple(
                    tuple(map(_without_ir, bundle))
                    for bundle in block.bundles
                    if not bundle[0].is_debug
                ),
            )
            for block in self._blocks
        ]
        text = self._with(bare)
        yield re.sub(rf"(?ms)^{re.escape(IR)}.*?^(?=---)", "", text, count=1)
        yield text

    def functions(self) -> Cut:
        def without(units: Sequence[Any]) -> str:
            gone = {
                line for unit in units for line in range(unit.section.line, _body_end(unit.section))
            }
            return self._without_lines(gone)

        return Cut([unit for unit in self.document.units if unit is not self.unit], without)

    def fields(self) -> Cut:
        section = self.unit.section

        def without(keys: Sequence[str]) -> str:
            starts = sorted(section.rows.values())
            gone: set[int] = set()
            for row in (section.rows[key] for key in keys):
                end = next((start for start in starts if start > row), row + 1)
                gone.update(range(section.line + row, section.line + end))
            return self._without_lines(gone)

        return Cut([key for key in section.rows if key not in _KEPT_FIELDS], without)

    def blocks(self) -> Cut:
        numbers = [block.number for block in self._blocks] if len(self._blocks) > 1 else []
        return Cut(
            numbers, lambda gone: self._with(control_flow.without_blocks(self._blocks, gone))
        )

    def edges(self) -> Cut:
        edges = [(block.number, to) for block in self._blocks for to in block.successors]
        return Cut(edges, lambda gone: self._with(control_flow.without_edges(self._blocks, gone)))

    def labels(self) -> Cut:
        """Dropping a label merges its block into the one above."""

        def without(numbers: Sequence[int]) -> str:
            blocks: Blocks = self._blocks
            for number in numbers:
                blocks = control_flow.merged(blocks, number)
            return self._with(blocks)

        return Cut([block.number for block in self._blocks[1:]], without)

    def instructions(self, kind: StandInKind = StandInKind.ARGUMENT) -> Cut:
        """From the last up, since dropping a reader is what frees its inputs."""
        parts = [
            bundle
            for bundle in reversed(bundles_of(self._blocks))
            if not is_branch(bundle) and (kind is StandInKind.UNDEF or not is_return(bundle))
        ]
        return Cut(parts, partial(self._without_bundles, kind))

    def links(self) -> Cut:
        """Instructions whose readers could read one of their inputs instead."""
        registers = self.unit.machine.registers
        sources: dict[Bundle, str] = {
            bundle: source
            for bundle in bundles_of(self._blocks)
            if len(bundle) == len(bundle[0].results) == 1
            if not bundle[0].is_phi or len(bundle[0].inputs) == 1
            for source in reversed(bundle[0].inputs)
            if registers[source] is registers[bundle[0].results[0]]
        }

        def without(gone: Sequence[Bundle]) -> str:
            names: dict[str, str] = {}
            for bundle in gone:
                names[bundle[0].results[0]] = names.get(sources[bundle], sources[bundle])
            blocks = control_flow.without_bundles(self._blocks, gone)
            return self._with(_mapped(blocks, partial(_reading_others, names)))

        return Cut(list(sources), without)

    def details(self) -> Cut:
        """Memory operands, flags, and the implicit operands that an opcode does not need."""
        instructions = control_flow.instructions_of(self._blocks)

        def without(chosen: Sequence[MachineInstr]) -> str:
            plain = {instr: _plain(instr) for instr in chosen}
            return self._with(_mapped(self._blocks, lambda instr: plain.get(instr, instr)))

        return Cut([instr for instr in instructions if _has_details(instr)], without)

    def entries(self) -> Cut:
        """The lines inside the header's fields."""
        section = self.unit.section
        keys = {section.line + row for row in section.rows.values()}
        return self._lines(n for n in range(section.line + 1, section.body_line) if n not in keys)

    def lines(self) -> Cut:
        """The body's lines, for what other cuts cannot see, such as a line that does not parse."""
        return self._lines(range(self.unit.section.body_line, _body_end(self.unit.section)))

    def _lines(self, numbers: Iterable[int]) -> Cut:
        texts = ((n, self.document.lines[n].strip()) for n in numbers)
        parts = [n for n, text in texts if text and not text.startswith("bb.")]
        return Cut(parts, lambda gone: self._without_lines(set(gone)))

    @cached_property
    def _blocks(self) -> list[control_flow.CutBlock]:
        return control_flow.blocks_of(self.unit.machine)

    @cached_property
    def _writer(self) -> BodyWriter:
        return BodyWriter(self.unit.machine, self._blocks)

    def _without_bundles(self, kind: StandInKind, gone: Sequence[Bundle]) -> str:
        return self._with(control_flow.without_bundles(self._blocks, gone), kind)

    def _with(self, blocks: Blocks, kind: StandInKind = StandInKind.ARGUMENT) -> str:
        """The file with another body. The header loses the registers that the body has lost."""
        section, lines = self.unit.section, self.document.lines
        if not blocks:
            return self.text
        indent = " " * (section.indent + 2)
        body = [indent + line for line in self._writer.lines(blocks, kind)]
        names = set(re.findall(r"%(\w+)", "\n".join(body)))
        entries = [section.fields.get(key, "") for key in ("registers", "liveins")]
        stale = {
            line.rstrip()
            for line in "\n".join(entries).splitlines()
            if _ENTRY.fullmatch(line) and not names.issuperset(_NAMED_REGISTER.findall(line))
        }
        header = [x for x in lines[section.line : section.body_line] if x.rstrip() not in stale]
        return "\n".join([*lines[: section.line], *header, *body, *lines[_body_end(section) :]])

    def _without_lines(self, gone: set[int]) -> str:
        return "\n".join(line for n, line in enumerate(self.document.lines) if n not in gone)


def _body_end(section: Section) -> int:
    return section.body_line + len(list(section.body.texts))


def _mapped(blocks: Blocks, change: Callable[[MachineInstr], MachineInstr]) -> Blocks:
    return [
        replace(block, bundles=tuple(tuple(map(change, bundle)) for bundle in block.bundles))
        for block in blocks
    ]


def _is_stand_in(instr: MachineInstr) -> bool:
    is_argument = instr.opcode == "COPY" and bool(instr.results) and not instr.inputs
    return is_argument or instr.opcode.endswith("IMPLICIT_DEF")


def _reading_others(names: dict[str, str], instr: MachineInstr) -> MachineInstr:
    """A value that is now read for longer cannot be `killed` where it was."""
    renamed, sources = operands_for(instr.context.target).renamed, set(names.values())
    changes = {
        position: renamed(op, names.get(op.name, op.name), op.subreg, is_killed=False)
        for position, op in enumerate(instr.operands)
        if op.is_virtual and not op.flags.is_def and (op.name in names or op.name in sources)
    }
    return instr.with_operands(changes) if changes else instr


def _without_ir(instr: MachineInstr) -> MachineInstr:
    memory = [_without_ir_value(access.text) for access in instr.memory]
    return replace(instr.derive(instr.opcode, instr.operands, memory), flags=instr.flags)


def _without_ir_value(access: str) -> str:
    """Of `(load (s32) from %ir.p + 4, !tbaa !3, addrspace 1)`, the size and the address space."""
    value = r" (?:from|into|on) (?:%ir\.|@)(?:\"[^\"]*\"|[-\w.$]+)(?: [-+] \d+)?"
    return re.sub(rf"{value}|, ![\w.]+ !\d+", "", access)


def _needed_operands(instr: MachineInstr) -> list[MachineOperand]:
    if instr.desc is None:
        return list(instr.operands)
    needed = {each.name for each in (*instr.desc.implicit_defs, *instr.desc.implicit_uses)}
    return [op for op in instr.operands if not op.flags.is_implicit or op.name[1:] in needed]


def _has_details(instr: MachineInstr) -> bool:
    has_extra = len(_needed_operands(instr)) < len(instr.operands)
    return bool(has_extra or instr.memory or instr.marks or instr.flags)


def _plain(instr: MachineInstr) -> MachineInstr:
    return instr.derive(instr.opcode, _needed_operands(instr))
