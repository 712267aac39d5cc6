"""What `mir-ls passes` says of each step, as a table or as JSON."""

from collections.abc import Iterator
from typing import Any

from mir_analysis.ide.debugging.timeline.figures import figures
from mir_analysis.ide.debugging.timeline.steps import Timeline

PassRow = dict[str, Any]


def timeline_json(timeline: Timeline, *, everything: bool) -> dict[str, Any]:
    return {
        "function": timeline.function,
        "by": timeline.origin,
        "notes": timeline.notes,
        "passes": list(_rows(timeline, everything=everything)),
    }


def _rows(timeline: Timeline, *, everything: bool) -> Iterator[PassRow]:
    for index, step in enumerate(timeline.steps):
        if everything or timeline.is_stop(index):
            found = figures(step.state)
            yield {
                "pass": step.name,
                "label": timeline.heading(index),
                "changed": step.is_change,
                "instructions": found.instructions,
                "pressure": {file.lower(): count for file, count in found.pressure.items()},
                "spills": step.spills,
                "fault": step.fault,
            }


def table(rows: list[PassRow]) -> Iterator[str]:
    files = dict.fromkeys(file for row in rows for file in row["pressure"])
    cells = [["pass", "instructions", *files, "spills"]] + [
        [
            f"{row['label']} (failed)" if row["fault"] else row["label"],
            *map(str, [row["instructions"], *(row["pressure"].get(file, 0) for file in files)]),
            str(row["spills"]),
        ]
        for row in rows
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells))
    for label, *numbers in cells:
        yield "  ".join([label.ljust(first), *map(str.rjust, numbers, widths)])
