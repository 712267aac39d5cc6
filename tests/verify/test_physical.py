"""Physical registers' liveness. llc gives each verdict too."""

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from support import GFX90A, check_diagnostics, check_fix, run_llc, wrap

TRACKED = "tracksRegLiveness: true\n"
UNDEFINED, KILLED = "undefined-physical-register", "use-after-kill"
WAVE32, X86, AARCH64 = "-mtriple=amdgcn -mcpu=gfx1030", "-mtriple=x86_64", "-mtriple=aarch64"
SAVES = "stack:\n  - { id: 0, type: spill-slot, size: 8, callee-saved-register: '$x19' }\n"
STACK = "machineFunctionInfo:\n  stackPtrOffsetReg: '$sgpr32'\n"
USE = "S_NOP 0, implicit"
CALL = "BL &g, csr_aarch64_aapcs"


@pytest.mark.parametrize(
    ("lines", "code", "flags", "header"),
    [
        (f"{USE} $vgpr0", UNDEFINED, GFX90A, ""),
        (f"{USE} undef $vgpr0, implicit $exec, implicit $m0", None, GFX90A, ""),
        (f"liveins: $vgpr0 | {USE} $vgpr0_vgpr1", None, GFX90A, ""),
        (f"liveins: $vgpr0_vgpr1:0x3 | {USE} $vgpr1", None, GFX90A, ""),
        (f"liveins: $vgpr0 | {USE} $vgpr1, implicit $vgpr0_vgpr1", None, GFX90A, ""),
        (f"{USE} $vgpr1, implicit-def $vgpr0_vgpr1", None, GFX90A, ""),
        (f"liveins: $vgpr0_vgpr1 | {USE} killed $vgpr0 | {USE} $vgpr0_vgpr1", None, GFX90A, ""),
        (f"liveins: $vgpr0_vgpr1 | {USE} killed $vgpr0_vgpr1 | {USE} $vgpr0", KILLED, GFX90A, ""),
        (f"liveins: $vgpr0 | {USE} killed undef $vgpr0 | {USE} $vgpr0", None, GFX90A, ""),
        (f"dead $sgpr0 = S_MOV_B32 0 | {USE} $sgpr0", KILLED, GFX90A, ""),
        (f"BUNDLE {{ | $sgpr0 = S_MOV_B32 0 | {USE} $sgpr0 | }}", UNDEFINED, GFX90A, ""),
        (f"BUNDLE {{ | $sgpr0 = S_MOV_B32 0 | {USE} internal $sgpr0 | }}", None, GFX90A, ""),
        (f"liveins: $vcc_hi | {USE} $vcc", None, GFX90A, ""),
        (f"liveins: $vcc | {USE} killed $vcc | $sgpr0 = COPY $vcc_hi", KILLED, GFX90A, ""),
        (f"liveins: $vcc | {USE} killed $vcc | $sgpr0 = COPY $vcc_hi", None, WAVE32, ""),
        (f"{USE} $sgpr32", UNDEFINED, GFX90A, ""),
        (f"{USE} $sgpr32", None, GFX90A, STACK),
        (f"{USE} $vgpr63", UNDEFINED, GFX90A, ""),
        (f"{USE} $vgpr64", None, GFX90A, ""),
        ("renamable $sgpr32 = S_MOV_B32 0", None, GFX90A, ""),
        ("renamable $sgpr32 = S_MOV_B32 0", "renamable-reserved", GFX90A, STACK),
        ("$rax = COPY $rbp", UNDEFINED, X86, ""),
        ("$rax = COPY $rbp", UNDEFINED, f"{X86} -no-stack-coloring -no-x86-call-frame-opt", ""),
        ("$rax = COPY $rbp", None, f"{X86} -frame-pointer=all", ""),
        ("$rax = COPY $rbp", None, f"{X86} --stackrealign", ""),
        ("$rax = COPY $rbp", None, X86, "frameInfo:\n  isFrameAddressTaken: true\n"),
        (f"liveins: $x1 | {CALL} | $x0 = COPY $x1", UNDEFINED, AARCH64, ""),
        (f"liveins: $x20 | {CALL} | $x0 = COPY $x20", None, AARCH64, ""),
        (f"{CALL}, implicit-def $x1 | $x0 = COPY $x1", None, AARCH64, ""),
        ("$x0 = COPY $x20", UNDEFINED, AARCH64, ""),
        ("$x0 = COPY $x20", None, AARCH64, SAVES),
        ("$x0 = COPY $x1", UNDEFINED, AARCH64, SAVES),
    ],
)
def test_verdict(lines, code, flags, header, llc):
    body = "\n  ".join(["bb.0:", *lines.split(" | ")])
    text = wrap(body, flags=flags, header=TRACKED + header)
    assert [entry.code for entry in diagnostics(Document(text))] == [code] * bool(code)
    assert bool(run_llc(llc, text, flags=flags).returncode) == bool(code)


def test_a_missing_live_in_is_one_error_however_often_it_is_read():
    check_diagnostics("""
        bb.0:
          S_NOP 0, implicit $vgpr1
          ;                 ^^^^^^ error: `$vgpr1` is not live into bb.0
          S_NOP 0, implicit $vgpr1
          ;                 ^^^^^^ note: also read here
    """)


@pytest.mark.parametrize(("header", "severity"), [(TRACKED, "error"), ("", "warning")])
@pytest.mark.parametrize("distance", [0, 300])
def test_a_read_after_a_kill_points_at_the_kill(header, severity, distance):
    between = "\n          S_NOP 0" * distance
    source = f"""
        bb.0:
          liveins: $vgpr4_vgpr5
          S_NOP 0, implicit killed $vgpr4_vgpr5
          ;                 ^^^^^^ note: ends here{between}
          S_NOP 0, implicit $vgpr5
          ;                 ^^^^^^ {severity}: read after `killed $vgpr4_vgpr5`
    """
    check_diagnostics(source, header=header)


def test_a_misspelt_result_may_be_the_register_that_is_read():
    text = wrap(f"bb.0:\n  $sgrp0 = S_MOV_B32 0\n  {USE} $sgpr0")
    assert len(diagnostics(Document(text))) == 1


def test_a_flag_that_a_successor_needs_cannot_be_dead():
    check_diagnostics("""
        bb.0:
          S_CMP_EQ_U32 0, 0, implicit-def dead $scc
          ;                               ^^^^ error[not-live-out]: live into bb.1
        bb.1:
          liveins: $scc
    """)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "  liveins: $vgpr1\n"),
        ("  liveins:\n", "  liveins: $vgpr1\n"),
        ("  liveins: $vgpr0 ; x\n", "  liveins: $vgpr0, $vgpr1 ; x\n"),
        ("  successors:\n", "  successors:\n  liveins: $vgpr1\n"),
    ],
)
def test_adding_a_live_in(before, after):
    body = "bb.0:\n{}  S_ENDPGM 0, implicit $vgpr1"
    check_fix(body.format(before), "Add `$vgpr1` to the live-ins of bb.0", body.format(after))


def test_adding_a_forgotten_list():
    body = "bb.0:\n{}  S_ENDPGM 0, implicit $vgpr1, implicit $sgpr0"
    after = body.format("  liveins: $vgpr1, $sgpr0\n")
    check_fix(body.format(""), "Add the live-ins of bb.0", after)


def test_marking_undef():
    check_fix(
        f"bb.0:\n  {USE} $vgpr1",
        "Mark `$vgpr1` as `undef` (hides a lost value)",
        f"bb.0:\n  {USE} undef $vgpr1",
    )
