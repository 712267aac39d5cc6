from mir_analysis.comparison import shrinking
from mir_analysis.execution.launch import KernelArgument
from mir_analysis.ide.comparing.report import compare_documents
from mir_analysis.ide.running.run import run_function
from mir_analysis.snapshot import Document
from support import wrap

KERNEL = """
    bb.0:
      liveins: $sgpr0_sgpr1, $vgpr0
      %p:sgpr_128 = S_LOAD_DWORDX4_IMM $sgpr0_sgpr1, 0, 0
      %k:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %p.sub0_sub1, 4, 0
      %at:vgpr_32 = V_LSHLREV_B32_e32 2, $vgpr0, implicit $exec
      %x:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %p.sub2_sub3, %at, 0, 0, implicit $exec
      %y:vgpr_32 = V_XOR_B32_e32 %k, %x, implicit $exec
      GLOBAL_STORE_DWORD_SADDR %at, %y, %p.sub2_sub3, 0, 0, implicit $exec
      S_ENDPGM 0
"""
HEADER = """
    machineFunctionInfo:
      isEntryFunction: true
      argumentInfo:
        kernargSegmentPtr: { reg: '$sgpr0_sgpr1' }
        workItemIDX: { reg: '$vgpr0' }
"""
ACROSS_LANES = """
    bb.0:
      liveins: $vgpr0
      $sgpr4 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec
      $vgpr0 = V_MOV_B32_e32 $sgpr4, implicit $exec
      SI_RETURN implicit $vgpr0
"""


def witness(before, after, **options):
    """The input that is reported, once it is seen to give two outcomes."""
    documents = [Document(wrap(text, **options)) for text in (before, after)]
    [found] = compare_documents(*documents)
    old, new = (run_function(each, each.units[0], found.input) for each in documents)
    assert old.status == new.status == "done"
    assert (old.args, old.memory, old.returned) != (new.args, new.memory, new.returned)
    return found.input


def kernel_witness(attributes=""):
    pointers = "ptr addrspace(1) %k, ptr addrspace(1) %x"
    ir = f"define amdgpu_kernel void @f({pointers}) {attributes} {{ ret void }}"
    return witness(KERNEL, KERNEL.replace("V_XOR", "V_AND"), ir=ir, header=HEADER)


def test_a_kernel_gets_one_work_item_and_short_round_buffers():
    launch = kernel_witness()
    assert (launch.groups, launch.group_size, launch.seed) == ((1, 1, 1), (1, 1, 1), None)
    assert launch.args == (KernelArgument(True, bytes(8)), KernelArgument(True, b"\1\0\0\0"))


def test_a_group_stays_as_large_as_the_kernel_requires():
    launch = kernel_witness('"amdgpu-flat-work-group-size"="128,128"')
    assert launch.group_size in (None, (128, 1, 1))
    assert launch.active_lanes == 1


def test_a_difference_that_needs_two_lanes_keeps_them():
    launch = witness(ACROSS_LANES, ACROSS_LANES.replace("e32 $sgpr4", "e32 $vgpr0"))
    assert (launch.active_lanes, launch.seed) == (0b11, None)
    assert sorted(launch.registers["$vgpr0"]) == [0] * 63 + [1]


def test_with_no_budget_the_input_still_shows_the_difference(monkeypatch):
    monkeypatch.setattr(shrinking, "STEP_BUDGET", 0)
    assert kernel_witness().group_size != (1, 1, 1)


def test_floats_are_rounded_as_floats():
    add = "$vgpr0 = V_ADD_F32_e32 $vgpr0, $vgpr0, implicit $mode, implicit $exec"
    before = f"bb.0:\n  liveins: $vgpr0\n  {add}\n  SI_RETURN implicit $vgpr0\n"
    launch = witness(before, before.replace("V_ADD", "V_SUB"))
    assert launch.registers == {"$vgpr0": (0x3F80_0000,)}
