"""Pressure before and at each instruction: by hand, and against llc on random functions."""

import random

import pytest

from mir_analysis.backends.amdgcn.pressure_listing import llc_listing
from mir_analysis.flow.pressure import Tracker
from mir_analysis.snapshot import Document
from support import blocks_of, run_llc, wrap

# The counter, then for each instruction: before it, at it upward, and at it downward.
CASES = {
    "a result reuses a dying input only upward": (
        """
        %0:vgpr_32 = IMPLICIT_DEF
        %1:vgpr_32 = V_MOV_B32_e32 %0, implicit $exec
        S_ENDPGM 0, implicit %1
        """,
        "vgpr",
        [(0, 1, 1), (1, 1, 2), (1, 1, 1)],
    ),
    "a dead result counts at its instruction alone": (
        """
        dead %0:sreg_64 = S_MOV_B64 0
        S_ENDPGM 0, implicit undef %0
        """,
        "sgpr",
        [(0, 2, 2), (0, 0, 0)],
    ),
    "an early-clobber result overlaps the inputs": (
        """
        %0:vgpr_32 = IMPLICIT_DEF
        early-clobber %1:vgpr_32 = V_MOV_B32_e32 %0, implicit $exec
        """,
        "vgpr",
        [(0, 1, 1), (1, 2, 2)],
    ),
    "an opcode implies early-clobber": (
        """
        %0:vreg_64_align2 = IMPLICIT_DEF
        %1:vreg_64_align2 = V_QSAD_PK_U16_U8_e64 %0, 0, %0, 0, implicit $exec
        """,
        "vgpr",
        [(0, 2, 2), (2, 4, 4)],
    ),
    "a tied result takes no more room": (
        """
        %0:vgpr_32 = IMPLICIT_DEF
        %0 = V_MAC_F32_e32 0, %0, %0, implicit $mode, implicit $exec
        """,
        "vgpr",
        [(0, 1, 1), (1, 1, 1)],
    ),
    "a tuple grows and shrinks by lane": (
        """
        undef %0.sub0:vreg_128_align2 = IMPLICIT_DEF
        %0.sub2_sub3 = IMPLICIT_DEF
        S_NOP 0, implicit %0
        S_ENDPGM 0, implicit %0.sub3
        """,
        "vgpr",
        [(0, 1, 1), (1, 3, 3), (3, 3, 3), (1, 1, 1)],
    ),
    "a bundle is one step": (
        """
        %0:vgpr_32 = IMPLICIT_DEF
        BUNDLE implicit-def %1:vgpr_32, implicit %0, implicit $exec {
          %1 = V_MOV_B32_e32 %0, implicit $exec
          S_NOP 0, implicit internal %1
        }
        S_ENDPGM 0, implicit %1
        """,
        "vgpr",
        [(0, 1, 1), (1, 1, 2), (1, 1, 1)],
    ),
    "AGPRs count apart": (
        """
        %0:areg_64_align2 = IMPLICIT_DEF
        %1:vgpr_32 = COPY %0.sub0
        """,
        "agpr",
        [(0, 2, 2), (1, 1, 1)],
    ),
    "generic code counts by bank and type": (
        """
        %0:sgpr(s64) = G_IMPLICIT_DEF
        %1:vgpr(<3 x s32>) = G_IMPLICIT_DEF
        S_ENDPGM 0, implicit %0(s64), implicit %1(<3 x s32>)
        """,
        "vgpr",
        [(0, 0, 0), (0, 3, 3), (3, 3, 3)],
    ),
    "a register with no bank counts apart": (
        """
        %0:_(s16) = G_IMPLICIT_DEF
        %1:_(s64) = G_ANYEXT %0(s16)
        """,
        "unbanked",
        [(0, 1, 1), (1, 2, 3)],
    ),
    "a lane mask in the vcc bank takes two SGPRs in wave64": (
        "%0:vcc(s1) = G_IMPLICIT_DEF",
        "sgpr",
        [(0, 2, 2)],
    ),
    "overlapping physical registers count once": (
        """
        $vgpr0_vgpr1 = IMPLICIT_DEF
        $vgpr2 = V_MOV_B32_e32 $vgpr0, implicit $exec, implicit $vgpr0_vgpr1
        S_ENDPGM 0, implicit $vgpr1, implicit $vgpr2
        """,
        "physical_vgpr",
        [(0, 2, 2), (2, 2, 3), (2, 2, 2)],
    ),
    "EXEC is not counted": (
        """
        $sgpr0_sgpr1 = S_MOV_B64 $exec
        $exec = S_MOV_B64 $sgpr0_sgpr1
        """,
        "physical_sgpr",
        [(0, 2, 2), (2, 2, 2)],
    ),
}


