"""The x86 backend."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mir_analysis.syntax.nodes import Instruction, Kind
from mir_analysis.target.backend import CpuBackend, SkeletonTarget
from mir_analysis.target.branches import BranchAnalysis

if TYPE_CHECKING:
    from collections.abc import Mapping

    from mir_analysis.ir.header_schema import Shape
    from mir_analysis.target.records import Register
    from mir_analysis.target.tables import Target


def _has_plain_condition(branch: Instruction) -> bool:
    codes = [operand.value for operand in branch.operands if operand.kind is Kind.IMMEDIATE]
    is_undef = any(operand.flags.is_undef for operand in branch.operands)
    return len(codes) == 1 and codes[0] in range(16) and not is_undef


class X86Backend(CpuBackend):
    skeleton_targets = (SkeletonTarget("x86_64-linux-gnu", "", "RET64"),)
    own_passes = (
        *("x86-domain-reassignment", "x86-cmov-conversion", "x86-flags-copy-lowering"),
        *("x86-execution-domain-fix", "x86-fixup-inst-tuning"),
    )
    branches = BranchAnalysis("JMP_1", "JCC_1", knows_condition=_has_plain_condition)
    reserves_by_platform = False
    extra_reserved: ClassVar = {"graalcc": ("r14", "r15")}
    flags_register = "$eflags"
    typed_registers = r"(?!(k|st)\d).*"

    def local_area_offset(self, target: Target) -> int:
        # The local area starts below the return address.
        return -target.pointer_size() // 8

    def function_info_keys(self) -> Mapping[str, Shape]:
        from mir_analysis.ir.header_schema import choice

        return {"amxProgModel": choice("None DirectReg ManagedRA")}

    def holds_narrow_scalar(self, register: Register, bits: int) -> bool:
        has_floats = any(each.size_bits == 32 for each in register.classes)
        return bits == 16 and has_floats and register.name.startswith("xmm")


BACKEND = X86Backend()
