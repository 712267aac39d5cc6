"""A block's successors against the branches that end it."""

from collections.abc import Iterator, Sequence

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Code, Edit, Fix, Note, Problem
from mir_analysis.syntax.nodes import Instruction, Kind, Operand, Successors
from mir_analysis.target.backend import backend_of
from mir_analysis.target.branches import Exit
from mir_analysis.target.tables import Target
from mir_analysis.text import Span
from mir_analysis.verify.control import places
from mir_analysis.verify.control.order import TERMINATOR, UNKNOWN, runs
from mir_analysis.verify.control.places import Place

MISSING_SUCCESSOR = Code(
    "missing-successor",
    "A block branches or falls through to one that its `successors:` does not list.",
    "bb.0:\n  successors: %bb.1\n  S_CBRANCH_EXECZ %bb.2, implicit $exec\nbb.1:\nbb.2:\n",
)
EXTRA_SUCCESSOR = Code(
    "extra-successor",
    "A successor is listed twice, is a second landing pad, or is not reached from the block.",
    "bb.0:\n  successors: %bb.1, %bb.2\n  S_BRANCH %bb.1\nbb.1:\nbb.2:\n",
)
BLOCK_END = Code(
    "block-end",
    "A conditional branch falls off the function, or the last instruction belies how a block ends.",
    "bb.0:\n  S_CBRANCH_EXECZ %bb.0, implicit $exec\n",
)

# With one of these in the IR, a block may unwind to several pads.
_MANY_PADS = ("Handler", "_handler", "ProcessCLRException", "wasm_personality", "switch ")

_BlockAndSpan = tuple[Operand, Span]


def check_successors(facts: FunctionFacts, block: Block) -> Iterator[Problem]:
    function, target = facts.function, facts.function.target
    chunks = places.chunks_of(function, block)
    if block.label is None or any(map(places.broken_rows, chunks)):
        return
    entries = places.listed(function, block, Successors) if block.lists_successors else []
    if any(_index(function, operand) is None for operand, _ in entries):
        return
    if len(entries) > 1:
        yield from _check_list(function, entries)
    opcodes = [facts.mentions[index].opcodes for index in block.chunks]
    if any("INLINEASM_BR" in names for names in opcodes):
        yield from _check_asm_targets(function, block)
    if target is None or (target.backend == "hexagon" and any("EH_LABEL" in o for o in opcodes)):
        return
    found = [run for chunk in chunks for run in runs(chunk, target)]
    kinds = [run.kind for run in found]
    first = kinds.index(TERMINATOR) if TERMINATOR in kinds else len(kinds)
    if UNKNOWN in kinds or any(kind != TERMINATOR for kind in kinds[first:]):
        return
    terminators = [Place(run.chunk, head) for run in found[first:] for head in run.heads]
    if any(_is_bundle(place) for place in terminators):
        return
    branches = [place.instruction for place in terminators]
    analysis = backend_of(target).branches
    if analysis and (way := analysis.analyze(branches)):
        last = Place(found[-1].chunk, found[-1].heads[-1]) if found else None
        ending = list(_check_end(function, block, target, way, last))
        if ending or not _is_as_listed(function, block, way, branches):
            yield from ending or _check_edges(function, block, way, terminators, entries)


def _is_as_listed(
    function: Function, block: Block, way: Exit, branches: Sequence[Instruction]
) -> bool:
    """The usual case, found without the cost of spans."""
    named = [op for number in way if number is not None for op in branches[number].operands]
    targets = {_index(function, op) for op in named if op.kind is Kind.BLOCK}
    return {*block.successors} == (targets | {block.index + 1} if way.jump is None else targets)


def _index(function: Function, operand: Operand) -> int | None:
    return function.block_numbered.get(operand.value or 0)


def _is_bundle(place: Place) -> bool:
    return any(bundle.start == place.position for bundle in place.chunk.bundles)


def _check_list(function: Function, entries: Sequence[_BlockAndSpan]) -> Iterator[Problem]:
    seen: set[int] = set()
    has_pad = False
    module = function.context.module
    for number, (operand, _) in enumerate(entries):
        index = _index(function, operand) or 0
        if index in seen:
            yield _extra(entries, number, f"`{operand.name}` is listed already")
        elif places.has_attribute(function.blocks[index], "landing-pad"):
            if has_pad and not (module and any(map(module.mentions, _MANY_PADS))):
                yield _extra(entries, number, "a block can unwind to only one landing pad")
            has_pad = True
        seen.add(index)


