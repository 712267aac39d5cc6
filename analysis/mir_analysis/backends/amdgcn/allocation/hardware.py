"""An AMDGPU subtarget's register files and wave slots, read from its tables."""

from bisect import bisect_left
from typing import Any

from mir_analysis.ir.context import Context
from mir_analysis.regalloc.budget import NoBudget

#: What every wave gets on a CPU with the SGPR initialization bug.
INIT_BUG_SGPRS = 96
_MOST_DYNAMIC_BLOCKS = 8


class Hardware:
    """`vgpr_block` is the size of a dynamic VGPR block, or 0 where VGPRs are not dynamic."""

    def __init__(self, context: Context, vgpr_block: int = 0) -> None:
        target = context.target
        if target is None or target.backend != "amdgcn":
            raise NoBudget("register budgets are known only for amdgcn")
        self.target = target
        self.name = (target.knows_cpu and target.spec.cpu) or "the default CPU"
        self.has = target.has_feature
        #: Whether VGPRs and AGPRs share one file.
        self.is_unified = self.has("gfx90a-insts")
        self.wave_size = self.number("wavefront_size")
        self.most_waves = self.number("max_waves_per_eu")
        self.eus = self.number("eus_per_cu")
        self._total_vgprs = self.number("total_vgprs")
        self._granule = self.number("vgpr_alloc_granule")
        self._addressable_vgprs = self.number("addressable_vgprs")
        if vgpr_block and not self.is_unified:
            self._granule = vgpr_block
            self._addressable_vgprs = vgpr_block * _MOST_DYNAMIC_BLOCKS

    def number(self, key: str) -> int:
        return int(self._fact(key))

    def listed(self, key: str, position: int) -> int:
        """An entry of a list that starts at 1. Past its end, the last."""
        entries = self._fact(key)
        return int(entries[min(max(position, 1), len(entries)) - 1])

    def most_vgprs(self, waves: int) -> int:
        """With this many waves on an EU. Of a unified file, this counts AGPRs too."""
        return min(self._share(waves), self._addressable_vgprs)

    def fewest_vgprs(self, waves: int) -> int:
        """The smallest count that gives the same occupancy as the whole budget for these waves.

        It is 0 if that budget already lets an EU fill up. The result is that of LLVM 22's
        AMDGPU::IsaInfo::getMinNumVGPRs.
        """
        budget = self.most_vgprs(waves)
        occupancy = self.waves_with_vgprs(budget)
        return bisect_left(range(budget), True, key=lambda n: self.waves_with_vgprs(n) <= occupancy)

    def waves_with_vgprs(self, vgprs: int) -> int:
        taken = round_up(max(vgprs, 1), self._granule)
        return min(max(self._total_vgprs // taken, 1), self.most_waves)

    def waves_with_sgprs(self, sgprs: int) -> int:
        return min(self.listed("waves_by_sgprs", sgprs), self.most_waves)

    def _share(self, waves: int) -> int:
        return self._total_vgprs // waves // self._granule * self._granule

    def _fact(self, key: str) -> Any:
        if (value := self.target.fact(key)) is None:
            raise NoBudget(
                f"the tables of LLVM {self.target.llvm_version} lack '{key}', which register"
                " budgets need; make them again with LLVM's static archives installed"
            )
        return value


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
