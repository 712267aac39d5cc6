import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.pressure.tooltips import hint_tooltip
from mir_analysis.snapshot import Document
from mir_analysis.syntax.chunk import work_done
from mir_analysis.text import Position, Range
from support import check_diagnostics, check_hints, run_llc, wrap

GFX900 = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900"
GFX908 = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx908"
TEN_WAVES = 'define void @f() "amdgpu-waves-per-eu"="10" "amdgpu-flat-work-group-size"="1,64" {\n  ret void\n}'


def holding(*classes):
    """A body in which one value of each class is live at once."""
    lines = [f"S_NOP 0, implicit-def %{n}:{name}" for n, name in enumerate(classes)]
    lines += [f"S_NOP 0, implicit %{n}" for n in range(len(classes))]
    return "bb.0:\n" + "".join(f"  {line}\n" for line in lines)


def messages(body, **options):
    return [entry.message for entry in diagnostics(Document(wrap(body, **options)))]


def test_the_warning_is_at_the_peak_and_names_the_cause_and_the_idle_values():
    check_diagnostics(
        """
        --- |
          define amdgpu_kernel void @f() #0 { ret void }
          attributes #0 = { "amdgpu-num-vgpr"="24" }
          ;                 ^^^^^^^^^^^^^^^^^ note: this sets the budget
        ...
        ---
        name: f
        body: |
          bb.0:
            S_NOP 0, implicit-def %a:vreg_512
            ;                     ^^ note: `%a` holds 16 of them, unused by 3 instructions around
            S_NOP 0, implicit-def %b:vreg_256
            ;                     ^^ note: `%b` holds 8 of them, unused by the instruction at
            S_NOP 0, implicit-def %c:vreg_64
            ;^^^^ warning[over-budget]: 26 VGPRs are live here, but the budget is 24: "amdgpu-num
            S_NOP 0, implicit %b, implicit %c
            S_ENDPGM 0, implicit %a
        ...
        """,
        flags=GFX900,
    )


@pytest.mark.parametrize(
    ("flags", "classes", "expected"),
    [
        (GFX900, ["vreg_1024"] * 2, []),
        (GFX900, ["vreg_1024"] * 2 + ["vgpr_32"], ["65 VGPRs are live here, but the budget is 64"]),
        (GFX900, ["sgpr_1024"] * 3 + ["sgpr_128", "sreg_64", "sreg_64"], []),
        (GFX900, ["sgpr_1024"] * 3 + ["sgpr_512"], ["112 SGPRs"]),
        (GFX900, ["sgpr_1024"] * 4 + ["vreg_1024"] * 3, ["128 SGPRs", "96 VGPRs"]),
        (GFX908, ["vreg_1024"] * 2, ["64 VGPRs are live here, but the budget is 64, less 1"]),
        (GFX908, ["areg_1024"] * 3, ["96 AGPRs"]),
        (GFX908, ["vreg_1024", "av_1024", "av_1024"], []),
        (GFX908, ["vreg_1024"] * 3 + ["av_1024"], ["96 VGPRs are"]),
        (GFX908, ["av_1024"] * 3 + ["areg_1024"] * 2, ["160 VGPRs and AGPRs"]),
        (GFX908, ["av_1024", "av_32"] + ["areg_1024"] * 2, []),
        (GFX908, ["av_1024"] + ["areg_1024"] * 3, ["96 AGPRs"]),
        (None, ["vreg_1024"] * 9, []),
    ],
)
def test_each_file_that_overflows_gets_one_warning(flags, classes, expected):
    found = messages(holding(*classes), flags=flags)
    assert len(found) == len(expected), found
    assert all(map(str.startswith, found, expected)), found


def test_a_unified_file_says_how_it_is_divided():
    [message] = messages(holding(*["vreg_1024_align2"] * 3))
    assert message.endswith('the lack of "amdgpu-agpr-alloc" leaves 64 of 128 to VGPRs')


def test_a_live_reserved_register_is_not_counted_twice():
    body = holding(*["sgpr_1024"] * 3, "sgpr_128") + "  S_NOP 0, implicit $sgpr0_sgpr1_sgpr2_sgpr3"
    header = "machineFunctionInfo: {scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'}"
    assert messages(body, flags=GFX900, header=header) == []


def test_an_error_comes_alone():
    [message] = messages(holding(*["vreg_1024"] * 3) + "  S_NO 0", flags=GFX900)
    assert "S_NO" in message


