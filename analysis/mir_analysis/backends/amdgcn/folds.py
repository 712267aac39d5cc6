"""What the folds need to know of AMDGPU."""

import re

from mir_analysis.backends.amdgcn import fold_immediate
from mir_analysis.backends.amdgcn.register_files import kind_of, writes_exec
from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.folds.rules import FoldRules
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.target.records import RegisterClass
from mir_analysis.uniformity.verdicts import intrinsic_of

_SETS_EXEC = re.compile(
    r"llvm\.amdgcn\.(if|else|loop|end\.cf|kill|wqm\.demote|init\.exec.*|init\.whole\.wave)(\.i\d+)*"
)


class AmdgpuFolds(FoldRules):
    # Each 16-bit half is a unit.
    units_per_register = 2
    lane_mask_bank = "vcc"

    def fold_immediate(self, draft: Draft, number: int, instr: MachineInstr) -> Fold | None:
        return fold_immediate.fold(draft, number, instr)

    def changes_active_lanes(self, instr: MachineInstr) -> bool:
        if instr.opcode.startswith("G_INTRINSIC"):
            return bool(_SETS_EXEC.fullmatch(intrinsic_of(instr.origin.parsed)))
        return writes_exec(instr.origin.sample.operands)

    def is_same_file(self, first: RegisterClass, second: RegisterClass) -> bool:
        return kind_of(first) == kind_of(second)
