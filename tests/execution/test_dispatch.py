"""How waves start: arguments, IDs, modes, made-up inputs, and launches that are refused."""

import gc
import struct
import weakref

import pytest

from mir_analysis.backends.amdgcn.semantics.kernel_arguments import argument_slots
from mir_analysis.execution.launch import KernelArgument, RunLaunch
from mir_analysis.execution.machine import Execution
from running import execute, lanes_of

END = "bb.0:\n  S_ENDPGM 0"
BUFFER = KernelArgument(True, struct.pack("<2I", 11, 22))


def value(number, size=4):
    return KernelArgument(False, number.to_bytes(size, "little"))


def kernel(arguments="", after=""):
    return f"define amdgpu_kernel void @f({arguments}) {after} {{\n  ret void\n}}\n"


def info(*lines, **places):
    listed = [f"  {key}: {{ reg: {place} }}" for key, place in places.items()]
    fields = [*lines, *(["argumentInfo:", *listed] if listed else [])]
    return "machineFunctionInfo:\n" + "".join(f"  {line}\n" for line in fields)


def scalar(execution, register):
    return lanes_of(execution, register)[0]


def test_arguments_are_aligned_by_their_types():
    ir = "%pair = type { i8, i64 }\n" + kernel(
        "i8 %a, <3 x i32> %b, ptr addrspace(3) %c, %pair %d, <{ i8, i16 }> %e,"
        " ptr addrspace(4) byref([3 x i16]) align 32 %g, ptr addrspace(1) align 64 %h, half"
    )
    execution = execute(END, ir=ir, seed=0)
    slots = argument_slots(execution.program, execution.launch)
    assert [(each.name, each.offset, each.size, each.is_pointer) for each in slots] == [
        ("%a", 0, 1, False),
        ("%b", 16, 12, False),
        ("%c", 32, 4, True),
        ("%d", 40, 16, False),
        ("%e", 56, 3, False),
        ("%g", 64, 6, False),
        ("%h", 72, 8, True),
        ("%7", 80, 2, False),
    ]


@pytest.mark.parametrize("ir", [kernel("i32 %n, ptr addrspace(1) %p"), ""])
def test_a_kernel_loads_its_arguments(ir):
    source = """
        bb.0:
          liveins: $sgpr4_sgpr5
          $sgpr10 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 0, 0
          $sgpr12_sgpr13 = S_LOAD_DWORDX2_IMM $sgpr4_sgpr5, 8, 0
          $sgpr11 = S_LOAD_DWORD_IMM $sgpr12_sgpr13, 4, 0
    """
    execution = execute(source, ir=ir, args=(value(7), BUFFER))
    assert (scalar(execution, "$sgpr10"), scalar(execution, "$sgpr11")) == (7, 22)


def test_with_no_operating_system_nine_words_come_before_the_arguments():
    source = """
        # RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s
        ---
        name: f
        body: |
          bb.0:
            $sgpr10 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 36, 0
        ...
    """
    assert scalar(execute(source, args=(value(7),)), "$sgpr10") == 7


def test_hidden_arguments_and_the_packet_have_the_launchs_sizes():
    source = """
        bb.0:
          $sgpr16_sgpr17_sgpr18_sgpr19 = S_LOAD_DWORDX4_IMM $sgpr4_sgpr5, 8, 0
          $sgpr14 = S_LOAD_DWORD_IMM $sgpr6_sgpr7, 12, 0
    """
    header = info(kernargSegmentPtr="$sgpr4_sgpr5", dispatchPtr="$sgpr6_sgpr7")
    sizes = {"groups": (3, 2, 1), "group_size": (5, 4, 1)}
    execution = execute(source, header=header, ir=kernel("i32 %n"), args=(value(0),), **sizes)
    found = [scalar(execution, f"$sgpr{number}") for number in (16, 17, 18, 19, 14)]
    assert found == [3, 2, 1, 4 << 16 | 5, 15]


@pytest.mark.parametrize("count", [[], ["numKernargPreloadSGPRs: 2"]])
def test_preloaded_arguments_follow_the_user_sgprs(count):
    header = info(*count, kernargSegmentPtr="$sgpr0_sgpr1", workGroupIDX="$sgpr4")
    ir = kernel("i32 inreg %a, i32 inreg %b")
    execution = execute(END, cpu="gfx942", header=header, ir=ir, args=(value(5), value(6)))
    assert [scalar(execution, f"$sgpr{number}") for number in (2, 3, 4)] == [5, 6, 0]


def test_packed_ids_in_a_partial_last_wave():
    header = info(workItemIDX="$vgpr0, mask: 1023", workItemIDY="$vgpr0, mask: 1047552")
    execution = execute(END, header=header, ir=kernel(), group_size=(10, 7, 1))
    assert execution.wave.exec_mask == 0b111111
    assert lanes_of(execution, "$vgpr0") == [6 << 10 | x for x in range(4, 10)] + [None] * 58


