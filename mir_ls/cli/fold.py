"""`mir-ls fold`"""

import argparse
import json
from pathlib import Path

from mir_analysis.folds.engine import RULES
from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.folding.actions import fold_function
from mir_analysis.snapshot import Document
from mir_analysis.text import Unreadable
from mir_ls.cli.inputs import UNREADABLE, Output, for_each_file
from mir_ls.cli.messages import complain, complaint, obstacles
from mir_ls.cli.rewriting import diff, edited, open_output
from mir_ls.cli.saving import save


def run(options: argparse.Namespace) -> int:
    wrong = [
        f"there is no rule `{r}`; there are {', '.join(RULES)}"
        for r in options.rule
        if r not in RULES
    ]
    if options.in_place and "-" in options.files:
        wrong.append("--in-place cannot change standard input")
    if wrong:
        complain("fold", wrong[0])
        return UNREADABLE
    options.shown = open_output()
    return for_each_file(options, _report)


def _report(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    results = [fold_function(document, unit, options.rule or [*RULES]) for unit in document.units]
    old = options.text
    new = edited(old, (edit for result in results for edit in result.edits))
    stderr = obstacles(name, document, found, colour=options.colour_stderr) + "".join(
        complaint(name, f"{result.name} is left as it is: {result.skipped}")
        for result in results
        if result.skipped
    )
    if options.in_place and new != old:
        try:
            save(Path(name), new, expected=old)
        except OSError as error:
            raise Unreadable(f"not changed: {error.strerror}") from error
    if options.format == "json":
        functions = [{"name": r.name, "folds": r.count_, "skipped": r.skipped} for r in results]
        return Output(
            json.dumps({"file": name, "text": new, "functions": functions}) + "\n", stderr
        )
    text = diff(name, old, new) if options.diff else "" if options.in_place else new
    return Output(options.shown(text), stderr)
