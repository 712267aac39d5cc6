"""A line that is unfinished or lost gives few errors, however much depends on it."""

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from support import check_diagnostics, wrap

LOOP = """
bb.0:
  successors: %bb.1
  liveins: $vgpr0, $sgpr4
  %x:vgpr_32 = COPY $vgpr0
  %n:sreg_32 = COPY $sgpr4
  S_BRANCH %bb.1
bb.1:
  successors: %bb.1, %bb.2
  %i:sreg_32 = PHI %n, %bb.0, %j, %bb.1
  %j:sreg_32 = S_ADD_I32 %i, -1, implicit-def $scc
  S_CBRANCH_SCC1 %bb.1, implicit $scc
  S_BRANCH %bb.2
bb.2:
  S_NOP 0, implicit %x
"""


def codes(old, new):
    assert LOOP.count(old) == 1
    return [entry.code for entry in diagnostics(Document(wrap(LOOP.replace(old, new))))]


@pytest.mark.parametrize(
    ("line", "shortest"),
    [
        ("bb.0:\n", 1),
        ("bb.1:\n", 1),
        ("successors: %bb.1\n", 1),
        ("liveins: $vgpr0, $sgpr4\n", 1),
        ("%x:vgpr_32 = COPY $vgpr0\n", 2),
        ("%bb.1, implicit $scc\n", 5),
    ],
)
def test_an_unfinished_line_gives_at_most_one_error(line, shortest):
    for end in range(shortest, len(line.rstrip())):
        assert len(codes(line, line[:end] + "\n")) <= 1, line[:end]


def test_a_lost_label_is_reported_where_it_is_named_and_where_it_belongs():
    assert codes("bb.1:\n", "") == ["undefined-block", "misplaced-line"]


def test_a_lost_back_edge_is_not_blamed_on_the_phi():
    assert codes("%bb.1, %bb.2", "%bb.2") == ["missing-successor"]


def test_an_unfinished_line_leaves_unrelated_errors():
    check_diagnostics("""
        bb.0:
          %0:sreg_32 = S_MOV_B32 0
          %1:vgpr_32 = V_MOV_B32_e32 0
          ;            ^^^^^^^^^^^^^ error[missing-implicit-operand]: implicit $exec
          bb
          ;^ error[unknown-opcode]: no opcode
    """)
