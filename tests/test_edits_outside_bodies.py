"""An edit of the IR, a header, a document's edge or a dump redoes only what depends on it.

Any series of such edits gives what a fresh open gives.
"""

from dataclasses import fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mir_analysis.cancel import Cancelled, interruptible
from mir_analysis.dump import outline as dump_outline
from mir_analysis.dump import rereading
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.snapshot import Document, Options, outliner
from mir_analysis.syntax import llvm_ir_index, reoutline
from mir_analysis.syntax.changes import LineChange
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.triton import DAG_HEADING
from mir_analysis.text import BOM, Position, Range

RUN = "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a %s\n"
IR = """\
--- |
  ; a note
  target triple = "amdgcn-amd-amdhsa"
  @table = addrspace(1) global i32 0
  define amdgpu_kernel void @f(ptr %p) #0 {
  entry:
    %q = getelementptr i8, ptr %p, i64 4
    ret void
  }
  define void @g() #1 {
    ret void
  }
  declare void @callee()
  attributes #0 = { "target-cpu"="gfx90a" "amdgpu-num-vgpr"="8" }
  attributes #1 = { "target-cpu"="gfx1100" }
  !0 = !DILocation(line: 1, scope: !2)
  !1 = !DILocation(line: 2, scope: !2)
  !2 = distinct !DISubprogram(name: "f")
...
"""
FUNCTIONS = """\
---
name: f
tracksRegLiveness: true
registers:
  - { id: 0, class: vreg_1024_align2 }
body: |
  bb.0.entry:
    %0 = IMPLICIT_DEF debug-location !0
    %1:vgpr_32 = FLAT_LOAD_DWORD %0.sub0_sub1, 0, 0, implicit $exec, implicit $flat_scr :: \
(load (s32) from %ir.q)
    S_ENDPGM 0, implicit %0, implicit %1
...
---
name: g
body: |
  bb.0:
    %0:sreg_32 = S_MOV_B32 @table, debug-location !1
    %1:sreg_32 = S_MOV_B32 @f
    S_ENDPGM 0, implicit %0
...
"""
MODULE = RUN + IR + FUNCTIONS
SPLIT = (
    "# RUN: split-file %s %t\n# RUN: llc -mtriple=amdgcn -mcpu=gfx90a %t/a.mir\n"
    f"#--- a.mir\n{IR}{FUNCTIONS}#--- notes\nsome text\n#--- b.mir\n{FUNCTIONS}"
)


def dump_of(title, number):
    return f"""\
# *** IR Dump After {title} ***:
# Machine code for function f: IsSSA, TracksLiveness
Function Live Ins: $vgpr0 in %0

bb.0.entry:
  liveins: $vgpr0
  %0:vgpr_32 = COPY $vgpr0
  %1:vgpr_32 = V_ADD_U32_e32 {number}, %0:vgpr_32, implicit $exec
  S_ENDPGM 0, implicit %1:vgpr_32

# End machine code for function f.

"""


REPORT = "*** Bad machine code: Something is wrong ***\n- function:    f\n"
DUMPS = "".join(dump_of(f"Pass {number}", number) for number in range(3)) + REPORT
LOGGED = "".join(f"[12:00] {line}\n" for line in DUMPS.splitlines())
TEXTS = {
    "module": MODULE,
    "no RUN line": IR + FUNCTIONS,
    "no IR": RUN + FUNCTIONS,
    "no target": FUNCTIONS,
    "mistakes": f"{MODULE}astray\n---\nname: f\nbody: >\n  bb.0:\n---\n{DAG_HEADING}\n{IR}",
    "split-file": SPLIT,
    "dumps": RUN + DUMPS,
    "logged dumps": LOGGED + dump_of("Another", 7),
}
SLIPS = [
    *["\n", " ", "#", "x", "1", '"', BOM, "\x1b[1m", "---\n", "...\n", "--- |\n", "body: |\n"],
    *["name: g\n", "bb.0:\n", RUN, "#--- c.mir\n", "noPhis: true\nisOutlined: false\n", "> "],
    *[f"{DAG_HEADING}\n", "** MACHINEINSTRS **\n", '  attributes #1 = { "target-cpu"="gfx9" }\n'],
    *["  !1 = !{}\n", '  attributes #2 = { "frame-pointer"="all" }\n', "  $eax = MOV32ri 0\n"],
]


def described(section):
    plain = {part.name: getattr(section, part.name) for part in fields(section)}
    return plain | {"body": section.body.texts, "file": section.file.line}


