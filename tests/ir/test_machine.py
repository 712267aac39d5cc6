"""The machine function, its rewriter, and the text that they lead back to."""

import pytest

from mir_analysis.flow.reaching import reaching_definitions
from mir_analysis.ir.operands import ALL_LANES, DEF
from mir_analysis.ir.rewriter import Rewriter
from mir_analysis.ir.text_edits import body_lines, text_edits, text_of
from mir_analysis.snapshot import Document
from support import wrap

BODY = """
    bb.0:
      liveins: $vgpr0
      %0:vgpr_32 = COPY $vgpr0   ; argument
      ; a remark
      %1:vgpr_32 = nofpexcept V_FMAC_F32_e32 %0,   killed %0, %0, implicit $mode, implicit $exec
      BUNDLE implicit %1 {
        S_NOP 0, implicit %1
      }
    bb.1:
      S_ENDPGM 0, implicit %1
"""


def machine(body):
    return Document(wrap(body)).units[0].machine


def lines_of(function):
    return [text.strip() for text, _ in body_lines(function) if text.strip()]


@pytest.mark.parametrize(
    ("text", "reads", "writes", "clobbers"),
    [
        ("implicit %0", ALL_LANES, 0, 0),
        ("implicit %0.sub1", 0xC, 0, 0),
        ("implicit undef %0", 0, 0, 0),
        ("implicit internal %0", 0, 0, 0),
        ("implicit-def %0.sub1", 0, 0xC, 0xC),
        ("implicit-def undef %0.sub1", 0, 0xC, ALL_LANES),
        ("implicit-def %0.unknown", ALL_LANES, ALL_LANES, 0),
        ("implicit $unknown", 0, 0, 0),
    ],
)
def test_what_an_operand_reads_and_writes(text, reads, writes, clobbers):
    operand = machine(f"bb.0:\n  S_NOP 0, {text}").instructions[0].operands[1]
    assert (operand.reads, operand.writes, operand.clobbers) == (reads, writes, clobbers)


def test_names_ties_bundles_and_users():
    function = machine(BODY)
    _, fmac, head, member, _ = function.instructions
    assert fmac.named("src1").flags.is_killed
    assert fmac.named("offset") is None
    assert fmac.named("src0") is fmac.named("src2")
    assert fmac.ties == {3: 0}
    assert function.blocks[0].bundles[-1] == (head, member)
    assert (function.definition["%1"], function.users["%1"]) == (1, [2, 3, 4])


@pytest.mark.parametrize(
    "text",
    [
        "early-clobber %0:sreg_32 = nofpexcept S_MOV_B32 1, implicit-def dead $scc",
        "%0:_(s32) = G_LOAD %1(p1), debug-instr-number 1 :: (volatile load (s32), addrspace 1)",
        'INLINEASM &"", 0, 10, def %0:vgpr_32, 2147483657, %0(tied-def 3)',
    ],
)
def test_an_instruction_prints_as_it_was_written(text):
    assert text_of(machine(f"bb.0:\n  {text}").instructions[0]) == text


def rewritten(function):
    copy, fmac, _, member, end = function.instructions
    rewriter = Rewriter(function)
    make, name = rewriter.operands, rewriter.new_register("vgpr_32")
    result = make.register(name, flags=DEF, class_name="vgpr_32")
    rewriter.erase(copy)
    rewriter.insert_before(fmac, fmac.derive("IMPLICIT_DEF", [result]))
    rewriter.set_operand(fmac, 2, make.renamed(fmac.operands[2], name))
    rewriter.insert_after(member, copy)
    rewriter.replace(end, end.with_operation("S_NOP", [make.immediate(1)]))
    rewriter.add_live_ins(0, ["$vgpr1"])
    rewriter.add_live_ins(1, ["$vgpr2"])
    return rewriter.finish()


def test_rewriting_keeps_comments_spacing_and_the_old_function():
    old = machine(BODY)
    before = lines_of(old)
    new = rewritten(old)
    assert lines_of(new) == [
        "bb.0:",
        "liveins: $vgpr0, $vgpr1",
        "; argument",
        "; a remark",
        "%2:vgpr_32 = IMPLICIT_DEF",
        before[4].replace("killed %0", "killed %2"),
        *before[5:8],
        "%0:vgpr_32 = COPY $vgpr0",
        "bb.1:",
        "liveins: $vgpr2",
        "S_NOP 1",
    ]
    assert lines_of(old) == before
    assert new.instructions[2] is old.instructions[2]
    assert [new.row(instr) for instr in new.instructions] == [4, 4, 5, 6, 2, 9]
    assert (new.registers["%2"].class_name, old.registers["%2"].class_name) == ("vgpr_32", "")
    assert new.users["%2"] == [1]


def test_a_bundle_moves_whole():
    function = machine(BODY)
    bundle, rewriter = function.blocks[0].bundles[-1], Rewriter(function)
    for instr in bundle:
        rewriter.erase(instr)
    rewriter.insert_before(function.instructions[-1], *bundle)
    before = lines_of(function)
    assert lines_of(rewriter.finish()) == [*before[:5], "bb.1:", *before[5:8], before[-1]]


def test_the_edits_give_the_same_text_as_the_lines():
    new = rewritten(machine(BODY))
    texts = [text + "\n" for chunk in new.source.chunks for text in chunk.texts]
    edits = list(text_edits(new))
    for (chunk, row, start, end), text in edits:
        row += new.chunk_rows[chunk]
        texts[row] = texts[row][:start] + text + texts[row][end:]
    assert "".join(texts) == "".join(text + "\n" for text, _ in body_lines(new))
    assert "2" in [edit.text for edit in edits]


def test_each_lane_is_reached_by_its_last_write_on_each_path():
    function = machine("""
        bb.0:
          undef %0.sub0:vreg_64 = IMPLICIT_DEF
          %0.sub1:vreg_64 = IMPLICIT_DEF
        bb.1:
          S_NOP 0, implicit %0, implicit %0.sub0
          %0.sub1:vreg_64 = IMPLICIT_DEF
          S_BRANCH %bb.1
    """)

    def rows(read):
        return sorted(
            function.row(each.instr) for each in reaching_definitions(function, read, 1, 0)
        )

    _, whole, low = function.instructions[2].operands
    assert (rows(whole), rows(low)) == ([1, 2, 5], [1])
