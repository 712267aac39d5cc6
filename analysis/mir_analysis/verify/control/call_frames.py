"""The instructions that open and close a call's frame must pair up on every path."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from mir_analysis.flow.dataflow import postorder
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Code, Edit, Fix, Note, Problem
from mir_analysis.releases.rules import ADJUSTS_STACK_VERIFIED
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Kind, Label
from mir_analysis.syntax.yaml_nodes import YamlNode
from mir_analysis.target.tables import Target
from mir_analysis.text import Span
from mir_analysis.verify.control import places
from mir_analysis.verify.control.order import UNKNOWN, runs
from mir_analysis.verify.control.places import Place

_NO_OPCODE = 2**32 - 1
_OPEN = "ADJCALLSTACKUP 0, 0, implicit-def $scc"
_CLOSE = "ADJCALLSTACKDOWN 0, 0, implicit-def $scc"
CALL_FRAME = Code(
    "call-frame",
    "A call frame is not opened and closed in turn, with one size, on every path.",
    f"bb.0:\n  {_CLOSE}\n",
)
ADJUSTS_STACK = Code(
    "adjusts-stack",
    "A function that is not in SSA form has a call frame, but not `adjustsStack: true`.",
    f"---\nname: f\nisSSA: false\nbody: |\n  bb.0:\n    {_OPEN}\n    {_CLOSE}\n...\n",
)


class _FrameEvent(NamedTuple):
    """`size` is None if the operands do not give it."""

    opens: bool
    size: int | None
    place: Place


def check_call_frames(facts: FunctionFacts) -> Iterator[Problem]:
    function, target = facts.function, facts.function.target
    if target is None:
        return
    opcodes = filter(None, map(target.opcode, facts.opcodes))
    names = {op.name for op in opcodes if op.is_call_frame_setup or op.is_call_frame_destroy}
    is_declared = bool(function.blocks) and _declares_a_size(function.chunks[0], function.blocks)
    if not names and not (is_declared and _has_call_frames(target)):
        return
    events: dict[int, list[_FrameEvent]] = {}
    for index, found in enumerate(facts.mentions):
        if not names.isdisjoint(found.opcodes) and (block := function.block_of_chunk[index]):
            events.setdefault(block.index, []).extend(_events(function.chunks[index], target))
    if not facts.properties.is_ssa and function.context.release in ADJUSTS_STACK_VERIFIED:
        yield from _check_adjusts_stack(function, events)
    if is_declared or any(_cross(None, each) != (None, None) for each in events.values()):
        problem = _first_problem(function, target, events)
        if problem and _is_understood(function, events):
            yield problem


@per_chunk
def _declares_a_size(_: Chunk, blocks: list[Block]) -> bool:
    return any(block.label and "call-frame-size" in block.label.line for block in blocks)


def _has_call_frames(target: Target) -> bool:
    return 0 < (target.fact("call_frame_setup") or 0) < _NO_OPCODE


@per_chunk
def _events(chunk: Chunk, target: Target) -> list[_FrameEvent]:
    events = []
    for head, *_ in places.bundles_of(chunk):
        opcode = target.opcode(chunk.sketches[head][2].instruction.opcode)
        if opcode and (opcode.is_call_frame_setup or opcode.is_call_frame_destroy):
            # The second operand of a set-up counts what was pushed before it.
            count = 2 if opcode.is_call_frame_setup else 1
            operands = chunk.instruction(head).operands[:count]
            sizes = [op.value or 0 for op in operands if op.kind is Kind.IMMEDIATE]
            size = sum(sizes) if len(sizes) == count else None
            events.append(_FrameEvent(opcode.is_call_frame_setup, size, Place(chunk, head)))
    return events


def _is_understood(function: Function, events: dict[int, list[_FrameEvent]]) -> bool:
    """A line with another mistake may be the missing half of a pair."""
    return all(event.size is not None for each in events.values() for event in each) and not any(
        places.broken_rows(chunk) or any(r.kind == UNKNOWN for r in runs(chunk, function.target))
        for chunk in function.chunks
    )


def _cross(
    frame: _FrameEvent | None, events: Sequence[_FrameEvent]
) -> tuple[_FrameEvent | None, Problem | None]:
    """The frame that is open after the events, or what is wrong with them."""
    for event in events:
        if event.opens and frame:
            return None, _at(event.place.span, "a call frame is open already", frame)
        if not event.opens and not frame:
            return None, _at(event.place.span, "no call frame is open here to be closed", None)
        if frame and abs(frame.size or 0) != event.size:
            message = f"this closes {event.size} bytes of a call frame that has {frame.size}"
            return None, _at(event.place.span, message, frame)
        frame = event if event.opens else None
    return frame, None


def _first_problem(
    function: Function, target: Target, events: dict[int, list[_FrameEvent]]
) -> Problem | None:
    """What follows a first mistake says little."""
    blocks = function.blocks
    entering: dict[int, _FrameEvent | None] = {0: None}
    for index in reversed(postorder([block.successors for block in blocks], [0])):
        block = blocks[index]
        frame, problem = _cross(entering[index], events.get(index, ()))
        if problem := _check_label(function, block, entering[index]) or problem:
            return problem
        if frame and (last := _return(function, target, block)):
            return _at(last.span, "the function returns while a call frame is open", frame)
        for successor in block.successors:
            other = entering.setdefault(successor, frame)
            if (other and other.size) != (frame and frame.size) and blocks[successor].label:
                message = f"the paths into {blocks[successor].name} differ in their open call frame"
                return _at(places.label_span(function, blocks[successor]), message, frame or other)
    return None


def _check_label(function: Function, block: Block, frame: _FrameEvent | None) -> Problem | None:
    size = (frame.size or 0) if frame else 0
    if block.label is None or (block.label.attributes.number_after("FRAME_SIZE") or 0) == size:
        return None
    state = f"a call frame of {size} bytes" if frame else "no call frame"
    message = f"{block.name} is entered with {state} open, so it needs `call-frame-size {size}`"
    span = places.label_span(function, block)
    fix = Fix(f"Set `call-frame-size {size}`", (_setting_frame_size(block.label, span, size),))
    return _at(span, message, frame)._replace(fixes=(fix,))


def _setting_frame_size(label: Label, head: Span, size: int) -> Edit:
    for keyword, number in pairwise(label.layout.tokens):
        if keyword.role == "FRAME_SIZE":
            return Edit(head._replace(start=number.start, end=number.end), str(size))
    if label.line[head.end :].lstrip().startswith("("):
        column, text = label.line.index("(", head.end) + 1, f"call-frame-size {size}, "
    else:
        column, text = head.end, f" (call-frame-size {size})"
    return Edit(head._replace(start=column, end=column), text)


def _return(function: Function, target: Target, block: Block) -> Place | None:
    for chunk in reversed(places.chunks_of(function, block)):
        if chunk.sketches:
            last = Place(chunk, len(chunk.sketches) - 1)
            opcode = target.opcode(last.instruction.opcode)
            return last if opcode and opcode.is_return else None
    return None


def _at(span: Span, message: str, frame: _FrameEvent | None) -> Problem:
    notes = [Note(frame.place.span, "the frame is opened here")] if frame else []
    return CALL_FRAME.at(span, message, notes=notes)


def _check_adjusts_stack(
    function: Function, events: dict[int, list[_FrameEvent]]
) -> Iterator[Problem]:
    info = function.header.frame_info
    if info.get("adjustsStack").boolean or not function.header.is_reliable("frameInfo"):
        return
    for index, each in events.items():
        if each and places.is_reachable(function, index):
            message = "outside SSA form, a call frame needs `adjustsStack: true` in `frameInfo`"
            fixes = [Fix("Set `adjustsStack: true`", (edit,)) for edit in _setting(info)]
            yield ADJUSTS_STACK.at(each[0].place.span, message, fixes=fixes)
            return


def _setting(info: YamlNode) -> Iterator[Edit]:
    if (flag := info.get("adjustsStack")).text:
        yield Edit(flag.span, "true")
    elif key := next((node.key_span for node in info.entries.values()), None):
        is_flow = info.span != key and info.span.end - info.span.start == 1
        gap = ", " if is_flow else "\n" + " " * key.start
        yield Edit(key._replace(end=key.start), f"adjustsStack: true{gap}")
    elif info.span.end == 0:
        yield Edit(Span("body", 0, 0, 0), "frameInfo:\n  adjustsStack: true\n")
