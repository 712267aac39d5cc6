"""Makes seeded moves with the editor's actions, and checks each against LLVM and the interpreter.

It takes Triton's dumps (.txt) and AMDGPU kernels (.ll), which llc compiles up to its scheduler.
NAME.json beside a program has its `launch`; without one, inputs are made up. LLC names the llc for
kernels (default: llc-22), and TRITON_LLC a command that loads a dump: it gets -mtriple and a file.
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from conformance import llc
from conformance.corpus import Tally
from mir_analysis.comparison.search import Baseline
from mir_analysis.comparison.verdicts import Verdict
from mir_analysis.ide.diagnostics import QuickFix
from mir_analysis.ide.dumps.repair import repair
from mir_analysis.ide.edits import edited_lines
from mir_analysis.ide.moving.actions import movable_on, moves_of, reordering
from mir_analysis.ide.running.launch_file import launch_from
from mir_analysis.ide.running.start import default_unit, executable
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit

LOADS, SAME, TITLE = "moves that load", "moves that compare the same", "titles with the true peak"
DAG_MOVES, DAG_LIMITS = "moves that keep the DAG's edges", "edges that no limit crosses"
_CPUS = ("gfx90a", "gfx942", "gfx1100", "gfx1201")
_TAG = re.compile(r"; node (\d+) (\d+)$")

#: A figure's name, where it was checked, and what is wrong if anything is.
Finding = tuple[str, str, str | None]


class DagEdge(NamedTuple):
    """`first` and `second` are places in the block with this index."""

    block: int
    first: int
    second: int
    kind: str


def dag_edges(dump: str) -> list[DagEdge]:
    edges, block = [], 0
    for line in dump.partition("= SCHEDULING DAG =")[2].splitlines():
        match line.split():
            case ["region", number, _]:
                block = int(number)
            case ["edge", first, second, "Data" | "Anti" | "Output" as kind, *_]:
                edges.append(DagEdge(block, int(first), int(second), kind))
    return edges


def compiled(path: Path, cpu: str, stop: str = "-stop-before=machine-scheduler") -> str:
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}"]
    command = [llc.LLC, *flags, stop, "-o", "-", str(path)]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return f"# RUN: llc {' '.join(flags)} -run-pass=none -o - %s\n{text}"


def kernel_of(document: Document) -> Unit:
    unit = default_unit(document)
    if unit is None:
        raise ValueError("the file has no function")
    return unit


def applied(document: Document, fix: QuickFix | None) -> Document:
    return Document("\n".join(edited_lines(document, fix.edits))) if fix else document


def instruction_lines(document: Document) -> dict[tuple[int, int], int]:
    """By the block's index, which is how the DAG numbers blocks, and the place in it."""
    unit = kernel_of(document)
    return {
        (block.index, place): unit.section.body_line + unit.machine.row(instr)
        for block in unit.machine.blocks
        for place, instr in enumerate(block.instructions)
    }


def check_program(path: Path, count: int, seed: int) -> list[Finding]:
    chance = random.Random(f"{seed} {path.name}")
    is_dump = path.suffix == ".txt"
    text = path.read_text() if is_dump else compiled(path, chance.choice(_CPUS))
    edges, given = dag_edges(text), Document(text)
    document = _tagged(applied(given, repair(given)))
    _check_nodes(document, text)
    beside = path.with_suffix(".json")
    launches = [launch_from(json.loads(beside.read_text())["launch"])] if beside.exists() else None
    baseline = Baseline(executable(document, kernel_of(document)), launches)
    findings = list(_check_limits(document, edges, path.name))
    for line, fix in _seeded_moves(document, count, chance):
        where, after = f"{path.name}:{line + 1} {fix.title}", applied(document, fix)
        verdict = baseline.compare(executable(after, kernel_of(after)))
        findings += [
            (LOADS, where, _refusal("\n".join(after.lines), is_dump)),
            (SAME, where, None if verdict.verdict is Verdict.SAME else verdict.reason),
            (TITLE, where, _wrong_title(fix.title, document, after)),
        ]
        if edges:
            findings.append((DAG_MOVES, where, _broken_edge(after, edges)))
    return findings


def _check_nodes(document: Document, dump: str) -> None:
    """Edges mean nothing unless the DAG's nodes are the instructions that they are taken for."""
    blocks, block = kernel_of(document).machine.blocks, 0
    for line in dump.partition("= SCHEDULING DAG =")[2].splitlines():
        match line.split():
            case ["region", number, _]:
                block = int(number)
            case ["node", place, _, opcode] if (
                blocks[block].instructions[int(place)].opcode != opcode
            ):
                raise ValueError(f"`{line}` is not in block {block}")


def _tagged(document: Document) -> Document:
    """A comment on each instruction shows where it went, with no help from the code under test."""
    lines = list(document.lines)
    for (block, place), line in instruction_lines(document).items():
        lines[line] += f" ; node {block} {place}"
    return Document("\n".join(lines))


