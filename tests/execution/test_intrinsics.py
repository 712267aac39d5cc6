"""AMDGPU's intrinsics and its own generic opcodes."""

import struct

import pytest

from running import execute, lanes_of


def run(*lines, **settings):
    body = ["%lane:_(s32) = COPY $vgpr0", *lines, "S_ENDPGM 0"]
    source = "\n".join(["bb.0:", *(f"  {line}" for line in body)])
    return execute(source, registers={"$vgpr0": range(64)}, **settings)


def call(name):
    return f"G_INTRINSIC intrinsic(@llvm.amdgcn.{name}),"


def single(number):
    return struct.unpack("<I", struct.pack("<f", number))[0]


@pytest.mark.parametrize(
    ("operation", "inputs", "result", "wanted"),
    [
        (call("mul.u24"), (0x1FF_FFFF, 0xFF_FFFF), "s64", 0xFF_FFFF**2),
        (call("mul.i24"), (0xFF_FFFF, 3), "s32", 2**32 - 3),
        (call("ubfe"), (0xABCD, 4, 8), "s32", 0xBC),
        (call("rcp"), (single(4),), "s32", single(0.25)),
        (call("frexp.exp"), (single(8),), "s32", 4),
        (call("class"), (single(-1), 8), "s1", 1),
        (call("cvt.pkrtz"), (single(1), single(2)), "<2 x s16>", 0x4000_3C00),
        ("G_AMDGPU_SMED3", (-5, 9, 2), "s32", 2),
        ("G_AMDGPU_CLAMP", (single(1.5),), "s32", single(1)),
        ("G_AMDGPU_CLAMP", (0x7FC0_0000,), "s32", 0),
        ("G_AMDGPU_FFBH_U32", (0,), "s32", 2**32 - 1),
        ("G_AMDGPU_FFBL_B32", (8,), "s32", 3),
        ("G_AMDGPU_CVT_F32_UBYTE1", (0x0700,), "s32", single(7)),
    ],
)
def test_what_each_lane_computes(operation, inputs, result, wanted):
    constants = [f"%in{n}:_(s32) = G_CONSTANT i32 {each}" for n, each in enumerate(inputs)]
    names = ", ".join(f"%in{n}" for n in range(len(inputs)))
    execution = run(*constants, f"%r:_({result}) = {operation} {names}")
    assert lanes_of(execution, "%r")[0] == wanted


def test_a_ballot_has_only_active_lanes():
    execution = run(
        "%odd:_(s1) = G_TRUNC %lane",
        "%two:_(s32) = G_CONSTANT i32 2",
        "$exec = S_MOV_B64 15",
        f"%ballot:_(s64) = {call('ballot')} %odd",
        f"%greater:_(s64) = {call('icmp')} %lane, %two, 35",
    )
    assert lanes_of(execution, "%ballot")[0] == 0b1010
    assert lanes_of(execution, "%greater")[0] == 0b1100


def test_moves_between_lanes_take_any_width():
    execution = run(
        "%pair:_(s64) = G_MERGE_VALUES %lane, %lane",
        "%five:_(s32) = G_CONSTANT i32 5",
        "%old:_(s64) = G_CONSTANT i64 99",
        f"%read:_(s64) = {call('readlane')} %pair, %five",
        f"%shifted:_(s64) = {call('update.dpp')} %old, %pair, 273, 15, 15, 0",
    )
    assert lanes_of(execution, "%read")[0] == 5 << 32 | 5
    assert lanes_of(execution, "%shifted")[:3] == [99, 0, 1 << 32 | 1]


def test_a_cast_keeps_null_and_can_be_undone():
    execution = run(
        "%one:_(s32) = G_CONSTANT i32 1",
        "%offset:_(s32) = G_SUB %lane, %one",
        "%local:_(p3) = G_INTTOPTR %offset",
        "%flat:_(p0) = G_ADDRSPACE_CAST %local",
        "%back:_(p3) = G_ADDRSPACE_CAST %flat",
        f"%shared:_(s1) = {call('is.shared')} %flat",
    )
    assert lanes_of(execution, "%flat")[0] == 0
    assert lanes_of(execution, "%back")[:3] == [2**32 - 1, 0, 1]
    assert lanes_of(execution, "%shared")[:3] == [0, 1, 1]
