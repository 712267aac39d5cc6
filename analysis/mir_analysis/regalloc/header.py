"""The edits that bring a function's YAML fields in line with its allocated body."""

from collections.abc import Iterator, Mapping

from mir_analysis.ir.header import Header
from mir_analysis.problems import Edit
from mir_analysis.regalloc.allocate import Allocation
from mir_analysis.regalloc.machine_env import SpillSlot
from mir_analysis.text import Span, has_content


def lowering_edits(header: Header) -> Iterator[Edit]:
    """For a body that is out of SSA form, where a live-in's virtual register may be gone."""
    yield from _properties(header, noPhis="true", isSSA="false")
    for live_in in header.live_ins:
        if live_in.virtual_reg.text:
            yield Edit(live_in.virtual_reg.span, "''")


def header_edits(
    header: Header, fields: Mapping[str, str], allocation: Allocation
) -> Iterator[Edit]:
    """`fields` has each field's text, from the line of its key."""
    yield from lowering_edits(header)
    yield from _properties(header, noVRegs="true")
    if header.registers:
        yield from _replaced("registers", fields, ["registers: []"])
    if not allocation.slots:
        return
    entries = [_entry(*each) for each in enumerate(allocation.slots, allocation.first_slot)]
    yield from _with_stack(header, fields, entries)


def _entry(number: int, slot: SpillSlot) -> str:
    stack = "" if slot.stack_id == "default" else f", stack-id: {slot.stack_id}"
    fields = f"id: {number}, type: spill-slot, size: {slot.size}, alignment: {slot.alignment}"
    return f"- {{ {fields}{stack} }}"


def _properties(header: Header, **values: str) -> Iterator[Edit]:
    for key, value in values.items():
        if header.flag(key) is not None:
            yield Edit(header.field(key).span, value)


def _with_stack(header: Header, fields: Mapping[str, str], entries: list[str]) -> Iterator[Edit]:
    lines = fields.get("stack", "").split("\n")
    if "stack" not in fields:
        new = ["stack:", *(f"  {entry}" for entry in entries), ""]
        yield Edit(Span("body", 0, 0, 0), "\n".join(new))
    elif not header.stack:
        yield from _replaced("stack", fields, ["stack:", *(f"  {entry}" for entry in entries)])
    else:
        _, row, column, _ = header.field("stack").span
        if lines[row][column] == "[":
            yield Edit(
                Span("stack", row, column + 1, column + 1), "".join(f" {e[2:]}," for e in entries)
            )
            return
        last = max(number for number, line in enumerate(lines) if _is_value(line))
        end = len(lines[last])
        yield Edit(Span("stack", last, end, end), "".join(f"\n{' ' * column}{e}" for e in entries))


def _replaced(key: str, fields: Mapping[str, str], new: list[str]) -> Iterator[Edit]:
    """Comments on lines of their own stay."""
    first, *rest = fields[key].split("\n")
    yield Edit(Span(key, 0, 0, len(first)), "\n".join(new))
    for row, line in enumerate(rest, 1):
        if _is_value(line):
            yield Edit(Span(key, row, 0, len(line) + 1), "")


def _is_value(line: str) -> bool:
    return has_content(line, "#")
