import json

import pytest

from codes import all_codes
from mir_analysis.backends.amdgcn.allocation.budget import budget_for
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.releases.codes import RESTING_ON_TABLES
from mir_analysis.snapshot import Document, Options
from mir_analysis.spelling import is_one_slip_from
from mir_ls.cli import main
from support import check_diagnostics, check_hints, wrap

MAIN = "-mtriple=amdgpu9.42-amd-amdhsa"
FORKED = """
    bb.0:
      liveins: $vgpr0
      %0:vgpr_32 = COPY $vgpr0
      %1:vgpr_32 = COPY %0
      %2:vgpr_32 = V_SHUFFLE_BYTES_B32_e64 %1, 3, implicit $exec, implicit $tile_state
      S_ENDPGM 0, implicit %2
"""


def found(source, **parts):
    return diagnostics(Document(wrap(source, **{"flags": MAIN, **parts})))


def test_unknown_names_get_one_note():
    [note] = found(FORKED, header="tracksRegLiveness: true\nusesTiles: true")
    assert (note.severity, note.code) == ("information", "not-checked")
    assert "`usesTiles`, `V_SHUFFLE_BYTES_B32_e64` or `$tile_state`" in note.message
    assert "mir-ls tables" in note.message
    assert len(note.related) == 2


def test_for_llvm_22_they_are_errors():
    entries = found(FORKED, flags="-mtriple=amdgcn -mcpu=gfx942")
    assert [entry.severity for entry in entries] == ["error", "error"]


@pytest.mark.parametrize(
    ("line", "is_slip"),
    [
        ("%0:vgpr_32 = V_MOV_B32_e3 0, implicit $exec", True),
        ("%0:vgpr_32 = V_MOV_B32 0, implicit $exec", True),
        ("%0:vgpr_32 = V_MVO_B32_e32 0, implicit $exec", True),
        ("%0:vgpr_32 = v_mov_b32_e32 0, implicit $exec", True),
        ("%0:vgpr32 = IMPLICIT_DEF", True),
        ("$vgp0 = IMPLICIT_DEF", True),
        ("S_NOP 0, implicit $exce", True),
        ("%0:vgpr_32 = V_MOV_B8_e32 0, implicit $exec", False),
        ("%0:vgpr_32 = V_MOV_F32_e32 0, implicit $exec", False),
        ("%0:vreg_64_banked = IMPLICIT_DEF", False),
    ],
)
def test_a_likely_slip_is_still_flagged(line, is_slip):
    [entry] = found(f"bb.0:\n  {line}")
    assert entry.severity == ("warning" if is_slip else "information")
    assert bool(entry.fixes) == is_slip


def test_a_misspelt_key_is_flagged():
    [entry] = found("bb.0:", header="trackRegLiveness: true")
    assert (entry.severity, entry.code) == ("warning", "yaml-unknown-key")


def test_what_needs_no_tables_stays_an_error():
    source = """
        bb.0:
          S_BRANCH %bb.7
          ;        ^^^^^ error[undefined-block]: no block
    """
    check_diagnostics(source, flags=MAIN)


def test_a_warning_from_another_releases_tables_says_so():
    [entry] = found("bb.0:\n  $eax = MOV32ri", flags="-mtriple=x86_64", header="hasEHCatchret: no")
    assert entry.severity == "warning"
    assert entry.message.endswith("(by the tables of LLVM 19; LLVM 20 may differ)")


def test_unknown_opcodes_and_classes_count_in_pressure():
    source = """
        bb.0:  «in S:0 V:0»
          %0:vreg_64_banked = V_NEW_PAIR implicit $exec  «S:0 V:2▲»
          S_ENDPGM 0, implicit %0  «S:0 V:2»
    """
    check_hints(source, flags=MAIN)


@pytest.mark.parametrize(
    ("command", "shown"),
    [("fold", "V_SHUFFLE_BYTES_B32_e64 %0, 3"), ("allocate", "V_SHUFFLE_BYTES_B32_e64 ")],
)
def test_unknown_names_stop_no_rewriting(tmp_path, capsys, command, shown):
    path = tmp_path / "a.mir"
    path.write_text(wrap(FORKED, flags=MAIN))
    assert main([command, "--format", "json", str(path)]) == 0
    text = json.loads(capsys.readouterr().out)["text"]
    assert shown in text
    assert "%1" not in text


