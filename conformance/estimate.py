"""The allocator's estimate against what llc reports for a kernel that it compiles to the end."""

import re
from collections.abc import Sequence

from conformance import llc, product
from conformance.corpus import Case, Tally, in_parallel, valid_amdgcn

# By the name of a file's folder: the pass that comes next.
_STAGES = {"ssa": "peephole-opt", "prera": "greedy"}


def reference(case: Case) -> dict[str, tuple[bool, int]]:
    """For each kernel without calls: whether it spills, and its occupancy."""
    start = f"-start-before={_STAGES[case.path.parent.name]}"
    run = llc.run(case.text, start, "-pass-remarks-analysis=kernel-resource-usage", "-o", "-")
    parts = re.split(r"Function Name: (.*)\n", run.stderr if run.status == 0 else "")
    documents = llc.functions(case.loaded.stdout)
    return {
        name: (bool(re.search(r"GPRs Spill: [1-9]", rest)), int(waves[1]))
        for name, rest in zip(parts[1::2], parts[2::2])
        if (waves := re.search(r"Occupancy \S+ (\d+)", rest))
        and "CALL" not in "".join(llc.body(documents.get(name, "")))
    }


def estimate(cases: Sequence[Case]) -> list[Tally]:
    """These figures are for the manual, and have no goal."""
    tallies = []
    for stage in _STAGES:
        valid = valid_amdgcn(case for case in cases if case.path.parent.name == stage)
        reports = product.reports(["allocate"], [case.path for case in valid])
        # Few kernels spill, so in one tally an estimate that never spills would look good.
        spilling = Tally(f"estimate from {stage}, a spill where llc has one", 0)
        fitting = Tally(f"estimate from {stage}, no spill where llc has none", 0)
        occupancy = Tally(f"estimate from {stage}, occupancy", 0)
        for case, expected in zip(valid, in_parallel(reference, valid)):
            for name, (does_spill, waves) in expected.items():
                ours = product.function(reports.get(case.path), name) or {}
                where, count = f"{case.path} {name}", ours.get("spills")
                agrees = count is not None and bool(count) == does_spill
                spills = spilling if does_spill else fitting
                spills.add(where, None if agrees else f"{count} spills, llc: {does_spill}")
                found = ours.get("occupancy")
                occupancy.add(where, None if found == waves else f"{found} waves, llc {waves}")
        tallies += [tally for tally in (spilling, fitting, occupancy) if tally.total]
    return tallies
