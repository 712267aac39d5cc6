"""The names that AMDGPU's waits have for their immediates, as in `S_WAITCNT .Vmcnt_0_Lgkmcnt_1`.

The counters and their limits are those of AMDGPUMIRFormatter in LLVM 24.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from mir_analysis.backends.amdgcn.encoding import generation
from mir_analysis.target.tables import Target

NO_WAIT = ".AllOff"
WAITCNT_FIELDS = ("vmcnt", "expcnt", "lgkmcnt")

_PAIR = re.compile(r"([A-Za-z]+)_([0-9]+)_?")


class Counter(NamedTuple):
    """`largest` stands for no wait, and is that of the CPUs with the most bits for the counter."""

    assembly_name: str
    largest: int
    counts: str


#: gfx12's counters, each of which has a wait of its own, such as `S_WAIT_LOADCNT`.
GFX12_COUNTERS = {
    counter.assembly_name: counter
    for counter in (
        Counter("loadcnt", 63, "vector memory loads"),
        Counter("storecnt", 63, "vector memory stores"),
        Counter("samplecnt", 63, "image samples and gathers"),
        Counter("bvhcnt", 7, "ray-tracing (BVH) operations"),
        Counter("dscnt", 63, "LDS operations"),
        Counter("kmcnt", 31, "scalar memory and message operations"),
        Counter("expcnt", 7, "exports and LDS parameter loads"),
    )
}
#: The counters of each of gfx12's waits. Of two, the first is in the upper byte.
GFX12_WAITS = {
    **{f"S_WAIT_{name.upper()}": (name,) for name in GFX12_COUNTERS},
    "S_WAIT_LOADCNT_DSCNT": ("loadcnt", "dscnt"),
    "S_WAIT_STORECNT_DSCNT": ("storecnt", "dscnt"),
}

_WAITCNT = {
    "Vmcnt": Counter("vmcnt", 63, "vector memory operations"),
    "Expcnt": Counter("expcnt", 7, "exports and GDS operations"),
    "Lgkmcnt": Counter("lgkmcnt", 63, "LDS, GDS, scalar memory and message operations"),
}
COUNTERS = {
    "S_WAITCNT": _WAITCNT,
    "S_WAITCNT_soft": _WAITCNT,
    "S_WAIT_LOADCNT_DSCNT": {name: GFX12_COUNTERS[name.lower()] for name in ("Loadcnt", "Dscnt")},
    "S_WAITCNT_DEPCTR": {
        "VaVdst": Counter("depctr_va_vdst", 15, "VALU writes of VGPRs"),
        "VaSdst": Counter("depctr_va_sdst", 7, "VALU writes of SGPRs"),
        "VaSsrc": Counter("depctr_va_ssrc", 1, "VALU reads of SGPRs"),
        "HoldCnt": Counter("depctr_hold_cnt", 1, ""),
        "VmVsrc": Counter("depctr_vm_vsrc", 7, "vector memory reads of source registers"),
        "VaVcc": Counter("depctr_va_vcc", 1, "VALU writes of VCC"),
        "SaSdst": Counter("depctr_sa_sdst", 1, "SALU writes of SGPRs"),
    },
}


def read_waits(word: str) -> list[tuple[str, int]] | None:
    """Each counter's name and count. None if the word is not made of such pairs."""
    if word == NO_WAIT:
        return []
    if not re.fullmatch(rf"\.(?:{_PAIR.pattern})+", word):
        return None
    return [(name, int(count)) for name, count in _PAIR.findall(word)]


def largest_on(target: Target, name: str, counter: Counter) -> int:
    """Older CPUs have fewer bits for some counters, or none."""
    number = generation(target)
    if (name == "Vmcnt" and number < 9) or (name == "Lgkmcnt" and number < 10):
        return 15
    if name in ("Loadcnt", "Dscnt") and number < 12:
        return 0
    if name == "HoldCnt" and not target.has_feature("gfx10-3-insts"):
        return 0
    return counter.largest


def decode_waitcnt(gfx: int, word: int) -> dict[str, int]:
    """The counts in the number of an `S_WAITCNT`. One with all its bits set is no wait."""
    if gfx >= 11:
        counts = word >> 10 & 63, word & 7, word >> 4 & 63
    else:
        high = word >> 14 & 3 if gfx >= 9 else 0
        counts = word & 15 | high << 4, word >> 4 & 7, word >> 8 & (63 if gfx == 10 else 15)
    return dict(zip(WAITCNT_FIELDS, counts, strict=True))


def encode_waitcnt(gfx: int, counts: Mapping[str, int]) -> int:
    """The number of an `S_WAITCNT` that waits only on the counters given."""
    vm, exp, lgkm = (counts.get(name, most) for name, most in decode_waitcnt(gfx, -1).items())
    if gfx >= 11:
        return vm << 10 | lgkm << 4 | exp
    return vm >> 4 << 14 | lgkm << 8 | exp << 4 | vm & 15
