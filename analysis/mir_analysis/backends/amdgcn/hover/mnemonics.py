"""What an AMDGPU immediate means where it is written as a name, such as `.Vmcnt_0`."""

import re

from mir_analysis.backends.amdgcn.wait_counts import COUNTERS, Counter, read_waits
from mir_analysis.ide.markdown import code

_DELAY = r"(NONE|(?:VALU_DEP|TRANS32_DEP|SALU_CYCLE)_[0-9]+)"
_DELAYS = re.compile(rf"\.id0_{_DELAY}(?:_skip_(SAME|NEXT|SKIP_[0-9]+)_id1_{_DELAY})?")


def describe_mnemonic(opcode: str, word: str) -> str | None:
    """It is spelt as in assembly. None for a name that the opcode does not know."""
    if opcode == "S_DELAY_ALU":
        return _delays(word)
    counters, waits = COUNTERS.get(opcode), read_waits(word)
    if counters is None or waits is None or any(name not in counters for name, _ in waits):
        return None
    lines = [_wait(counters[name], count) for name, count in waits]
    return "\n\n".join(lines) or "Waits for nothing."


def _wait(counter: Counter, count: int) -> str:
    assembly = code(f"{counter.assembly_name}({count})")
    if not counter.counts:
        return assembly
    if not count:
        return f"{assembly}: waits for all {counter.counts}"
    return f"{assembly}: waits for all but {count} of the {counter.counts}"


def _delays(word: str) -> str | None:
    match = _DELAYS.fullmatch(word)
    if match is None:
        return None
    fields = zip(("instid0", "instskip", "instid1"), match.groups(), strict=True)
    spelt = [f"{name}({'NO_DEP' if value == 'NONE' else value})" for name, value in fields if value]
    return code(" | ".join(spelt))
