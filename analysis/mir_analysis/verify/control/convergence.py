"""Convergence control tokens: who may use one, how their regions nest, and their use in cycles."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mir_analysis.flow.dataflow import postorder
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Code, Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.target.tables import Target
from mir_analysis.verify.checked import INLINE_ASM
from mir_analysis.verify.control.places import Place, chunks_of
from mir_analysis.verify.inline_asm.flags import EXTRA_BITS

CONVERGENCE = Code(
    "convergence-token",
    "A convergence control token is defined or used where it may not be.",
    "bb.0:\n  %0:sgpr_64 = CONVERGENCECTRL_ANCHOR\n  S_NOP 0, implicit %0\n",
)

_ENTRY, _ANCHOR, _LOOP = _MAKERS = (
    "CONVERGENCECTRL_ENTRY",
    "CONVERGENCECTRL_ANCHOR",
    "CONVERGENCECTRL_LOOP",
)


class _ConvergentUse(NamedTuple):
    """An instruction that is convergent, or that makes or uses a token."""

    place: Place
    opcode: str
    is_convergent: bool
    used: list[str]
    made: str | None


def check_convergence(facts: FunctionFacts) -> Iterator[Problem]:
    function, target = facts.function, facts.function.target
    if target is None or facts.opcodes.isdisjoint(_MAKERS):
        return
    made = {_result(maker) for _, _, maker in facts.instructions(*_MAKERS)}
    counts = Counter(name for found in facts.mentions for name in found.definitions if name in made)
    tokens = frozenset(name for name, count in counts.items() if count == 1)
    operations = [
        [each for chunk in chunks_of(function, b) for each in _operations(chunk, target, tokens)]
        for b in function.blocks
    ]
    faults = list(_local_faults(operations, tokens)) or _flow_faults(function, operations)
    for operation, message in faults:
        yield CONVERGENCE.at(operation.place.span, message, subjects=operation.used[:1])


def _result(instruction: Instruction) -> str | None:
    return instruction.operands[0].name if instruction.layout.results else None


@per_chunk
def _operations(chunk: Chunk, target: Target, tokens: frozenset[str]) -> list[_ConvergentUse]:
    found = []
    for position, (_, node) in enumerate(chunk.instructions):
        opcode = target.opcode(node.opcode)
        if opcode is None or node.is_broken or node.opcode == "BUNDLE":
            continue
        is_convergent = opcode.is_convergent and "noconvergent" not in node.layout.flags
        if node.opcode in INLINE_ASM and len(node.operands) > 1:
            extra = node.operands[1]
            is_convergent = bool((extra.value or 0) & EXTRA_BITS["isconvergent"])
            is_convergent |= "isconvergent" in extra.text
        used = [op.name for op in node.operands if op.name in tokens and not op.flags.is_def]
        made = _result(node) if node.opcode in _MAKERS else None
        if is_convergent or used or made:
            found.append(
                _ConvergentUse(Place(chunk, position), node.opcode, is_convergent, used, made)
            )
    return found


def _local_faults(
    operations: Sequence[Sequence[_ConvergentUse]], tokens: frozenset[str]
) -> Iterator[tuple[_ConvergentUse, str]]:
    # While a token is in doubt, so is whether an operation has one.
    for each in (each for block in operations for each in block):
        if each.made and each.made not in tokens:
            yield each, "a token must be a virtual register with no other definition"
            return
    for index, block in enumerate(operations):
        for number, each in enumerate(block):
            is_first = not any(block[above].is_convergent for above in range(number))
            if message := _local_fault(each, index == 0, is_first):
                yield each, message


def _local_fault(each: _ConvergentUse, is_in_entry: bool, is_first: bool) -> str | None:
    name = f"`{each.opcode}`"
    has_implicit_result = each.made and any(
        op.flags.is_def and op.flags.is_implicit for op in each.place.instruction.operands
    )
    faults = (
        (each.used and not each.is_convergent, f"{name} is not convergent, so it takes no token"),
        (len(each.used) > 1, f"{name} can use only one token"),
        (each.opcode == _ENTRY and not is_in_entry, f"{name} must be in the entry block"),
        (each.opcode in (_ENTRY, _ANCHOR) and each.used, f"{name} takes no token"),
        (each.opcode == _LOOP and not each.used, f"{name} needs a token"),
        (
            each.opcode in (_ENTRY, _LOOP) and not is_first,
            f"{name} must be the first convergent operation of its block",
        ),
        (has_implicit_result, f"{name} cannot have an `implicit-def`"),
        (
            each.opcode not in _MAKERS and not each.used,
            f"{name} is convergent, so in a function with tokens it needs one",
        ),
    )
    return next((message for applies, message in faults if applies), None)


def _flow_faults(
    function: Function, operations: Sequence[Sequence[_ConvergentUse]]
) -> Iterator[tuple[_ConvergentUse, str]]:
    """A token's use ends the regions of all the tokens that were made after it."""
    blocks = function.blocks
    homes = {each.made: index for index, block in enumerate(operations) for each in block}
    entering: dict[int, list[str]] = {0: []}
    for index in reversed(postorder([block.successors for block in blocks], [0])):
        stack = list(entering[index])
        for each in operations[index]:
            token = each.used[0] if each.used else None
            if token in stack:
                del stack[stack.index(token) + 1 :]
                if message := _cycle_fault(function, each, index, homes[token]):
                    yield each, message
            elif token in homes and token:
                yield each, f"on some path `{token}` is not made yet, or an older token was used"
            stack += [each.made] if each.made else []
        for successor in blocks[index].successors:
            entering[successor] = [t for t in entering.get(successor, stack) if t in stack]


def _cycle_fault(function: Function, each: _ConvergentUse, index: int, home: int) -> str | None:
    known = _known_entries(function.chunks[0], function.blocks)
    if (index, home) not in known:
        known[index, home] = _cycle_entries(function.blocks, index, home)
    if not (entries := known[index, home]):
        return None
    if each.opcode != _LOOP:
        return f"`{each.used[0]}` is made outside this cycle, so only `{_LOOP}` can use it here"
    return None if entries == {index} else f"`{_LOOP}` must be in the only entry of its cycle"


@per_chunk
def _known_entries(_chunk: Chunk, _blocks: list[Block]) -> dict[tuple[int, int], set[int]]:
    return {}


def _cycle_entries(blocks: Sequence[Block], index: int, home: int) -> set[int]:
    """The entries of the largest cycle that has one block and avoids the other."""
    if index == home:
        return set()
    onward = [[] if block.index == home else block.successors for block in blocks]
    back = [[] if block.index == home else block.predecessors for block in blocks]
    cycle = {*postorder(onward, onward[index])} & {*postorder(back, back[index])} - {home}
    outside = {*postorder([block.successors for block in blocks], [0])} - cycle
    return {member for member in cycle if not outside.isdisjoint(blocks[member].predecessors)}
