"""The AArch64 backend."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mir_analysis.target.backend import CpuBackend, SkeletonTarget
from mir_analysis.target.branches import BranchAnalysis

if TYPE_CHECKING:
    from collections.abc import Mapping

    from mir_analysis.ir.header_schema import Shape


class AArch64Backend(CpuBackend):
    skeleton_targets = (SkeletonTarget("aarch64-linux-gnu", "", "RET_ReallyLR"),)
    own_passes = (
        *("aarch64-prelegalizer-combiner", "aarch64-postlegalizer-combiner"),
        *("aarch64-postlegalizer-lowering", "aarch64-mi-peephole-opt", "aarch64-condopt"),
        *("aarch64-ccmp", "aarch64-dead-defs", "aarch64-copyelim", "aarch64-expand-pseudo"),
        "aarch64-ldst-opt",
    )
    branches = BranchAnalysis("B", "Bcc|[CT]BN?Z[WX]|CB[WX]Pr[ir]")
    extra_reserved: ClassVar = {"speculative_load_hardening": ("x16",), "graalcc": ("x27", "x28")}
    stack_ids = ("scalable-vector", "scalable-predicate-vector", "noalloc")
    flags_register = "$nzcv"
    vector_index_bits = 64
    typed_registers = r"[bhsdqwx]\d+|[wx]zr|w?sp|fp|lr"

    def function_info_keys(self) -> Mapping[str, Shape]:
        from mir_analysis.ir.header_schema import BOOLEAN, OrNone, integer

        return {
            **dict.fromkeys(("hasRedZone", "hasStackFrame"), OrNone(BOOLEAN)),
            **dict.fromkeys(("stackSizeZPR", "stackSizePPR", "stackSizeSVE"), OrNone(integer(64))),
            "hasStreamingModeChanges": OrNone(BOOLEAN),
        }


BACKEND = AArch64Backend()
