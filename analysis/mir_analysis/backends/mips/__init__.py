"""The MIPS backend."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mir_analysis.target.backend import Backend

if TYPE_CHECKING:
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


class MipsBackend(Backend):
    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.mips.verify import RULES

        return RULES


BACKEND = MipsBackend()
