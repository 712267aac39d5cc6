"""`mir-ls allocate` against llc's verifier, a replay of the values, and llc's greedy allocator."""

import re
from collections.abc import Sequence

from conformance import llc, product, replay
from conformance.corpus import Case, Tally, in_parallel, valid_amdgcn

_VIRTUAL = re.compile(r"%(?!bb\.|stack\.|fixed-stack\.|subreg\.|const\.|ir[.-])\w")


def has_virtual_registers(document: str) -> bool:
    code = (re.sub(r'".*"|&\S+| :: .*', "", line) for line in llc.body(document))
    return any(_VIRTUAL.search(line) for line in code if not line.startswith("bb."))


def spill_traffic(document: str) -> int:
    """32-bit words saved and restored."""
    sizes = re.findall(r"SI_SPILL_[A-Z_]+(\d+)_(?:SAVE|RESTORE)", document)
    return sum(max(1, int(bits) // 32) for bits in sizes)


def vector_registers(document: str) -> int:
    """One more than the highest VGPR used, plus the same for AGPRs."""
    code = "\n".join(llc.body(document))
    return sum(max(map(int, re.findall(rf"{kind}gpr(\d+)", code)), default=-1) + 1 for kind in "va")


def reference(case: Case) -> dict[str, tuple[str, str]]:
    """Original and greedy's result, for each function whose result the replay can follow."""
    if "prera" not in case.path.parts and "greedy" not in (llc.run_line(case.text) or ""):
        return {}
    run = llc.run(case.text, "-run-pass=greedy,virtregrewriter", "-verify-machineinstrs", "-o", "-")
    originals = llc.functions(case.loaded.stdout)
    return {
        name: (originals[name], result)
        for name, result in (llc.functions(run.stdout) if run.status == 0 else {}).items()
        if has_virtual_registers(originals[name]) and not replay.difference(originals[name], result)
    }


def _fault(original: str, greedy: str, result: str | None, run: llc.Run) -> str | None:
    if result is None:
        reason = re.search(r"Bad machine code.*|error: .*", run.stderr)
        return f"no output that llc loads: {reason and reason[0]}"
    if has_virtual_registers(result):
        return "virtual registers are left"
    if "renamable" in greedy and "renamable" not in result:
        return "nothing is renamable, so llc cannot tell whether a reserved register was assigned"
    return replay.difference(original, result)


def allocate(cases: Sequence[Case]) -> list[Tally]:
    valid = valid_amdgcn(cases)
    scored = [
        (c, expected) for c, expected in zip(valid, in_parallel(reference, valid)) if expected
    ]
    reports = product.reports(["allocate"], [case.path for case, _ in scored])
    texts = [reports.get(case.path, {}).get("text") for case, _ in scored]
    runs = in_parallel(lambda text: llc.load(text) if text else llc.Run(-1, "", ""), texts)
    correct = Tally("allocate, functions correct", 1.0)
    no_spill = Tally("allocate, no spill where greedy has none", 0.99)
    registers = Tally("allocate, at most 4 vector registers more than greedy", 0.97)
    traffic = Tally("allocate, spill traffic within 1.25x of greedy's", 0.85)
    for (case, expected), run in zip(scored, runs):
        results = llc.functions(run.stdout) if run.status == 0 else {}
        for name, (original, greedy) in expected.items():
            where, result = f"{case.path} {name}", results.get(name, "")
            fault = _fault(original, greedy, result or None, run)
            correct.add(where, fault)
            ours, theirs = spill_traffic(result), spill_traffic(greedy)
            spills = f"{ours} words spilled, greedy {theirs}" if ours > 1.25 * theirs else None
            (traffic if theirs else no_spill).add(where, fault or spills)
            ours, theirs = vector_registers(result), vector_registers(greedy)
            registers.add(
                where, fault or (f"{ours}, greedy {theirs}" if ours > theirs + 4 else None)
            )
    return [tally for tally in (correct, no_spill, registers, traffic) if tally.total]
