import pytest

from support import check_diagnostics, check_fix

IR = """
    @table = addrspace(1) global i32 0
    define void @f(ptr %pointer) {
    entry:
      ret void
    }
"""


def test_every_name_that_the_target_lacks_is_reported():
    check_diagnostics("""
        bb.0:
          %0:vreg_64_align2 = IMPLICIT_DFE
          ;                   ^^^^^^^^^^^^ error[unknown-opcode]: did you mean `IMPLICIT_DEF`?
          %1:vgpr32 = IMPLICIT_DEF
          ;  ^^^^^^ error[unknown-class]: did you mean `vgpr_32`?
          %2:vgpr_32 = COPY %0.sub_0
          ;                    ^^^^^ error[unknown-subregister]: did you mean `sub0`?
          S_NOP 0, implicit $exce
          ;                 ^^^^^ error[unknown-register]: did you mean `$exec`?
          S_NOP 0, csr_amdgp
          ;        ^^^^^^^^^ error[unknown-name]: no register mask
          $sgpr0 = S_MOV_B32 target-flags(amdgpu-rel23-lo) @f
          ;                               ^^^^^^^^^^^^^^^ error[unknown-name]: no target flag
          $sgpr0 = S_MOV_B32 target-index(nowhere)
          ;                               ^^^^^^^ error[unknown-name]: no target index
          G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.trapp)
          ;                                    ^^^^^^^^^^^ error[unknown-name]: did you mean `@llvm.trap`?
          S_ENDPGM 0
    """)


def test_two_unknown_names_on_one_line():
    check_diagnostics("""
        bb.0:
          S_ENDPGM 0, implicit $exce, implicit $mdoe
          ;                    ^^^^^ error[unknown-register]: `$exce`
          ;                                    ^^^^^ error[unknown-register]: `$mdoe`
    """)


def test_objects_that_no_field_defines():
    check_diagnostics(
        """
        bb.0:
          $sgpr0 = S_MOV_B32 %stack.0
          $sgpr0 = S_MOV_B32 %stack.1
          ;                  ^^^^^^^^ error[undefined-object]: `id: 1` in `stack:`
          $sgpr0 = S_MOV_B32 %stack.0.buffer
          ;                  ^^^^^^^^^^^^^^^ error[undefined-object]: another name
          $sgpr0 = S_MOV_B32 %fixed-stack.0
          ;                  ^^^^^^^^^^^^^^ error[undefined-object]: `fixedStack:`
          KILL 0, 10, %const.0, %jump-table.0
          ;           ^^^^^^^^ error[undefined-object]: `constants:`
          ;                     ^^^^^^^^^^^^^ error[undefined-object]: `jumpTable:`
        """,
        header="stack: [{ id: 0, size: 4 }]",
    )


def test_blocks_that_the_function_lacks():
    check_diagnostics("""
        bb.0:
          S_BRANCH %bb.7
          ;        ^^^^^ error[undefined-block]: no block bb.7
        bb.1:
          S_BRANCH %bb.1.loop
          ;        ^^^^^^^^^^ error[undefined-block]: another name
    """)


def test_names_in_the_embedded_ir():
    check_diagnostics(
        """
        bb.0.entry:
          $vgpr0_vgpr1 = IMPLICIT_DEF
          $sgpr0 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @table
          $sgpr0 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @tabel
          ;                                                ^^^^^^ error[undefined-in-ir]: did you mean `@table`?
          $vgpr2 = FLAT_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32) from %ir.pointer)
          $vgpr2 = FLAT_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32) from %ir.poniter)
          ;                                                                                                   ^^^^^^^^^^^ error[undefined-in-ir]: did you mean `%ir.pointer`?
        bb.1.exit:
        ;^^^^^^^^ error[undefined-in-ir]: no block `exit`
          S_ENDPGM 0, debug-location !9
          ;                          ^^ error[undefined-in-ir]: no metadata `!9`
        """,
        ir=IR,
    )


def test_names_in_the_fields():
    check_diagnostics("""
        ---
        name: f
        registers:
          - { id: 0, class: vgpr32 }
          #                 ^^^^^^ error[unknown-class]: did you mean `vgpr_32`?
        liveins:
          - { reg: '$vgp0' }
          #         ^^^^^ error[unknown-register]: did you mean `$vgpr0`?
        body: |
          bb.0:
            S_ENDPGM 0
    """)


def test_a_broken_line_has_its_finished_names_checked():
    check_diagnostics("""
        bb.0:
          %0:vgpr32 = V_MOV_B32_e32 0, implicit
          ;  ^^^^^^ error[unknown-class]: `vgpr32`
          ;                                   ^ error[syntax]: expected a register
          S_ENDPGM 0
    """)


def test_with_no_target_no_name_is_unknown():
    check_diagnostics("bb.0:\n  $nothing0 = NO_SUCH_OPCODE 1", flags=None)


@pytest.mark.parametrize(
    ("line", "wrong", "right"),
    [
        ("{} 0", "s_nop", "S_NOP"),
        ("S_NOP 0, implicit {}", "$exce", "$exec"),
        ("$sgpr0_sgpr1 = COPY {}", "exec", "$exec"),
        ("%0:{} = IMPLICIT_DEF", "vgpr32", "vgpr_32"),
        ("%0:sreg_64 = REG_SEQUENCE undef $sgpr0, {}", "sub0", "%subreg.sub0"),
        ("%0:sreg_64 = REG_SEQUENCE undef $sgpr0, {}", "%subreg.sub_0", "%subreg.sub0"),
        ("$sgpr0 = S_MOV_B32 target-flags(amdgpu-abs32-lo) {}", "@tabel", "@table"),
    ],
)
def test_quick_fixes(line, wrong, right):
    body = f"bb.0:\n  {line}\n  S_ENDPGM 0"
    check_fix(body.format(wrong), f"Change to `{right}`", body.format(right), ir=IR)
    check_diagnostics(body.format(right), ir=IR)
