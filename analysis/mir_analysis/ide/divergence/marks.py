"""Uniformity in the editor: marks on registers and branches, and the hover that says why."""

from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.faults import contained
from mir_analysis.ide import markdown
from mir_analysis.ide.markdown import Linker
from mir_analysis.ide.pressure.hints import Hint, end_of_code
from mir_analysis.ir.blocks import Block
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.text import Position, Range, Span
from mir_analysis.uniformity.analysis import why_not_applicable
from mir_analysis.uniformity.causes import Cause, chain_to, why_uniform
from mir_analysis.uniformity.states import UniformityInfo, ValueState
from mir_analysis.unit import Unit

_MOST_STEPS = 24
_MOST_BRANCHES = 8


class Mark(NamedTuple):
    range: Range
    state: ValueState


def register_marks(document: Document, first_line: int, last_line: int) -> Iterator[Mark]:
    """Each mention of a divergent register or a lane mask, in order."""
    for unit in document.units_between(first_line, last_line):
        with contained():
            yield from _marks(unit, first_line, last_line)


def _marks(unit: Unit, first_line: int, last_line: int) -> Iterator[Mark]:
    indices = unit.chunks_between(first_line, last_line)
    uniformity = unit.uniformity if indices else None
    if uniformity is None:
        return
    for index in indices:
        chunk = unit.function.chunks[index]
        lines = enumerate(zip(chunk.texts, chunk.shapes, strict=True), unit.chunk_line(index))
        for line, (text, shape) in lines:
            for role, start, end in shape.tokens if first_line <= line <= last_line else ():
                state = uniformity.state(text[start:end]) if role == "VIRTUAL" else None
                if state is ValueState.DIVERGENT or state is ValueState.LANE_MASK:
                    yield Mark(Range(Position(line, start), Position(line, end)), state)


def branch_hints(document: Document, first_line: int, last_line: int) -> list[Hint]:
    hints: list[Hint] = []
    for unit in document.units_between(first_line, last_line):
        if indices := unit.chunks_between(first_line, last_line):
            with contained():
                hints += _branch_hints(document, unit, indices)
    return [hint for hint in hints if first_line <= hint.position.line <= last_line]


def _branch_hints(document: Document, unit: Unit, indices: range) -> Iterator[Hint]:
    owners = unit.function.block_of_chunk
    # Straight code, however long, never waits for the analysis.
    forks = [b for i in indices if (b := owners[i]) and b.chunks[-1] == i and b.successors[1:]]
    uniformity = unit.uniformity if forks else None
    for block in forks:
        if uniformity and (label := branch_label(uniformity, block)):
            instr = uniformity.code.instructions[uniformity.llvm.branches[block.index]]
            line = document.locate(instr.origin.span, unit).start.line
            yield Hint(Position(line, end_of_code(document, unit, line)), label)


def branch_label(uniformity: UniformityInfo, block: Block) -> str | None:
    llvm = uniformity.llvm
    if block.index not in llvm.branches or len(block.successors) < 2:
        return None
    cycle = llvm.shape.cycles.innermost[block.index]
    is_exit = cycle is not None and any(target not in cycle for target in block.successors)
    return "divergent exit" if is_exit else "divergent branch"


def describe_value(unit: Unit, name: str, link: Linker) -> str:
    uniformity = unit.uniformity
    if uniformity is None:
        # On a target with no lanes nobody looks for it here, and it would be on every register.
        return _not_applicable(unit) if backend_of(unit.function.target).uniformity_rules() else ""
    state = uniformity.state(name)
    if state is ValueState.UNKNOWN:
        return ""
    if state is ValueState.UNIFORM:
        return f"**Uniform**: {why_uniform(uniformity, name)}."
    title = "**Divergent**:"
    if state is ValueState.LANE_MASK:
        title = "**Lane mask**: uniform to LLVM, but it holds one bit for each lane."
    steps = chain_to(uniformity, uniformity.code.definition[name], name)
    return markdown.paragraphs(title, _listed(steps, link))


def describe_branch(unit: Unit, index: int, row: int, link: Linker) -> str:
    """For a row of the chunk with this index, if a divergent branch stands there."""
    block = unit.function.block_of_chunk[index]
    uniformity = unit.uniformity if block and block.successors[1:] else None
    if block is None or uniformity is None:
        return ""
    number = uniformity.llvm.branches.get(block.index)
    if number is None or number not in uniformity.code.on_row(index, row):
        return ""
    return markdown.paragraphs(
        f"**Divergent branch**. {_reconvergence(unit, uniformity, block.index, link)}",
        _listed(chain_to(uniformity, number), link),
    )


def describe_control(unit: Unit, block: Block, link: Linker) -> str:
    """Which branches decide whether a block runs, and where their lanes meet again."""
    if len(unit.function.blocks) < 2:
        return ""
    uniformity = unit.uniformity
    if uniformity is None:
        return _not_applicable(unit)
    if not uniformity.has_sure_edges:
        return ""
    llvm = uniformity.llvm
    after = llvm.shape.post_dominators
    if not (after.reaches(block.index) and llvm.shape.dominators.reaches(block.index)):
        return ""
    lines = []
    for branch in after.frontiers[block.index][:_MOST_BRANCHES]:
        where = _block_link(unit, branch, link)
        if branch in llvm.branches:
            span = uniformity.code.instructions[llvm.branches[branch]].origin.span
            meeting = _reconvergence(unit, uniformity, branch, link)
            lines.append(
                f"Controlled by the {link(span, 'divergent branch')} in {where}. {meeting}"
            )
        else:
            kind = "uniform " if uniformity.is_uniform_branch(branch) else ""
            lines.append(f"Controlled by the {kind}branch in {where}.")
    if uniformity.switches_lanes:
        mask = uniformity.rules.ACTIVE_LANES
        lines.append(f"The function writes `{mask}` itself, which uniformity does not follow.")
    elif not lines:
        lines.append("No branch controls it: every lane that enters the function gets here.")
    met = [b for b in sorted(llvm.branches) if after.parent[b] == block.index]
    if forks := [b for b in met if llvm.shape.successors[b][1:]][:_MOST_BRANCHES]:
        names = ", ".join(_block_link(unit, fork, link) for fork in forks)
        lines.append(f"The lanes that part in {names} reconverge here.")
    return markdown.paragraphs(*lines)


def _not_applicable(unit: Unit) -> str:
    return f"Uniformity does not apply: {why_not_applicable(unit.facts)}."


def _reconvergence(unit: Unit, uniformity: UniformityInfo, branch: int, link: Linker) -> str:
    meeting = uniformity.llvm.shape.post_dominators.parent[branch]
    if meeting not in range(len(unit.function.blocks)):
        return "Its lanes do not all meet again in this function."
    return f"Lanes reconverge at {_block_link(unit, meeting, link)}."


def _block_link(unit: Unit, index: int, link: Linker) -> str:
    block = unit.function.blocks[index]
    chunk = unit.function.chunks[block.chunks[0]]
    if block.label is None:
        return block.name
    head = block.label.layout.head
    return link(Span(chunk, chunk.landmarks[0][0], head.start, head.end), block.name)


def _listed(steps: list[Cause], link: Linker) -> str:
    lines = [f"- {link(step.span, markdown.code(step.subject))} {step.text}" for step in steps]
    if len(lines) > _MOST_STEPS:
        half = _MOST_STEPS // 2
        lines[half:-half] = [f"- … {len(lines) - _MOST_STEPS} more steps"]
    return "\n".join(lines)
