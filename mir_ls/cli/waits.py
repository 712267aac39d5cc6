"""`mir-ls waits`"""

import argparse
import json
from collections.abc import Iterable

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.waits.report import function_waits
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_ls.cli.inputs import FAILED, UNREADABLE, Output, exit_status, report_files
from mir_ls.cli.llc_option import prepare_llc
from mir_ls.cli.messages import complain, complaint, obstacles, render
from mir_ls.llvm.hazards import NEEDS, has_hazard_passes, hazard_calls, hazards, lacks_cpu
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.process import Failure

#: Counts a function whose waits or hazards were checked.
_CHECKED = "checked"


def run(options: argparse.Namespace) -> int:
    if options.llc and not prepare_llc(options):
        return UNREADABLE
    counts = report_files(options, _report)
    if counts[_CHECKED] or counts[FAILED]:
        return exit_status(counts)
    complain("nothing was checked: waits needs finished AMDGPU code, and its CPU")
    return exit_status(counts) or UNREADABLE


def _report(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    stderr = obstacles(name, document, found, colour=options.colour_stderr)
    functions = []
    shown: list[Diagnostic] = []
    from_llc: list[Diagnostic] = []
    counts: list[str] = []
    if options.llc:
        if lacks_cpu(document):
            stderr += complaint(name, "most hazards depend on the CPU: name one with --mcpu")
        try:
            from_llc = _hazards(document, options)
        except Failure as failure:
            stderr += complaint(name, f"hazards are not checked: {failure}")
            counts.append(FAILED)
    for unit in document.units:
        waits = function_waits(document, unit)
        own_hazards = [each for each in from_llc if document.unit_at(each.range.start.line) is unit]
        if options.llc and not has_hazard_passes(unit):
            stderr += complaint(name, f"{unit.name}: hazards are not checked: {NEEDS}")
        if waits.not_applicable:
            stderr += complaint(name, f"{unit.name}: waits are not checked: {waits.not_applicable}")
        if not waits.not_applicable or (options.llc and has_hazard_passes(unit)):
            counts.append(_CHECKED)
        shown += (*waits.missing, *waits.barriers, *own_hazards)
        functions.append(
            {
                "name": waits.name,
                "not_applicable": waits.not_applicable,
                "missing": _entries(waits.missing),
                "barriers": _entries(waits.barriers),
                "hazards": _entries(own_hazards),
            }
        )
    if options.format == "json":
        stdout = json.dumps({"file": name, "functions": functions}) + "\n"
    else:
        shown.sort(key=lambda entry: entry.range)
        stdout = render(name, document.lines, shown, colour=options.colour_stdout)
    # Any entry makes the exit status 1, as an error does.
    counts += [Severity.ERROR] * len(shown)
    return Output(stdout, stderr, tuple(counts))


def _hazards(document: Document, options: argparse.Namespace) -> list[Diagnostic]:
    llc, calls = find_llc(options.llc_path, document.release), hazard_calls(document)
    try:
        return hazards(document, calls, [call.prints(llc, options.time_limit) for call in calls])
    except Failure as failure:
        raise llc.explained(failure, document.release) from None


def _entries(found: Iterable[Diagnostic]) -> list[dict[str, object]]:
    return [{"line": entry.range.start.line + 1, "message": entry.message} for entry in found]
