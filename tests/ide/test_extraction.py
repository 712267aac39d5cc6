"""One function as a file of its own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from mir_analysis.ide.extraction.extract import extract
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.choice import TargetOverride
from mir_analysis.text import Unreadable

MODULE = """\
# RUN: llc -mtriple amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=greedy -o %t.mir %s
--- |
  source_filename = "café.cl"
  target triple = "amdgcn-amd-amdhsa"
  %pair = type { i32, i32 }
  %spare = type { i8 }
  $helper = comdat any
  @table = addrspace(1) global %pair zeroinitializer
  @spare = addrspace(1) global %spare zeroinitializer

  define internal fastcc { i32, i32 } @helper(i32 inreg %x) #1 comdat {
    store i8 0, ptr addrspace(1) @spare
    ret { i32, i32 } poison
  }

  ; Function Attrs: nounwind
  define amdgpu_kernel void @kernel(ptr addrspace(1) %out) #0 !dbg !4 {
  entry:
    %slot = alloca i32, addrspace(5)
    %next = getelementptr i32, ptr addrspace(1) %out, i64 1
    br label %0
  0:
    ret void
  }

  attributes #0 = { "amdgpu-waves-per-eu"="8,8" }
  attributes #1 = { noinline }
  attributes #2 = { cold }
  !llvm.dbg.cu = !{!2}
  !llvm.module.flags = !{!0, !1}
  !0 = !{i32 2, !"Debug Info Version", i32 3}
  !1 = !{i32 1, !"amdhsa_code_object_version", i32 500}
  !2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !3, emissionKind: FullDebug)
  !3 = !DIFile(filename: "a.cl", directory: "/")
  !4 = distinct !DISubprogram(name: "kernel", file: !3, spFlags: DISPFlagDefinition, unit: !2)
  !5 = !DILocalVariable(name: "x", scope: !4)
  !6 = !DILocation(line: 1, scope: !4)
  !7 = !{i32 0, i32 9}
...
---
name: helper
body: |
  bb.0:
    SI_RETURN
...
---
name:            kernel
legalized:       false
tracksRegLiveness: true
frameInfo:
  maxAlignment:    4
  hasCalls:        false
stack:
  - { id: 0, name: slot, size: 4, alignment: 4, debug-info-variable: '!5',
      debug-info-expression: '!DIExpression()', debug-info-location: '!6' }
body:             |
  ; CHECK-LABEL: name: kernel
  bb.0.entry:
    successors: %bb.1
    ; The addresses.
    %0:sreg_64 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @helper, target-flags(amdgpu-rel32-hi) @table, implicit-def $scc
    %1:vreg_64 = COPY %0, debug-location !6
    DBG_VALUE %1, $noreg, !5, !DIExpression(), debug-location !6
    %2:vgpr_32 = V_MOV_B32_e32 %stack.0.slot, implicit $exec
  bb.1 (%ir-block.0, align 4):
    %3:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec, debug-location !DILocation(line: 2, scope: !4) :: (load (s32) from %ir.next, !range !7)
    GLOBAL_STORE_DWORD %1, %2, 4, 0, implicit $exec :: (store (s32) into %ir.next + 4, basealign 16, addrspace 1)
    GLOBAL_STORE_DWORD %1, %3, 0, 0, implicit $exec :: (store (s32) into %ir.out, addrspace 1)
    INLINEASM &"; from %ir.next %bb.0.entry @spare", 1
    S_ENDPGM 0
...
"""

EXTRACTED = """\
# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=greedy -o - %s | FileCheck %s
--- |
  %pair = type { i32, i32 }
  @table = addrspace(1) global %pair zeroinitializer
  declare dso_local fastcc { i32, i32 } @helper(i32 inreg %x) #1
  define amdgpu_kernel void @kernel(ptr addrspace(1) %out) #0 { unreachable }
  attributes #0 = { "amdgpu-waves-per-eu"="8,8" }
  attributes #1 = { noinline }
  !llvm.module.flags = !{!1}
  !1 = !{i32 1, !"amdhsa_code_object_version", i32 500}
  !7 = !{i32 0, i32 9}
  !mir.used = !{!7}
