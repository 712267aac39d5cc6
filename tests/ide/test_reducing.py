"""The cuts that `mir-ls reduce` tries. Each should leave valid code."""

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.reducing.cuts import Reducible
from mir_analysis.ide.reducing.stand_ins import StandInKind
from mir_analysis.snapshot import Document, Options

DIAMOND = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s
---
name: f
tracksRegLiveness: true
registers:
  - { id: 0, class: sreg_32, preferred-register: '%1' }
body: |
  bb.0:
    liveins: $sgpr4
    %0 = COPY $sgpr4
    %1:sreg_32 = S_MOV_B32 5
    S_CMP_EQ_U32 %0, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
    %2:sreg_32 = S_MUL_I32 %0, %1
    S_BRANCH %bb.3
  bb.2:
    %3:sreg_32 = S_BREV_B32 %0
  bb.3:
    %4:sreg_32 = PHI %2, %bb.1, %3, %bb.2
    $sgpr5 = COPY %4
    SI_RETURN implicit $sgpr5
...
"""


def code(text):
    return [line.strip() for line in text.partition("body: |\n")[2].splitlines()[:-1]]


def errors(text):
    return [found.message for found in diagnostics(Document(text)) if found.severity == "error"]


def without_opcode(text, opcode, kind):
    cut = Reducible(text, Options()).instructions(kind)
    return cut.without([each for each in cut.parts if each[0].opcode == opcode])


@pytest.mark.parametrize("name", ["instructions", "blocks", "edges", "labels", "links", "details"])
def test_dropping_any_one_part_leaves_valid_code(name):
    cut = getattr(Reducible(DIAMOND, Options()), name)()
    assert cut.parts
    assert [errors(cut.without([part])) for part in cut.parts] == [[]] * len(cut.parts)


def test_a_value_that_is_cut_off_becomes_an_argument():
    lines = code(without_opcode(DIAMOND, "S_MOV_B32", StandInKind.ARGUMENT))
    argument = lines[3].removeprefix("%1:sreg_32 = COPY ")
    assert lines[2] == f"liveins: $sgpr4, {argument}"


def test_or_is_read_as_undefined():
    text = without_opcode(DIAMOND, "S_MOV_B32", StandInKind.UNDEF)
    assert "%2:sreg_32 = S_MUL_I32 %0, undef %1:sreg_32" in code(text)


def test_a_read_that_never_had_a_definition_is_not_repaired():
    broken = DIAMOND.replace("    $sgpr5 = COPY %4\n", "")
    assert errors(without_opcode(broken, "S_MOV_B32", StandInKind.ARGUMENT)) == errors(broken) != []


def test_a_phi_loses_the_input_of_a_dropped_edge():
    text = Reducible(DIAMOND, Options()).edges().without([(0, 2)])
    assert "%4:sreg_32 = PHI %2, %bb.1" in code(text)
    assert "bb.2:" not in code(text)


def test_a_slice_returns_the_value_of_its_last_instruction():
    slices = list(Reducible(DIAMOND, Options()).slices(None, "S_MUL_I32", observed=True))
    assert [errors(text) for text in slices] == [[]] * len(slices)
    assert "S_MOV_B32" not in slices[0]
    assert code(slices[1])[2:] == [
        "%0:sreg_32 = COPY $sgpr4",
        "%1:sreg_32 = S_MOV_B32 5",
        "%2:sreg_32 = S_MUL_I32 %0, %1",
        "SI_RETURN implicit %2",
    ]
