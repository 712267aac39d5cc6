"""An edit redoes only what depends on it, and gives what a fresh open gives."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mir_analysis.cancel import Cancelled, interruptible
from mir_analysis.flow.pressure import Tracker
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.folding.actions import fold_hints
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.ide.pressure.report import block_pressures
from mir_analysis.ide.pressure.tooltips import hint_tooltip
from mir_analysis.snapshot import Document
from mir_analysis.syntax import body
from mir_analysis.syntax.chunk import work_done
from mir_analysis.text import Position, Range
from support import narrow_bands

EXAMPLE = (Path(__file__).parent.parent / "examples/dot-product.mir").read_text()
SECOND = """\
---
name: second
tracksRegLiveness: true
registers:
  - { id: 0, class: vreg_64_align2 }
body: |
  bb.0:
    successors: %bb.1, %bb.2
    liveins: $vgpr0_vgpr1
    undef %0.sub0 = COPY $vgpr0 ; é😀
    BUNDLE implicit-def %1:vgpr_32, implicit %0, implicit $exec {
      %1 = V_MOV_B32_e32 %0.sub0, implicit $exec
    }
    S_CBRANCH_EXECZ %bb.2, implicit $exec
  bb.1:
    liveins: $vgpr1
    %0.sub1 = COPY $vgpr1
  bb.2:
    %2:vgpr_32 = PHI %1, %bb.0, %0.sub1, %bb.1
    S_NOP 0, implicit killed %1
    S_ENDPGM 0, implicit %0, implicit %2
alignment: 4
...
"""
TEXT = EXAMPLE + SECOND
FRAGMENTS = [
    *TEXT.splitlines(keepends=True),
    *["\n", " ", "{", "}", " {\n", "#", ";", "%0", ".sub1", "undef ", "1", ":", "\r\n", "é", "_96"],
    *[
        "killed ",
        "dead ",
        "isSSA: true\n",
        "    S_NOP 0, implicit killed %1, implicit killed $vgpr1\n",
    ],
    *["  bb.3:\n", "    S_BRANCH %bb.0\n", "    S_NOP 0, implicit %a\n", "--- |\n", "    }\n"],
]


def everything(document):
    lines = range(len(document.lines))
    return (
        diagnostics(document),
        pressure_hints(document, 0, len(lines)),
        [hint_tooltip(document, line) for line in lines[::5]],
        [block_pressures(unit, Tracker.DOWNWARD) for unit in document.units],
    )


def replace(document, line, count, text):
    document.edit(Range(Position(line, 0), Position(line + count, 0)), text)


@st.composite
def edits(draw):
    line = draw(st.integers(0, TEXT.count("\n") + 2))
    column = draw(st.sampled_from([0, 0, 0, 2, 4, 9, 14, 200]))
    end = draw(
        st.sampled_from(
            [(line, column), (line, column + 1), (line + 1, 0), (line + 1, column), (line + 4, 0)]
        )
    )
    text = draw(st.just("") | st.sampled_from(FRAGMENTS))
    return Range(Position(line, column), Position(*end)), text, draw(st.booleans())


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(edits(), min_size=1, max_size=8), st.sampled_from([1, 3, 64]), st.booleans())
def test_any_series_of_edits_gives_what_a_fresh_open_gives(series, chunk_lines, is_banded):
    with pytest.MonkeyPatch.context() as patch:
        if is_banded:
            narrow_bands(patch, 1)
        patch.setattr(body, "LEAST_CHUNK_LINES", chunk_lines)
        document = Document(TEXT)
        everything(document)
        for replaced, text, is_queried in series:
            document.edit(replaced, text)
            if is_queried:
                everything(document)
        edited = everything(document)
    assert edited == everything(Document("\n".join(document.lines)))


def long_function(name, blocks=20):
    lines = [f"---\nname: {name}\nbody: |\n  bb.0:\n    %wide:vreg_1024_align2 = IMPLICIT_DEF"]
    for block in range(1, blocks):
        lines.append(f"  bb.{block}:\n    %{block}:vgpr_32 = V_MOV_B32_e32 {block}, implicit $exec")
        lines.append(f"    S_NOP 0, implicit %{block}")
    return "\n".join([*lines, "    S_ENDPGM 0\n...\n"])


@pytest.fixture
def opened():
    run = "# RUN: llc -mtriple=amdgcn -mcpu=gfx90a\n"
    document = Document(run + long_function("first") + long_function("second"))
    work_after(document)
    return document


def work_after(document):
    diagnostics(document)
    pressure_hints(document, 0, len(document.lines))
    work = +work_done
    work_done.clear()
    return work


def test_a_local_edit_parses_its_lines_and_redoes_one_chunk(opened):
    line = opened.lines.index("    S_NOP 0, implicit %10")
    replace(opened, line, 0, "    %n:sreg_32 = S_MOV_B32 1\n    S_NOP 0, implicit %n\n")
    work = work_after(opened)
    assert work.pop("lines parsed") == 2
    assert "solve" not in work
    assert set(work.values()) == {1}


def test_a_longer_live_range_does_not_walk_the_chunks_that_it_passes_through(opened):
    line = opened.lines.index("    S_NOP 0, implicit %10")
    replace(opened, line, 0, "    S_NOP 0, implicit %wide\n")
    work = work_after(opened)
    assert (work["solve"], work["summarize"], work["_profile"]) == (1, 1, 2)
    assert "V:33" in pressure_hints(opened, line - 3, line - 3)[0].label


def test_a_new_class_redoes_the_chunks_that_mention_the_register(opened):
    line = opened.lines.index("    S_NOP 0, implicit %10")
    replace(opened, line, 0, "    S_NOP 0, implicit %wide\n")
    work_after(opened)
    replace(opened, 5, 1, "    %wide:vreg_64_align2 = IMPLICIT_DEF\n")
    assert work_after(opened)["_profile"] == 2
    assert "V:3" in pressure_hints(opened, line - 3, line - 3)[0].label


def test_a_comment_above_the_functions_redoes_nothing(opened):
    before = pressure_hints(opened, 0, 20)
    replace(opened, 1, 0, "# a note\n")
    assert not work_after(opened)
    after = pressure_hints(opened, 1, 21)
    assert [(h.position.line - 1, h.label) for h in after] == [
        (h.position.line, h.label) for h in before
    ]


def test_a_new_field_parses_no_line_and_leaves_the_other_function_alone(opened):
    other = opened.units[1].pressure
    replace(opened, 3, 0, "alignment: 4\n")
    assert "lines parsed" not in work_after(opened)
    assert opened.units[1].pressure is other


def test_a_query_that_is_interrupted_again_and_again_still_ends_with_the_right_answer():
    document = Document(TEXT)
    for _ in range(500):
        allowance = iter([False] * 3)
        try:
            with interruptible(lambda left=allowance: next(left, True)):
                answer = everything(document)
            break
        except Cancelled:
            answer = None
    assert answer == everything(Document(TEXT))


def test_a_note_follows_an_edit_of_the_block_that_it_points_to():
    text = "# RUN: llc -mtriple=amdgcn\n---\nname: f\nbody: |\n  bb.0:\n    S_NOP 0\n  bb.0:\n"
    document = Document(text)
    diagnostics(document)
    replace(document, 5, 1, "    S_NOP 1\n")
    (found,) = diagnostics(document)
    assert (found.range.start.line, found.related[0].range.start.line) == (6, 4)


BRANCHING = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx90a
---
name: f
tracksRegLiveness: true
body: |
  ; note
  bb.0:
    S_CBRANCH_EXECZ %bb.2, implicit $exec
  bb.1:
    %0:sreg_32 = S_MOV_B32 0
    S_NOP 1, implicit %0
  bb.2:
    S_ENDPGM 0, implicit %0
"""


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (BRANCHING, "S_NOP 1,", "S_NOP 1"),
        (BRANCHING, "; note", "liveins:"),
        (BRANCHING, "; note", "}"),
        (BRANCHING, "S_NOP", "\x1b[1mS_NOP"),
        (BRANCHING.replace(", implicit %0", ""), "body: |", "body: >"),
    ],
    ids=[
        "a broken line",
        "a list above the first label",
        "a brace there",
        "colours",
        "a folded body",
    ],
)
def test_a_slip_and_its_mending_each_give_what_a_fresh_open_gives(text, old, new):
    def results(document):
        return diagnostics(document), list(fold_hints(document))

    document = Document(text)
    line = next(row for row, each in enumerate(document.lines) if old in each)
    whole, seen = document.lines[line], [results(document)]
    for typed in (whole.replace(old, new), whole):
        document.edit(Range(Position(line, 0), Position(line, 999)), typed)
        seen.append(results(document))
        assert seen[-1] == results(Document("\n".join(document.lines)))
    assert seen[0] != seen[1]


