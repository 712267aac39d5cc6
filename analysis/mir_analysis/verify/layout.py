"""Syntax: lines that do not parse, and lines that stand where they may not."""

from collections.abc import Iterator

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Code, Edit, Fix, Note, Problem, change_to
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Brace, LiveIns, Statement, Successors
from mir_analysis.text import Span

SYNTAX = Code("syntax", "A line of a body does not parse.", "bb.0:\n  S_NOP 0 implicit $exec\n")
MISPLACED = Code(
    "misplaced-line",
    "A line parses but may not stand here: above the first label, or a list below an instruction.",
    "bb.0:\n  S_NOP 0\n  liveins: $vgpr0\n",
)
BRACES = Code(
    "bundle-braces", "A bundle's braces nest or do not pair up.", "bb.0:\n  BUNDLE {\n    S_NOP 0\n"
)
DUPLICATE_BLOCK = Code("duplicate-block", "Two blocks have one number.", "bb.0:\nbb.0:\n")


def head_span(chunk: Chunk, row: int, statement: Statement) -> Span:
    """Of the opcode, label or keyword."""
    return Span(chunk, row, statement.layout.head.start, statement.layout.head.end)


def out_of_order(problem: Problem, block: Block) -> Problem:
    """One lost label puts many lines of a block out of order."""
    return problem._replace(subjects=(f"order in {block.index}",))


def check_preamble(facts: FunctionFacts) -> Iterator[Problem]:
    """The lines above the first block."""
    function = facts.function
    for chunk in function.chunks[: function.blocks[0].chunks[0] if function.blocks else None]:
        yield from _own_problems(chunk)


def check_repeated_labels(facts: FunctionFacts) -> Iterator[Problem]:
    function = facts.function
    if len(function.block_numbered) == len(function.blocks):
        return
    for block in function.blocks:
        first = block.label and function.blocks[function.block_numbered[block.label.number]]
        if first and first is not block:
            chunk, earlier = (function.chunks[each.chunks[0]] for each in (block, first))
            yield DUPLICATE_BLOCK.at(
                head_span(chunk, *chunk.landmarks[0]),
                f"there is already a block {block.name}",
                notes=[Note(head_span(earlier, *earlier.landmarks[0]), "the first one is here")],
            )


def check_layout(facts: FunctionFacts, block: Block) -> Iterator[Problem]:
    if block.label is None:
        yield from _missing_label(facts.function)
    is_begun = False
    for index in block.chunks:
        chunk = facts.function.chunks[index]
        yield from _own_problems(chunk)
        yield from (out_of_order(problem, block) for problem in _late_lists(chunk, is_begun))
        is_begun = is_begun or _first_instruction(chunk) is not None


@per_chunk
def _own_problems(chunk: Chunk) -> list[Problem]:
    problems = list(_check_braces(chunk))
    for row, shape in enumerate(chunk.shapes):
        if mistake := shape.mistake:
            fixes = []
            if mistake.insertion:
                column, text = mistake.insertion
                fixes = [Fix(f"Insert `{text}`", (Edit(Span(chunk, row, column, column), text),))]
            span = Span(chunk, row, mistake.start, mistake.end)
            if mistake.replacement:
                fixes = [change_to(span, mistake.replacement)]
            problem = SYNTAX.at(span, mistake.message, fixes=fixes)
            problems.append(problem._replace(cause=mistake.foreign))
    return problems


def _check_braces(chunk: Chunk) -> Iterator[Problem]:
    opened: list[Span] = []
    for row, node in chunk.landmarks:
        if type(node) is not Brace:
            continue
        span = head_span(chunk, row, node)
        if node.opens:
            if opened:
                note = Note(opened[-1], "the outer bundle opens here")
                yield BRACES.at(span, "a bundle cannot open inside another", notes=[note])
            opened.append(span)
        elif opened:
            opened.pop()
        else:
            yield BRACES.at(span, "this `}` closes no bundle")
    if opened:
        yield BRACES.at(opened[0], "this bundle needs a `}` before its block ends")


def _missing_label(function: Function) -> Iterator[Problem]:
    chunk = next(chunk for chunk in function.chunks if chunk.statements)
    row, node = chunk.statements[0]
    if not chunk.shapes[row].mistake:
        span = Span(chunk, row, node.layout.start, node.layout.end)
        yield MISPLACED.at(span, "expected a block label, such as `bb.0:`, above this line")


def _first_instruction(chunk: Chunk) -> int | None:
    return next(
        (row for row, _, sample in chunk.sketches if not sample.instruction.is_broken), None
    )


@per_chunk
def _late_lists(chunk: Chunk, is_begun: bool) -> list[Problem]:
    begins = -1 if is_begun else _first_instruction(chunk)
    message = "this list must stand above the first instruction of its block"
    return [
        MISPLACED.at(head_span(chunk, row, node), message)
        for row, node in chunk.landmarks
        if isinstance(node, LiveIns | Successors) and begins is not None and row > begins
    ]
