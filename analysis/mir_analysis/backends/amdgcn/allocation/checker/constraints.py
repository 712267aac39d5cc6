"""The rules that hold whatever the values: classes, ties, and what may be added or dropped."""

from collections.abc import Callable, Iterator, Sequence

from mir_analysis.backends.amdgcn.allocation.checker.pairing import Pair
from mir_analysis.backends.amdgcn.allocation.checker.state import Cell, ValueName
from mir_analysis.backends.amdgcn.allocation.checker.symbols import (
    COPIES,
    Symbols,
    is_spill,
    label,
    results,
)
from mir_analysis.ir.function import Function
from mir_analysis.ir.opcodes import DEBUG
from mir_analysis.syntax.nodes import Instruction, Operand
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Register, RegisterClass, SubRegIndex

_VECTOR = ("$vgpr", "$agpr")


class Constraints:
    def __init__(
        self, symbols: Symbols, after: Function, is_allowed: Callable[[Register], bool] | None
    ) -> None:
        self._symbols = symbols
        self._slots = after.header.stack
        self._is_allowed = is_allowed or (lambda _: True)

    def objections(self, pairs: Sequence[Pair]) -> Iterator[str]:
        """Of one block."""
        has_ended = False
        awaits_exec = _begins_by_restoring_exec(pairs)
        for pair in pairs:
            if pair.old and pair.new:
                yield from map(pair.says, self._kept(pair.old, pair.new))
                has_ended |= self._symbols.opcode(pair.old).is_terminator
                awaits_exec &= pair.old.opcode in DEBUG
            elif pair.new:
                yield from map(pair.says, self._inserted(pair.new))
                if has_ended:
                    yield pair.says("is inserted after a terminator")
                if awaits_exec and _depends_on_exec(pair.new):
                    yield pair.says("is inserted before the block has restored $exec")
            elif pair.old and not self._may_be_dropped(pair.old):
                yield pair.says("is missing")

    def _may_be_dropped(self, old: Instruction) -> bool:
        symbols = self._symbols
        return old.opcode == "IMPLICIT_DEF" or symbols.is_copy(old) or symbols.is_pure(old)

    def _kept(self, old: Instruction, new: Instruction) -> Iterator[str]:
        if old.opcode in DEBUG:
            return
        symbols = self._symbols
        written: dict[Cell, ValueName] = {}
        for position, (was, now) in enumerate(zip(old.operands, new.operands, strict=True)):
            if was.is_virtual and not self._is_inflated(old, position, now):
                yield from self._assignment(was, now)
            if was.flags.is_def and was.name != "$noreg" and old.opcode != "BUNDLE":
                lanes = zip(symbols.cells(now), symbols.names(was), strict=False)
                if {name for cell, name in lanes if written.setdefault(cell, name) != name}:
                    yield f"has results that overlap in {now.name}"
        for position, result in symbols.ties(old).items():
            tied = [op.name for op in (new.operands[position], *new.operands[result : result + 1])]
            if tied[0] != tied[-1]:
                yield f"has {tied[0]} tied to {tied[-1]}"

    def _is_inflated(self, old: Instruction, position: int, now: Operand) -> bool:
        """A vector value may be in the other vector file where the opcode takes either."""
        symbols, was = self._symbols, old.operands[position]
        target, register = symbols.before.target, symbols.register(now)
        wanted = [each.register_class for each in symbols.opcode(old).operands[position:][:1]]
        takes_it = old.opcode == "COPY" or any(each and each.contains(register) for each in wanted)
        if target is None or not (takes_it and self._is_allowed(register)):
            return False
        own = symbols.class_of(was)
        wider = target.largest_legal_superclass(own)
        members = _parts(wider, symbols.index(was)) if was.subreg else wider.members
        return wider is not own and register in members

    def _assignment(self, was: Operand, now: Operand) -> Iterator[str]:
        register, wanted = self._symbols.register(now), self._symbols.class_of(was)
        if not (
            register in _parts(wanted, self._symbols.index(was))
            if was.subreg
            else wanted.contains(register)
        ):
            yield f"has {now.name} for {label(was)}, which the class {wanted.name} does not offer"
        if not self._is_allowed(register):
            yield f"uses {now.name}, which is not allowed"

    def _inserted(self, new: Instruction) -> Iterator[str]:
        symbols = self._symbols
        for operand in results(new)[:1]:
            if not self._is_allowed(symbols.register(operand)):
                yield f"uses {operand.name}, which is not allowed"
        for expected, operand in zip(symbols.opcode(new).operands[:1], new.operands, strict=False):
            wanted = expected.register_class
            if wanted and not wanted.contains(symbols.register(operand)):
                yield f"needs a register of the class {wanted.name}"
        if (
            new.opcode in COPIES
            and len({op.name.startswith(_VECTOR) for op in new.operands[:2]}) > 1
        ):
            yield "copies between scalar and vector registers"
        if is_spill(new):
            yield from self._slot(new)

    def _slot(self, spill: Instruction) -> Iterator[str]:
        slot = spill.operands[1]
        if slot.name.startswith("%fixed") or slot.value in self._symbols.before.header.stack:
            yield f"uses {slot.name}, which belongs to the original"
        elif slot.value not in self._slots:
            yield f"uses {slot.name}, which is not declared"
        elif 2 * self._symbols.slot_range(spill).stop > self._slots[slot.value].size:
            yield f"does not fit in {slot.name}"


@target_cache(maxsize=1024)
def _parts(register_class: RegisterClass, index: SubRegIndex) -> frozenset[Register | None]:
    return frozenset(member.subreg(index) for member in register_class.members)


def _begins_by_restoring_exec(pairs: Sequence[Pair]) -> bool:
    first = next((pair.old for pair in pairs if pair.old and pair.old.opcode not in DEBUG), None)
    return (
        first is not None
        and first.opcode in ("S_OR_B32", "S_OR_B64")
        and any(op.name in ("$exec", "$exec_lo") for op in results(first))
    )


def _depends_on_exec(new: Instruction) -> bool:
    return "WWM" not in new.opcode and any(op.name.startswith(_VECTOR) for op in new.operands)
