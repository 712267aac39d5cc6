"""Frame sizes against llc's prolog and epilog insertion, over seeded stacks."""

import random
import re

import pytest

from mir_analysis.backends.amdgcn.allocation.frame import scratch_bytes
from mir_analysis.snapshot import Document
from support import run_llc


def function(seed, *, with_slots):
    """Its text, and its spill slots, which the text has only if asked."""
    rng = random.Random(seed)
    kinds = ["", "", "type: spill-slot, "]
    largest = rng.choice([70, 4000])
    objects = [
        f"{rng.choice(kinds)}size: {rng.randint(1, largest)}, alignment: {1 << rng.randrange(8)}"
        for _ in range(rng.randrange(4))
    ]
    slots = [(4 * rng.randint(1, 4), 4) for _ in range(rng.randrange(3))]
    objects += [f"type: spill-slot, size: {size}, alignment: 4" for size, _ in slots] * with_slots
    # SGPR spills are moved to the lanes of VGPRs before the frame is laid out.
    objects += ["type: spill-slot, stack-id: sgpr-spill, size: 8, alignment: 4"] * (not with_slots)
    stack = ", ".join(f"{{id: {n}, {words}}}" for n, words in enumerate(objects))
    is_entry = rng.random() < 0.5
    fixed = "{id: 0, offset: 4, size: 8, alignment: 4}" * (not is_entry and rng.random() < 0.3)
    text = f"""---
name: f{seed}
tracksRegLiveness: true
frameInfo: {{adjustsStack: {rng.random() < 0.2}, maxAlignment: {rng.choice([1, 1, 8])}}}
fixedStack: [{fixed}]
stack: [{stack}]
machineFunctionInfo:
  isEntryFunction: {is_entry}
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  stackPtrOffsetReg: '$sgpr32'
  frameOffsetReg: '$sgpr33'
body: |
  bb.0:
    S_ENDPGM 0
...
"""
    return text, slots


@pytest.mark.parametrize("cpu", ["gfx900", "gfx1030 -mattr=+enable-flat-scratch", "gfx1200"])
def test_frames_are_as_large_as_those_of_llc(llc, cpu):
    flags = f"-mtriple=amdgcn-amd-amdhsa -mcpu={cpu}"
    seeds = range(150)
    whole = "".join(function(seed, with_slots=True)[0] for seed in seeds)
    done = run_llc(llc, whole, "-run-pass=prologepilog", "-o", "-", flags=flags)
    assert done.returncode == 0, done.stderr[:2000]
    sizes = re.findall(r"stackSize: +(\d+)", done.stdout)
    for seed, size in zip(seeds, sizes, strict=True):
        text, slots = function(seed, with_slots=False)
        [unit] = Document(f"# RUN: llc {flags} %s\n{text}").units
        assert scratch_bytes(unit.context, slots) == int(size), (text, slots)
