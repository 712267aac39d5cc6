"""Looks up every name in a body, and reports each unknown one on its token."""

from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.caching import cached_on_argument
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Code, Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.llvm_ir_text import unquote
from mir_analysis.syntax.nodes import Instruction, Label
from mir_analysis.text import Span
from mir_analysis.verify import file_names, target_names
from mir_analysis.verify.suggestions import Complaint, complaint

UNDEFINED_BLOCK = Code(
    "undefined-block",
    "The function has no block with this number and name.",
    "bb.0:\n  S_BRANCH %bb.1\n",
)

_ROLES = frozenset({*target_names.BY_ROLE, *file_names.BY_ROLE, "BLOCK"})


class _Names(NamedTuple):
    """Blocks are looked up apart, so that adding one does not have every name looked up again."""

    problems: list[Problem]
    blocks: list[tuple[str, Span]]


def check_names(facts: FunctionFacts, block: Block) -> Iterator[Problem]:
    function = facts.function
    for index in block.chunks:
        names = _look_up(function.chunks[index], function.context)
        yield from names.problems
        for word, span in names.blocks:
            if wrong := block_reference(function, word):
                yield wrong(span)


def look_up(context: Context, role: str, word: str) -> Complaint | None:
    """What is wrong with a token of this role, if anything. Not for blocks."""
    if role in file_names.BY_ROLE:
        return file_names.BY_ROLE[role](context, word)
    return target_names.BY_ROLE[role](context.target, word) if context.target else None


def block_reference(function: Function, word: str) -> Complaint | None:
    _, number, *name = word.split(".", 2)
    index = function.block_numbered.get(int(number))
    label = None if index is None else function.blocks[index].label
    if label is None:
        message = f"this function has no block bb.{number}"
        return lambda span: UNDEFINED_BLOCK.at(span, message, subjects=[f"bb.{number}"])
    if any(name) and name != [_ir_name(label)]:
        return complaint(UNDEFINED_BLOCK, f"bb.{number} has another name", [f"%bb.{number}"])
    return None


@cached_on_argument
def _known_names(_context: Context) -> set[tuple[str, str]]:
    """The role and the word of each name that has been found to exist."""
    return set()


def _ir_name(label: Label) -> str:
    attributes = label.attributes
    own = [
        attributes.text[token.start : token.end].removeprefix("%ir-block.")
        for before, token in zip(attributes.tokens, attributes.tokens[1:], strict=False)
        if token.role == "IR_BLOCK" and before.role != "ADDRESS_TAKEN"
    ]
    return label.ir_name or (unquote(own[-1]) if own else "")


@per_chunk
def _look_up(chunk: Chunk, context: Context) -> _Names:
    names = _Names([], [])
    known = _known_names(context)
    for row, (line, shape) in enumerate(zip(chunk.texts, chunk.shapes, strict=True)):
        mistake = shape.mistake
        for role, start, end in shape.tokens:
            if role not in _ROLES or (role, word := line[start:end]) in known:
                continue
            # Next to a syntax error a name is likely still being typed.
            if mistake and (start == end or (start <= mistake.end and mistake.start <= end)):
                continue
            span = Span(chunk, row, start, end)
            if role == "BLOCK":
                names.blocks.append((word, span))
            elif wrong := look_up(context, role, word):
                if role == "OPCODE" and context.target:
                    wrong = target_names.opcode(context.target, word, _headed_by(span, chunk))
                names.problems.extend([wrong(span)] if wrong else [])
            else:
                known.add((role, word))
    return names


def _headed_by(span: Span, chunk: Chunk) -> Instruction | None:
    nodes = (node for node in chunk.line(span.row).statements if type(node) is Instruction)
    return next((node for node in nodes if node.layout.head.start == span.start), None)
