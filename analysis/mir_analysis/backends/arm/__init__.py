"""The ARM backend."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from mir_analysis.target.backend import Backend
from mir_analysis.target.branches import BranchAnalysis
from mir_analysis.target.guess import opcodes_in

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from mir_analysis.ir.header_schema import Shape
    from mir_analysis.target.records import TargetSpec
    from mir_analysis.target.tables import Target
    from mir_analysis.verify.rules import Rules


class ArmBackend(Backend):
    branches = BranchAnalysis("(t2?)?B", "(t2?)?Bcc")
    flags_register = "$cpsr"
    typed_registers = r"[rsdq]\d+|sp|lr"

    def guess_subtarget(self, spec: TargetSpec, lines: Sequence[str], target: Target) -> TargetSpec:
        is_thumb = any(re.match("t2?[A-Z]|MVE_", opcode) for opcode in opcodes_in(lines))
        return replace(spec, triple="thumb") if is_thumb else spec

    def function_info_keys(self) -> Mapping[str, Shape]:
        from mir_analysis.ir.header_schema import BOOLEAN

        return {"isLRSpilled": BOOLEAN}

    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.arm.verify import RULES

        return RULES


BACKEND = ArmBackend()
