"""Loads, stores, atomics and spills, on one wave with a buffer and 1,024 bytes of LDS."""

import struct
from textwrap import dedent

import pytest

from mir_analysis.backends.amdgcn.semantics.address_spaces import PRIVATE_APERTURE, SHARED_APERTURE
from mir_analysis.backends.amdgcn.semantics.kernel_arguments import KERNARG_SEGMENT
from mir_analysis.execution.launch import KernelArgument
from running import execute, lanes_of

LANES = range(64)
#: Dword i holds 100 + i.
COUNTING = struct.pack("<128I", *range(100, 228))
RESOURCE = "$sgpr0_sgpr1_sgpr2_sgpr3"
RAW_GFX10 = 3 << 28


def run(body, data=COUNTING, *, cpu="gfx900", header="", active_lanes=None, **registers):
    """The buffer's address is in $sgpr0_sgpr1. `v2=...` gives $vgpr2, and `s2=...` $sgpr2."""
    given = {f"${name[0]}gpr{name[1:]}": value for name, value in registers.items()}
    given |= {"$sgpr20": KERNARG_SEGMENT & 0xFFFF_FFFF, "$sgpr21": KERNARG_SEGMENT >> 32}
    lines = ["$sgpr0_sgpr1 = S_LOAD_DWORDX2_IMM $sgpr20_sgpr21, 0, 0", *dedent(body).splitlines()]
    return execute(
        "bb.0:\n" + "".join(f"  {line}\n" for line in lines if line),
        cpu=cpu,
        header=header,
        ir="define amdgpu_kernel void @f(ptr addrspace(1) %p) { ret void }",
        registers=given,
        args=(KernelArgument(True, data),),
        group_size=(64 if cpu.startswith("gfx9") else 32, 1, 1),
        dynamic_lds=1024,
        active_lanes=active_lanes,
    )


def buffer_after(execution, code="I"):
    assert execution.ending.status == "done", execution.ending.message
    region = next(each for each in execution.memory.regions if each.argument == 0)
    return [number for (number,) in struct.iter_unpack(f"<{code}", region.data.tobytes())]


def stop_of(execution):
    return execution.ending.status, execution.ending.message


def every(step, start=0, count=64):
    return [start + step * lane & 0xFFFF_FFFF for lane in range(count)]


def float_bits(number):
    return struct.unpack("<I", struct.pack("<f", number))[0]


# Global, flat and scratch


def test_a_load_adds_a_signed_offset_and_leaves_inactive_lanes():
    body = "$vgpr2_vgpr3 = GLOBAL_LOAD_DWORDX2_SADDR $sgpr0_sgpr1, $vgpr1, -4, 0"
    done = run(body, v1=every(8, 4), v3=7, active_lanes=0b101)
    assert lanes_of(done, "$vgpr3")[:4] == [101, 7, 105, 7]


@pytest.mark.parametrize(
    ("kind", "tied", "expected"),
    [
        ("UBYTE", "", 0x81),
        ("SBYTE", "", 0xFFFF_FF81),
        ("USHORT", "", 0x9281),
        ("SSHORT", "", 0xFFFF_9281),
        ("SBYTE_D16", ", $vgpr2", 0x1111_FF81),
        ("UBYTE_D16_HI", ", $vgpr2", 0x0081_2222),
        ("SHORT_D16_HI", ", $vgpr2", 0x9281_2222),
    ],
)
def test_narrow_loads(kind, tied, expected):
    body = f"$vgpr2 = GLOBAL_LOAD_{kind}_SADDR $sgpr0_sgpr1, $vgpr1, 0, 0{tied}"
    assert lanes_of(run(body, b"\x81\x92", v1=0, v2=0x1111_2222), "$vgpr2")[0] == expected


def test_with_ecc_a_half_load_does_not_keep_the_other_half():
    body = "$vgpr2 = GLOBAL_LOAD_SHORT_D16_SADDR $sgpr0_sgpr1, $vgpr1, 0, 0, $vgpr2"
    done = run(body, cpu="gfx90a", v1=0, v2=0)
    assert (lanes_of(done, "$vgpr2_lo16")[0], lanes_of(done, "$vgpr2_hi16")[0]) == (100, None)


