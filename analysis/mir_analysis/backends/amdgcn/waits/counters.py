"""A CPU's wait counters, and how waits on them are read and written."""

from collections.abc import Mapping
from typing import NamedTuple

from mir_analysis.backends.amdgcn.encoding import generation
from mir_analysis.backends.amdgcn.wait_counts import (
    GFX12_COUNTERS,
    GFX12_WAITS,
    WAITCNT_FIELDS,
    decode_waitcnt,
    encode_waitcnt,
    read_waits,
)
from mir_analysis.releases.syntax import SYMBOLIC_WAITS
from mir_analysis.syntax.nodes import Instruction, Kind
from mir_analysis.target.tables import Target

#: For each counter, by its name in assembly, how many accesses a wait lets stay unfinished.
WaitCounts = Mapping[str, int]

_GFX12_LARGEST = {name: counter.largest for name, counter in GFX12_COUNTERS.items()}
#: The waits whose opcodes name their counters.
_NAMED_WAITS = {
    **GFX12_WAITS,
    **{f"S_WAITCNT_{name.upper()}": (name,) for name in (*WAITCNT_FIELDS, "vscnt")},
}
WAITS = frozenset({"S_WAITCNT", "S_WAIT_IDLE", *_NAMED_WAITS})


class WaitCounters(NamedTuple):
    """The counter of each kind of access. A wait for a counter's `largest` count is no wait."""

    gfx: int
    largest: WaitCounts
    load: str
    store: str
    sample: str
    bvh: str
    lds: str
    scalar: str


def counters_of(target: Target) -> WaitCounters:
    gfx = generation(target)
    if gfx >= 12:
        names = ("loadcnt", "storecnt", "samplecnt", "bvhcnt", "dscnt", "kmcnt")
        return WaitCounters(gfx, _GFX12_LARGEST, *names)
    largest = decode_waitcnt(gfx, -1) | ({"vscnt": 63} if gfx >= 10 else {})
    store = "vscnt" if gfx >= 10 else "vmcnt"
    return WaitCounters(gfx, largest, "vmcnt", store, "vmcnt", "vmcnt", "lgkmcnt", "lgkmcnt")


def counts_of(wait: Instruction, counters: WaitCounters) -> WaitCounts | None:
    """What one of `WAITS`, or its `_soft` form, waits for. None if that cannot be told."""
    counts = _written_counts(wait, counters)
    if counts is None or not counts.keys() <= counters.largest.keys():
        return None
    return {name: count for name, count in counts.items() if count < counters.largest[name]}


def _written_counts(wait: Instruction, counters: WaitCounters) -> WaitCounts | None:
    opcode = wait.opcode.removesuffix("_soft")
    if opcode == "S_WAIT_IDLE":
        return dict.fromkeys(counters.largest, 0)
    operands = [operand for operand in wait.operands if not operand.flags.is_implicit]
    # gfx10's waits on one counter also take a register, whose value we do not know.
    if not operands or any(operand.name != "$sgpr_null" for operand in operands[:-1]):
        return None
    last = operands[-1]
    if (named := read_waits(last.text)) is not None:
        return {name.lower(): count for name, count in named}
    if last.kind is not Kind.IMMEDIATE or last.value is None:
        return None
    if opcode == "S_WAITCNT":
        return decode_waitcnt(counters.gfx, last.value)
    names = _NAMED_WAITS[opcode]
    fields = (last.value >> 8, last.value) if len(names) == 2 else (last.value,)
    return {
        name: field & counters.largest.get(name, 0)
        for name, field in zip(names, fields, strict=True)
    }


def wait_instructions(counts: WaitCounts, counters: WaitCounters, release: int) -> list[str]:
    """The MIR that waits for loads and LDS writes on these counters."""
    if counters.gfx >= 12:
        return [f"S_WAIT_{name.upper()} {count}" for name, count in sorted(counts.items())]
    if release in SYMBOLIC_WAITS:
        parts = (f"{name.capitalize()}_{counts[name]}" for name in WAITCNT_FIELDS if name in counts)
        return [f"S_WAITCNT .{'_'.join(parts)}"]
    return [f"S_WAITCNT {encode_waitcnt(counters.gfx, counts)}"]


def in_assembly(counts: WaitCounts) -> str:
    return " ".join(f"{name}({count})" for name, count in sorted(counts.items()))