def _check_asm_targets(function: Function, block: Block) -> Iterator[Problem]:
    for chunk in places.chunks_of(function, block):
        for position, (_, _, sample) in enumerate(chunk.sketches):
            if sample.instruction.opcode != "INLINEASM_BR":
                continue
            for index, span in _targets(function, Place(chunk, position)):
                if index is not None and index not in block.successors:
                    yield _missing(function, block, index, span, "the assembly may jump to")


def _targets(function: Function, place: Place) -> list[tuple[int | None, Span]]:
    return [(_index(function, op), span) for op, span in place.operands if op.kind is Kind.BLOCK]


def _check_end(
    function: Function, block: Block, target: Target, way: Exit, last: Place | None
) -> Iterator[Problem]:
    if last is None or _is_bundle(last):
        return
    opcode = target.opcode(last.chunk.sketches[last.position][2].instruction.opcode)
    if opcode is None:
        return
    if way.jump is not None:
        if not opcode.is_barrier:
            yield BLOCK_END.at(last.span, f"`{opcode.name}` cannot end a block after its jump")
    elif way.conditional is None:
        if opcode.is_barrier and not opcode.is_predicable:
            message = f"`{opcode.name}` does not go on, but no terminator ends {block.name}"
            yield BLOCK_END.at(last.span, message)
    elif block is function.blocks[-1]:
        yield BLOCK_END.at(last.span, "if this branch is not taken, no block follows to fall into")


def _check_edges(
    function: Function,
    block: Block,
    way: Exit,
    terminators: Sequence[Place],
    entries: Sequence[_BlockAndSpan],
) -> Iterator[Problem]:
    needed: dict[int, tuple[Span, str]] = {}
    for branch in (terminators[number] for number in way if number is not None):
        [(index, span)] = _targets(function, branch)
        if index is None:
            return
        needed.setdefault(index, (span, "this branch goes to"))
    following = block.index + 1 if way.jump is None else None
    if following and way.conditional is not None:
        span = terminators[way.conditional].span
        needed.setdefault(following, (span, "if not taken, this branch falls through to"))
    extra = [
        index
        for index in block.successors
        if index not in needed
        and index != following
        and not places.is_entered_sideways(function.blocks[index])
    ]
    numbers = {_index(function, entry[0]): n for n, entry in enumerate(entries)} if extra else {}
    for index, (span, how) in needed.items():
        if index not in block.successors:
            # A wrong number leaves one successor missing and one to spare: a single mistake.
            spare = entries[numbers[extra.pop(0)]] if extra and entries else None
            yield _missing(function, block, index, span, how, spare)
    for index in extra:
        name = function.blocks[index].name
        message = f"{block.name} neither branches nor falls through to {name}"
        if entries:
            yield _extra(entries, numbers[index], message)
        else:
            message += ", but names it, so llc takes it for a successor; add a `successors:` line"
            reached = (each for each in block.successors if each not in extra)
            names = ", ".join(f"%{function.blocks[each].name}" for each in reached)
            edit = places.adding(function, block, Successors, names)
            fix = Fix("Add a `successors:` line", (edit._replace(text=edit.text.rstrip()),))
            yield EXTRA_SUCCESSOR.at(places.label_span(function, block), message, fixes=[fix])


def _missing(
    function: Function,
    block: Block,
    index: int,
    span: Span,
    how: str,
    spare: _BlockAndSpan | None = None,
) -> Problem:
    name = f"%{function.blocks[index].name}"
    message = f"{how} `{name}`, which is not among the successors of {block.name}"
    edges = [f"edge {block.index} {index}"]
    if spare is None:
        edit = places.adding(function, block, Successors, name)
        fixes = [Fix(f"Add `{name}` to the successors", (edit,))] if block.lists_successors else []
        return MISSING_SUCCESSOR.at(span, message, fixes=fixes, subjects=edges)
    operand, place = spare
    edit = Edit(place._replace(end=place.start + len(operand.name)), name)
    return MISSING_SUCCESSOR.at(
        span,
        message,
        notes=[Note(place, "nothing leads to this successor")],
        fixes=[Fix(f"List `{name}` in place of `{operand.name}`", (edit,))],
        subjects=edges,
    )


def _extra(entries: Sequence[_BlockAndSpan], number: int, message: str) -> Problem:
    operand, span = entries[number]
    fix = Fix(f"Remove `{operand.name}` from the successors", (places.removing(entries, number),))
    return EXTRA_SUCCESSOR.at(span, message, fixes=[fix])
