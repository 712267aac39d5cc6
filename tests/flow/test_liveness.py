"""Which lanes are live into, out of and through a block. llc must accept every function."""

import random

import pytest

from mir_analysis.flow.pressure import Tracker
from mir_analysis.ide.pressure.report import block_pressures
from mir_analysis.snapshot import Document
from mir_analysis.syntax.chunk import work_done
from random_mir import random_function
from support import blocks_of, narrow_bands, run_llc, wrap

CASES = {
    "only the lanes that are read": (
        """
        bb.0:
          %0:vreg_128_align2 = IMPLICIT_DEF
        bb.1:
          S_NOP 0, implicit %0.sub0
        bb.2:
          S_ENDPGM 0, implicit %0.sub2_sub3
        """,
        ({"%0": 0xF3}, {"%0": 0xF0}, {"%0": 0xF0}),
    ),
    "an undef use reads nothing": (
        """
        bb.0:
          %0:vgpr_32 = IMPLICIT_DEF
        bb.1:
          S_ENDPGM 0, implicit undef %0
        """,
        ({}, {}, {}),
    ),
    "a debug use reads nothing": (
        """
        bb.0:
          %0:vgpr_32 = IMPLICIT_DEF
        bb.1:
          DBG_PHI %0, 1
          S_ENDPGM 0
        """,
        ({}, {}, {}),
    ),
    "a partial definition keeps the other lanes": (
        """
        bb.0:
          %0:vreg_64_align2 = IMPLICIT_DEF
        bb.1:
          %0.sub0 = V_MOV_B32_e32 0, implicit $exec
        bb.2:
          S_ENDPGM 0, implicit %0
        """,
        ({"%0": 0xC}, {"%0": 0xF}, {"%0": 0xC}),
    ),
    "an undef definition drops the other lanes": (
        """
        bb.0:
          %0:vreg_64_align2 = IMPLICIT_DEF
        bb.1:
          undef %0.sub0 = V_MOV_B32_e32 0, implicit $exec
        bb.2:
          S_ENDPGM 0, implicit %0
        """,
        ({}, {"%0": 0x3}, {}),
    ),
    "lanes that nothing wrote are not live": (
        """
        bb.0:
          undef %0.sub1:vreg_64_align2 = V_MOV_B32_e32 0, implicit $exec
        bb.1:
          S_ENDPGM 0, implicit %0
        """,
        ({"%0": 0xC}, {}, {}),
    ),
    "a tied definition is a new value": (
        """
        bb.0:
          %0:vgpr_32 = IMPLICIT_DEF
        bb.1:
          %0 = V_MAC_F32_e32 0, %0, %0, implicit $mode, implicit $exec
        bb.2:
          S_ENDPGM 0, implicit %0
        """,
        ({"%0": 0x3}, {"%0": 0x3}, {}),
    ),
    "a loop keeps what its next turn reads": (
        """
        bb.0:
          %0:vreg_64_align2 = IMPLICIT_DEF
        bb.1:
          S_NOP 0, implicit %0.sub1
          S_CBRANCH_EXECNZ %bb.1, implicit $exec
        bb.2:
          S_ENDPGM 0
        """,
        ({"%0": 0xC}, {"%0": 0xC}, {"%0": 0xC}),
    ),
    "an internal read stays inside its bundle": (
        """
        bb.0:
          %0:vgpr_32 = IMPLICIT_DEF
          %1:vgpr_32 = IMPLICIT_DEF
        bb.1:
          BUNDLE implicit-def %1, implicit %0, implicit $exec {
            %1 = V_MOV_B32_e32 %0, implicit $exec
            S_NOP 0, implicit internal %1
          }
          S_ENDPGM 0
        """,
        ({"%0": 0x3}, {}, {}),
    ),
    "a PHI in a loop reads its input on the back edge": (
        """
        bb.0:
          %0:vgpr_32 = IMPLICIT_DEF
        bb.1:
          %1:vgpr_32 = PHI %0, %bb.0, %2, %bb.1
          %2:vgpr_32 = V_MOV_B32_e32 %1, implicit $exec
          S_CBRANCH_EXECNZ %bb.1, implicit $exec
        bb.2:
          S_ENDPGM 0
        """,
        ({}, {"%2": 0x3}, {}),
    ),
    "a generic register has two lanes for 32 bits": (
        """
        bb.0:
          %0:_(s64) = G_IMPLICIT_DEF
        bb.1:
          %1:_(s32) = G_TRUNC %0(s64)
        bb.2:
          S_ENDPGM 0, implicit %1(s32)
        """,
        ({"%0": 0xF}, {"%1": 0x3}, {}),
    ),
}
DIAMOND = """
    bb.0:
      %0:vreg_64_align2 = IMPLICIT_DEF
      %1:vgpr_32 = IMPLICIT_DEF
      S_CBRANCH_EXECZ %bb.2, implicit $exec
    bb.1:
      S_BRANCH %bb.3
    bb.2:
    bb.3:
      %2:vgpr_32 = PHI %0.sub1, %bb.1, %1, %bb.2
      S_ENDPGM 0, implicit %2
"""


