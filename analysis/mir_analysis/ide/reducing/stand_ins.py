"""Writes the body of a function that was cut, with a stand-in for each value that was cut off.

Invariant: only what the cut took away is repaired. A read that had no definition before it stays
so, as that may be the very failure. Guarded by tests/ide/test_reducing.py.
"""

from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto

from mir_analysis.ide.reducing.control_flow import Blocks, CutBlock, instructions_of
from mir_analysis.ir.machine import Bundle, MachineFunction, MachineInstr, Origin
from mir_analysis.ir.operands import (
    DEF,
    LaneMask,
    MachineOperand,
    operands_for,
    reads_register,
)
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.ir.text_edits import text_of
from mir_analysis.target.records import Register


class StandInKind(Enum):
    #: A copy of a live-in register, so that the value is still an input.
    ARGUMENT = auto()
    IMPLICIT_DEF = auto()
    #: The flag `undef` on each read, which needs no instruction.
    UNDEF = auto()


class BodyWriter:
    """`whole` is `function` before any cut."""

    def __init__(self, function: MachineFunction, whole: Blocks) -> None:
        self._function = function
        self._target = target = function.context.target
        self._operands = operands_for(target)
        self._definitions = Counter(name for i in function.instructions for name in i.results)
        # The search below consults this set, so it starts empty.
        self._never_defined: set[tuple[Origin, str]] = set()
        self._never_defined = {
            (bundle[0].origin, operand.name)
            for block in whole
            for bundle, operand in self._undefined_reads(block)
        }

    def lines(self, blocks: Blocks, kind: StandInKind) -> list[str]:
        """The body's lines, without the indentation that YAML needs."""
        cut_off = self._cut_off(blocks)
        defined = {name for instr in instructions_of(blocks) for name in instr.results}
        undef = {name for name in cut_off if kind is StandInKind.UNDEF and self._may_be_undef(name)}
        undef -= defined
        live_units = _live_in_units(blocks)
        stood_in = [name for name in cut_off if name not in undef]
        arguments = self._arguments(blocks, stood_in) if kind is StandInKind.ARGUMENT else {}
        defined.update(stood_in)
        lines = []
        for block in blocks:
            is_entry = block is blocks[0]
            live_ins = [op.text for op in block.live_ins if _units(op) & live_units[block.number]]
            code, new_live_ins = self._code(block, defined, undef, is_entry=is_entry)
            if is_entry:
                live_ins += [*arguments.values(), *new_live_ins]
                code = [*(self._stand_in(name, arguments.get(name)) for name in stood_in), *code]
            lines.append(f"bb.{block.number}{block.attributes}:")
            if block.successors or (block is not blocks[-1] and not _ends_flow(block)):
                listed = ", ".join(f"%bb.{number}" for number in block.successors)
                lines.append(f"  successors: {listed}".rstrip())
            if live_ins:
                lines.append(f"  liveins: {', '.join(dict.fromkeys(live_ins))}")
            lines += [f"  {line}" for line in code]
        return lines

    def _code(
        self, block: CutBlock, defined: set[str], undef: set[str], *, is_entry: bool
    ) -> tuple[list[str], list[str]]:
        """A block's instructions, and the live-ins that it gains.

        A physical register that has lost its definition becomes a live-in of the entry block if
        nothing above touches it. Otherwise it gets an IMPLICIT_DEF.
        """
        missing: dict[Bundle, list[str]] = {}
        for bundle, operand in self._undefined_reads(block):
            missing.setdefault(bundle, []).append(operand.name)
        code: list[str] = []
        live_ins = []
        touched: LaneMask = 0
        for bundle in block.bundles:
            for name in missing.get(bundle, ()):
                if is_entry and not _units(self._operands.register(name)) & touched:
                    live_ins.append(name)
                else:
                    code.insert(_place_for_new(code, block, bundle), f"{name} = IMPLICIT_DEF")
            touched |= _touched_units(bundle)
            head, *members = (self._text(instr, defined, undef) for instr in bundle)
            code += [f"{head} {{", *(f"  {m}" for m in members), "}"] if members else [head]
        return code, live_ins

    def _cut_off(self, blocks: Blocks) -> list[str]:
        """The virtual registers that have lost a definition which a read needs."""
        instructions = instructions_of(blocks)
        left = Counter(name for instr in instructions for name in instr.results)
        read = dict.fromkeys(name for instr in instructions for name in _virtual_reads(instr))
        lost = [name for name in read if left[name] < self._definitions[name]]
        live = _live_at_entry(blocks) if any(left[name] for name in lost) else set()
        return [name for name in lost if not left[name] or name in live]

    def _is_reserved(self, register: Register | None) -> bool:
        return bool(self._target and register and register in self._target.reserved)

    def _may_be_undef(self, name: str) -> bool:
        return not self._function.registers[name].is_generic

    def _arguments(self, blocks: Blocks, names: list[str]) -> dict[str, str]:
        """A physical register that the function does not name, for as many as have one."""
        taken = _touched_units(tuple(instructions_of(blocks)))
        arguments = {}
        for name in names:
            choices = self._registers_for(self._function.registers[name])
            free = (each for each in choices if not (each.units & taken or self._is_reserved(each)))
            if register := next(free, None):
                taken |= register.units
                arguments[name] = f"${register.name}"
        return arguments

    def _registers_for(self, info: RegisterInfo) -> tuple[Register, ...]:
        if info.register_class or not self._target:
            return info.register_class.members if info.register_class else ()
        # A generic register has no class, so it gets the largest of its size and bank.
        classes = filter(
            None, map(self._target.register_class, self._target.names("register_class"))
        )
        fitting = [
            each
            for each in classes
            if each.is_allocatable
            and each.size_bits == info.size_bits
            and each.bank is not None
            and info.bank in (None, each.bank)
        ]
        return max(fitting, key=lambda each: len(each.member_ids)).members if fitting else ()

    def _stand_in(self, name: str, argument: str | None) -> str:
        result = self._declared(self._operands.register(name, flags=DEF)).text
        if argument:
            return f"{result} = COPY {argument}"
        is_generic = self._function.registers[name].is_generic
        return f"{result} = {'G_IMPLICIT_DEF' if is_generic else 'IMPLICIT_DEF'}"

    def _undefined_reads(self, block: CutBlock) -> Iterator[tuple[Bundle, MachineOperand]]:
        """The reads of physical registers that hold nothing at that point."""
        available: LaneMask = 0
        for operand in block.live_ins:
            available |= _units(operand)
        for bundle in block.bundles:
            operands = [op for i in bundle if not i.is_debug for op in i.operands]
            physical = [operand for operand in operands if not operand.is_virtual]
            for op in physical:
                is_missing = op.reads and not (
                    op.reads & available or self._is_reserved(op.register)
                )
                if is_missing and (bundle[0].origin, op.name) not in self._never_defined:
                    yield bundle, op
                    available |= op.reads
            for op in physical:
                available &= ~(op.reads if op.flags.is_killed else op.clobbers)
            for op in physical:
                available |= 0 if op.flags.is_dead else op.writes

    def _text(self, instr: MachineInstr, defined: set[str], undef: set[str]) -> str:
        """The instruction that gave a register its class may have gone, so the others give it."""
        changes = {}
        for position, operand in enumerate(instr.operands):
            if operand.is_virtual and operand.name in undef:
                unread = self._operands.reflagged(operand, is_undef=True, is_killed=False)
                changes[position] = self._declared(unread)
            elif operand.is_virtual and (operand.flags.is_def or operand.name not in defined):
                changes[position] = self._declared(operand)
        return text_of(instr.with_operands(changes))

    def _declared(self, operand: MachineOperand) -> MachineOperand:
        info = self._function.registers[operand.name]
        class_name = operand.class_name or (info.class_name if info.has_class else "")
        type_ = operand.type or (str(info.type) if info.type else "")
        return self._operands.register(
            operand.name, operand.subreg, operand.flags, class_name, operand.tied_to, type_
        )


