"""`mir-ls passes --values`"""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from mir_analysis.comparison.verdicts import Verdict
from mir_analysis.faults import internal_error
from mir_analysis.ide.debugging.timeline.steps import Timeline
from mir_analysis.ide.debugging.timeline.wrong_value import GuiltyStep, ValueCheck
from mir_analysis.ide.running.launch_file import launch_json
from mir_analysis.text import Unreadable
from mir_ls.cli.inputs import (
    DONE,
    FAILED,
    HAS_ERRORS,
    UNREADABLE,
    Output,
    document_options,
    outputs_of_workers,
    print_outputs,
    worker_count,
)
from mir_ls.cli.messages import as_text, complain, complaint
from mir_ls.cli.pass_table import timeline_json
from mir_ls.cli.sources import Source, source, sources
from mir_ls.launches import parsed_launch
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.miscompiles import ValueSearch, checked_functions
from mir_ls.llvm.process import Failure
from mir_ls.reading import reason

_UNCHECKED = "unchecked"
_DIFF_LINES = 60
_VALUE_KEYS = ("register", "lane", "before", "after")


def run(options: argparse.Namespace) -> int:
    is_folder = options.file != "-" and os.path.isdir(options.file)  # noqa: PTH112
    try:
        given = options.input
        launch = None if given is None else parsed_launch(Path(given), source(given).read)
        if is_folder and not options.model:
            # Without llc, each file would say so.
            find_llc(options.llc_path)
    except (Unreadable, Failure) as error:
        complain(error)
        return UNREADABLE
    search = ValueSearch(
        document_options(options),
        not options.model and (options.llc_path or True),
        options.llc_arg,
        options.time_limit,
        options.function,
        launch,
        stays_in_run_line=is_folder,
    )
    if is_folder:
        counts = _check_folder(options, search)
    else:
        files = [source(options.file)]
        counts = print_outputs((_check_file(options, search, file) for file in files), 1)
    if counts[FAILED] or (counts[_UNCHECKED] and not is_folder):
        return UNREADABLE
    return HAS_ERRORS if counts[Verdict.DIFFERS] else DONE


def _check_folder(options: argparse.Namespace, search: ValueSearch) -> Counter[str]:
    files = list(sources([options.file], with_ir=True))
    workers = min(worker_count(options.jobs), len(files))
    outputs = outputs_of_workers(partial(_check_file, options, search), files, workers)
    counts = print_outputs(outputs, len(files))
    verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict)
    missed = counts[_UNCHECKED] + counts[FAILED]
    print(f"files: {len(files) - missed} of {len(files)}; functions: {verdicts}", file=sys.stderr)
    return counts


def _check_file(options: argparse.Namespace, search: ValueSearch, file: Source) -> Output:
    try:
        return _report(options, search, file)
    except Failure as error:
        why, count = str(error).partition("\n")[0], _UNCHECKED
    except Unreadable as error:
        why, count = str(error), FAILED
    except OSError as error:
        why, count = f"{error.filename}: {reason(error)}", FAILED
    except Exception as error:
        why, count = internal_error(error), FAILED
    return Output(stderr=complaint(file.name, why), counts=(count,))


def _report(options: argparse.Namespace, search: ValueSearch, file: Source) -> Output:
    """The file's JSON has the passes of its first function that differs, or else of its first."""
    checks: list[ValueCheck] = []
    shown: Timeline | None = None
    guilty: GuiltyStep | None = None
    for check, timeline in checked_functions(file.name, file.read(), search):
        checks.append(check)
        if shown is None or (check.guilty and not guilty):
            shown, guilty = timeline, check.guilty
    if options.save and guilty:
        _save(options, file.name, guilty)
    counts = tuple(check.verdict for check in checks)
    if options.format == "text":
        is_brief = search.stays_in_run_line
        wanted = [check for check in checks if not is_brief or check.verdict is not Verdict.SAME]
        lines = [line for check in wanted for line in _lines(file.name, check)]
        return Output(as_text(lines) if lines else "", counts=counts)
    assert shown is not None
    entry = {
        "file": file.name,
        **timeline_json(shown, everything=options.all),
        "guilty": guilty.name if guilty else None,
        "functions": [_as_json(check) for check in checks],
    }
    return Output(json.dumps(entry) + "\n", counts=counts)


def _save(options: argparse.Namespace, name: str, guilty: GuiltyStep) -> None:
    """Each file has its launch beside it, where `mir-ls run` and the debugger look for one."""
    path = Path("stdin" if name == "-" else name)
    inside = Path(path.name) if name == options.file else path.relative_to(options.file)
    for side, text in ("before", guilty.before), ("after", guilty.after):
        saved = options.save / inside.with_suffix(f".{side}.mir")
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(text.encode())
        launch = json.dumps(launch_json(guilty.launch)) + "\n"
        Path(f"{saved}.launch.json").write_bytes(launch.encode())


def _as_json(check: ValueCheck) -> dict[str, object]:
    entry: dict[str, object] = {
        "name": check.function,
        "verdict": check.verdict,
        "reason": check.reason,
        "compared": check.compared,
        "skipped": [{"label": label, "reason": why} for label, why in check.skipped],
        "guilty": None,
    }
    if guilty := check.guilty:
        value = guilty.difference.value
        entry |= {
            "guilty": guilty.name,
            "label": guilty.label,
            "suspects": guilty.suspects,
            "instruction": guilty.instruction,
            "value": value and {key: getattr(value, key) for key in _VALUE_KEYS},
            "input": launch_json(guilty.launch),
            "diff": guilty.diff,
        }
    return entry


def _lines(name: str, check: ValueCheck) -> Iterator[str]:
    guilty, place = check.guilty, f"{name}: {check.function}"
    if guilty:
        yield f"{place}: differs after {guilty.label}"
    elif check.verdict is Verdict.SAME and check.compared:
        yield f"{place}: same from {' to '.join(check.compared)}: {check.reason}"
    else:
        yield f"{place}: {check.verdict}: {check.reason}"
    yield from (f"  skipped {label}: {why}" for label, why in check.skipped)
    if guilty is None:
        return
    yield from (f"  {sentence}" for sentence in guilty.sentences)
    yield ""
    yield from _shortened(guilty.diff, guilty.instruction)


def _shortened(diff: Sequence[str], instruction: str | None) -> Iterator[str]:
    """A long diff is cut down to the lines around the instruction."""
    heading, hunks = diff[:2], diff[2:]
    places = (
        n for n, line in enumerate(hunks) if line[0] != "-" and line[1:].strip() == instruction
    )
    start = max(0, min(next(places, 0) - _DIFF_LINES // 2, len(hunks) - _DIFF_LINES))
    yield from heading
    yield from hunks[start : start + _DIFF_LINES]
    if len(hunks) > _DIFF_LINES:
        yield f"… {_DIFF_LINES} of the diff's {len(hunks):,} lines; --save keeps both versions"
