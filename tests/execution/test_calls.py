"""Calls and stack frames, by hand and as llc makes them at each stage."""

import struct
import subprocess

import pytest

from mir_analysis.execution.launch import KernelArgument
from running import execute, flags_for, lanes_of
from support import wrap

ADDRESS = (
    "  $sgpr4_sgpr5 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @{0},"
    " target-flags(amdgpu-rel32-hi) @{0}, implicit-def $scc\n"
)


def calling(name, operand=None):
    call = f"  $sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, {operand or '@' + name}, csr_amdgpu\n"
    return ADDRESS.format(name) + call


def module(**bodies):
    functions = (wrap(f"bb.0:\n{body}", flags=None, header="") for body in bodies.values())
    return "".join(
        text.replace("name: f", f"name: {name}") for name, text in zip(bodies, functions)
    )


CLOBBER = "".join(f"  $vgpr{n} = V_MOV_B32_e32 1, implicit $exec\n" for n in (0, 40))


@pytest.mark.parametrize(
    ("leaving", "kept"), [("SI_RETURN", 9), ("S_SETPC_B64_return undef $sgpr30_sgpr31", 1)]
)
@pytest.mark.parametrize("operand", ["@g", "0"])
def test_callee_saved_registers_are_restored_only_before_frame_lowering(leaving, kept, operand):
    source = module(f=calling("g", operand), g=f"{CLOBBER}  {leaving}")
    execution = execute(source, registers={"$vgpr0": 9, "$vgpr40": 9})
    assert lanes_of(execution, "$vgpr0") == [1] * 64
    assert lanes_of(execution, "$vgpr40") == [kept] * 64


def test_inactive_lanes_survive_a_callee_that_uses_the_whole_wave():
    callee = f"  $exec = S_MOV_B64 -1\n{CLOBBER}  $exec = S_MOV_B64 1\n  SI_RETURN"
    execution = execute(module(f=calling("g"), g=callee), registers={"$vgpr0": 9}, active_lanes=1)
    assert lanes_of(execution, "$vgpr0") == [1] + [9] * 63


def test_a_call_out_of_the_file_names_the_callee():
    ending = execute(module(f=calling("printf"))).ending
    assert ending.status == "unsupported"
    assert ending.message == "SI_CALL: it calls @printf, which is not in this file"


def test_endless_recursion_ends_at_a_limit():
    assert execute(module(f=calling("f"))).ending.status == "limit"


PROGRAM = """
@steps = internal addrspace(4) constant [2 x i32] [i32 100, i32 200]
@callees = internal addrspace(4) constant [2 x ptr] [ptr @twice, ptr @triangle]
define internal i32 @twice(i32 %n) noinline {
  %r = shl i32 %n, 1
  ret i32 %r
}
define internal i32 @triangle(i32 %n) noinline {
  %slot = alloca i32, align 64, addrspace(5)
  store volatile i32 %n, ptr addrspace(5) %slot
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %done, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @triangle(i32 %less)
  %own = load volatile i32, ptr addrspace(5) %slot
  %sum = add i32 %rest, %own
  br label %done
done:
  %r = phi i32 [ 0, %0 ], [ %sum, %more ]
  ret i32 %r
}
define internal i32 @last([33 x i32] %all) noinline {
  %n = extractvalue [33 x i32] %all, 32
  %r = tail call i32 @twice(i32 %n)
  ret i32 %r
}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = and i32 %id, 1
  %entry = getelementptr ptr, ptr addrspace(4) @callees, i32 %odd
  %callee = load ptr, ptr addrspace(4) %entry
  %a = call i32 CALLEE(i32 %id)
  %all = insertvalue [33 x i32] zeroinitializer, i32 %a, 32
  %b = call i32 @last([33 x i32] %all)
  %step = getelementptr i32, ptr addrspace(4) @steps, i32 %odd
  %c = load i32, ptr addrspace(4) %step
  %r = add i32 %b, %c
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %own
  ret void
}
"""


@pytest.mark.parametrize("cpu", ["gfx900", "gfx1200"])
@pytest.mark.parametrize(
    ("stage", "callee"),
    [
        ("-global-isel -stop-after=irtranslator", "@triangle"),
        ("-global-isel -stop-after=irtranslator", "%callee"),
        ("-stop-after=finalize-isel", "%callee"),
        ("-stop-before=prologepilog", "%callee"),
        ("-stop-after=prologepilog", "%callee"),
        ("-stop-after=branch-relaxation", "%callee"),
    ],
)
def test_recursion_stack_arguments_and_tail_calls_from_llc(llc, cpu, stage, callee):
    called = [2 * n if n % 2 == 0 and callee == "%callee" else sum(range(n + 1)) for n in range(6)]
    expected = [2 * each + (200 if n % 2 else 100) for n, each in enumerate(called)]
    assert stored_by_six_lanes(llc, cpu, stage, PROGRAM.replace("CALLEE", callee)) == expected


SHARING = """
@first = internal addrspace(3) global [8 x i32] poison
@second = internal addrspace(3) global [8 x i32] poison
define internal void @keep(i32 %n) noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %room = alloca i32, i32 %n, addrspace(5)
  store volatile i32 %n, ptr addrspace(5) %room
  %again = load volatile i32, ptr addrspace(5) %room
  %a = getelementptr i32, ptr addrspace(3) @first, i32 %id
  %b = getelementptr i32, ptr addrspace(3) @second, i32 %id
  store i32 %id, ptr addrspace(3) %a
  store i32 %again, ptr addrspace(3) %b
  ret void
}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %hidden
  %n = add i32 %groups, 6
  call void @keep(i32 %n)
  %a = getelementptr i32, ptr addrspace(3) @first, i32 %id
  %b = getelementptr i32, ptr addrspace(3) @second, i32 %id
  %x = load i32, ptr addrspace(3) %a
  %y = load i32, ptr addrspace(3) %b
  %r = mul i32 %x, %y
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %own
  ret void
}
"""


@pytest.mark.parametrize("cpu", ["gfx900", "gfx942"])
@pytest.mark.parametrize(
    "stage",
    [
        "-global-isel -stop-after=irtranslator",
        "-stop-after=finalize-isel",
        "-stop-after=branch-relaxation",
    ],
)
def test_a_callee_with_ids_a_dynamic_alloca_and_a_table_of_lds_offsets(llc, cpu, stage):
    options = f"{stage} -amdgpu-lower-module-lds-strategy=table"
    assert stored_by_six_lanes(llc, cpu, options, SHARING) == [7 * lane for lane in range(6)]


def stored_by_six_lanes(llc, cpu, options, program):
    command = [llc, *flags_for(cpu).split(), *options.split(), "-o", "-"]
    mir = subprocess.run(command, input=program, capture_output=True, text=True, check=True).stdout
    execution = execute(mir, cpu=cpu, args=(KernelArgument(True, bytes(24)),), group_size=(6, 1, 1))
    assert execution.ending.status == "done", execution.ending.message
    out = next(region for region in execution.memory.regions if region.argument == 0)
    assert not out.undefined.any()
    return list(struct.unpack("<6I", out.data.tobytes()))
