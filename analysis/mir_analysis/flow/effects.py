"""Which lanes each instruction reads and writes, and what a whole chunk does to them.

A summary does not depend on any register's class, so "all lanes" is `ALL_LANES` here and is cut
down to the class only when weighed or shown. The physical registers count as one register,
`PHYSICAL`, whose lanes are the target's register units.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mir_analysis.ir.opcodes import DEBUG, PHIS, early_clobbers
from mir_analysis.syntax.body import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction, Kind, Operand
from mir_analysis.target.tables import Target

LaneMask = int
ALL_LANES: LaneMask = -1
PHYSICAL = "$"

#: A register, the lanes read that this chunk wrote, and those that it must get from above.
Read = tuple[str, LaneMask, LaneMask]
#: A register, the lanes written, the lanes whose old value is lost, and whether early-clobber.
Write = tuple[str, LaneMask, LaneMask, bool]


class Step(NamedTuple):
    """One instruction or bundle. `instruction` is None for the step that enters a block."""

    row: int
    instruction: Instruction | None
    reads: Sequence[Read]
    writes: Sequence[Write]


class Summary(NamedTuple):
    """`phi_inputs` has the lanes that PHIs read at the end of the block with each number.

    `piecemeal` has the registers of which some step writes only a part.
    """

    steps: list[Step]
    exposed: dict[str, LaneMask]
    killed: dict[str, LaneMask]
    defined: dict[str, LaneMask]
    phi_inputs: dict[int, dict[str, LaneMask]]
    piecemeal: set[str]


def operand_lanes(operand: Operand, target: Target | None) -> LaneMask | None:
    """The lanes or register units that a register operand names; None if they are unknown."""
    if not operand.is_virtual:
        register = target.register(operand.name[1:]) if target else None
        return register.units if register else None
    if not operand.subreg:
        return ALL_LANES
    index = target.subreg_index(operand.subreg) if target else None
    return index.lane_mask if index else None


@per_chunk
def summarize(chunk: Chunk, target: Target | None, entry: Write | None) -> Summary:
    """`entry` is what entering the block does to the physical registers, for its first chunk."""
    summary = Summary([], {}, {}, {}, {}, set())
    if entry:
        # Listed live-ins are read here, so that they are live out of every predecessor.
        _add_step(
            summary,
            chunk.statements[0][0] if chunk.label else 0,
            None,
            [(PHYSICAL, entry[1] & entry[2])],
            [entry],
        )
    for bundle in chunk.bundles():
        row, head = bundle[0]
        if head.opcode in DEBUG and len(bundle) == 1:
            continue
        reads, writes = _accesses(head, target)
        for _, member in bundle[1:]:
            if member.opcode not in DEBUG:
                more_reads, more_writes = _accesses(member, target)
                reads += more_reads
                # A BUNDLE header repeats the results of its members.
                writes = _merged(writes + more_writes)
        if head.opcode in PHIS:
            _add_phi_inputs(summary, head, target)
            reads = []
        _add_step(summary, row, head, reads, writes)
    return summary


def _accesses(
    instruction: Instruction, target: Target | None
) -> tuple[list[tuple[str, LaneMask]], list[Write]]:
    reads: list[tuple[str, LaneMask]] = []
    writes: list[Write] = []
    physical: list[Write] = []
    early = early_clobbers(instruction.opcode, target)
    for position, operand in enumerate(instruction.operands):
        if operand.kind is not Kind.REGISTER:
            if operand.kind is Kind.REGISTER_MASK and target:
                physical.append((PHYSICAL, 0, clobbered_units(operand, target), False))
            continue
        flags, lanes = operand.flags, operand_lanes(operand, target)
        is_read = not (flags.is_undef or flags.is_internal or flags.is_debug)
        is_early = flags.is_early_clobber or position in early
        if not operand.is_virtual:
            if lanes and flags.is_def:
                physical.append((PHYSICAL, lanes, lanes, is_early))
            elif lanes and is_read:
                reads.append((PHYSICAL, lanes))
        elif flags.is_def:
            lost = ALL_LANES if flags.is_undef else lanes or 0
            writes.append((operand.name, lanes or ALL_LANES, lost, is_early))
            if lanes is None and is_read:
                # Some unknown part is written, and the rest must survive.
                reads.append((operand.name, ALL_LANES))
        elif is_read:
            reads.append((operand.name, lanes or ALL_LANES))
    return reads, writes + _merged(physical) if physical else writes


def clobbered_units(mask: Operand, target: Target) -> LaneMask:
    """The register units that a call with this register-mask operand does not preserve."""
    if named := target.register_mask(mask.name):
        return named.clobbered_units
    if not mask.token("CUSTOM_MASK"):
        return 0
    preserved = 0
    for name in mask.words("PHYSICAL"):
        register = target.register(name[1:])
        preserved |= register.units if register else 0
    return ~preserved


def _merged(writes: list[Write]) -> list[Write]:
    """One write for each register, and a second for the lanes that are not early-clobber."""
    if len(writes) < 2:
        return writes
    merged: dict[str, tuple[LaneMask, LaneMask, LaneMask]] = {}
    for name, lanes, lost, is_early in writes:
        all_lanes, all_lost, early = merged.get(name, (0, 0, 0))
        merged[name] = (all_lanes | lanes, all_lost | lost, early | lanes * is_early)
    result = []
    for name, (lanes, lost, early) in merged.items():
        if early:
            result.append((name, early, lost, True))
        if lanes & ~early or not early:
            result.append((name, lanes & ~early, lost, False))
    return result


def _add_phi_inputs(summary: Summary, phi: Instruction, target: Target | None) -> None:
    for value, block in zip(phi.operands, phi.operands[1:], strict=False):
        is_read = value.is_virtual and not (value.flags.is_undef or value.flags.is_def)
        if is_read and block.kind is Kind.BLOCK:
            inputs = summary.phi_inputs.setdefault(block.value or 0, {})
            lanes = operand_lanes(value, target) or ALL_LANES
            inputs[value.name] = inputs.get(value.name, 0) | lanes


def _add_step(
    summary: Summary,
    row: int,
    instruction: Instruction | None,
    accesses: list[tuple[str, LaneMask]],
    writes: list[Write],
) -> None:
    steps, exposed, killed, defined, _, piecemeal = summary
    reads = []
    for name, lanes in accesses:
        from_above = lanes & ~killed.get(name, 0)
        reads.append((name, lanes & defined.get(name, 0), from_above))
        if from_above:
            exposed[name] = exposed.get(name, 0) | from_above
    for name, _, lost, _ in writes:
        killed[name] = killed.get(name, 0) | lost
        defined[name] = defined.get(name, 0) & ~lost
    for name, lanes, _, _ in writes:
        defined[name] |= lanes
        if lanes != ALL_LANES:
            piecemeal.add(name)
    steps.append(Step(row, instruction, reads, writes))