def allocated(tmp_path, capsys, source):
    path = tmp_path / "a.mir"
    path.write_text(wrap(source, flags=MAIN))
    main(["allocate", str(path)])
    return capsys.readouterr()


def test_a_phis_copy_goes_above_an_unknown_branch(tmp_path, capsys):
    source = """
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
        bb.1:
          %1:vgpr_32 = PHI %0, %bb.0, %2, %bb.1
          %2:vgpr_32 = V_ADD_U32_e32 1, %1, implicit $exec
          S_NOP 0, implicit %1
          S_CBRANCH_IF_BUSY %bb.1
        bb.2:
          S_ENDPGM 0
    """
    printed = allocated(tmp_path, capsys, source)
    assert "the tables lack `S_CBRANCH_IF_BUSY`" in printed.err
    lines = printed.out.split("\n")
    branch = lines.index("    S_CBRANCH_IF_BUSY %bb.1")
    assert "COPY" in lines[branch - 1]
    assert lines[branch + 1] == "  bb.2:"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("%0:vreg_64_banked = IMPLICIT_DEF", "`vreg_64_banked`"),
        ("undef %0.even_half:vreg_64_align2 = IMPLICIT_DEF", "`even_half`"),
    ],
)
def test_registers_of_unknown_shape_are_not_allocated(tmp_path, capsys, line, name):
    printed = allocated(tmp_path, capsys, f"bb.0:\n  {line}")
    assert line in printed.out
    assert name in printed.err


def test_an_unknown_triple_falls_back_on_the_names():
    document = Document(wrap(FORKED + "      S_NOP 0", flags="-mtriple=radeon9-amd-amdhsa"))
    assert document.units[0].context.target.backend == "amdgcn"
    codes = [(entry.severity, entry.code) for entry in diagnostics(document)]
    assert ("warning", "unknown-target") in codes
    assert ("information", "not-checked") in codes


@pytest.mark.parametrize(("class_name", "vgprs"), [("vgpr_32", 128), ("agpr_32", 64)])
def test_before_llvm_21_agprs_get_half_only_if_they_are_used(class_name, vgprs):
    header = f"registers:\n  - {{ id: 0, class: {class_name} }}"
    text = wrap("bb.0:", header=header, ir="define amdgpu_kernel void @f() { ret void }")
    old, new = (Document(text, Options(release=n)).units[0].context for n in (19, 22))
    assert budget_for(old).limits["vgpr"].registers == vgprs
    assert budget_for(new).limits["vgpr"].registers == 64


def test_an_opcode_is_described_as_its_release_has_it():
    text = wrap("bb.0:", flags="-mtriple=aarch64")
    old, new = (Document(text, Options(release=n)).units[0].context for n in (22, 24))
    assert [len(each.opcode("SUBREG_TO_REG").operands) for each in (old, new)] == [4, 3]


def test_the_codes_that_rest_on_tables_exist():
    assert RESTING_ON_TABLES - {code.name for code in all_codes()} == set()


def test_one_slip():
    assert all(is_one_slip_from(word, "vgpr12") for word in ("vgp12", "vpgr12", "VGPR12", "vgpr1"))
    assert not any(is_one_slip_from(word, "vgpr12") for word in ("vgpr13", "vg12", "rpgv12"))


@pytest.mark.parametrize(("release", "is_checked"), [(19, True), (21, False), (22, True)])
def test_the_class_in_an_assembly_flag_needs_the_tables_of_its_release(release, is_checked):
    line = 'INLINEASM &"", 0 /* attdialect */, 65545 /* reguse:VGPR_32 */, undef $vgpr0'
    document = Document(wrap(f"bb.0:\n  {line}"), Options(release=release))
    codes = [entry.code for entry in diagnostics(document)]
    assert codes == ["stale-asm-flag"] * is_checked
