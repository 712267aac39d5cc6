import random
import re

import pytest
from lark import UnexpectedInput

from mir_analysis import limits
from mir_analysis.syntax import grammar
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.nodes import Brace, Flags, Instruction, Kind, Label, Line

OPERANDS = [
    ("killed %12.sub0:vreg_64", Kind.REGISTER, "%12", None),
    ("%007", Kind.REGISTER, "%7", None),
    ("%sum(<2 x s16>)", Kind.REGISTER, "%sum", None),
    ("_", Kind.REGISTER, "$noreg", None),
    ("$", Kind.REGISTER, "$noreg", None),
    ("-17", Kind.IMMEDIATE, "-17", -17),
    ("i32 5", Kind.TYPED_IMMEDIATE, "i32", 5),
    ("i1 true", Kind.TYPED_IMMEDIATE, "i1", 1),
    ("float 1.5e+01", Kind.FLOAT, "float", None),
    ("half 0xH3C00", Kind.FLOAT, "half", None),
    ("fp128 0xL01", Kind.FLOAT, "fp128", None),
    ("x86_fp80 0xK01", Kind.FLOAT, "x86_fp80", None),
    ("%bb.3.exit", Kind.BLOCK, "%bb.3.exit", 3),
    ("%stack.2.buffer", Kind.FRAME_INDEX, "%stack.2.buffer", 2),
    ("%fixed-stack.1", Kind.FRAME_INDEX, "%fixed-stack.1", 1),
    ("%const.4 + 8", Kind.CONSTANT, "%const.4", 4),
    ("%jump-table.5", Kind.JUMP_TABLE, "%jump-table.5", 5),
    ('target-flags(amdgpu-rel32-lo) @"a; b" + 4', Kind.GLOBAL, '@"a; b"', None),
    ("&memcpy", Kind.EXTERNAL, "&memcpy", None),
    ("<mcsymbol .Ltmp1>", Kind.MC_SYMBOL, "<mcsymbol .Ltmp1>", None),
    ("%subreg.sub1", Kind.SUBREG_INDEX, "%subreg.sub1", None),
    ("blockaddress(@f, %ir-block.exit)", Kind.BLOCK_ADDRESS, "@f", None),
    ("target-index(some-start)", Kind.TARGET_INDEX, "some-start", None),
    ("intrinsic(@llvm.trap)", Kind.INTRINSIC, "@llvm.trap", None),
    ("csr_amdgpu", Kind.REGISTER_MASK, "csr_amdgpu", None),
    ("CustomRegMask($sgpr0,$sgpr1)", Kind.REGISTER_MASK, "CustomRegMask", None),
    ("liveout($vgpr0, $vgpr1)", Kind.LIVE_OUT, "liveout", None),
    ("intpred(eq)", Kind.PREDICATE, "eq", None),
    ("shufflemask(1, undef)", Kind.SHUFFLE_MASK, "shufflemask", None),
    ("lanemask(0x30)", Kind.LANE_MASK, "lanemask", 0x30),
    ("dbg-instr-ref(1, 0)", Kind.INSTRUCTION_REF, "dbg-instr-ref", None),
    ("!12", Kind.METADATA, "!12", None),
    ("!DIExpression(DW_OP_plus_uconst, 4)", Kind.METADATA, "!DIExpression", None),
    ("offset $vgpr1, -16", Kind.CFI, "offset", None),
    ("sideeffect attdialect", Kind.ASM_EXTRA, "sideeffect", None),
    ("regdef:VGPR_32", Kind.ASM_FLAG, "regdef", None),
]
LINES = [
    *(f"  %1:_(s32) = OP {text}, implicit $exec" for text, *_ in OPERANDS),
    "bb.1.loop (align 16, landing-pad):",
    "successors: %bb.1(0x40000000), %bb.2(7)",
    "liveins: $vgpr0_vgpr1:0x0C, $sgpr4",
    'OP %0(tied-def 0), debug-location !3 :: (load syncscope("agent") acquire (s32) from %ir.p + 4, align 8)',
    "BUNDLE implicit-def $vgpr0 { ; café 0x1",
]


def statement(text):
    line = parse_line(text)
    assert line.mistake is None
    [node] = line.statements
    return node


def assert_same_as_uncached(text):
    try:
        expected = Line(tuple(template(text) for template in grammar.parse(text)))
    except UnexpectedInput:
        assert parse_line(text).mistake, text
    else:
        assert parse_line(text) == expected, text


@pytest.mark.parametrize(("text", "kind", "name", "value"), OPERANDS)
def test_an_operand(text, kind, name, value):
    [operand] = statement(f"OP {text}").operands
    assert (operand.text, operand.kind, operand.name, operand.value) == (text, kind, name, value)


def test_every_kind_of_operand_has_an_example():
    assert {kind for _, kind, _, _ in OPERANDS} == set(Kind)


