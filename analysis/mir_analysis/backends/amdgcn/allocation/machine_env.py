"""AMDGPU's answers to the allocator. `MachineEnv` says what each method means."""

from collections.abc import Iterable, Sequence

from mir_analysis.backends.amdgcn.allocation.budget import budget_for
from mir_analysis.backends.amdgcn.allocation.frame import scratch_bytes
from mir_analysis.backends.amdgcn.allocation.hardware import Hardware
from mir_analysis.backends.amdgcn.allocation.occupancy import Usage, occupancy, total_sgprs
from mir_analysis.backends.amdgcn.allocation.registers import (
    member_starts,
    reg_units,
    register_name,
    vcc_units,
)
from mir_analysis.backends.amdgcn.allocation.spill_code import spill_pseudo
from mir_analysis.backends.amdgcn.allocation.waves import LaunchBounds, per_eu
from mir_analysis.backends.amdgcn.encoding import SMRD, VALU
from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.ir.context import Context
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.regalloc.budget import Resources
from mir_analysis.regalloc.machine_env import SpillAccess, SpillSlot
from mir_analysis.regalloc.units import Order, run_of
from mir_analysis.target.records import Opcode, RegisterClass
from mir_analysis.words import counted

_WORD_BYTES = 4
#: The stack of the slots that are lanes of a VGPR, and take no scratch.
_IN_LANES = "sgpr-spill"