def test_a_sound_instruction_does_not_vouch_for_its_twin_with_a_declared_register():
    text = BRANCHING.partition("body")[0] + (
        "registers:\n  - { id: 4, class: _ }\nbody: |\n  bb.0:\n"
        "    %0:_(s64) = G_IMPLICIT_DEF\n"
        "    %1:_(s32), %2 = G_UNMERGE_VALUES %0\n"
        "    %3:_(s32), %4 = G_UNMERGE_VALUES %0\n"
        "    S_ENDPGM 0, implicit %2:_(s32), implicit %4(s32)\n"
    )
    assert [(d.range.start.line, d.code) for d in diagnostics(Document(text))] == [
        (10, "missing-type")
    ]


def test_replacing_a_bodys_last_line_does_not_outline_the_file_again(opened, monkeypatch):
    monkeypatch.setattr("mir_analysis.snapshot.outliner.Outliner.refresh", None)
    replace(opened, opened.lines.index("    S_ENDPGM 0"), 1, "    S_ENDPGM 1\n")
    assert work_after(opened)["lines parsed"] == 1


def signs_of_main(first_row):
    """Two flags that LLVM 22 lacks, which start at this row of a body's lines."""
    lines = ["    S_NOP 0"] * 600
    lines[first_row - 1 : first_row + 1] = ["    bb-prolog S_NOP 0"] * 2
    head = "# RUN: llc -mtriple=amdgcn -mcpu=gfx90a %s\n---\nname: f\nbody: |\n  bb.0:\n"
    return Document(head + "\n".join(lines) + "\n...\n")


@pytest.mark.parametrize(
    ("first_row", "line", "count", "text"),
    [
        (10, 14, 1, "    S_NOP 0\n"),
        (498, 6, 0, "    S_NOP 1\n"),
        (499, 6, 1, ""),
        (499, 6, 1, "    ; a comment\n"),
        (550, 6, 0, "    bb-prolog S_NOP 0\n" * 2),
    ],
)
def test_an_edit_that_changes_the_signs_of_a_release_is_heeded(first_row, line, count, text):
    document = signs_of_main(first_row)
    before = document.release.number
    replace(document, line, count, text)
    assert document.release == Document("\n".join(document.lines)).release
    assert document.release.number != before


@pytest.mark.parametrize("line", [100, 580])
def test_any_other_edit_does_not_look_for_them_again(line, monkeypatch):
    document = signs_of_main(10)
    before = document.release
    monkeypatch.setattr("mir_analysis.snapshot.body_sample.body_evidence", None)
    replace(document, line, 0, "    S_NOP 1\n")
    assert document.release == before
