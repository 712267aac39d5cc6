"""Budgets and occupancy against llc, over seeded combinations of CPUs and attributes."""

import random
import re

import pytest

from mir_analysis.backends.amdgcn.allocation.budget import NoBudget, budget_for
from mir_analysis.backends.amdgcn.allocation.occupancy import Usage, occupancy, total_sgprs
from mir_analysis.snapshot import Document
from mir_analysis.target.tables import Target
from support import run_llc, wrap

# One of each kind of register file, wave slots, LDS and special SGPRs.
SUBTARGETS = [
    "amdgcn -mcpu=gfx600",
    "amdgcn-amd-amdhsa -mcpu=gfx700",
    "amdgcn-amd-amdhsa -mcpu=gfx801",
    "amdgcn-amd-amdhsa -mcpu=gfx802",
    "amdgcn-mesa-mesa3d -mcpu=gfx803",
    "amdgcn-amd-amdhsa -mcpu=gfx900",
    "amdgcn-amd-amdpal -mcpu=gfx900 -mattr=+enable-flat-scratch",
    "amdgcn-amd-amdhsa -mcpu=gfx906 -mattr=-xnack",
    "amdgcn-amd-amdhsa -mcpu=gfx908",
    "amdgcn-amd-amdhsa -mcpu=gfx90a",
    "amdgcn -mcpu=gfx942",
    "amdgcn-amd-amdhsa -mcpu=gfx950",
    "amdgcn-amd-amdhsa -mcpu=gfx1010",
    "amdgcn-amd-amdhsa -mcpu=gfx1030 -mattr=+wavefrontsize64",
    "amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+cumode",
    "amdgcn-amd-amdpal -mcpu=gfx1200",
    "amdgcn-amd-amdhsa -mcpu=gfx1250",
]
CONVENTIONS = ["amdgpu_kernel", "amdgpu_kernel", "ccc", "amdgpu_ps", "amdgpu_cs", "amdgpu_gfx"]
FIELDS = [
    "scratchRSrcReg: '$sgpr8_sgpr9_sgpr10_sgpr11'",
    "stackPtrOffsetReg: '$sgpr32'",
    "frameOffsetReg: '$sgpr33'",
    "sgprForEXECCopy: '$sgpr12_sgpr13'",
    "longBranchReservedReg: '$sgpr14_sgpr15'",
    "wwmReservedRegs: ['$vgpr3']",
    "vgprForAGPRCopy: '$vgpr5'",
    "isEntryFunction: true",
    (
        "argumentInfo: {privateSegmentBuffer: {reg: '$sgpr0_sgpr1_sgpr2_sgpr3'},"
        " dispatchPtr: {reg: '$sgpr4_sgpr5'}, workGroupIDX: {reg: '$sgpr6'}}"
    ),
]
FUNCTIONS = 40


def attributes(rng, flags):
    def pair(choices):
        return ",".join(map(str, sorted(rng.choices(choices, k=rng.choice((1, 2, 2))))))

    sizes = sorted(rng.choices([1, 32, 64, 65, 128, 192, 256, 320, 512, 768, 1024], k=2))
    values = {
        "amdgpu-flat-work-group-size": f"{sizes[0]},{sizes[1]}",
        "amdgpu-waves-per-eu": pair([*range(1, 11), 12, 16, 20]),
        "amdgpu-num-sgpr": rng.choice([rng.randrange(12), rng.randrange(120)]),
        "amdgpu-num-vgpr": rng.choice([32, 64, 128, 256, rng.randrange(8, 300)]),
        "amdgpu-agpr-alloc": pair([0, 0, 1, 6, 32, 64, 130, 256]),
        "amdgpu-lds-size": rng.randrange(1 << rng.randrange(10, 17)),
        "amdgpu-no-flat-scratch-init": "",
    }
    if "gfx1200" in flags:
        values["amdgpu-dynamic-vgpr-block-size"] = rng.choice([16, 32])
    return " ".join(f'"{key}"="{value}"' for key, value in values.items() if rng.random() < 0.45)


