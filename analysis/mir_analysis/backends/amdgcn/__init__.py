"""The AMDGPU backend."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mir_analysis.releases.syntax import SYMBOLIC_WAITS
from mir_analysis.target.backend import Backend, SkeletonTarget
from mir_analysis.target.branches import BranchAnalysis

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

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
    from mir_analysis.target.records import Register, TargetSpec
    from mir_analysis.target.reserved import Reserved
    from mir_analysis.target.tables import Target
    from mir_analysis.uniformity.verdicts import UniformityRules
    from mir_analysis.unit import Unit
    from mir_analysis.verify.rules import Rules

_SELDOM_WRITTEN = re.compile(r"_(?:dpp8?|sdwa|lo16|hi16)(?:_|$)")
_ENCODING = re.compile(r"_(?:gfx\d\w*|vi|si|ci)(?:_|$)")


class AmdgpuBackend(Backend):
    skeleton_targets = tuple(
        SkeletonTarget("amdgcn-amd-amdhsa", cpu, "S_ENDPGM 0")
        for cpu in ("gfx942", "gfx1100", "gfx1200")
    )
    own_passes = (
        *("amdgpu-prelegalizer-combiner", "amdgpu-postlegalizer-combiner"),
        *("amdgpu-global-isel-divergence-lowering", "amdgpu-regbankselect"),
        *("amdgpu-regbanklegalize", "amdgpu-regbank-combiner", "si-fix-sgpr-copies"),
        *("si-i1-copies", "si-fold-operands", "gcn-dpp-combine", "si-load-store-opt"),
        *("si-peephole-sdwa", "si-shrink-instructions", "si-opt-vgpr-liverange"),
        *("si-lower-control-flow", "si-wqm"),
        *("si-optimize-exec-masking-pre-ra", "si-form-memory-clauses"),
        *("amdgpu-pre-ra-optimizations", "si-lower-sgpr-spills", "si-pre-allocate-wwm-regs"),
        *("si-lower-wwm-copies", "amdgpu-nsa-reassign", "amdgpu-rewrite-agpr-copy-mfma"),
        *("si-fix-vgpr-copies", "si-optimize-exec-masking", "si-post-ra-bundler"),
        *("gcn-create-vopd", "si-memory-legalizer", "si-insert-waitcnts", "si-mode-register"),
        *("si-insert-hard-clauses", "si-late-branch-lowering", "si-pre-emit-peephole"),
        *("post-RA-hazard-rec", "amdgpu-wait-sgpr-hazards", "amdgpu-insert-delay-alu"),
    )
    has_fixed_pointer_sizes = True
    # A 32-bit register has a lane for each of its halves.
    lanes_per_cell = 2
    branches = BranchAnalysis(
        "S_BRANCH",
        "S_CBRANCH_(SCC[01]|(VCC|EXEC)N?Z)",
        passed_over="S_(MOV|X?OR|AND|ANDN2|AND_SAVEEXEC)_B(32|64)_term",
        stops_at_jump=True,
    )
    reserves_by_platform = False
    stack_ids = ("sgpr-spill", "noalloc")
    virtual_register_flags = ("WWM_REG",)
    flags_register = "$scc"
    vector_index_bits = 32
    typed_registers = ".*"

    def reserved_type(self) -> type[Reserved]:
        from mir_analysis.backends.amdgcn.reserved import AmdgpuReserved

        return AmdgpuReserved

    def guess_subtarget(self, spec: TargetSpec, lines: Sequence[str], target: Target) -> TargetSpec:
        from mir_analysis.backends.amdgcn.cpu_guess import fitted

        return spec if spec.cpu else fitted(spec, lines, target)

    def cpus_to_try(self, guess: TargetSpec) -> Sequence[str]:
        from mir_analysis.backends.amdgcn.cpu_guess import cpus_to_try

        return cpus_to_try(guess)

    def narrowed_implicits(self, target: Target) -> Mapping[str, str]:
        is_wave32 = target.has_feature("wavefrontsize32") and target.fact("wavefront_size") != 64
        return {"$vcc": "$vcc_lo"} if is_wave32 else {}

    def is_entry_convention(self, convention: str) -> bool:
        from mir_analysis.backends.amdgcn.conventions import ENTRY_FUNCTIONS

        return convention in ENTRY_FUNCTIONS

    def dumped_convention(self, body: str) -> str:
        from mir_analysis.backends.amdgcn.dumps import calling_convention

        return calling_convention(body)

    def dumped_function_info(self, body: str) -> Mapping[str, str]:
        from mir_analysis.backends.amdgcn.dumps import function_info

        return function_info(body)

    def function_info_keys(self) -> Mapping[str, Shape]:
        from mir_analysis.backends.amdgcn.verify.function_info import INFO_KEYS

        return INFO_KEYS

    def function_info_defaults(self) -> Defaults:
        from mir_analysis.backends.amdgcn.defaults import INFO_DEFAULTS

        return INFO_DEFAULTS

    def holds_narrow_scalar(self, register: Register, bits: int) -> bool:
        if bits == 1:
            # An `s1` is a lane mask.
            return register.size_bits <= 64 and not register.name.startswith(("vgpr", "agpr"))
        return bits == 16 and any(each.size_bits == 32 for each in register.classes)

    def uniformity_rules(self) -> UniformityRules:
        from mir_analysis.backends.amdgcn import uniformity

        return uniformity

    def is_final_encoding(self, opcode: str) -> bool:
        return _ENCODING.search(opcode) is not None

    def is_seldom_written(self, name: str) -> bool:
        return _SELDOM_WRITTEN.search(name) is not None

    def address_operands(self) -> Sequence[str]:
        return ("vaddr", "saddr", "addr", "sbase", "soffset", "srsrc", "rsrc")

    def is_matrix_product(self, opcode: str) -> bool:
        return opcode.startswith(("V_MFMA_", "V_SMFMAC_", "V_WMMA_", "V_SWMMAC_"))

    def symbolic_immediates(self, opcode: str, release: int) -> Sequence[str]:
        from mir_analysis.backends.amdgcn.wait_counts import COUNTERS, NO_WAIT

        if opcode not in COUNTERS or release not in SYMBOLIC_WAITS:
            return ()
        return [*(f".{name}_0" for name in COUNTERS[opcode]), NO_WAIT]

    def rules(self, target: Target) -> Rules | None:
        from mir_analysis.backends.amdgcn.verify import RULES

        # The rules find operands by name, and tables made from some builds of LLVM have none.
        move = target.opcode("V_MOV_B32_e32")
        return RULES if move and move.operand_index("src0") is not None else None

    ssa_passes = ("si-fold-operands", "si-shrink-instructions")
    hazard_passes = ("post-RA-hazard-rec", "amdgpu-wait-sgpr-hazards")
    hazard_waits = ("S_WAITCNT_DEPCTR",)
    register_spill_opcodes = ("SI_SPILL_S32_TO_VGPR",)
    has_occupancy = True
    class_fixing_passes = ("si-fix-sgpr-copies", "si-i1-copies")
    interchangeable_files = ("VGPR", "AGPR")

    def occupancy_at_step(
        self, unit: Unit, pressure: Mapping[str, int], reported: Mapping[str, int]
    ) -> ExplainedNumber | None:
        from mir_analysis.backends.amdgcn.step_figures import occupancy_at_step

        return occupancy_at_step(unit, pressure, reported)

    def final_use(self, unit: Unit, reported: Mapping[str, int]) -> list[FileUse]:
        from mir_analysis.backends.amdgcn.final_use import final_use

        return final_use(unit, reported)

    def budgets_at_step(self, unit: Unit) -> dict[str, ExplainedNumber]:
        from mir_analysis.backends.amdgcn.step_figures import budgets_at_step

        return budgets_at_step(unit)

    def usage_format(self) -> UsageFormat:
        from mir_analysis.backends.amdgcn.llc_usage import USAGE_FORMAT

        return USAGE_FORMAT

    def describe_operand(self, operand: HoveredOperand) -> str | None:
        from mir_analysis.backends.amdgcn.hover.modifiers import describe_operand

        return describe_operand(operand)

    def fold_rules(self) -> FoldRules:
        from mir_analysis.backends.amdgcn.folds import AmdgpuFolds

        return AmdgpuFolds()

    def scheduling_rules(self) -> SchedulingRules:
        from mir_analysis.backends.amdgcn.scheduling import AmdgpuScheduling

        return AmdgpuScheduling()

    def lowering_rules(self) -> LoweringRules:
        from mir_analysis.backends.amdgcn.lowering import AmdgpuLowering

        return AmdgpuLowering()

    def pressure_model(self, target: Target) -> Model:
        from mir_analysis.backends.amdgcn.pressure import AmdgpuModel

        return AmdgpuModel(target)

    def register_budget(self, context: Context, target: Target) -> RegisterBudget | None:
        from mir_analysis.backends.amdgcn.pressure import register_budget

        return register_budget(context, target)

    def pressure_listing(self, pressure: Pressure, tracker: Tracker) -> Iterator[str]:
        from mir_analysis.backends.amdgcn.pressure_listing import llc_listing

        return llc_listing(pressure, tracker)

    def wait_problems(self, facts: FunctionFacts) -> WaitProblems:
        from mir_analysis.backends.amdgcn.waits.problems import wait_problems

        return wait_problems(facts)

    def wait_warnings(self, facts: FunctionFacts) -> list[Problem]:
        from mir_analysis.backends.amdgcn.waits.stage import looks_finished

        if not looks_finished(facts):
            return []
        from mir_analysis.backends.amdgcn.waits.problems import wait_warnings

        return wait_warnings(facts)

    def wait_coverage(self, facts: FunctionFacts, index: int, row: int) -> WaitCoverage | None:
        if "S_WAIT" not in facts.function.chunks[index].texts[row]:
            return None
        from mir_analysis.backends.amdgcn.waits.coverage import wait_coverage

        return wait_coverage(facts, index, row)

    has_semantics = True

    def semantics(self, context: Context) -> Semantics | None:
        from mir_analysis.backends.amdgcn.semantics import AmdgpuSemantics

        return AmdgpuSemantics(context.target) if context.target else None

    has_allocator = True

    def machine_env(self, context: Context, waves: int | None) -> MachineEnv:
        from mir_analysis.backends.amdgcn.allocation.machine_env import AmdgpuMachineEnv

        return AmdgpuMachineEnv(context, waves)


BACKEND = AmdgpuBackend()
