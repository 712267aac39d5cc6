"""Operands against their opcode's description and their register's declaration."""

import pytest

from support import check_diagnostics, check_fix

CASES = {
    "too few operands are listed by name": """
        %0:sreg_32 = S_ADD_U32 1, implicit-def $scc
        ;            ^^^^^^^^^ error[operand-count]: 3 explicit operands (sdst = src0, src1), but has 2
    """,
    "an extra register": """
        %0:sreg_32 = S_MOV_B32 1, $m0
        ;                         ^^^ error[operand-count]: must be `implicit`
        %1:sreg_32 = S_MOV_B32 1, implicit $m0
    """,
    "a result on the right": """
        S_MOV_B32 $m0, 1
        ;         ^^^ error[operand-kind]: `sdst` of `S_MOV_B32` is a result
    """,
    "an immediate for a register": """
        %0:sreg_32_xm0 = V_READFIRSTLANE_B32 1, implicit $exec
        ;                                    ^ error[operand-kind]: `src0` of `V_READFIRSTLANE_B32` must be a register
    """,
    "a register for an immediate": """
        S_NOP $m0
        ;     ^^^ error[operand-kind]: must be an immediate
    """,
    "one wrong class is one error": """
        %0:sreg_32 = V_MOV_B32_e32 0, implicit $exec
        ;^^^^^^^^^ error[register-class]: `vdst` of `V_MOV_B32_e32` needs class `vgpr_32`, but `%0` is `sreg_32`
        %1:vgpr_32 = V_ADD_U32_e32 %0, %0, implicit $exec
        ;                              ^^ note: also here: `src1`
    """,
    "a wrong class links its declaration": """
        %0:sreg_32 = S_MOV_B32 0
        ;  ^^^^^^^ note: `%0` is declared here
        %1:vgpr_32 = V_ADD_U32_e32 %0, %0, implicit $exec
        ;                              ^^ error[register-class]: `src1`
    """,
    "a physical register of another class": """
        $sgpr0 = V_MOV_B32_e32 0, implicit $exec
        ;^^^^^ error[register-class]: `$sgpr0` is not in it
    """,
    "a subregister that the class lacks": """
        %0:vreg_64_align2 = IMPLICIT_DEF
        S_NOP 0, implicit %0.sub1, implicit %0.sub2
        ;                                      ^^^^ error[subregister-index]: has no `sub2`
    """,
    "a subregister of the wrong size": """
        %0:vreg_128_align2 = IMPLICIT_DEF
        ;  ^^^^^^^^^^^^^^^ note: declared here
        %1:vgpr_32 = V_MOV_B32_e32 %0.sub0_sub1, implicit $exec
        ;                          ^^^^^^^^^^^^ error[register-class]: `sub0_sub1` of `vreg_128_align2`
        %2:vgpr_32 = V_MOV_B32_e32 %0.sub3, implicit $exec
    """,
    "two classes hide what follows from either": """
        %0:sreg_32 = V_MOV_B32_e32 0, implicit $exec
        ;  ^^^^^^^ note: `%0` is declared here
        S_NOP 0, implicit %0:vgpr_32
        ;                    ^^^^^^^ error[class-conflict]: already `sreg_32`
    """,
    "two types": """
        %0:_(s32) = G_IMPLICIT_DEF
        ;    ^^^ note: declared here
        S_NOP 0, implicit %0(s64)
        ;                    ^^^ error[type-conflict]: already `s32`
    """,
    "no class": """
        %0 = S_MOV_B32 0
        ;^ error[missing-class]: needs a class
    """,
    "no type": """
        %0:_ = G_IMPLICIT_DEF
        ;^^^ error[missing-type]: needs a type
    """,
    "a generic register where a class is needed": """
        %0:sgpr(s32) = S_MOV_B32 0
        ;^^^^^^^^^^^ error[generic-register]: is generic
    """,
    "flags on the wrong side": """
        killed $sgpr0 = S_MOV_B32 0
        ;^^^^^ error[register-flag]: it can be `dead`
        S_NOP 0, implicit dead $m0
        ;                 ^^^^ error[register-flag]: only a definition
        undef %0:sreg_32 = S_MOV_B32 0
        ;^^^^ error[register-flag]: this one writes all
    """,
    "a suffix on a physical register": """
        $sgpr0_sgpr1.sub0 = S_MOV_B32 0
        ;            ^^^^ error[suffix-on-physical]: a subregister index
    """,
    "tied physical registers": """
        $sgpr0 = S_BITSET1_B32 0, undef $sgpr0
        $sgpr0 = S_BITSET1_B32 0, undef $sgpr1
        ;                               ^^^^^^ error[tied-operands]: must be `$sgpr0` too
        ;^^^^^ note: the result
    """,
    "a tie to no definition": """
        S_NOP 0, implicit $m0(tied-def 0)
        ;                              ^ error[tied-operands]: does not define
    """,
    "a misspelt implicit register is not also missing": """
        $vgpr0 = V_MOV_B32_e32 0, implicit $exce
        ;                                  ^^^^^ error[unknown-register]: `$exec`
    """,
}


