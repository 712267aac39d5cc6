"""Generic opcodes, against plain Python."""

import math
import struct

import pytest

from running import execute, lanes_of


def run(*lines, **settings):
    return execute(
        "\n".join(["bb.0:", *(f"  {line}" for line in lines), "  S_ENDPGM 0"]), **settings
    )


def constant(name, width, number, bank="_"):
    return f"%{name}:{bank}(s{width}) = G_CONSTANT i{width} {number}"


def computed(opcode, width, *numbers, result=None):
    inputs = [constant(f"in{n}", width, number) for n, number in enumerate(numbers)]
    names = ", ".join(f"%in{n}" for n in range(len(numbers)))
    return lanes_of(run(*inputs, f"%r:_(s{result or width}) = {opcode} {names}"), "%r")[0]


def single(number):
    return struct.unpack("<I", struct.pack("<f", number))[0]


@pytest.mark.parametrize("width", [7, 16, 32, 48, 64, 65, 128])
def test_integers_of_any_width(width):
    top, half = 2**width, 2 ** (width - 1)
    cases = [
        ("G_ADD", (-3, 5), 2),
        ("G_SUB", (3, 5), -2),
        ("G_MUL", (-3, 5), -15),
        ("G_SDIV", (-7, 2), -3),
        ("G_SREM", (-7, 2), -1),
        ("G_UDIV", (-1, 2), half - 1),
        ("G_UMULH", (-1, -1), -2),
        ("G_SMULH", (-1, 5), -1),
        ("G_SHL", (-1, width - 1), half),
        ("G_LSHR", (-1, width - 2), 3),
        ("G_ASHR", (-8, 2), -2),
        ("G_SMIN", (-8, 2), -8),
        ("G_UMIN", (-8, 2), 2),
        ("G_SADDSAT", (half - 1, 1), half - 1),
        ("G_SSUBSAT", (-half, 1), -half),
        ("G_USUBSAT", (1, 2), 0),
        ("G_SSHLSAT", (-3, width - 1), -half),
        ("G_ABS", (-5,), 5),
        ("G_CTLZ", (1,), width - 1),
        ("G_CTTZ", (0,), width),
        ("G_CTPOP", (-2,), width - 1),
        ("G_BITREVERSE", (1,), half),
        ("G_ROTR", (3, 1), half + 1),
        ("G_FSHL", (1, -1, width + 2), 7),
        ("G_SBFX", (0b10100, 2, 3), -3),
        ("G_SCMP", (-1, 1), -1),
    ]
    found = [(opcode, computed(opcode, width, *inputs)) for opcode, inputs, _ in cases]
    assert found == [(opcode, wanted % top) for opcode, _, wanted in cases]


@pytest.mark.parametrize(
    ("opcode", "inputs"),
    [
        ("G_SHL", (1, 32)),
        ("G_UDIV", (1, 0)),
        ("G_SDIV", (-(2**31), -1)),
        ("G_CTLZ_ZERO_UNDEF", (0,)),
        ("G_FPTOUI", (single(-1),)),
        ("G_FPTOSI", (single(2**31),)),
        ("G_FPTOSI", (single(math.nan),)),
    ],
)
def test_poison_is_undefined(opcode, inputs):
    assert computed(opcode, 32, *inputs) is None


def test_undefined_high_bits_matter_only_where_they_are_used():
    execution = run(
        constant("short", 16, 0),
        constant("stop", 32, 0x10000),
        constant("sixteen", 32, 16),
        "%wide:_(s32) = G_ANYEXT %short",
        "%marked:_(s32) = G_OR %wide, %stop",
        "%count:_(s32) = G_CTTZ %marked",
        "%shifted:_(s32) = G_SHL %marked, %sixteen",
        "%ones:_(s32) = G_CTPOP %marked",
    )
    found = [lanes_of(execution, name)[0] for name in ("%wide", "%count", "%shifted", "%ones")]
    assert found == [None, 16, 0, None]


