"""Whole files with the mistakes that people make, and their quick fixes against llc."""

from pathlib import Path

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from support import GFX90A, run_llc, wrap

SAMPLES = Path(__file__).parent / "samples"


def sample(name):
    return (SAMPLES / f"{name}.mir").read_text(encoding="utf-8")


def covered(document, place):
    (line, start), (_, end) = place
    return document.lines[line][start:end]


def summary(document):
    return [(e.severity, e.code, covered(document, e.range)) for e in diagnostics(document)]


def apply_first_fixes(document):
    edits = [edit for e in diagnostics(document) if e.fixes for edit in e.fixes[0].edits]
    for place, text in sorted(edits, reverse=True):
        document.edit(place, text)
    return "\n".join(document.lines)


def test_six_mistakes_show_in_one_pass():
    assert summary(Document(sample("six-mistakes"))) == [
        ("error", "unknown-class", "vgpr32"),
        ("error", "undefined-physical-register", "$vgpr1"),
        ("error", "unknown-opcode", "V_ADD_U32"),
        ("error", "constant-bus", "%b"),
        ("error", "missing-implicit-operand", "V_MOV_B32_e32"),
        ("error", "unknown-name", "sub0"),
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_quick_fixes_mend_all_six(newline):
    document = Document(sample("six-mistakes").replace("\n", newline))
    apply_first_fixes(document)
    assert summary(document) == []


def test_llc_loads_the_mended_sample(llc):
    text = apply_first_fixes(Document(sample("six-mistakes")))
    assert run_llc(llc, text).returncode == 0


@pytest.mark.parametrize(
    ("name", "expected", "words"),
    [
        ("placeholder-operand", ("error", "syntax", "..."), "expected an operand"),
        ("stale-kill", ("error", "use-after-kill", "$vgpr5"), "killed $vgpr4_vgpr5"),
        ("dead-lane-read", ("warning", "unwritten-lanes", "%t.sub2"), "`sub2`"),
        ("modifier-slot", ("warning", "not-a-modifier", "%stack.1"), "`src0_modifiers`"),
        ("stale-asm-class", ("warning", "stale-asm-flag", "2228233"), "reguse:VGPR_32"),
    ],
)
def test_one_mistake_is_on_its_operand(name, expected, words):
    document = Document(sample(name))
    assert summary(document) == [expected]
    assert words in diagnostics(document)[0].message


def test_a_stale_kill_links_the_flag():
    document = Document(sample("stale-kill"))
    [(place, _)] = diagnostics(document)[0].related
    assert covered(document, place) == "killed"


MENDABLE = {
    "opcode": "bb.0:\n  $sgpr0 = S_MOV_B23 0",
    "register": "bb.0:\n  $sgrp0 = S_MOV_B32 0",
    "class": "bb.0:\n  %0:sreg32 = S_MOV_B32 0",
    "index": "bb.0:\n  %0:sreg_64 = S_MOV_B64 0\n  %1:sreg_32 = COPY %0.sbu1",
    "implicit": "bb.0:\n  $vgpr0 = V_ADD_F32_e32 0, undef $vgpr1 ; comment",
    "first live-in": "bb.0: ; entry\n  S_NOP 0, implicit $vgpr0",
    "live-in": "bb.0:\n  liveins: $vgpr1 ; in\n  S_NOP 0, implicit $vgpr0",
    "successor": "bb.0:\n  successors: %bb.1\n  S_CBRANCH_EXECZ %bb.2, implicit $exec\n"
    "bb.1:\nbb.2:",
    "weighted successor": "bb.0:\n  successors: %bb.1(0x80000000)\n"
    "  S_CBRANCH_EXECZ %bb.2, implicit $exec\nbb.1:\nbb.2:",
    "subreg": "bb.0:\n  %0:sreg_32 = S_MOV_B32 0\n  %1:sreg_64 = REG_SEQUENCE %0, sub0, %0, sub1",
    "virtual kill": "bb.0:\n  %0:sreg_32 = S_MOV_B32 0\n  S_NOP 0, implicit killed %0\n"
    "  S_NOP 0, implicit %0",
    "physical kill": "bb.0:\n  $sgpr0 = S_MOV_B32 0\n  S_NOP 0, implicit killed $sgpr0\n"
    "  S_NOP 0, implicit $sgpr0",
    "undef": "bb.0:\n  S_NOP 0, implicit %0:sreg_32",
    "undef part": "bb.0:\n  %0.sub0:sreg_64 = S_MOV_B32 0",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", MENDABLE)
def test_llc_loads_what_each_kind_of_fix_leaves(kind, newline, llc):
    document = Document(wrap(MENDABLE[kind]).replace("\n", newline))
    assert diagnostics(document)
    text = apply_first_fixes(document).replace("\n", newline)
    assert summary(document) == []
    done = run_llc(llc, text, flags=GFX90A)
    assert done.returncode == 0, done.stderr
