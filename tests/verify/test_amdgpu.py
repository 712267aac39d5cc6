"""AMDGPU's instruction rules. In a case, «…» marks the operand that is reported."""

import pytest

from support import check_diagnostics, check_fix, run_llc, wrap

EXEC = "implicit $exec"
MODE = f"implicit $mode, {EXEC}"
RSRC = "$sgpr0_sgpr1_sgpr2_sgpr3_sgpr4_sgpr5_sgpr6_sgpr7"
LOAD = f"{EXEC} :: (load (s32))"
FLAT = f"{EXEC}, implicit $flat_scr"
M0 = f"implicit $m0, {EXEC}"

# A CPU, an instruction that it refuses, the message, and a replacement for the marked text or
# another CPU that makes it sound.
ERRORS = [
    ("gfx90a", f"$vgpr0 = V_AND_B32_e64 «100», $vgpr1, {EXEC}",
     "cannot hold a literal on gfx90a", "64"),
    ("gfx900", f"$vgpr0 = V_AND_B32_e64 «65», $vgpr1, {EXEC}", "cannot hold a literal", "gfx1030"),
    ("gfx700", f"$vgpr0 = V_AND_B32_e64 «1042479491», $vgpr1, {EXEC}", "a literal", "gfx803"),
    ("gfx90a", "$sgpr0 = S_MOVK_I32 «40000»", "from -32768 to 32767", "-25536"),
    ("gfx90a", "S_CMPK_EQ_U32 $sgpr0, «-1», implicit-def $scc", "from 0 to 65535", "65535"),
    ("gfx90a", "$sgpr0 = V_READLANE_B32 $vgpr0, «65»", "or an inline constant", "64"),
    ("gfx90a", f"$vgpr0 = V_MOV_B32_e32 «float 1.0», {EXEC}", "write its bits", "1065353216"),
    ("gfx90a", "S_NOP «&x»", "must be a plain number", "0"),
    ("gfx1100", "S_DELAY_ALU «.id0_NONE_skip_NEXT»", "expected `.id0_",
     ".id0_VALU_DEP_1_skip_SKIP_2_id1_SALU_CYCLE_1"),
    ("gfx1100", "S_NOP «.id0_NONE»", "only `S_DELAY_ALU`", "0"),
    ("gfx90a", f"$vgpr0 = IMAGE_LOAD_V1_V1_gfx90a «$vgpr1», {RSRC}, 1, 0, 0, 0, 0, 0, 0, {LOAD}",
     "even register", "$vgpr2"),
    ("gfx908", f"$agpr0 = V_ACCVGPR_WRITE_B32_e64 «$sgpr0», {EXEC}", "through a VGPR", "gfx90a"),
    ("gfx700", f"$vgpr0 = «V_MOV_B32_sdwa» 0, $vgpr1, 0, 6, 0, 6, {EXEC}", "no SDWA", "gfx803"),
    ("gfx803", f"$vgpr0 = V_MOV_B32_sdwa 0, «$sgpr1», 0, 6, 0, 6, {EXEC}", "a VGPR", "gfx900"),
    ("gfx900", f"$vgpr0 = V_MOV_B32_sdwa 0, $vgpr1, 0, «7», 0, 6, {EXEC}", "`dst_sel` must", "6"),
    ("gfx900", f"$vgpr0 = V_MOV_B32_sdwa 0, $vgpr1, 0, 5, «2», 6, {EXEC}", "(tied-def 0)", "1"),
    ("gfx900", f"$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, «256», 15, 15, 0, {EXEC}",
     "no lane pattern", "257"),
    ("gfx1030", f"$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, «322», 15, 15, 0, {EXEC}",
     "row_bcast", "gfx900"),
    ("gfx90a",
     f"$vgpr0_vgpr1 = V_CEIL_F64_dpp $vgpr0_vgpr1, 0, $vgpr2_vgpr3, «1», 15, 15, 0, {MODE}",
     "only 336 to 351", "337"),
    ("gfx803", f"$vgpr0 = FLAT_LOAD_DWORD $vgpr0_vgpr1, «4», 0, {FLAT}", "no offsets", "gfx900"),
    ("gfx1250", f"$vgpr0 = FLAT_LOAD_DWORD $vgpr0_vgpr1, 0, «2048», {FLAT}", "scales", "1"),
    ("gfx1200", f"$vgpr0 = DS_READ_B32_gfx9 $vgpr0, 0, «1», {EXEC}", "data share", "gfx1100"),
    ("gfx803", "S_STORE_DWORD_SGPR $sgpr0, $sgpr2_sgpr3, «$sgpr4», 0", "must be `$m0`", "$m0"),
    ("gfx900", f"$vgpr0 = «V_MOVRELS_B32_e32» $vgpr1, {M0}", "must name the tuple", None),
    ("gfx900", f"$vgpr0 = V_MOVRELS_B32_e32 «$vgpr2», {M0}, implicit $vgpr0_vgpr1",
     "a part of the tuple", "$vgpr1"),
    ("gfx900",
     f"$vgpr0, $vcc = V_DIV_SCALE_F32_e64 0, «$vgpr0», 0, $vgpr1, 0, $vgpr2, 0, 0, {MODE}",
     "the same register as `src1` or `src2`", "$vgpr2"),
    ("gfx1030",
     f"$vgpr0 = IMAGE_LOAD_V1_V1_gfx10 $vgpr0, {RSRC}, 1, «8», 0, 0, 0, 0, 0, 0, 0, {LOAD}",
     "from 0 to 7", "0"),
    ("gfx900", f"$vgpr0 = «IMAGE_LOAD_V1_V1» $vgpr0, {RSRC}, 1, 0, 0, 0, 0, 0, 0, 0, {EXEC}",
     "needs a memory operand", None),
]  # fmt: skip


