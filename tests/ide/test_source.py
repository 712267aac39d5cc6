import json
import os
import random
import re
from hashlib import md5
from pathlib import Path

import pytest

from mir_analysis import limits
from mir_analysis.flow.pressure import Tracker
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.pressure.tooltips import hint_tooltip
from mir_analysis.ide.source.groups import live_at, live_at_peaks
from mir_analysis.ide.source.locations import source_definition
from mir_analysis.snapshot import Document
from mir_analysis.syntax.debug_info import printed_location
from mir_analysis.text import Position
from support import wrap

SUMS = (Path(__file__).parent / "sums.mir").read_text(encoding="utf-8")
CROWDED = (Path(__file__).parents[1] / "lsp/crowded.mir").read_text(encoding="utf-8")
SOURCE = "#define add(a, b) a + b\nvoid sums() {\n  q = *p;\n  s = add(s, p[4]);\n  top = …;\n"


@pytest.fixture
def opened(tmp_path):
    (tmp_path / "sums.cl").write_text(SOURCE, encoding="utf-8")

    def opened(text=SUMS):
        document = Document(text)
        document.folder = tmp_path
        return document

    return opened


def place_of(document, text):
    return next(Position(n, s.index(text)) for n, s in enumerate(document.lines) if text in s)


def held_at(document, text):
    """For each VGPR's name at the line with this text: its variable or kind, and its line."""
    [unit], line = document.units, place_of(document, text).line
    [index] = unit.chunks_between(line, line)
    live = live_at(document, unit, "VGPR", index, line - unit.chunk_line(index))
    return {
        (name, group.variable or group.kind.name.lower(), group.place and group.place.line)
        for group in live.groups
        for name in group.registers
    }


def hovered(document, text):
    found = hover(document, place_of(document, text))
    return found and found.markdown


def test_each_value_has_its_variable_or_else_its_kind_and_line(opened):
    assert held_at(opened(), "%6:vgpr_32") == {
        ("%0", "address", None),
        ("%1", "passing", None),
        ("%2", "invariant", 3),
        ("%3", "constant", 3),
        ("%4", "accumulator", 1),
        ("%5", "top", 5),
        ("%6", "load", 4),
    }


def test_the_parts_of_a_tuple_are_traced_apart(opened):
    assert {("%9", "accumulator", 1)} <= held_at(opened(), "%9:vreg")
    assert {("%9", "top", 5)} <= held_at(opened(), "%9:vreg")


def test_a_variable_that_is_computed_from_a_register_does_not_name_it(opened):
    text = SUMS.replace("!DIExpression()", "!DIExpression(DW_OP_plus_uconst, 4)")
    assert ("%5", "accumulator", 5) in held_at(opened(text), "%6:vgpr_32")


def test_a_register_that_is_written_again_loses_its_name(opened):
    text = SUMS.replace("S_NOP 0,", "%8 = V_NOT_B32_e32 %7, implicit $exec\n    S_NOP 0,")
    assert ("%9", "top", 5) in held_at(opened(text), "%9:vreg")
    [(what, line)] = [each[1:] for each in held_at(opened(text), "S_NOP") if each[0] == "%8"]
    assert what != "top"
    assert line is None


def test_an_instruction_reference_names_a_result(opened):
    text = SUMS.replace("%6, implicit $exec, debug-location !13", "%6, debug-instr-number 1")
    text = text.replace(
        "DBG_VALUE %8, $noreg, !6, !DIExpression()",
        "DBG_INSTR_REF !6, !DIExpression(DW_OP_LLVM_arg, 0), dbg-instr-ref(1, 0)",
    )
    assert ("%5", "top", 2) in held_at(opened(text), "%6:vgpr_32")


def test_an_argument_is_named_in_its_physical_register(opened):
    named = "DBG_VALUE $vgpr2, $noreg, !6, !DIExpression(), debug-location !10\n    %0:vreg"
    assert ("%1", "top", 2) in held_at(opened(SUMS.replace("%0:vreg", named)), "%3:vgpr_32")


@pytest.mark.parametrize("tracker", Tracker)
@pytest.mark.parametrize("text", [SUMS, CROWDED])
def test_the_groups_add_up_to_the_pressure(text, tracker):
    document = Document(text)
    [unit] = document.units
    for index in range(len(unit.function.chunks)):
        for point in unit.pressure.points(index, tracker):
            live = live_at(document, unit, "VGPR", index, point.row, tracker)
            assert live.count == unit.pressure.model.counters.count(point.at, "VGPR")


def test_a_tooltip_quotes_the_source(opened):
    document = opened()
    tooltip = hint_tooltip(document, place_of(document, "%6:vgpr_32").line)
    assert "**11 VGPRs**" in tooltip
    assert re.search(r"4  loop invariants +sums.cl:3  q = \*p;", tooltip)


def test_a_few_registers_without_debug_info_get_no_groups():
    document = Document(wrap("bb.0:\n  %0:vgpr_32 = IMPLICIT_DEF\n  S_ENDPGM 0, implicit %0"))
    assert "constants" not in hint_tooltip(document, place_of(document, "%0:").line)