def test_the_parts_of_an_instruction():
    node = statement(
        "undef %0.sub1:vreg_64, dead %1:_(<2  x s16>) = nsw OP killed %2(tied-def 0) /* a */,"
        " implicit-def $scc, debug-location !4 :: (load (s32)), (store (s8)) ; b"
    )
    first, second, tied, implicit = node.operands
    assert (node.opcode, node.layout.results, node.layout.flags) == ("OP", 2, {"nsw"})
    assert (first.subreg, first.class_name) == ("sub1", "vreg_64")
    assert first.flags == Flags(is_def=True, is_undef=True)
    assert (second.type, second.flags) == ("<2 x s16>", Flags(is_def=True, is_dead=True))
    assert (tied.tied_to, tied.flags) == (0, Flags(is_killed=True))
    assert implicit.flags == Flags(is_def=True, is_implicit=True)
    assert [mark.text for mark in node.marks] == ["debug-location !4"]
    assert [memory.text for memory in node.memory] == ["(load (s32))", "(store (s8))"]


def test_labels_and_lists():
    label = statement("bb.12.for.body (align 16):")
    assert (label.number, label.ir_name) == (12, "for.body")
    assert label.attributes.number_after("ALIGN") == 16
    assert [op.value for op in statement("successors: %bb.1(0x4), %bb.2").operands] == [1, 2]
    assert [op.value for op in statement("liveins: $vgpr0:0x0C, $sgpr4").operands] == [12, None]


@pytest.mark.parametrize("text", ["", "  \t", "  ; S_NOP", "# S_NOP"])
def test_blank_lines_and_comments_give_nothing(text):
    assert parse_line(text) == Line()


@pytest.mark.parametrize("text", LINES)
def test_lines_that_differ_in_digits_parse_as_they_would_alone(text):
    statements = parse_line(text).statements
    assert statements
    chance = random.Random(0)
    for _ in range(8):
        assert_same_as_uncached(re.sub("[0-9]", lambda _: chance.choice("00123456789"), text))


@pytest.mark.parametrize(
    "texts",
    [
        ("liveins: $a:0x1", "liveins: $a:1x1", "liveins: $a:0x2"),
        ("liveins: $b:1X1", "liveins: $b:0X1", "liveins: $b:2X1"),
        ("OP %0(<0x s8>), double 0x1", "OP %0(<4x s8>), double 0x1", "OP %0(<0x s8>), double 4x1"),
        ("OP fp128 0xL1", "OP fp129 0xL1", "OP fp128 1xL1", "OP fp000 0xL1"),
        ("OP x86_fp80 1.0", "OP x00_fp00 1.0", "OP ppc_fp128 1.0", "OP ppc_fp000 1.0"),
        ("OP %00", "OP %10", "OP %01"),
    ],
)
def test_digits_that_could_change_a_token(texts):
    for text in texts * 2:
        assert_same_as_uncached(text)


def test_a_message_quotes_its_own_line_and_not_one_of_its_shape():
    assert "`1`" in parse_line("S_NOP 0 1").mistake.message
    assert "`2`" in parse_line("S_NOP 0 2").mistake.message


@pytest.mark.parametrize(
    ("text", "opcode", "written", "read"),
    [
        ("%1:vgpr_32 =", "", ["%1"], []),
        ("%1:vgpr_32 COPY %0", "COPY", ["%1"], ["%0"]),
        ("%1 = OP %0.sub0 %2, implicit-def $scc, %", "OP", ["%1", "$scc"], ["%0", "%2"]),
        ("OP %stack.0, %subreg.sub0, %3 :: (load %4", "OP", [], ["%3"]),
        ('OP %0 %1, &"%2" ; %3', "OP", [], ["%0", "%1"]),
        ("OP %0 %1 /* %2 = 4 */", "OP", [], ["%0", "%1"]),
    ],
)
def test_a_broken_instruction_keeps_its_registers(text, opcode, written, read):
    [node], mistake = parse_line(text)
    assert mistake
    assert (node.is_broken, node.opcode) == (True, opcode)
    assert [op.name for op in node.operands if op.flags.is_def] == written
    assert [op.name for op in node.operands if not op.flags.is_def] == read


def test_broken_lines_keep_the_shape_of_the_function():
    [label] = parse_line("bb.4 (align").statements
    assert (type(label), label.number) == (Label, 4)
    [successors] = parse_line("successors %bb.1 %bb.2, %bb.").statements
    assert [op.value for op in successors.operands] == [1, 2]
    assert [type(node) for node in parse_line("BUNDLE 1 2 {").statements] == [Instruction, Brace]


@pytest.mark.parametrize("text", LINES[::4])
def test_every_start_of_a_line_parses_or_has_a_mistake_inside_it(text):
    for end in range(3, len(text)):
        statements, mistake = parse_line(text[:end])
        assert statements
        assert mistake is None or 0 <= mistake.start < mistake.end <= end


def test_limits():
    assert "characters" in parse_line("A" * (limits.LINE_CHARACTERS + 1)).mistake.message
    assert "digits" in parse_line("OP " + "7" * limits.NUMBER_DIGITS).mistake.message


@pytest.mark.parametrize(
    ("head", "item"),
    [("successors: ", "%bb.{}(0x00000001)"), ("%0:gr32 = PHI ", "%123456, %bb.{}")],
)
def test_a_list_of_blocks_may_be_longer_than_other_lines(head, item):
    text = head + ", ".join(map(item.format, range(10_000, 23_200)))
    assert len(text) > limits.LINE_CHARACTERS
    assert parse_line(text).mistake is None
    assert "characters" in parse_line(text + ", ,").mistake.message