@pytest.mark.parametrize(("source", "expected"), CASES.values(), ids=CASES)
def test_live_in_out_and_through(source, expected):
    block = blocks_of(source)["bb.1"]
    assert (block.live_in, block.live_out, block.live_through) == expected


def test_a_phis_input_is_live_out_of_its_own_predecessor_only():
    blocks = blocks_of(DIAMOND)
    assert blocks["bb.0"].live_out == {"%0": 0xC, "%1": 0x3}
    assert blocks["bb.1"].live_out == {"%0": 0xC}
    assert blocks["bb.2"].live_out == {"%1": 0x3}
    assert blocks["bb.3"].live_in == {}


@pytest.mark.parametrize("width", [1, 6])
def test_bands_give_what_one_set_of_all_registers_gives(monkeypatch, width):
    texts = [wrap(source) for source in (DIAMOND, *(source for source, _ in CASES.values()))]
    texts += [random_function(random.Random(seed)) for seed in range(30)]

    def solved():
        work_done.clear()
        found = [block_pressures(Document(text).units[0], Tracker.UPWARD) for text in texts]
        return found, work_done["solve"]

    whole, once_each = solved()
    narrow_bands(monkeypatch, width)
    banded, many = solved()
    assert banded == whole
    assert many > 2 * once_each


def with_live_ins(live_ins):
    return f"""
        bb.0:
          $vgpr0_vgpr1_vgpr2_vgpr3 = IMPLICIT_DEF
          S_NOP 0
        bb.1:
          liveins: {live_ins}
          S_ENDPGM 0
    """


LIVE_INS = {
    "$vgpr0_vgpr1": 2,
    "$vgpr0_vgpr1:0x3": 1,
    "$vgpr0_vgpr1:12": 1,
    "$vgpr0_vgpr1:0x0": 0,
    "$vgpr0_vgpr1:0xFFFFFFFFFFFFFFFF": 2,
    "$vgpr0_vgpr1:0x3, $vgpr0_vgpr1:0xC": 2,
    "$vgpr0_vgpr1_vgpr2_vgpr3:0x00000000000000F2": 3,
}


@pytest.mark.parametrize(("live_ins", "count"), LIVE_INS.items())
def test_live_ins_are_live_out_of_the_predecessor_by_their_lane_masks(live_ins, count):
    last = blocks_of(with_live_ins(live_ins))["bb.0"].instructions[-1]
    assert last.before["physical_vgpr"] == count


def test_llc_accepts_these_functions(llc):
    sources = [DIAMOND, *(source for source, _ in CASES.values()), *map(with_live_ins, LIVE_INS)]
    text = "".join(wrap(s).replace("name: f", f"name: f{n}") for n, s in enumerate(sources))
    result = run_llc(llc, text)
    assert result.returncode == 0, result.stderr