def test_hover_on_a_location_shows_its_inlining(opened):
    assert hovered(opened(), "!12").split("\n\n") == [
        "`sums.cl:1:9` in `add`",
        "```text\n#define add(a, b) a + b\n```",
        "Inlined at `sums.cl:4:3` in `sums`",
        "```text\ns = add(s, p[4]);\n```",
    ]
    assert hovered(opened(), "!6,").startswith("Variable `top`, at `sums.cl:2` in `sums`")


def test_a_location_may_be_written_in_full(opened):
    text = SUMS.replace("location !12", "location !DILocation(line: 5, scope: !5, inlinedAt: !10)")
    assert "Inlined at `sums.cl:3:7`" in hovered(opened(text), "!DILocation(line: 5, scope: !5, i")


def test_a_dump_prints_its_locations():
    places = printed_location(" my dir/k.cl:9:11 @[ k.cl:1 ]")
    assert [(p.file.name, p.line, p.column) for p in places] == [
        ("my dir/k.cl", 9, 11),
        ("k.cl", 1, 0),
    ]


def test_definition_is_the_source_line_if_the_file_is_found(opened, tmp_path):
    document = opened()
    assert source_definition(document, place_of(document, "!13")) == (tmp_path / "sums.cl", 4)
    assert source_definition(Document(SUMS), place_of(document, "!13")) is None


def test_source_text_stays_text(opened, tmp_path):
    (tmp_path / "sums.cl").write_bytes(b"\xef\xbb\xbf``` [x](y) \x1b[2J\xff\r\n")
    assert "````text\n``` [x](y) �[2J�\n````" in hovered(opened(), "!12")


@pytest.mark.parametrize(("compiled", "is_quoted"), [(SOURCE, True), ("\n" + SOURCE, False)])
def test_a_file_that_has_changed_is_not_quoted(opened, compiled, is_quoted):
    checksum = md5(compiled.encode(), usedforsecurity=False).hexdigest()
    text = SUMS.replace('where")', f'where", checksumkind: CSK_MD5, checksum: "{checksum}")')
    shown = hovered(opened(text), "!10")
    assert ("q = *p" in shown, "has changed" in shown) == (is_quoted, not is_quoted)


@pytest.mark.parametrize("name", ["notes.txt", "link.cl", "pipe.cl", "huge.cl", r"a\00.cl"])
def test_only_a_modest_regular_source_file_is_read(opened, tmp_path, name):
    (tmp_path / "notes.txt").write_text(SOURCE, encoding="utf-8")
    (tmp_path / "link.cl").symlink_to("notes.txt")
    (tmp_path / "huge.cl").write_text(SOURCE + " " * limits.SOURCE_BYTES, encoding="utf-8")
    os.mkfifo(tmp_path / "pipe.cl")
    assert hovered(opened(SUMS.replace("sums.cl", name)), "!10").endswith(":3:7` in `sums`")


def test_cycles_in_metadata_end(opened):
    assert "Inlined" not in hovered(opened(SUMS.replace("At: !11", "At: !12")), "!12")
    document = opened(SUMS.replace("Block(scope: !3", "Block(scope: !5"))
    assert ("%6", "load", None) in held_at(document, "%6:vgpr_32")


@pytest.mark.parametrize("seed", range(40))
def test_damaged_text_still_has_groups_that_add_up(opened, seed):
    chance, text = random.Random(seed), SUMS
    for _ in range(4):
        start = chance.choice([m.start() for m in re.finditer(r"[!%:(]", text)][8:])
        filler = chance.choice(["", "!12", "!5", '"', "(" * 3000, "9" * 5000, "%9", "\n"])
        text = text[:start] + filler + text[start + chance.randrange(6) :]
    document = opened(text)
    for line, content in enumerate(document.lines):
        hover(document, Position(line, max(0, content.rfind("!"))))
    for unit in document.units:
        for live in live_at_peaks(document, unit):
            assert live.count == unit.pressure.peaks[live.file].registers


def test_the_json_has_the_largest_group_first(run, opened):
    Path("k.mir").write_text(SUMS, encoding="utf-8")
    [function] = json.loads(run("pressure", "--format", "json", "k.mir")[1])["functions"]
    assert function["at_peak"] == function["at_peak_by_file"]["vgpr"]
    assert function["at_peak"][0] == {
        "variable": None,
        "source_file": "sums.cl",
        "source_line": 3,
        "source_text": "q = *p;",
        "kind": "invariant",
        "registers": ["%2"],
        "count": 4,
    }


def test_the_summary_lists_what_spills_and_opens_the_explanation(run):
    summary = run("allocate", "--summary", "-", stdin=CROWDED)[1]
    assert re.search(r"spilled, from values of 16 VGPRs:\n +16 .* %0\n", summary)
    assert "reload:" not in summary
    assert run("allocate", "--explain", "-", stdin=CROWDED)[1].startswith(summary.rstrip())
