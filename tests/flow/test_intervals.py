"""The numbering of slots, and the segments in it."""

from mir_analysis.flow.intervals import LiveIntervals, SlotIndexes
from mir_analysis.snapshot import Document

TEXT = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900
---
name: f
body: |
  bb.0:
    %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
    DBG_VALUE %0, $noreg
    %1:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
  bb.1:
    S_ENDPGM 0, implicit %0
...
"""


def test_blocks_have_an_entry_and_an_exit_and_debug_instructions_have_no_point():
    indexes = SlotIndexes(Document(TEXT).units[0].machine)
    assert indexes.blocks == [(0, 3), (4, 6)]
    assert indexes.rows[:6] == [0, 1, 3, 3, 4, 5]


def test_a_segment_runs_from_the_write_to_the_last_read_across_blocks():
    liveness = Document(TEXT).units[0].liveness
    segments = LiveIntervals(liveness, SlotIndexes(Document(TEXT).units[0].machine)).segments
    spans = [(first, end) for first, end, _ in segments["%0"]]
    assert (spans[0][0], spans[-1][1]) == (3, 11)
    assert sum(end - first for first, end in spans) == 8
    assert not segments["%1"]
