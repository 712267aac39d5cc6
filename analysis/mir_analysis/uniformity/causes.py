"""Why a value or a branch is divergent: the shortest chain back to a source. Or why it is not.

LLVM presumes some instructions divergent whatever they read, such as a structured `if`. A chain
goes on through those, and through lane masks, wherever a real source lies behind them.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from mir_analysis.ir.opcodes import PHIS
from mir_analysis.text import Span
from mir_analysis.uniformity.analysis import Control, ControlKind
from mir_analysis.uniformity.states import UniformityInfo, ValueState
from mir_analysis.uniformity.verdicts import InstrUniformity, intrinsic_of


class Cause(NamedTuple):
    """`subject` is a register, or an opcode for a branch. `text` goes on from it."""

    span: Span
    subject: str
    text: str


class _Link(NamedTuple):
    """How divergence gets to `instr`: through the register `name`, or else by `control`."""

    instr: int
    name: str = ""
    control: Control | None = None


def chain_to(uniformity: UniformityInfo, number: int, name: str = "") -> list[Cause]:
    """From the source to an instruction, whose result `name` it ends with if that is given."""
    verdicts = uniformity.llvm.verdicts
    onward: dict[int, _Link | None] = {number: None}
    queue = [number]
    for instr in queue:
        if verdicts[instr].kind is InstrUniformity.NEVER_UNIFORM:
            break
        for cause, link in _causes(uniformity, instr):
            if cause not in onward:
                onward[cause] = link
                queue.append(cause)
    else:
        presumed = (n for n in queue if verdicts[n].kind is InstrUniformity.PRESUMED)
        instructions = uniformity.code.instructions
        makers = (n for n in queue for r in instructions[n].results if uniformity.makes_mask(r, n))
        instr = next(chain(presumed, makers), number)

    steps: list[Cause] = []
    arrival = None
    while True:
        departure = onward[instr]
        steps.append(_step(uniformity, instr, arrival, departure, name))
        if departure is None:
            return steps
        instr, arrival = departure.instr, departure


def why_uniform(uniformity: UniformityInfo, name: str) -> str:
    """A clause, for a value whose state is `UNIFORM`."""
    code, llvm = uniformity.code, uniformity.llvm
    number = code.definition[name]
    instr, verdict = code.instructions[number], llvm.verdicts[number]
    what = _operation(uniformity, number)
    if verdict.kind is InstrUniformity.ALWAYS_UNIFORM:
        return f"{what} {verdict.reason}"
    is_reached = verdict.kind is not InstrUniformity.DEFAULT or number in llvm.controls
    if is_reached or not llvm.values.isdisjoint(instr.inputs):
        if uniformity.rules.is_scalar(code.source.registers[name]):
            scalar = uniformity.rules.SCALAR_REGISTER
            return f"it is in {scalar}, which LLVM takes as uniform whatever flows into it"
        return "LLVM never marks the result of a terminator"
    if not uniformity.rules.is_scalar(code.source.registers[name]):
        for mask in filter(uniformity.masks.__contains__, instr.inputs):
            return f"so says LLVM, though it reads the lane mask `{mask}` and may differ by lane"
    if instr.opcode in PHIS:
        return "its inputs are uniform, and no divergent branch chooses between them"
    return f"{what} reads {'only uniform values' if instr.inputs else 'no virtual register'}"


def _causes(uniformity: UniformityInfo, number: int) -> Iterator[tuple[int, _Link]]:
    code, llvm = uniformity.code, uniformity.llvm
    instr = code.instructions[number]
    masks = uniformity.masks
    sees_masks = llvm.verdicts[number].kind is InstrUniformity.PRESUMED or not masks.isdisjoint(
        instr.results
    )
    for name in instr.inputs:
        if name in llvm.values or (sees_masks and name in masks):
            yield code.definition[name], _Link(number, name)
    # A late read says more than a join of the same branch.
    for control in sorted(llvm.controls.get(number, ()), key=lambda c: c.kind is ControlKind.JOIN):
        yield control.branch, _Link(number, control=control)


def _step(
    uniformity: UniformityInfo,
    number: int,
    arrival: _Link | None,
    departure: _Link | None,
    last: str,
) -> Cause:
    code, verdict = uniformity.code, uniformity.llvm.verdicts[number]
    instr, blocks = code.instructions[number], code.source.blocks
    name = departure.name if departure else last
    if arrival is None:
        is_source = verdict.kind in (InstrUniformity.NEVER_UNIFORM, InstrUniformity.PRESUMED)
        text = verdict.reason if is_source else "makes a lane mask"
    elif (control := arrival.control) is None:
        is_mask = uniformity.state(arrival.name) is ValueState.LANE_MASK
        kind = "the lane mask " if is_mask else ""
        text = f"reads {kind}`{arrival.name}`"
    elif control.kind is ControlKind.JOIN:
        text = f"joins the paths from {blocks[code.block_of[control.branch]].name}"
    elif control.kind is ControlKind.LATE_READ:
        text = f"reads `{control.register}` outside that loop"
    else:
        text = "is in an irreducible cycle that those paths enter at different blocks"
    if not name:
        onward = departure.control if departure else None
        if onward and onward.cycle and onward.kind is ControlKind.LATE_READ:
            header = blocks[onward.cycle.header].name
            text += f", so lanes leave the loop at {header} on different trips"
        elif arrival:
            text += f", so lanes part at the end of {blocks[code.block_of[number]].name}"
        return Cause(instr.origin.span, instr.opcode, text)
    span = instr.origin.occurrences(name)[0].register_span
    return Cause(span, name, f"= {_operation(uniformity, number)} {text}")


def _operation(uniformity: UniformityInfo, number: int) -> str:
    instr = uniformity.code.instructions[number]
    target = uniformity.code.source.target
    intrinsic = target.intrinsic(intrinsic_of(instr.origin.parsed)) if target else None
    return f"`{intrinsic.name if intrinsic else instr.opcode}`"
