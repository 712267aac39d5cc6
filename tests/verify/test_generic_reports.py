import pytest

from mir_analysis.verify.generic.numbers import DUPLICATE_NUMBER
from support import check_diagnostics, check_fix

X86 = "-mtriple=x86_64"


def test_a_wrong_definition_explains_its_uses():
    check_diagnostics("""
        bb.0:
          liveins: $vgpr0
          %0:_(s64) = COPY $vgpr0
        ; ^^^^^^^^^ error[type-size]: `%0` is `s64` and `$vgpr0` has 32 bits
          %1:_(s32) = G_ADD %0, %0
        ; ^^^^^^^^^ note: also here
          %2:_(s64) = G_ZEXT %0
        ; ^^^^^^^^^ note: also here
    """)


def test_uses_that_want_the_same_size_are_one_mistake():
    check_diagnostics("""
        bb.0:
          %0:_(s64) = G_IMPLICIT_DEF
          %1:_(s32) = G_IMPLICIT_DEF
          %2:_(s32) = G_ADD %1, %0
          ;                     ^^ error: `%0` is `s64` and `%2` is `s32`
          $vgpr0 = COPY %0
          ;             ^^ note: also here
    """)


def test_mistakes_that_share_a_sound_register_stay_apart():
    check_diagnostics("""
        bb.0:
          %0:_(s32) = G_IMPLICIT_DEF
          %1:_(s64) = G_TRUNC %0
        ; ^^^^^^^^^ error: narrower
          %2:_(s16) = G_ZEXT %0
        ; ^^^^^^^^^ error: wider
    """)


def test_a_phi_has_one_type():
    check_diagnostics("""
        bb.0:
          %0:_(s32) = G_IMPLICIT_DEF
        bb.1:
          %1:_(s64) = G_PHI %0, %bb.0
          ;                 ^^ error[type-mismatch]: all its inputs
    """)


def test_a_selected_function_gets_one_error():
    check_diagnostics("""
        ---
        name: f
        selected: true
        #         ^^^^ note: is set here
        body: |
          bb.0:
            G_TRAP
          ; ^^^^^^ error[unselected-instruction]: is generic
            G_DEBUGTRAP
          ; ^^^^^^^^^^^ note: also here
    """)


def test_a_backends_own_generic_opcode_is_left_alone():
    check_diagnostics("bb.0:\n  %0:_(s32) = G_AMDGPU_FFBH_U32 $vgpr0", header="")


def test_a_tuple_of_an_untyped_class_holds_any_type():
    check_diagnostics("bb.0:\n  %0:_(s8) = COPY $d0_d1", header="", flags="-mtriple=aarch64")


def test_the_targets_data_layout_wins_over_the_modules():
    check_diagnostics(
        "bb.0:\n  %0:_(p0) = G_CONSTANT i64 0",
        ir='target datalayout = "p:32:32"\ndefine void @f() { ret void }',
    )


def test_a_guessed_target_says_nothing_of_pointer_sizes():
    body = "bb.0:\n  %0:_(p0) = COPY $eax\n  %1:_(s32) = COPY $ecx\n  %2:_(p0) = G_PTR_ADD %0, %1"
    check_diagnostics(body, header="", flags=None)


def test_a_range_has_the_type_of_the_memory():
    check_diagnostics(
        """
        bb.0:
          %0:_(p0) = G_IMPLICIT_DEF
          %1:_(s32) = G_LOAD %0 :: (load (s16), !range !0)
          %2:_(s32) = G_LOAD %0 :: (load (s32), !range !0)
          ;                               ^^^ error[generic-memory]: is of `i16`
        """,
        ir="define void @f() { ret void }\n!0 = !{i16 0, i16 9}",
    )


def test_a_bundles_head_has_its_members_memory_operands():
    check_diagnostics(
        """
        bb.0:
          BUNDLE :: (load (s32)) {
            $sgpr2 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0
          }
          BUNDLE :: (store (s32)) {
          ;          ^^^^^ error[memory-access]: nothing in this bundle
            $sgpr2 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0
          }
        """,
        header="",
    )


