"""The text and the flags that llc is given. They are plain values, so any thread may run them.

Guarded by tests/lsp/test_llc.py.
"""

import re
import shlex
from dataclasses import replace
from typing import NamedTuple

from mir_analysis.ide.dumps.repair import repair
from mir_analysis.ide.edits import edited_lines
from mir_analysis.snapshot import Document
from mir_analysis.syntax.triton import dag_lines
from mir_analysis.unit import Unit
from mir_ls.llvm.arguments import TARGET_OPTIONS, safe_arguments, written_arguments
from mir_ls.llvm.llc import target_flags

_GLOBAL = re.compile(r'@(?:"([^"]*+)"|([-\w$.]++))')
_DEFINE = re.compile(
    r"^(\s*+define) (?:(?:private|internal|external|available_externally|(?:linkonce|weak)"
    r"(?:_odr)?) )?"
)
_COMDAT = re.compile(r" comdat\b(?:\([^()]*+\))?")
# What chooses the target, the passes or the output, or needs an llc built with assertions.
_NOT_TUNING = re.compile(
    rf"--?(?:{'|'.join(TARGET_OPTIONS)}|x|run-pass|passes|enable-new-pm|filetype|debug"
    r"|debug-only|debug-pass|stats|(?:start|stop)-(?:before|after)|print-[\w-]*)(?:=.*)?"
)


class LlcCall(NamedTuple):
    """llc's arguments, and the text for its standard input."""

    arguments: list[str]
    text: str


def separate_files(document: Document) -> list[Document]:
    """The document, or each part of a `split-file` test alone. Every line keeps its number."""
    units = {unit.section.file: unit for unit in document.units}
    return [alone(document, unit)[0] for unit in units.values()]


def alone(document: Document, unit: Unit) -> tuple[Document, Unit]:
    """The file that llc would be given for this function, and the function in it."""
    files, file, run_line = document.files, unit.section.file, unit.context.run_line
    if file.name is None:
        return document, unit
    end = next((later.line for later in files if later.line > file.line), None)
    call = shlex.join(["llc", *written_arguments(run_line)]) if run_line else ""
    lines = [*[""] * file.line, f"# RUN: {call}", *document.lines[file.line + 1 : end]]
    part = Document("\n".join(lines), replace(document.options, run=None))
    return part, part.units[document.units_beside(file.line).index(unit)]


def compilable(document: Document, unit: Unit) -> tuple[Document, Unit]:
    """As `alone`, and with a dump of Triton's repaired so that llc loads it."""
    document, unit = alone(document, unit)
    fix = repair(document) if document.dag_headings else None
    if fix is None:
        return document, unit
    repaired = Document("\n".join(edited_lines(document, fix.edits)), document.options)
    return repaired, repaired.units[document.units.index(unit)]


def whole_text(document: Document) -> str:
    """The text without Triton's scheduling DAG, which is not MIR. Lines keep their numbers."""
    lines = list(document.lines)
    for heading in document.dag_headings:
        rows = dag_lines(document.lines, heading)
        lines[rows.start : rows.stop] = [""] * len(rows)
    return _joined(lines)


def _joined(lines: list[str]) -> str:
    """llc takes a last `...` for a key unless a line break follows."""
    return "\n".join([*lines, ""] if lines[-1] else lines)


def text_for(document: Document, *wanted: Unit) -> str:
    """The file with only these functions and those that they name. Every line keeps its number."""
    units, lines = document.units, list(document.lines)
    needed = _with_callees(document, wanted)
    ends = [later.section.line for later in units[1:]] + [len(lines)]
    for other, end in zip(units, ends, strict=True):
        if other not in needed:
            lines[other.section.line : end] = [""] * (end - other.section.line)
    names = {each.name for each in needed}
    for number, line in enumerate(lines[: units[0].section.line]):
        if _DEFINE.match(line) and names.isdisjoint(_globals(line)[:1]):
            # llc would make an empty machine function of it. It skips those with this linkage.
            lines[number] = _COMDAT.sub("", _DEFINE.sub(r"\1 available_externally ", line))
    return _joined(lines)


def _with_callees(document: Document, wanted: tuple[Unit, ...]) -> list[Unit]:
    others = {other.name: other for other in document.units if other not in wanted}
    needed = list(wanted)
    for each in needed:
        names = _globals("\n".join([*each.section.fields.values(), *each.section.body.texts]))
        needed += [others.pop(name) for name in names if name in others]
    return needed


def _globals(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _GLOBAL.findall(text)]


def compile_flags(document: Document) -> list[str]:
    """The target's flags and the active RUN line's tuning flags. Only for a run on request."""
    words = written_arguments(document.run_line)
    tuning = [flag for flag in safe_arguments(words)[0] if not _NOT_TUNING.fullmatch(flag)]
    return list(dict.fromkeys([*target_flags(document), *tuning]))
