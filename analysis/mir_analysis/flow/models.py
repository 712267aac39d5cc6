"""What a target counts as register pressure, and what each register adds to it."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from mir_analysis.flow.effects import Effects
from mir_analysis.flow.scales import Counters, Load, Scale
from mir_analysis.ir.operands import LaneMask
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.target.backend import backend_of
from mir_analysis.target.caches import RECENT_TARGETS
from mir_analysis.target.pressure_sets import RegisterFiles
from mir_analysis.target.records import RegisterClass, bits
from mir_analysis.target.tables import Target

# The width of LLVM's LaneBitmask, for a register whose class is unknown.
ANY_LANES = (1 << 64) - 1
_MOST_NAME_PARTS = 16
CLASSLESS = "classless"
# The JSON has these keys on every backend.
_ALWAYS_REPORTED = ("sgpr", "vgpr", "agpr")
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
    #: The file that matters most, even where another is fuller.
    main_file: str | None = None

    def __init__(
        self, target: Target | None, files: Mapping[str, str], counters: Iterable[str] = ()
    ) -> None:
        self.files = files
        self.usual: tuple[str, ...] = ()
        self.limits: dict[str, int] = {}
        self.counters = Counters([*files, *counters])
        self.physical = Scale.of((1 << len(target.units)) - 1 if target else 0, ())
        self.scales = _Scales(self._scale)
        self.effects = Effects(target)

    def report(self, load: Load) -> dict[str, int]:
        """The counts under the keys that the JSON gives them."""
        return {name: self.counters.count(load, name) for name in self.files}

    def as_in_llvm(self) -> "Model":
        """The model for the JSON's counts at each instruction, which are LLVM's own."""
        return self

    def aliases(self) -> dict[str, str]:
        """The file that each of LLVM's pressure sets stands for, where their names differ."""
        return {}

    def physical_names(self, units: LaneMask) -> str | None:
        """The live physical registers, or None to name them as the function's text does."""
        return None

    def _scale(self, info: RegisterInfo) -> Scale:
        return Scale.of(info.register_class.lane_mask if info.register_class else ANY_LANES, ())


class PressureSetModel(Model):
    """Counts by pressure set, as LLVM's RegPressureTracker does.

    A virtual register with any lane live adds its class's whole weight, and a physical one the
    weights of its live units. A register that has no class yet has no weight, and is counted apart.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._files = RegisterFiles(target)
        names = self._files.units
        labels = {name: name for name in names} | {CLASSLESS: "?"}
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
        counts = dict.fromkeys(_ALWAYS_REPORTED, 0) | super().report(load)
        for name in self._files.units:
            counts[name] = self.counters.count(load, f"virtual_{name}")
            counts[f"physical_{name}"] = self.counters.count(load, f"physical_{name}")
        return counts

    def _scale(self, info: RegisterInfo) -> Scale:
        register_class = counted_class(info, self._target)
        if register_class is None:
            return Scale.of(ANY_LANES, [(ANY_LANES, self.counters.one(CLASSLESS))])
        file, lanes = self._files.file_of(register_class), register_class.lane_mask
        if file is None:
            return super()._scale(info)
        load = self.counters.one(file) + self.counters.one(f"virtual_{file}")
        return Scale.of(lanes, [(lanes, register_class.weight * load)])


def counted_class(info: RegisterInfo, target: Target) -> RegisterClass | None:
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
    return backend_of(target).pressure_model(target) or PressureSetModel(target)
