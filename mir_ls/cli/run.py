"""`mir-ls run`"""

import argparse
import json
import os
import sys
from pathlib import Path

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.running.lanes import LaneValues
from mir_analysis.ide.running.listing import outcome_text, result_lines, trace_lines
from mir_analysis.ide.running.results import OperandValue, RunResult
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_analysis.text import Unreadable
from mir_analysis.unit import Unit
from mir_ls.cli.inputs import UNREADABLE, Output, for_each_file
from mir_ls.cli.messages import as_text, complaint
from mir_ls.cli.sources import source
from mir_ls.launches import launch_beside, needing_numpy, parsed_launch


def run(options: argparse.Namespace) -> int:
    # A wave's arrays are too small for threads, and each core may have a worker already.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options.launch = None
    try:
        with needing_numpy():
            import mir_analysis.ide.running.run  # noqa: F401

            if options.input is not None:
                options.launch = parsed_launch(Path(options.input), source(options.input).read)
    except Unreadable as error:
        print(as_text([f"mir-ls: {error}"]), end="", file=sys.stderr)
        return UNREADABLE
    # Code that the verifier refuses can still be run, and is often why one runs it.
    return for_each_file(options, _report, diagnose=False)


def _report(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    from mir_analysis.ide.running.run import run_function

    unit = _chosen_unit(document, options.function)
    if unit is None:
        wanted = "to run" if options.function is None else f"named {options.function}"
        return Output(stderr=complaint(name, f"no machine function {wanted}"), counts=("failed",))
    with needing_numpy():
        launch = options.launch or launch_beside(None if name == "-" else Path(name))
        result = run_function(document, unit, launch, trace=options.trace)
    counts = () if result.line is None else (Severity.ERROR,)
    if options.format == "json":
        return Output(json.dumps(_as_json(name, result, options.trace)) + "\n", counts=counts)
    lines = list(trace_lines(result, document.lines))
    if result.line is None:
        lines.append(f"{name}: {result.function}: {outcome_text(result)}")
    else:
        lines.append(f"{name}:{result.line + 1}: {result.function}: {outcome_text(result)}")
        lines.append(f"{result.line + 1:>5} | {document.lines[result.line].strip()}")
    return Output(as_text([*lines, *result_lines(result)]), counts=counts)


def _chosen_unit(document: Document, name: str | None) -> Unit | None:
    from mir_analysis.ide.running.start import default_unit

    if name is None:
        return default_unit(document)
    return next((unit for unit in document.units if unit.name == name), None)


def _as_json(name: str, result: RunResult, has_trace: bool) -> dict[str, object]:
    from mir_analysis.ide.running.launch_file import argument_json, hex_text

    entry: dict[str, object] = {
        "file": name,
        "function": result.function,
        "status": result.status,
        "message": result.message or None,
        "line": None if result.line is None else result.line + 1,
        "steps": result.steps,
        "args": [argument_json(argument) for argument in result.args],
        "memory": [
            {
                "address": hex(each.address),
                "variable": each.variable,
                "bytes": hex_text(each.data, each.undefined),
            }
            for each in result.memory
        ],
        "returned": _registers(result.returned),
    }
    if has_trace:
        entry["trace"] = [
            {
                "line": step.line + 1,
                "group": step.group,
                "wave": step.wave,
                "exec": hex(step.active),
                "results": _registers(step.results),
            }
            for step in result.trace
        ]
    return entry


def _registers(operands: tuple[OperandValue, ...]) -> dict[str, list[str]]:
    return {operand.register: _lanes(operand.values) for operand in operands}


def _lanes(values: LaneValues) -> list[str]:
    """The bytes of each lane, in memory order."""
    from mir_analysis.ide.running.launch_file import hex_text

    size = (values.width + 7) // 8
    return [
        hex_text(bits.to_bytes(size, "little"), undefined.to_bytes(size, "little"))
        for bits, undefined in zip(values.bits, values.undefined, strict=True)
    ]
