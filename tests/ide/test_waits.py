"""Missing waits, unfinished LDS writes at barriers, and hover on a wait."""

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.waits.report import function_waits
from mir_analysis.snapshot import Document, Options
from mir_analysis.syntax.chunk import work_done
from mir_analysis.text import Position, Range
from support import GFX90A, check_diagnostics, check_fix, run_llc, wrap

RESOURCE = "$sgpr0_sgpr1_sgpr2_sgpr3"
WIDE_RESOURCE = f"{RESOURCE}_sgpr4_sgpr5_sgpr6_sgpr7"
STORE = "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr0, 0, 0, implicit $exec"
LDS_WRITE = "DS_WRITE_B32_gfx9 $vgpr0, $vgpr0, 0, 0, implicit $exec"
LDS_DMA = f"BUFFER_LOAD_DWORD_LDS_OFFSET {RESOURCE}, 0, 0, 0, 0, implicit $exec, implicit $m0"
SCALAR = "$sgpr10 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0"
EXPORT = "EXP 0, $vgpr2, $vgpr2, $vgpr2, $vgpr2, 0, 0, 15, implicit $exec"
CALL = "$sgpr30_sgpr31 = SI_CALL $sgpr0_sgpr1, 0, csr_amdgpu, implicit $vgpr2"
RETURN = "S_SETPC_B64_return undef $sgpr30_sgpr31"
ENTRY = "machineFunctionInfo: { isEntryFunction: true }"
# gfx9's numbers.
VMCNT_0, VMCNT_1, LGKMCNT_0 = "S_WAITCNT 3952", "S_WAITCNT 3953", "S_WAITCNT 49279"


def load(n):
    return f"$vgpr{n} = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec"


def lds(n):
    return f"$vgpr{n} = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec"


def flat(n, memory=""):
    operands = "$vgpr0_vgpr1, 0, 0, implicit $exec, implicit $flat_scr"
    return f"$vgpr{n} = FLAT_LOAD_DWORD {operands}{memory}"


def sample(n):
    operands = f"$vgpr0, {WIDE_RESOURCE}, {RESOURCE}, 1, 0, 0, 0, 0, 0, 0, 0, 0"
    return f"$vgpr{n} = IMAGE_SAMPLE_LZ_V1_V1_gfx12 {operands}, implicit $exec :: (load (s32))"


def read(n):
    return f"$vgpr9 = V_MOV_B32_e32 $vgpr{n}, implicit $exec"


def write(n):
    return f"$vgpr{n} = V_MOV_B32_e32 0, implicit $exec"


def flags_of(cpu):
    return f"-mtriple=amdgcn-amd-amdhsa -mcpu={cpu}"


def text_of(lines, cpu="gfx90a", **options):
    body = "\n".join(line if line.startswith("bb.") else f"  {line}" for line in ["bb.0:", *lines])
    return wrap(body, **{"flags": flags_of(cpu), "header": "", **options})


def lacking(document):
    waits = function_waits(document, document.units[0])
    assert waits.not_applicable is None
    return [*waits.missing, *waits.barriers]


def needed(text):
    return [entry.message.split("`")[-2] for entry in lacking(Document(text))]


def warnings(document):
    codes = ("missing-wait", "unfinished-lds-write")
    return [entry for entry in diagnostics(document) if entry.code in codes]


def hover_on(text, wait):
    document = Document(text)
    line = next(n for n, each in enumerate(document.lines) if each.strip() == wait)
    return hover(document, Position(line, 6)).markdown


