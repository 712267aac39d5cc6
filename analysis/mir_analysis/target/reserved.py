"""Which registers one function reserves.

The tables sample only a function without attributes, so the answer may be "perhaps". A check
then takes whichever reading keeps it quiet.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from mir_analysis.syntax.llvm_ir import IrFunction
from mir_analysis.syntax.yaml_nodes import YamlNode
from mir_analysis.target.records import Register
from mir_analysis.target.tables import Target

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
# What a calling convention, an attribute, the body or an option of llc can reserve.
_UNSAMPLED = {
    "ppc": ("x2", "r29"),
    "mips": ("gp_64",),
    "sparc": ("g1", "g2", "g3", "g4", "g5"),
}
_SAME_ON_EVERY_PLATFORM = ("amdgcn", "x86")
_BY_ATTRIBUTE = {
    ("aarch64", "speculative_load_hardening"): ("x16",),
    ("aarch64", "graalcc"): ("x27", "x28"),
    ("x86", "graalcc"): ("r14", "r15"),
    ("riscv", "graalcc"): ("x23", "x27"),
}


class Reserved:
    """`info` is the `machineFunctionInfo`. With `is_guess`, the CPU may be another.

    `is_frameless` means that nothing could call for a frame pointer or a base pointer.
    """

    def __init__(
        self,
        target: Target,
        ir: IrFunction | None,
        info: YamlNode,
        *,
        is_guess: bool,
        is_frameless: bool,
    ) -> None:
        self._is_frameless = is_frameless
        self._target = target
        self._info = info
        self._is_guess = is_guess
        self._attributes = ir.attributes if ir else {}
        self._convention = ir.calling_convention if ir else "ccc"
        self._has_budget = any(map(_BUDGET_ATTRIBUTE.match, self._attributes))

    def surely(self, register: Register) -> bool:
        if register.units & self._named_units:
            return True
        if self._is_guess or register not in self._target.reserved:
            return False
        if last := self._last_numbered(register):
            return last[1] > _BASE_POINTER and not self._has_budget and self._convention == "ccc"
        return not register.units & self._unsampled_units

    def perhaps(self, register: Register) -> bool:
        if register.units & (self._named_units | self._unsampled_units):
            return True
        is_exact = self._is_frameless and self._target.backend in _SAME_ON_EVERY_PLATFORM
        sampled = self._target.reserved if is_exact else self._target.maybe_reserved
        if (last := self._last_numbered(register)) is None:
            return register in sampled
        file, number = last
        if number >= self._least_budget(file):
            return True
        # The tables' function has a stack in the low SGPRs. One from MIR has only what it names.
        is_sampled = file != "sgpr" or number >= _BASE_POINTER
        return is_sampled and register in sampled

    def _last_numbered(self, register: Register) -> tuple[str, int] | None:
        """The file and number of an AMDGPU tuple's highest register."""
        match = _NUMBERED.search(register.name) if self._target.backend == "amdgcn" else None
        return (match[1], int(match[2])) if match else None

    def _least_budget(self, file: str) -> float:
        """How many of an AMDGPU file's registers are free whatever the attributes come to."""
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
    def _named_units(self) -> int:
        if self._target.backend != "amdgcn":
            return 0
        return self._units(name for key in RESERVING_FIELDS for name in self._named(key))

    @cached_property
    def _unsampled_units(self) -> int:
        backend = self._target.backend
        names = [*_UNSAMPLED.get(backend, ()), *self._named("vgprForAGPRCopy")]
        for word in (self._convention, *self._attributes):
            names += _BY_ATTRIBUTE.get((backend, word), ())
        return self._units(names)

    def _named(self, key: str) -> list[str]:
        node = self._info.get(key)
        return [item.text.removeprefix("$") for item in node.items or [node] if item.text]

    def _units(self, names: Iterable[str]) -> int:
        units = 0
        for register in filter(None, map(self._target.register, names)):
            units |= register.units
        return units
