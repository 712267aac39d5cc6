"""A function's YAML fields: what they say, what is wrong with them, and that llc agrees."""

import re
import subprocess

import pytest

from mir_analysis.ir import header as header_module
from mir_analysis.ir.header import FieldReader, read_header


def fields(text):
    return {part.partition(":")[0]: part for part in re.split(r"(?m)^(?=\w+:)", text) if part}


def read(text, reader=None):
    return read_header(fields("name: f\n" + text), reader)


def under(text, span):
    return fields(text)[span.anchor].split("\n")[span.row][span.start : span.end]


def fixed(text, problem):
    ((span, new),) = problem.fixes[0].edits
    parts = fields(text)
    lines = parts[span.anchor].split("\n")
    lines[span.row] = lines[span.row][: span.start] + new + lines[span.row][span.end :]
    return "".join({**parts, span.anchor: "\n".join(lines)}.values())


def loads(llc, text):
    command = [llc, "-x", "mir", "-mtriple=amdgcn", "-run-pass=none", "-o", "-"]
    source = f"---\nname: f\n{text}\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n"
    done = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    return done.returncode == 0


FULL = """\
tracksRegLiveness: yes
isSSA: <none>
legalized: false
registers:
  - { id: 0, class: vgpr_32, preferred-register: '', flags: [  ] }
  # between
  - { id: 1, class: sreg_32, preferred-register: '$sgpr4' }
  - id: 2
    class: 'vgpr_32'
    flags: [ WWM_REG ]
  - { id: 3, class: vreg_64 }
liveins:
  - { reg: '$vgpr0', virtual-reg: '%0' }
frameInfo:
  maxAlignment: 4
fixedStack:
  - { id: 0, offset: -8, size: 8 }
stack:
  - { id: 4, type: spill-slot, size: 0x10,
      alignment: 4 }
constants:
  - id: 0
    value: i32 7
jumpTable:
  kind: inline
  entries:
    - { id: 1, blocks: [ '%bb.0' ] }
machineMetadataNodes:
  - '!5 = distinct !{!5}'
machineFunctionInfo:
  mode: { ieee: false }
"""
ONE = "registers:\n  - { id: 0, class: vgpr_32 }\n"
MISTAKES = [
    ("trackRegLiveness: true", "yaml-unknown-key", "trackRegLiveness"),
    ("frameInfo:\n  hasCall: true", "yaml-unknown-key", "hasCall"),
    ("stack:\n  - { id: 0, sise: 4 }", "yaml-unknown-key", "sise"),
    ("stack:\n  - { id: 0, type: variable-sized, size: 4 }", "yaml-unknown-key", "size"),
    ("stack:\n  - { id: 0 }", "yaml-missing-key", "{"),
    ("jumpTable:", "yaml-missing-key", "jumpTable"),
    ("legalized: 1", "yaml-value", "1"),
    ("legalized:", "yaml-value", "legalized"),
    ("alignment: 0x10", "yaml-value", "0x10"),
    ("alignment: 12", "yaml-value", "12"),
    ("frameInfo:\n  maxAlignment: 4294967296", "yaml-value", "4294967296"),
    ("frameInfo: []", "yaml-value", "["),
    ("liveins: $vgpr0", "yaml-value", "$vgpr0"),
    ("constants:\n  - { id: 0, value: i32 1, isTargetSpecific: si }", "yaml-value", "si"),
    ("stack:\n  - { id: 0, size: 4 }\n  - { id: 00, size: 4 }", "duplicate-id", "00"),
    (ONE + "  - { id: 0, class: vgpr_32 }", "duplicate-id", "0"),
    (ONE + "  - { class: vgpr_32, id: 0x0 }", "duplicate-id", "0x0"),
    (ONE + "   - { id: 1, class: vgpr_32 }", "yaml-syntax", "-"),
    (ONE + "  { id: 1, class: vgpr_32 }", "yaml-syntax", "{"),
    (ONE + "  - { id: 1, class: vgpr_32 },", "yaml-syntax", ","),
    ("legalized: 'true", "yaml-syntax", "'true"),
]


def test_every_field_is_read():
    header = read(FULL)
    assert header.problems == ()
    assert (header.name, header.name_span) == ("f", ("name", 0, 6, 7))
    assert header.tracks_reg_liveness
    assert [header.flag(key) for key in ("legalized", "isSSA", "selected")] == [False, None, None]
    assert [(reg.text, virtual.text) for reg, virtual in header.live_ins] == [("$vgpr0", "%0")]
    assert header.stack[4][:4] == ("", "spill-slot", 16, 4)
    assert header.fixed_stack[0].offset == -8
    assert header.constants[0].value == "i32 7"
    assert under(FULL, header.jump_tables[1].blocks[0].text_span) == "%bb.0"
    assert list(header.machine_metadata) == [5]
    assert header.frame_info.get("maxAlignment").integer == 4
    assert header.machine_function_info.get("mode").get("ieee").boolean is False


@pytest.mark.parametrize("text", [FULL, FULL.replace("{ id", "{id")], ids=["llc's", "other"])
def test_registers_read_alike_in_any_layout(text):
    registers = read(text).registers
    assert registers.classes == {"%0": "vgpr_32", "%1": "sreg_32", "%2": "vgpr_32", "%3": "vreg_64"}
    assert registers.preferred == {"%1": "$sgpr4"}
    assert [flag.text for flag in registers.flags["%2"]] == ["WWM_REG"]
    for name, entry in registers.items():
        assert "%" + under(text, entry.id_span) == name
        assert under(text, entry.class_span) == entry.class_name
        assert registers.at_row(entry.id_span.row).name == name
    assert under(text, registers["%1"].node.get("preferred-register").text_span) == "$sgpr4"


@pytest.mark.parametrize(("text", "code", "token"), MISTAKES)
def test_one_mistake_gives_one_problem_on_its_token(text, code, token):
    (problem,) = read(text).problems
    assert (problem.code.name, under(text, problem.span)) == (code, token)


def test_llc_agrees(llc):
    assert loads(llc, FULL)
    assert [text for text, _, _ in MISTAKES if loads(llc, text)] == []


@pytest.mark.parametrize(
    "text",
    [
        "trackRegLiveness: true",
        "legalized: ture",
        "stack:\n  - { id: 0, size: 4, type: 'spillslot' }",
    ],
)
def test_a_fix_satisfies_llc(llc, text):
    (problem,) = read(text).problems
    assert read(fixed(text, problem)).problems == ()
    assert loads(llc, fixed(text, problem))


def test_a_missing_name_is_reported_unless_it_is_misspelt():
    assert [p.code.name for p in read_header({}).problems] == ["yaml-missing-key"]
    assert [p.code.name for p in read_header(fields("nme: f")).problems] == ["yaml-unknown-key"]


def test_a_half_typed_register_leaves_the_others():
    header = read(ONE + "  - { id: 1, cl\n  - { id: 2, class: vreg_64 }\n")
    assert list(header.registers) == ["%0", "%2"]
    assert [problem.span.row for problem in header.problems] == [2]
    assert not header.is_reliable("registers")
    assert header.is_reliable("stack")


def test_only_the_changed_field_is_read_again(monkeypatch):
    reader = FieldReader()
    first = read(FULL, reader)
    keys = []
    parse = header_module.parse_field
    monkeypatch.setattr(
        header_module, "parse_field", lambda key, text: keys.append(key) or parse(key, text)
    )
    second = read(FULL.replace("maxAlignment: 4", "maxAlignment: 512"), reader)
    assert keys == ["frameInfo"]
    assert second.registers is first.registers
