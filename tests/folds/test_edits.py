"""What a fold does to the text around it, and how it is announced."""

import pytest
from folding import folded

from mir_analysis.folds.draft import Draft
from mir_analysis.ide.folding.actions import (
    all_in_function,
    fold_function,
    fold_hints,
    folds_on_line,
)
from mir_analysis.snapshot import Document
from support import run_llc, wrap

BEFORE = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx90a -o - %s
---
name: f
tracksRegLiveness: true
registers:
  - { id: 0, class: vgpr_32 }
  - { id: 1, class: vgpr_32 }
body: |
  bb.0:
    ; CHECK: %1 = COPY %0
    %0   =  IMPLICIT_DEF ; é😀
    %1 = COPY %0   ; why
    S_NOP 0,   implicit killed  %0
    S_ENDPGM 0,/* last */ implicit killed %1 ; of %1
...
"""
AFTER = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx90a -o - %s
---
name: f
tracksRegLiveness: true
registers:
  - { id: 0, class: vgpr_32 }
body: |
  bb.0:
    ; CHECK: %1 = COPY %0
    %0   =  IMPLICIT_DEF ; é😀
    ; why
    S_NOP 0,   implicit %0
    S_ENDPGM 0,/* last */ implicit %0 ; of %1
...
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_comments_spacing_and_line_ends_stay_and_kills_and_registers_are_repaired(line_end):
    assert folded(BEFORE.replace("\n", line_end))[0] == AFTER.replace("\n", line_end)


@pytest.mark.parametrize("comment", ["; a", "/* a */", "/* a;b */"])
def test_a_removed_instruction_leaves_its_comment(llc, comment):
    new, _ = folded(wrap(f"bb.0:\n  %0:sreg_32 = S_MOV_B32 1 {comment}\n  S_ENDPGM 0"))
    assert new == wrap(f"bb.0:\n  {comment}\n  S_ENDPGM 0")
    assert run_llc(llc, new).returncode == 0


def test_the_last_register_and_the_last_line_can_go(llc):
    text = wrap("bb.0:\n  %0 = S_MOV_B32 1", header="registers:\n  - { id: 0, class: sreg_32 }")
    new, _ = folded(text.removesuffix("\n...\n"))
    assert new.endswith("registers:\nbody: |\n  bb.0:\n")
    assert run_llc(llc, new).returncode == 0


@pytest.mark.parametrize(
    "header",
    [
        "registers:\n  - { id: 1, class: vgpr_32, flags: [ WWM_REG ] }",
        "registers:\n  - { id: 0, class: vgpr_32, flags: [ WWM_REG ] }",
        "registers:\n  - { id: 0, class: vgpr_32, preferred-register: '%1' }",
        "liveins:\n  - { reg: '$vgpr0', virtual-reg: '%1' }",
    ],
)
def test_a_copy_that_the_header_counts_on_stays(header):
    body = "bb.0:\n  %0:vgpr_32 = IMPLICIT_DEF\n  %1:vgpr_32 = COPY %0\n  S_ENDPGM 0, implicit %1"
    assert folded(wrap(body, header=""))[1] == 1
    assert folded(wrap(body, header=header))[1] == 0


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("S_NOP", "S_NOPE", "it has errors"),
        ("body: |", "body: >", "its body is not written as `body: |`"),
        ("name: f", "name: f\nfailedISel: true", "it is marked as not valid"),
    ],
)
def test_a_doubtful_function_is_left_alone(old, new, why):
    document = Document(BEFORE.replace(old, new))
    result = fold_function(document, document.units[0])
    assert (result.edits, result.skipped) == ([], why)
    assert list(fold_hints(document)) == []


def test_titles_say_what_happens_to_the_peak():
    document = Document(BEFORE)
    [fix] = folds_on_line(document, 11)
    assert fix.title == "Use %0 in place of its copy %1 (peak VGPR 2 → 1)"
    whole = all_in_function(document, document.units[0])
    assert whole.title == "Apply this function's fold (peak VGPR 2 → 1)"


def test_a_title_is_silent_on_a_peak_that_stays():
    body = "bb.0:\n  %0:sreg_32 = S_MOV_B32 1\n  %1:sreg_32 = COPY %0\n  S_ENDPGM 0, implicit %1"
    titles = [fix.title for fix in folds_on_line(Document(wrap(body)), 7)]
    assert titles == ["Set %1 to 1 directly", "Use %0 in place of its copy %1"]


def test_work_grows_with_the_number_of_copies_of_one_register(monkeypatch):
    looks, instruction = [], Draft.instruction
    monkeypatch.setattr(Draft, "instruction", lambda *args: looks.append(0) or instruction(*args))

    def work(size):
        copies = (f"%{n}:sreg_32 = COPY %0\nS_NOP 0, implicit %{n}" for n in range(1, size))
        document = Document(wrap("\n".join(["bb.0:", "%0:sreg_32 = IMPLICIT_DEF", *copies])))
        looks.clear()
        assert len(list(fold_hints(document))) == fold_function(document, document.units[0]).count_
        return len(looks)

    assert work(200) < 2.2 * work(100)
