"""What the analyses ask of a backend, beyond the facts in its tables.

`Backend` gives the answers for a backend of which only the tables are known. One that knows more
overrides them in `backends/NAME/`. A method there imports what it needs when it is first called,
so that a command pays only for the parts that it uses.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

from mir_analysis.target.reserved import Reserved
from mir_analysis.target.tables import Target, backends

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from types import ModuleType

    from mir_analysis.dump.usage import UsageFormat
    from mir_analysis.execution.semantics import Semantics
    from mir_analysis.flow.models import Model
    from mir_analysis.flow.pressure import Pressure, Tracker
    from mir_analysis.folds.rules import FoldRules
    from mir_analysis.ide.debugging.timeline.figures import ExplainedNumber, FileUse
    from mir_analysis.ide.hovering.operands import HoveredOperand
    from mir_analysis.ide.strip_defaults import Defaults
    from mir_analysis.ide.waits.results import WaitCoverage, WaitProblems
    from mir_analysis.ir.context import Context
    from mir_analysis.ir.facts import FunctionFacts
    from mir_analysis.ir.header_schema import Shape
    from mir_analysis.problems import Problem
    from mir_analysis.regalloc.lowering.rules import LoweringRules
    from mir_analysis.regalloc.machine_env import MachineEnv
    from mir_analysis.regalloc.pools import RegisterBudget
    from mir_analysis.scheduling.rules import SchedulingRules
    from mir_analysis.target.branches import BranchAnalysis
    from mir_analysis.target.records import Register, TargetSpec
    from mir_analysis.uniformity.verdicts import UniformityRules
    from mir_analysis.unit import Unit
    from mir_analysis.verify.rules import Rules

#: Most files are for this backend, so a server loads its tables before any file is open.
DEFAULT_BACKEND = "amdgcn"


class SkeletonTarget(NamedTuple):
    """A target for which a new test can be started, and how a function ends on it."""

    triple: str
    cpu: str
    return_instruction: str


class Backend:
    # Writing tests

    #: The targets that an empty file offers.
    skeleton_targets: tuple[SkeletonTarget, ...] = ()
    #: Its own machine passes that RUN lines complete, as LLVM 22 names them.
    own_passes: tuple[str, ...] = ()

    # The target, and reading text

    #: Whether all of its triples have the same pointer sizes, so that a guess at one will do.
    has_fixed_pointer_sizes = False
    #: How many lanes of a lane mask a diagram shows as one mark.
    lanes_per_cell = 1
    #: Which endings of a block its `analyzeBranch` understands.
    branches: BranchAnalysis | None = None
    #: Whether the platform can reserve registers in a function that has no frame.
    reserves_by_platform = True
    #: The registers that a calling convention or an attribute reserves, by its name. Those under
    #: "" may be reserved in any function, by its body or by an option of llc.
    extra_reserved: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    def reserved_type(self) -> type[Reserved]:
        """The class that says which registers a function reserves, as `getReservedRegs` does."""
        return Reserved

    def guess_subtarget(self, spec: TargetSpec, lines: Sequence[str], target: Target) -> TargetSpec:
        """`spec` fitted to these statements, for text that does not name its target in full."""
        return spec

    def cpus_to_try(self, guess: TargetSpec) -> Sequence[str]:
        """The CPUs on which to check a converted dump, likeliest first."""
        return ()

    def narrowed_implicits(self, target: Target) -> Mapping[str, str]:
        """The implicit registers that `fixImplicitOperands` changes on loading, and into what."""
        return {}

    def is_entry_convention(self, convention: str) -> bool:
        """Whether hardware starts such a function, so that it saves no register for a caller."""
        return False

    def dumped_convention(self, body: str) -> str:
        """The calling convention that a dump's instructions point to."""
        return "ccc"

    def dumped_function_info(self, body: str) -> Mapping[str, str]:
        """The entries of `machineFunctionInfo` that llc needs in order to load a dump's body."""
        return {}

    def local_area_offset(self, target: Target) -> int:
        """Where a dump's stack offsets count from, as in `getOffsetOfLocalArea`."""
        return 0

    def function_info_keys(self) -> Mapping[str, Shape]:
        """The keys of its `machineFunctionInfo`."""
        return {}

    def function_info_defaults(self) -> Defaults:
        """What llc assumes for the keys of `machineFunctionInfo` that are left out."""
        return {}

    # Verifying

    #: The values of `stack-id` that it supports, besides `default`.
    stack_ids: tuple[str, ...] = ("noalloc",)
    #: The `flags` that a virtual register can have.
    virtual_register_flags: tuple[str, ...] = ()
    #: Its flags register, if that is not allocatable and overlaps no other.
    flags_register: str | None = None
    #: `getVectorIdxWidth`, if that is not the size of a `p0`.
    vector_index_bits: int | None = None
    #: A pattern for the registers whose classes hold only types of their own size. Others, such as
    #: most tuples, are in an untyped class. The tables do not have the types of a class.
    typed_registers = ""

    def holds_narrow_scalar(self, register: Register, bits: int) -> bool:
        """Whether one of the `typed_registers` also takes a scalar of this smaller size."""
        return False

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

    def uniformity_rules(self) -> UniformityRules | None:
        """What makes its values divergent. None if it does not run threads in lockstep."""
        return None

    # Folds

    def fold_rules(self) -> FoldRules | None:
        """Its own folds, and what the others need to know."""
        return None

    # Moving code

    def scheduling_rules(self) -> SchedulingRules | None:
        """What orders its instructions besides their operands. With None, no move is offered."""
        return None

    # Allocation

    #: Whether `machine_env` is implemented, so that its functions can be allocated.
    has_allocator = False

    def machine_env(self, context: Context, waves: int | None) -> MachineEnv:
        """For the allocator. `waves` overrides the occupancy asked for. May raise `NoBudget`."""
        raise NotImplementedError

    def lowering_rules(self) -> LoweringRules | None:
        """What taking its code out of SSA form needs to know."""
        return None

    # Running its code

    #: Whether `semantics` gives any. Asking this does not load NumPy.
    has_semantics = False

    def semantics(self, context: Context) -> Semantics | None:
        """What its instructions do. None if its code cannot be run."""
        return None

    # Waiting for memory

    def wait_problems(self, facts: FunctionFacts) -> WaitProblems | None:
        """The waits that a function lacks if it is finished code. None if the hardware waits."""
        return None

    def wait_warnings(self, facts: FunctionFacts) -> list[Problem]:
        """The missing waits that are worth a warning: none before the waits are inserted."""
        return []

    def wait_coverage(self, facts: FunctionFacts, index: int, row: int) -> WaitCoverage | None:
        """What the wait on a row of the chunk with this index covers, if one stands there."""
        return None

    # Running llc, and stepping through its passes

    #: Its own passes that are worth offering for a function in SSA form.
    ssa_passes: tuple[str, ...] = ()
    #: The passes of any release that mend hazards in finished code, in the order that they run.
    hazard_passes: tuple[str, ...] = ()
    #: The waits that those passes insert, of which a second in a row does nothing.
    hazard_waits: tuple[str, ...] = ()
    #: The opcodes that spill a register to another register, not to memory.
    register_spill_opcodes: tuple[str, ...] = ()
    #: Whether the registers that a function uses limit how many threads run at once.
    has_occupancy = False
    #: The passes after selection that move values to the register file in which they belong.
    class_fixing_passes: tuple[str, ...] = ()
    #: The register files between which a value's pressure moves when only its class changes.
    interchangeable_files: tuple[str, ...] = ()

    def occupancy_at_step(
        self, unit: Unit, pressure: Mapping[str, int], reported: Mapping[str, int]
    ) -> ExplainedNumber | None:
        """The occupancy of a function at any stage, given each register file's peak pressure.

        `reported` has what llc printed with the function's assembly, if that is known.
        """
        return None

    def final_use(self, unit: Unit, reported: Mapping[str, int]) -> list[FileUse]:
        """The registers that allocated code takes, and why they are more than its peak."""
        return []

    def budgets_at_step(self, unit: Unit) -> dict[str, ExplainedNumber]:
        """The registers that a function may use of each file, if its attributes decide that."""
        return {}

    def usage_format(self) -> UsageFormat | None:
        """How llc reports a function's registers and spills."""
        return None

    # The editor

    def is_final_encoding(self, opcode: str) -> bool:
        """Whether an opcode is one CPU's encoding of a pseudo, which completion offers last."""
        return False

    def is_seldom_written(self, name: str) -> bool:
        """Whether completion offers this opcode or register after its plainer relatives."""
        return False

    def address_operands(self) -> Sequence[str]:
        """The names of the operands that make up the address of a load or a store."""
        return ()

    def is_matrix_product(self, opcode: str) -> bool:
        """Whether an opcode adds a product of matrices to an accumulator."""
        return False

    def symbolic_immediates(self, opcode: str, release: int) -> Sequence[str]:
        """The words that completion offers in place of an opcode's immediate."""
        return ()

    def describe_operand(self, operand: HoveredOperand) -> str | None:
        """What an immediate or a part of an address means, in Markdown, if that is certain."""
        return None


