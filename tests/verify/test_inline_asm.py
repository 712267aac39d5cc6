import pytest

from support import check_diagnostics, check_fix

X86 = "-mtriple=x86_64"


def body(operands):
    return f"bb.0:\n  INLINEASM {operands}\n"


@pytest.mark.parametrize(
    "operands",
    [
        '&"", 127',
        '&"", 1 /* sideeffect attdialect */, 13 /* imm */, 7, implicit $exec',
        '&"", 0, 12 /* clobber */, implicit-def $vgpr0, 13, 7',
        '&"", 0, 10, def $vgpr0, 2147483657 /* reguse tiedto:$0 */, undef $vgpr0(tied-def 3)',
        '&"", 0, 1245194 /* regdef */, def $vgpr0',
        '&"", 0 /* my own words */, 13 /* the count */, 7',
    ],
)
def test_sound(operands):
    check_diagnostics(body(operands))


def test_malformed():
    check_diagnostics("""
        bb.0:
          INLINEASM &""
          ;^^^^^^^^ error[inline-asm]: needs its text and a word of flags
          INLINEASM 1, 1
          ;         ^ error[inline-asm]: must be the text
          INLINEASM &"", 128
          ;              ^^^ error[inline-asm]: from 0 to 127
          INLINEASM &"", 1, 21, 5
          ;                 ^^ error[inline-asm]: a group of 2 operands, but the instruction has 1
          INLINEASM &"", 1, 13, 5, undef $vgpr0
          ;                        ^^^^^^^^^^^^ error[inline-asm]: in no group
          ;                 ^^ note: a group of 1 operand
          S_NOP imm
          ;     ^^^ error[inline-asm]: inline assembly only
    """)


def test_comments_that_disagree():
    source = """
        bb.0:
          INLINEASM &"", 8 /* sideeffect attdialect */
          ;              ^ warning[stale-asm-flag]: reads 8 as `mayload attdialect`
          INLINEASM &"", 1, 13 /* reguse */, 0
          ;                 ^^ warning[stale-asm-flag]: reads 13 as `imm`
          INLINEASM &"", 1, 262158 /* mem:o */, 0
          ;                 ^^^^^^ warning[stale-asm-flag]: as `mem:m`
          INLINEASM &"", 1, 10 /* regdef:GR99 */, def $eax
          ;                 ^^ warning[stale-asm-flag]: the comment says `regdef:GR99`
    """
    check_diagnostics(source, flags=X86)


@pytest.mark.parametrize(
    ("title", "flag"),
    [
        ("Change the number to 1245193", "1245193 /* reguse:VGPR_32 */"),
        ("Change the comment to `reguse`", "9 /* reguse */"),
    ],
)
def test_either_side_can_be_mended(title, flag):
    before = body('&"", 1, 9 /* reguse:VGPR_32 */, undef $vgpr0')
    check_fix(before, title, body(f'&"", 1, {flag}, undef $vgpr0'))


def test_a_class_id_from_another_release():
    check_diagnostics("""
        bb.0:
          INLINEASM &"", 1, 2228233 /* reguse:VGPR_32 */, undef $vgpr0
          ;                 ^^^^^^^ warning[stale-asm-flag]: `reguse:VGPR_32`, which is 1245193
    """)