LACKING = {
    "a read": ("gfx90a", [load(2), read(2)], "vmcnt(0)"),
    "a write": ("gfx90a", [load(2), write(2)], "vmcnt(0)"),
    "loads finish in order": ("gfx90a", [load(2), load(3), read(2)], "vmcnt(1)"),
    "too weak a wait": ("gfx90a", [load(2), load(3), VMCNT_1, read(3)], "vmcnt(0)"),
    "the wrong counter": ("gfx90a", [lds(2), VMCNT_0, read(2)], "lgkmcnt(0)"),
    "gfx9 counts stores": ("gfx900", [load(2), STORE, read(2)], "vmcnt(1)"),
    "gfx10 counts them apart": ("gfx1030", [load(2), STORE, read(2)], "vmcnt(0)"),
    "high bits of vmcnt": ("gfx900", [load(2), *[STORE] * 20, read(2)], "vmcnt(20)"),
    "a full counter": ("gfx900", [lds(2), *[LDS_WRITE] * 20, read(2)], "lgkmcnt(14)"),
    "scalar loads have no order": (
        "gfx1100",
        [SCALAR, SCALAR.replace("10", "11"), "$sgpr12 = S_MOV_B32 $sgpr10"],
        "lgkmcnt(0)",
    ),
    "a scalar load may overtake LDS": ("gfx90a", [lds(2), SCALAR, read(2)], "lgkmcnt(0)"),
    "gfx9's flat has no order": ("gfx900", [flat(2), load(3), read(2)], "lgkmcnt(0) vmcnt(0)"),
    "gfx10's flat has": ("gfx1030", [flat(2), load(3), read(2)], "lgkmcnt(0) vmcnt(1)"),
    "flat to memory": ("gfx900", [flat(2, " :: (load (s32), addrspace 1)"), read(2)], "vmcnt(0)"),
    "LDS DMA is counted": ("gfx90a", [load(2), LDS_DMA, read(2)], "vmcnt(1)"),
    "two paths into a register": ("gfx90a", [load(2), lds(2)], "vmcnt(0)"),
    "a flat load may overtake": ("gfx90a", [load(2), flat(2)], "vmcnt(0)"),
    "gfx12 writes in any order": ("gfx1200", [load(2), load(2)], "loadcnt(0)"),
    "gfx12's flat": ("gfx1200", [flat(2), read(2)], "dscnt(0) loadcnt(0)"),
    "gfx12's scalar": ("gfx1200", [SCALAR, "$sgpr12 = S_MOV_B32 $sgpr10"], "kmcnt(0)"),
    "gfx12's sampler": ("gfx1200", [sample(2), load(3), read(2)], "samplecnt(0)"),
    "a combined wait": (
        "gfx1200",
        [load(2), lds(3), "S_WAIT_LOADCNT_DSCNT 256", read(3), read(2)],
        "loadcnt(0)",
    ),
    "an export's source": ("gfx1030", [EXPORT, read(2), write(2)], "expcnt(0)"),
    "a return": ("gfx90a", [load(2), RETURN], "vmcnt(0)"),
    "a barrier": ("gfx90a", [LDS_WRITE, lds(2), "S_BARRIER"], "lgkmcnt(1)"),
    "gfx12's barrier": (
        "gfx1200",
        [LDS_WRITE, "S_BARRIER_SIGNAL_IMM -1", "S_BARRIER_WAIT -1"],
        "dscnt(0)",
    ),
    "LDS DMA at a barrier": ("gfx90a", [LDS_DMA, "S_BARRIER"], "vmcnt(0)"),
    "the shorter path": (
        "gfx90a",
        [
            load(2),
            "S_CBRANCH_SCC1 %bb.2, implicit $scc",
            "bb.1:",
            load(3),
            "bb.2:",
            load(4),
            read(2),
        ],
        "vmcnt(1)",
    ),
    "the last trip": ("gfx90a", ["bb.1:", read(2), load(2), load(3), "S_BRANCH %bb.1"], "vmcnt(1)"),
    "above a bundle": (
        "gfx90a",
        [load(2), "BUNDLE {", load(3), STORE.replace("$vgpr0,", "$vgpr2,"), "}"],
        "vmcnt(0)",
    ),
    "within a bundle": ("gfx90a", ["BUNDLE {", load(2), read(2), "}"], "vmcnt(0)"),
}
SOUND = {
    "a wait": [load(2), VMCNT_0, read(2)],
    "a soft wait": [load(2), "S_WAITCNT_soft 3952", read(2)],
    "a symbolic wait": [load(2), load(3), "S_WAITCNT .Vmcnt_1", read(2)],
    "a later load's wait": [load(2), load(3), load(4), VMCNT_1, read(2)],
    "two loads into one register": [load(2), load(2)],
    "a load after a flat one's LDS part": [flat(2), LGKMCNT_0, load(2)],
    "a full expcnt": [EXPORT, *[EXPORT.replace("vgpr2", "vgpr3")] * 7, write(2)],
    "a callee waits": [load(2), CALL, read(2)],
    "assembly that waits": [load(2), 'INLINEASM &"s_waitcnt vmcnt(0)", 1', read(2)],
    "an unknown opcode": [load(2), "S_WAIT_FOR_ALL", read(2)],
    "a half-typed wait": [load(2), "S_WAITCNT", read(2)],
    "operands for liveness": [load(2), f"{write(3)}, implicit $vgpr2_vgpr3", "KILL $vgpr2"],
    "the end of a kernel": [load(2), "S_ENDPGM 0"],
    "an LDS read at a barrier": [lds(2), "S_BARRIER"],
}


