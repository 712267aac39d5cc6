"""A repair that a message names is a quick fix, and llc loads what it leaves."""

import pytest
from lsprotocol import types

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document, Options
from navigating import applied
from support import check_fix, run_llc, wrap

VIRTUAL = "%0:sreg_32 = IMPLICIT_DEF\n%1:sreg_32 = IMPLICIT_DEF\n%2:sgpr_64 = IMPLICIT_DEF\n"
PHYSICAL = "liveins: $sgpr0_sgpr1_sgpr2_sgpr3, $vgpr0, $vgpr1, $vcc\n"
PAIR = "%0:vreg_64 = IMPLICIT_DEF\n"
FLOAT = "implicit $mode, implicit $exec"
IMAGE = "undef $sgpr0_sgpr1_sgpr2_sgpr3_sgpr4_sgpr5_sgpr6_sgpr7, 1, 0, 0, 0, 0, 0, 0, 0"

# The CPU, the lines of a block, and what the fix writes.
REPAIRS = {
    "bus": (
        "gfx90a",
        VIRTUAL + "%3:vgpr_32 = V_AND_B32_e64 %0, killed %1, implicit $exec",
        "%copy:vgpr_32 = V_MOV_B32_e32 %1, implicit $exec\n    %3:vgpr_32",
    ),
    "bus, two too many and a name that is taken": (
        "gfx90a",
        VIRTUAL + "%copy:vgpr_32 = V_ADD3_U32_e64 %0, %1, %2.sub1, implicit $exec",
        "%0, %copy1, %copy2,",
    ),
    "bus, a register that is read twice": (
        "gfx90a",
        VIRTUAL + "%3:vgpr_32 = V_ADD3_U32_e64 %0, %1, %1, implicit $exec",
        "%0, %copy, %copy,",
    ),
    "bus, a mask that must stay": (
        "gfx90a",
        VIRTUAL + "%3:vgpr_32 = V_CNDMASK_B32_e64 0, %0, 0, 1, %2, implicit $exec",
        "0, %copy, 0, 1, %2,",
    ),
    "bus, 64 bits": (
        "gfx1100",
        VIRTUAL + "%3:vreg_64 = V_LSHLREV_B64_e64 %0, %2, implicit $exec",
        "%copy:vreg_64 = COPY %2,",
    ),
    "bus, a literal": (
        "gfx1100",
        VIRTUAL + "%3:vgpr_32 = V_ADD3_U32_e64 %0, %1, 1000, implicit $exec",
        "V_MOV_B32_e32 1000,",
    ),
    "bus, allocated": (
        "gfx90a",
        PHYSICAL + "$vgpr0 = V_CNDMASK_B32_e32 $sgpr0, $vgpr1, implicit $vcc, implicit $exec",
        "$vgpr0 = V_MOV_B32_e32 $sgpr0,",
    ),
    "bus, allocated, with a result that is read": (
        "gfx90a",
        PHYSICAL + "$vgpr0 = V_ADD3_U32_e64 $sgpr0, $sgpr1, $vgpr0, implicit $exec",
        "$sgpr0, $vgpr2, $vgpr0,",
    ),
    "bus, an allocated pair": (
        "gfx90a",
        PHYSICAL + f"$vcc = V_CMP_LT_F64_e64 0, $sgpr0_sgpr1, 0, $sgpr2_sgpr3, 0, {FLOAT}",
        "$vgpr2_vgpr3 = COPY $sgpr2_sgpr3,",
    ),
    "no literal": ("gfx90a", "%0:vgpr_32 = V_AND_B32_e64 1000, 1, implicit $exec", "%copy, 1,"),
    "two literals": ("gfx1100", "%0:vgpr_32 = V_OR_B32_e64 100, 200, implicit $exec", "100, %copy"),
    "SGPR to AGPR": (
        "gfx908",
        VIRTUAL + "%3:agpr_32 = V_ACCVGPR_WRITE_B32_e64 %0, implicit $exec",
        "V_ACCVGPR_WRITE_B32_e64 %copy,",
    ),
    "SDWA, an SGPR": (
        "gfx803",
        VIRTUAL + "%3:vgpr_32 = V_MOV_B32_sdwa 0, %0, 0, 6, 0, 5, implicit $exec",
        "V_MOV_B32_e32 %0, implicit $exec\n    %3:vgpr_32 = V_MOV_B32_sdwa 0, %copy,",
    ),
    "SDWA, a number, allocated": (
        "gfx803",
        PHYSICAL + "$vgpr0 = V_MOV_B32_sdwa 0, 7, 0, 6, 0, 5, implicit $exec",
        "$vgpr2 = V_MOV_B32_e32 7, implicit $exec\n    $vgpr0 = V_MOV_B32_sdwa 0, $vgpr2,",
    ),
    "SDWA, the old value": (
        "gfx900",
        PHYSICAL + "$vgpr0 = V_MOV_B32_sdwa 0, $vgpr1, 0, 5, 2, 6, implicit $exec",
        "implicit $exec, implicit $vgpr0(tied-def 0)",
    ),
    "image load": (
        "gfx900",
        PHYSICAL + f"$vgpr0 = IMAGE_LOAD_V1_V1 $vgpr0, {IMAGE}, implicit $exec ; texel",
        "implicit $exec :: (load (s32), addrspace 8) ; texel",
    ),
    "image store": (
        "gfx900",
        PHYSICAL + f"IMAGE_STORE_V1_V1 $vgpr1, $vgpr0, {IMAGE}, implicit $exec",
        "implicit $exec :: (store (s32), addrspace 8)",
    ),
    "scalar store": (
        "gfx803",
        PHYSICAL + "S_STORE_DWORD_SGPR $sgpr0, $sgpr2_sgpr3, killed $sgpr1, 0",
        "$sgpr2_sgpr3, $m0, 0",
    ),
    "flat offset": (
        "gfx803",
        PAIR + "%1:vgpr_32 = FLAT_LOAD_DWORD %0, 16, 0, implicit $exec, implicit $flat_scr",
        "FLAT_LOAD_DWORD %0, 0, 0,",
    ),
    "GDS": (
        "gfx1200",
        PHYSICAL + "DS_WRITE_B32_gfx9 $vgpr0, $vgpr1, 4, 1, implicit $exec",
        "$vgpr1, 4, 0,",
    ),
    "class whose subregister fits": (
        "gfx90a",
        "%0:av_64_align2 = IMPLICIT_DEF\n%1:vgpr_32 = V_MOV_B32_e32 %0.sub1, implicit $exec",
        "%0:vreg_64_align2 = IMPLICIT_DEF",
    ),
    "class": (
        "gfx90a",
        PAIR + "%1:vgpr_32 = GLOBAL_LOAD_DWORD %0:vreg_64, 0, 0, implicit $exec",
        "%0:vreg_64_align2 = IMPLICIT_DEF",
    ),
    "alignment": (
        "gfx90a",
        PAIR + "%1:vreg_64_align2 = V_LSHLREV_B64_e64 1, %0, implicit $exec",
        "%0:vreg_64_align2 = IMPLICIT_DEF",
    ),
    "vector to scalar": (
        "gfx90a",
        VIRTUAL + "%0 = IMPLICIT_DEF\n$sgpr0 = COPY undef $vgpr0",
        "V_READFIRSTLANE_B32 undef $vgpr0, implicit $exec",
    ),
    "extra register": ("gfx90a", PHYSICAL + "S_NOP 0, killed $vgpr0", "killed implicit $vgpr0"),
    "float": ("gfx90a", "$vgpr0 = V_MOV_B32_e32 float 1.0, implicit $exec", " 1065353216,"),
    "misspelt flag": ("gfx90a", PHYSICAL + "S_NOP 0, implict $vgpr0", "implicit $vgpr0"),
    "comment": ("gfx90a", "S_NOP 0 // idle", "S_NOP 0 ; idle"),
    "order of marks": (
        "gfx90a",
        "S_NOP 0, post-instr-symbol <mcsymbol b>, pre-instr-symbol <mcsymbol a>",
        "pre-instr-symbol <mcsymbol a>, post-instr-symbol <mcsymbol b>",
    ),
}


