"""Rename, and the actions that renumber and strip."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from navigating import applied, opened
from support import run_llc

FILE = """
--- |
  %pair = type { i32, i32 }
  @table = global ptr blockaddress(@f, %exit)
  define void @f(ptr %pair) {
    %slot = alloca i32, addrspace(5)
    br label %exit
  exit:
    ret void
  }
  define void @g() {
  exit:
    call void @f(ptr null)
    ret void
  }
...
---
name: f
isSSA: false
legalized: false
registers:
  - { id: 7, class: vgpr_32, preferred-register: '', flags: [  ] }
  - { id: 4, class: vreg_64 }
liveins:
  - { reg: '$vgpr0', virtual-reg: '%7' }
frameInfo:
  stackSize: 0
  savePoint: []
stack:
  - { id: 2, name: slot, type: default, size: 4,
      stack-id: default, alignment: 4 }
machineFunctionInfo:
  ldsSize: 0 # a remark
  scavengeFI: '%stack.0'
  mode:
    ieee: true
body: |
  bb.3:
    undef %4.sub0 = COPY %7
    %other:vgpr_32 = V_MOV_B32_e32 %stack.2.slot, implicit $exec
    S_BRANCH %bb.8.exit
  bb.8.exit (ir-block-address-taken %ir-block.exit):
    S_ENDPGM 0, implicit %4
...
"""
RENAMES = [
    ("COPY %7", "%9", {"%7": "%9", "id: 7": "id: 9"}),
    ("%other", "5", {"%other": "%5"}),
    ("implicit %4", "wide", {"%4.sub0": "%wide.sub0:vreg_64", "%4": "%wide"}),
    ("%bb.8", "bb.1", {"bb.8": "bb.1"}),
    ("id: 2", "%stack.6", {"id: 2": "id: 6", "stack.2": "stack.6"}),
    ("%slot", "tmp", {"slot": "tmp"}),
    ("name: f", "main", {"@f": "@main", "name: f": "name: main"}),
    ("%ir-block.exit", "end", {"%exit": "%end", ".exit": ".end", "exit:\n    ret": "end:\n    ret"}),
]  # fmt: skip
REFUSALS = [
    ("COPY %7", "4", "already in use"),
    ("COPY %7", "a.b", "without dots"),
    ("%other", "subreg", "no prefix"),
    ("COPY %7", "named", "only numbered"),
    ("%bb.8", "3", "already in use"),
    ("%bb.8", "loop", "a number"),
    ("name: f", "table", "already in use"),
    ("%slot", "pair", "already in use"),
    ("ptr %pair", "p", "type"),
    ("$exec", "vcc", "physical"),
    ("S_ENDPGM", "x", "nothing"),
]


async def _rename(editor, before, name, source=FILE):
    text, cursor, _ = await opened(editor, source.replace(before, before + "‸", 1))
    params = types.RenameParams(editor.document, cursor, name)
    return text, applied(text, await editor.client.text_document_rename_async(params))


def _replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


async def test_rename(editor):
    for before, name, replacements in RENAMES:
        text, renamed = await _rename(editor, before, name)
        assert renamed == _replaced(text, replacements)


async def test_llc_loads_what_is_renamed(editor, llc):
    for before, name, _ in RENAMES:
        done = run_llc(llc, (await _rename(editor, before, name))[1])
        assert done.returncode == 0, done.stderr


async def test_refusals_say_why(editor):
    for before, name, words in REFUSALS:
        with pytest.raises(JsonRpcException, match=words):
            await _rename(editor, before, name)
    with pytest.raises(JsonRpcException, match="does not parse"):
        await _rename(editor, "%other", "x", FILE.replace("COPY %7", "COPY ( %other"))


async def test_prepare_rename(editor):
    _, cursor, _ = await opened(editor, FILE.replace("%bb.8", "‸%bb.8"))
    params = types.PrepareRenameParams(editor.document, cursor)
    found = await editor.client.text_document_prepare_rename_async(params)
    assert (found.placeholder, found.range.start) == ("%bb.8", cursor)


async def test_actions_on_the_name_line(editor):
    text, cursor, _ = await opened(editor, FILE.replace("name: f", "‸name: f"))
    actions = await editor.actions(types.Range(cursor, cursor))
    edits = [action for action in actions if not action.command]
    found = {a.title: applied(text, a.edit) for a in edits if a.kind.startswith("source.")}
    registers = {"%4": "%0", "id: 4": "id: 0", "%7": "%1", "id: 7": "id: 1"}
    defaults = [
        "isSSA: false\nlegalized: false\n",
        ", preferred-register: '', flags: [  ]",
        "frameInfo:\n  stackSize: 0\n  savePoint: []\n",
        ", type: default",
        ",\n      stack-id: default",
        "  mode:\n    ieee: true\n",
    ]
    assert found == {
        "Renumber virtual registers": _replaced(text, registers),
        "Renumber blocks": _replaced(text, {"bb.3": "bb.0", "bb.8": "bb.1"}),
        "Strip default YAML fields": _replaced(text, dict.fromkeys(defaults, "")),
    }


async def test_elsewhere_actions_must_be_asked_for(editor):
    _, cursor, _ = await opened(editor, "bb.1:\n  ‸S_ENDPGM 0", header="isSSA: false")
    here = types.Range(cursor, cursor)
    assert not [each for each in await editor.actions(here) if each.kind.startswith("source.")]
    assert not await editor.actions(here, ["source.stripDefaults"])
    assert [a.title for a in await editor.actions(here, ["source.renumber"])] == ["Renumber blocks"]


async def test_in_a_long_function_the_edit_waits(editor):
    text, cursor, _ = await opened(editor, "‸bb.1:\n" + "  S_NOP 0\n" * 1100)
    *_, action = await editor.actions(types.Range(cursor, cursor), ["source.renumber"])
    assert action.edit is None
    resolved = await editor.client.code_action_resolve_async(action)
    assert applied(text, resolved.edit) == text.replace("bb.1", "bb.0")


CHAIN = """
# RUN: llc -mtriple=amdgcn -mcpu=gfx90a -run-pass=none -o - %s | FileCheck OPTIONS %s
---
name: f
registers:
  - { id: 0, class: vgpr_32 }
  - { id: 1, class: vgpr_32 }
  - { id: 2, class: vgpr_32 }
