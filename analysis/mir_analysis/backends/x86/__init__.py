"""The x86 backend."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mir_analysis.syntax.nodes import Instruction, Kind
from mir_analysis.target.backend import Backend, SkeletonTarget
from mir_analysis.target.branches import BranchAnalysis

if TYPE_CHECKING:
    from collections.abc import Mapping

    from mir_analysis.flow.models import Model
    from mir_analysis.ide.hovering.operands import HoveredOperand
    from mir_analysis.ir.context import Context
    from mir_analysis.ir.header_schema import Shape
    from mir_analysis.regalloc.pools import RegisterBudget
    from mir_analysis.target.records import Register
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


def _has_plain_condition(branch: Instruction) -> bool:
    codes = [operand.value for operand in branch.operands if operand.kind is Kind.IMMEDIATE]
    is_undef = any(operand.flags.is_undef for operand in branch.operands)
    return len(codes) == 1 and codes[0] in range(16) and not is_undef


class X86Backend(Backend):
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

    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.x86.verify import RULES

        return RULES

    def describe_operand(self, operand: HoveredOperand) -> str | None:
        from mir_analysis.backends.x86.hover import describe_operand

        return describe_operand(operand)

    def pressure_model(self, target: Target) -> Model:
        from mir_analysis.backends.x86.pressure import model

        return model(target)

    def register_budget(self, context: Context, target: Target) -> RegisterBudget:
        from mir_analysis.backends.x86.pressure import reservations
        from mir_analysis.regalloc.cpu_budget import CpuBudget

        return CpuBudget(context, target, reservations(context, target))


BACKEND = X86Backend()