def module(flags, functions):
    """Each function is its convention, its attributes, its YAML fields and its instructions."""
    text = f"# RUN: llc {flags} %s\n--- |\n"
    for n, (convention, words, _, _) in enumerate(functions):
        text += f"  define {convention} void @f{n}() {words} {{ ret void }}\n"
    for n, (_, _, fields, body) in enumerate(functions):
        lines = "".join(f"    {line}\n" for line in [*body, "S_ENDPGM 0"])
        text += f"...\n---\nname: f{n}\n{fields}\nbody: |\n  bb.0:\n{lines}"
    return text + "...\n"


def contexts(text):
    return [unit.context for unit in Document(text).units]


def output(llc, flags, text, *arguments):
    done = run_llc(llc, text, *arguments, "-o", "-", flags=flags)
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout


def probes(budget):
    """Whether each of the telling registers is free."""
    found = {"vcc_hi": "vcc_hi" not in budget.reserved}
    for file, size in ("sgpr", 106), ("vgpr", 256), ("agpr", 256):
        limit = budget.limits[file].registers
        for n in {0, 3, 5, 8, 11, 13, 14, 32, 33, 34, limit - 2, limit - 1, limit}:
            if 0 <= n < max(size, limit):
                found[f"{file}{n}"] = n < limit and f"{file}{n}" not in budget.reserved
    return found


@pytest.mark.parametrize("subtarget", SUBTARGETS)
def test_the_free_registers_are_those_of_llc(llc, subtarget):
    rng, flags = random.Random(subtarget), f"-mtriple={subtarget}"
    functions = []
    for _ in range(FUNCTIONS):
        fields = f"machineFunctionInfo: {{{', '.join(rng.sample(FIELDS, 3))}}}\n"
        fields += f"stack: [{{id: 0, size: 4, alignment: {rng.choice([4, 16, 32])}}}]"
        realign = rng.choice(["", "", "", ' "stackrealign"', ' "no-realign-stack"'])
        functions.append((rng.choice(CONVENTIONS), attributes(rng, flags) + realign, fields, []))
    expected = [probes(budget_for(context)) for context in contexts(module(flags, functions))]
    for function, free in zip(functions, expected, strict=True):
        function[3].extend(f"${name} = IMPLICIT_DEF" for name in free)
    # A write that nothing reads is deleted unless its register is reserved.
    printed = output(llc, flags, module(flags, functions), "-run-pass=dead-mi-elimination")
    for function, free, body in zip(functions, expected, printed.split("\nbody:")[1:], strict=True):
        assert free == {name: f"${name} = " not in body for name in free}, function[:3]


@pytest.mark.parametrize("subtarget", SUBTARGETS)
def test_occupancy_is_that_of_llc(llc, subtarget):
    rng, flags = random.Random(subtarget), f"-mtriple={subtarget}"
    has_agprs = re.search("gfx9(08|0a|42|50)", flags)
    functions, usages = [], []
    for _ in range(FUNCTIONS):
        sgprs, vgprs, agprs = (
            rng.randint(20, 88),
            *(rng.randint(4, 4 << rng.randint(2, 6)) for _ in "va"),
        )
        uses_flat = rng.random() < 0.3 and "gfx600" not in flags
        usage = Usage(sgprs, vgprs, agprs * bool(has_agprs), rng.random() < 0.5, uses_flat)
        names = [f"{f}gpr{n - 1}" for f, n in zip("sva", usage, strict=False) if n]
        names += ["vcc"] * usage.uses_vcc + ["flat_scr"] * uses_flat
        lds = rng.choice([0, rng.randrange(1 << rng.randrange(10, 16))])
        fields = f"machineFunctionInfo: {{isEntryFunction: true, ldsSize: {lds}}}"
        body = [f"S_NOP 0, implicit-def ${name}" for name in names]
        convention = "amdgpu_cs" if "amdpal" in flags else "amdgpu_kernel"
        functions.append((convention, attributes(rng, flags), fields, body))
        usages.append(usage)
    text = module(flags, functions)
    printed = output(llc, flags, text, "-start-after=branch-relaxation")
    reports = re.findall(r"; TotalNumSgprs: (\d+).*?; Occupancy: (\d+)", printed, re.DOTALL)
    for context, usage, report in zip(contexts(text), usages, reports, strict=True):
        found = total_sgprs(context, usage), occupancy(context, usage).waves
        assert found == tuple(map(int, report)), (usage, context.ir.attributes, context.header.name)