def test_gfx12_has_the_groups_ids_in_ttmp_registers():
    execution = execute(END, cpu="gfx1200", ir=kernel(), groups=(4, 3, 2), group_size=(64, 1, 1))
    found = [scalar(execution, f"$ttmp{number}") for number in (9, 7, 8)]
    assert found == [3, 1 << 16 | 2, 1 << 25]


def test_generic_code_reads_ids_through_intrinsics():
    source = """
        bb.0:
          %0:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.z)
          $vgpr9 = COPY %0(s32)
    """
    execution = execute(source, ir=kernel(), group_size=(4, 4, 4))
    assert lanes_of(execution, "$vgpr9") == [lane // 16 for lane in range(64)]


def test_the_mode_field_wins_over_attributes():
    ir = kernel(after='"denormal-fp-math"="preserve-sign,ieee" "amdgpu-ieee"="false"')
    mode = execute(END, ir=ir, header=info("mode:", "  fp32-output-denormals: true")).wave.mode
    assert (mode.flushes_f32_outputs, mode.flushes_other_outputs) == (False, True)
    assert (mode.flushes_other_inputs, mode.is_ieee) == (False, False)


@pytest.mark.parametrize(
    ("ir", "items"),
    [
        (kernel(), 128),
        (kernel(after='"amdgpu-flat-work-group-size"="1,48"'), 48),
        (kernel(after='"amdgpu-flat-work-group-size"="256,256"'), 256),
        (kernel(after="!reqd_work_group_size !0") + "!0 = !{i32 8, i32 3, i32 1}", 24),
        ("", 64),
    ],
)
def test_the_default_group_size(ir, items):
    waves = execute(END, ir=ir, seed=1).wave.group.waves
    assert sum(wave.exec_mask.bit_count() for wave in waves) == items


def test_a_made_up_register_depends_only_on_its_name_and_the_seed():
    first = lanes_of(execute(END, seed=1), "$vgpr3")
    assert lanes_of(execute("bb.0:\n  $vgpr0 = COPY $vgpr7", seed=1), "$vgpr3") == first
    assert lanes_of(execute(END, seed=2), "$vgpr3") != first
    assert len(set(first)) == 64
    assert lanes_of(execute(END), "$vgpr3") == [None] * 64


def test_made_up_arguments_are_far_apart_pointers_and_small_numbers():
    source = "bb.0:\n  %0:sgpr_256 = S_LOAD_DWORDX8_IMM $sgpr4_sgpr5, 0, 0\n"
    source += "  $sgpr8_sgpr9_sgpr10_sgpr11_sgpr12_sgpr13_sgpr14_sgpr15 = COPY %0"
    execution = execute(source, ir=kernel("ptr %p, ptr addrspace(1) %q, i32 %n"), seed=3)
    assert scalar(execution, "$sgpr10_sgpr11") - scalar(execution, "$sgpr8_sgpr9") > 1 << 32
    assert 1 <= scalar(execution, "$sgpr12") <= 100


def test_a_made_up_private_pointer_can_be_stored_through():
    source = """
        bb.0:
          SCRATCH_STORE_DWORD $vgpr1, $vgpr0, 0, 0, implicit $exec, implicit $flat_scr
          $vgpr2 = SCRATCH_LOAD_DWORD $vgpr0, 0, 0, implicit $exec, implicit $flat_scr
    """
    execution = execute(source, cpu="gfx942", seed=0)
    assert lanes_of(execution, "$vgpr2") == lanes_of(execution, "$vgpr1")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"args": ()}, "f has 1 kernel arguments, and the launch gives 0"),
        ({"args": (value(1, 8),)}, "argument 0 (i32 %n) has 4 bytes, and the launch gives 8"),
        ({"args": (BUFFER,)}, "cannot point to a buffer"),
        ({"registers": {"$vgpr9999": 1}}, "$vgpr9999, which is no known register"),
        ({"registers": {"$sgpr0": range(64)}}, "gives $sgpr0 64 values; it takes one"),
        ({"registers": {"$sgpr0": 1 << 32}}, "does not fit in its 32 bits"),
        ({"group_size": (64, 17, 1)}, "at most 1,024 work-items"),
        ({"groups": (1 << 20, 1, 1)}, "65,536 work-groups"),
        ({"dynamic_lds": 1 << 30}, "LDS is limited"),
        ({"active_lanes": 1 << 64}, "lanes beyond the wave's 64"),
    ],
)
def test_a_launch_is_refused_before_any_step(settings, words):
    execution = execute(END, ir=kernel("i32 %n"), **{"args": (value(1),), **settings})
    assert words in execution.ending.message
    assert execution.steps == 0


def test_a_finished_work_group_is_freed_without_the_collector():
    execution = Execution(execute(END).program, RunLaunch(groups=(3, 1, 1)))
    first = weakref.ref(execution.wave.group)
    gc.disable()
    try:
        execution.run()
        assert first() is None
    finally:
        gc.enable()
