"""The least that a test needs, for a file that is still empty.

Every skeleton loads in llc. Guarded by tests/ide/test_starting.py.
"""

from mir_analysis.releases.passes import name_in_release
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import DEFAULT_BACKEND, Backend, SkeletonTarget, every_backend
from mir_analysis.target.passes import SHARED_PASSES
from mir_analysis.text import BOM

#: The passes that are offered first, one for each stage of the pipeline.
USUAL_PASSES = (
    "instruction-select",
    "peephole-opt",
    "register-coalescer",
    "machine-scheduler",
    "greedy,virtregrewriter",
    "prologepilog",
)


def is_empty(document: Document) -> bool:
    return not any(line.removeprefix(BOM).strip() for line in document.lines)


def skeleton_targets() -> dict[SkeletonTarget, Backend]:
    """The default backend's come first."""
    found = [(target, each) for each in every_backend() for target in each.skeleton_targets]
    return dict(sorted(found, key=lambda pair: not pair[0].triple.startswith(DEFAULT_BACKEND)))


def pass_names(backend: Backend, release: int) -> list[str]:
    return [name_in_release(name, release) for name in (*backend.own_passes, *SHARED_PASSES)]


def skeleton(target: SkeletonTarget, passes: str) -> str:
    """A test of `passes`, which are separated by commas, on a function that only returns."""
    cpu = f" -mcpu={target.cpu}" if target.cpu else ""
    llc = f"llc -mtriple={target.triple}{cpu} -run-pass={passes} -verify-machineinstrs -o - %s"
    lines = [
        f"# RUN: {llc} | FileCheck %s",
        "",
        "---",
        "name: test",
        *(f"{name}: true" for name in _required_properties(passes.partition(",")[0])),
        "tracksRegLiveness: true",
        "body: |",
        "  bb.0:",
        f"    {target.return_instruction}",
        "...",
    ]
    return "\n".join(lines) + "\n"


def _required_properties(first_pass: str) -> list[str]:
    """llc works out the others from the body, but GlobalISel's must be written."""
    if first_pass in ("instruction-select", "localizer"):
        return ["legalized", "regBankSelected"]
    return ["legalized"] if "regbank" in first_pass or "postlegalizer" in first_pass else []