def test_halves_are_loaded_and_stored():
    body = """
        $vgpr2_hi16 = GLOBAL_LOAD_SHORT_D16_SADDR_t16 $sgpr0_sgpr1, $vgpr1, 4, 0
        GLOBAL_STORE_SHORT_D16_HI_SADDR $vgpr1, $vgpr2, $sgpr0_sgpr1, 0, 0
        GLOBAL_STORE_SHORT_SADDR_t16 $vgpr1, $vgpr2_lo16, $sgpr0_sgpr1, 2, 0
    """
    assert buffer_after(run(body, cpu="gfx1100", v1=0, v2=9), "H")[:2] == [101, 9]


def test_the_last_lane_wins_a_store():
    body = "GLOBAL_STORE_DWORD_SADDR $vgpr1, $vgpr2, $sgpr0_sgpr1, 0, 0"
    assert buffer_after(run(body, v1=0, v2=LANES))[:2] == [63, 101]


def test_a_store_outside_the_buffer_names_the_lane():
    body = "GLOBAL_STORE_DWORD_SADDR $vgpr1, $vgpr1, $sgpr0_sgpr1, 0, 0"
    status, message = stop_of(run(body, bytes(40), v1=every(4)))
    assert status == "fault"
    assert "lane 10 stores 4 bytes" in message
    assert "offset 40" in message


def test_an_undefined_address_is_a_fault():
    status, message = stop_of(run("$vgpr2 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr9, 4, 0"))
    assert status == "fault"
    assert "the address is undefined" in message


def test_a_load_may_be_widened_up_to_its_alignment():
    body = "$sgpr4_sgpr5_sgpr6_sgpr7 = S_LOAD_DWORDX4_IMM $sgpr0_sgpr1, {}, 0"
    done = run(body.format(0), COUNTING[:12])
    assert (lanes_of(done, "$sgpr6")[0], lanes_of(done, "$sgpr7")[0]) == (102, None)
    assert stop_of(run(body.format(4), COUNTING[:12]))[0] == "fault"


def test_a_flat_address_chooses_its_memory_in_each_lane():
    body = """
        FLAT_STORE_DWORD $vgpr2_vgpr3, $vgpr1, 4, 0
        $vgpr4 = DS_READ_B32_gfx9 $vgpr2, 4, 0
        $vgpr5 = SCRATCH_LOAD_DWORD_ST 12, 0
    """
    apertures = [SHARED_APERTURE, PRIVATE_APERTURE] * 32
    done = run(body, v1=every(1, 50), v2=8, v3=apertures, active_lanes=0b11)
    assert lanes_of(done, "$vgpr4")[:2] == [50, 50]
    assert lanes_of(done, "$vgpr5")[:2] == [None, 51]


def test_scratch_offsets_of_a_descriptor_count_the_whole_wave():
    body = """
        BUFFER_STORE_DWORD_OFFEN $vgpr1, $vgpr2, $sgpr4_sgpr5_sgpr6_sgpr7, $sgpr8, 8, 0, 0
        $vgpr3 = SCRATCH_LOAD_DWORD_SVS $vgpr2, $sgpr9, 4, 0
    """
    done = run(body, v1=LANES, v2=-4 % 2**32, s4=0, s5=0, s6=0, s7=1 << 23, s8=16 * 64, s9=20)
    assert lanes_of(done, "$vgpr3") == list(LANES)


# Buffers


@pytest.mark.parametrize(("cpu", "flags"), [("gfx900", 0), ("gfx1100", RAW_GFX10)])
def test_each_dword_past_a_descriptors_end_reads_zero(cpu, flags):
    body = f"$vgpr2_vgpr3 = BUFFER_LOAD_DWORDX2_OFFEN $vgpr1, {RESOURCE}, 0, 4, 0, 0"
    offsets = [0, 4, 8, 1 << 31, 2**32 - 4] + [0] * (59 if flags == 0 else 27)
    done = run(body, cpu=cpu, v1=offsets, s2=12, s3=flags)
    assert lanes_of(done, "$vgpr2")[:5] == [101, 102, 0, 0, 100]
    assert lanes_of(done, "$vgpr3")[:5] == [102, 0, 0, 0, 101]


@pytest.mark.parametrize(("cpu", "flags"), [("gfx900", 0), ("gfx1100", RAW_GFX10)])
def test_the_scalar_offset_counts_in_a_raw_buffers_range(cpu, flags):
    body = f"$vgpr2 = BUFFER_LOAD_DWORD_OFFEN $vgpr1, {RESOURCE}, 8, 0, 0, 0"
    offsets = [0, 4] + [0] * (62 if flags == 0 else 30)
    assert lanes_of(run(body, cpu=cpu, v1=offsets, s2=12, s3=flags), "$vgpr2")[:2] == [102, 0]


