"""How llc reports an AMDGPU function's registers, spills, scratch and occupancy.

Guarded by tests/llvm/test_usage.py.
"""

import re
from collections.abc import Mapping

from mir_analysis.dump.usage import UsageFormat
from mir_analysis.words import counted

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
    if lds := re.search(r"^; LDSByteSize: (\d+) ", assembly, re.MULTILINE):
        found["lds_bytes"] = int(lds[1])
    return found


def _summary(found: Mapping[str, int]) -> str:
    files = ["vgpr", "agpr", "sgpr"] if found["agprs"] else ["vgpr", "sgpr"]
    parts = [", ".join(counted(found[f"{file}s"], file.upper()) for file in files)]
    if "spills" in found:
        traffic = f"{counted(found['spills'], 'spill')}, {counted(found['reloads'], 'reload')}"
        parts.append(traffic if found["spills"] or found["reloads"] else "no spills")
    parts.append(f"{found['scratch_bytes']} B scratch" if found["scratch_bytes"] else "no scratch")
    if "occupancy" in found:
        parts.append(f"occupancy {found['occupancy']}")
    return " · ".join(parts)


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
    summary=_summary,
    spill_opcodes={
        "si-lower-sgpr-spills": re.compile(rf"\bSI_SPILL_S{_SAVE_OR_RESTORE}"),
        "prologepilog": re.compile(rf"\bSI_SPILL_(?:V|A|AV){_SAVE_OR_RESTORE}"),
    },
)
