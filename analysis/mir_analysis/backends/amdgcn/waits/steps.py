"""Reduces each instruction to what it waits for, touches and leaves running."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mir_analysis.backends.amdgcn.encoding import TIED_SOURCE_NOT_READ, VINTERP
from mir_analysis.backends.amdgcn.waits.accesses import (
    AccessKind,
    CountedAccess,
    accesses_of,
    immediate,
    is_counted,
    units_of,
)
from mir_analysis.backends.amdgcn.waits.counters import (
    WAITS,
    WaitCounters,
    WaitCounts,
    counts_of,
)
from mir_analysis.ir.machine import Origin
from mir_analysis.ir.operands import ties_of
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.shapes import Sample
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import Target

_ALL_UNITS = -1
_REMEMBERED_SAMPLES = 20_000
_RETURNS = ("SI_RETURN", "S_SETPC_B64_return", "SI_WHOLE_WAVE_FUNC_RETURN")
_INDEXED_MOVES = ("V_MOVREL", "S_MOVREL", "V_MOV_B32_indirect")


class TouchedOperand(NamedTuple):
    """`position` is None for the registers that a return hands back without naming them."""

    position: int | None
    units: int
    is_write: bool


@dataclass(slots=True, eq=False)
class WaitStep:
    """In order: it waits for `waits`, touches registers, waits for `drains`, and issues accesses.

    `bundle` is the head of the bundle that it is inside, and `units` are all that it touches.
    """

    origin: Origin
    bundle: Origin | None
    waits: WaitCounts = field(default_factory=dict)
    touched: tuple[TouchedOperand, ...] = ()
    units: int = 0
    drains: WaitCounts = field(default_factory=dict)
    issues: list[CountedAccess] = field(default_factory=list)
    is_wait: bool = False
    is_barrier: bool = False


def steps_of(chunk: Chunk, target: Target, counters: WaitCounters) -> list[WaitStep]:
    origins = [Origin(chunk, place, row) for place, (row, _, _) in enumerate(chunk.sketches)]
    heads = {place: origins[bundle[0]] for bundle in chunk.bundles for place in bundle[1:]}
    steps = [WaitStep(origin, heads.get(origin.place)) for origin in origins]
    for step, (_, _, sample) in zip(steps, chunk.sketches, strict=True):
        _fill(step, sample, target, counters)
    return steps


def _fill(step: WaitStep, sample: Sample, target: Target, counters: WaitCounters) -> None:
    origin, name = step.origin, sample.instruction.opcode
    opcode = target.opcode(name)
    if opcode is None or sample.instruction.is_broken:
        _assume_anything(step, counters)
        return
    if name.removesuffix("_soft") in WAITS:
        counts = counts_of(origin.parsed, counters)
        if counts is None:
            _assume_anything(step, counters)
        else:
            step.waits, step.is_wait = counts, True
        return
    step.touched = _touched(sample, opcode, target)
    for operand in step.touched:
        step.units |= operand.units
    if opcode.is_call:
        # By the calling convention, a callee waits for all but stores on entry and on return.
        step.drains = {name: 0 for name in counters.largest if name not in ("vscnt", "storecnt")}
        unseen = counters.largest.keys() - step.drains.keys()
        step.issues = [CountedAccess(origin, AccessKind.UNSEEN, name) for name in unseen]
    elif name.startswith("INLINEASM"):
        _assume_anything(step, counters)
        if "s_wait" not in origin.parsed.line.lower():
            step.drains = {}
    elif name == "S_BARRIER" and target.has_feature("auto-waitcnt-before-barrier"):
        step.drains = dict.fromkeys(counters.largest, 0)
    elif name == "S_BARRIER" or name.startswith("S_BARRIER_SIGNAL"):
        step.is_barrier = True
    elif opcode.ts_flags & VINTERP:
        count = immediate(origin, opcode, "waitexp") or 0
        step.waits = {"expcnt": count} if count < counters.largest["expcnt"] else {}
    if is_counted(opcode):
        step.issues = accesses_of(origin, opcode, target, counters)


def _assume_anything(step: WaitStep, counters: WaitCounters) -> None:
    """It may have waited for everything, so no warning follows from what came before it. It may
    also have issued anything, so no wait after it is called needless."""
    step.drains = dict.fromkeys(counters.largest, 0)
    step.issues = [CountedAccess(step.origin, AccessKind.UNSEEN, name) for name in step.drains]


@target_cache(maxsize=_REMEMBERED_SAMPLES)
def _touched(sample: Sample, opcode: Opcode, target: Target) -> tuple[TouchedOperand, ...]:
    """The registers that the hardware reads or writes, without those listed only for liveness."""
    if opcode.is_meta or opcode.name == "BUNDLE":
        return ()
    operands = sample.instruction.operands
    is_return = opcode.name.startswith(_RETURNS)
    counts_implicit = is_return or opcode.name.startswith(("INLINEASM", *_INDEXED_MOVES))
    not_read = ties_of(operands, opcode) if opcode.ts_flags & TIED_SOURCE_NOT_READ else {}
    touched = []
    for position, operand in enumerate(operands):
        flags, units = operand.flags, units_of(operand.name, target)
        if flags.is_implicit and not counts_implicit:
            units &= _implicit_units(opcode)
        if units and (flags.is_def or not (flags.is_undef or position in not_read)):
            touched.append(TouchedOperand(position, units, flags.is_def))
    if is_return:
        touched.append(TouchedOperand(None, _ALL_UNITS, is_write=False))
    return tuple(touched)


def _implicit_units(opcode: Opcode) -> int:
    units = 0
    for register in (*opcode.implicit_uses, *opcode.implicit_defs):
        units |= register.units
    return units
