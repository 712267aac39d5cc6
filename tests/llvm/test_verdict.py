"""llc's complaints stand on the lines that they are about."""

import pytest

from mir_analysis.snapshot import Document
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.verdict import verdict, verdict_calls
from stand_ins import stand_in
from support import wrap


def said(program, text):
    document, llc = Document(text), find_llc(program)
    found = verdict(llc, [llc.run(*call) for call in verdict_calls(document)], document).diagnostics
    return [(document.lines[d.range.start.line].strip(), d.message) for d in found]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("S_NOPE 0", "unknown machine instruction name 'S_NOPE'"),
        ("S_NOP 0, implicit $sgpr7", "Bad machine code: Using an undefined physical register"),
        ("%named:sreg_32 = V_MOV_B32_e32 0, implicit $exec", "Illegal virtual register"),
    ],
)
def test_in_a_body(llc, line, words):
    [(found, message)] = said(llc, wrap(f"bb.7:\n  S_NOP 0 ; é\n\nbb.3:\n  S_NOP 0\n  {line}"))
    assert found == line
    assert words in message


def test_twins_get_a_report_each(llc):
    twin = "S_NOP 0, implicit $sgpr7"
    found = said(llc, wrap(f"bb.0:\n  {twin} ; first\n  S_NOP 0\n  {twin} ; second"))
    assert [line.split()[-1] for line, _ in found] == ["first", "second"]


def test_in_a_field(llc):
    assert said(llc, wrap("bb.0:", header="colour: red")) == [
        ("colour: red", "unknown key 'colour'")
    ]


def test_an_llc_that_accepts_what_no_table_excuses(tmp_path):
    [(_, message)] = said(stand_in(tmp_path, "print('---')"), wrap("bb.0:\n  S_BRANCH %bb.9"))
    assert message == "llc loads the file, although mir-ls reports this error"


def test_instructions_that_differ_only_in_their_memory_operands(llc):
    load = "%{}:_(s32) = G_LOAD %0(p1) :: ({} (s32), addrspace 1)"
    lines = ["%0:_(p1) = G_IMPLICIT_DEF", load.format(1, "load")]
    store = "G_STORE %1(s32), %0(p1) :: ({} (s32), addrspace 1)"
    text = wrap("\n  ".join(["bb.0:", *lines, store.format("store"), store.format("load")]))
    assert {line for line, _ in said(llc, text)} == {store.format("load")}