@pytest.mark.parametrize(
    ("opcode", "a", "b", "wanted"),
    [
        ("G_UADDE", -1, 0, [0, 1]),
        ("G_SADDE", -1, 0, [0, 0]),
        ("G_USUBE", 5, 5, [255, 1]),
        ("G_SSUBE", -128, 0, [127, 1]),
    ],
)
def test_carries(opcode, a, b, wanted):
    execution = run(
        constant("a", 8, a),
        constant("b", 8, b),
        constant("c", 1, "true"),
        f"%r:_(s8), %out:_(s1) = {opcode} %a, %b, %c",
    )
    assert [lanes_of(execution, name)[0] for name in ("%r", "%out")] == wanted


def test_floats():
    assert computed("G_FDIV", 32, single(1), single(3)) == single(1 / 3)
    assert computed("G_FMINIMUM", 32, single(0.0), single(-0.0)) == single(-0.0)
    assert computed("G_FCOPYSIGN", 32, single(2), single(-1)) == single(-2)
    assert computed("G_INTRINSIC_ROUND", 32, single(-2.5)) == single(-3)
    assert computed("G_FPTOSI_SAT", 32, single(1e9), result=7) == 63
    assert computed("G_FPTOUI", 32, single(2.0**100), result=128) == 2**100
    assert computed("G_FCMP floatpred(ult),", 32, single(math.nan), 0, result=1) == 1
    assert computed("G_FCMP floatpred(one),", 32, single(math.nan), 0, result=1) == 0


def test_an_integer_is_rounded_to_a_float_once():
    just_over_a_tie = 2**60 + 2**36 + 1
    assert computed("G_UITOFP", 64, just_over_a_tie, result=32) == single(2**60 + 2**37)


@pytest.mark.parametrize(
    ("width", "literal", "bits"),
    [
        (32, "float 0x3FC99999A0000000", single(0.2)),
        (32, "float 0x7FF4000000000000", 0x7FA00000),
        (32, "float -qnan", 0xFFC00000),
        (32, "float +inf", 0x7F800000),
        (16, "half 0xH4800", 0x4800),
        (16, "bfloat 1.000000e+00", 0x3F80),
        (64, "double -2.000000e+00", 0xC << 60),
    ],
)
def test_float_constants(width, literal, bits):
    assert lanes_of(run(f"%r:_(s{width}) = G_FCONSTANT {literal}"), "%r")[0] == bits


def test_elements_that_straddle_words():
    execution = run(
        *(constant(name, 24, n) for name, n in zip("abc", (0x111111, 0x222222, 0xF33333))),
        "%v:_(<3 x s24>) = G_BUILD_VECTOR %a, %b, %c",
        "%doubled:_(<3 x s24>) = G_ADD %v, %v",
        "%s:_(<2 x s24>) = G_SHUFFLE_VECTOR %v, %doubled, shufflemask(5, 1)",
        "%index:_(s32) = COPY $vgpr0",
        "%e:_(s24) = G_EXTRACT_VECTOR_ELT %v, %index",
        "%i:_(<2 x s24>) = G_INSERT_VECTOR_ELT %s, %a, %index",
        "%max:_(s24) = G_VECREDUCE_SMAX %v",
        registers={"$vgpr0": range(64)},
    )
    assert lanes_of(execution, "%s")[0] == 0x222222_E66666
    assert lanes_of(execution, "%e")[:4] == [0x111111, 0x222222, 0xF33333, None]
    assert lanes_of(execution, "%i")[:3] == [0x222222_111111, 0x111111_E66666, None]
    assert lanes_of(execution, "%max")[0] == 0x222222


def test_a_compare_clears_inactive_lanes_and_logic_does_not():
    execution = run(
        "$exec = S_MOV_B64 6",
        constant("a", 32, 1, "vgpr"),
        constant("true", 1, "true", "vcc"),
        "%same:vcc(s1) = G_ICMP intpred(eq), %a, %a",
        "%not:vcc(s1) = G_XOR %same, %true",
    )
    assert lanes_of(execution, "%same")[0] == 6
    assert lanes_of(execution, "%not")[0] == 2**64 - 1 - 6


PRIVATE = ("%p:_(p5) = G_CONSTANT i32 16", "%q:_(p5) = G_CONSTANT i32 64")