class CpuBackend(Backend):
    """Answers from `verify.py`, `hover.py` and `pressure.py` in the folder of its subclass."""

    def rules(self, target: Target) -> Rules:
        return cast("Rules", self._module("verify").RULES)

    def describe_operand(self, operand: HoveredOperand) -> str | None:
        return cast("str | None", self._module("hover").describe_operand(operand))

    def pressure_model(self, target: Target) -> Model:
        return cast("Model", self._module("pressure").model(target))

    def register_budget(self, context: Context, target: Target) -> RegisterBudget:
        return cast("RegisterBudget", self._module("pressure").budget(context, target))

    def _module(self, name: str) -> ModuleType:
        return import_module(f"{type(self).__module__}.{name}")


def backend_of(target: Target | None) -> Backend:
    return _backend_named(target.backend if target else "")


def every_backend() -> list[Backend]:
    """For what holds on every target. It imports them all, so ask only where it is needed."""
    return [_backend_named(name) for name in backends()]


@cache
def _backend_named(name: str) -> Backend:
    module = f"mir_analysis.backends.{name}"
    if not name.isidentifier() or not find_spec(module):
        others: Mapping[str, Backend] = import_module(
            "mir_analysis.backends.without_folder"
        ).BACKENDS
        return others.get(name, Backend())
    backend: Backend = import_module(module).BACKEND
    return backend