@pytest.mark.parametrize(("cpu", "lines", "written"), REPAIRS.values(), ids=REPAIRS)
def test_llc_loads_the_repaired_code(llc, cpu, lines, written):
    flags = f"-mtriple=amdgcn-amd-amdhsa -mcpu={cpu}"
    document = Document(wrap("bb.0:\n  " + lines.replace("\n", "\n  "), flags=flags))
    [error] = diagnostics(document)
    for place, text in sorted(error.fixes[0].edits, reverse=True):
        document.edit(place, text)
    repaired = "\n".join(document.lines)
    assert written in repaired
    assert diagnostics(document) == []
    loaded = run_llc(llc, repaired, flags=flags)
    assert loaded.returncode == 0, loaded.stderr


@pytest.mark.parametrize(
    ("right", "wrong", "title"),
    [
        ("body: |", "body:", "Change to `body: |`"),
        ("  bb.1", " bb.1", "Indent the line"),
        ("  ; idle", "# idle", "Indent the comment and start it with `;`"),
        ("S_NOP", "\x1b[1;31mS_NOP\x1b[0m", "Remove the colour codes"),
        (" (call-frame-size 8)", "", "Set `call-frame-size 8`"),
        ("size 8", "size 4", "Set `call-frame-size 8`"),
    ],
)
def test_a_spoilt_file_is_restored(right, wrong, title):
    scc = "implicit-def $scc"
    text = wrap(
        f"bb.0:\n  ADJCALLSTACKUP 8, 0, {scc}\n; idle\n  S_NOP 0\n"
        f"bb.1 (call-frame-size 8):\n  ADJCALLSTACKDOWN 8, 0, {scc}\n  S_ENDPGM 0"
    )
    check_fix(text.replace(right, wrong), title, text)


