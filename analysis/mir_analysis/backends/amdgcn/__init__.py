"""The AMDGPU backend."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mir_analysis.target.backend import Backend

if TYPE_CHECKING:
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


class AmdgpuBackend(Backend):
    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.amdgcn.verify import RULES

        # The rules find operands by name, and tables made from some builds of LLVM have none.
        move = target.opcode("V_MOV_B32_e32")
        return RULES if move and move.operand_index("src0") is not None else None


BACKEND = AmdgpuBackend()
