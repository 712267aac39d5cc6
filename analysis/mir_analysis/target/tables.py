"""Opens a target's tables and answers questions about it.

Everything is read on first use and kept. Equal specs give the same `Target`, and a target gives
the same record for the same name, from any thread. Look-ups take MIR's spelling and give None for
an unknown name.

Guarded by tests/target/test_reader.py.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal
from weakref import WeakValueDictionary

from mir_analysis.releases.triples import older_spelling
from mir_analysis.target.caches import RECENT_TARGETS, note_new_target
from mir_analysis.target.loading import Loader, Records
from mir_analysis.target.records import (
    LAST_SHARED_OPCODE,
    Bank,
    Intrinsic,
    Opcode,
    PressureSet,
    Register,
    RegisterClass,
    RegisterMask,
    RegisterSet,
    RegisterUnit,
    SubRegIndex,
    TargetSpec,
    bits,
)
from mir_analysis.target.storage import (
    INTRINSICS_FILE,
    SHIPPED_FOLDER,
    SUFFIX,
    BadTable,
    TableFile,
    UnknownTarget,
)
from mir_analysis.target.subtarget import Architecture, Subtarget, find_architecture

__all__ = ["BadTable", "RecordKind", "Target", "UnknownTarget", "backends", "load_target"]

RecordKind = Literal[
    "opcode",
    "register",
    "register_class",
    "bank",
    "subreg_index",
    "register_mask",
    "intrinsic",
    "cpu",
    "feature",
]

# A target that is still in use keeps its identity after `load_target` has forgotten it.
_targets: WeakValueDictionary[tuple[TargetSpec, Path], "Target"] = WeakValueDictionary()
open_table = cache(TableFile)


@lru_cache(maxsize=RECENT_TARGETS)
def load_target(spec: TargetSpec, folder: Path | None = None) -> "Target":
    """The target from the tables in `folder`, or from the shipped ones.

    Raises `UnknownTarget` if there is no table for the triple. `BadTable` is one kind of that.
    """
    key = spec, folder or SHIPPED_FOLDER
    return _targets.get(key) or _targets.setdefault(key, _find_target(*key))


def backends(folder: Path | None = None) -> list[str]:
    """The backends that have a table."""
    paths = (folder or SHIPPED_FOLDER).glob(f"*{SUFFIX}")
    return sorted(path.stem for path in paths if path.name != INTRINSICS_FILE)


def release_of(table: TableFile) -> int:
    """The release of the LLVM that the table was made from."""
    return int(table.meta("llvm_version").partition(".")[0])


def _find_target(spec: TargetSpec, folder: Path) -> "Target":
    available = backends(folder)
    if not available:
        raise UnknownTarget(f"there are no target tables in {folder}")
    for backend in sorted(
        available, key=lambda name: not older_spelling(spec.triple).startswith(name)
    ):
        table = open_table(folder / f"{backend}{SUFFIX}")
        if architecture := find_architecture(table, spec.triple):
            note_new_target()
            return Target(spec, table, architecture)
    raise UnknownTarget(
        f"there are no tables for the target '{spec.triple}'; there are for {', '.join(available)}"
    )


class Target:
    """One subtarget of one backend. Get it from `load_target`."""

    def __init__(self, spec: TargetSpec, table: TableFile, architecture: Architecture) -> None:
        self.spec = spec
        self.table = table
        self.arch = architecture.arch
        self.backend: str = table.meta("backend")
        self.llvm_version: str = table.meta("llvm_version")
        self.release = release_of(table)
        self._subtarget = Subtarget(table, architecture, spec)
        self._facts: dict[str, Any] = {}
        self._names: dict[RecordKind, tuple[str, ...]] = {}
        self.knows_cpu = self._subtarget.knows_cpu

        names = table.meta("serializable")
        self.direct_flags: Mapping[str, int] = names["direct_flags"]
        self.bitmask_flags: Mapping[str, int] = names["bitmask_flags"]
        self.memory_flags: Mapping[str, int] = names["memory_flags"]
        self.target_indices: Mapping[str, int] = names["target_indices"]

        self._loader = load = Loader(self)
        self._intrinsics_table = open_table(table.path.with_name(INTRINSICS_FILE))
        self._opcodes = Records(table, "opcode", load.opcode)
        self._registers = Records(table, "register", load.register)
        self._classes = Records(table, "register_class", load.register_class)
        self._banks = Records(table, "bank", load.bank)
        self._indices = Records(table, "subreg_index", load.subreg_index)
        self._masks = Records(table, "register_mask", load.register_mask)
        self._intrinsics = Records(self._intrinsics_table, "intrinsic", load.intrinsic)
        self._class_rows = Records(table, "register_class", lambda row: row.shared)
        self._index_rows = Records(table, "subreg_index", lambda row: row.shared)

    def __repr__(self) -> str:
        return f"<Target {self.spec}>"

    # The subtarget

    def has_feature(self, name: str) -> bool:
        return self._subtarget.has_feature(name)

    def fact(self, key: str) -> Any:
        """One of the facts in docs/tables.md, such as "total_vgprs". None if the table lacks it."""
        if key not in self._facts:
            self._facts[key] = self._subtarget.fact(key)
        return self._facts[key]

    @cached_property
    def data_layout(self) -> str:
        return self._subtarget.data_layout()

    def pointer_size(self, address_space: int = 0) -> int:
        """In bits, by the default data layout."""
        return self._pointers(address_space)[0]

    def index_size(self, address_space: int) -> int:
        """In bits: that of an offset from such a pointer."""
        return self._pointers(address_space)[1]

    def _pointers(self, address_space: int) -> tuple[int, int]:
        return self._pointer_sizes.get(address_space, self._pointer_sizes.get(0, (64, 64)))

    @cached_property
    def _pointer_sizes(self) -> dict[int, tuple[int, int]]:
        entries = re.findall(r"-p[a-z]*(\d*):(\d+)(?::\d+:\d+:(\d+))?", self.data_layout)
        return {int(space or 0): (int(size), int(index or size)) for space, size, index in entries}

    # Look-ups

    def opcode(self, name: str) -> Opcode | None:
        return self._opcodes[name]

    def is_shared(self, opcode: Opcode) -> bool:
        """Whether every backend has the opcode, as it has `COPY` and `G_ADD`."""
        last = self.opcode(LAST_SHARED_OPCODE)
        return last is not None and opcode.id <= last.id

    def register(self, name: str) -> Register | None:
        """`noreg` is not a register."""
        return self._registers[name]

    def register_class(self, name: str) -> RegisterClass | None:
        return self._classes[name]

    def bank(self, name: str) -> Bank | None:
        return self._banks[name]

    def subreg_index(self, name: str) -> SubRegIndex | None:
        return self._indices[name]

    def register_mask(self, name: str) -> RegisterMask | None:
        return self._masks[name]

    def intrinsic(self, name: str) -> Intrinsic | None:
        """Also finds an overloaded intrinsic by a name with types: llvm.memcpy.p0.p0.i64."""
        # No intrinsic's own name has nearly this many parts. The limit keeps a long name cheap.
        parts = name.split(".", 32)
        for length in range(len(parts), 1, -1):
            if found := self._intrinsics[".".join(parts[:length])]:
                return found if length == len(parts) or found.is_overloaded else None
        return None

    def class_by_id(self, number: int) -> RegisterClass | None:
        return self._classes[number]

    def subreg_index_by_id(self, number: int) -> SubRegIndex | None:
        return self._indices[number]

    def register_by_id(self, number: int) -> Register | None:
        return self._registers[number]

    def registers_by_id(self, numbers: Iterable[int]) -> tuple[Register, ...]:
        return tuple(filter(None, map(self.register_by_id, numbers)))

    def names(self, kind: RecordKind) -> tuple[str, ...]:
        """Every name of a kind, sorted."""
        if kind not in self._names:
            if kind in ("cpu", "feature"):
                self._names[kind] = tuple(sorted(self.table.meta(f"{kind}s")))
            else:
                table = self._intrinsics_table if kind == "intrinsic" else self.table
                self._names[kind] = table.names(kind)
        return self._names[kind]

    # Registers and their units

    @cached_property
    def reserved(self) -> RegisterSet:
        """What a function without attributes or a frame reserves."""
        return RegisterSet(int(self.fact("reserved"), 16), self)

    @cached_property
    def maybe_reserved(self) -> RegisterSet:
        """Adds what a frame, or another platform, would reserve."""
        return RegisterSet(self._subtarget.maybe_reserved(), self)

    @cached_property
    def callee_saved(self) -> tuple[Register, ...]:
        """Under the default calling convention."""
        return self.registers_by_id(self.fact("callee_saved"))

    @cached_property
    def dwarf_registers(self) -> RegisterSet:
        """The registers that have a DWARF number, and so may appear in CFI."""
        return RegisterSet(int(self.fact("dwarf_registers"), 16), self)

    @cached_property
    def pressure_sets(self) -> tuple[PressureSet, ...]:
        names = self.table.meta("pressure_sets")
        return tuple(map(PressureSet, names, self.fact("pressure_limits")))

    @cached_property
    def units(self) -> tuple[RegisterUnit, ...]:
        """By position in `Register.units`."""
        rows = self.table.meta("units")
        return tuple(RegisterUnit(weight, tuple(sets), tuple(ids)) for weight, sets, ids in rows)

    # Relations between classes

    def common_subclass(self, a: RegisterClass, b: RegisterClass) -> RegisterClass | None:
        return self._largest_class(a.subclass_ids & b.subclass_ids)

    def largest_legal_superclass(self, of: RegisterClass) -> RegisterClass:
        return self._classes[self._loader.class_mode(of.id)["largest_superclass"]] or of

    def subclass_with_subreg(self, of: RegisterClass, index: SubRegIndex) -> RegisterClass | None:
        """The largest subclass whose registers all have this sub-register."""
        subclasses = self.table.value(self._loader.class_mode(of.id)["subclass_with_subreg"])
        return self._classes[subclasses.get(str(index.id), -1)]

    def subreg_class(self, of: RegisterClass, index: SubRegIndex) -> RegisterClass | None:
        """The class of these sub-registers of the class's registers."""
        classes = self._part(self._class_rows[of.id], "subreg_classes")
        return self._classes[classes.get(str(index.id), -1)]

    def matching_super_class(
        self, a: RegisterClass, b: RegisterClass, index: SubRegIndex
    ) -> RegisterClass | None:
        """The largest subclass of `a` whose `index` sub-registers are all in `b`."""
        # Narrowing first carries over a subtarget's own limits, as 32-bit x86 has for sub_8bit.
        narrowed = self.subclass_with_subreg(a, index)
        supers = self._part(self._class_rows[b.id], "super_classes").get(str(index.id), "0")
        return narrowed and self._largest_class(narrowed.subclass_ids & int(supers, 16))

    def super_class_ids(self, of: RegisterClass) -> dict[SubRegIndex | None, int]:
        """For each index, the bit set of the classes whose sub-registers there are all in `of`."""
        supers = self._part(self._class_rows[of.id], "super_classes")
        found = {self._indices[int(index)]: int(ids, 16) for index, ids in supers.items()}
        return {None: of.subclass_ids} | found

    def _largest_class(self, ids: int) -> RegisterClass | None:
        """LLVM numbers a class before its subclasses."""
        return self._classes[next(bits(ids), -1)]

    # Sub-register indices

    @cached_property
    def subreg_indices(self) -> tuple[SubRegIndex, ...]:
        """All of them, by id from 1."""
        ids = range(1, len(self.fact("index_ranges")) + 1)
        return tuple(filter(None, map(self.subreg_index_by_id, ids)))

    def compose(self, a: SubRegIndex, b: SubRegIndex) -> SubRegIndex | None:
        """The index of part `b` of part `a`, or None if no register has such a part."""
        return self._indices[self._part(self._index_rows[a.id], "composed").get(str(b.id), 0)]

    def reverse_compose(self, a: SubRegIndex, b: SubRegIndex) -> SubRegIndex | None:
        """The index x with `compose(a, x) is b`, or None unless `b` is a proper part of `a`."""
        composed = self._part(self._index_rows[a.id], "composed")
        inner = (int(x) for x, result in composed.items() if result == b.id)
        return self._indices[min(inner, default=0)]

    def _part(self, fields: Any, key: str) -> Any:
        return self.table.value(fields[key])
