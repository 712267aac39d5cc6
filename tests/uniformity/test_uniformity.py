"""States, their causes, and what the editor shows of them."""

import json
from pathlib import Path

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.divergence.marks import branch_hints
from mir_analysis.ide.divergence.report import reasons
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.snapshot import Document
from mir_analysis.text import Position
from mir_analysis.uniformity import joins
from mir_ls.cli import main
from support import check_diagnostics, check_fix, run_llc, without_marks, wrap

LOOP = Path(__file__).with_name("loop.mir")
DIAMOND = """
    bb.0:
      liveins: $vgpr0, $sgpr0
      %v:vgpr_32 = COPY $vgpr0
      %s:sreg_32 = COPY $sgpr0
      %one:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
      %first:sreg_32_xm0 = V_READFIRSTLANE_B32 %v, implicit $exec
      %c:sreg_64 = V_CMP_EQ_U32_e64 %v, %s, implicit $exec
      %d:sreg_64 = S_NOT_B64 %c, implicit-def $scc
      %saved:sreg_64 = SI_IF %d, %bb.2, implicit-def $exec, implicit-def $scc, implicit $exec
    bb.1:
      %t:sreg_32 = S_MOV_B32 2
    bb.2:
      %p:vgpr_32 = PHI %s, %bb.0, %t, %bb.1
      %same:vgpr_32 = PHI %s, %bb.0, %s, %bb.1
      SI_END_CF %saved, implicit-def $exec, implicit-def $scc, implicit $exec
      %two:vgpr_32 = V_NOT_B32_e32 %one, implicit $exec
"""


def explain(source, name):
    document = Document(wrap(source))
    [unit] = document.units
    steps = reasons(document, unit, unit.uniformity, name)
    return unit.uniformity.state(name), " → ".join(step.text for step in steps)


@pytest.mark.parametrize(
    ("name", "state", "words"),
    [
        ("%s", "uniform", "copies the scalar register `$sgpr0`"),
        ("%one", "uniform", "reads no virtual register"),
        ("%first", "uniform", "gives one value for the whole wave"),
        ("%same", "uniform", "no divergent branch chooses"),
        ("%v", "divergent", "copies `$vgpr0`"),
        ("%two", "divergent", "reads a vector register"),
        ("%d", "lane mask", "reads `%v` → `%d` = `S_NOT_B64` reads the lane mask `%c`"),
        ("%p", "divergent", "so lanes part at the end of bb.0 → `%p` = `PHI` joins the paths"),
    ],
)
def test_states_and_their_causes(name, state, words):
    found, text = explain(DIAMOND, name)
    assert found == state
    assert words in text


def test_a_lane_mask_with_no_divergent_source_leads_back_to_its_maker():
    source = """
        bb.0:
          %0:_(s1) = G_CONSTANT i1 true
          %1:_(s64) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.ballot), %0
          %2:_(s64) = COPY %1
    """
    assert explain(source, "%2") == (
        "lane mask",
        "`%1` = `llvm.amdgcn.ballot` makes a lane mask → `%2` = `COPY` reads the lane mask `%1`",
    )


def test_a_chain_goes_through_a_branch_to_the_source_behind_it():
    assert explain(DIAMOND, "%p")[1].startswith("`%v` = `COPY` copies `$vgpr0`")


@pytest.mark.parametrize(("space", "state"), [(1, "uniform"), (5, "divergent"), (0, "divergent")])
def test_a_load_from_a_uniform_address(space, state):
    source = f"""
        bb.0:
          %0:_(p{space}) = G_IMPLICIT_DEF
          %1:_(s32) = G_LOAD %0 :: (load (s32), addrspace {space})
    """
    assert explain(source, "%1")[0] == state


@pytest.mark.parametrize(
    ("value", "state"), [("g", "uniform"), ("p", "uniform"), ("q", "divergent")]
)
def test_the_address_space_of_an_ir_value(value, state):
    ir = """
        define void @f(ptr addrspace(1) %g) {
          %p = getelementptr i8, ptr addrspace(1) %g, i64 4
          %q = addrspacecast ptr addrspace(1) %p to ptr
          ret void
        }
    """
    load = f"%0:vgpr_32 = FLAT_LOAD_DWORD undef $vgpr0_vgpr1, 0, 0, implicit $exec :: (load (s32) from %ir.{value})"
    [unit] = Document(wrap(f"bb.0:\n  {load}", ir=ir)).units
    assert unit.uniformity.state("%0") == state