def everything(document):
    lines = range(len(document.lines))
    return (
        diagnostics(document),
        pressure_hints(document, 0, len(lines)),
        [(described(unit.section), unit.context.choice) for unit in document.units],
        [vars(file) for file in document.files],
        [(unit := document.unit_at(line)) and unit.section.line for line in lines],
        (document.bare_lines, document.run_lines, document.release, document.is_dump),
    )


def fresh(document):
    return Document("\n".join(document.lines), document.options)


@st.composite
def edits_of(draw, text):
    line = draw(st.integers(0, text.count("\n")))
    column = draw(st.sampled_from([0, 0, 0, 2, 3, 7, 20, 200]))
    ends = [(line, column), (line, column + 1), (line + 1, 0), (line + 3, 0), (line + 12, 0)]
    typed = st.just("") | st.sampled_from(SLIPS) | st.sampled_from(text.splitlines(keepends=True))
    return Range(Position(line, column), Position(*draw(st.sampled_from(ends)))), draw(typed)


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.data())
def test_any_series_of_edits_gives_what_a_fresh_open_gives(text, data):
    document, follower = Document(text), Document(text)
    everything(document), everything(follower)
    for _ in range(4):
        for edit in data.draw(st.lists(edits_of(text), min_size=1, max_size=2)):
            document.edit(*edit)
        expected = everything(fresh(document))
        assert everything(document) == expected
    follower.restore(document.snapshot())
    assert everything(follower) == expected


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(edits_of(IR), min_size=1, max_size=4))
def test_an_edited_index_is_like_a_fresh_one_and_names_each_answer_that_changed(series):
    def answers(index):
        for question in [
            lambda module: (module.triple, module.triple_span),
            lambda module: module.global_names(),
            lambda module: module.mentions("frame-pointer"),
            lambda module: module.mentions("gfx1100"),
            lambda module: module.may_have_global("callee"),
            lambda module: module.global_("table"),
            lambda module: module.metadata(1),
            lambda module: (f := module.function("g")) and (f.attributes, f.symbol),
        ]:
            asked = set()
            yield question(IrModule(index, asked)), asked

    document, index = Document(IR), llvm_ir_index.IrIndex(IR)
    for edit in series:
        before = list(answers(index))
        document.edit(*edit)
        changed = index.replace(text := "\n".join(document.lines))
        after = list(answers(index))
        assert after == list(answers(llvm_ir_index.IrIndex(text)))
        for (old, asked), (new, _) in zip(before, after, strict=True):
            assert old == new or asked & changed


@given(*[st.lists(st.sampled_from("ab"), min_size=1, max_size=6)] * 3)
def test_a_change_of_lines_covers_all_that_differ(first, second, third):
    change = LineChange.between(first, second).then(LineChange.between(second, third))
    start, old_end, new_end = change
    assert 0 <= start < min(old_end, new_end)
    assert first[:start] + third[start:new_end] + first[old_end:] == third


def retype(document, old, new):
    """Replaces the first `old`, as an editor would."""
    above, found, _ = "\n".join(document.lines).partition(old)
    assert found
    start, end = (
        Position(text.count("\n"), len(text.rpartition("\n")[2])) for text in (above, above + old)
    )
    document.edit(Range(start, end), new)


def redone_by(text, old, new):
    """The functions that are verified again after an edit."""
    document = Document(text)
    diagnostics(document)
    retype(document, old, new)
    redone = [unit.name for unit in document.units if not unit.is_checked]
    assert everything(document) == everything(fresh(document))
    return redone


@pytest.mark.parametrize(
    ("old", "new", "redone"),
    [
        ("; a note", "; two\n  ; lines", []),
        ("declare void @callee()", "declare void @other()", []),
        ("  !2 =", "  !3 = !{}\n  !2 =", []),
        ("%q = get", "%r = get", ["f"]),
        ("@table =", "@chair =", ["g"]),
        ("!1 = !DILocation", "!1 = !DIFile", ["g"]),
        ("gfx1100", "gfx1101", ["g"]),
        ('"8"', '"16"', ["f"]),
        ("class: vreg_1024_align2", "class: vreg_64_align2", ["f"]),
        ("name: g\n", "name: g\nalignment: 4\n", ["g"]),
        ("---\nname: g", "---\nname: h\n---\nname: g", ["h"]),
        ("...\n---\nname: g", "...\nastray\n---\nname: g", []),
        ("%s\n", "%s\n# RUN: FileCheck\n", []),
        ("gfx90a %s", "gfx942 %s", ["f", "g"]),
    ],
)
def test_an_edit_redoes_only_the_functions_that_read_what_it_changed(old, new, redone):
    assert redone_by(MODULE, old, new) == redone


