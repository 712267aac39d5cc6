"""Definitions, references and highlights."""

from lsprotocol import types

from navigating import opened, with_marks

DEFINITIONS = [
    "bb.0:\n  «%0»:vgpr_32 = IMPLICIT_DEF\n  %10:vgpr_32 = COPY ‸%0",
    """
    bb.0:
      undef %0.sub0:vreg_64 = IMPLICIT_DEF
      %0.sub1 = IMPLICIT_DEF
      «%0».sub1 = IMPLICIT_DEF
      %0.sub0 = IMPLICIT_DEF
    bb.1:
      «%0».sub1 = COPY ‸%0.sub1
      S_CBRANCH_EXECZ %bb.1, implicit $exec
    bb.2:
      %0 = IMPLICIT_DEF
    """,
    "bb.0:\n  %0:vreg_64 = IMPLICIT_DEF\n  undef «%0».sub0 = IMPLICIT_DEF\n  S_NOP 0, implicit ‸%0",
    """
    bb.0:
      liveins: «$vgpr0», $vgpr1, $vgpr2
      «$vgpr1» = IMPLICIT_DEF
      S_NOP 0, implicit ‸$vgpr0_vgpr1
    """,
    "bb.0:\n  S_BRANCH ‸%bb.1\n«bb.1»:\nbb.10:",
    """
    --- |
      define void @f(ptr «%0») { ret void }
    ...
    ---
    name: f
    body: |
      bb.0:
        S_NOP 0 :: (load (s32) from %ir.‸0)
    """,
    "---\nname: «g»\n...\n---\nname: f\nbody: |\n  bb.0:\n    S_NOP 0, @‸g",
    "---\nname: f\nstack:\n  - { id: «3», size: 4 }\nbody: |\n  bb.0:\n    S_NOP 0, ‸%stack.3",
    "bb.0:\n  S_N‸OP 0",
]
REFERENCES = [
    """
    ---
    name: f
    registers:
      - { id: «‸1», class: vgpr_32 }
      - { id: 11, class: vgpr_32, preferred-register: '«%1»' }
    liveins:
      - { reg: '$vgpr0', virtual-reg: '«%1»' }
    body: |
      bb.0:
        %11 = COPY /* é */ «%01» ; %1
    ...
    ---
    name: g
    body: |
      bb.0:
        %1:vgpr_32 = IMPLICIT_DEF
    """,
    "bb.0:\n  liveins: «$vgpr0_vgpr1»\n  $vgpr0 = COPY «‸$vgpr1»\n  «$vgpr1_lo16» = IMPLICIT_DEF",
    """
    ---
    name: f
    callSites:
      - { bb: «1», offset: 0 }
    jumpTable:
      kind: inline
      entries:
        - { id: 0, blocks: [ '%bb.1', '«%bb.5»' ] }
    body: |
      bb.1:
        successors: «%bb.5»(0x1)
      «‸bb.5»:
    """,
]


async def test_definitions(editor):
    for source in DEFINITIONS:
        text, cursor, expected = await opened(editor, source)
        params = types.DefinitionParams(editor.document, cursor)
        found = await editor.client.text_document_definition_async(params)
        assert with_marks(text, [each.range for each in found]) == expected


async def test_references(editor):
    for source in REFERENCES:
        text, cursor, expected = await opened(editor, source)
        params = types.ReferenceParams(types.ReferenceContext(True), editor.document, cursor)
        found = await editor.client.text_document_references_async(params)
        assert with_marks(text, [each.range for each in found]) == expected


async def test_highlights_tell_reads_from_writes(editor):
    source = "bb.0:\n  liveins: $vcc\n  $vcc_lo = COPY ‸$vcc_lo, implicit-def $vcc"
    _, cursor, _ = await opened(editor, source)
    params = types.DocumentHighlightParams(editor.document, cursor)
    found = await editor.client.text_document_document_highlight_async(params)
    kinds = [types.DocumentHighlightKind(each.kind).name for each in found]
    assert kinds == ["Text", "Write", "Read", "Write"]