def flags(cpu):
    return f"-mtriple=amdgcn-amd-amdhsa -mcpu={cpu}"


def check(cpu, line, mark=None, llc=None):
    """With `llc`, it must agree."""
    plain = line.replace("«", "").replace("»", "")
    source = f"bb.0:\n  {plain}\n"
    if llc:
        refused = run_llc(llc, wrap(source, flags=flags(cpu), header=""), flags=flags(cpu))
        assert bool(refused.returncode) == str(mark).startswith("error"), refused.stderr
        return
    if mark:
        start, end = line.index("«"), line.index("»")
        source += f" ;{' ' * start}{'^' * (end - start - 1)} {mark}\n"
    check_diagnostics(source, flags=flags(cpu), header="")


def check_both(cpu, line, words, cure, llc=None):
    check(cpu, line, f"error: {words}", llc)
    if cure and cure.startswith("gfx"):
        check(cure, line, llc=llc)
    elif cure:
        check(cpu, line[: line.index("«")] + cure + line[line.index("»") :], llc=llc)


@pytest.mark.parametrize("case", ERRORS, ids=lambda case: case[2])
def test_an_error_and_its_nearest_sound_case(case):
    check_both(*case)


@pytest.mark.parametrize("case", ERRORS, ids=lambda case: case[2])
def test_llc_agrees(case, llc):
    check_both(*case, llc)


def test_the_constant_bus_names_its_users():
    check_diagnostics("""
        bb.0:
          liveins: $sgpr0, $sgpr1
          $vgpr0 = V_AND_B32_e64 $sgpr0, $sgpr1, implicit $exec
          ;                              ^^^^^^ error[constant-bus]: can read only 1 SGPR
          ;                      ^^^^^^ note: `src0` (`$sgpr0`) uses the constant bus
    """)