@pytest.mark.parametrize("repair", ["scalar store", "flat offset", "GDS"])
def test_a_fix_that_moves_an_access_says_so_and_is_not_preferred(repair):
    cpu, lines, _ = REPAIRS[repair]
    text = wrap("bb.0:\n  " + lines.replace("\n", "\n  "), flags=f"-mtriple=amdgcn -mcpu={cpu}")
    [error] = diagnostics(Document(text))
    [fix] = error.fixes
    assert fix.is_last_resort
    assert fix.title.endswith(("(accesses other memory)", "if it holds the offset)"))


def test_a_class_is_narrowed_to_one_that_has_the_subregister():
    body = "bb.0:\n  %0:{} = IMPLICIT_DEF\n  %1:gr8 = COPY %0.sub_8bit_hi"
    title = "Change the class of `%0` to `gr32_abcd`"
    check_fix(body.format("gr32"), title, body.format("gr32_abcd"), flags="-mtriple=x86_64")


def test_subreg_to_reg_loses_the_operand_that_llvm_23_removed():
    body = "bb.0:\n  %0:vgpr_32 = IMPLICIT_DEF\n  %1:vreg_64 = SUBREG_TO_REG {}%0, %subreg.sub0"
    document = Document(wrap(body.format("0, ")), Options(release=24))
    [error] = diagnostics(document)
    [[(place, text)]] = [fix.edits for fix in error.fixes]
    document.edit(place, text)
    assert "\n".join(document.lines) == wrap(body.format(""))
    assert diagnostics(document) == []


def test_a_block_that_is_only_named_gets_no_edge():
    body = "bb.0:\n{}  S_NOP 0, implicit $exec\n  $sgpr0 = S_MOV_B32 %bb.0\nbb.1:\n  S_ENDPGM 0"
    check_fix(body.format(""), "Add a `successors:` line", body.format("  successors: %bb.1\n"))


def test_nothing_is_inserted_into_a_bundle():
    line = "$vgpr0 = V_AND_B32_e64 undef $sgpr0, undef $sgpr1, implicit $exec"
    [error] = diagnostics(Document(wrap(f"bb.0:\n  BUNDLE {{\n    {line}\n  }}")))
    assert (error.code, error.fixes) == ("constant-bus", ())


async def test_a_class_changes_in_the_header_too(editor):
    body = f"bb.0:\n  {PAIR}  %1:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec"
    text = wrap(body, header="registers:\n  - { id: 0, class: vreg_64 }")
    await editor.start(text)
    everywhere = types.Range(types.Position(0, 0), types.Position(99, 0))
    [action] = await editor.actions(everywhere, ["quickfix"])
    assert action.title == "Change the class of `%0` to `vreg_64_align2`"
    assert applied(text, action.edit) == text.replace("vreg_64", "vreg_64_align2")


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("vdst = V_MOV_B32_e32 0, implicit $exec", "vdst"),
        ("%0:vgpr_32 = V_AND_B32_e32 src0, src1, implicit $exec", "src0 src1"),
        ("vdst, sdst = V_ADD_CO_U32_e64 0, 0, 0, implicit $exec", "vdst"),
        ("%0:vgpr_32, sdst = V_ADD_CO_U32_e64 0, 0, 0, implicit $exec", "sdst"),
        ("%0:vgpr_32 = V_MOV_B32_e32 src1, implicit $exec", ""),
    ],
)
def test_a_placeholder_is_called_that(line, names):
    found = [entry.message for entry in diagnostics(Document(wrap(f"bb.0:\n  {line}")))]
    assert len(found) == max(1, len(names.split())), found
    assert [text.split("`")[1] for text in found if "is a placeholder" in text] == names.split()
