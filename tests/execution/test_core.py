"""Control flow under divergence, PHIs, barriers, subregisters and limits."""

import pytest

from mir_analysis.execution.stops import NotModelled
from running import execute, lanes_of

LANE = {"$vgpr0": range(64)}


def result(source, register="$vgpr1", **settings):
    return lanes_of(execute(source, registers=LANE, **settings), register)


def diamond(threshold):
    return f"""
        bb.0:
          successors: %bb.1, %bb.2
          %0:vgpr_32 = COPY $vgpr0
          %1:sreg_64 = V_CMP_GT_U32_e64 {threshold}, %0, implicit $exec
          %2:sreg_64 = SI_IF %1, %bb.2, implicit-def $exec, implicit-def $scc, implicit $exec
          S_BRANCH %bb.1
        bb.1:
          successors: %bb.2
          %3:vgpr_32 = V_ADD_U32_e32 100, %0, implicit $exec
        bb.2:
          successors: %bb.3, %bb.4
          %4:vgpr_32 = PHI undef %9:vgpr_32, %bb.0, %3, %bb.1
          %5:sreg_64 = SI_ELSE %2, %bb.4, implicit-def $exec, implicit-def $scc, implicit $exec
          S_BRANCH %bb.3
        bb.3:
          successors: %bb.4
          %6:vgpr_32 = V_ADD_U32_e32 200, %0, implicit $exec
        bb.4:
          %7:vgpr_32 = PHI %4, %bb.2, %6, %bb.3
          SI_END_CF %5, implicit-def $exec, implicit-def $scc, implicit $exec
          $vgpr1 = COPY %7
    """


@pytest.mark.parametrize("threshold", [0, 5, 64])
def test_each_lane_gets_the_value_of_its_own_arm(threshold):
    expected = [lane + (100 if lane < threshold else 200) for lane in range(64)]
    assert result(diamond(threshold)) == expected


def test_a_lane_keeps_the_value_of_the_trip_on_which_it_left_the_loop():
    execution = execute(
        """
        bb.0:
          successors: %bb.1
          %0:vgpr_32 = COPY $vgpr0
          %1:sreg_64 = S_MOV_B64 0
          %2:sreg_32 = S_MOV_B32 0
        bb.1:
          successors: %bb.1, %bb.2
          %3:sreg_64 = PHI %1, %bb.0, %8, %bb.1
          %4:sreg_32 = PHI %2, %bb.0, %5, %bb.1
          %5:sreg_32 = S_ADD_I32 %4, 1, implicit-def $scc
          %6:vgpr_32 = COPY %5
          %7:sreg_64 = V_CMP_GT_U32_e64 %5, %0, implicit $exec
          %8:sreg_64 = SI_IF_BREAK %7, %3, implicit-def $scc
          SI_LOOP %8, %bb.1, implicit-def $exec, implicit-def $scc, implicit $exec
          S_BRANCH %bb.2
        bb.2:
          SI_END_CF %8, implicit-def $exec, implicit-def $scc, implicit $exec
          $vgpr1 = COPY %6
          $vgpr2 = COPY %5
        """,
        registers=LANE,
    )
    assert lanes_of(execution, "$vgpr1") == [lane + 1 for lane in range(64)]
    # Temporal divergence: the scalar has gone on counting.
    assert lanes_of(execution, "$vgpr2") == [64] * 64


def test_the_phis_of_a_block_read_their_inputs_together():
    swapped_twice = """
        bb.0:
          successors: %bb.1
          %0:sreg_32 = S_MOV_B32 1
          %1:sreg_32 = S_MOV_B32 2
        bb.1:
          successors: %bb.1, %bb.2
          %2:sreg_32 = PHI %0, %bb.0, %3, %bb.1
          %3:sreg_32 = PHI %1, %bb.0, %2, %bb.1
          S_CMP_EQ_U32 %2, 1, implicit-def $scc
          S_CBRANCH_SCC1 %bb.1, implicit $scc
        bb.2:
          $vgpr1 = COPY %3
    """
    assert result(swapped_twice) == [1] * 64


def test_generic_code_diverges_at_amdgcn_if():
    source = """
        bb.0:
          successors: %bb.1, %bb.2
          %0:_(s32) = COPY $vgpr0
          %1:_(s32) = G_CONSTANT i32 9
          %2:_(s1) = G_ICMP intpred(ult), %0(s32), %1
          %3:_(s1), %4:_(s64) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.if), %2(s1)
          G_BRCOND %3(s1), %bb.1
          G_BR %bb.2
        bb.1:
          successors: %bb.2
          %5:_(s32) = G_MUL %0, %0
        bb.2:
          %6:_(s32) = G_PHI %1(s32), %bb.0, %5(s32), %bb.1
          G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.end.cf), %4(s64)
          $vgpr1 = COPY %6(s32)
    """
    assert result(source) == [lane * lane if lane < 9 else 9 for lane in range(64)]