class AmdgpuMachineEnv:
    """`waves` is as for `budget_for`. Raises `NoBudget`."""

    copy_opcodes = frozenset({"COPY", "WWM_COPY"})
    vector_files: tuple[str, ...] = ("vgpr", "agpr")

    def __init__(self, context: Context, waves: int | None) -> None:
        self._context, self._waves = context, waves
        self._hardware = Hardware(context)
        self.target = self._hardware.target
        self.budget = budget_for(context, waves)
        self.units = units = reg_units(self.target)
        self._orders: dict[RegisterClass, Order] = {}
        self._reserved = self._units_named(self.budget.reserved)
        self._saved = self._units_named(self.budget.callee_saved)
        vcc = vcc_units(units)
        self._vcc = run_of(vcc.start, len(vcc))
        within = sum(
            run_of(units.files[file].start, limit.registers * units.granule)
            for file, limit in self.budget.limits.items()
        )
        self.allocatable = (within | self._vcc) & ~self._reserved

    def register_name(self, start: int, width: int) -> str:
        return register_name(self.units, start, width)

    def allocation_order(self, register_class: RegisterClass) -> Order:
        if register_class not in self._orders:
            width, plain, saved = self.units.width_of(register_class), [], []
            for file in self.files_of(register_class):
                limit = self.budget.limits[file].registers
                members = member_starts(self.target, register_class, file, limit)
                usable = [start for start in members if not run_of(start, width) & self._reserved]
                saved.append(sum(1 << s for s in usable if run_of(s, width) & self._saved))
                plain.append(sum(1 << start for start in usable) ^ saved[-1])
            tiers = tuple(filter(None, plain + saved))
            self._orders[register_class] = Order(tiers, sum(tiers))
        return self._orders[register_class]

    def files_of(self, register_class: RegisterClass) -> tuple[str, ...]:
        """As in LLVM, VGPRs come before AGPRs."""
        kind = kind_of(register_class)
        return ("vgpr", "agpr") if kind == "av" else (kind,)

    def is_vector(self, register_class: RegisterClass) -> bool:
        return kind_of(register_class) != "sgpr"

    def is_block_prologue(self, instr: MachineInstr) -> bool:
        """It restores EXEC. A vector comparison that writes EXEC is not such an instruction."""
        if instr.desc and instr.desc.ts_flags & VALU:
            return False
        return any(op.flags.is_def and op.name.startswith("$exec") for op in instr.operands)

    def accepts_superclass(self, instr: MachineInstr, vreg: str) -> bool:
        """Whether the operand may be in either vector file."""
        opcode = instr.desc
        if opcode is None or opcode.name == "COPY":
            return len(instr.operands) == 2
        classes = [operand.register_class for operand in opcode.operands]
        either = {index for index, each in enumerate(classes) if each and kind_of(each) == "av"}
        if opcode.name.startswith(("V_MFMA", "V_SMFMAC")):
            either &= {opcode.operand_index("src0"), opcode.operand_index("src1")}
        elif len(either) > 1 or not (opcode.may_load or opcode.may_store):
            # Where there are several, the hardware wants them all in one file.
            return False
        return all(index in either for index, op in enumerate(instr.operands) if op.name == vreg)

    def constant_registers(self, instructions: Iterable[MachineInstr]) -> set[str]:
        """EXEC chooses which threads compute, and not what they compute."""
        operands = (operand for instr in instructions for operand in instr.operands)
        changes_mode = any(op.name == "$mode" and op.flags.is_def for op in operands)
        return {"$exec"} if changes_mode else {"$exec", "$mode"}

    def can_rematerialize_load(self, opcode: Opcode) -> bool:
        return bool(opcode.ts_flags & SMRD)

    def copy_opcode(self, vreg: str) -> str:
        return "WWM_COPY" if self._is_whole_wave(vreg) else "COPY"

    def spill_slot(self, width: int, is_vector: bool) -> SpillSlot:
        size = width * self.units.unit_bits // 8
        return SpillSlot(size, min(size, _WORD_BYTES), "default" if is_vector else _IN_LANES)

    def spill_code(self, access: SpillAccess, cause: MachineInstr) -> MachineInstr:
        kind = self.units.file_at(access.start)[0].upper()
        if self._is_whole_wave(access.vreg) and access.width == self.units.granule:
            kind = "WWM_V" if kind == "V" else "WWM_AV"
        return spill_pseudo(access, kind, access.width * self.units.unit_bits, cause)

    def taken_by_scalar_spills(self, slots: Sequence[SpillSlot]) -> int:
        """They are the highest VGPRs while the others are allocated."""
        limit, granule = self.budget.limits["vgpr"].registers, self.units.granule
        count = min(limit, self._vgprs_for_lanes(slots))
        return run_of(self.units.files["vgpr"].start + (limit - count) * granule, count * granule)

    def resources(self, used: int, slots: Sequence[SpillSlot], has_calls: bool) -> Resources:
        context = self._context
        used &= ~self._reserved
        sgprs, vgprs, agprs = (
            self._count(used & ~self._vcc, file) for file in ("sgpr", "vgpr", "agpr")
        )
        room = max(0, self.budget.limits["vgpr"].registers - vgprs)
        vgprs += min(room, self._vgprs_for_lanes(slots))
        # A callee may use flat scratch.
        usage = Usage(sgprs, vgprs, agprs, bool(used & self._vcc), uses_flat_scratch=has_calls)
        counts = {"sgpr": total_sgprs(context, usage), "vgpr": vgprs, "agpr": agprs}
        shown = ("vgpr", "agpr", "sgpr") if agprs else ("vgpr", "sgpr")
        in_scratch = [(slot.size, slot.alignment) for slot in slots if slot.stack_id != _IN_LANES]
        return Resources(
            counts,
            ", ".join(counted(counts[file], file.upper()) for file in shown),
            scratch_bytes(context, in_scratch),
            occupancy(context, usage, self._waves),
        )

    def why_waves_are_ignored(self) -> str | None:
        launch, waves = LaunchBounds(self._context, self._waves), self._waves
        if waves is None or launch.fewest.waves == waves:
            return None
        reason = (launch.fewest if waves < launch.fewest.waves else launch.most).reason
        return f"LLVM would ignore a request for {per_eu(waves)}, and so does mir-ls: {reason}"

    def _vgprs_for_lanes(self, slots: Sequence[SpillSlot]) -> int:
        lanes = sum(slot.size // _WORD_BYTES for slot in slots if slot.stack_id == _IN_LANES)
        return -(-lanes // self._hardware.wave_size)

    def _count(self, used: int, file: str) -> int:
        """One more than the number of the file's highest register that is used."""
        units = self.units.files[file]
        own = (used >> units.start) & run_of(0, len(units))
        return -(-own.bit_length() // self.units.granule)

    def _is_whole_wave(self, vreg: str) -> bool:
        flags = self._context.header.registers.flags.get(vreg, ())
        return any(flag.text == "WWM_REG" for flag in flags)

    def _units_named(self, names: frozenset[str]) -> int:
        registers = filter(None, map(self.target.register, names))
        return self.units.covering(sum(register.units for register in registers))