def test_a_store_past_a_descriptors_end_writes_nothing():
    body = f"BUFFER_STORE_DWORDX2_OFFEN_exact $vgpr2_vgpr3, $vgpr1, {RESOURCE}, 0, 0, 0, 0"
    done = run(body, v1=every(8), v2=1, v3=2, s2=12, s3=0)
    assert buffer_after(done)[:5] == [1, 2, 1, 103, 104]


def test_a_descriptor_that_reaches_past_its_buffer_faults():
    body = f"$vgpr2 = BUFFER_LOAD_DWORD_OFFSET {RESOURCE}, 0, 512, 0, 0"
    assert stop_of(run(body, s2=1024, s3=0))[0] == "fault"


def test_an_index_counts_records():
    body = f"""
        $sgpr1 = S_OR_B32 $sgpr1, {16 << 16}, implicit-def $scc
        $vgpr4 = BUFFER_LOAD_DWORD_BOTHEN $vgpr2_vgpr3, {RESOURCE}, 4, 0, 0, 0
    """
    assert lanes_of(run(body, v2=LANES, v3=8, s2=2, s3=0), "$vgpr4")[:3] == [103, 107, 0]


def test_a_swizzled_buffer_interleaves_its_records():
    body = f"""
        $sgpr1 = S_OR_B32 $sgpr1, {1 << 31 | 8 << 16}, implicit-def $scc
        $vgpr2_vgpr3 = BUFFER_LOAD_DWORDX2_IDXEN $vgpr1, {RESOURCE}, 0, 0, 0, 0
    """
    done = run(body, v1=LANES, s2=9, s3=0)
    assert lanes_of(done, "$vgpr3")[:10] == [*range(108, 116), 124, 0]


def test_a_format_is_not_modelled():
    body = f"$vgpr2 = BUFFER_LOAD_FORMAT_X_OFFSET {RESOURCE}, 0, 0, 0, 0"
    assert stop_of(run(body, s2=4, s3=0))[0] == "unsupported"


def test_scalar_loads_ignore_exec():
    body = f"""
        $exec = S_MOV_B64 0
        $sgpr4 = S_LOAD_DWORD_SGPR_IMM $sgpr0_sgpr1, $sgpr9, 4, 0
        $sgpr6_sgpr7 = S_BUFFER_LOAD_DWORDX2_IMM {RESOURCE}, 4, 0
    """
    done = run(body, s2=8, s3=0, s9=8)
    assert [lanes_of(done, f"$sgpr{number}")[0] for number in (4, 6, 7)] == [103, 101, 0]


# LDS

FILL_LDS = """
$m0 = S_MOV_B32 0
GLOBAL_LOAD_LDS_DWORD_SADDR $sgpr0_sgpr1, $vgpr9, 0, 0
GLOBAL_LOAD_LDS_DWORD_SADDR $sgpr0_sgpr1, $vgpr9, 256, 0
"""


def run_with_lds(body, data=COUNTING, **registers):
    """LDS starts with a copy of the buffer."""
    return run(FILL_LDS + dedent(body), data, cpu="gfx950", v9=every(4), **registers)


def test_pairs_count_their_offsets_in_elements():
    body = """
        $vgpr2_vgpr3 = DS_READ2ST64_B32_gfx9 $vgpr9, 1, 0, 0
        DS_WRITE2_B32_gfx9 $vgpr1, $vgpr2, $vgpr3, 3, 2, 0
        $vgpr4_vgpr5 = DS_READ_B64_gfx9 $vgpr1, 8, 0
    """
    done = run_with_lds(body, v1=every(8))
    assert (lanes_of(done, "$vgpr4"), lanes_of(done, "$vgpr5")) == (every(1, 100), every(1, 164))


def test_an_lds_address_wraps_and_is_then_checked():
    body = "$vgpr2 = DS_READ_B32_gfx9 $vgpr1, 16, 0"
    assert lanes_of(run_with_lds(body, v1=2**32 - 8), "$vgpr2")[0] == 102
    status, message = stop_of(run_with_lds(body, v1=every(16)))
    assert status == "fault"
    assert "lane 63 loads 4 bytes at 0x400" in message