def test_an_access_has_the_size_of_its_memory_operand():
    execution = run(
        *PRIVATE,
        constant("a", 32, 0x1234_8056),
        "G_STORE %a, %p :: (store (s16), addrspace 5)",
        "%signed:_(s32) = G_SEXTLOAD %p :: (load (s16), addrspace 5)",
        "%any:_(s32) = G_LOAD %p :: (load (s8), addrspace 5)",
        "%pair:_(<2 x s16>) = G_ZEXTLOAD %p :: (load (<2 x s8>), addrspace 5)",
        "%whole:_(s32) = G_LOAD %p :: (load (s32), addrspace 5)",
    )
    found = [lanes_of(execution, name)[0] for name in ("%signed", "%any", "%pair", "%whole")]
    assert found == [0xFFFF_8056, None, 0x0080_0056, None]


def test_a_copy_whose_size_differs_by_lane():
    execution = run(
        *PRIVATE,
        constant("zero", 32, 0),
        constant("byte", 8, 7),
        constant("four", 32, 4),
        "%size:_(s32) = COPY $vgpr0",
        "G_STORE %zero, %q :: (store (s32), addrspace 5)",
        "G_MEMSET %p, %byte, %four, 0 :: (store (s8), addrspace 5)",
        "G_MEMCPY %q, %p, %size, 0 :: (store (s8), addrspace 5), (load (s8), addrspace 5)",
        "%r:_(s32) = G_LOAD %q :: (load (s32), addrspace 5)",
        registers={"$vgpr0": [lane % 4 for lane in range(64)]},
    )
    assert lanes_of(execution, "%r")[:4] == [0, 7, 0x707, 0x70707]


def test_atomics():
    access = ":: (load store monotonic (s32), addrspace 5)"
    execution = run(
        *PRIVATE,
        constant("five", 32, 5),
        "%x:_(s32) = COPY $vgpr0",
        "G_STORE %x, %p :: (store (s32), addrspace 5)",
        f"%old:_(s32) = G_ATOMICRMW_ADD %p, %five {access}",
        f"%sum:_(s32), %ok:_(s1) = G_ATOMIC_CMPXCHG_WITH_SUCCESS %p, %five, %x {access}",
        "%last:_(s32) = G_LOAD %p :: (load (s32), addrspace 5)",
        registers={"$vgpr0": range(64)},
    )
    found = [lanes_of(execution, name)[:2] for name in ("%old", "%sum", "%ok", "%last")]
    assert found == [[0, 1], [5, 6], [1, 0], [0, 6]]


def test_lanes_join_at_the_top_of_the_block_each_with_its_own_phi_input():
    execution = execute(
        """
        bb.0:
          successors: %bb.1, %bb.2
          %a:sgpr(s32) = G_CONSTANT i32 1
          %odd:sreg_64 = S_MOV_B64 2
          %saved:sreg_64(s64) = SI_IF %odd, %bb.2, implicit-def $exec, implicit-def $scc, implicit $exec
          G_BR %bb.1
        bb.1:
          successors: %bb.2
          %b:sgpr(s32) = G_CONSTANT i32 2
        bb.2:
          %phi:sgpr(s32) = G_PHI %a, %bb.0, %b, %bb.1
          %r:vgpr(s32) = COPY %phi
          %mask:sgpr(s64) = COPY %saved
          G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.end.cf), %mask
          S_ENDPGM 0
        """
    )
    assert lanes_of(execution, "%r")[:3] == [1, 2, 1]


@pytest.mark.parametrize(
    "line",
    [
        "%r:_(s64) = G_MERGE_VALUES %a, %a, %a",
        "%r:_(s16) = G_EXTRACT %a, 24",
        "%r:_(s32) = G_SEXT_INREG %a, 0",
        "%r:_(s32) = G_LOAD %a :: (load (s32))",
        "%r:_(s32) = G_LOAD %p",
        "%r:_(s128) = G_FPEXT %a",
        "%r:_(s1) = G_ICMP floatpred(oeq), %a, %a",
    ],
)
def test_what_makes_no_sense_is_refused(line):
    assert run(*PRIVATE, constant("a", 32, 1), line).ending.status == "unsupported"
