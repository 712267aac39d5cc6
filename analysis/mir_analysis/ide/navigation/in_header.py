"""The mentions in a function's YAML fields."""

from collections.abc import Iterator

from mir_analysis.ide.navigation.in_text import in_constant, in_reference
from mir_analysis.ide.navigation.names import Access, Mention, Name, Sort
from mir_analysis.snapshot import Document
from mir_analysis.syntax.yaml_nodes import YamlNode
from mir_analysis.text import Span
from mir_analysis.unit import Unit

_HOLD_IR = ("constants", "machineMetadataNodes")


def in_register_entry(document: Document, unit: Unit, register: str) -> Iterator[Mention]:
    """Entries are asked for one at a time, since there may be 100,000."""
    node = unit.context.header.registers.node(register)
    name = Name(Sort.VIRTUAL, int(register[1:]))
    yield _bare(document, unit, node.get("id").text_span, name, Access.DECLARE)
    yield from _in_tree(document, unit, node.get("preferred-register"))


def in_other_fields(document: Document, unit: Unit) -> Iterator[Mention]:
    for span, name, access in _without_sigils(unit):
        yield _bare(document, unit, span, name, access)
    for key in unit.section.fields:
        if key not in ("name", "registers") and not unit.section.is_dump:
            yield from _in_tree(document, unit, unit.context.header.field(key))


def _without_sigils(unit: Unit) -> Iterator[tuple[Span, Name, Access]]:
    header = unit.context.header
    if header.name and header.name_span:
        yield header.name_span, Name(Sort.GLOBAL, header.name), Access.DECLARE
    for sort, entries in (
        (Sort.STACK, header.stack),
        (Sort.FIXED_STACK, header.fixed_stack),
        (Sort.CONSTANT, header.constants),
        (Sort.JUMP_TABLE, header.jump_tables),
    ):
        for number, entry in entries.items():
            yield entry.node.get("id").text_span, Name(sort, number), Access.DECLARE
    for slot in header.stack.values():
        if slot.name:
            local = Name(Sort.LOCAL, slot.name, header.name)
            yield slot.node.get("name").text_span, local, Access.REFER
    for call in (*header.field("callSites").items, *header.field("calledGlobals").items):
        if (callee := call.get("callee")).text:
            yield callee.text_span, Name(Sort.GLOBAL, callee.text), Access.REFER
        place, blocks = call.get("bb").integer, unit.function.blocks
        if place is not None and 0 <= place < len(blocks) and (label := blocks[place].label):
            yield call.get("bb").text_span, Name(Sort.BLOCK, label.number), Access.COUNT


def _bare(document: Document, unit: Unit, span: Span, name: Name, access: Access) -> Mention:
    (line, start), (_, end) = document.locate(span, unit)
    return Mention(name, access, line, start, start, end)


def _in_tree(document: Document, unit: Unit, node: YamlNode) -> Iterator[Mention]:
    for child in (*node.items, *node.entries.values()):
        yield from _in_tree(document, unit, child)
    if not node.text:
        return
    span = node.text_span
    line = document.locate(span, unit).start.line
    text = document.lines[line]
    if span.anchor in _HOLD_IR:
        yield from in_constant(text, line, span.start, span.end)
    elif node.text[0] in "%$@" and text.startswith(node.text, span.start):
        found = in_reference(node.text, line, span.start, unit.name)
        yield from _by_frame_index(unit, found) if span.anchor == "machineFunctionInfo" else found


def _by_frame_index(unit: Unit, mentions: list[Mention]) -> Iterator[Mention]:
    """A target's fields count stack objects, whatever their ids; fixed ones from the end."""
    header = unit.context.header
    ids = {Sort.STACK: list(header.stack), Sort.FIXED_STACK: list(header.fixed_stack)[::-1]}
    for mention in mentions:
        sort, place, _ = mention.name
        if sort not in ids:
            yield mention
        elif isinstance(place, int) and place < len(ids[sort]):
            yield mention._replace(name=Name(sort, ids[sort][place]), access=Access.COUNT)
