"""How llc reports an AMDGPU function's registers, spills, scratch and occupancy.

Guarded by tests/llvm/test_usage.py.
"""

import re

from mir_analysis.dump.usage import UsageFormat

# The comments after a function's assembly. LLVM 19 has `NumSgprs`.
_COMMENTS = {
    "sgprs": "(?:Total)?NumSgprs",
    "vgprs": "NumVgprs",
    "agprs": "NumAgprs",
    "scratch_bytes": "ScratchSize",
    "occupancy": "Occupancy",
}
_SAVE_OR_RESTORE = r"\d+_(?:(?P<spills>SAVE)|(?P<reloads>RESTORE))\b"


def _read_assembly(assembly: str) -> dict[str, int] | None:
    if "; NumVgprs: " not in assembly:
        return None
    found = {} if "; NumAgprs: " in assembly else {"agprs": 0}
    for key, name in _COMMENTS.items():
        if figure := re.search(rf"^; {name}: (\d+)$", assembly, re.MULTILINE):
            found[key] = int(figure[1])
    return found


USAGE_FORMAT = UsageFormat(
    titles={
        "sgprs": "SGPRs",
        "vgprs": "VGPRs",
        "agprs": "AGPRs",
        "spills": "Spills",
        "reloads": "Reloads",
        "scratch_bytes": "Scratch bytes",
        "occupancy": "Occupancy",
    },
    read_assembly=_read_assembly,
    spill_opcodes={
        "si-lower-sgpr-spills": re.compile(rf"\bSI_SPILL_S{_SAVE_OR_RESTORE}"),
        "prologepilog": re.compile(rf"\bSI_SPILL_(?:V|A|AV){_SAVE_OR_RESTORE}"),
    },
)
