"""The quick search for a register finds what parsing every line finds."""

from pathlib import Path

import pytest

from mir_analysis.ide.navigation.mentions import mentions_of, mentions_of_sort
from mir_analysis.ide.navigation.names import Name, Sort
from mir_analysis.ide.navigation.references import references
from mir_analysis.snapshot import Document
from mir_analysis.syntax.chunk import Chunk
from support import wrap

EXAMPLE = (Path(__file__).parents[2] / "examples/prefix-sum.mir").read_text()
AWKWARD = """# RUN: llc -mtriple=amdgcn -mcpu=gfx90a %s
---
name: f
registers:
  - { id: 1, class: sreg_64, preferred-register: '$vcc' }
  - { id: 2, class: sreg_64, preferred-register: '%1' }
body: |
  bb.0:
    liveins: $vgpr1, $vgpr2_vgpr3
    %1 = COPY $vcc ; $vcc %1
    %2 = COPY %01, implicit-def $vcc_lo, implicit $noreg
    %11:vgpr_32 = COPY $vgpr1
    %12:vgpr_32 = COPY $vgpr2
    $vgpr3 = COPY %11 %12 $vgpr1
...
"""


@pytest.mark.parametrize("text", [EXAMPLE, AWKWARD], ids=["example", "awkward"])
@pytest.mark.parametrize("sort", [Sort.VIRTUAL, Sort.PHYSICAL, Sort.BLOCK])
def test_references_are_the_places_of_the_mentions(text, sort):
    document = Document(text)
    unit, everywhere = document.units[0], range(len(document.lines))
    line = unit.section.body_line
    names = {mention.name for mention in mentions_of_sort(document, unit, sort)}
    assert names
    for name in names:
        expected = [(m.line, m.start, m.end, m.access) for m in mentions_of(document, name, line)]
        assert references(document, name, line, everywhere) == expected


@pytest.mark.parametrize(("lines", "expected"), [(range(20), [4, 9, 10]), (range(8, 20), [9, 10])])
def test_a_preferred_register_counts_only_near_the_lines_asked_for(lines, expected):
    found = references(Document(AWKWARD), Name(Sort.PHYSICAL, "vcc_lo"), 9, lines)
    assert [each.line for each in found] == expected


def test_one_line_of_a_shape_is_parsed(monkeypatch):
    lines = [f"  %{number}:vgpr_32 = V_MOV_B32_e32 0, implicit $exec" for number in range(100, 400)]
    document, parsed = Document(wrap("\n".join(["bb.0:", *lines]))), []
    line, parse = document.units[0].section.body_line, Chunk.line
    assert document.units[0].function
    monkeypatch.setattr(Chunk, "line", lambda *place: parsed.append(place) or parse(*place))
    assert len(references(document, Name(Sort.PHYSICAL, "exec"), line, range(999))) == 300
    assert len(parsed) == 1
