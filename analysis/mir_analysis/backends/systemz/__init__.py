"""The SystemZ backend."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mir_analysis.target.backend import Backend
from mir_analysis.target.branches import BranchAnalysis

if TYPE_CHECKING:
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


class SystemZBackend(Backend):
    branches = BranchAnalysis("JG?", "BRCL?")
    flags_register = "$cc"
    vector_index_bits = 32

    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.systemz.verify import RULES

        return RULES


BACKEND = SystemZBackend()