body: |
  bb.0:
    ; GCN-LABEL: name: f
    ; PATTERN
    %0 = IMPLICIT_DEF
    %1 = COPY %0
    %2 = V_NOT_B32_e32 %1, implicit $exec
    %3:vgpr_32 = V_NOT_B32_e32 %2, implicit $exec
    %last:vgpr_32 = COPY %3
...
""".replace("OPTIONS", '-check-prefixes=A,GCN -check-prefix="QUOTED"')


async def test_a_name_leaves_the_other_declared_registers_their_numbers(editor, llc):
    _, renamed = await _rename(editor, "    %1", "x", CHAIN)
    assert "%2:vgpr_32 = V_NOT_B32_e32 %x" in run_llc(llc, renamed, "-run-pass=none", "-o=-").stdout


@pytest.mark.parametrize(
    ("before", "name", "pattern", "warns"),
    [
        ("    %1", "x", "GCN: V_NOT_B32_e32 %1", True),
        ("    %1", "x", "GCN-NEXT: [[COPY:%[0-9]+]]:vgpr_32 = COPY", True),
        ("    %1", "x", "GCN: %3:vgpr_32 = V_NOT", True),
        ("    %1", "x", "GCN: V_NOT_B32_e32  %{{[0-9]+}}, implicit", True),
        ("    %1", "x", "GCN: [[B]]:vgpr_32 = V_NOT_B32_e32 [[A:%[0-9]+]]", True),
        ("    %1", "x", "GCN: V_NOT_B32_e32 %[[#A:]]", True),
        ("    %1", "x", "GCN: [[A:%[0-9]+]]:vgpr_32 = COP", True),
        ("    %1", "x", "GCN{LITERAL}: V_NOT_B32_e32 %1", True),
        ("    %1", "x", "QUOTED: V_NOT_B32_e32 %1", True),
        ("    %1", "x", "GCN: V_NOT_B32_e32 %{{[0-9a-z]+}}, implicit", False),
        ("    %1", "x", "GCN: [[A:%[0-9]+]]:vgpr_32 = V_NOT", False),
        ("    %1", "x", "GCN-NOT: V_NOT_B32_e32 %{{[0-9]+}}", False),
        ("    %1", "x", "GCN: %2:vgpr_32 = V_NOT", False),
        ("    %1", "x", "GCN: [[DEF:%[0-9]+]]:vgpr_32 = IMPLICIT_DEF", False),
        ("    %1", "x", "GCN: $vgpr0 = COPY", False),
        ("    %1", "x", "TODO: fold %1", False),
        ("    %1", "9", "GCN: V_NOT_B32_e32 %1", False),
        ("    %last", "9", "GCN: %last:vgpr_32", True),
        ("  bb.0", "4", "GCN: bb.0:", False),
        ("\nname: f", "g", "", True),
    ],
)
async def test_a_rename_that_breaks_a_check_line_warns(editor, before, name, pattern, warns):
    await _rename(editor, before, name, CHAIN.replace("PATTERN", pattern))
    warnings = [each.message for each in editor.client.messages if "CHECK" in each.message]
    assert len(warnings) == warns
    assert all(f"on line {11 if pattern else 10}." in warning for warning in warnings)
