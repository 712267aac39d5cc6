"""What the analyses ask of a backend, beyond the facts in its tables.

`Backend` gives the answers for a backend of which only the tables are known. One that knows more
overrides them in `backends/NAME/`. A method there imports what it needs when it is first called,
so that a command pays only for the parts that it uses.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from mir_analysis.dump.usage import UsageFormat
    from mir_analysis.flow.models import Model
    from mir_analysis.flow.pressure import Pressure, Tracker
    from mir_analysis.folds.rules import FoldRules
    from mir_analysis.ide.debugging.timeline.figures import ExplainedNumber
    from mir_analysis.ide.hovering.operands import HoveredOperand
    from mir_analysis.ir.context import Context
    from mir_analysis.regalloc.lowering.rules import LoweringRules
    from mir_analysis.regalloc.pools import RegisterBudget
    from mir_analysis.target.tables import Target
    from mir_analysis.unit import Unit
    from mir_analysis.verify.rules import Rules

#: Most files are for this backend, so a server loads its tables before any file is open.
DEFAULT_BACKEND = "amdgcn"


class Backend:
    # The target, and reading text

    # Verifying

    def rules(self, target: Target) -> Rules | None:
        """Its own checks, as in its `verifyInstruction`."""
        return None

    # Pressure

    def pressure_model(self, target: Target) -> Model | None:
        """How it counts registers, or None to count by LLVM's pressure sets."""
        return None

    def register_budget(self, context: Context, target: Target) -> RegisterBudget | None:
        """The registers that a function may be given, for a CPU that is known."""
        return None

    def pressure_listing(self, pressure: Pressure, tracker: Tracker) -> Iterator[str] | None:
        """The lines that llc's own printer of pressure would give, if it has one."""
        return None

    # Uniformity

    # Folds

    def fold_rules(self) -> FoldRules | None:
        """Its own folds, and what the others need to know."""
        return None

    # Allocation

    def lowering_rules(self) -> LoweringRules | None:
        """What taking its code out of SSA form needs to know."""
        return None

    # Running llc, and stepping through its passes

    #: Its own passes that are worth offering for a function in SSA form.
    ssa_passes: tuple[str, ...] = ()
    #: The opcodes that spill a register to another register, not to memory.
    register_spill_opcodes: tuple[str, ...] = ()
    #: Whether the registers that a function uses limit how many threads run at once.
    has_occupancy = False

    def occupancy_at_step(self, unit: Unit, pressure: Mapping[str, int]) -> ExplainedNumber | None:
        """The occupancy of a function at any stage, given each register file's peak pressure."""
        return None

    def budgets_at_step(self, unit: Unit) -> dict[str, ExplainedNumber]:
        """The registers that a function may use of each file, if its attributes decide that."""
        return {}

    def usage_format(self) -> UsageFormat | None:
        """How llc reports a function's registers and spills."""
        return None

    # The editor

    def describe_operand(self, operand: HoveredOperand) -> str | None:
        """What an immediate or a part of an address means, in Markdown, if that is certain."""
        return None


def backend_of(target: Target | None) -> Backend:
    return _backend_named(target.backend if target else "")


@cache
def _backend_named(name: str) -> Backend:
    module = f"mir_analysis.backends.{name}"
    if not name.isidentifier() or not find_spec(module):
        return Backend()
    backend: Backend = import_module(module).BACKEND
    return backend
