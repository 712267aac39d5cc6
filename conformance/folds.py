"""`mir-ls fold` against llc's peephole-opt and machine verifier."""

import re
from collections.abc import Sequence

from conformance import llc, product
from conformance.corpus import Case, Tally, in_parallel, valid_amdgcn

_COPY_LIKE = re.compile(r"= (COPY|REG_SEQUENCE|INSERT_SUBREG|EXTRACT_SUBREG) ")


def _bodies(printed: str) -> dict[str, list[str]]:
    """Instructions without kill flags, and registers numbered by first appearance."""

    def plain(document: str) -> list[str]:
        numbers: dict[str, int] = {}
        text = "\n".join(llc.body(document)).replace("killed ", "")
        text = re.sub(r"%\d+", lambda m: f"%{numbers.setdefault(m[0], len(numbers))}", text)
        return text.split("\n")

    return {name: plain(document) for name, document in llc.functions(printed).items()}


def reference(case: Case) -> dict[str, tuple[list[str], list[str]]]:
    """Before and after, for each function in which llc changes nothing but copies' sources."""
    documents = llc.functions(case.loaded.stdout)
    if not all(re.search(r"^isSSA: +true", text, re.MULTILINE) for text in documents.values()):
        return {}
    run = llc.run(case.text, "-run-pass=peephole-opt", "-verify-machineinstrs", "-o", "-")
    before, after = _bodies(case.loaded.stdout), _bodies(run.stdout) if run.status == 0 else {}
    return {
        name: (before[name], lines)
        for name, lines in after.items()
        if len(lines) == len(before[name])
        and all(old == new or _only_sources(old, new) for old, new in zip(before[name], lines))
    }


def _only_sources(old: str, new: str) -> bool:
    was, now = _COPY_LIKE.search(old), _COPY_LIKE.search(new)
    return bool(was and now and old[: was.end()] == new[: now.end()])


def _difference(expected: list[str], got: list[str] | None) -> str | None:
    if got is None or len(got) != len(expected):
        return "no output that llc loads, or instructions added or removed"
    return next((f"`{a}`, llc has `{b}`" for a, b in zip(got, expected) if a != b), None)


def _folded(cases: Sequence[Case], *options: str) -> list[llc.Run]:
    reports = product.reports(["fold", *options], [case.path for case in cases])
    texts = [reports.get(case.path, {}).get("text") for case in cases]
    return in_parallel(lambda text: llc.load(text) if text else llc.Run(-1, "", "no report"), texts)


def fold(cases: Sequence[Case]) -> list[Tally]:
    valid = valid_amdgcn(cases)
    selected = [case for case in valid if case.is_selected]
    references = in_parallel(reference, selected)
    scored = [(case, expected) for case, expected in zip(selected, references) if expected]
    changed = Tally("copy-source, functions that llc changes", 0.98)
    untouched = Tally("copy-source, functions that llc leaves", 0.995)
    for (case, expected), run in zip(scored, _folded([c for c, _ in scored], "--rule=copy-source")):
        got = _bodies(run.stdout) if run.status == 0 else {}
        for name, (before, after) in expected.items():
            tally = untouched if before == after else changed
            tally.add(f"{case.path} {name}", _difference(after, got.get(name)))
    verified = Tally("all rules, files that still verify", 1.0)
    for case, run in zip(valid, _folded(valid)):
        reason = re.search(r"Bad machine code.*|error: .*|no report|$", run.stderr)
        verified.add(
            str(case.path), f"llc refuses it: {reason and reason[0]}" if run.status else None
        )
    return [changed, untouched, verified]
