"""The RISC-V backend."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mir_analysis.target.backend import CpuBackend, SkeletonTarget
from mir_analysis.target.branches import BranchAnalysis

if TYPE_CHECKING:
    from collections.abc import Mapping

    from mir_analysis.ir.header_schema import Shape


class RiscVBackend(CpuBackend):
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


BACKEND = RiscVBackend()
