"""What the folds ask of a backend."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mir_analysis.target.backend import backend_of

if TYPE_CHECKING:
    from mir_analysis.folds.draft import Draft, Fold
    from mir_analysis.ir.machine import MachineInstr
    from mir_analysis.target.records import RegisterClass
    from mir_analysis.target.tables import Target


def fold_rules(target: Target | None) -> FoldRules:
    return backend_of(target).fold_rules() or FoldRules()


class FoldRules:
    """The answers for a backend of which only the tables are known."""

    #: A physical register with more register units than this is a tuple.
    units_per_register = 1
    #: The register bank whose Booleans hold one bit for each lane, if there is one.
    lane_mask_bank = ""

    def fold_immediate(self, draft: Draft, number: int, instr: MachineInstr) -> Fold | None:
        """Puts a constant in place of a register that holds it, in a function in SSA form."""
        return None

    def changes_active_lanes(self, instr: MachineInstr) -> bool:
        return False

    def is_same_file(self, first: RegisterClass, second: RegisterClass) -> bool:
        """False if a class and its subclass may still hold their values in different ways."""
        return True
