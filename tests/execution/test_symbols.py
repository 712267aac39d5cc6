"""Globals, their initializers, relocations, and LDS variables."""

import struct

import pytest

from running import execute, lanes_of

KERNEL = "define amdgpu_kernel void @f() {\n  ret void\n}\n"
TABLE = "@t = addrspace(4) constant [3 x i32] [i32 10, i32 20, i32 30]\n" + KERNEL
LOAD = "  $sgpr10 = S_LOAD_DWORD_IMM $sgpr8_sgpr9, 0, 0\n"


def relative(low, high, kind="rel32"):
    return (
        f"target-flags(amdgpu-{kind}-lo) @t + {low}",
        f"target-flags(amdgpu-{kind}-hi) @t + {high}",
    )


def from_pc(low, high, between=""):
    return (
        f"  $sgpr8_sgpr9 = S_GETPC_B64\n{between}"
        f"  $sgpr8 = S_ADD_U32 $sgpr8, {low}, implicit-def $scc\n"
        f"  $sgpr9 = S_ADDC_U32 $sgpr9, {high}, implicit-def $scc, implicit $scc\n"
    )


def pseudo(low, high):
    return f"  $sgpr8_sgpr9 = SI_PC_ADD_REL_OFFSET {low}, {high}, implicit-def $scc\n"


@pytest.mark.parametrize(
    ("address", "loaded"),
    [
        (pseudo(*relative(4, 4)), 20),
        (pseudo(*relative(4, 12)), 10),
        (from_pc(*relative(4, 12)), 10),
        (from_pc(*relative(12, 20)), 30),
        (from_pc(*relative(8, 16), between="  $sgpr9 = S_SEXT_I32_I16 $sgpr9\n"), 10),
        (
            from_pc(*relative(4, 12, "gotprel32"))
            + "  $sgpr8_sgpr9 = S_LOAD_DWORDX2_IMM $sgpr8_sgpr9, 0, 0\n",
            10,
        ),
        ("  $sgpr8 = S_MOV_B32 {}\n  $sgpr9 = S_MOV_B32 {}\n".format(*relative(8, 8, "abs32")), 30),
    ],
)
def test_each_way_to_a_globals_address(address, loaded):
    assert lanes_of(execute(f"bb.0:\n{address}{LOAD}", ir=TABLE), "$sgpr10")[0] == loaded


def taking_address(definition):
    return execute("bb.0:\n  %0:_(p1) = G_GLOBAL_VALUE @t", ir=f"{definition}\n{KERNEL}")


@pytest.mark.parametrize(
    ("initializer", "expected"),
    [
        ('[3 x i8] c"a\\0A\\FF"', [97, 10, 255]),
        ("{ i8, i16 } { i8 -1, i16 258 }", [255, None, 2, 1]),
        ("<{ i8, i16 }> <{ i8 1, i16 poison }>", [1, None, None]),
        ("[2 x float] [float -1.5e+00, float 0x3FE0000000000000]", struct.pack("<2f", -1.5, 0.5)),
        (
            "ptr getelementptr ({ i8, [4 x i16] }, ptr inttoptr (i8 8 to ptr), i8 1, i32 1, i8 2)",
            [24] + [0] * 7,
        ),
        ("<2 x half> splat (half 0xH3C00)", [0, 0x3C] * 2),
        ("[2 x [1 x i8]] [[1 x i8] zeroinitializer,\n   [1 x i8] [i8 4]], align 4", [0, 4]),
    ],
)
def test_initializers(initializer, expected):
    memory = taking_address(f"@t = addrspace(1) global {initializer}").memory
    region = next(each for each in memory.regions if each.name == "@t")
    found = [None if mask else byte for byte, mask in zip(region.data, region.undefined)]
    assert found == list(expected)


def test_a_constant_expression_is_not_guessed():
    ending = taking_address("@t = addrspace(1) global i64 xor (i64 1, i64 2)").ending
    assert ending.status == "unsupported"
    assert "xor" in ending.message


def test_the_constant_pool():
    source = f"bb.0:\n  %0:_(p4) = G_CONSTANT_POOL %const.0\n  $sgpr8_sgpr9 = COPY %0(p4)\n{LOAD}"
    execution = execute(source, header="constants:\n  - { id: 0, value: 'i32 77' }")
    assert lanes_of(execution, "$sgpr10")[0] == 77


def test_lds_has_placed_variables_then_the_others_then_the_dynamic_part():
    ir = (
        "@placed = addrspace(3) global i32 poison, !absolute_symbol !0\n"
        "@dynamic = external addrspace(3) global [0 x i8], align 16\n"
        "@unused = addrspace(3) global [99 x i32] poison\n"
        f"@loose = addrspace(3) global i64 poison\n{KERNEL}!0 = !{{i32 8, i32 9}}"
    )
    source = """
        bb.0:
          $sgpr10 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @placed
          $sgpr11 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @loose
          $sgpr12 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @dynamic
          $sgpr13 = GET_GROUPSTATICSIZE
    """
    execution = execute(source, ir=ir, header="machineFunctionInfo:\n  ldsSize: 12", dynamic_lds=5)
    assert [lanes_of(execution, f"$sgpr{n}")[0] for n in range(10, 14)] == [8, 16, 32, 32]
    assert execution.wave.group.shared_memory.regions[0].end == 37