@pytest.mark.parametrize("case", LACKING)
def test_the_weakest_wait_is_named_and_its_fix_is_enough(case):
    cpu, lines, wait = LACKING[case]
    document = Document(text_of(lines, cpu))
    assert needed(text_of(lines, cpu)) == [wait]
    document.edit(*lacking(document)[0].fixes[0].edits[0])
    assert lacking(document) == []


@pytest.mark.parametrize("case", SOUND)
def test_sound_code_lacks_nothing(case):
    assert needed(text_of(SOUND[case])) == []


@pytest.mark.parametrize("cpu", ["gfx900", "gfx1030", "gfx1100", "gfx1200"])
def test_llc_inserts_the_waits_that_the_fixes_do(llc, cpu):
    lines = [load(2), load(3), STORE, lds(4), lds(5), read(2), read(4), read(3), read(5)]
    text = text_of([*lines, "S_ENDPGM 0"], cpu, header=ENTRY)
    theirs = run_llc(llc, text, "-run-pass=si-insert-waitcnts", flags=flags_of(cpu)).stdout
    ours = [entry.fixes[0].edits[0].text.strip() for entry in lacking(Document(text))]
    assert len(ours) == 4
    assert ours == [line.strip() for line in theirs.split("\n") if "S_WAIT" in line]


def test_the_warning_is_on_the_operand_and_the_load_is_its_note():
    before = """
        bb.0:
          liveins: $vgpr0
          $vgpr1 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec
          ;        ^^^^^^^^^^^^^^^^ note: this may be unfinished
          S_WAITCNT 3952
          $vgpr1 = V_NOT_B32_e32 $vgpr1, implicit $exec
          ;                      ^^^^^^ warning[missing-wait]: `$vgpr1` is read while a load
          $vgpr2 = V_NOT_B32_e32 $vgpr1, implicit $exec
    """
    check_diagnostics(before)
    after = """
        bb.0:
          liveins: $vgpr0
          $vgpr1 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec
          S_WAITCNT 3952
          S_WAITCNT 49279
          $vgpr1 = V_NOT_B32_e32 $vgpr1, implicit $exec
          $vgpr2 = V_NOT_B32_e32 $vgpr1, implicit $exec
    """
    check_fix(before, "Insert a wait for `lgkmcnt(0)`", after)


def test_the_fix_is_symbolic_where_the_release_prints_it_so():
    document = Document(text_of([flat(2), read(2)]), Options(release=24))
    assert lacking(document)[0].fixes[0].edits[0].text.strip() == "S_WAITCNT .Vmcnt_0_Lgkmcnt_0"


@pytest.mark.parametrize(
    ("convention", "waits"), [("", ["lgkmcnt(0) vmcnt(0)"]), ("amdgpu_ps", [])]
)
def test_a_callers_loads_may_be_unfinished_on_entry(convention, waits):
    ir = f"define {convention} void @f() {{ ret void }}"
    assert needed(text_of(["liveins: $vgpr2", read(2)], ir=ir)) == waits
    assert needed(text_of(["liveins: $vgpr2", read(2)], ir=ir, header=ENTRY)) == []


def test_a_cpu_without_images_has_no_samples_to_wait_for_on_entry():
    lines = ["liveins: $vgpr2", "S_WAIT_LOADCNT_DSCNT 0", "S_WAIT_KMCNT 0", read(2)]
    ir = "define void @f() { ret void }"
    assert needed(text_of(lines, "gfx1250", ir=ir)) == []
    assert needed(text_of(lines, "gfx1200", ir=ir)) == ["bvhcnt(0) samplecnt(0)"]


