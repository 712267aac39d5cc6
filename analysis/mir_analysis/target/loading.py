"""Turns a table's rows into records, each at most once for a target."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from mir_analysis.target.records import (
    Bank,
    Intrinsic,
    Opcode,
    OperandInfo,
    Register,
    RegisterClass,
    RegisterMask,
    RegisterSet,
    SubRegIndex,
    Uniformity,
)
from mir_analysis.target.storage import Row, TableFile

if TYPE_CHECKING:
    from mir_analysis.target.tables import Target

T = TypeVar("T")


class Records(dict[str | int, T | None], Generic[T]):
    """The records of one kind by name and by id. A key that the table lacks gives None."""

    def __init__(self, table: TableFile, kind: str, make: Callable[[Row], T]) -> None:
        self._table = table
        self._kind = kind
        self._make = make

    def __missing__(self, key: str | int) -> T | None:
        row = self._table.row(self._kind, key) if _can_be_key(key) else None
        if row is None:
            return self.setdefault(key, None)
        # setdefault is atomic, so threads that race here end up with the same object.
        record = self.get(row.number) or self.setdefault(row.number, self._make(row))
        return self.setdefault(key, record)


def _can_be_key(key: str | int) -> bool:
    """Ids come from users' text too, and SQLite refuses an integer beyond 64 bits."""
    return isinstance(key, str) or 0 <= key < 1 << 32


def units_of(register: Row) -> int:
    first_unit: int = register.own[1]
    return int(register.shared["units"], 16) << first_unit


class Loader:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._value = target.table.value
        self._operand = cache(self._load_operand)
        self._operand_mode = target.fact("operand_classes")
        self._call_frame = target.fact("call_frame_setup"), target.fact("call_frame_destroy")
        self._class_modes = target.fact("class_modes")

    def opcode(self, row: Row) -> Opcode:
        operands, traits = row.shared
        fields = self._value(traits)
        return Opcode(
            row.name,
            row.number,
            num_defs=fields["num_defs"],
            operands=tuple(map(self._operand, self._value(operands))),
            implicit_defs=self._target.registers_by_id(fields["implicit_defs"]),
            implicit_uses=self._target.registers_by_id(fields["implicit_uses"]),
            flags=frozenset(self._value(fields["flags"])),
            ts_flags=fields["ts_flags"],
            size=fields["size"],
            is_call_frame_setup=row.number == self._call_frame[0],
            is_call_frame_destroy=row.number == self._call_frame[1],
            uniformity=Uniformity(fields["uniformity"]),
        )

    def _load_operand(self, number: int) -> OperandInfo:
        fields = self._value(number)
        return OperandInfo(
            register_class=self._target.class_by_id(fields["classes"][self._operand_mode]),
            varies=len(set(fields["classes"])) > 1,
            **_pick(fields, "name type type_name generic_type tied_to"),
            **_pick(fields, "early_clobber is_predicate is_optional_def"),
        )

    def register(self, row: Row) -> Register:
        fields = row.shared
        encoding, _, subregs = row.own
        return Register(
            row.name,
            row.number,
            units=units_of(row),
            encoding=encoding,
            is_allocatable=fields["is_allocatable"],
            class_ids=frozenset(fields["classes"]),
            base_class=self._target.class_by_id(fields["base_class"]),
            minimal_class=self._target.class_by_id(fields["minimal_class"]),
            _unit_lanes=fields["unit_lanes"],
            _subregs=subregs,
            _target=self._target,
        )

    def register_class(self, row: Row) -> RegisterClass:
        fields = row.shared
        mode = self.class_mode(row.number)
        return RegisterClass(
            row.name,
            row.number,
            pressure_sets=tuple(fields["pressure_sets"]),
            bank=self._target.bank(fields["bank"]) if fields["bank"] else None,
            subclass_ids=int(fields["subclasses"], 16),
            _order=mode["order"],
            _target=self._target,
            size_bits=mode["size_bits"],
            **_pick(fields, "llvm_name lane_mask"),
            **_pick(fields, "is_allocatable ts_flags weight"),
            **_pick(fields, "allocation_priority has_global_priority"),
        )

    def class_mode(self, class_id: int) -> Any:
        """The part of a class that depends on the subtarget."""
        return self._value(self._class_modes[class_id])

    def subreg_index(self, row: Row) -> SubRegIndex:
        offset, size = self._target.fact("index_ranges")[row.number - 1]
        return SubRegIndex(row.name, row.number, row.shared["lane_mask"], offset, size)

    def bank(self, row: Row) -> Bank:
        max_size = self._target.fact("bank_sizes")[row.number]
        return Bank(row.name, row.number, max_size, int(row.shared["classes"], 16))

    def register_mask(self, row: Row) -> RegisterMask:
        preserved = RegisterSet(int(row.shared["preserved"], 16), self._target)
        return RegisterMask(row.name, row.number, preserved, int(row.shared["clobbered_units"], 16))

    def intrinsic(self, row: Row) -> Intrinsic:
        rule = self._target.table.meta("intrinsic_uniformity").get(row.name, "default")
        return Intrinsic(
            row.name,
            row.number,
            uniformity=Uniformity(rule),
            **_pick(
                row.shared, "is_overloaded reads_memory writes_memory is_convergent attributes"
            ),
        )


def _pick(fields: dict[str, Any], names: str) -> dict[str, Any]:
    """Names the fields that are read, so that a table may gain others within its format."""
    return {name: fields[name] for name in names.split()}
