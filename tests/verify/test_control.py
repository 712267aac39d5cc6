"""Blocks, PHIs, call frames and convergence. llc gives each verdict too.

In the bodies here, ` | ` separates lines.
"""

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from support import GFX90A, check_diagnostics, check_fix, run_llc, wrap

TRACKED = "tracksRegLiveness: true\n"
IF = "S_CBRANCH_EXECZ %bb.2, implicit $exec"
VALUE = "%0:sreg_32 = S_MOV_B32 0"
DIAMOND = f"bb.0: | {VALUE} | {IF} | bb.1: | bb.2: | %1:sreg_32 = PHI %0, %bb.0"
OPEN = "ADJCALLSTACKUP 8, 0, implicit-def $scc"
CLOSE = "ADJCALLSTACKDOWN 8, 0, implicit-def $scc"
ANCHOR = "%0:sgpr_64 = CONVERGENCECTRL_ANCHOR"
SECOND = "%1:sgpr_64 = CONVERGENCECTRL_ANCHOR"
HEART = "%1:sgpr_64 = CONVERGENCECTRL_LOOP %0"
USE = "S_BARRIER implicit"


def body(lines):
    return "\n".join(line if line[:3] == "bb." else f"  {line}" for line in lines.split(" | "))


def check_verdict(llc, lines, code, flags=GFX90A):
    text = wrap(body(lines), flags=flags)
    assert [entry.code for entry in diagnostics(Document(text))] == [code] * bool(code)
    assert bool(run_llc(llc, text, flags=flags).returncode) == bool(code)


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("bb.0: | S_ENDPGM 0 | S_NOP 0 | S_NOP 0", "after-terminator"),
        ("bb.0: | BUNDLE { | S_ENDPGM 0 | S_NOP 0 | }", None),
        ("bb.0: | BUNDLE { | S_ENDPGM 0 | } | S_NOP 0", "after-terminator"),
        ("bb.0: | successors: %bb.1, %bb.1 | bb.1:", "extra-successor"),
        ("bb.0: | successors: %bb.2 | bb.1: | bb.2:", "extra-successor"),
        ("bb.0: | successors: %bb.2 | bb.1: | bb.2 (landing-pad):", None),
        ("bb.0: | successors: %bb.1 | S_ENDPGM 0 | bb.1:", None),
        ("bb.0: | successors: | bb.1:", None),
        (f"bb.0: | successors: %bb.2 | {IF} | bb.1: | bb.2:", "missing-successor"),
        ("bb.0: | successors: %bb.1 | S_BRANCH %bb.2 | bb.1: | bb.2:", "missing-successor"),
        (f"bb.0: | bb.2: | $exec = S_MOV_B64_term 0 | {IF}", "block-end"),
        (f"bb.0: | bb.2: | {IF} | S_BRANCH %bb.0", None),
        (f"bb.0: | bb.2: | S_BRANCH %bb.0 | {IF}", "block-end"),
        (f"{DIAMOND}, %0, %bb.1", None),
        (DIAMOND, "phi-inputs"),
        (f"{DIAMOND}, %0, %bb.2", "phi-inputs"),
        (f"{DIAMOND}, 0, %bb.1", "phi-operand"),
        (f"{DIAMOND}, internal %0, %bb.1", "phi-operand"),
        (f"bb.0: | {VALUE} | S_ENDPGM 0 | bb.1: | bb.2: | %1:sreg_32 = PHI", None),
        (f"bb.0: | {OPEN} | {CLOSE}", None),
        (f"bb.0: | {OPEN} | {OPEN} | {CLOSE}", "call-frame"),
        (f"bb.0: | {OPEN} | {CLOSE.replace('8', '4')}", "call-frame"),
        (f"bb.0: | {OPEN} | SI_RETURN", "call-frame"),
        (f"bb.0: | {OPEN} | bb.1: | {CLOSE}", "call-frame"),
        (f"bb.0: | {OPEN} | bb.1 (call-frame-size 8): | {CLOSE}", None),
        (f"bb.0: | {IF} | bb.1: | {OPEN} | bb.2:", "call-frame"),
        ("bb.0 (call-frame-size 8):", "call-frame"),
        (f"bb.0: | {ANCHOR} | {SECOND} | {USE} %1 | {USE} %0", None),
        (f"bb.0: | {ANCHOR} | {SECOND} | {USE} %0 | {USE} %1", "convergence-token"),
        (f"bb.0: | {ANCHOR} | S_BARRIER", "convergence-token"),
        (f"bb.0: | {ANCHOR} | bb.1: | {HEART} | {USE} %1 | S_BRANCH %bb.1", None),
        (f"bb.0: | {ANCHOR} | bb.1: | {USE} %0 | S_BRANCH %bb.1", "convergence-token"),
        (f"bb.0: | {ANCHOR} | bb.1: | bb.2: | {HEART} | S_BRANCH %bb.1", "convergence-token"),
    ],
)
def test_verdict(lines, code, llc):
    check_verdict(llc, lines, code)