def test_what_follows_a_broken_line_is_unknown():
    source = """
        bb.0:
          %0:_(s32) = G_INTRINSI intrinsic(@llvm.amdgcn.workitem.id.x)
          %1:_(s32) = G_ADD %0, %0
          %2:_(s32) = G_CONSTANT i32 0
    """
    assert [explain(source, name)[0] for name in ("%1", "%2")] == ["unknown", "uniform"]


def hover_on(text, word):
    document = Document(text)
    line = next(number for number, each in enumerate(document.lines) if word in each)
    return hover(document, Position(line, document.lines[line].index(word))).markdown


def test_hover_on_blocks_and_branches():
    text = wrap(DIAMOND)
    assert "the divergent branch in bb.0. Lanes reconverge at bb.2." in hover_on(text, "bb.1:")
    assert "The lanes that part in bb.0 reconverge here." in hover_on(text, "bb.2:")
    assert "**Divergent branch**" in hover_on(text, "SI_IF")
    assert "**Lane mask**" in hover_on(text, "%c:")


@pytest.mark.parametrize("branch", ["G_BRCON %more, %bb.1", "G_BRCOND %more, %bb.7", "G_BRCOND %"])
def test_a_half_typed_branch_gives_no_guess(branch):
    text = LOOP.read_text().replace("G_BRCOND %more, %bb.1", branch)
    assert "Uniform" not in hover_on(text, "%trips")
    assert "control" not in hover_on(text, "bb.2:").lower()
    assert "**Uniform**" in hover_on(text, "%one")


def test_a_branch_on_an_unknown_value_is_not_called_uniform():
    text = LOOP.read_text()
    assert "the uniform branch" in hover_on(text.replace("workitem", "workgroup"), "bb.1:")
    assert "by the branch in" in hover_on(text.replace("workitem", "workit"), "bb.1:")


def test_lowered_control_flow_is_not_called_uniform():
    text = wrap("""
        bb.0:
          liveins: $vcc
          $sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
          S_CBRANCH_EXECZ %bb.2, implicit $exec
        bb.1:
        bb.2:
    """)
    assert "by the branch in bb.0" in hover_on(text, "bb.1:")
    assert "writes `$exec` itself" in hover_on(text, "bb.2:")
    assert "every lane" not in hover_on(text, "bb.2:")


def test_hover_says_when_the_analysis_does_not_apply():
    twice = wrap(DIAMOND.replace("%t:sreg_32", "%s:sreg_32"))
    for word in ("%v", "bb.1:"):
        assert "does not apply: the function is not in SSA form" in hover_on(twice, word)
    other = wrap("bb.0:\n  %0:gpr32 = IMPLICIT_DEF\nbb.1:", flags="-mtriple=aarch64")
    assert "LLVM knows no divergence" in hover_on(other, "bb.1:")
    assert "Uniformity" not in hover_on(other, "%0")


def test_hints_on_branches():
    assert [h.label for h in branch_hints(Document(wrap(DIAMOND)), 0, 99)] == ["divergent branch"]
    assert branch_hints(Document(LOOP.read_text()), 0, 99) == [((18, 25), "divergent exit")]
    assert branch_hints(Document(LOOP.read_text().replace("workitem", "workgroup")), 0, 99) == []


@pytest.mark.parametrize("shape", ["returns", "nest", "breaks"])
def test_the_work_on_a_long_function_is_linear(shape, monkeypatch):
    size, visits = 1500, []
    onward = joins.Joins._flows_to
    monkeypatch.setattr(joins.Joins, "_flows_to", lambda *args: visits.append(1) or onward(*args))
    lines = ["bb.0:", "  %c:_(s1) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.ps.live)"]
    for block in range(1, size):
        target = 2 * size - block if shape == "nest" else size + 1
        lines += [f"bb.{block}:", f"  G_BRCOND %c, %bb.{target}"]
    lines += [f"bb.{size}:", "  G_BR %bb.1" * (shape == "breaks")]
    lines += [f"bb.{block}:" for block in range(size + 1, 2 * size)]
    [unit] = Document(wrap("\n".join(lines))).units
    assert len(unit.uniformity.llvm.branches) == size - 1
    assert len(visits) < 4 * size