def in_a_block(source):
    return f"\n      bb.0:\n        {source.strip()}"


@pytest.mark.parametrize(("source", "counter", "expected"), CASES.values(), ids=CASES)
def test_before_and_at(source, counter, expected):
    up, down = (blocks_of(in_a_block(source), tracker)["bb.0"].instructions for tracker in Tracker)
    assert [row.before for row in up] == [row.before for row in down]
    pairs = zip(up, down, strict=True)
    assert [(u.before[counter], u.at[counter], d.at[counter]) for u, d in pairs] == expected


def one_file(sources):
    return "".join(wrap(s).replace("name: f", f"name: f{n}") for n, s in enumerate(sources))


def test_llc_accepts_these_functions(llc):
    result = run_llc(llc, one_file(in_a_block(source) for source, _, _ in CASES.values()))
    assert result.returncode == 0, result.stderr


def test_the_listing_shows_an_early_clobber_that_the_opcode_implies():
    [unit] = Document(wrap(in_a_block(CASES["an opcode implies early-clobber"][0]))).units
    assert "dead early-clobber %1:" in "\n".join(llc_listing(unit.pressure, Tracker.UPWARD))


CLASSES = {
    "vgpr_32": [],
    "vreg_64_align2": ["sub0", "sub1"],
    "vreg_128_align2": ["sub0", "sub1", "sub3", "sub0_sub1", "sub2_sub3"],
    "areg_64_align2": ["sub0", "sub1"],
    "av_64_align2": ["sub0", "sub1"],
    "sreg_32": [],
    "sgpr_128": ["sub0", "sub2", "sub0_sub1", "sub2_sub3"],
}


def random_function(seed):
    """The entry block writes six registers whole. Later writes are to a part or a new register.

    So the function is valid, and LiveIntervals finds no unconnected values to rename.
    """
    rng = random.Random(seed)
    classes = dict(enumerate(rng.choices(list(CLASSES), k=6)))
    lines = ["bb.0:", *(f"  %{n}:{name} = IMPLICIT_DEF" for n, name in classes.items())]

    def part(number, *whole):
        return f"%{number}" + rng.choice([*whole, *(f".{s}" for s in CLASSES[classes[number]])])

    def instruction(visible):
        read = rng.sample(visible, 2)
        written = {n: part(n) for n in rng.sample(visible, 1) if CLASSES[classes[n]]}
        if rng.random() < 0.5:
            new = len(classes)
            classes[new] = rng.choice(list(CLASSES))
            visible.append(new)
            written[new] = f"%{new}:{classes[new]}"
        operands = [
            f"implicit-def {'early-clobber ' * (n not in read and rng.random() < 0.3)}{text}"
            for n, text in written.items()
        ]
        operands += [f"implicit {'undef ' * (rng.random() < 0.2)}{part(n, '')}" for n in read]
        return "  " + ", ".join(["S_NOP 0", *operands])

    last = rng.randint(2, 5)
    for block in range(1, last + 1):
        visible = list(range(6))
        lines += [f"bb.{block}:", *(instruction(visible) for _ in range(rng.randint(1, 5)))]
        if block < last and rng.random() < 0.6:
            lines.append(f"  S_CBRANCH_EXECZ %bb.{rng.randint(1, last)}, implicit $exec")
    return "\n".join([*lines, "  S_ENDPGM 0"])


@pytest.mark.parametrize("tracker", Tracker)
def test_random_functions_equal_llc(llc, tracker):
    text = one_file(map(random_function, range(150)))
    downward = ["-amdgpu-print-rp-downward"] * (tracker is Tracker.DOWNWARD)
    result = run_llc(llc, text, "-run-pass=amdgpu-print-rp", "-filetype=null", *downward)
    assert result.returncode == 0, result.stderr[-2000:]
    listings = [f"---\n{listing}" for listing in result.stderr.split("---\n")[1:]]
    for unit, listing in zip(Document(text).units, listings, strict=True):
        assert list(llc_listing(unit.pressure, tracker)) == listing.splitlines(), unit.name
