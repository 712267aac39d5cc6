"""`ir-block-address-taken`, which some `blockaddress` must bear out."""

import re
from collections.abc import Iterator
from itertools import pairwise

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Code, Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.llvm_ir_text import NAME, key_of
from mir_analysis.text import Span

ADDRESS_NOT_TAKEN = Code(
    "address-not-taken",
    "A block has `ir-block-address-taken`, but no `blockaddress` names that IR block.",
    "--- |\n  define void @f() {\n  a:\n    ret void\n  }\n...\n"
    "---\nname: f\nbody: |\n  bb.0 (ir-block-address-taken %ir-block.a):\n...\n",
)

_ADDRESS = re.compile(rf"blockaddress\s*\(\s*@({NAME})\s*,\s*%(?:ir-block\.)?({NAME})")


def check_addresses_taken(facts: FunctionFacts) -> Iterator[Problem]:
    function = facts.function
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