@pytest.mark.parametrize(
    ("old", "new", "redone"),
    [("name: g", "name: h", ["h"]), ("name: f", "name: h", ["h", "g"])],
)
def test_without_ir_a_new_name_redoes_only_the_functions_that_mention_it(old, new, redone):
    assert redone_by(RUN + FUNCTIONS, old, new) == redone


def test_a_kept_problem_follows_the_line_of_ir_that_it_points_at():
    document = Document(MODULE.replace("gfx1100", "gfx9000"))
    diagnostics(document)
    retype(document, "; a note", "; two\n  ; lines")
    assert document.units[1].is_checked
    [line] = (d.range.start.line for d in diagnostics(document) if d.code == "unknown-target")
    assert document.lines[line] == "  define void @g() #1 {"


def calls_of(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or real(*given))
    return calls


@pytest.mark.parametrize("text", [MODULE, SPLIT], ids=["one file", "split-file"])
def test_an_edit_of_a_header_reads_only_its_document(text, monkeypatch):
    document = Document(text)
    name = document.units[1].section.line
    monkeypatch.setattr(outliner, "outline", None)
    reads = calls_of(monkeypatch, reoutline, "read_documents")
    retype(document, "name: g\n", "name: g\nalignment: 4\n")
    assert document.units[1].header.field("alignment").integer == 4
    assert [rows for *_, rows in reads] == [range(name - 1, name + 7)]


def test_an_edit_of_the_ir_cuts_only_the_definitions_beside_it(monkeypatch):
    document = Document(MODULE)
    assert document.module_at(0).metadata(1).kind == "DILocation"
    cuts = calls_of(monkeypatch, llvm_ir_index, "_cut")
    retype(document, "!1 = !DILocation", "!1 = !DIFile")
    assert document.module_at(0).metadata(1).kind == "DIFile"
    assert [text.count("\n") for (text,) in cuts] == [2]


@pytest.mark.parametrize("text", [DUMPS, LOGGED], ids=["plain", "logged"])
def test_an_edit_of_a_dump_reads_only_that_dump(text, monkeypatch):
    document = Document(text)
    diagnostics(document)
    monkeypatch.setattr(outliner, "outline", None)
    reads = calls_of(monkeypatch, rereading, "read_dump")
    retype(document, "V_ADD_U32_e32 1", "V_SUB_U32_e32 1")
    assert [unit.is_checked for unit in document.units] == [True, False, True]
    assert len(reads) == 1


def test_an_edit_of_a_dump_respells_only_its_own_line(monkeypatch):
    document = Document(DUMPS)
    assert document.is_dump
    respelt = calls_of(monkeypatch, dump_outline, "in_place")
    retype(document, "V_ADD_U32_e32 2", "V_SUB_U32_e32 2")
    assert document.is_dump
    assert [line.split()[2] for line, _ in respelt if line] == ["V_SUB_U32_e32"]


def test_a_key_can_interrupt_the_diagnostics_of_many_functions_that_are_all_cached():
    document = Document(RUN + "".join(f"---\nname: f{n}\nbody: |\n" for n in range(100)))
    diagnostics(document)
    with pytest.raises(Cancelled), interruptible(lambda: True):
        diagnostics(document)


def test_new_options_reach_every_function():
    document = Document(MODULE)
    everything(document)
    document.options = Options(release=19)
    assert [unit.context.release for unit in document.units] == [19, 19]


def test_a_dump_whose_reading_is_cancelled_and_then_edited_is_read_in_full():
    document = Document(DUMPS)
    with pytest.raises(Cancelled), interruptible(lambda: True):
        diagnostics(document)
    retype(document, "V_ADD_U32_e32 1", "V_SUB_U32_e32 1")
    assert everything(document) == everything(fresh(document))


def test_a_request_in_the_middle_of_reading_a_dump_sees_the_units_that_stay():
    document, seen = Document(DUMPS), []

    def answer_request():
        with interruptible(lambda: False):
            seen.append([unit.section for unit in document.units])

    with interruptible(answer_request):
        sections = [unit.section for unit in document.units]
    assert seen[0] == sections
