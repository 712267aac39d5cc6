"""An operand resolved against its target, and what it reads and writes.

This is the only definition of reading, writing, tying and early-clobbering. The machine function
and the per-chunk liveness in flow/effects.py both rest on it. Guarded by tests/ir/test_machine.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from mir_analysis.ir.printer import register_text
from mir_analysis.syntax.nodes import Flags, Kind, Operand
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Opcode, Register, SubRegIndex
from mir_analysis.target.tables import Target

#: Lanes of a virtual register, or the register units of physical ones.
LaneMask = int
#: A mask does not depend on the register's class. Cut this one down to the class to count it.
ALL_LANES: LaneMask = -1

USE, DEF = Flags(), Flags(is_def=True)

_REMEMBERED_OPERANDS = 200_000


@dataclass(slots=True)
class MachineOperand(Operand):
    """Never changed once made, so equal operands are mostly one object.

    `lanes` are those that a register operand names, or None if the tables do not know them.
    `clobbers` are the lanes whose old value is lost: an `undef` definition loses more than it
    writes, and a register mask writes nothing. An operand that a pass has made has no `tokens`.
    """

    register: Register | None = None
    subreg_index: SubRegIndex | None = None
    lanes: LaneMask | None = None
    reads: LaneMask = 0
    writes: LaneMask = 0
    clobbers: LaneMask = 0

    @property
    def is_register(self) -> bool:
        return self.kind is Kind.REGISTER


class Operands:
    """Makes the operands of one target. Get it from `operands_for`."""

    def __init__(self, target: Target | None) -> None:
        self._target = target
        self._known: dict[tuple[str, bool], MachineOperand] = {}

    def resolve(self, parsed: Operand) -> MachineOperand:
        key = parsed.text, parsed.flags.is_def
        known = self._known.get(key)
        if known is None or (parsed.tokens and not known.tokens):
            if len(self._known) > _REMEMBERED_OPERANDS:
                self._known.clear()
            known = self._known[key] = _resolved(parsed, self._target)
        return known

    def register(
        self,
        name: str,
        subreg: str = "",
        flags: Flags = USE,
        class_name: str = "",
        tied_to: int | None = None,
        type_: str = "",
    ) -> MachineOperand:
        """`name` is `%0` or `$vcc`. The class, tie and type are those that the text will show."""
        text = register_text(name, subreg, flags, class_name, tied_to, type_)
        is_virtual = name.startswith("%")
        return self._known.get((text, flags.is_def)) or self.resolve(
            Operand(
                text, (), Kind.REGISTER, flags, name, is_virtual, subreg, class_name, type_, tied_to
            )
        )

    def renamed(self, old: Operand, name: str, subreg: str = "", **flags: bool) -> MachineOperand:
        """Another register in an operand's place, with its tie and its flags but those given."""
        return self.register(name, subreg, with_flags(old.flags, **flags), tied_to=old.tied_to)

    def reflagged(self, old: Operand, **flags: bool) -> MachineOperand:
        new = with_flags(old.flags, **flags)
        return self.register(old.name, old.subreg, new, old.class_name, old.tied_to, old.type)

    def immediate(self, value: int) -> MachineOperand:
        return self.other(Kind.IMMEDIATE, str(value), value)

    def other(self, kind: Kind, text: str, value: int | None = None) -> MachineOperand:
        """Anything but a register, such as `%stack.0`, `%subreg.sub0` or `i32 1`."""
        return self.resolve(Operand(text, (), kind, USE, text.split()[0], value=value))


@target_cache(maxsize=4)
def operands_for(target: Target | None) -> Operands:
    return Operands(target)


@cache
def with_flags(flags: Flags, **changes: bool) -> Flags:
    return replace(flags, **changes)


def operand_lanes(operand: Operand, target: Target | None) -> LaneMask | None:
    """The lanes or register units that a register operand names; None if they are unknown."""
    return operands_for(target).resolve(operand).lanes


def reads_register(operand: Operand) -> bool:
    """LLVM's `readsReg`. A definition of a subregister counts, as it keeps the other lanes."""
    flags = operand.flags
    if flags.is_undef or flags.is_internal or flags.is_debug:
        return False
    return not flags.is_def or bool(operand.subreg)


def ties_of(operands: Sequence[Operand], opcode: Opcode | None) -> dict[int, int]:
    """For each tied use its definition, by position: from `(tied-def N)`, or else the opcode."""
    expected = opcode.operands if opcode else ()
    ties = {}
    for position, operand in enumerate(operands):
        result = expected[position].tied_to if position < len(expected) else None
        if operand.tied_to is not None:
            ties[position] = operand.tied_to
        elif result is not None and operand.kind is Kind.REGISTER and not operand.flags.is_def:
            ties[position] = result
    return ties


def is_early_clobber(operands: Sequence[Operand], position: int, opcode: Opcode | None) -> bool:
    """An opcode can make a result early-clobber where the text does not say so."""
    flags, expected = operands[position].flags, opcode.operands if opcode else ()
    is_implied = position < len(expected) and expected[position].early_clobber
    return flags.is_def and (is_implied or flags.is_early_clobber)


def _resolved(parsed: Operand, target: Target | None) -> MachineOperand:
    operand = MachineOperand(
        parsed.text,
        parsed.tokens,
        parsed.kind,
        parsed.flags,
        parsed.name,
        parsed.is_virtual,
        parsed.subreg,
        parsed.class_name,
        parsed.type,
        parsed.tied_to,
        parsed.value,
    )
    if operand.kind is Kind.REGISTER:
        _resolve_register(operand, target)
    elif operand.kind is Kind.REGISTER_MASK and target:
        operand.clobbers = _clobbered_units(operand, target)
    elif operand.kind is Kind.SUBREG_INDEX and target:
        operand.subreg_index = target.subreg_index(operand.name.removeprefix("%subreg."))
    return operand


def _resolve_register(operand: MachineOperand, target: Target | None) -> None:
    if not operand.is_virtual:
        operand.register = target.register(operand.name[1:]) if target else None
        operand.lanes = operand.register.units if operand.register else None
    elif operand.subreg:
        operand.subreg_index = target.subreg_index(operand.subreg) if target else None
        operand.lanes = operand.subreg_index.lane_mask if operand.subreg_index else None
    else:
        operand.lanes = ALL_LANES
    # An unknown part of a virtual register may be any part. An unknown physical one is left out.
    named = operand.lanes or (ALL_LANES if operand.is_virtual else 0)
    if operand.flags.is_def:
        operand.writes = named
        is_whole_lost = operand.is_virtual and operand.flags.is_undef
        operand.clobbers = ALL_LANES if is_whole_lost else operand.lanes or 0
    # The lanes that a definition keeps just stay live, unless it is not known which they are.
    if reads_register(operand) and (not operand.flags.is_def or operand.lanes is None):
        operand.reads = named


def _clobbered_units(mask: Operand, target: Target) -> LaneMask:
    """The register units that a call with this register-mask operand does not preserve."""
    if named := target.register_mask(mask.name):
        return named.clobbered_units
    if not mask.token("CUSTOM_MASK"):
        return 0
    preserved = 0
    for name in mask.words("PHYSICAL"):
        register = target.register(name[1:])
        preserved |= register.units if register else 0
    return ~preserved
