"""`mir-ls extract`: llc must load each function's own file, and allocate it as in the original."""

import re
import statistics
from collections.abc import Sequence

from conformance import llc
from conformance.corpus import Case, Tally, in_parallel
from mir_analysis.ide.extraction.extract import extract as extract_function
from mir_analysis.snapshot import Document
from mir_analysis.text import Unreadable

_MOST_LINES = 40
# With the rewriter, the instructions also show which register each value was given.
_GREEDY = ("-run-pass=greedy,virtregrewriter", "-o", "-")
_FROM_IR = re.compile(
    r" :: \(.*\)|,? debug-(?:location|instr-number) .*?(?= \{$|$)"
    r"|(?<=\d)\.(?!sub|[lh][oi]16)[^\s,(:]+"
    r"| \(%ir-block[^,)]*\)|%ir-block[^,)]*, |(?<=!)\d+"
)


def extract(cases: Sequence[Case]) -> list[Tally]:
    """Calls the library, as a process for each function would take most of the time."""
    loads = Tally("extract, functions that llc loads", 1.0)
    same = Tally("extract, functions that greedy allocates as before", 0.98)
    lengths = []
    for case in (case for case in cases if case.is_valid):
        texts = _extracted(case)
        expected = _instructions(llc.run(case.text, *_GREEDY))
        for name, run in zip(texts, in_parallel(_allocated, texts.values())):
            where = f"{case.path} {name}"
            loads.add(where, None if run.status == 0 else _refusal(texts[name]))
            if name in expected:
                same.add(where, _difference(expected[name], _instructions(run).get(name)))
            lengths.append(texts[name].partition("\nbody:")[0].count("\n") + 1)
    median = statistics.median(lengths or [0])
    short = Tally(f"extract, a median of {median:g} lines before the body", 1.0)
    short.add("all functions", None if median < _MOST_LINES else f"not under {_MOST_LINES}")
    return [tally for tally in (loads, same) if tally.total] + [short]


def _extracted(case: Case) -> dict[str, str]:
    document = Document(case.text)
    texts = {}
    for unit in document.units:
        try:
            texts[unit.name or ""] = extract_function(document, unit).text
        except Unreadable as error:
            texts[unit.name or ""] = f"refused: {error}"
    return texts


def _allocated(text: str) -> llc.Run:
    return llc.run(text, *_GREEDY)


def _refusal(text: str) -> str | None:
    """Greedy also fails on code that loads, if that is not ready for allocation."""
    run = llc.load(text)
    reason = re.search(r"Bad machine code.*|error: .*|$", run.stderr)
    return f"llc refuses it: {reason and reason[0]}" if run.status else None


def _instructions(run: llc.Run) -> dict[str, list[str]]:
    """Without what names the IR or debug info. Registers are numbered by first appearance."""

    def plain(document: str) -> list[str]:
        numbers: dict[str, int] = {}
        lines = (_FROM_IR.sub("", line) for line in llc.body(document) if "DBG_" not in line)
        text = "\n".join(lines)
        text = re.sub(r"%\d+", lambda m: f"%{numbers.setdefault(m[0], len(numbers))}", text)
        return text.split("\n")

    documents = llc.functions(run.stdout) if run.status == 0 else {}
    return {name: plain(document) for name, document in documents.items()}


def _difference(expected: list[str], got: list[str] | None) -> str | None:
    if got is None:
        return "greedy fails"
    if len(got) != len(expected):
        return f"{len(got)} lines, and {len(expected)} in the original"
    return next((f"`{a}`, the original has `{b}`" for a, b in zip(got, expected) if a != b), None)
