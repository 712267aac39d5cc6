"""`mir-ls pressure` against llc's amdgpu-print-rp, for both of its trackers.

llc renumbers virtual registers, so a live set is compared as its sorted lane masks.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from conformance import llc, product
from conformance.corpus import Case, Tally, in_parallel, valid_amdgcn

Counts = tuple[int, int]  # SGPRs, then the larger of VGPRs and AGPRs


class Block(NamedTuple):
    live_in: list[int]
    live_out: list[int]
    live_through: list[int]
    instructions: list[tuple[Counts, Counts]]  # before and at each one


def reference(case: Case, *flags: str) -> dict[str, list[Block]]:
    """Leaves out functions with nothing live, and those where llc cannot be trusted.

    Its trackers are meant for code without PHIs (with them its counts can go negative), and it
    prints "mis LIS" where they contradict its own live intervals.
    """
    run = llc.run(case.text, "-run-pass=amdgpu-print-rp", "-filetype=null", *flags)
    printed = llc.functions(run.stderr) if run.status == 0 else {}
    return {
        name: [
            _printed_block(text)
            for text in re.split(r"^  bb\..*\n", document, flags=re.MULTILINE)[1:]
        ]
        for name, document in printed.items()
        if not re.search(r"mis LIS|= PHI ", document)
        and re.search(r"^    (?!0 +0 )\d", document, re.MULTILINE)
    }


def _printed_block(text: str) -> Block:
    def masks(label: str) -> list[int]:
        line = text.partition(label)[2].partition("\n")[0]
        return sorted(int(mask, 16) for mask in re.findall(r":([0-9A-F]{16})", line))

    rows = re.findall(r"^    (\d+) +(\d+)", text.partition("Live-out:")[0], re.MULTILINE)
    counts = [(int(sgprs), int(vgprs)) for sgprs, vgprs in rows]
    pairs = list(zip(counts[0::2], counts[1::2]))
    return Block(masks("Live-in:"), masks("Live-out:"), masks("Live-thr:"), pairs)


def _reported_block(block: product.Report) -> Block:
    def masks(key: str) -> list[int]:
        return sorted(int(mask, 16) for mask in block[key].values())

    def counts(entry: dict[str, int]) -> Counts:
        return entry["sgpr"], max(entry["vgpr"], entry["agpr"])

    pairs = [(counts(row["before"]), counts(row["at"])) for row in block["instructions"]]
    return Block(masks("live_in"), masks("live_out"), masks("live_through"), pairs)


def _difference(expected: list[Block], function: product.Report | None) -> str | None:
    if function is None or len(function["blocks"]) != len(expected):
        return "function or blocks missing"
    for wanted, block in zip(expected, function["blocks"]):
        got = _reported_block(block)
        for row, ours, theirs in zip(block["instructions"], got.instructions, wanted.instructions):
            if ours != theirs:
                return f"line {row['line']}: (before, at) is {ours}, llc has {theirs}"
        for part, reported, printed in zip(Block._fields, got, wanted):
            if reported != printed:
                return f"{block['name']} {part}: {reported}, llc has {printed}"[:300]
    return None


def _score(cases: Sequence[Case], tracker: str, *flags: str) -> Tally:
    references = in_parallel(lambda case: reference(case, *flags), cases)
    scored = [(case, expected) for case, expected in zip(cases, references) if expected]
    reports = product.reports(["pressure", "--tracker", tracker], [c.path for c, _ in scored])
    tally = Tally(f"pressure, {tracker}, functions", 0.998)
    for case, expected in scored:
        for name, blocks in expected.items():
            function = product.function(reports.get(case.path), name)
            tally.add(f"{case.path} {name}", _difference(blocks, function))
    return tally


def pressure(cases: Sequence[Case]) -> list[Tally]:
    # llc's printer needs a class on every register, which generic code does not have.
    selected = [case for case in valid_amdgcn(cases) if case.is_selected]
    return [_score(selected, "upward"), _score(selected, "downward", "-amdgpu-print-rp-downward")]
