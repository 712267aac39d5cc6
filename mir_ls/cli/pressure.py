"""`mir-ls pressure`"""

import argparse
import json
import sys

from mir_analysis.flow.pressure import Tracker
from mir_analysis.flow.summary import Lanes
from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.hints import pressure_hints
from mir_analysis.ide.pressure_report import (
    BlockPressure,
    block_pressures,
    has_llc_listing,
    llc_listing,
    summary,
)
from mir_analysis.ir.lanes import hex_mask
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_analysis.text import has_content
from mir_ls.cli.inputs import complain, for_each_file
from mir_ls.cli.messages import printable, render


def run(options: argparse.Namespace) -> int:
    show = {"text": _print_text, "json": _print_json, "llc": _print_llc}[options.format]

    def report(name: str, document: Document, found: list[Diagnostic]) -> None:
        for entry in found:
            if entry.severity is Severity.ERROR or entry.function is None:
                print(render(name, document.lines, entry), file=sys.stderr)
        if not document.units:
            complain(name, "no machine function to report on")
        show(name, document, Tracker(options.tracker))

    return for_each_file(options, report)


def _print_text(name: str, document: Document, tracker: Tracker) -> None:
    for unit in document.units:
        print(printable(f"{name}: {summary(unit, tracker)}"))
        first = unit.section.body_line
        rows = [
            first + row for row, text in enumerate(unit.section.body.texts) if has_content(text)
        ]
        hints = pressure_hints(document, first, rows[-1], tracker) if rows else []
        labels = {hint.position.line: hint.label for hint in hints}
        width = max(map(len, labels.values()), default=0)
        for line in rows:
            label = labels.get(line, "")
            print(printable(f"{line + 1:>5}  {label:<{width}} |{document.lines[line].rstrip()}"))
        print()


def _print_json(name: str, document: Document, tracker: Tracker) -> None:
    functions = [
        {"name": unit.name, "blocks": [_block(block) for block in block_pressures(unit, tracker)]}
        for unit in document.units
    ]
    print(json.dumps({"file": name, "functions": functions}))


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


def _print_llc(name: str, document: Document, tracker: Tracker) -> None:
    for unit in document.units:
        if has_llc_listing(unit):
            print("\n".join(map(printable, llc_listing(unit, tracker))))
        else:
            complain(name, printable(f"{unit.name}: llc prints pressure for amdgcn only"))
