"""`mir-ls uniformity` against llc's print-machine-uniformity, on functions in SSA form."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from conformance import llc, product
from conformance.corpus import Case, Tally, in_parallel, valid_amdgcn


class Block(NamedTuple):
    divergent_values: list[bool]  # one per virtual register defined, in order
    divergent_terminator: bool | None  # None where the block has no terminator


def reference(case: Case) -> dict[str, list[Block]]:
    """An empty list stands for a function in which everything is uniform."""
    in_ssa = {
        name
        for name, document in llc.functions(case.loaded.stdout).items()
        if re.search(r"^isSSA: +true", document, re.MULTILINE) and re.search(r"%\w+:\w", document)
    }
    if not in_ssa:
        return {}
    run = llc.run(case.text, "-run-pass=print-machine-uniformity", "-filetype=null")
    parts = re.split(
        r"^MachineUniformityInfo for function: +@?(.*)\n", run.stderr, flags=re.MULTILINE
    )
    return {
        name.strip('"'): [
            _block(text) for text in re.findall(r"^BLOCK .*?^END", rest, re.MULTILINE | re.DOTALL)
        ]
        for name, rest in zip(parts[1::2], parts[2::2])
        if run.status == 0 and name.strip('"') in in_ssa
    }


def _block(text: str) -> Block:
    definitions, _, terminators = text.partition("TERMINATORS\n")
    marks = re.findall(r"(DIVERGENT: | {13})%[\w.$-]+: ", definitions)
    divergent = None if terminators == "END" else "DIVERGENT" in terminators
    return Block([bool(mark.strip()) for mark in marks], divergent)


def _difference(expected: list[Block], function: product.Report | None) -> str | None:
    if function is None or not function["blocks"]:
        return "function missing"
    blocks = function["blocks"]
    expected = expected or [Block([False] * len(block["values"]), False) for block in blocks]
    if [len(b["values"]) for b in blocks] != [len(b.divergent_values) for b in expected]:
        return "other blocks or definitions than llc lists"
    for wanted, block in zip(expected, blocks):
        for divergent, value in zip(wanted.divergent_values, block["values"]):
            if value["divergent"] != divergent:
                return f"line {value['line']}: llc has {value['register']} divergent={divergent}"
        if wanted.divergent_terminator not in (None, block["divergent_terminator"]):
            return f"{block['name']}: llc has divergent_terminator={wanted.divergent_terminator}"
    return None


def uniformity(cases: Sequence[Case]) -> list[Tally]:
    valid = valid_amdgcn(cases)
    scored = [
        (c, expected) for c, expected in zip(valid, in_parallel(reference, valid)) if expected
    ]
    reports = product.reports(["uniformity"], [case.path for case, _ in scored])
    straight = Tally("uniformity, other functions", 0.999)
    branching = Tally("uniformity, functions with a divergent branch", 0.995)
    for case, expected in scored:
        for name, blocks in expected.items():
            function = product.function(reports.get(case.path), name)
            branches = len(blocks) > 1 and any(block.divergent_terminator for block in blocks)
            tally = branching if branches else straight
            tally.add(f"{case.path} {name}", _difference(blocks, function))
    return [tally for tally in (branching, straight) if tally.total]
