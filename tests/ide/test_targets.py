from pathlib import Path

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.targets import target_labels
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.choice import TargetOverride
from mir_analysis.text import Position
from support import wrap

BODY = "bb.0:\n  %0:vgpr_32 = IMPLICIT_DEF\n  S_ENDPGM 0, implicit %0"
RUNS = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -O0 %s
# RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -mattr=+wavefrontsize64 %s
""" + wrap(BODY, flags=None)
FIRST, THIRD = "amdgcn gfx900", "amdgcn gfx1100 +wavefrontsize64"


def labels(text, **options):
    return target_labels(Document(text, Options(**options)))


def test_each_other_distinct_target_is_offered():
    offer = (2, f"View as {THIRD}", 3)
    assert labels(RUNS) == [(0, f"Target: {FIRST} (RUN line)", None), offer]
    assert labels(RUNS, run=3) == [
        (2, f"Target: {THIRD} (RUN line)", 3),
        (0, f"View as {FIRST}", 1),
    ]


def test_a_run_line_that_has_gone_leaves_the_first():
    assert labels(RUNS, run=4)[0].title == f"Target: {FIRST} (RUN line)"


def test_the_users_choice_leaves_every_run_line_on_offer():
    active, *others = labels(RUNS, target=TargetOverride(cpu="gfx90a"))
    assert active.title == "Target: amdgcn gfx90a (RUN line and your choice)"
    assert [label.run for label in others] == [1, 3]


def test_a_function_with_its_own_cpu_has_its_own_label():
    ir = 'define void @f() { ret void }\ndefine void @g() "target-cpu"="gfx900" { ret void }'
    text = wrap(BODY, ir=ir) + "---\nname: g\nbody: |\n  bb.0:\n...\n"
    assert [label.title.split()[2] for label in labels(text)] == ["gfx90a", "gfx900"]


@pytest.mark.parametrize(("triple", "whose"), [("lanai", "your"), ("amdgcn", "shipped")])
def test_with_a_folder_the_label_says_whose_tables_are_used(triple, whose):
    folder = Path(__file__).parents[1] / "target" / "format1"
    [label] = labels(wrap(BODY, flags=f"-mtriple={triple}"), tables=folder)
    assert f"; {whose} tables of LLVM 22." in label.title


@pytest.mark.parametrize(
    ("flags", "title"),
    [
        ("-mtriple=vax", "Target: amdgcn +wavefrontsize64 (names in the text)"),
        ("-mtriple=amdgcn -mcpu=gfx9000", "Target: amdgcn (RUN line)"),
    ],
)
def test_an_unknown_target_is_one_message_and_the_rest_still_works(flags, title):
    second = "---\nname: g\nbody: |\n  bb.0:\n    %0:vgpr_32 = = COPY\n...\n"
    document = Document(wrap(BODY, flags=flags) + second)
    assert [entry.severity for entry in diagnostics(document)] == ["warning", "error"]
    assert target_labels(document)[0].title == title
    assert "live after" in hover(document, Position(6, 4)).markdown
