"""What MIR can refer to in its embedded IR."""

import subprocess

from mir_analysis.syntax.llvm_ir import IrModule

TEXT = r"""--- |
  target datalayout = "e-p:64:64"
  target triple = "amdgcn-amd-amdhsa"
  ; define void @commented() {
  @table = addrspace(4) constant [2 x i32] [i32 1, i32 2]
  @0 = global i32 0
  @"caf\C3\A9" = alias i32, ptr @0
  %pair = type { i32, i32 }
  declare i32 @get(%pair, ...)
  define void @short(ptr %p) { %v = load i32, ptr %p ret void }
  define internal amdgpu_gfx { i32, i32 } @"the one"(ptr align(4) %p,
      <2 x i32>, i32 %1) nounwind "a"="own" #0 {
    %5 = load i32, ptr %p ; %ghost = add
    call void asm "; text", ""()
    call i32 (%pair, ...) @get(%pair zeroinitializer)
    switch i32 %5, label %"a b" [
      i32 0, label %7
    ]
    br label %"a b"
  "a b":                      ; preds = %2
    %sum = add i32 %5, 1
    br label %9
  9:
    ret { i32, i32 } poison
  }
  %late = type { i8 }
  attributes #0 = { "a"="group" memory(read) alignstack=4 "target-cpu"="gfx90a" }
  !0 = distinct !{!0}
  !1 = !DIExpression()
"""


def under(span):
    return TEXT.split("\n")[IrModule(TEXT).row_of(span.anchor) + span.row][span.start : span.end]


def test_the_target():
    module = IrModule(TEXT)
    assert (module.triple, module.data_layout) == ("amdgcn-amd-amdhsa", "e-p:64:64")
    assert under(module.triple_span) == '"amdgcn-amd-amdhsa"'


def test_globals_and_metadata():
    module = IrModule(TEXT)
    kinds = [module.global_(key).kind for key in ("table", 0, "café", "get")]
    assert kinds == ["variable", "variable", "alias", "function"]
    assert under(module.global_("table").span) == "@table"
    assert [module.global_(key) for key in ("commented", "0", 1)] == [None] * 3
    assert [module.metadata(number).kind for number in (0, 1)] == ["MDTuple", "DIExpression"]
    assert module.metadata(2) is None


def test_llvm_may_declare_an_intrinsic_that_the_ir_calls():
    calling = IrModule("--- |\n  define void @f() {\n    call void @llvm.trap()\n  }")
    assert calling.may_have_global("llvm.trap")
    assert not calling.may_have_global("trap")
    assert not IrModule(TEXT).may_have_global("llvm.trap")


def test_a_functions_header():
    module = IrModule(TEXT)
    function = module.function("the one")
    assert (function.is_definition, function.calling_convention) == (True, "amdgpu_gfx")
    assert under(function.span) == '@"the one"'
    assert [argument.name for argument in function.arguments] == ["p", None, 1]
    assert function.attributes == {
        "nounwind": "",
        "a": "group",
        "memory": "read",
        "alignstack": "4",
        "target-cpu": "gfx90a",
    }
    declared = module.function("get")
    assert (declared.is_definition, declared.calling_convention) == (False, "ccc")
    assert [argument.name for argument in declared.arguments] == [None]


def test_blocks_and_values_by_name():
    module = IrModule(TEXT)
    function = module.function("the one")
    assert (function.block_names(), function.value_names()) == (["a b"], ["p", "sum"])
    assert under(function.block("a b").span) == '"a b"'
    assert under(function.value("sum").span) == "%sum"
    assert function.block("sum") is None
    assert module.function("short").value_names() == ["p", "v"]


def test_slots_count_what_is_unnamed_whatever_its_number():
    function = IrModule(TEXT).function("the one")
    assert [(function.value(slot).kind, under(function.value(slot).span)) for slot in range(7)] == [
        ("argument", "<"),
        ("argument", "%1"),
        ("block", "%5"),
        ("instruction", "%5"),
        ("instruction", "call"),
        ("block", "br"),
        ("block", "9"),
    ]
    assert function.value(7) is None


def test_llc_numbers_the_blocks_alike(llc):
    function = IrModule(TEXT).function("the one")
    command = [llc, "-x", "mir", "-run-pass=none", "-o", "-"]
    for slot in range(8):
        source = f"{TEXT}...\n---\nname: the one\nbody: |\n  bb.0 (%ir-block.{slot}):\n...\n"
        done = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
        assert (done.returncode == 0) == (function.block(slot) is not None), done.stderr


def test_ir_cut_off_anywhere_keeps_what_came_before():
    for end in range(TEXT.index("  @0"), len(TEXT)):
        module = IrModule(TEXT[:end])
        for name in module.function_names():
            function = module.function(name)
            assert function.value("absent") is None
            assert function.value(99) is None
        assert module.global_("table").kind == "variable"
