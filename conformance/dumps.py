"""llc's dumps, opened as documents and converted back to MIR."""

import re
import tempfile
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from conformance import llc, product
from conformance.corpus import Case, Tally, in_parallel, valid_amdgcn

_START = "-start-before=peephole-opt"
_PASS = "machine-scheduler"
_PRINT = ("-run-pass=machineinstr-printer", "-o", "/dev/null")
_TITLE = re.compile(r"^(?=# \*\*\* IR Dump After )", re.MULTILINE)
# What a dump refers to and does not hold, and the numbers that llc gives anew on loading.
_LOST = re.compile(
    r" :: .*|;.*|,? (?:debug-location|pcsections|mmra|!).*|<regmask.*?>"
    r"|(?<=%)\d+|(?<=bb\.)\d+|(?<=stack\.)[^\s,]+"
)
_INSTRUCTION = re.compile(r"^(?:\d+B)?\t? {2,}(\S.*)", re.MULTILINE)


def _dumps(case: Case) -> list[str]:
    printed = llc.run(case.text, _START, f"-print-after={_PASS}", "-o", "/dev/null").stderr
    return _TITLE.split(printed)[1:]


def _instructions(dump: str) -> list[str]:
    lines = _INSTRUCTION.findall(dump.partition("\nbb.")[2] or dump.partition("B\tbb.")[2])
    skipped = ("successors:", "liveins:", "DBG_", ";")
    return [_LOST.sub("", line).strip() for line in lines if not line.startswith(skipped)]


def _difference(dump: str, loaded: llc.Run) -> str | None:
    """How the converted function differs from llc's dump of what it loaded."""
    for found, wanted in zip_longest(_instructions(loaded.stderr), _instructions(dump)):
        if found != wanted:
            return f"{found!r}, but the dump has {wanted!r}"
    return None


def dumps(cases: Sequence[Case]) -> list[Tally]:
    """Each function's dump is a file of its own, and nothing tells mir-ls its target."""
    valid = valid_amdgcn(case for case in cases if case.path.parent.name == "ssa")
    opens = Tally("dumps that open with no error or warning", 1)
    loads = Tally("dumps that convert to what llc loads", 0.95)
    agrees = Tally("of those, that llc dumps as before", 0.95)
    with tempfile.TemporaryDirectory() as folder:
        origins: dict[Path, str] = {}
        for case, texts in zip(valid, in_parallel(_dumps, valid)):
            for number, text in enumerate(texts, 1):
                path = Path(folder, f"{len(origins)}-{case.path.stem}-{number}.txt")
                path.write_text(text)
                origins[path] = text
        checked = product.reports(["check"], [*origins])
        converted = product.reports(["convert"], [*origins])

    def load(path: Path) -> tuple[llc.Run, str | None]:
        run = llc.run(converted.get(path, {}).get("text", "no text"), *_PRINT)
        return run, _difference(origins[path], run)

    for path, (run, difference) in zip(origins, in_parallel(load, origins)):
        found = checked[path]["diagnostics"] if path in checked else [{"message": "no report"}]
        serious = [d["message"] for d in found if d.get("severity") not in ("information", "hint")]
        opens.add(path.name, next(iter(serious), None))
        complaint = re.search(r"(error:|Bad machine code).*", run.stderr)
        loads.add(path.name, (complaint[0] if complaint else "refused") if run.status else None)
        if run.status == 0:
            agrees.add(path.name, difference)
    return [opens, loads, agrees] if valid else []
