"""Random control flow, irreducible too, gets the verdicts of llc."""

import os
import random
import re

from mir_analysis.flow.dominators import Dominators
from mir_analysis.ide.divergence.report import llc_listing
from mir_analysis.snapshot import Document
from support import GFX90A, run_llc

ROUNDS = int(os.environ.get("MIR_LS_ROUNDS", "400"))
BATCH = 100


def random_edges(rng):
    """Every block is reached, and none leads to the first."""
    size = rng.randrange(3, rng.choice([7, 12, 24]))
    backward = rng.choice([0, 0.15, 0.4])
    graph = [[] for _ in range(size)]
    for block in range(1, size):
        graph[rng.choice([b for b in range(block)[-4:] if len(graph[b]) < 2])].append(block)
    for block, targets in enumerate(graph[:-1]):
        is_back = block and rng.random() < backward
        other = rng.randrange(1, block + 1) if is_back else rng.randrange(block + 1, size)
        if len(targets) < 2 and other not in targets and rng.random() < 0.8:
            targets.append(other)
        rng.shuffle(targets)
    return graph


def random_function(rng, name):
    graph = random_edges(rng)
    tree, blocks = Dominators(graph), range(len(graph))

    def value(block, own=("p", "v")):
        above = [
            f"%{kind}{b}"
            for b in blocks
            for kind in "pv"
            if b != block and tree.dominates(b, block)
        ]
        return rng.choice([*above, *(f"%{kind}{block}" for kind in own)])

    lines = []
    for block, targets in enumerate(graph):
        lines.append(f"bb.{block}:")
        if block:
            inputs = ", ".join(f"{value(b)}, %bb.{b}" for b in blocks if block in graph[b])
            lines.append(f"  %p{block}:_(s32) = G_PHI {inputs}")
        else:
            lines.append("  %p0:_(s32) = G_CONSTANT i32 0")
            lines.append("  %id:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)")
        made = [
            "G_CONSTANT i32 1",
            f"G_ADD {value(block, 'p')}, {value(block, 'p')}",
            "G_IMPLICIT_DEF",
        ]
        lines.append(f"  %v{block}:_(s32) = {rng.choices(made, [4, 5, 1])[0]}")
        if len(targets) == 2:
            left = "%id" if rng.random() < 0.25 else value(block)
            lines.append(f"  %c{block}:_(s1) = G_ICMP intpred(eq), {left}, %p0")
            lines.append(f"  G_BRCOND %c{block}, %bb.{targets[0]}")
        lines.append(f"  G_BR %bb.{targets[-1]}" if targets else "  S_ENDPGM 0")
    body = "".join(f"  {line}\n" for line in lines)
    return f"---\nname: {name}\ntracksRegLiveness: true\nbody: |\n{body}...\n"


def verdicts(listing):
    """From the first block on, each line's mark and register."""
    lines = listing.partition("\nBLOCK")[2].split("\n")
    return [re.match(r" *(DIVERGENT: )? *(%\w+:|\w*)", line)[0] for line in lines if line]


def test_random_control_flow(llc):
    rng = random.Random(0)
    kinds = set()
    for _ in range(ROUNDS // BATCH):
        functions = [random_function(rng, f"f{number}") for number in range(BATCH)]
        text = f"# RUN: llc {GFX90A}\n" + "".join(functions)
        done = run_llc(llc, text, "-run-pass=print-machine-uniformity", "-filetype=null")
        assert done.returncode == 0, done.stderr[-2000:]
        expected = done.stderr.split("MachineUniformityInfo")[1:]
        for function, unit, listing in zip(functions, Document(text).units, expected, strict=True):
            ours = "\n".join(llc_listing(unit, unit.uniformity))
            assert verdicts(ours) == verdicts(listing), function
            kinds.update(re.findall("CYCLES.*", listing))
    assert kinds == {"CYCLES ASSUMED DIVERGENT:", "CYCLES WITH DIVERGENT EXIT:"}