@pytest.mark.parametrize(
    ("operands", "fails"),
    [
        ("implicit %a, implicit %b", True),
        ("implicit %a, implicit %a", False),
        ("implicit %a, implicit-def %c:vreg_512", False),
        ("implicit %a, implicit-def early-clobber %c:vreg_512", True),
    ],
)
def test_an_instruction_that_needs_too_much_is_one_that_llc_cannot_allocate(llc, operands, fails):
    body = f"""
        bb.0:
          S_NOP 0, implicit-def %a:vreg_512
          S_NOP 0, implicit-def %b:vreg_512
          S_NOP 1, {operands}
          S_ENDPGM 0
    """
    text = wrap(body, flags=GFX900, ir=TEN_WAVES)
    found = diagnostics(Document(text))
    assert [entry.code for entry in found] == ["out-of-registers" if fails else "over-budget"]
    if fails:
        assert "S_NOP 1" in text.split("\n")[found[0].range.start.line]
        assert "needs 32 VGPRs at once, but the budget is 24" in found[0].message
    done = run_llc(llc, text, "-run-pass=greedy", "-filetype=null", flags=GFX900)
    assert ("ran out of registers" in done.stderr) == fails


def test_hints_over_the_budget_are_marked():
    check_hints(
        """
        bb.0:  «in S:0 V:0»
          S_NOP 0, implicit-def %a:vreg_512  «S:0 V:16»
          S_NOP 0, implicit-def %b:vreg_512  «S:0 V:32▲!»
          S_NOP 0, implicit %a  «S:0 V:32!»
          S_NOP 0, implicit %b  «S:0 V:16»
        """,
        flags=GFX900,
        ir=TEN_WAVES,
    )


def test_a_marked_hint_explains_the_budget():
    document = Document(wrap(holding("vreg_512", "vreg_512"), flags=GFX900, ir=TEN_WAVES))
    line = document.lines.index("    S_NOP 0, implicit %0")
    assert 'budget is 24: "amdgpu-waves-per-eu" asks for 10' in hint_tooltip(document, line)
    assert "budget" not in hint_tooltip(document, line + 1)


def test_an_edit_over_the_budget_looks_again_at_one_chunk():
    body = holding(*["vreg_1024"] * 3) + "".join(f"bb.{n}:\n  S_NOP 7\n" for n in range(1, 20))
    document = Document(wrap(body, flags=GFX900))
    diagnostics(document)
    before, place = work_done["extremes"], Position(document.lines.index("    S_NOP 7"), 11)
    document.edit(Range(place, place), "7")
    assert [entry.code for entry in diagnostics(document)] == ["over-budget"]
    assert work_done["extremes"] == before + 1


def test_an_instruction_that_could_take_agprs_instead_is_not_said_to_fail():
    body = holding("vgpr_32", "vgpr_32", "vreg_1024_align2") + (
        "  early-clobber %3:vreg_1024_align2 = V_MFMA_F32_32X32X1F32_vgprcd_e64"
        " %0, %1, %2, 0, 0, 0, implicit $mode, implicit $exec"
    )
    assert [entry.code for entry in diagnostics(Document(wrap(body)))] == ["over-budget"]


@pytest.mark.parametrize(
    ("in_loop", "after_peak", "expected"),
    [
        ("S_NOP 0, implicit %a", "", "unused by 3 instructions"),
        ("S_NOP 0, implicit %a", "DBG_VALUE %a, $noreg", "unused by 3 instructions"),
        ("S_NOP 0", "", "unused by 104 instructions"),
    ],
)
def test_idleness_is_measured_along_the_control_flow(in_loop, after_peak, expected):
    body = (
        f"""
        bb.0:
          S_NOP 0, implicit-def %a:vreg_512
        bb.1:
          {in_loop}
          S_NOP 0, implicit-def %b:vreg_512
          {after_peak}
          S_NOP 0, implicit %b
          S_CBRANCH_SCC1 %bb.1, implicit undef $scc
        bb.2:
          """
        + "S_NOP 0\n          " * 100
    )
    text = wrap(body + "S_ENDPGM 0, implicit %a", flags=GFX900, ir=TEN_WAVES)
    [warning] = diagnostics(Document(text))
    assert expected in warning.related[-1].message


def test_idleness_past_the_search_is_a_lower_bound():
    blocks = "".join(f"bb.{n}:\n  S_NOP 0\n" for n in range(1, 99))
    body = "bb.0:\n  S_NOP 0, implicit-def %a:vreg_512\n  S_NOP 0, implicit-def %b:vreg_512\n"
    body += f"  S_NOP 0, implicit %b\n{blocks}  S_ENDPGM 0, implicit %a"
    [warning] = diagnostics(Document(wrap(body, flags=GFX900, ir=TEN_WAVES)))
    assert "unused by at least" in warning.related[-1].message
