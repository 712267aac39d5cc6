"""The AMDGPU backend."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mir_analysis.target.backend import Backend

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from mir_analysis.dump.usage import UsageFormat
    from mir_analysis.flow.models import Model
    from mir_analysis.flow.pressure import Pressure, Tracker
    from mir_analysis.ide.debugging.timeline.figures import ExplainedNumber
    from mir_analysis.ide.hovering.operands import HoveredOperand
    from mir_analysis.ir.context import Context
    from mir_analysis.regalloc.lowering.rules import LoweringRules
    from mir_analysis.regalloc.pools import RegisterBudget
    from mir_analysis.target.tables import Target
    from mir_analysis.unit import Unit
    from mir_analysis.verify.rules import Rules


class AmdgpuBackend(Backend):
    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.amdgcn.verify import RULES

        # The rules find operands by name, and tables made from some builds of LLVM have none.
        move = target.opcode("V_MOV_B32_e32")
        return RULES if move and move.operand_index("src0") is not None else None

    ssa_passes = ("si-fold-operands", "si-shrink-instructions")
    register_spill_opcodes = ("SI_SPILL_S32_TO_VGPR",)
    has_occupancy = True

    def occupancy_at_step(self, unit: Unit, pressure: Mapping[str, int]) -> ExplainedNumber | None:
        from mir_analysis.backends.amdgcn.step_figures import occupancy_at_step

        return occupancy_at_step(unit, pressure)

    def budgets_at_step(self, unit: Unit) -> dict[str, ExplainedNumber]:
        from mir_analysis.backends.amdgcn.step_figures import budgets_at_step

        return budgets_at_step(unit)

    def usage_format(self) -> UsageFormat:
        from mir_analysis.backends.amdgcn.llc_usage import USAGE_FORMAT

        return USAGE_FORMAT

    def describe_operand(self, operand: HoveredOperand) -> str | None:
        from mir_analysis.backends.amdgcn.hover.modifiers import describe_operand

        return describe_operand(operand)

    def lowering_rules(self) -> LoweringRules:
        from mir_analysis.backends.amdgcn.lowering import AmdgpuLowering

        return AmdgpuLowering()

    def pressure_model(self, target: Target) -> Model:
        from mir_analysis.backends.amdgcn.pressure import AmdgpuModel

        return AmdgpuModel(target)

    def register_budget(self, context: Context, target: Target) -> RegisterBudget | None:
        from mir_analysis.backends.amdgcn.pressure import register_budget

        return register_budget(context, target)

    def pressure_listing(self, pressure: Pressure, tracker: Tracker) -> Iterator[str]:
        from mir_analysis.backends.amdgcn.pressure_listing import llc_listing

        return llc_listing(pressure, tracker)


BACKEND = AmdgpuBackend()
