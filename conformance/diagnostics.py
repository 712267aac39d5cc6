"""`mir-ls check` against llc's parser and machine verifier."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import compress

from conformance import llc, product
from conformance.corpus import Case, Tally, in_parallel

MUTANTS = 2000

# The slips of someone editing a function by hand: a pattern in one line, and what replaces it.
SLIPS = [
    (r"\b([A-Z]\w{2,})\w\b", r"\1"),  # opcode cut short
    (r"(\$[a-z]+)[a-z](\d+)", r"\1\2"),  # register misspelt
    (r"(:[a-z]+)_(\d+)", r"\1\2"),  # class misspelt
    (r", [^,:]+$", ""),  # last operand dropped
    (r", [^,:()]+,", ","),  # middle operand dropped
    (r",", ""),  # comma dropped
    (r":vgpr_32\b", ":sreg_32"),
    (r":sreg_32\b", ":vgpr_32"),
    (r":(vreg|sreg)_64\b", r":\1_128"),
    (r"\$vgpr(\d+)\b", r"$sgpr\1"),
    (r"\$sgpr(\d+)\b", r"$vgpr\1"),
    (r"\.sub\d\b", ".sub7"),
    (r", ([%$]\w+)", r", killed \1"),
    (r", %(\d+)\b", r", %9\1"),  # a register that nothing defines
    (r"%bb\.(\d+)", r"%bb.1\1"),
    (r"\(s32\)", "(s64)"),
    (r"\(s64\)", "(s32)"),
    (r"^.*$", ""),  # line deleted
    (r"^.*=.*$", r"\g<0>\n\g<0>"),  # definition repeated
]


def errors(report: product.Report) -> list[product.Report]:
    return [entry for entry in report["diagnostics"] if entry["severity"] == "error"]


def false_alarm(report: product.Report | None) -> str | None:
    if report is None:
        return "no report"
    return next((f"false error, line {e['line']}: {e['message']}" for e in errors(report)), None)


def missed_error(reference: llc.Run, report: product.Report | None) -> str | None:
    """llc's first error must be found: on its line, or for the verifier in its function."""
    if report is None:
        return "no report"
    found = errors(report)
    if bad := re.search(r"Bad machine code: (.*) \*\*\*\n- function: +(.*)", reference.stderr):
        hit = any(entry.get("function") == bad[2] for entry in found)
        return None if hit else f"missed in {bad[2]}: {bad[1]}"
    if placed := re.search(r"error: (?:<stdin>|YAML):(\d+):\d+: (.+)", reference.stderr):
        hit = any(entry["line"] == int(placed[1]) for entry in found)
        return None if hit else f"missed on line {placed[1]}: {placed[2]}"
    return None if found else f"missed: {reference.stderr.strip()[:120]}"


def gives_a_reason(reference: llc.Run) -> bool:
    return reference.status != 0 and bool(re.search("Bad machine code|error: ", reference.stderr))


def loads_once_updated(case: Case) -> bool:
    """LLVM 22 made `savePoint` and `restorePoint` lists."""
    text = re.sub(r"((?:save|restore)Point:) +''", r"\1 []", case.text)
    text = re.sub(r"((?:save|restore)Point:) +('.+')", r"\1 [{ point: \2 }]", text)
    return text != case.text and llc.load(text).status == 0


def misplaced(case: Case, report: product.Report | None) -> str | None:
    """A slip should give few errors, one of them on the instruction that llc's verifier names."""
    found = errors(report) if report else []
    if not 1 <= len(found) <= 3:
        return f"{len(found)} errors"
    named = re.search(r"- instruction: .*?\b([A-Z]\w+)", case.loaded.stderr)
    lines = case.text.split("\n")
    if named and not any(named[1] in lines[entry["line"] - 1] for entry in found):
        return f"no error on the {named[1]}"
    return None


