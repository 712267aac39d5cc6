"""What a target counts as register pressure, and what each register adds to it."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from mir_analysis.flow.effects import Effects
from mir_analysis.flow.scales import Counters, Load, Scale
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.target import amdgpu_files
from mir_analysis.target.records import Register
from mir_analysis.target.tables import Target

# The width of LLVM's LaneBitmask, for a register whose class is unknown.
_ANY_LANES = (1 << 64) - 1
_WIDEST_TYPE = 1 << 16


class _Scales(dict[RegisterInfo, Scale]):
    def __init__(self, make: Callable[[RegisterInfo], Scale]) -> None:
        self._make = make

    def __missing__(self, info: RegisterInfo) -> Scale:
        return self.setdefault(info, self._make(info))


class Model:
    """Follows lanes and counts nothing, for a target whose register files are unknown.

    `files` maps the counters that people see to their short labels, and `usual` names those that
    are shown even at zero. They count virtual and physical registers together.
    """

    def __init__(
        self, target: Target | None, files: Mapping[str, str], counters: Iterable[str] = ()
    ) -> None:
        self.files = files
        self.usual: tuple[str, ...] = ()
        self.counters = Counters([*files, *counters])
        self.counted_registers: list[tuple[str, Register]] = []
        self.physical = Scale.of((1 << len(target.units)) - 1 if target else 0, ())
        self.scales = _Scales(self._scale)
        self.effects = Effects(target)

    def report(self, load: Load) -> dict[str, int]:
        """The counts under the keys that the JSON gives them."""
        return {name: self.counters.count(load, name) for name in self.files}

    def _scale(self, info: RegisterInfo) -> Scale:
        return Scale.of(info.register_class.lane_mask if info.register_class else _ANY_LANES, ())


class AmdgpuModel(Model):
    """Counts 32-bit registers, each two lanes, as LLVM 22's GCNRegPressure does.

    LLVM takes the highest count of `av_*` registers apart from that of VGPRs before it adds them.
    To equal it, each of its kinds has a counter of its own beside the totals that people see.
    """

    def __init__(self, target: Target) -> None:
        files = {"SGPR": "S", "VGPR": "V", "AGPR": "A", "unbanked": "?"}
        physical = [f"physical_{file}" for file in amdgpu_files.FILES]
        super().__init__(target, files, [*amdgpu_files.FILES, "av", *physical])
        self.usual = ("SGPR", "VGPR")
        self._target = target
        one = self.counters.one
        self.counted_registers = amdgpu_files.numbered_registers(target)
        loads = {file: one(file.upper()) + one(f"physical_{file}") for file in amdgpu_files.FILES}
        groups = [(register.units, loads[file]) for file, register in self.counted_registers]
        self.physical = Scale.of(self.physical.lanes, groups)
        self.effects = Effects(target, amdgpu_files.ambient_units(target))

    def report(self, load: Load) -> dict[str, int]:
        count = self.counters.count
        counts = {file: count(load, file) for file in amdgpu_files.FILES}
        counts["vgpr"] += count(load, "av")
        more = [*(f"physical_{file}" for file in amdgpu_files.FILES), "unbanked"]
        return counts | {name: count(load, name) for name in more}

    def _scale(self, info: RegisterInfo) -> Scale:
        if info.register_class:
            kind, lanes = amdgpu_files.kind_of(info.register_class), info.register_class.lane_mask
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


@lru_cache(maxsize=64)
def model_for(target: Target | None) -> Model:
    return AmdgpuModel(target) if target and target.backend == "amdgcn" else Model(target, {})
