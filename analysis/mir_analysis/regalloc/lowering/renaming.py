"""Gives each group of coalesced registers one name. Only the operands that must change do."""

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand, with_flags
from mir_analysis.ir.rewriter import Rewriter
from mir_analysis.regalloc.lowering.coalescer import Coalescer, Group, indices_by_extent
from mir_analysis.regalloc.lowering.copies import class_of, extent
from mir_analysis.target.tables import Target


class Renamer:
    """`given` has the virtual registers of the function before lowering."""

    def __init__(
        self, function: MachineFunction, target: Target, coalescer: Coalescer, given: list[str]
    ) -> None:
        self._function, self._coalescer = function, coalescer
        self._given = dict.fromkeys(given)
        self._rewriter = Rewriter(function)
        self._indices = indices_by_extent(target)
        self._groups = {
            name: coalescer.groups.get(name)
            or Group(class_of(function.registers, name), [], {name: 0})
            for name in dict.fromkeys([*given, *coalescer.groups, *function.users])
        }
        self._names = {group: self._name(group) for group in dict.fromkeys(self._groups.values())}
        self._mentioned = {
            self._groups[name]
            for instr in function.instructions
            if not instr.is_debug and instr not in coalescer.needless
            for name in instr.results + instr.inputs
        }

    def renamed(self) -> MachineFunction:
        rewriter = self._rewriter
        for group, name in self._names.items():
            rewriter.set_class(name, group.register_class.name)
        for instr in self._function.instructions:
            checkpoint()
            if instr in self._coalescer.needless:
                rewriter.erase(instr)
            elif changes := {
                position: new
                for position, old in enumerate(instr.operands)
                if old.is_virtual and (new := self._operand(instr, position)) is not old
            }:
                rewriter.replace(instr, instr.with_operands(changes))
        return rewriter.finish()

    def merged(self) -> dict[str, tuple[str, str]]:
        return {
            name: self._register(self._rewriter.operands.register(name))
            for name in self._given
            if self._groups[name] in self._mentioned and self._names[self._groups[name]] != name
        }

    def _name(self, group: Group) -> str:
        """The header may declare an old name, so it stays only with its class."""
        written = self._function.source.registers
        names = [n for n in group.members if written[n].register_class is group.register_class]
        if names := [name for name in names if name in self._given]:
            return min(names, key=lambda name: (len(name), name))
        new = next((name for name in group.members if name not in self._given), None)
        return new or self._rewriter.new_register(group.register_class.name)

    def _register(self, operand: MachineOperand) -> tuple[str, str]:
        group = self._groups[operand.name]
        if len(group.members) == 1:
            return self._names[group], operand.subreg
        offset, size = extent(self._function.registers, operand)
        if size == group.register_class.size_bits:
            return self._names[group], ""
        return self._names[group], self._indices[group.members[operand.name] + offset, size].name

    def _operand(self, instr: MachineInstr, position: int) -> MachineOperand:
        old, make = instr.operands[position], self._rewriter.operands
        group, flags = self._groups[old.name], old.flags
        if group not in self._mentioned:
            return make.register("$noreg")
        name, subreg = self._register(old)
        class_name, is_undef = group.register_class.name, flags.is_undef
        if flags.is_def and group.ranges:
            is_undef = bool(subreg) and not self._coalescer.keeps_other_cells(instr, position)
        is_same = (name, subreg, is_undef) == (old.name, old.subreg, flags.is_undef)
        is_stale = len(group.members) > 1 and (flags.is_killed or flags.is_dead)
        needs_class = is_undef and not flags.is_def and self._lacks_class(name)
        is_declared = old.class_name == class_name if old.class_name else not needs_class
        # A type says nothing once there is a class, and would have to agree across new copies.
        if is_same and is_declared and not is_stale and not old.type:
            return old
        has_class = flags.is_def or is_undef or old.class_name
        flags = with_flags(flags, is_killed=False, is_dead=False, is_undef=is_undef)
        return make.register(name, subreg, flags, class_name if has_class else "", old.tied_to)

    def _lacks_class(self, name: str) -> bool:
        """Whether the class may have been written only on a definition that is gone."""
        return (
            name in self._coalescer.groups and name not in self._function.context.header.registers
        )
