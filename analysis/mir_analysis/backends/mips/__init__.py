"""The MIPS backend."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mir_analysis.target.backend import Backend
from mir_analysis.target.branches import BranchAnalysis

if TYPE_CHECKING:
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


class MipsBackend(Backend):
    branches = BranchAnalysis("B|J", "B(EQ|NE|[GL][TE]Z)(64)?|BC1[TF]")
    extra_reserved: ClassVar = {"": ("gp_64",)}
    typed_registers = "(?!ac).*"

    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.mips.verify import RULES

        return RULES


BACKEND = MipsBackend()
