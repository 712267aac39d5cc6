import pytest

from support import check_diagnostics, check_fix


def test_every_broken_line_is_reported_on_its_token():
    check_diagnostics("""
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 0 implicit $exec
          ;                            ^^^^^^^^ error[syntax]: expected `,` or the end of the line, not `implicit`
          %1:vgpr_32 COPY %0
          ;          ^^^^ error[syntax]: expected `,` or `=`
          %2:vgpr_32 = V_MOV_B32_e32 0,, implicit $exec
          ;                            ^ error[syntax]: expected an operand
          S_NOP 0 :: (lod (s32))
          ;           ^^^ error[syntax]: `load`, `store`
          S_ENDPGM 0, implicit %1, implicit %2
    """)


def test_half_typed_lines_still_define_their_results():
    check_diagnostics("""
        bb.0:
          %0:vgpr_32 =
          ;          ^ error[syntax]: expected an opcode before the line ends
          %1:vgpr_32 = COPY %
          ;                 ^ error[syntax]: expected an operand
          %2:vgpr_32 = COPY %0.
          ;                   ^ error[syntax]: expected a subregister index
          S_ENDPGM 0, implicit %0, implicit %1, implicit %2
    """)


def test_a_broken_label_still_starts_its_block():
    check_diagnostics("""
        bb.0:
          S_BRANCH %bb.1
        bb.1 (align):
        ;          ^ error[syntax]: expected an integer
          S_ENDPGM 0
    """)


def test_slips_in_block_names_are_not_taken_for_registers_or_opcodes():
    check_diagnostics("""
        bb.0:
          livein: $vgpr0
          ;^^^^^^ error[syntax]: `successors:` or `liveins:`, not `livein:`
          S_BRANCH %bb.
          ;        ^^^^ error[syntax]: expected a number after `%bb.`
        bb1:
        ;^^^ error[syntax]: expected a label such as `bb.1:`
          S_ENDPGM 0
    """)


def test_a_misspelt_flag_is_blamed_and_not_the_register_after_it():
    check_diagnostics("""
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 0, implict $exec
          ;                             ^^^^^^^ error[syntax]: did you mean `implicit`?
          %1:vgpr_32 = COPY kiled %0
          ;                 ^^^^^ error[syntax]: did you mean `killed`?
          vgpr0 = COPY %1
          ;^^^^ error[syntax]: expected a register, with `%` or `$`
          S_ENDPGM 0
    """)


def test_habits_from_other_languages():
    check_diagnostics("""
        bb.0:
          S_NOP 0x10
          ;     ^^^^ error[syntax]: expected a decimal integer
          S_NOP 1.0
          ;     ^^^ error[syntax]: expected a decimal integer
          S_NOP 0 // wait
          ;       ^^ error[syntax]: starts with `;`
          S_NOP 0 # wait
          ;       ^ error[syntax]: starts with `;`
          S_NOP 0 /* wait
          ;       ^^ error[syntax]: needs a `*/`
          S_NOP −1
          ;     ^ error[syntax]: U+2212
          S_ENDPGM 0
    """)


def test_odd_spellings_that_llc_loads():
    check_diagnostics("""
        bb.0:
          %0:vgpr_32=COPY $
          S_NOP 0,
          S_ENDPGM 0 /* fin */ ; terminé
    """)


@pytest.mark.parametrize(
    ("before", "title", "after"),
    [
        ("S_NOP 0 implicit $exec", "Insert `,`", "S_NOP 0, implicit $exec"),
        ("S_NOP 0 implicit $exec 1 2", "Insert `,`", "S_NOP 0, implicit $exec 1 2"),
        ("%0:vgpr_32 IMPLICIT_DEF", "Insert ` =`", "%0:vgpr_32 = IMPLICIT_DEF"),
        ("# wait", "Start the comment with `;`", "; wait"),
    ],
)
def test_quick_fixes(before, title, after):
    check_fix(f"bb.0:\n  {before}\n  S_ENDPGM 0", title, f"bb.0:\n  {after}\n  S_ENDPGM 0")


def test_lines_out_of_place():
    check_diagnostics("""
        bb.0:
          S_NOP 0
          liveins: $vgpr0
          ;^^^^^^ error[misplaced-line]: above the first instruction
          S_ENDPGM 0
    """)
    check_diagnostics("""
        S_NOP 0
        ;^^^^^^ error[misplaced-line]: expected a block label
        bb.0:
          S_ENDPGM 0
    """)


def test_two_blocks_with_one_number():
    check_diagnostics("""
        bb.0:
        ;^^^ note: the first one
          S_ENDPGM 0
        bb.0:
        ;^^^ error[duplicate-block]: already a block bb.0
          S_ENDPGM 0
    """)


def test_braces_that_do_not_pair_up():
    check_diagnostics("""
        bb.0:
          S_NOP 0
          }
        ; ^ error[bundle-braces]: closes no bundle
        bb.1:
          BUNDLE {
          ;      ^ error[bundle-braces]: needs a `}`
            S_NOP 0
    """)
