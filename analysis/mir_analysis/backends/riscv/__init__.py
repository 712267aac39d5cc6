"""The RISC-V backend."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mir_analysis.target.backend import Backend, SkeletonTarget
from mir_analysis.target.branches import BranchAnalysis

if TYPE_CHECKING:
    from collections.abc import Mapping

    from mir_analysis.flow.models import Model
    from mir_analysis.ide.hovering.operands import HoveredOperand
    from mir_analysis.ir.context import Context
    from mir_analysis.ir.header_schema import Shape
    from mir_analysis.regalloc.pools import RegisterBudget
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


class RiscVBackend(Backend):
    skeleton_targets = (SkeletonTarget("riscv64", "", "PseudoRET"),)
    own_passes = (
        *("riscv-prelegalizer-combiner", "riscv-postlegalizer-combiner", "riscv-vector-peephole"),
        *("riscv-vl-optimizer", "riscv-opt-w-instrs", "riscv-merge-base-offset"),
        *("riscv-insert-vsetvli", "riscv-copyelim", "riscv-make-compressible"),
        "riscv-expand-pseudo",
    )
    branches = BranchAnalysis("PseudoBR", "B(EQ|NE)|B(LT|GE)U?")
    extra_reserved: ClassVar = {"graalcc": ("x23", "x27")}
    stack_ids = ("scalable-vector",)
    typed_registers = r"x\d+|f\d+_[hfdq]"

    def function_info_keys(self) -> Mapping[str, Shape]:
        from mir_analysis.ir.header_schema import integer

        return dict.fromkeys(("varArgsFrameIndex", "varArgsSaveSize"), integer(32, signed=True))

    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.riscv.verify import RULES

        return RULES

    def describe_operand(self, operand: HoveredOperand) -> str | None:
        from mir_analysis.backends.riscv.hover import describe_operand

        return describe_operand(operand)

    def pressure_model(self, target: Target) -> Model:
        from mir_analysis.backends.riscv.pressure import model

        return model(target)

    def register_budget(self, context: Context, target: Target) -> RegisterBudget:
        from mir_analysis.backends.riscv.pressure import reservations
        from mir_analysis.regalloc.cpu_budget import CpuBudget

        return CpuBudget(context, target, reservations(context))


BACKEND = RiscVBackend()
