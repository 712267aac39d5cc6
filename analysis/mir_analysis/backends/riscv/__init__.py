"""The RISC-V backend."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mir_analysis.target.backend import Backend

if TYPE_CHECKING:
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


class RiscVBackend(Backend):
    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.riscv.verify import RULES

        return RULES


BACKEND = RiscVBackend()