LATE = """
    bb.0:
      liveins: $vgpr0
      %lim:vgpr_32 = COPY $vgpr0
      %z:sreg_32 = S_MOV_B32 0
      %none:sreg_64 = S_MOV_B64 0
    bb.1:
      %i:sreg_32 = PHI %z, %bb.0, %n, %bb.1
      %m:sreg_64 = PHI %none, %bb.0, %done, %bb.1
      %k:sreg_32 = S_MOV_B32 7
      %n:sreg_32 = S_ADD_I32 %i, 1, implicit-def dead $scc
      ;^ note: on each trip
      %c:sreg_64 = V_CMP_GE_U32_e64 %n, %lim, implicit $exec
      %done:sreg_64 = SI_IF_BREAK %c, %m, implicit-def dead $scc
      SI_LOOP %done, %bb.1, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
      ;^^^^^^ note: lanes leave
    bb.2:
      SI_END_CF %done, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
      %scalar:sreg_32 = S_MOV_B32 %n
      %same:vgpr_32 = V_MOV_B32_e32 %k, implicit $exec
      %r:vgpr_32 = V_ADD_U32_e64 %n, %lim, 0, implicit $exec
      ;                          ^^ warning[temporal-divergence]: the loop's last trip
"""


def test_a_scalar_read_late_by_a_vector_instruction(llc):
    check_diagnostics(LATE)
    copy = "$scc\n      %n_lanes:vgpr_32 = COPY %n, implicit $exec\n      %c:"
    mended = without_marks(LATE)[0].replace("$scc\n      %c:", copy)
    mended = mended.replace("V_ADD_U32_e64 %n,", "V_ADD_U32_e64 %n_lanes,")
    check_fix(LATE, "Copy `%n` to a VGPR inside the loop", mended)
    check_diagnostics(mended)
    assert run_llc(llc, wrap(mended)).returncode == 0


def after_the_loop(*lines):
    loop = without_marks(LATE)[0].split("bb.2:")[0]
    return wrap(loop + "bb.2:" + "".join(f"\n      {line}" for line in lines))


@pytest.mark.parametrize(
    ("lines", "fixes"),
    [
        (["%r:vgpr_32 = PHI %n, %bb.1"], []),
        (["%r:vgpr_32 = V_MOV_B32_e32 undef %n, implicit $exec"], []),
        (["%s:sreg_32 = PHI %n, %bb.1", "$sgpr0 = COPY %s"], []),
        (["%s:sreg_64 = PHI %done, %bb.1", "%b:vreg_1 = COPY %s"], []),
        (["%s:sreg_32 = PHI %n, %bb.1", "%r:vgpr_32 = V_NOT_B32_e32 %s, implicit $exec"], [1]),
        (["$vgpr0 = COPY killed %n"], [1]),
        (["%b:vreg_1 = COPY %n"], [0]),
        (["%r:vgpr_32 = V_WRITELANE_B32 %n, 0, %lim", "%s:vgpr_32 = COPY %n"], [1]),
    ],
)
def test_which_late_reads_are_wrong_and_can_be_mended(llc, lines, fixes):
    document = Document(after_the_loop(*lines))
    found = [each for each in diagnostics(document) if each.code == "temporal-divergence"]
    assert [len(each.fixes) for each in found] == fixes
    if any(fixes):
        for place, text in sorted(found[0].fixes[0].edits, reverse=True):
            document.edit(place, text)
        assert not diagnostics(document)
        assert run_llc(llc, "\n".join(document.lines)).returncode == 0


def test_a_loop_that_all_lanes_leave_together_is_quiet():
    uniform = "S_CBRANCH_EXECZ %bb.1, implicit $exec ; "
    check_diagnostics(without_marks(LATE)[0].replace("SI_LOOP", uniform))


def test_the_command(capsys, tmp_path):
    assert main(["uniformity", "--why", "%trips", str(LOOP)]) == 0
    first, *steps = capsys.readouterr().out.splitlines()
    assert first.endswith("count: %trips is divergent")
    assert [int(step.split(":")[1]) for step in steps] == [10, 11, 12, 13, 18, 19, 21]

    main(["uniformity", "--format", "json", str(LOOP)])
    loop = json.loads(capsys.readouterr().out)["functions"][0]["blocks"][1]
    assert loop["divergent_terminator"]
    assert [value["divergent"] for value in loop["values"]] == [False, False, True]

    twice = tmp_path / "twice.mir"
    twice.write_text(
        LOOP.read_text().replace("%offset:_(s64)", "%base:_(p1) = COPY %base\n    %offset:_(s64)")
    )
    main(["uniformity", str(twice)])
    assert capsys.readouterr() == (
        "",
        f"mir-ls: {twice}: count: uniformity does not apply: the function is not in SSA form\n",
    )
