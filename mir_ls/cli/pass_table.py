"""What `mir-ls passes` says of each step and of the end, as a table or as JSON."""

from collections.abc import Iterator
from typing import Any

from mir_analysis.ide.debugging.timeline.steps import Timeline
from mir_analysis.ide.debugging.timeline.story import FinalUse, RegisterStory, register_story

PassRow = dict[str, Any]


def timeline_json(timeline: Timeline, *, everything: bool) -> dict[str, Any]:
    story = register_story(timeline)
    return {
        "function": timeline.function,
        "by": timeline.origin,
        "notes": timeline.notes,
        "passes": list(_rows(timeline, story, everything=everything)),
        "end": _end(timeline, story.end) if story.end else None,
    }


def _rows(timeline: Timeline, story: RegisterStory, *, everything: bool) -> Iterator[PassRow]:
    for index, (step, account) in enumerate(zip(timeline.steps, story.steps, strict=True)):
        if everything or timeline.is_stop(index):
            found = account.figures
            yield {
                "pass": step.name,
                "label": timeline.heading(index),
                "changed": step.is_change,
                "instructions": found.instructions,
                "pressure": {file.lower(): count for file, count in found.pressure.items()},
                "spills": step.spills,
                "fault": step.fault,
                "occupancy": account.occupancy,
                "raised_most": {file.lower(): rise for file, rise in account.raised_most.items()},
                "artefact": account.artefact,
            }


def _end(timeline: Timeline, end: FinalUse) -> dict[str, Any]:
    files = [
        {
            "name": file.name.lower(),
            "used": file.used,
            "peak": file.peak,
            "gap": [part._asdict() for part in file.gap],
        }
        for file in end.files
    ]
    return {
        "by": timeline.origin if end.is_reported else "mir-ls",
        "occupancy": end.occupancy,
        "scratch_bytes": end.scratch_bytes,
        "files": files,
    }


def table(rows: list[PassRow]) -> Iterator[str]:
    """The rows, and below them the notes that they refer to."""
    files = dict.fromkeys(file for row in rows for file in row["pressure"])
    keys = ["spills", "occupancy"] if any(row["occupancy"] for row in rows) else ["spills"]
    artefacts = list(dict.fromkeys(row["artefact"] for row in rows if row["artefact"]))
    cells = [["pass", "instructions", *files, *keys]] + [
        [
            f"{row['label']} (failed)" if row["fault"] else row["label"],
            *map(str, [row["instructions"], *(row["pressure"].get(file, 0) for file in files)]),
            *("-" if row[key] is None else str(row[key]) for key in keys),
        ]
        for row in rows
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells))
    marks = ["", *(_mark(row, artefacts) for row in rows)]
    for (label, *numbers), mark in zip(cells, marks, strict=True):
        yield "  ".join([label.ljust(first), *map(str.rjust, numbers, widths), mark]).rstrip()
    if artefacts:
        yield ""
        yield from (f"[{number}] {text}" for number, text in enumerate(artefacts, 1))


def _mark(row: PassRow, artefacts: list[str]) -> str:
    if row["artefact"]:
        return f"[{artefacts.index(row['artefact']) + 1}]"
    rises = ", ".join(f"{file} +{rise}" for file, rise in row["raised_most"].items())
    return f"<- largest rise: {rises}" if rises else ""


def ending(end: dict[str, Any]) -> Iterator[str]:
    figures = [f"occupancy {end['occupancy']}"]
    if end["scratch_bytes"] is not None:
        figures.append(f"{end['scratch_bytes']} B scratch")
    yield ""
    yield f"At the end, as {end['by']} counts: {', '.join(figures)}"
    if end["by"] == "mir-ls":
        yield "  llc gave no totals, so these leave out callees."
    for file in end["files"]:
        yield f"  {file['name']}: {file['used']} used, {file['peak']} live at the peak"
        for part in file["gap"]:
            yield f"    {part['registers']:>+4} {part['cause']}: {part['meaning']}"
