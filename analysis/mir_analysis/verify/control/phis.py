"""A PHI's operands, and its inputs against its block's predecessors."""

from collections.abc import Iterator

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.problems import Code, Edit, Fix, Problem, change_to
from mir_analysis.syntax.nodes import Instruction, Kind
from mir_analysis.text import Span
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.control.order import PHI, runs
from mir_analysis.verify.control.places import Place, chunks_of, is_reachable, removing
from mir_analysis.verify.edits import flag_span
from mir_analysis.verify.layout import head_span

_ENTRY = "bb.0:\n  %0:sreg_32 = S_MOV_B32 0\n"
PHI_OPERAND = Code(
    "phi-operand",
    "A PHI's operands are not a virtual result and then pairs of a plain register and a block.",
    f"{_ENTRY}bb.1:\n  %1:sreg_32 = PHI %0, 0\n",
)
PHI_INPUTS = Code(
    "phi-inputs",
    "A PHI lacks an input for a predecessor, or has one for a block that is none.",
    f"{_ENTRY}bb.1:\n  %1:sreg_32 = PHI %0, %bb.0, %0, %bb.1\n",
)
UNTRACKED_PHI = Code(
    "untracked-phi",
    "A function has a PHI but not `tracksRegLiveness: true`.",
    "---\nname: f\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 0\n"
    "  bb.1:\n    %1:sreg_32 = PHI %0, %bb.0\n...\n",
)

_BARRED_FLAGS = ("implicit", "implicit-def", "internal", "early-clobber")
_TRACKS = "tracksRegLiveness"


def check_phi_operands(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.opcode.name not in PHIS or not mi.operands:
        return
    result, *inputs = mi.operands
    if not result.is_virtual:
        yield PHI_OPERAND.at(result.span, "a PHI's result must be a virtual register")
        return
    for operand in mi.operands:
        for flag in filter(_BARRED_FLAGS.__contains__, operand.node.words("REGISTER_FLAG")):
            span = flag_span(operand.node, operand.span, flag)
            yield PHI_OPERAND.at(span, f"a PHI's operand cannot be `{flag}`")
            return
    for number, operand in enumerate(inputs):
        if number % 2 == 0 and not operand.is_register:
            message = f"a PHI's input is a register and then a block; `{operand.node.text}` "
            yield PHI_OPERAND.at(operand.span, f"{message}is not a register")
            return
        if number % 2 and operand.kind is not Kind.BLOCK:
            message = f"expected the block that {inputs[number - 1].shown} comes from"
            yield PHI_OPERAND.at(operand.span, message)
            return
    if len(inputs) % 2:
        message = f"{inputs[-1].shown} needs the block that it comes from after it"
        yield PHI_OPERAND.at(inputs[-1].span, message)


def check_phi_inputs(facts: FunctionFacts, block: Block) -> Iterator[Problem]:
    if not facts.properties.has_phis:
        return
    function, sources = facts.function, set(block.predecessors)
    for chunk in chunks_of(function, block):
        for run in runs(chunk, function.target):
            for position in run.heads if run.kind == PHI else ():
                named = _sources(function, Place(chunk, position).instruction)
                if named is not None and set(named) != sources:
                    yield from _mismatch(function, block, Place(chunk, position), named)


def _sources(function: Function, phi: Instruction) -> list[int] | None:
    """None if something else is wrong with it."""
    values, blocks = phi.operands[1::2], phi.operands[2::2]
    if phi.is_broken or phi.layout.results != 1 or len(values) != len(blocks):
        return None
    numbered = function.block_numbered
    named = [numbered.get(op.value or 0, -1) if op.kind is Kind.BLOCK else -1 for op in blocks]
    return None if -1 in named else named


def _mismatch(function: Function, block: Block, phi: Place, named: list[int]) -> Iterator[Problem]:
    missing = [index for index in block.predecessors if index not in named]
    strangers = [n for n, index in enumerate(named) if index not in block.predecessors]
    operands = phi.operands
    for number in strangers[:1]:
        operand, span = operands[2 + 2 * number]
        if missing:
            name = f"%{function.blocks[missing[0]].name}"
            fix = change_to(span, name)
        else:
            edit = removing(operands[1:], 2 * number, 2)
            fix = Fix(f"Remove the input from `{operand.name}`", (edit,))
        message = f"`{operand.name}` is not a predecessor of {block.name}"
        edge = f"edge {named[number]} {block.index}"
        yield PHI_INPUTS.at(span, message, fixes=[fix], subjects=[edge])
    if not strangers and is_reachable(function, block.index):
        name = f"%{function.blocks[missing[0]].name}"
        message = f"this PHI needs an input from `{name}`, a predecessor of {block.name}"
        yield PHI_INPUTS.at(phi.span, message, subjects=[f"edge {missing[0]} {block.index}"])


def check_tracking(facts: FunctionFacts) -> Iterator[Problem]:
    """Without the property llc sees nothing as live, so no input is live out of its block."""
    function, header = facts.function, facts.function.header
    if facts.properties.tracks_liveness or not header.is_reliable(_TRACKS):
        return
    for chunk, row, phi in facts.instructions(*PHIS):
        inputs = zip(phi.operands[1::2], _sources(function, phi) or ())
        if any(not op.flags.is_undef and is_reachable(function, index) for op, index in inputs):
            if header.flag(_TRACKS) is False:
                edit = Edit(header.field(_TRACKS).span, "true")
            else:
                edit = Edit(Span("body", 0, 0, 0), f"{_TRACKS}: true\n")
            message = f"llc accepts a PHI only in a function with `{_TRACKS}: true`"
            fix = Fix(f"Set `{_TRACKS}: true`", (edit,))
            yield UNTRACKED_PHI.at(head_span(chunk, row, phi), message, fixes=[fix])
            return
