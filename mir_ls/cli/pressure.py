"""`mir-ls pressure`"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict

from mir_analysis.flow.pressure import Tracker
from mir_analysis.flow.summary import Lanes
from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.ide.pressure.report import (
    BlockPressure,
    block_pressures,
    file_pressures,
    summary,
)
from mir_analysis.ide.source.groups import ValueGroup, live_at_peaks
from mir_analysis.ide.source.summary import main_file
from mir_analysis.ir.lanes import hex_mask
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.text import has_content
from mir_analysis.unit import Unit
from mir_ls.cli.inputs import Output, for_each_file
from mir_ls.cli.messages import as_text, complaint, obstacles


def run(options: argparse.Namespace) -> int:
    return for_each_file(options, _report)


def _report(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    show = {"text": _text, "json": _json, "llc": _llc}[options.format]
    stdout, stderr, *_ = show(name, document, Tracker(options.tracker))
    return Output(stdout, obstacles(name, document, found, colour=options.colour_stderr) + stderr)


def _text(name: str, document: Document, tracker: Tracker) -> Output:
    return Output(as_text(_listing(name, document, tracker)))


def _listing(name: str, document: Document, tracker: Tracker) -> Iterator[str]:
    for unit in document.units:
        yield f"{name}: {summary(unit, tracker)}"
        first = unit.section.body_line
        rows = [
            first + row for row, text in enumerate(unit.section.body.texts) if has_content(text)
        ]
        hints = pressure_hints(document, first, rows[-1], tracker) if rows else []
        labels = {hint.position.line: hint.label for hint in hints}
        width = max(map(len, labels.values()), default=0)
        for line in rows:
            label = labels.get(line, "")
            yield f"{line + 1:>5}  {label:<{width}} |{document.lines[line].rstrip()}"
        yield ""


def _json(name: str, document: Document, tracker: Tracker) -> Output:
    functions = [
        {
            "name": unit.name,
            "limits": unit.pressure.model.as_in_llvm().limits,
            "files": [asdict(file) for file in file_pressures(unit, tracker)],
            **_peaks(document, unit, tracker),
            "blocks": [_block(block) for block in block_pressures(unit, tracker)],
        }
        for unit in document.units
    ]
    return Output(json.dumps({"file": name, "functions": functions}) + "\n")


def _peaks(document: Document, unit: Unit, tracker: Tracker) -> dict[str, object]:
    by_file = {
        live.file.lower(): [_group(group) for group in live.groups]
        for live in live_at_peaks(document, unit, tracker)
    }
    return {"at_peak": by_file.get((main_file(unit) or "").lower(), []), "at_peak_by_file": by_file}


def _group(group: ValueGroup) -> dict[str, object]:
    return {
        "variable": group.variable,
        "source_file": group.place.file.name if group.place else None,
        "source_line": group.place.line if group.place else None,
        "source_text": group.text or None,
        "kind": group.kind.name.lower(),
        "registers": group.registers,
        "count": group.count,
    }


def _block(block: BlockPressure) -> dict[str, object]:
    return {
        "name": block.name,
        "live_in": _masks(block.live_in),
        "live_out": _masks(block.live_out),
        "live_through": _masks(block.live_through),
        "instructions": [
            {"line": row.line + 1, "before": row.before, "at": row.at} for row in block.instructions
        ],
    }


def _masks(lanes: Lanes) -> dict[str, str]:
    return {name: hex_mask(mask) for name, mask in lanes.items()}


def _llc(name: str, document: Document, tracker: Tracker) -> Output:
    listings, refusals = [], []
    for unit in document.units:
        if lines := backend_of(unit.context.target).pressure_listing(unit.pressure, tracker):
            listings.append(as_text(lines))
        else:
            refusals.append(complaint(name, f"{unit.name}: llc prints pressure for amdgcn only"))
    return Output("".join(listings), "".join(refusals))
