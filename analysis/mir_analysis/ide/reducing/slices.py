"""The instructions that one instruction rests on. Guarded by tests/ide/test_reducing.py."""

from collections.abc import Sequence

from mir_analysis.ir.machine import Bundle
from mir_analysis.ir.operands import MachineOperand, operands_for
from mir_analysis.syntax.nodes import Flags


def backward_slice(bundles: Sequence[Bundle], last: int, depth: int) -> list[Bundle]:
    """The bundle at `last`, after those whose results reach it in at most `depth` steps.

    The code is taken to run from top to bottom, and the slice ends at a PHI.
    """
    #: By virtual register, and under "" for register units: the lanes, and the steps still allowed.
    wanted: dict[str, tuple[int, int]] = {}
    kept = []
    for place in range(last, -1, -1):
        operands = [op for instr in bundles[place] for op in instr.operands if op.is_register]
        steps = [depth] if place == last else []
        for operand in operands:
            lanes, allowed = wanted.get(_key(operand), (0, 0))
            if operand.writes & lanes:
                steps.append(allowed)
                wanted[_key(operand)] = lanes & ~operand.clobbers, allowed
        if not steps or bundles[place][0].is_phi:
            continue
        kept.append(bundles[place])
        for operand in operands:
            if operand.reads and max(steps) > 0:
                lanes, allowed = wanted.get(_key(operand), (0, 0))
                wanted[_key(operand)] = lanes | operand.reads, max(allowed, max(steps) - 1)
    return kept[::-1]


def returning(exit_: Bundle, source: Bundle) -> Bundle:
    """A return instruction that reads the results of `source`, and none of its own."""
    instr = exit_[-1]
    make = operands_for(instr.context.target).register
    results = [
        make(operand.name, operand.subreg, Flags(is_implicit=True))
        for each in source
        for operand in each.explicit_operands
        if operand.writes and not operand.flags.is_dead
    ]
    always = [each.name for each in instr.desc.implicit_uses] if instr.desc else []
    own = [op for op in instr.operands if not op.flags.is_implicit or op.name[1:] in always]
    return (instr.derive(instr.opcode, [*own, *results]),)


def _key(operand: MachineOperand) -> str:
    return operand.name if operand.is_virtual else ""
