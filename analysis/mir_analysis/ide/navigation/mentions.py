"""Finds the mention at a place, and all the mentions of a name. Comments mention nothing."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter

from mir_analysis.caching import cached_on_argument
from mir_analysis.cancel import checkpoint
from mir_analysis.ide.navigation.in_header import in_other_fields, in_register_entry
from mir_analysis.ide.navigation.in_text import in_constant, in_module, in_reference
from mir_analysis.ide.navigation.names import Access, Mention, Name, Sort
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.snapshot import Document
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.llvm_ir_text import Key
from mir_analysis.syntax.nodes import Instruction, Kind, Line, Statement
from mir_analysis.text import Position
from mir_analysis.unit import Unit

_IR_ROLES = frozenset({"GLOBAL", "IR_VALUE", "IR_BLOCK", "FOREIGN_BLOCK", "IR_CONSTANT"})
_ROLES = {
    Sort.VIRTUAL: frozenset({"VIRTUAL"}),
    Sort.PHYSICAL: frozenset({"PHYSICAL"}),
    Sort.BLOCK: frozenset({"LABEL", "BLOCK"}),
    Sort.STACK: frozenset({"STACK"}),
    Sort.FIXED_STACK: frozenset({"FIXED_STACK"}),
    Sort.CONSTANT: frozenset({"CONSTANT"}),
    Sort.JUMP_TABLE: frozenset({"JUMP_TABLE"}),
    Sort.GLOBAL: _IR_ROLES,
    Sort.LOCAL: _IR_ROLES | {"LABEL", "BLOCK", "STACK"},
}
_ALL_ROLES = frozenset[str]().union(*_ROLES.values())
_ALL_LINES = range(1 << 31)


def mention_at(document: Document, position: Position) -> Mention | None:
    """The cursor may also be just after it."""
    line, column = position
    touching = [
        mention
        for mention in _near(document, line)
        if mention.line == line and mention.start <= column <= mention.end
    ]
    return max(touching, key=lambda mention: mention.start, default=None)


def mentions_of(
    document: Document, name: Name, line: int, lines: range = _ALL_LINES
) -> list[Mention]:
    """Of what the name means at `line`, in order. A physical register's include its overlaps.

    Parts of a body that have none of `lines` are passed over.
    """
    unit = document.unit_at(line)
    matches = matcher(name, unit)
    found = [m for m in _in_ir(document, line) if m.name == name] if name.is_of_ir else []
    # A quoted name may be spelt with escapes.
    needles = ("$",) if name.sort is Sort.PHYSICAL else (str(name.key), "\\")
    for each in document.units_beside(line) if name.is_of_ir else filter(None, [unit]):
        found += [m for m in _in_body(each, name.sort, needles, lines) if matches(m.name)]
        found += header_mentions(document, each, name, lines)
    return sorted(found, key=lambda mention: (mention.line, mention.start))


def header_mentions(document: Document, unit: Unit, name: Name, lines: range) -> list[Mention]:
    """Thousands of registers may prefer `$vcc`. They count if their field has any of `lines`."""
    matches, registers, section = matcher(name, unit), unit.context.header.registers, unit.section
    top = section.line + section.rows.get("registers", 0)
    preferred = registers.preferred
    if preferred and (
        lines.stop <= top or top + section.fields["registers"].count("\n") < lines.start
    ):
        preferred = {}
    hints = {hint for hint in set(preferred.values()) if is_spelling_of(matches, hint)}
    entries = [key for key, hint in preferred.items() if hint in hints]
    if str(name) in registers and str(name) not in entries:
        entries.append(str(name))
    return [mention for mention in _in_header(document, unit, entries) if matches(mention.name)]


def mentions_of_sort(document: Document, unit: Unit, sort: Sort) -> list[Mention]:
    """In one function: those in its body, in order, and then those in its other fields."""
    entries = list(unit.context.header.registers) if sort is Sort.VIRTUAL else []
    found = chain(_in_body(unit, sort, ("",), _ALL_LINES), _in_header(document, unit, entries))
    return [mention for mention in found if mention.name.sort is sort]


def is_spelling_of(matches: Callable[[Name], bool], word: str) -> bool:
    return any(matches(mention.name) for mention in in_reference(word, 0, 0, None))


def in_line(parsed: Line, line: int, owner: Key | None, sort: Sort) -> Iterator[Mention]:
    """Of the words of a body's line that can mention a name of this sort."""
    for statement in parsed.statements:
        yield from _in_statement(statement, line, owner, _ROLES[sort])


