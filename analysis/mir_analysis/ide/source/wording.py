"""Groups of values as a short table, for a terminal, a tooltip or a picture."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mir_analysis.ide import markdown
from mir_analysis.ide.source.files import file_and_line, printable
from mir_analysis.ide.source.groups import LiveValues, ValueGroup
from mir_analysis.words import counted

_MOST_REGISTERS = 4


class GroupRow(NamedTuple):
    """`detail` is the source's line, or else some of the registers. `line` is in the MIR."""

    registers: int
    what: str
    where: str
    detail: str
    line: int | None


def group_rows(groups: Sequence[ValueGroup], most: int) -> list[GroupRow]:
    """If there are more than `most` groups, the last row sums up the rest."""
    if len(groups) <= most:
        return list(map(_row, groups))
    shown, rest = groups[: most - 1], groups[most - 1 :]
    variables = printable(", ".join(f"`{group.variable}`" for group in rest if group.variable))
    count = sum(group.count for group in rest)
    return [*map(_row, shown), GroupRow(count, f"in {len(rest)} more groups", "", variables, None)]


def group_lines(groups: Sequence[ValueGroup], most: int) -> Iterator[str]:
    """The rows, in aligned columns."""
    rows = group_rows(groups, most)
    count_width = max((len(str(row.registers)) for row in rows), default=0)
    what_width = max((len(row.what) for row in rows), default=0)
    where_width = max((len(row.where) for row in rows), default=0)
    for count, what, where, detail, _ in rows:
        cells = (
            f"{count:>{count_width}}",
            what.ljust(what_width),
            where.ljust(where_width),
            detail,
        )
        yield "  ".join(filter(None, cells)).rstrip()


def in_markdown(live: LiveValues, most: int) -> str:
    table = markdown.table([line] for line in group_lines(live.groups, most))
    return markdown.paragraphs(f"**{counted(live.count, live.file)}**:", table)


def _row(group: ValueGroup) -> GroupRow:
    registers = " ".join(group.registers[:_MOST_REGISTERS])
    if len(group.registers) > _MOST_REGISTERS:
        registers += " …"
    return GroupRow(
        group.count,
        f"`{group.variable}`" if group.variable else group.kind.value,
        file_and_line(group.place) if group.place else "",
        group.text or registers,
        group.line,
    )