def test_an_implicit_read_uses_the_bus():
    check_diagnostics("""
        bb.0:
          liveins: $vgpr0, $vcc
          $vgpr0 = V_CNDMASK_B32_e32 100, $vgpr0, implicit $vcc, implicit $exec
          ;                          ^^^ error[constant-bus]: the literal `100`
          ;                                       ^^^^^^^^^^^^^ note: the implicit `$vcc`
    """)


@pytest.mark.parametrize(
    ("cpu", "line"),
    [
        ("gfx1030", f"$vgpr0 = V_AND_B32_e64 $sgpr0, $sgpr1, {EXEC}"),
        ("gfx1030", f"$vgpr0 = V_AND_B32_e64 100, 100, {EXEC}"),
        ("gfx90a", f"$vgpr0 = V_AND_B32_e64 $sgpr0, $sgpr0, {EXEC}"),
        ("gfx90a", f"$vgpr0 = V_AND_B32_e64 $sgpr0, 4294967295, {EXEC}"),
        ("gfx90a", "$vgpr0 = V_WRITELANE_B32 $sgpr0, $m0, $vgpr0"),
        ("gfx90a", "$sgpr0 = COPY $vgpr0"),
        ("gfx90a", f"$vgpr0 = V_SQRT_F32_e64 3, $vgpr1, -1, 3, {MODE}"),
    ],
)
def test_sound(cpu, line):
    check(cpu, line)


def test_wave32_reads_only_half_of_an_implicit_vcc():
    source = """
        bb.0:
          $vgpr0 = V_ADD3_U32_e64 $sgpr0, $vcc_hi, 0, implicit $exec, implicit $vcc
    """
    check_diagnostics(source, flags=flags("gfx1030") + " -mattr=+wavefrontsize64", header="")
    marks = """\
          ;                               ^^^^^^^ error[constant-bus]: only 2
          ;                       ^^^^^^ note: `src0`
          ;                                                           ^^^^^^^^^^^^^ note: implicit
    """
    check_diagnostics(source.rstrip(" ") + marks, flags=flags("gfx1030"), header="")


def test_a_guessed_cpu_gives_no_error_that_depends_on_it():
    source = f"bb.0:\n  $vgpr0 = V_AND_B32_e64 $sgpr0, 100, {EXEC}"
    check_diagnostics(source, flags=None, header="")


def test_a_scalar_instruction_holds_one_literal():
    check_diagnostics("""
        bb.0:
          $sgpr0 = S_MUL_I32 100, 100
          $sgpr0 = S_MUL_I32 100, 200
          ;                       ^^^ error[literal]: `src0` and `src1` differ
          ;                  ^^^ note: the other literal
    """)


def test_a_copy_to_an_sgpr_outside_ssa():
    source = """
        bb.0:
          $vgpr0 = COPY $sgpr0
          $sgpr0 = COPY $vgpr0
          ;             ^^^^^^ error[vector-to-scalar-copy]: V_READFIRSTLANE_B32
    """
    check_diagnostics(source, header="isSSA: false")


def test_the_sizes_of_an_image_load():
    source = f"""
        bb.0:
          %0 = IMPLICIT_DEF
          $vgpr0 = IMAGE_LOAD_V1_V1_gfx10 $vgpr0, %0:sgpr_256, 3, 0, 0, 0, 0, 0, 0, 0, 0, {LOAD}
          ;^^^^^ error: `dmask` 3 returns 2 registers, but `vdata` holds 1
          ;                                                    ^ note: one bit for each channel
          $vgpr0 = IMAGE_LOAD_V1_V1_gfx10 $vgpr0, %0:sgpr_256, 1, 1, 0, 0, 0, 0, 0, 0, 0, {LOAD}
          ;                               ^^^^^^ error: a 2D image takes 2 registers
          ;                                                       ^ note: `dim` 1 is 2D
          $vgpr0 = IMAGE_LOAD_V1_V1_gfx10 $vgpr0, %0:sgpr_256, 3, 1, 0, 0, 0, 1, 0, 0, 1, {LOAD}
    """
    check_diagnostics(source, flags=flags("gfx1030"), header="")