def context_of(words, cpu="gfx90a", convention="amdgpu_kernel"):
    return contexts(module(f"-mtriple=amdgcn -mcpu={cpu}", [(convention, words, "", [])]))[0]


@pytest.mark.parametrize(
    ("words", "registers", "reason"),
    [
        ("", 64, "the default work-group size of 1024 needs 4 waves per EU"),
        ('"amdgpu-flat-work-group-size"="1,512"', 128, "a work-group size of 512 needs 2 waves"),
        ('"amdgpu-flat-work-group-size"="1,64"', 256, "gfx900 gives a wave no more"),
        ('"amdgpu-waves-per-eu"="8"', 32, '"amdgpu-waves-per-eu" asks for 8 waves per EU'),
        ('"amdgpu-num-vgpr"="40"', 40, '"amdgpu-num-vgpr" is 40'),
        ('"amdgpu-waves-per-eu"="8,x" "amdgpu-num-vgpr"="-1"', 64, "the default work-group"),
        ('"amdgpu-flat-work-group-size"="0,0" "amdgpu-waves-per-eu"="0"', 64, "the default"),
    ],
)
def test_a_limit_knows_what_set_it(words, registers, reason):
    limit = budget_for(context_of(words, "gfx900")).limits["vgpr"]
    assert limit.registers == registers
    assert limit.reason.startswith(reason)


def test_a_what_if_replaces_the_attribute():
    context = context_of('"amdgpu-waves-per-eu"="8"', "gfx900")
    assert budget_for(context, 5).limits["vgpr"].registers == 48
    assert occupancy(context, Usage(8, 8, 0, False, False), 5).waves == 5


@pytest.mark.parametrize(
    ("cpu", "usage", "to_free"),
    [
        ("gfx900", (10, 70, 0), {"vgpr": 6}),
        ("gfx900", (90, 30, 0), {"sgpr": 6, "vgpr": 2}),
        ("gfx900", (10, 10, 0), {}),
        ("gfx908", (10, 66, 70), {"vgpr": 2, "agpr": 6}),
        ("gfx90a", (10, 101, 30), {"agpr": 6}),
        ("gfx90a", (10, 130, 4), {"vgpr": 2, "agpr": 4}),
    ],
)
def test_freeing_what_is_said_gives_one_more_wave(cpu, usage, to_free):
    context = context_of("", cpu)
    before = occupancy(context, Usage(*usage, False, False))
    assert before.to_free == to_free
    fewer = [n - to_free.get(f"{file}gpr", 0) for file, n in zip("sva", usage, strict=True)]
    assert occupancy(context, Usage(*fewer, False, False)).waves == before.waves + bool(to_free)


@pytest.mark.parametrize(
    ("convention", "saved"),
    [
        ("amdgpu_kernel", []),
        ("ccc", ["vgpr40", "agpr32"]),
        ("amdgpu_gfx", ["sgpr4", "vgpr40", "agpr32"]),
    ],
)
def test_the_convention_decides_what_is_saved(convention, saved):
    found = budget_for(context_of("", convention=convention)).callee_saved
    assert [name for name in ("sgpr4", "vgpr0", "vgpr40", "agpr32") if name in found] == saved


def test_there_is_no_budget_for_another_backend():
    with pytest.raises(NoBudget, match="only for amdgcn"):
        budget_for(contexts(wrap("bb.0:", flags="-mtriple=x86_64"))[0])


def test_tables_without_a_fact_give_no_budget(monkeypatch):
    context = context_of("")
    monkeypatch.setattr(Target, "fact", lambda *_: None)
    with pytest.raises(NoBudget, match="lack 'wavefront_size'"):
        budget_for(context)
