"""What the operand of a wait or of `S_DELAY_ALU` means, as a number or as a name."""

import re

from mir_analysis.backends.amdgcn.encoding import generation
from mir_analysis.backends.amdgcn.wait_counts import (
    COUNTERS,
    GFX12_COUNTERS,
    GFX12_WAITS,
    Counter,
    decode_waitcnt,
    largest_on,
    read_waits,
)
from mir_analysis.ide.markdown import code, paragraphs
from mir_analysis.target.tables import Target

_DELAY = r"(NONE|(?:VALU_DEP|TRANS32_DEP|SALU_CYCLE)_[0-9]+)"
_DELAYS = re.compile(rf"\.id0_{_DELAY}(?:_skip_(SAME|NEXT|SKIP_[0-9]+)_id1_{_DELAY})?")
_DELAY_FIELDS = ("instid0", "instskip", "instid1")
_DELAY_NAMES = (
    "NO_DEP",
    *(f"VALU_DEP_{n}" for n in (1, 2, 3, 4)),
    *(f"TRANS32_DEP_{n}" for n in (1, 2, 3)),
    "FMA_ACCUM_CYCLE_1",
    *(f"SALU_CYCLE_{n}" for n in (1, 2, 3)),
)
_SKIP_NAMES = ("SAME", "NEXT", *(f"SKIP_{n}" for n in (1, 2, 3, 4)))

#: The lowest bit of each counter of `S_WAITCNT_DEPCTR`.
_DEPCTR_SHIFTS = {
    "HoldCnt": 7,
    "SaSdst": 0,
    "VaVdst": 12,
    "VaSdst": 9,
    "VaSsrc": 8,
    "VaVcc": 1,
    "VmVsrc": 2,
}
_COUNTERS_OF_WAITS = {
    **{wait: [GFX12_COUNTERS[name] for name in names] for wait, names in GFX12_WAITS.items()},
    # gfx1250 adds these.
    "S_WAIT_XCNT": [Counter("xcnt", 63, "address translations")],
    "S_WAIT_ASYNCCNT": [Counter("asynccnt", 63, "asynchronous transfers to and from LDS")],
    "S_WAIT_TENSORCNT": [Counter("tensorcnt", 63, "tensor transfers")],
}


def describe_mnemonic(opcode: str, word: str) -> str | None:
    """The meaning of an operand such as `.Vmcnt_0`, or None if the opcode has no such name."""
    if opcode == "S_DELAY_ALU":
        return _named_delays(word)
    counters, waits = COUNTERS.get(opcode), read_waits(word)
    if counters is None or waits is None or any(name not in counters for name, _ in waits):
        return None
    return _waits([(counters[name], count) for name, count in waits])


def describe_wait(opcode: str, value: int, cpu: Target | None) -> str | None:
    """The meaning of a numeric operand. `cpu` is the target if its CPU is known."""
    opcode = opcode.removesuffix("_soft")
    if opcode == "S_DELAY_ALU":
        return _numeric_delays(value)
    if opcode in _COUNTERS_OF_WAITS:
        return _gfx12_waits(_COUNTERS_OF_WAITS[opcode], value)
    if cpu is None or not -0x8000 <= value <= 0xFFFF:
        return None
    if opcode == "S_WAITCNT_DEPCTR" and generation(cpu) >= 10:
        return _dependency_waits(cpu, value)
    if opcode == "S_WAITCNT" and generation(cpu) < 12:
        return f"{code('simm16')} = {value}: {_wait_counts(generation(cpu), value)}"
    return None


def _wait_counts(gfx: int, value: int) -> str:
    """A counter whose bits are all set is not waited for."""
    counts, most = decode_waitcnt(gfx, value), decode_waitcnt(gfx, -1)
    waits = [f"{name}({count})" for name, count in counts.items() if count != most[name]]
    return ", ".join(waits) or "waits for nothing"


def _dependency_waits(cpu: Target, value: int) -> str:
    waits = []
    for name, shift in _DEPCTR_SHIFTS.items():
        counter = COUNTERS["S_WAITCNT_DEPCTR"][name]
        largest = largest_on(cpu, name, counter)
        if (count := value >> shift & largest) != largest:
            waits.append((counter, count))
    return _waits(waits)


def _gfx12_waits(counters: list[Counter], value: int) -> str | None:
    counts = divmod(value, 256) if len(counters) == 2 else (value,)
    waits = list(zip(counters, counts, strict=True))
    if any(not 0 <= count <= counter.largest for counter, count in waits):
        return None
    return _waits([(counter, count) for counter, count in waits if count != counter.largest])


def _waits(waits: list[tuple[Counter, int]]) -> str:
    return paragraphs(*(_wait(counter, count) for counter, count in waits)) or "Waits for nothing."


def _wait(counter: Counter, count: int) -> str:
    assembly = code(f"{counter.assembly_name}({count})")
    if not counter.counts:
        return assembly
    if not count:
        return f"{assembly}: waits for all {counter.counts}"
    return f"{assembly}: waits for all but {count} of the {counter.counts}"


def _named_delays(word: str) -> str | None:
    match = _DELAYS.fullmatch(word)
    if match is None:
        return None
    fields = zip(_DELAY_FIELDS, match.groups(), strict=True)
    spelt = [f"{name}({'NO_DEP' if value == 'NONE' else value})" for name, value in fields if value]
    return code(" | ".join(spelt))


def _numeric_delays(value: int) -> str | None:
    numbers = (value & 15, value >> 4 & 7, value >> 7)
    fields = list(zip(_DELAY_FIELDS, (_DELAY_NAMES, _SKIP_NAMES, _DELAY_NAMES), numbers))
    if any(not 0 <= number < len(names) for _, names, number in fields):
        return None
    spelt = [f"{field}({names[number]})" for field, names, number in fields if number]
    return code(" | ".join(spelt)) if spelt else "No delay."
