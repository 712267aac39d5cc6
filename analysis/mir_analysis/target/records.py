"""The things that a target has: opcodes, registers, classes and so on.

A `Target` makes one frozen object for each, so records compare and hash by identity. `name` is
always MIR's spelling. What is large or seldom needed is read from the table on first use.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from mir_analysis.target.tables import Target

# GENERIC_OP_END in TargetOpcodes.def: every backend has the opcodes up to this one.
LAST_SHARED_OPCODE = "G_UBFX"


@dataclass(frozen=True)
class TargetSpec:
    """What llc's -mtriple (or -march), -mcpu, -mattr and -target-abi would say."""

    triple: str
    cpu: str = ""
    features: tuple[str, ...] = ()
    abi: str = ""


class Uniformity(StrEnum):
    """How LLVM judges an instruction's results before it looks at what flows into them."""

    DEFAULT = "default"
    """Divergent if an input is."""
    ALWAYS = "always"
    """Always uniform."""
    NEVER = "never"
    """Never uniform."""
    OPERAND_BANKS = "operand-banks"
    """Never uniform if it reads a register whose bank is not sgpr."""
    MEMORY = "memory"
    """Never uniform if it has no memory operand, or one in address space 0 or 5."""
    COPY = "copy"
    """A copy of a physical register is always uniform from an SGPR, and otherwise never."""
    ADDRESS_CAST = "address-cast"
    """Never uniform if it casts p5 to p0 on a subtarget with globally-addressable-scratch."""
    INTRINSIC = "intrinsic"
    """The rule of the intrinsic that it calls."""


def bits(mask: int) -> Iterator[int]:
    """The positions of a bit set's members, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    name: str
    id: int
    """LLVM's number for it."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


@dataclass(frozen=True, eq=False, repr=False)
class SubRegIndex(Record):
    lane_mask: int
    offset: int | None
    """In bits, like `size`. None where LLVM gives none, as for scattered lanes."""
    size: int | None


@dataclass(frozen=True, eq=False, repr=False)
class Bank(Record):
    max_size: int
    _classes: int

    def covers(self, register_class: RegisterClass) -> bool:
        return bool(self._classes >> register_class.id & 1)


@dataclass(frozen=True, eq=False, repr=False)
class RegisterClass(Record):
    llvm_name: str
    """The name as llc's messages and inline-assembly comments spell it: VGPR_32."""
    size_bits: int
    lane_mask: int
    is_allocatable: bool
    ts_flags: int
    allocation_priority: int
    has_global_priority: bool
    weight: int
    pressure_sets: tuple[int, ...]
    """Positions in `Target.pressure_sets`."""
    bank: Bank | None
    subclass_ids: int
    """The bit set of its subclasses, itself included."""
    _order: int
    _target: Target

    @cached_property
    def members(self) -> tuple[Register, ...]:
        """In raw allocation order, which has the reserved registers and may omit a few others."""
        return self._target.registers_by_id(self.member_ids)

    @property
    def member_ids(self) -> list[int]:
        ids: list[int] = self._target.table.value(self._order)
        return ids

    def contains(self, register: Register) -> bool:
        return self.id in register.class_ids

    def has_subclass_eq(self, other: RegisterClass) -> bool:
        return bool(self.subclass_ids >> other.id & 1)


@dataclass(frozen=True, eq=False, repr=False)
class Register(Record):
    units: int
    """The bit set of its register units. Two registers overlap if they share one."""
    encoding: int
    is_allocatable: bool
    class_ids: frozenset[int]
    base_class: RegisterClass | None
    minimal_class: RegisterClass | None
    _unit_lanes: list[int]
    _subregs: int
    _target: Target

    @property
    def size_bits(self) -> int:
        """The size of its minimal class, or 0 if it is in no class."""
        return self.minimal_class.size_bits if self.minimal_class else 0

    @cached_property
    def classes(self) -> tuple[RegisterClass, ...]:
        return tuple(filter(None, map(self._target.class_by_id, sorted(self.class_ids))))

    @cached_property
    def unit_lanes(self) -> Mapping[int, int]:
        """For each of its units, the lanes of this register that the unit holds."""
        return dict(zip(bits(self.units), self._unit_lanes, strict=True))

    @cached_property
    def subregs(self) -> Mapping[SubRegIndex, Register]:
        indices = self._target.subreg_indices
        registers = self._target.registers_by_id(self._subreg_ids.values())
        return {indices[i - 1]: sub for i, sub in zip(self._subreg_ids, registers, strict=True)}

    def subreg(self, index: SubRegIndex) -> Register | None:
        """One sub-register, without loading the hundreds that a wide tuple has."""
        return self._target.register_by_id(self._subreg_ids.get(index.id, 0))

    @cached_property
    def inclusive_ids(self) -> int:
        """The bit set of its own id and those of its sub-registers."""
        return sum(1 << number for number in {self.id, *self._subreg_ids.values()})

    @cached_property
    def _subreg_ids(self) -> dict[int, int]:
        indices, distances = self._target.table.value(self._subregs)
        return {index: self.id + step for index, step in zip(indices, distances, strict=True)}


