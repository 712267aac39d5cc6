"""The registers that `machineFunctionInfo` names or a function's budget leaves out are reserved."""

import re
from functools import cached_property

from mir_analysis.target.records import Register
from mir_analysis.target.reserved import Reserved

#: The file and the number of the highest register in a tuple.
_NUMBERED = re.compile(r"([sva]gpr)(\d+)(?:_lo16|_hi16)?$")
RESERVING_FIELDS = (
    "scratchRSrcReg",
    "frameOffsetReg",
    "stackPtrOffsetReg",
    "sgprForEXECCopy",
    "longBranchReservedReg",
    "wwmReservedRegs",
)
_BUDGET_ATTRIBUTE = re.compile("amdgpu-(num-|waves|flat-work|agpr|no-agpr|dynamic-vgpr)")
_BASE_POINTER = 34
# VCC, FLAT_SCRATCH and XNACK_MASK come out of the SGPR budget.
_MOST_SPECIAL_SGPRS = 6


class AmdgpuReserved(Reserved):
    def surely(self, register: Register) -> bool:
        if register.units & self._named_units:
            return True
        if not super().surely(register):
            return False
        if (last := _NUMBERED.search(register.name)) is None:
            return True
        return int(last[2]) > _BASE_POINTER and not self._has_budget and self._convention == "ccc"

    def perhaps(self, register: Register) -> bool:
        if register.units & (self._named_units | self._agpr_copy_units):
            return True
        if last := _NUMBERED.search(register.name):
            file, number = last[1], int(last[2])
            if number >= self._least_budget(file):
                return True
            # The tables' function has a stack in the low SGPRs. One from MIR has what it names.
            if file == "sgpr" and number < _BASE_POINTER:
                return False
        return super().perhaps(register)

    def _least_budget(self, file: str) -> float:
        """How many of a file's registers are free whatever the attributes come to."""
        is_limited = self._has_budget or self._is_guess
        if not is_limited and (file != "sgpr" or self._convention == "ccc"):
            return float("inf")
        if file == "agpr":
            is_split = any("agpr" in attribute for attribute in self._attributes)
            return 0 if is_split or self._is_guess else self._least_budget("vgpr")
        by_waves: list[int] = self._target.fact(f"max_{file}s_by_waves") or [0]
        asked = self._attributes.get(f"amdgpu-num-{file}", "")
        budget = min([*by_waves, *([int(asked)] if re.fullmatch("[0-9]{1,9}", asked) else [])])
        # AGPRs may take half of the VGPRs' budget, and copies between them one more.
        return budget - _MOST_SPECIAL_SGPRS if file == "sgpr" else budget // 2 - 1

    @cached_property
    def _has_budget(self) -> bool:
        return any(map(_BUDGET_ATTRIBUTE.match, self._attributes))

    @cached_property
    def _named_units(self) -> int:
        return self._units(name for key in RESERVING_FIELDS for name in self._named(key))

    @cached_property
    def _agpr_copy_units(self) -> int:
        return self._units(self._named("vgprForAGPRCopy"))

    def _named(self, key: str) -> list[str]:
        node = self._info.get(key)
        return [item.text.removeprefix("$") for item in node.items or [node] if item.text]