@pytest.mark.parametrize(
    ("start", "rest", "access"),
    [
        ("%0:vreg_96 = IMAGE_LOAD_V3_V1_gfx11", "7, 0, -1, 0, 0, 0, 0, 0, 0", "load (s96)"),
        ("%0:vreg_64 = IMAGE_LOAD_V2_V1_gfx11", "7, 0, -1, 0, 0, 0, 0, 0, -1", "load (s48)"),
        ("%0:vgpr_32 = IMAGE_LOAD_V1_V1_gfx11", "0, 0, -1, 0, 0, 0, 0, 0, 0", "load unknown-size"),
        ("%0:vreg_128 = IMAGE_MSAA_LOAD_V4_V3_nsa_gfx11 $vgpr0, $vgpr0,",
         "1, 6, -1, 0, 0, 0, 0, 0, 0", "load (s128)"),
        ("IMAGE_STORE_V2_V1_gfx11 $vgpr0_vgpr1,", "3, 0, -1, 0, 0, 0, 0, 0, 0", "store (s64)"),
        ("IMAGE_ATOMIC_CMPSWAP_NORTN_V2_V1_gfx11 $vgpr0_vgpr1,", "3, 0, -1, 0, 0, 0, 0, 0",
         "volatile load store unknown-size"),
    ],
)  # fmt: skip
def test_an_image_gets_a_memory_operand_of_its_size(start, rest, access, llc):
    line, added = f"{start} $vgpr0, {RSRC}, {rest}, {EXEC}", f":: ({access}, addrspace 8)"
    before, after = f"bb.0:\n  {line}", f"bb.0:\n  {line} {added}"
    check_fix(before, f"Add `{added}`", after, flags=flags("gfx1100"), header="")
    check("gfx1100", f"{line} {added}")
    check("gfx1100", f"{line} {added}", llc=llc)


def test_a_sopk_immediate_is_rewritten_with_the_same_bits():
    before, after = (f"bb.0:\n  $sgpr0 = S_MOVK_I32 {value}" for value in (65535, -1))
    check_fix(before, "Change to `-1`", after)


@pytest.mark.parametrize(
    ("operands", "words"),
    [
        ("«$vgpr1», 0, 0, 0", "the value goes after it, in `src0`"),
        ("«32», $vgpr1, 0, 0", "`src0_modifiers` should be"),
        ("0, $vgpr1, «2», 0", "`clamp` should be 0 or 1"),
        ("0, $vgpr1, 0, «4»", "`omod` should be"),
    ],
)
def test_a_modifier_that_is_none(operands, words):
    line = f"$vgpr0 = V_SQRT_F32_e64 {operands}, {MODE}"
    check("gfx90a", line, f"warning[not-a-modifier]: {words}")


def test_a_frame_index_as_a_modifier():
    source = """
        bb.0:
          $vgpr0 = V_CNDMASK_B32_e64 %stack.0, 0, 0, $vgpr1, $vcc, implicit $exec
          ;                          ^^^^^^^^ warning[not-a-modifier]: but is `%stack.0`
    """
    check_diagnostics(source, header="stack:\n  - { id: 0, size: 4 }")


def test_three_sgprs_overload_the_bus_of_any_cpu():
    check_diagnostics(
        """
        bb.0:
          $vgpr0 = V_BFI_B32_e64 $sgpr0, $sgpr1, $sgpr1, implicit $exec
          $vgpr0 = V_BFI_B32_e64 $sgpr0, $sgpr1, $sgpr2, implicit $exec
          ;                                      ^^^^^^ error[constant-bus]: even the newest CPUs
          ;                      ^^^^^^ note: `src0`
          ;                              ^^^^^^ note: `src1`
        """,
        flags=None,
        header="",
    )
