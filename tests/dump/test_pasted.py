"""Bodies with no YAML, and text with a prefix on each line."""

import re

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.dumps.conversion import convert, why_no_dump
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.snapshot import Document
from mir_analysis.text import Position
from support import run_llc

BODY = """\
  %1:sreg_32 = V_CMP_EQ_U32_e64 0, %0.sub1:vreg_64, implicit $exec
  $vcc_lo = COPY %1:sreg_32

  %2:vgpr_32 = V_CNDMASK_B32_e32 0, %0.sub0:vreg_64, implicit $vcc_lo, implicit $exec
  S_ENDPGM 0, implicit %2:vgpr_32
"""
DUMP = f"""\
# After Greedy Register Allocator
# Machine code for function f: NoPHIs, TracksLiveness

0B\tbb.0:
16B\t  %0:vreg_64 = IMPLICIT_DEF
{BODY}
# End machine code for function f.
"""
REPORT = """\
*** Bad machine code: Made up for this test ***
- function:    f
- basic block: %bb.0  (0x1)
- instruction: 16B\t%0:vreg_64 = IMPLICIT_DEF
"""
PREFIXES = [
    "2031-07-09T23:59:{n:02}.5Z ",
    "# | ",
    "> > ",
    "[{n:3}.25s] ",
    "é build\t{n}\t",
    "{n}: ",
]


def prefixed(text, prefix):
    lines = (prefix.format(n=n) + line for n, line in enumerate(text.splitlines(), 5))
    return "".join(f"{line.rstrip()}\n" for line in lines)


def seen(text):
    """Each hint with the end of the text before it, and the hover on a subregister."""
    document = Document(text)
    hints = pressure_hints(document, 0, len(document.lines))
    line = next(n for n, each in enumerate(document.lines) if "%0.sub1" in each)
    shown = hover(document, Position(line, document.lines[line].index("%0.sub1")))
    ends = [(document.lines[at.line][: at.column][-5:], label) for at, label in hints]
    return ends, re.sub(r"lines? \d+", "", shown.markdown)


def loads(llc, text):
    converted = convert(Document(text)).text
    flags = converted.partition("llc ")[2].partition(" -run-pass")[0]
    done = run_llc(llc, converted, flags=flags)
    assert done.returncode == 0, converted + done.stderr
    return converted


@pytest.mark.parametrize("text", [DUMP, BODY], ids=["dump", "body"])
@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefix_changes_nothing(text, prefix):
    pasted = f"Have a look at this:\n{prefixed(text, prefix)}Thanks\n"
    assert len(seen(text)[0]) >= 4
    assert seen(pasted) == seen(text)
    assert seen("\ufeff" + prefixed(text, prefix).replace("\n", " \r\n")) == seen(text)
    assert convert(Document(pasted)) == convert(Document(text))


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefixed_report_is_shown_on_its_instruction(prefix):
    document = Document(prefixed(DUMP + REPORT, prefix))
    [error] = diagnostics(document)
    (line, start), (_, end) = error.range
    assert (line, document.lines[line][start:end]) == (4, "%0:vreg_64 = IMPLICIT_DEF")
    assert "should refuse" in convert(document).notes[-1]


@pytest.mark.parametrize("text", [DUMP, BODY], ids=["dump", "body"])
def test_wave32_code_converts_for_a_cpu_that_has_it(llc, text):
    assert "-mcpu=gfx1030 -mattr=+wavefrontsize32" in loads(llc, text)


@pytest.mark.parametrize(
    "body",
    [
        "%1:gr32 = ADD32rr %0, %7, implicit-def $eflags\nJCC_1 %bb.4.exit, 4, implicit $eflags",
        "bb.3.loop:\n  $eax = MOV32rm %stack.2.x, 1, $noreg, 0, $noreg :: (load (s32) from %ir.x)",
        "%2(s32) = G_ADD %0, %1\n$eax = COPY %2(s32)\nRET 0, implicit $eax",
        "%1:gr32 = COPY %2\n%2:gr32 = COPY $edi\nRET 0",
        "bb.0:\n  $eax = MOV32ri 1\nand after the pass:\nbb.0:\n  $eax = MOV32ri 2",
    ],
)
def test_what_a_body_lacks_is_supplied(llc, body):
    assert [entry.code for entry in diagnostics(Document(body))] == ["bad-document"]
    assert "x86_64" in loads(llc, body)


def test_a_body_alone_is_one_error_and_its_mistakes_are_warnings():
    found = diagnostics(Document(BODY.replace("S_ENDPGM", "S_ENDPMG")))
    assert [(entry.severity, entry.code) for entry in found] == [
        ("error", "bad-document"),
        ("warning", "unknown-opcode"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        prefixed(DUMP + REPORT, "# CHECK: "),
        prefixed(BODY, "# "),
        f"name: f\n{BODY}",
        "%1 = add i32 %0, 1\nret i32 %1\n",
        "It prints # Machine code for function f: and stops.\nWhy?\n",
    ],
)
def test_other_text_is_not_taken_for_pasted_code(text):
    assert not Document(text).is_dump


@pytest.mark.parametrize("prefix", ["", "> "])
def test_a_report_with_no_function_says_so(prefix):
    document = Document(prefixed(REPORT, prefix))
    assert why_no_dump(document).startswith("this report has no function")
    assert "but not its function" in diagnostics(document)[0].message


def test_the_ir_of_a_quoted_file_is_no_part_of_its_body():
    ir = "--- |\n  define void @f() {\n    ret void\n  }\n  declare i32 @g(i32)\n...\n"
    body = "  bb.0:\n    %0:vgpr_32 = IMPLICIT_DEF\n    S_ENDPGM 0, implicit %0\n"
    document = Document(prefixed(f"{ir}---\nname: f\nbody: |\n{body}...\n", "> "))
    assert [(entry.code, entry.range.start.line) for entry in diagnostics(document)] == [
        ("bad-document", 0)
    ]


FILE = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none -o - %s
--- |
  define void @named() {
    ret void
  }
...
---
name: named
alignment: 4
body: |
  bb.0:
    %0:vgpr_32 = IMPLICIT_DEF

    S_ENDPGM 0, implicit %0
...
"""


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_whole_file_only_loses_its_prefix(prefix):
    text = prefixed(FILE, prefix)
    with_others = prefixed(f"Running\n{FILE}Done\n", prefix)
    for pasted in (text, "\ufeff" + text.replace("\n", "\r\n"), f"Look:\n{with_others}Thanks\n"):
        assert convert(Document(pasted)).text == FILE
    [found] = diagnostics(Document(text))
    assert "has a prefix on each line" in found.message
    assert found.severity == ("warning" if prefix.startswith("#") else "error")


@pytest.mark.parametrize("prefix", ["# ", "# CHECK: "])
def test_a_file_in_comments_stays_so(prefix):
    assert diagnostics(Document(prefixed(FILE.partition("\n")[2], prefix))) == []


def test_a_quoted_body_above_the_only_name_is_no_quoted_file():
    found = diagnostics(Document("> body: |\n> ---\n> name: f\n"))
    assert not any("prefix on each line" in each.message for each in found)