def accept(cases: Sequence[Case]) -> list[Tally]:
    """No error in a file that llc loads, nor in a sound test whose YAML is an older LLVM's."""
    in_parallel(lambda case: case.loaded, cases)
    valid = [case for case in cases if case.is_valid]
    refused = [case for case in cases if not case.is_valid]
    older = list(compress(refused, in_parallel(loads_once_updated, refused)))
    reports = product.reports(["check"], [case.path for case in valid + older])
    print(f"accept scores {len(valid + older)} of {len(cases)} files; llc refuses the others")
    groups = [
        (Tally("accept, AMDGPU files", 1.0), [case for case in valid if case.is_amdgcn]),
        (Tally("accept, other targets' files", 0.998), [c for c in valid if not c.is_amdgcn]),
        (Tally("accept, LLVM 21 files", 0.99), older),
    ]
    for tally, members in groups:
        for case in members:
            tally.add(str(case.path), false_alarm(reports.get(case.path)))
    return [tally for tally, members in groups if members]


def reject(cases: Sequence[Case]) -> list[Tally]:
    """LLVM's own tests of its parser's and verifier's errors."""
    negative = [case for case in cases if case.is_meant_to_fail]
    in_parallel(lambda case: case.loaded, negative)
    refused = [
        case
        for case in negative
        if gives_a_reason(case.loaded) and "not a sequence" not in case.loaded.stderr
    ]
    reports = product.reports(["check"], [case.path for case in refused])
    tally = Tally("reject, files", 0.90)
    for case in refused:
        tally.add(str(case.path), missed_error(case.loaded, reports.get(case.path)))
    return [tally]


def _mutate(cases: Sequence[Case], rng: random.Random) -> Iterator[Case]:
    folder = llc.CACHE / "mutants"
    folder.mkdir(parents=True, exist_ok=True)
    instruction = re.compile(r" {4,}(?!;)(liveins:|successors:|.*\b[A-Z][A-Z0-9_]{2,}\w*( |$))")
    for number in range(MUTANTS):
        pattern, replacement = SLIPS[number % len(SLIPS)]
        for case in rng.sample(cases, min(len(cases), 50)):
            head, marker, rest = case.text.partition("\nbody:")
            lines = [line.rstrip() for line in rest.split("\n")]
            sites = [
                index
                for index, line in enumerate(lines)
                if instruction.match(line) and ";" not in line and re.search(pattern, line)
            ]
            if sites:
                index = rng.choice(sites)
                lines[index] = re.sub(pattern, replacement, lines[index], count=1)
                path = folder / f"{number}-{case.path.name}"
                path.write_text(head + marker + "\n".join(lines))
                yield Case(path)
                break


def mutants(cases: Sequence[Case]) -> list[Tally]:
    """One slip in a valid file, half of them in AMDGPU files: the verdict must be llc's."""
    small = [case for case in cases if len(case.text) < 12_000]
    valid = [case for case, ok in zip(small, in_parallel(lambda c: c.is_valid, small)) if ok]
    amdgcn = [case for case in valid if case.is_amdgcn]
    weighted = valid + amdgcn * max(0, (len(valid) - 2 * len(amdgcn)) // max(1, len(amdgcn)))
    mutated = list(_mutate(weighted, random.Random(0)))
    in_parallel(lambda case: case.loaded, mutated)
    reports = product.reports(["check"], [case.path for case in mutated])
    caught = Tally("mutants that llc refuses", 0.98)
    placed = Tally("mutants with at most 3 errors, in the right place", 0.85)
    quiet = Tally("mutants that llc accepts", 0.995)
    for case in mutated:
        if case.is_valid:
            quiet.add(str(case.path), false_alarm(reports.get(case.path)))
        elif gives_a_reason(case.loaded):
            caught.add(str(case.path), missed_error(case.loaded, reports.get(case.path)))
            placed.add(str(case.path), misplaced(case, reports.get(case.path)))
    return [caught, placed, quiet]