def _place_for_new(code: list[str], block: CutBlock, reader: Bundle) -> int:
    """Where a new definition goes: just above its reader, but never between terminators."""
    above = block.bundles[: block.bundles.index(reader)]
    return len(code) - sum(bundle[0].is_terminator for bundle in above)


def _ends_flow(block: CutBlock) -> bool:
    """Whether the block ends in a barrier. If not, llc guesses that it falls through."""
    last = block.bundles[-1][-1].desc if block.bundles else None
    return bool(last and last.is_barrier)


def _units(operand: MachineOperand) -> LaneMask:
    return operand.lanes or 0


def _touched_units(instructions: Bundle) -> LaneMask:
    units = 0
    for instr in instructions:
        for operand in instr.operands:
            units |= 0 if operand.is_virtual else _units(operand)
    return units


def _virtual_reads(instr: MachineInstr) -> list[str]:
    return [op.name for op in instr.operands if op.is_virtual and reads_register(op)]


def _live_at_entry(blocks: Blocks) -> set[str]:
    """The virtual registers that may be read before any part of them is written."""
    live: dict[int, set[str]] = {block.number: set() for block in blocks}
    is_changed = True
    while is_changed:
        is_changed = False
        for block in reversed(blocks):
            now = set[str]().union(*(live[number] for number in block.successors))
            for instr in reversed(instructions_of([block])):
                now.difference_update(instr.results)
                now.update(_virtual_reads(instr))
            is_changed |= now != live[block.number]
            live[block.number] = now
    return live[blocks[0].number]


def _live_in_units(blocks: Blocks) -> dict[int, LaneMask]:
    """For each block, the register units that may be read before they are written."""
    live = dict.fromkeys((block.number for block in blocks), 0)
    is_changed = True
    while is_changed:
        is_changed = False
        for block in reversed(blocks):
            now = 0
            for number in block.successors:
                now |= live[number]
            for instr in reversed(instructions_of([block])):
                physical = [operand for operand in instr.operands if not operand.is_virtual]
                for operand in physical:
                    now &= ~operand.writes
                for operand in physical:
                    now |= operand.reads
            is_changed |= now != live[block.number]
            live[block.number] = now
    return live