@dataclass(frozen=True, eq=False)
class RegisterSet:
    """Registers, held as a bit set of their ids."""

    ids: int = field(repr=False)
    _target: Target

    def __contains__(self, register: Register) -> bool:
        return bool(self.ids >> register.id & 1)

    def __iter__(self) -> Iterator[Register]:
        return iter(self._target.registers_by_id(bits(self.ids)))

    def __len__(self) -> int:
        return self.ids.bit_count()


@dataclass(frozen=True, eq=False, repr=False)
class RegisterMask(Record):
    preserved: RegisterSet
    clobbered_units: int


class RegisterUnit(NamedTuple):
    weight: int
    pressure_sets: tuple[int, ...]
    """Positions in `Target.pressure_sets`."""
    root_ids: tuple[int, ...]


class PressureSet(NamedTuple):
    name: str
    limit: int


@dataclass(frozen=True, eq=False)
class OperandInfo:
    """What an opcode expects in one position."""

    name: str | None
    register_class: RegisterClass | None
    varies: bool
    """Whether another subtarget expects another class."""
    type: int
    type_name: str | None
    """LLVM's name for `type`, without OPERAND_: IMMEDIATE, REG_IMM_FP32."""
    generic_type: int | None
    """Operands with the same index must have the same type."""
    tied_to: int | None
    """On a use, the position of the definition that it is tied to."""
    early_clobber: bool
    is_predicate: bool
    is_optional_def: bool


class _Flag:
    """One of `Opcode.flags` as an attribute. After the first read it is a plain one."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, opcode: Opcode, owner: type) -> bool:
        is_set = opcode.__dict__[self._name] = self._name in opcode.flags
        return is_set


@dataclass(frozen=True, eq=False, repr=False)
class Opcode(Record):
    num_defs: int
    operands: tuple[OperandInfo, ...]
    """The explicit operands, definitions first."""
    implicit_defs: tuple[Register, ...]
    implicit_uses: tuple[Register, ...]
    flags: frozenset[str]
    ts_flags: int
    size: int
    """In bytes, or 0 where it is not fixed."""
    is_call_frame_setup: bool
    is_call_frame_destroy: bool
    uniformity: Uniformity

    is_pre_isel = _Flag()
    is_variadic = _Flag()
    is_pseudo = _Flag()
    is_meta = _Flag()
    is_return = _Flag()
    is_call = _Flag()
    is_barrier = _Flag()
    is_terminator = _Flag()
    is_branch = _Flag()
    is_indirect_branch = _Flag()
    may_load = _Flag()
    may_store = _Flag()
    may_raise_fp_exception = _Flag()
    is_predicable = _Flag()
    has_side_effects = _Flag()
    is_commutable = _Flag()
    is_rematerializable = _Flag()
    has_extra_src_regalloc_req = _Flag()
    has_extra_def_regalloc_req = _Flag()
    is_convergent = _Flag()
    variadic_ops_are_defs = _Flag()

    def operand_index(self, name: str) -> int | None:
        return self._indices.get(name)

    @cached_property
    def _indices(self) -> dict[str | None, int]:
        return {operand.name: i for i, operand in reversed(list(enumerate(self.operands)))}


@dataclass(frozen=True, eq=False, repr=False)
class Intrinsic(Record):
    is_overloaded: bool
    reads_memory: bool
    writes_memory: bool
    is_convergent: bool
    attributes: str
    """Its function attributes as LLVM prints them, with `memory(...)` in full."""
    uniformity: Uniformity