@pytest.mark.parametrize("barrier", ["S_BARRIER", "S_NOP 0"])
def test_a_wave_sees_a_later_waves_store_only_across_a_barrier(barrier):
    execution = execute(
        f"""
        bb.0:
          $vgpr1 = V_LSHLREV_B32_e32 2, $vgpr0, implicit $exec
          DS_WRITE_B32_gfx9 $vgpr1, $vgpr0, 0, 0, implicit $exec
          {barrier}
          $vgpr1 = V_XOR_B32_e32 256, $vgpr1, implicit $exec
          $vgpr2 = DS_READ_B32_gfx9 $vgpr1, 0, 0, implicit $exec
          S_ENDPGM 0
        """,
        header="machineFunctionInfo:\n  isEntryFunction: true\n  ldsSize: 512",
        group_size=(128, 1, 1),
    )
    execution.wave = execution.wave.group.waves[0]
    expected = list(range(64, 128)) if barrier == "S_BARRIER" else [None] * 64
    assert lanes_of(execution, "$vgpr2") == expected


def test_a_runaway_loop_ends_at_the_limit():
    execution = execute("bb.0:\n  successors: %bb.0\n  S_BRANCH %bb.0", max_steps=50)
    assert (execution.ending.status, execution.steps) == ("limit", 50)


def test_a_branch_on_an_undefined_condition_is_a_fault():
    ending = execute("""
        bb.0:
          successors: %bb.1
          S_CBRANCH_SCC1 %bb.1, implicit $scc
        bb.1:
          S_ENDPGM 0
    """).ending
    assert (ending.status, ending.message) == ("fault", "S_CBRANCH_SCC1: $scc is undefined")


def test_subregisters_are_written_apart():
    execution = execute(
        """
        bb.0:
          undef %0.sub1:vreg_64 = COPY $vgpr0
          $vgpr2_vgpr3 = COPY %0
          %1:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
          %2:vreg_64 = REG_SEQUENCE %0.sub1, %subreg.sub0, %1, %subreg.sub1
          $vgpr4_vgpr5 = COPY %2
        """,
        registers=LANE,
    )
    assert lanes_of(execution, "$vgpr2") == [None] * 64
    assert lanes_of(execution, "$vgpr3") == list(range(64))
    assert lanes_of(execution, "$vgpr4_vgpr5") == [7 << 32 | lane for lane in range(64)]


def test_only_vector_registers_follow_exec():
    source = "bb.0:\n  $sgpr4 = S_MOV_B32 3\n  $vgpr0 = COPY $sgpr4"
    assert result(source, "$vgpr0", active_lanes=0b10) == [0, 3, *range(2, 64)]
    assert result(source, "$sgpr4", active_lanes=0) == [3] * 64


@pytest.mark.parametrize("line", ["= 1", "S_NOP 0" + ", 0" * 100_000], ids=["broken", "too long"])
def test_a_line_that_cannot_be_read_is_not_passed_over(line):
    ending = execute(f"bb.0:\n  {line}\n  S_ENDPGM 0").ending
    assert ending.status == "unsupported"
    assert "does not parse" in ending.message


def test_a_copy_from_a_16_bit_register_leaves_the_high_half_undefined():
    source = """
        bb.0:
          %0:vgpr_16 = COPY $vgpr0_hi16
          $vgpr1 = COPY %0
          S_ENDPGM 0
    """
    execution = execute(source, cpu="gfx1100", registers={"$vgpr0": 0x12345678, "$vgpr1": 0})
    assert lanes_of(execution, "$vgpr1_lo16")[0] == 0x1234
    assert lanes_of(execution, "$vgpr1_hi16")[0] is None


def test_a_function_whose_selection_failed_is_refused():
    with pytest.raises(NotModelled, match="selection failed for f"):
        execute("bb.0:\n", header="failedISel: true\n")


def test_an_intrinsic_that_is_not_modelled_is_named():
    ending = execute("bb.0:\n  %0:_(p0) = G_INTRINSIC intrinsic(@llvm.returnaddress), 0\n").ending
    assert ending.message == "G_INTRINSIC: intrinsic(@llvm.returnaddress) is not modelled"


@pytest.mark.parametrize(
    "lines",
    [
        ("%0:vgpr_16 = COPY $vgpr0_lo16", "$vgpr1 = V_MOV_B32_e32 %0, implicit $exec"),
        ("%0:vgpr_32 = COPY $vgpr0", "undef %0.lo16 = COPY $vgpr0_lo16", "$vgpr1 = COPY %0"),
    ],
)
def test_the_half_beside_a_16_bit_value_is_undefined(lines):
    source = "\n  ".join(["bb.0:", *lines])
    execution = execute(source, cpu="gfx1100", registers={"$vgpr0": 0x12345678})
    assert lanes_of(execution, "$vgpr1_lo16")[0] == 0x5678
    assert lanes_of(execution, "$vgpr1_hi16")[0] is None


@pytest.mark.parametrize("name", ["wqm", "softwqm"])
def test_the_wqm_intrinsics_copy_where_all_quads_are_whole(name):
    source = f"""
        bb.0:
          %0:_(s32) = COPY $vgpr0
          %1:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.{name}), %0
          G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.s.sendmsg), 1, %0
          $vgpr1 = COPY %1
    """
    assert result(source) == list(range(64))


def test_a_garbage_collectors_label_has_no_effect():
    assert result("bb.0:\n  GC_LABEL 0\n  $vgpr1 = COPY $vgpr0\n") == list(range(64))
