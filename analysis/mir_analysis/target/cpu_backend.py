"""The wiring that the backends of AArch64, RISC-V and x86 share."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, cast

from mir_analysis.target.backend import Backend

if TYPE_CHECKING:
    from mir_analysis.flow.models import Model
    from mir_analysis.ide.hovering.operands import HoveredOperand
    from mir_analysis.ir.context import Context
    from mir_analysis.regalloc.pools import RegisterBudget
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


class CpuBackend(Backend):
    """Answers from `verify.py`, `hover.py` and `pressure.py` in the folder of its subclass."""

    def rules(self, target: Target) -> Rules:
        return cast("Rules", self._module("verify").RULES)

    def describe_operand(self, operand: HoveredOperand) -> str | None:
        return cast("str | None", self._module("hover").describe_operand(operand))

    def pressure_model(self, target: Target) -> Model:
        return cast("Model", self._module("pressure").model(target))

    def register_budget(self, context: Context, target: Target) -> RegisterBudget:
        return cast("RegisterBudget", self._module("pressure").budget(context, target))

    def _module(self, name: str) -> ModuleType:
        return import_module(f"{type(self).__module__}.{name}")