def test_a_load_to_lds_writes_zero_past_the_descriptors_end():
    body = f"""
        $m0 = S_MOV_B32 16
        BUFFER_LOAD_DWORD_LDS_OFFEN $vgpr9, {RESOURCE}, 0, 0, 0, 0
        $vgpr2 = DS_READ_ADDTID_B32 0, 0
    """
    assert lanes_of(run_with_lds(body, s2=8, s3=0), "$vgpr2")[:3] == [100, 101, 0]


@pytest.mark.parametrize(("width", "code"), [(16, "H"), (8, "B")])
def test_a_transposing_read_gives_each_lane_a_column(width, code):
    numbers = [index % 251 for index in range(4096 // width)]
    data, rows = struct.pack(f"<{len(numbers)}{code}", *numbers), 64 // width
    done = run_with_lds(f"$vgpr2_vgpr3 = DS_READ_B64_TR_B{width} $vgpr1, 0, 0", data, v1=every(8))
    for lane, found in enumerate(lanes_of(done, "$vgpr2_vgpr3")):
        column = numbers[lane // 16 * 16 * rows + lane % 16 :: 16][:rows]
        assert found.to_bytes(8, "little") == struct.pack(f"<{rows}{code}", *column)


def test_append_counts_the_active_lanes():
    body = """
        $exec = S_MOV_B64 14
        $vgpr2 = DS_APPEND 4, 0
        $vgpr3 = DS_CONSUME 4, 0
    """
    done = run_with_lds(body)
    assert (lanes_of(done, "$vgpr2")[1:4], lanes_of(done, "$vgpr3")[1:4]) == ([101] * 3, [104] * 3)


# Atomics


@pytest.mark.parametrize(
    ("name", "update"),
    [
        ("ADD", lambda old, data: (old + data) % 2**32),
        ("SUB", lambda old, data: (old - data) % 2**32),
        ("SWAP", lambda old, data: data),
        ("XOR", lambda old, data: old ^ data),
        ("UMAX", max),
        ("SMIN", lambda *both: min(both, key=lambda number: number ^ 1 << 31)),
        ("INC", lambda old, data: 0 if old >= data else old + 1),
        ("DEC", lambda old, data: data if old == 0 or old > data else old - 1),
    ],
)
def test_lanes_take_turns_at_an_atomic(name, update):
    data, cells, found = every(0x0765_4321, 0), [100, 101, 102], []
    for lane in LANES:
        found.append(cells[lane % 3])
        cells[lane % 3] = update(cells[lane % 3], data[lane])
    body = f"$vgpr3 = GLOBAL_ATOMIC_{name}_SADDR_RTN $vgpr1, $vgpr2, $sgpr0_sgpr1, 0, 1"
    done = run(body, v1=[lane % 3 * 4 for lane in LANES], v2=data)
    assert (lanes_of(done, "$vgpr3"), buffer_after(done)[:3]) == (found, cells)


@pytest.mark.parametrize(
    ("name", "code", "data", "expected"),
    [
        ("ADD_F32", "f", float_bits(0.5), [32.0, 0.0]),
        ("PK_ADD_F16", "e", 0x4000_3C00, [64.0, 128.0]),
        ("PK_ADD_BF16", "H", 0x4000_3F80, [0x4280, 0x4300]),
    ],
)
def test_float_atomics(name, code, data, expected):
    body = f"GLOBAL_ATOMIC_{name}_SADDR $vgpr1, $vgpr2, $sgpr0_sgpr1, 0, 0"
    assert buffer_after(run(body, bytes(8), cpu="gfx942", v1=0, v2=data), code)[:2] == expected


def test_a_wide_compare_and_swap_has_the_new_value_first():
    body = "GLOBAL_ATOMIC_CMPSWAP_X2_SADDR $vgpr1, $vgpr2_vgpr3_vgpr4_vgpr5, $sgpr0_sgpr1, 0, 0"
    done = run(body, v1=every(8), v2=1, v3=2, v4=102, v5=103)
    assert buffer_after(done)[:6] == [100, 101, 1, 2, 104, 105]


@pytest.mark.parametrize(
    ("cpu", "swap"),
    [
        ("gfx900", "DS_CMPST_RTN_B32_gfx9 $vgpr1, $vgpr2, $vgpr3"),
        ("gfx1100", "DS_CMPSTORE_RTN_B32_gfx9 $vgpr1, $vgpr3, $vgpr2"),
    ],
)
def test_the_order_of_an_lds_compare_and_swap(cpu, swap):
    body = f"DS_WRITE_B32_gfx9 $vgpr1, $vgpr2, 0, 0\n$vgpr4 = {swap}, 0, 0"
    assert lanes_of(run(body, cpu=cpu, v1=0, v2=5, v3=6), "$vgpr4")[:3] == [5, 6, 6]


def test_an_atomic_past_a_descriptors_end_gives_zero():
    body = f"$vgpr2 = BUFFER_ATOMIC_ADD_OFFEN_RTN $vgpr2, $vgpr1, {RESOURCE}, 0, 0, 1"
    done = run(body, v1=every(4), v2=5, s2=4, s3=0)
    assert (lanes_of(done, "$vgpr2")[:2], buffer_after(done)[:2]) == ([100, 0], [105, 101])


def test_an_atomic_on_undefined_memory_stays_undefined():
    done = run("$vgpr2 = DS_ADD_RTN_U32_gfx9 $vgpr1, $vgpr1, 0, 0", v1=0)
    assert lanes_of(done, "$vgpr2") == [None] * 64


# Spills


@pytest.mark.parametrize(("kind", "expected"), [("V32", [0, 9]), ("WWM_V32", [0, 1])])
def test_a_vector_spill_moves_the_active_lanes_or_the_whole_wave(kind, expected):
    body = f"""
        SI_SPILL_{kind}_SAVE $vgpr1, %stack.0, $sgpr32, 0
        $vgpr2 = SI_SPILL_{kind}_RESTORE %stack.0, $sgpr32, 0
    """
    header = "stack:\n  - { id: 0, type: spill-slot, size: 4, alignment: 4 }\n"
    done = run(body, header=header, v1=LANES, v2=9, active_lanes=1)
    assert lanes_of(done, "$vgpr2")[:2] == expected


def test_a_scalar_spill_ignores_exec():
    body = """
        $exec = S_MOV_B64 0
        SI_SPILL_S64_SAVE $sgpr4_sgpr5, %stack.0
        $sgpr6_sgpr7 = SI_SPILL_S64_RESTORE %stack.0
    """
    header = "stack:\n  - { id: 0, type: spill-slot, size: 8, stack-id: sgpr-spill }\n"
    assert lanes_of(run(body, header=header, s4=1, s5=2), "$sgpr6_sgpr7")[0] == 2 << 32 | 1


# Generic code

GENERIC_INPUTS = """
%0:_(p1) = COPY $sgpr0_sgpr1
%1:_(s32) = COPY $vgpr1
%2:_(s32) = COPY $vgpr2
%3:_(s32) = COPY $vgpr3
%4:_(s16) = G_CONSTANT i16 0
%5:_(s32) = G_CONSTANT i32 8
%6:_(s32) = G_CONSTANT i32 0
%7:_(p8) = G_INTRINSIC intrinsic(@llvm.amdgcn.make.buffer.rsrc), %0, %4, %5, %6
"""
CALL = "G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn."


@pytest.mark.parametrize(
    ("access", "found", "left"),
    [
        (f"{CALL}raw.ptr.buffer.load), %7, %1, %6, 0", [100, 101, 0], [100, 101]),
        (f"{CALL}s.buffer.load), %7, %1, 0", [100, 101, 0], [100, 101]),
        ("G_AMDGPU_BUFFER_LOAD_UBYTE %7, %6, %1, %6, 4, 0, 0", [101, 0, 0], [100, 101]),
        (f"{CALL}raw.ptr.buffer.atomic.cmpswap), %2, %3, %7, %1, %6, 0", [100, 101, 0], [100, 5]),
        ("G_AMDGPU_BUFFER_ATOMIC_ADD %2, %7, %6, %1, %6, 0, 0, 0", [100, 101, 0], [105, 106]),
        (f"{CALL}global.atomic.csub), %0, %2", [100, 95, 90], [0, 101]),
    ],
)
def test_generic_accesses(access, found, left):
    body = f"{GENERIC_INPUTS}%8:_(s32) = {access}\n$vgpr4 = COPY %8"
    done = run(body, v1=every(4), v2=5, v3=101)
    assert (lanes_of(done, "$vgpr4")[:3], buffer_after(done)[:2]) == (found, left)
