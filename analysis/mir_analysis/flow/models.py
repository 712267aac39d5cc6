"""What a target counts as register pressure, and what each register adds to it."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from mir_analysis.backends.amdgcn import register_files
from mir_analysis.flow.effects import Effects
from mir_analysis.flow.scales import Counters, Load, Scale
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.target.caches import RECENT_TARGETS
from mir_analysis.target.pressure_sets import RegisterFiles
from mir_analysis.target.records import RegisterClass, bits
from mir_analysis.target.tables import Target

# The width of LLVM's LaneBitmask, for a register whose class is unknown.
_ANY_LANES = (1 << 64) - 1
_WIDEST_TYPE = 1 << 16
_MOST_NAME_PARTS = 16
_CLASSLESS = "classless"
# Their registers stay virtual, so the limits in their tables mean nothing.
_UNLIMITED = ("nvptx", "spirv", "webassembly")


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

    #: Whether a result counts in full even where the rest of its register is live already.
    recounts_results = False

    def __init__(
        self, target: Target | None, files: Mapping[str, str], counters: Iterable[str] = ()
    ) -> None:
        self.files = files
        self.usual: tuple[str, ...] = ()
        self.limits: dict[str, int] = {}
        self.counters = Counters([*files, *counters])
        self.counted_registers: list[register_files.Numbered] = []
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

    recounts_results = True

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

    def _scale(self, info: RegisterInfo) -> Scale:
        if register_class := _counted_class(info, self._target):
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


class PressureSetModel(Model):
    """Counts by pressure set, as LLVM's RegPressureTracker does.

    A virtual register with any lane live adds its class's whole weight, and a physical one the
    weights of its live units. A register that has no class yet has no weight, and is counted apart.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._files = RegisterFiles(target)
        names = self._files.units
        labels = {name: name for name in names} | {_CLASSLESS: "?"}
        parts = [f"{kind}_{name}" for kind in ("virtual", "physical") for name in names]
        super().__init__(target, labels, parts)
        if target.backend not in _UNLIMITED:
            self.limits = {name: limit for name, limit in target.pressure_sets if name in names}
        one = self.counters.one
        groups = [
            (1 << unit, target.units[unit].weight * (one(name) + one(f"physical_{name}")))
            for name in names
            for unit in bits(self._files.allocatable_units(name))
        ]
        self.physical = Scale.of(self.physical.lanes, groups)

    def report(self, load: Load) -> dict[str, int]:
        counts = dict.fromkeys(register_files.FILES, 0) | super().report(load)
        for name in self._files.units:
            counts[name] = self.counters.count(load, f"virtual_{name}")
            counts[f"physical_{name}"] = self.counters.count(load, f"physical_{name}")
        return counts

    def _scale(self, info: RegisterInfo) -> Scale:
        register_class = _counted_class(info, self._target)
        if register_class is None:
            return Scale.of(_ANY_LANES, [(_ANY_LANES, self.counters.one(_CLASSLESS))])
        file, lanes = self._files.file_of(register_class), register_class.lane_mask
        if file is None:
            return super()._scale(info)
        load = self.counters.one(file) + self.counters.one(f"virtual_{file}")
        return Scale.of(lanes, [(lanes, register_class.weight * load)])


def _counted_class(info: RegisterInfo, target: Target) -> RegisterClass | None:
    """A class that the tables lack, such as `vreg_64_new`, counts as the one it is named after."""
    if info.is_known:
        return info.register_class
    parts = info.class_name.split("_", _MOST_NAME_PARTS)
    stems = ("_".join(parts[:count]) for count in range(len(parts) - 1, 0, -1))
    return next(filter(None, map(target.register_class, stems)), None)


@lru_cache(maxsize=RECENT_TARGETS)
def model_for(target: Target | None) -> Model:
    if target is None:
        return Model(None, {})
    return AmdgpuModel(target) if target.backend == "amdgcn" else PressureSetModel(target)