@pytest.mark.parametrize(
    ("lines", "flags", "count"),
    [
        ([VMCNT_0], GFX90A, 1),
        ([VMCNT_0], f"{GFX90A} -run-pass=none", 1),
        ([VMCNT_0], f"{GFX90A} -start-after=si-insert-waitcnts", 1),
        ([VMCNT_0], f"{GFX90A} -run-pass si-insert-waitcnts", 0),
        ([VMCNT_0], f"{GFX90A} -passes=si-insert-waitcnts", 0),
        ([VMCNT_0], f"{GFX90A} -start-before=si-memory-legalizer", 0),
        ([VMCNT_0], "-mtriple=amdgcn", 0),
        ([], GFX90A, 0),
        ([VMCNT_0, "S_WAITCNT_soft 0"], GFX90A, 0),
        ([VMCNT_0, "$vgpr5 = COPY $vgpr0"], GFX90A, 0),
        ([VMCNT_0, "%0:vgpr_32 = IMPLICIT_DEF"], GFX90A, 0),
        ([VMCNT_0, load(3), read(3)], GFX90A, 0),
        ([VMCNT_0, LDS_DMA, "S_BARRIER"], GFX90A, 1),
    ],
)
def test_only_finished_code_gets_warnings(lines, flags, count):
    assert len(warnings(Document(text_of([*lines, load(2), read(2)], flags=flags)))) == count


def test_hover_lists_what_a_wait_covers_and_leaves_running():
    shown = hover_on(text_of([VMCNT_0, load(2), load(3), lds(4), VMCNT_1]), VMCNT_1)
    assert (
        "**Covers**\n\n- line 7: `GLOBAL_LOAD_DWORD` into `$vgpr2` (vmcnt)\n\n"
        "**Leaves running**\n\n- line 8: `GLOBAL_LOAD_DWORD` into `$vgpr3` (vmcnt)\n"
        "- line 9: `DS_READ_B32_gfx9` into `$vgpr4` (lgkmcnt)"
    ) in shown


@pytest.mark.parametrize(
    ("lines", "is_needless"),
    [
        (["S_WAITCNT 0", lds(2)], True),
        (["S_WAITCNT 0", STORE], False),
        (["S_WAITCNT 0", load(2), read(2)], False),
        (["S_WAITCNT 0", 'INLINEASM &"global_load_dword v2, v[0:1], off", 1'], False),
        ([], False),
    ],
)
def test_a_wait_is_needless_only_if_nothing_can_be_running(lines, is_needless):
    assert ("Needless" in hover_on(text_of([*lines, VMCNT_0]), VMCNT_0)) == is_needless


def test_an_edit_walks_few_chunks_and_gives_what_a_fresh_open_gives():
    document = Document(text_of([load(2), VMCNT_0, read(2), STORE] * 400))
    assert warnings(document) == []
    line = document.lines.index(f"    {VMCNT_0}", 700)
    before = work_done["chunks walked for waits"]
    document.edit(Range(Position(line, 4), Position(line, len(VMCNT_0) + 4)), LGKMCNT_0)
    found = warnings(document)
    assert work_done["chunks walked for waits"] - before <= 3
    assert [entry.range.start.line for entry in found] == [line + 1]
    assert found == warnings(Document("\n".join(document.lines)))


def test_an_lds_write_that_runs_for_long_is_named_but_does_not_spread_an_edit():
    lines = [LDS_WRITE, *[load(2), VMCNT_0, read(2)] * 400]
    document = Document(text_of(lines))
    assert warnings(document) == []
    line, before = document.lines.index(f"    {LDS_WRITE}"), work_done["chunks walked for waits"]
    document.edit(Range(Position(line + 1, 0), Position(line + 1, 0)), "    S_NOP 0\n")
    assert warnings(document) == []
    assert work_done["chunks walked for waits"] - before <= 3
    (warning,) = warnings(Document(text_of([*lines, "S_BARRIER"])))
    assert [note.range.start.line for note in warning.related] == [line]
