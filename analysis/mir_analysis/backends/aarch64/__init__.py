"""The AArch64 backend."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mir_analysis.target.backend import Backend

if TYPE_CHECKING:
    from mir_analysis.flow.models import Model
    from mir_analysis.ide.hovering.operands import HoveredOperand
    from mir_analysis.ir.context import Context
    from mir_analysis.regalloc.pools import RegisterBudget
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


class AArch64Backend(Backend):
    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.aarch64.verify import RULES

        return RULES

    def describe_operand(self, operand: HoveredOperand) -> str | None:
        from mir_analysis.backends.aarch64.hover import describe_operand

        return describe_operand(operand)

    def pressure_model(self, target: Target) -> Model:
        from mir_analysis.backends.aarch64.pressure import model

        return model(target)

    def register_budget(self, context: Context, target: Target) -> RegisterBudget:
        from mir_analysis.backends.aarch64.pressure import reservations
        from mir_analysis.regalloc.cpu_budget import CpuBudget

        return CpuBudget(target, reservations(context, target))


BACKEND = AArch64Backend()