def matcher(name: Name, unit: Unit | None) -> Callable[[Name], bool]:
    """Tells whether another name is this one, or a physical register that overlaps it."""
    target = unit.context.target if unit and name.sort is Sort.PHYSICAL else None
    register = target.register(str(name.key)) if target else None
    if target is None or register is None:
        return name.__eq__

    def overlaps(other: Name) -> bool:
        found = target.register(str(other.key)) if other.sort is Sort.PHYSICAL else None
        return other == name or bool(found and found.units & register.units)

    return overlaps


def _near(document: Document, line: int) -> Iterator[Mention]:
    unit = document.unit_at(line)
    if unit is None:
        yield from _in_ir(document, line)
    elif indices := unit.chunks_between(line, line):
        chunk, row = unit.function.chunks[indices[0]], line - unit.chunk_line(indices[0])
        for statement in chunk.line(row).statements:
            yield from _in_statement(statement, line, unit.name, _ALL_ROLES)
    else:
        yield from in_other_fields(document, unit)
        row = line - unit.section.line - unit.section.rows.get("registers", 0)
        if entry := unit.context.header.registers.at_row(row):
            yield from in_register_entry(document, unit, entry.name)


@cached_on_argument
def _in_module(module: IrModule) -> Callable[[int], list[Mention]]:
    """Its mentions, given the line at which it starts."""
    return lru_cache(maxsize=1)(partial(in_module, module))


def _in_ir(document: Document, line: int) -> list[Mention]:
    module = document.module_at(line)
    return _in_module(module)(document.file_at(line).ir_line) if module else []


def _in_body(unit: Unit, sort: Sort, needles: tuple[str, ...], lines: range) -> Iterator[Mention]:
    """Only lines that have a needle are read."""
    first, last, owner = needles[0], needles[-1], unit.name
    for index in unit.chunks_between(lines.start, lines.stop - 1):
        checkpoint()
        chunk, top = unit.function.chunks[index], unit.chunk_line(index)
        for row, text in enumerate(chunk.texts):
            if first in text or last in text:
                yield from in_line(chunk.line(row), top + row, owner, sort)


def _in_header(document: Document, unit: Unit, entries: list[str]) -> Iterator[Mention]:
    """Of `registers`, only `entries` are read."""
    for entry in entries:
        checkpoint()
        yield from in_register_entry(document, unit, entry)
    yield from in_other_fields(document, unit)


def _in_statement(
    statement: Statement, line: int, owner: Key | None, roles: frozenset[str]
) -> Iterator[Mention]:
    text, addressed = statement.line, None
    for role, start, end in statement.layout.tokens:
        if role not in roles:
            continue
        if role == "IR_CONSTANT":
            yield from in_constant(text, line, start + 1, end - 1)
            continue
        within = addressed if role == "FOREIGN_BLOCK" else owner
        for mention in in_reference(text[start:end], line, start, within):
            addressed = mention.name.key
            is_register = role in ("VIRTUAL", "PHYSICAL")
            yield _as_operand(mention, statement) if is_register else mention


def _as_operand(mention: Mention, statement: Statement) -> Mention:
    if not isinstance(statement, Instruction):
        return mention
    operands, parts = statement.operands, statement.layout.operands
    place = bisect_right(parts, mention.start, key=attrgetter("start")) - 1
    if not 0 <= place < len(operands) or mention.start >= parts[place].end:
        return mention
    if (operand := operands[place]).kind is not Kind.REGISTER:
        return mention
    after = operands[place + 1 : place + 2] if statement.opcode in PHIS else ()
    return mention._replace(
        access=Access.WRITE if operand.flags.is_def else Access.READ,
        operand=operand,
        source_block=next((op.value for op in after if op.kind is Kind.BLOCK), None),
    )