def test_debug_instructions():
    check_diagnostics(
        """
        bb.0:
          DBG_VALUE $eax, $noreg
          DBG_VALUE $eax, $noreg, 0, 0
        ; ^^^^^^^^^ error[missing-debug-location]: needs a `debug-location`
        """,
        flags=X86,
    )


def test_statepoints():
    check_diagnostics(
        """
        bb.0:
          %0:gr64 = IMPLICIT_DEF
          %1:gr64 = STATEPOINT 0, 0, 0, 0, 2, 0, 2, 0, 2, 0, 2, 1, %0(tied-def 0), 2, 0, 2, 0
          %2:gr64 = STATEPOINT 0, 0, 0, 0, 2, 0, 2, 0, 2, 1, %0(tied-def 0), 2, 0, 2, 0, 2, 0
        ; ^^^^^^^ error[statepoint]: a GC pointer must have `(tied-def 0)`
          STATEPOINT 0, 0, 0, 0, 2, 0, 1, 0, 2, 0, 2, 0, 2, 0, 2, 0
          ;                            ^ error[statepoint]: its flags as `2, N`
          STATEPOINT 0, 0, 0, 0, 2, 0, 2, 0, 2, 99999999999
        ; ^^^^^^^^^^ error[statepoint]: ends before
        """,
        flags=X86,
    )


@pytest.mark.parametrize("has_phis", [True, False])
def test_an_unspillable_result_has_one_use_until_phis_are_gone(has_phis):
    note = ";            ^^ note: first use" * has_phis
    error = ";            ^^ error[unspillable-result]: only one use" * has_phis
    check_diagnostics(
        "bb.0:\n  %0:rgpr = IMPLICIT_DEF\n  %1:gprlr = t2DoLoopStartTP %0, %0\n"
        f"bb.1:\n  $r0 = COPY %1\n{note}\n  $r1 = COPY %1\n{error}",
        header="noPhis: false" * has_phis,
        flags="-mtriple=thumbv8.1m.main -mattr=+mve,+lob",
    )


@pytest.mark.parametrize(
    ("before", "title", "after"),
    [
        ("%1:_(s32) = G_CONSTANT i64 7", "Change to `i32`", "%1:_(s32) = G_CONSTANT i32 7"),
        ("%1:_(p1) = G_BITCAST %0", "Change to `COPY`", "%1:_(p1) = COPY %0"),
        ("noconvergent S_NOP 0", "Remove `noconvergent`", "S_NOP 0"),
        ("$vcc = COPY_LANEMASK $exec, lanemask(0xF)", "Change to `COPY`", "$vcc = COPY $exec"),
        (
            "G_STORE %0, %0 ; why",
            "Add `:: (store (p1), addrspace 1)`",
            "G_STORE %0, %0 :: (store (p1), addrspace 1) ; why",
        ),
        (
            "G_INTRINSIC intrinsic(@llvm.trap)",
            "Change to `G_INTRINSIC_W_SIDE_EFFECTS`",
            "G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.trap)",
        ),
    ],
)
def test_fixes(before, title, after):
    start = "bb.0:\n  %0:_(p1) = G_IMPLICIT_DEF\n  "
    check_fix(start + before, title, start + after)
    check_diagnostics(start + after)


def test_what_holds_on_every_target_needs_none():
    check_diagnostics(
        """
        bb.0:
          %0:_(p0) = G_CONSTANT i32 0
          %1:_(s64) = G_FCONSTANT float 0.0
          ;                       ^^^^^^^^^ error[type-size]: `float` has 32 bits
          %2:_(s64) = G_SEXT
          ;           ^^^^^^ error[operand-count]: but has 1
        """,
        flags=None,
    )


@pytest.mark.parametrize(
    "change", [("number 1\n...", "number 2\n..."), (" !dbg !2", ""), ("Debug Info", "Dwarf")]
)
def test_instruction_numbers_must_differ_only_with_debug_information(change):
    check_diagnostics(DUPLICATE_NUMBER.example.replace(*change))