def _seeded_moves(
    document: Document, count: int, chance: random.Random
) -> Iterator[tuple[int, QuickFix]]:
    """The first reorders a block, if any gains by it. The others start from different lines."""
    lines = list(instruction_lines(document).values())
    chance.shuffle(lines)
    places = [(line, found) for line in lines if (found := movable_on(document, line))]
    whole = ((line, reordering(found.unit, found.code)) for line, found in places)
    if count and (first := next(((line, fix) for line, fix in whole if fix), None)):
        count -= 1
        yield first
    for line, found in places:
        if count and (fixes := list(moves_of(found))):
            count -= 1
            yield line, chance.choice(fixes)


def _check_limits(document: Document, edges: list[DagEdge], name: str) -> Iterator[Finding]:
    """Neither end of an edge may be allowed past the other."""
    lines = instruction_lines(document)
    for block, first, second, kind in edges:
        found = movable_on(document, lines[block, first])
        assert found is not None
        is_crossed = any(
            other in found.code.limit(own, is_upward=other < own).crossed
            for own, other in ((first, second), (second, first))
            if not found.code.footprint(own).boundary
        )
        problem = f"{kind} edge to line {lines[block, second] + 1}" if is_crossed else None
        yield DAG_LIMITS, f"{name}:{lines[block, first] + 1}", problem


def _broken_edge(after: Document, edges: list[DagEdge]) -> str | None:
    """A repeated instruction has its tag twice, and the original is the earlier."""
    tags = ((_TAG.search(text), line) for line, text in reversed(list(enumerate(after.lines))))
    line_of = {(int(tag[1]), int(tag[2])): line for tag, line in tags if tag}
    for block, first, second, kind in edges:
        if line_of[block, first] > line_of[block, second]:
            return f"{kind} edge from node {first} to {second} of block {block}"
    return None


def _refusal(text: str, is_dump: bool) -> str | None:
    if not is_dump:
        run = llc.run(text, "-run-pass=liveintervals", "-verify-machineinstrs", "-filetype=null")
        return (run.stderr[-300:] or "llc fails") if run.status else None
    triple = re.findall(r'target triple = "(.*)"', text)[0]
    with tempfile.NamedTemporaryFile("w", suffix=".mir") as file:
        file.write(text)
        file.flush()
        command = [*shlex.split(os.environ["TRITON_LLC"]), f"-mtriple={triple}", file.name]
        done = subprocess.run(command, capture_output=True, text=True)
    return (done.stderr[-300:] or "it fails") if done.returncode else None


def _peaks(document: Document) -> dict[str, int]:
    return {file: peak.registers for file, peak in kernel_of(document).pressure.peaks.items()}


def _wrong_title(title: str, before: Document, after: Document) -> str | None:
    claims = re.findall(r"(\w+) \d+ → (\d+)", title.partition("unchanged")[0])
    expected = _peaks(before) | {file: int(count) for file, count in claims}
    is_right = {file: count for file, count in expected.items() if count} == _peaks(after)
    return None if is_right else f"the peaks are {_peaks(after)}"


def peak_row(path: Path, cpu: str) -> str:
    """The peaks before the scheduler, with every block reordered, and after llc's scheduler."""
    before = after = Document(compiled(path, cpu))
    for block in sorted({block for block, _ in instruction_lines(before)}):
        found = movable_on(after, instruction_lines(after)[block, 0])
        after = applied(after, reordering(found.unit, found.code) if found else None)
    if refusal := _refusal("\n".join(after.lines), is_dump=False):
        raise ValueError(f"{path}: {refusal}")
    scheduled = Document(compiled(path, cpu, "-stop-after=machine-scheduler"))
    peaks = map(_peaks, (before, after, scheduled))
    cells = [" / ".join(str(each.get(f, 0)) for f in ("VGPR", "AGPR", "SGPR")) for each in peaks]
    return f"| {' | '.join([path.stem, *cells])} |"


def main() -> int:
    parser = argparse.ArgumentParser("python -m conformance.moves", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    parser.add_argument("--moves", type=int, default=500, metavar="N", help="in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peaks", metavar="CPU", help="instead, list what reordering gains")
    options = parser.parse_args()
    files = sorted(f for p in options.paths for f in (p.iterdir() if p.is_dir() else [p]))
    paths = [path for path in files if path.suffix in (".ll", ".txt") and path.exists()]
    dumps = [path for path in paths if path.suffix == ".txt"]
    if not paths or (options.peaks and dumps):
        parser.error("give .ll files, or without --peaks also Triton's .txt dumps")
    if dumps and not os.environ.get("TRITON_LLC"):
        parser.error("set TRITON_LLC to a command that loads Triton's MIR")
    if options.peaks:
        print("| VGPRs / AGPRs / SGPRs | Before | Reordered | `machine-scheduler` |")
        for path in paths:
            print(peak_row(path, options.peaks), flush=True)
        return 0
    counts = [len(range(first, options.moves, len(paths))) for first in range(len(paths))]
    tallies: dict[str, Tally] = {}
    with ProcessPoolExecutor() as pool:
        for findings in pool.map(check_program, paths, counts, [options.seed] * len(paths)):
            for name, where, problem in findings:
                tallies.setdefault(name, Tally(name, 1.0)).add(where, problem)
                if problem:
                    print(f"  {name}: {where}: {problem}", flush=True)
    for tally in tallies.values():
        print("ok   " if tally.holds else "SHORT", tally)
    return 0 if tallies and all(tally.holds for tally in tallies.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