@pytest.mark.parametrize(
    ("triple", "conditional", "jump"),
    [
        ("aarch64", "CBZX undef $x0, %bb.2", "B %bb.1"),
        ("armv7", "Bcc %bb.2, 0, undef $cpsr", "B %bb.1"),
        ("avr", "BREQk %bb.2, implicit undef $sreg", "RJMPk %bb.1"),
        (
            "hexagon",
            "J2_jumpt undef $p0, %bb.2, implicit-def $pc",
            "J2_jump %bb.1, implicit-def $pc",
        ),
        ("lanai", "BRCC %bb.2, 7, implicit undef $sr", "BT %bb.1"),
        ("loongarch64", "BEQZ $r0, %bb.2", "PseudoBR %bb.1"),
        ("mips", "BGTZ $zero, %bb.2, implicit-def $at", "B %bb.1, implicit-def $at"),
        ("msp430", "JCC %bb.2, 0, implicit $sr", "JMP %bb.1"),
        ("powerpc64", "BCC 76, undef $cr0, %bb.2", "B %bb.1"),
        ("riscv64", "BEQ $x0, $x0, %bb.2", "PseudoBR %bb.1"),
        ("s390x", "BRC 14, 8, %bb.2, implicit undef $cc", "J %bb.1"),
        ("sparc", "BCOND %bb.2, 1, implicit undef $icc", "BA %bb.1"),
        ("x86_64", "$eflags = IMPLICIT_DEF | JCC_1 %bb.2, 4, implicit $eflags", "JMP_1 %bb.1"),
    ],
)
@pytest.mark.parametrize(
    ("listed", "code"), [("%bb.1, %bb.2", None), ("%bb.1", "missing-successor")]
)
def test_other_backends_branches(triple, conditional, jump, listed, code, llc):
    lines = f"bb.0: | successors: {listed} | {conditional} | {jump} | bb.1: | bb.2:"
    check_verdict(llc, lines, code, f"-mtriple={triple}")


def test_a_wrong_target_is_one_error():
    check_diagnostics("""
        bb.0:
          successors: %bb.1
          ;           ^^^^^ note: nothing leads to this successor
          S_BRANCH %bb.2
          ;        ^^^^^ error: not among the successors of bb.0
        bb.1:
        bb.2:
    """)


@pytest.mark.parametrize(
    ("lines", "before", "title", "after"),
    [
        (
            f"bb.0: | successors: %bb.1{{}} | {IF} | bb.1: | bb.2:",
            "",
            "Add `%bb.2` to the successors",
            ", %bb.2",
        ),
        (
            "bb.0: | successors: {}%bb.1 | bb.1: | bb.2:",
            "%bb.2(1), ",
            "Remove `%bb.2` from the successors",
            "",
        ),
        (DIAMOND + ", %0, {}", "%bb.2", "Change to `%bb.1`", "%bb.1"),
        (DIAMOND + ", %0, %bb.1{}", ", %0, %bb.2", "Remove the input from `%bb.2`", ""),
    ],
)
def test_fix(lines, before, title, after):
    check_fix(body(lines.format(before)), title, body(lines.format(after)))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "frameInfo:\n  adjustsStack: true\n"),
        ("frameInfo:\n  adjustsStack: false\n", "frameInfo:\n  adjustsStack: true\n"),
        ("frameInfo:\n  hasCalls: true\n", "frameInfo:\n  adjustsStack: true\n  hasCalls: true\n"),
        ("frameInfo: { hasCalls: true }\n", "frameInfo: { adjustsStack: true, hasCalls: true }\n"),
    ],
)
def test_setting_adjusts_stack(before, after):
    source = body(f"bb.0: | {OPEN} | {CLOSE}")
    files = [wrap(source, header=f"isSSA: false\n{header}") for header in (before, after)]
    check_fix(files[0], "Set `adjustsStack: true`", files[1])


@pytest.mark.parametrize("header", ["", "tracksRegLiveness: false"])
def test_turning_tracking_on_for_a_phi(header):
    source = body(f"{DIAMOND}, %0, %bb.1")
    check_fix(wrap(source, header=header), "Set `tracksRegLiveness: true`", wrap(source))