...
---
name: kernel
tracksRegLiveness: true
frameInfo: { maxAlignment: 4 }
stack:
  - { id: 0, size: 4, alignment: 4 }
body: |
  bb.0:
    successors: %bb.1
    ; The addresses.
    %0:sreg_64 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @helper, target-flags(amdgpu-rel32-hi) @table, implicit-def $scc
    %1:vreg_64 = COPY %0
    %2:vgpr_32 = V_MOV_B32_e32 %stack.0, implicit $exec
  bb.1 (align 4):
    %3:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec :: (load (s32), !range !7, addrspace 1)
    GLOBAL_STORE_DWORD %1, %2, 4, 0, implicit $exec :: (store (s32) into unknown-address + 4, basealign 16, addrspace 1)
    GLOBAL_STORE_DWORD %1, %3, 0, 0, implicit $exec :: (store (s32) into %ir.out, addrspace 1)
    INLINEASM &"; from %ir.next %bb.0.entry @spare", 1
    S_ENDPGM 0
...
"""

RUN = "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none -o - %s\n"
EMPTY = "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n"


def last_function(text, options=None, **choices):
    document = Document(text, options)
    return extract(document, document.units[-1], **choices)


def command(*arguments, text):
    program = [sys.executable, "-m", "mir_ls.cli", "extract", "-", *arguments]
    return subprocess.run(program, input=text.encode(), capture_output=True)


def test_only_what_the_function_needs_stays():
    text, notes = last_function(MODULE)
    assert text == EXTRACTED
    assert ["debug info" in notes[0], "alias analysis" in notes[1]] == [True, True]
    assert last_function(text) == (text, ())


def test_the_ir_can_be_kept():
    text, notes = last_function(MODULE, keep_ir=True)
    assert all(kept in text for kept in ("%slot = alloca", "DBG_VALUE", "!llvm.dbg.cu", "!3 ="))
    assert "%spare" not in text
    assert notes == ()


@pytest.mark.parametrize("keep_ir", [False, True])
def test_llc_loads_it(llc, keep_ir):
    text = last_function(MODULE, keep_ir=keep_ir).text
    flags = ["-x=mir", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-run-pass=none"]
    done = subprocess.run([llc, *flags], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert keep_ir or "<0x" not in done.stdout


def test_a_block_whose_address_is_taken_keeps_the_ir():
    text, notes = last_function(
        MODULE.replace("(%ir-block.0", "(ir-block-address-taken %ir-block.0")
    )
    assert "br label %0" in text
    assert notes == ("the IR is kept, since a block's address is taken",)


def test_a_field_loses_the_name_of_a_block():
    table = "jumpTable:\n  kind: inline\n  entries:\n    - { id: 0, blocks: [ '%bb.0.entry' ] }\n"
    assert "[ '%bb.0' ]" in last_function(MODULE.replace("stack:\n", f"{table}stack:\n")).text


def test_a_long_mapping_is_wrapped_and_keeps_its_entries():
    registers = {f"workGroupID{axis}": f"$sgpr{n}" for n, axis in enumerate("XYZ")}
    entries = "".join(f"    {key}: {{ reg: '{name}' }}\n" for key, name in registers.items())
    info = f"machineFunctionInfo:\n  argumentInfo:\n{entries}  occupancy: 4\nbody:"
    text = last_function(RUN + EMPTY.replace("body:", info)).text
    assert "'$sgpr1' },\n    workGroupIDZ: { reg: '$sgpr2' } }\n  occupancy: 4\n" in text
    read = Document(text).units[0].context.header.machine_function_info.get("argumentInfo")
    assert {key: node.get("reg").text for key, node in read.entries.items()} == registers


def test_an_alias_keeps_its_function_defined():
    ir = "--- |\n  @a = alias void (), ptr @g\n  define void @g() {\n    ret void\n  }\n"
    ir += "  define void @f() {\n    ret void\n  }\n...\n"
    text = last_function(RUN + ir + EMPTY.replace("S_ENDPGM 0", "KILL @a")).text
    assert "define void @g() { unreachable }" in text


def test_a_callee_is_declared_in_a_file_that_had_no_ir():
    caller = EMPTY.replace("name: f", "name: g").replace("S_ENDPGM 0", "KILL @f")
    assert "declare void @f()" in last_function(RUN + EMPTY + caller).text
    assert "--- |" not in last_function(RUN + EMPTY).text


@pytest.mark.parametrize(
    ("mentions", "hint", "kept"),
    [
        ("%0:vgpr_32 %1:vgpr_32 %2:vgpr_32", "", []),
        ("%1:vgpr_32 %2:vgpr_32 %0:vgpr_32", "", [0]),
        ("%0:vgpr_32 %2:vgpr_32 %1:vgpr_32", "", [0, 1]),
        ("%0:vgpr_32 %1:vgpr_32 %2:vgpr_32", "$vgpr4", [0, 1]),
        ("%1:vgpr_32", "%3", [1, 3]),
        ("%2", "", [2]),
        ("%new:vgpr_32 %0:vgpr_32", "", [0]),
        ("%9:vgpr_32 %0:vgpr_32", "", [0]),
    ],
)
def test_registers_keep_their_order_class_and_hint(mentions, hint, kept):
    entries = "".join(
        f"  - {{ id: {n}, class: vgpr_32, preferred-register: '{hint if n == 1 else ''}' }}\n"
        for n in range(4)
    )
    body = "".join(f"    {name} = IMPLICIT_DEF\n" for name in mentions.split())
    text = last_function(f"{RUN}---\nname: f\nregisters:\n{entries}body: |\n  bb.0:\n{body}").text
    registers = Document(text).units[0].context.header.registers
    assert list(registers) == [f"%{n}" for n in kept]
    assert registers.preferred == ({"%1": hint} if hint else {})


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("llc -march=amdgcn -passes='a<b>' < %s > %t", "llc -march=amdgcn '-passes=a<b>' -o - %s"),
        (
            "not --crash llc -mtriple=amdgcn -run-pass x -filetype=null %s 2> %t",
            "not --crash llc -mtriple=amdgcn -run-pass=x -o - %s 2>&1",
        ),
        ("llc -mtriple=amdgcn -stop-after=x %s", "llc -mtriple=amdgcn -run-pass=none -o - %s"),
    ],
)
def test_the_run_line_reads_the_new_file(written, expected):
    text = last_function(f"# RUN: {written}\n{EMPTY}").text
    assert text.splitlines()[0] == f"# RUN: {expected} | FileCheck %s"


def test_the_users_target_goes_on_the_run_line_as_text():
    text = last_function(RUN + EMPTY, Options(TargetOverride(cpu="gfx90a; ls"))).text
    assert "'-mcpu=gfx90a; ls'" in text
    assert "gfx900" not in text


def test_a_dump_is_converted_first():
    dump = (Path(__file__).parents[1] / "lsp" / "dump.txt").read_text()
    assert [unit.name for unit in Document(last_function(dump).text).units] == ["second"]


def test_broken_fields_are_refused():
    with pytest.raises(Unreadable, match="error on line 4"):
        last_function(RUN + EMPTY.replace("body:", "stack: [ {\nbody:"))


def test_the_command_takes_a_file_as_people_save_it():
    saved = "\ufeff" + MODULE.replace("\n", "  \r\n")
    done = command("--function", "kernel", "--format", "json", text=saved)
    assert (done.returncode, json.loads(done.stdout)["text"]) == (0, EXTRACTED)


@pytest.mark.parametrize("arguments", [(), ("--function", "other")])
def test_the_command_lists_the_functions_to_choose_from(arguments):
    done = command(*arguments, text=MODULE)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"helper, kernel" in done.stderr


@pytest.mark.parametrize("text", ["", "define void @f() {\nentry:\n  ret void\n}\n"])
def test_the_command_says_how_to_get_a_machine_function(text):
    done = command(text=text)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"no machine function in it; `llc -stop-before" in done.stderr


def test_the_command_refuses_a_folder(tmp_path):
    (tmp_path / "a.mir").write_text(RUN + EMPTY)
    program = [sys.executable, "-m", "mir_ls.cli", "extract", str(tmp_path)]
    done = subprocess.run(program, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "not a folder" in done.stderr