def in_block(lines):
    return "      bb.0:\n" + lines.strip("\n")


@pytest.mark.parametrize("name", CASES)
def test_operands(name):
    check_diagnostics(in_block(CASES[name]))


@pytest.mark.parametrize(
    ("before", "title", "after"),
    [
        ("$vgpr0 = V_MOV_B32_e32 0 ; x", "Add `implicit $exec`", "$vgpr0 = V_MOV_B32_e32 0, implicit $exec ; x"),
        ("$m0 = S_CSELECT_B32 0, 1, debug-instr-number 1", "Add `implicit $scc`", "$m0 = S_CSELECT_B32 0, 1, implicit $scc, debug-instr-number 1"),
        ("$vgpr0 = V_MOV_B32_e32 0, implicit $exec_lo", "Change to `$exec`", "$vgpr0 = V_MOV_B32_e32 0, implicit $exec"),
        ("%0 = S_MOV_B32 0", "Add `:sreg_32`", "%0:sreg_32 = S_MOV_B32 0"),
        ("killed  $m0 = S_MOV_B32 0", "Remove `killed`", "$m0 = S_MOV_B32 0"),
    ],
)  # fmt: skip
def test_fixes(before, title, after):
    check_fix(f"bb.0:\n  {before}", title, f"bb.0:\n  {after}")


def test_the_suggested_opcode_takes_the_operands_that_are_there():
    check_diagnostics("""
        bb.0:
          %0:vgpr_32 = V_ADD_U32 1, undef %0, implicit $exec
          ;            ^^^^^^^^^ error: did you mean `V_ADD_U32_e32`?
          %1:vgpr_32 = V_ADD_U32 1, %0, 0, implicit $exec
          ;            ^^^^^^^^^ error: did you mean `V_ADD_U32_e64`?
    """)


def test_a_class_that_depends_on_a_guessed_cpu_is_no_error():
    body = """
        bb.0:
          %0:vreg_64 = GLOBAL_LOAD_DWORDX2 undef $vgpr0_vgpr1, 0, 0, implicit $exec
    """
    check_diagnostics(body, flags=None)
    check_diagnostics(body.rstrip() + "\n          ;^^^^^^^^^ error: `vreg_64_align2` would do")


def test_properties_that_the_body_contradicts():
    check_diagnostics("""
        ---
        name: f
        isSSA: true
        #      ^^^^ note: `isSSA` is set here
        noVRegs: true
        #        ^^^^ error[false-property]: has a virtual register
        body: |
          bb.0:
            %0:sreg_32 = S_MOV_B32 0
            ;^^^^^^^^^ note: here is one
            ;^^^^^^^^^ note: the first definition
            %0 = S_MOV_B32 1
            ;^ error[not-ssa]: defined again
    """)


@pytest.mark.parametrize(
    ("header", "mark"),
    [("failedISel: true", ""), ("failsVerification: true", ";^^^^^ warning[register-class]: excused")],
)  # fmt: skip
def test_properties_that_excuse_the_verifier_do_not_excuse_the_parser(header, mark):
    body = f"""
        bb.0:
          $sgpr0 = V_MOV_B32_e32 0, implicit $exec
          {mark}
          $vgpr0 = V_MOV_B32_e32 0
          ;        ^^^^^^^^^^^^^ error: needs `implicit $exec`
    """
    check_diagnostics(body, header=header)


def test_a_test_that_expects_llc_to_fail_says_so():
    check_diagnostics("""
        # RUN: not --crash llc -mtriple=amdgcn -run-pass=none %s
        #                  ^^^ information[expected-failure]: expects llc to fail
        ---
        name: f
        body: |
          bb.0:
            S_NOP $m0
            ;     ^^^ error: (the RUN line expects llc to fail)
    """)


def test_conflicts_hold_without_a_target():
    check_diagnostics(
        """
        bb.0:
          %0:_(s32) = G_IMPLICIT_DEF
          ;    ^^^ note: declared here
          %1:_(s32) = COPY %0(s64)
          ;                   ^^^ error[type-conflict]: already `s32`
          %2:one = COPY %1(s32)
          ;  ^^^ note: declared here
          %3:one = COPY %2:other
          ;                ^^^^^ error[class-conflict]: already `one`
        """,
        flags=None,
    )
