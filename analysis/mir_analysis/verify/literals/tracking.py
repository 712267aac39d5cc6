"""Marks that the verifier follows up: `debug-instr-number` and `ir-block-address-taken`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from mir_analysis.ir.function import Function
from mir_analysis.ir.survey import Survey
from mir_analysis.problems import Code, Note, Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.llvm_ir_text import NAME, key_of
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.text import Span
from mir_analysis.verify.site import Site

INSTRUCTION_NUMBER = Code(
    "instruction-number",
    "Two instructions have one `debug-instr-number`, or an instruction that emits nothing has one.",
    "bb.0:\n  $vgpr0 = IMPLICIT_DEF debug-instr-number 1\n",
)
ADDRESS_NOT_TAKEN = Code(
    "address-not-taken",
    "A block has `ir-block-address-taken`, but no `blockaddress` names that IR block.",
    "--- |\n  define void @f() {\n  a:\n    ret void\n  }\n...\n"
    "---\nname: f\nbody: |\n  bb.0 (ir-block-address-taken %ir-block.a):\n...\n",
)

_NUMBER = "debug-instr-number"
_ADDRESS = re.compile(rf"blockaddress\s*\(\s*@({NAME})\s*,\s*%(?:ir-block\.)?({NAME})")


def check_meta_number(site: Site) -> Iterator[Problem]:
    if site.opcode.is_meta:
        for _, start, end in _number_of(site.instruction):
            message = f"`{site.opcode.name}` emits no code, so it cannot have a `{_NUMBER}`"
            yield INSTRUCTION_NUMBER.at(site.columns(start, end), message)


def check_unique_numbers(survey: Survey) -> Iterator[Problem]:
    ir = survey.function.context.ir
    if ir is None or not ir.has_debug_info:
        return
    seen: dict[int, Span] = {}
    for chunk in survey.function.chunks:
        for number, span in _numbers(chunk):
            if (first := seen.setdefault(number, span)) is not span:
                message = f"another instruction already has the number {number}"
                yield INSTRUCTION_NUMBER.at(span, message, notes=[Note(first, "this one has it")])


@per_chunk
def _numbers(chunk: Chunk) -> list[tuple[int, Span]]:
    """LLVM does not look inside bundles."""
    if not any(_NUMBER in text for text in chunk.texts):
        return []
    heads = (group[0] for group in chunk.grouped(chunk.instructions))
    return [
        (number, Span(chunk, row, start, end))
        for row, instruction in heads
        for number, start, end in _number_of(instruction)
    ]


def _number_of(instruction: Instruction) -> Iterator[tuple[int, int, int]]:
    """With the columns of its mark. The number 0 means none."""
    for part in instruction.layout.marks:
        mark = part.of(instruction.line)
        if mark.text.startswith(_NUMBER) and (number := mark.number_after("NUMBER_MARK")):
            yield number, part.start, part.end


def check_addresses_taken(survey: Survey) -> Iterator[Problem]:
    function = survey.function
    ir = function.context.ir
    for block in function.blocks if ir else ():
        label = block.label
        if label is None or "ir-block-address-taken" not in label.line:
            continue
        chunk = function.chunks[block.chunks.start]
        for keyword, (_, start, end) in pairwise(label.layout.tokens):
            name = label.line[start:end].removeprefix("%ir-block.")
            if keyword.role == "ADDRESS_TAKEN" and _is_never_taken(function, name):
                span = Span(chunk, chunk.landmarks[0][0], start, end)
                yield ADDRESS_NOT_TAKEN.at(span, f"no `blockaddress` names the IR block `{name}`")


def _is_never_taken(function: Function, name: str) -> bool:
    context, key = function.context, key_of(name)
    if not (context.module and context.ir and context.ir.block(key)):
        return False
    texts = [context.module.text, *(item.value for item in function.header.constants.values())]
    texts += [text for chunk in function.chunks for text in _lines_with_addresses(chunk)]
    taken = [
        key_of(block)
        for text in texts
        for owner, block in _ADDRESS.findall(text)
        if key_of(owner) == function.header.name
    ]
    # The IR's number for an unnamed block need not be MIR's.
    return key not in taken and not (isinstance(key, int) and any(type(k) is int for k in taken))


@per_chunk
def _lines_with_addresses(chunk: Chunk) -> list[str]:
    return [text for text in chunk.texts if "blockaddress" in text]
