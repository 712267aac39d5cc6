"""`mir-ls compare`"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from mir_analysis.comparison.verdicts import Verdict
from mir_analysis.faults import internal_error
from mir_analysis.ide.comparing.results import ComparedFunction
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_analysis.text import BOM, Unreadable
from mir_analysis.words import counted
from mir_ls.cli.inputs import DONE, HAS_ERRORS, UNREADABLE, document_options
from mir_ls.cli.messages import as_text, complain, render
from mir_ls.cli.quoting import as_typed
from mir_ls.cli.saving import would_overwrite, write_output
from mir_ls.cli.sources import source
from mir_ls.cli.terminal import Progress, wants_colour
from mir_ls.launches import needing_numpy, parsed_launch

_MOST_BLOCKS_NAMED = 8
_TARGET_FLAGS = ("mtriple", "mcpu", "mattr", "run", "tables", "llvm_release")


def run(options: argparse.Namespace) -> int:
    # A wave's arrays are too small for threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _check_call(options)
        before, after = _document(options.before, options), _document(options.after, options)
        with needing_numpy():
            functions = list(_compared(before, after, options))
        errors = ""
        if any(each.verdict is Verdict.UNKNOWN for each in functions):
            errors = _errors(options.before, before) + _errors(options.after, after)
            print(errors, end="", file=sys.stderr, flush=True)
        if options.format == "json":
            entries = [_as_json(each) for each in functions]
            files = {"before": options.before, "after": options.after}
            print(json.dumps({**files, "functions": entries}), flush=True)
        differing = next((each for each in functions if each.verdict is Verdict.DIFFERS), None)
        if differing and options.save_input:
            _save_input(differing, options.save_input)
    except Unreadable as error:
        complain(error)
        return UNREADABLE
    if differing and options.format == "text":
        print(as_text(["", *_next_steps(differing, options)]), end="")
    return HAS_ERRORS if differing or errors else DONE


def _check_call(options: argparse.Namespace) -> None:
    inputs = [name for name in (options.before, options.after, options.input) if name]
    if inputs.count("-") > 1:
        raise Unreadable("only one input can be standard input")
    for name in inputs:
        if options.save_input and would_overwrite(options.save_input, name):
            raise Unreadable(f"{name}: --save-input would overwrite it; give another file")


def _document(name: str, options: argparse.Namespace) -> Document:
    try:
        document = Document(source(name).read().removeprefix(BOM), document_options(options))
    except Unreadable as error:
        raise Unreadable(f"{name}: {error}") from None
    names = [unit.name for unit in document.units if unit.name] if document.is_mir else []
    if not names:
        raise Unreadable(f"{name}: no machine function to compare")
    if options.function is not None and options.function not in names:
        raise Unreadable(f"{name}: no machine function named {options.function}")
    if options.run and options.run > (calls := len(document.run_lines)):
        raise Unreadable(f"{name}: no llc RUN line {options.run} for --run: the file has {calls}")
    return document


def _errors(name: str, document: Document) -> str:
    found = [each for each in diagnostics(document) if each.severity is Severity.ERROR]
    return render(name, document.lines, found, colour=wants_colour(sys.stderr))


def _compared(
    before: Document, after: Document, options: argparse.Namespace
) -> Iterator[ComparedFunction]:
    """As text, each function is printed as soon as it is done."""
    from mir_analysis.ide.comparing.report import compare_named, function_names

    given = options.input
    launch = None if given is None else parsed_launch(Path(given), source(given).read)
    names = [options.function] if options.function else function_names(before, after)
    progress = Progress(len(names), "functions")
    for done, name in enumerate(names):
        progress.show(done)
        try:
            function = compare_named(before, after, name, launch)
        except (MemoryError, ModuleNotFoundError):
            raise
        except Exception as error:
            raise Unreadable(f"{options.after}: {name}: {internal_error(error)}") from None
        finally:
            progress.erase()
        if options.format == "text":
            print(as_text(_lines(function, before, after, options)), end="", flush=True)
        yield function


def _lines(
    function: ComparedFunction, before: Document, after: Document, options: argparse.Namespace
) -> Iterator[str]:
    from mir_analysis.ide.comparing.listing import input_lines

    def quoted(document: Document, line: int) -> str:
        return f"{line + 1:>5} | {document.lines[line].strip()}"

    yield f"{function.name}: {function.verdict}: {function.reason}"
    if function.line is None or function.input is None:
        if (blocks := function.unreached_blocks) and blocks[0] not in function.reason:
            more = ", …" if len(blocks) > _MOST_BLOCKS_NAMED else ""
            names = ", ".join(blocks[:_MOST_BLOCKS_NAMED])
            yield f"  no input reached {counted(len(blocks), 'block')}: {names}{more}"
        return
    value = function.value
    yield f"{options.after}:{function.line + 1}: {value or 'it first goes wrong here'}"
    yield quoted(after, function.line)
    if value and value.before_line is not None:
        yield f"{options.before}:{value.before_line + 1}: note: it was computed here"
        yield quoted(before, value.before_line)
    yield from input_lines(function.input)


def _next_steps(function: ComparedFunction, options: argparse.Namespace) -> Iterator[str]:
    launch = options.save_input or options.input
    if launch is None:
        yield "To run or debug with this input, save it with --save-input FILE."
        return
    target = [
        f"--{flag.replace('_', '-')}={value}"
        for flag in _TARGET_FLAGS
        if (value := getattr(options, flag)) is not None
    ]
    call = [options.after, "--function", function.name, "--input", str(launch), *target]
    about = {"program": options.after, "function": function.name, "input": str(launch)}
    yield f"The input of {function.name} is in {launch}. To see each instruction's result:"
    yield f"  mir-ls run --trace {as_typed(*call)}"
    yield "To step through it, start this debug configuration in your editor:"
    yield "  " + json.dumps({"type": "mir-ls", "request": "launch", "mode": "values", **about})


def _save_input(function: ComparedFunction, path: Path) -> None:
    from mir_analysis.ide.running.launch_file import launch_json

    assert function.input is not None
    entries = launch_json(function.input).items()
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in entries)
    write_output(path, f"{{\n{lines}\n}}\n")


def _as_json(function: ComparedFunction) -> dict[str, object]:
    from mir_analysis.ide.running.launch_file import launch_json

    value = function.value
    return {
        "name": function.name,
        "verdict": function.verdict,
        "reason": function.reason,
        "inputs_tried": function.inputs_tried,
        "unreached_blocks": function.unreached_blocks,
        "line": _from_one(function.line),
        "value": value
        and {
            "register": value.register,
            "lane": value.lane,
            "before": value.before,
            "after": value.after,
            "before_line": _from_one(value.before_line),
        },
        "input": function.input and launch_json(function.input),
    }


def _from_one(line: int | None) -> int | None:
    return None if line is None else line + 1
