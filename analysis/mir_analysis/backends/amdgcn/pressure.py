"""How AMDGPU counts pressure, and the pools of registers that its values compete for.

A value of an `av_*` class fits in either vector file. Where there are AGPRs, it therefore counts
against both files together and against neither alone.

Guarded by tests/flow/test_pressure.py and tests/regalloc/test_warnings.py.
"""

from mir_analysis.backends.amdgcn import register_files
from mir_analysis.backends.amdgcn.allocation.budget import Limit, NoBudget, budget_for
from mir_analysis.flow.effects import PHYSICAL, Effects
from mir_analysis.flow.models import Model, counted_class
from mir_analysis.flow.pressure import Pressure
from mir_analysis.flow.scales import Load, Scale
from mir_analysis.ir.context import Context
from mir_analysis.ir.operands import LaneMask
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.regalloc.pools import Measure, Pool, RegisterBudget
from mir_analysis.target.tables import Target

_WIDEST_TYPE = 1 << 16
# VCC is outside the budget, yet most scalar classes may be given it.
_UNNUMBERED = {"sgpr": 2}


class AmdgpuModel(Model):
    """Counts 32-bit registers, each two lanes, as LLVM 22's GCNRegPressure does.

    LLVM takes the highest count of `av_*` registers apart from that of VGPRs before it adds them.
    To equal it, each of its kinds has a counter of its own beside the totals that people see.
    """

    recounts_results = True
    main_file = "VGPR"

    def __init__(self, target: Target) -> None:
        files = {"SGPR": "S", "VGPR": "V", "AGPR": "A", "unbanked": "?"}
        physical = [f"physical_{file}" for file in register_files.FILES]
        super().__init__(target, files, [*register_files.FILES, "av", *physical])
        self.usual = ("SGPR", "VGPR")
        self._target = target
        one = self.counters.one
        self.counted_registers = register_files.numbered_registers(target)
        loads = {file: one(file.upper()) + one(f"physical_{file}") for file in register_files.FILES}
        groups = [(each.units, loads[each.file]) for each in self.counted_registers]
        self.physical = Scale.of(self.physical.lanes, groups)
        self.effects = Effects(target, register_files.ambient_units(target))

    def report(self, load: Load) -> dict[str, int]:
        count = self.counters.count
        counts = {file: count(load, file) for file in register_files.FILES}
        counts["vgpr"] += count(load, "av")
        more = [*(f"physical_{file}" for file in register_files.FILES), "unbanked"]
        return counts | {name: count(load, name) for name in more}

    def physical_names(self, units: LaneMask) -> str:
        """Runs of neighbours are shortened: "$vgpr0..$vgpr7 $vgpr9"."""
        runs: list[list[str]] = [[]]
        last_file = None
        for file, name, _, own_units in self.counted_registers:
            is_live = own_units & units
            if runs[-1] and (not is_live or file != last_file):
                runs.append([])
            if is_live:
                runs[-1].append(f"${name}")
            last_file = file
        return " ".join(
            f"{run[0]}..{run[-1]}" if len(run) > 2 else " ".join(run) for run in runs if run
        )

    def _scale(self, info: RegisterInfo) -> Scale:
        if register_class := counted_class(info, self._target):
            kind, lanes = register_files.kind_of(register_class), register_class.lane_mask
        elif info.bank and info.bank.name == "vcc":
            kind, lanes = "sgpr", 0x3 if self._target.has_feature("wavefrontsize32") else 0xF
        elif info.is_generic and info.size_bits and info.size_bits <= _WIDEST_TYPE:
            kind = info.bank.name if info.bank else "unbanked"
            lanes = (1 << 2 * -(-info.size_bits // 32)) - 1
        else:
            return super()._scale(info)
        load = self.counters.one(kind)
        if kind != "unbanked":
            load += self.counters.one("VGPR" if kind == "av" else kind.upper())
        return Scale.of(lanes, [(0b11 << bit, load) for bit in range(0, lanes.bit_length(), 2)])


def register_budget(context: Context, target: Target) -> RegisterBudget | None:
    try:
        return AmdgpuBudget(context, target)
    except NoBudget:
        return None


class AmdgpuBudget(RegisterBudget):
    def __init__(self, context: Context, target: Target) -> None:
        self._target = target
        self._budget = budget_for(context)

    def pools(self, pressure: Pressure) -> dict[str, Pool]:
        return {file.upper(): self._pool(pressure, file) for file in register_files.FILES}

    def tight_pools(self, pressure: Pressure) -> list[Pool]:
        tight = super().tight_pools(pressure)
        vgprs = next((pool for pool in tight if pool.measure.files == ("VGPR",)), None)
        if vgprs is None:
            return tight
        agprs = self._pool(pressure, "agpr")
        if not agprs.capacity or not _has_av_at_vgpr_peak(pressure):
            return tight
        tight[tight.index(vgprs)] = vgprs._replace(measure=vgprs.measure._replace(omits="av"))
        # Each file's own limit also explains the split between the two, which does not matter here.
        limit = self._budget.vector_limit
        available = self._budget.available("vgpr") + self._budget.available("agpr")
        both = Pool(
            Measure(pressure.model.counters, ("VGPR", "AGPR")),
            vgprs.capacity + agprs.capacity,
            _in_words(limit, available),
            limit.span,
        )
        return [*tight, both]

    def has_room_elsewhere(self, opcode_name: str, pool: Pool) -> bool:
        """The allocator could move an operand to the other vector file, whatever its class."""
        if pool.measure.files not in (("VGPR",), ("AGPR",)) or not self._budget.available("agpr"):
            return False
        opcode = self._target.opcode(opcode_name)
        classes = (operand.register_class for operand in (opcode.operands if opcode else ()))
        return any(register_files.kind_of(each) == "av" for each in classes if each)

    def _pool(self, pressure: Pressure, file: str) -> Pool:
        limit, available = self._budget.limits[file], self._budget.available(file)
        capacity = available + _UNNUMBERED.get(file, 0)
        if (peak := pressure.peaks.get(file.upper())) and peak.registers > capacity:
            # Pressure counts a reserved register that is live, though it takes no value's place.
            before, after = pressure.liveness.around(peak.chunk, peak.row, PHYSICAL)
            units = before.get(PHYSICAL, 0) | after.get(PHYSICAL, 0)
            capacity += sum(
                register.name in self._budget.reserved or register.number >= limit.registers
                for register in (register_files.numbered_registers(self._target) if units else ())
                if register.units & units and register.file == file
            )
        extra = capacity - available
        return Pool(
            Measure(pressure.model.counters, (file.upper(),)),
            capacity,
            _in_words(limit, available),
            limit.span,
            remark=f"Registers outside it, such as VCC, add {extra}" if extra else "",
            why_it_may_fit="Values of av classes count here, but may go to AGPRs",
        )


def _in_words(limit: Limit, available: int) -> str:
    reserved = limit.registers - available
    less = f", less {reserved} reserved" if reserved else ""
    return f"the budget is {limit.registers}{less}: {limit.reason}"


def _has_av_at_vgpr_peak(pressure: Pressure) -> bool:
    peak = pressure.peaks["VGPR"]
    points = (point for point in pressure.points(peak.chunk) if point.row == peak.row)
    return any(pressure.model.counters.count(point.at, "av") for point in points)
