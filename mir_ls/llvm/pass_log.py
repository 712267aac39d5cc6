"""Splits what llc prints under `-print-changed -debug-pass=Executions` into passes.

Guarded by tests/dap/test_failures.py.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.dump.marks import HEADING, REPORT
from mir_analysis.ide.debugging.timeline.passes import Pass

_HEADER = "*** IR Dump After "
_UNCHANGED = (" omitted because no change", " filtered out")
_TITLE = re.compile(r"(.*) \(([\w.-]+)\)")
_EXECUTING = re.compile(r"Executing Pass '(.{1,200}?)' on (\w+) '(.*)'\.\.\.")
_STACK_ENTRY = re.compile(r"Running pass '(.{1,200}?)' on function '@\"?(.*?)\"?'$", re.MULTILINE)
_TRACE = re.compile(r"^(?:\[[^\]\n]{1,40}\] 0x|Pass Arguments: ).*\n?", re.MULTILINE)
# llc lists its whole pipeline before it runs the first pass.
_PIPELINE = re.compile(r"^Pass Arguments: .*?^(?=\[[^\]\n]{1,40}\] 0x)", re.MULTILINE | re.DOTALL)
_CRASH_REPORT = re.compile(r"^(?:PLEASE submit a bug report|Stack dump)", re.MULTILINE)
_ERROR = re.compile(r"^(?:.{0,200}: )?error: ", re.MULTILINE)
_WARNING = re.compile(r"^.{0,300}?(?:warning: |\(ignoring ).{0,300}", re.MULTILINE)
_BANNER = re.compile(r"^# After (.*)$", re.MULTILINE)
_MOST_CHARACTERS = 2000


class Running(NamedTuple):
    """The pass that llc is in. `function` is None for a pass on the whole module."""

    title: str
    function: str | None


def passes(log: str, function: str) -> Iterator[Pass]:
    """The passes that ran on the function to their end, each with what it printed."""
    first, *parts = ("\n" + log.replace("\r\n", "\n")).split("\n" + _HEADER)
    printed = first
    for part in parts:
        header, _, rest = part.partition("\n")
        header = header.removesuffix(" ***")
        is_change = not header.endswith(_UNCHANGED)
        for ending in _UNCHANGED:
            header = header.removesuffix(ending)
        dump = first_dump(rest, function) if is_change else None
        if header.endswith(f" on {function}") and (dump or not is_change):
            title = header.removesuffix(f" on {function}")
            named = _TITLE.fullmatch(title)
            name, title = (named[2], named[1]) if named else (title, title)
            # What comes before the pass starts was printed by other passes.
            remarks = messages(
                printed[max(0, printed.rfind("Executing Pass '")) :], skip_first=True
            )
            yield Pass(name, title, dump, remarks, remarks if _ERROR.search(remarks) else None)
        printed = rest[len(dump or "") :]


def ignores_print_changed(log: str) -> bool:
    """llc 14 takes the flag, and applies it to no pass of the code generator."""
    return "' on Function '" in log and _HEADER not in log


def is_of_new_manager(log: str) -> bool:
    """Under `-print-changed`, only the new pass manager starts with the whole module."""
    return "*** IR Dump At Start ***" in log and "Executing Pass '" not in log


def first_dump(text: str, function: str) -> str | None:
    last_line = f"# End machine code for function {function}."
    start = text.find(f"{HEADING}{function}:")
    end = text.find(last_line, max(0, start))
    return text[start : end + len(last_line)] + "\n" if 0 <= start < end else None


def messages(text: str, *, skip_first: bool = False) -> str:
    """What llc says in a part of its log, without traces and dumps, and shortened."""
    if skip_first and text.startswith("Executing Pass '"):
        text = text.partition("\n")[2]
    text = _PIPELINE.sub("", _CRASH_REPORT.split(text, maxsplit=1)[0])
    text = _TRACE.sub("", text[max(0, text.find(REPORT)) :]).strip()
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + " …"


def warnings(log: str) -> list[str]:
    """The warnings that llc gave before the first pass, such as for an unknown CPU."""
    return list(dict.fromkeys(_WARNING.findall(log.partition("Executing Pass '")[0])))[:10]


def last_words(log: str) -> str:
    """The last line before a crash report, such as a failed assertion, unless it ends a dump."""
    line = _CRASH_REPORT.split(log, maxsplit=1)[0].strip().rpartition("\n")[2]
    return "" if line.startswith("# End machine code") else line


def tail(log: str) -> str:
    """What follows the last pass that ran to its end."""
    start = ("\n" + log).rfind("\n" + _HEADER)
    if start < 0:
        return log
    header, _, rest = log[start:].partition("\n")
    if header.rstrip().removesuffix(" ***").endswith(_UNCHANGED):
        return rest
    return rest.partition("# End machine code for function ")[2].partition("\n")[2]


def running(ending: str) -> Running | None:
    """The pass that llc was in, given the tail of its log."""
    if entries := _STACK_ENTRY.findall(ending):
        return Running(*entries[-1])
    if entries := _EXECUTING.findall(ending):
        title, kind, name = entries[-1]
        return Running(title, name if kind == "Function" else None)
    return None


def is_rejection(ending: str, function: str) -> bool:
    """Whether the verifier ended the run, over this function."""
    return REPORT in ending and first_dump(ending, function) is not None


def blamed(ending: str) -> str | None:
    """The title of the pass after which the verifier says that it ran."""
    banner = _BANNER.search(ending)
    return banner[1].strip() if banner else None
