"""A function under rewriting: the folds so far, over the function as it was given.

A rule reads the draft and describes a `Fold`. Applying one keeps definitions and users current,
so that folds can follow each other without the function being analysed again.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from mir_analysis.folds.rules import fold_rules
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.ir.rewriter import Rewriter
from mir_analysis.target.tables import Target
from mir_analysis.uniformity.states import UniformityInfo


class Fold(NamedTuple):
    """`changes` has each new instruction by its number, or None to remove one.

    The registers in `extended` may live longer afterwards, so they lose their kill flags.
    """

    title: str
    changes: dict[int, MachineInstr | None]
    extended: Iterable[str] = ()


class Draft:
    """For a function with no error. `uniformity` gives None where there is no divergence."""

    def __init__(
        self,
        facts: FunctionFacts,
        function: MachineFunction,
        target: Target,
        uniformity: Callable[[], UniformityInfo | None],
    ) -> None:
        self.function, self.target, self.uniformity = function, target, uniformity
        self.rules = fold_rules(target)
        self.rewriter = Rewriter(function)
        self.operands = self.rewriter.operands
        self.is_ssa = facts.properties.is_ssa
        self.header = facts.function.header
        #: The numbers of the instructions that folds have replaced or removed.
        self.changed: set[int] = set()
        #: The registers that the body no longer mentions.
        self.removed: set[str] = set()
        self._users: dict[str, dict[int, None]] = {}
        self._unkilled: set[str] = set()
        self._extensible: dict[str, bool] = {}

    def instruction(self, number: int) -> MachineInstr | None:
        """None once it is removed."""
        return self.rewriter.current(self.function.instructions[number])

    def info(self, name: str) -> RegisterInfo:
        return self.function.registers[name]

    def definition(self, name: str) -> tuple[int, MachineInstr] | None:
        number = self.function.definition.get(name)
        instruction = None if number is None else self.instruction(number)
        return None if number is None or instruction is None else (number, instruction)

    def users(self, name: str) -> dict[int, None]:
        if name not in self._users:
            self._users[name] = dict.fromkeys(self.function.users.get(name, ()))
        return self._users[name]

    def reading(self, old: MachineOperand, name: str, subreg: str = "") -> MachineOperand:
        """An operand like this one that reads another register, perhaps not for the last time."""
        return self.operands.renamed(old, name, subreg, is_killed=False)

    def is_editable(self, number: int) -> bool:
        """Whether an instruction has its line to itself, and is in no bundle."""
        chunk, place, row = self.function.instructions[number].origin
        is_bundled = any(place in bundle for bundle in chunk.bundles)
        return not is_bundled and len(chunk.line(row).statements) == 1

    def allows(self, fold: Fold) -> bool:
        """False if the fold would take away something that the rest of the file counts on."""
        if not all(map(self.is_editable, fold.changes)):
            return False
        if not all(map(self._may_extend, fold.extended)):
            return False
        for number, new in fold.changes.items():
            old = self.instruction(number)
            if old is None or (new is None and not self._may_go(old)):
                return False
            if any(self._loses_declaration(op, new, fold) for op in old.operands if op.is_virtual):
                return False
        return True

    def apply(self, fold: Fold) -> list[int]:
        """Returns the instructions that it wrote, with those that only lost a kill flag."""
        written = list(fold.changes)
        for number, new in fold.changes.items():
            self._replace(number, new)
        for name in fold.extended:
            for user in list(self._killers(name)):
                if instruction := self.instruction(user):
                    self._replace(user, self._without_kills(instruction, name))
                    written.append(user)
            self._unkilled.add(name)
        return written

    def _may_extend(self, name: str) -> bool:
        """The answer lasts, as it rests on instructions that no fold can change."""
        if name not in self._extensible:
            self._extensible[name] = all(map(self.is_editable, self._killers(name)))
        return self._extensible[name]

    def _killers(self, name: str) -> Iterator[int]:
        for user in () if name in self._unkilled else self.users(name):
            instruction = self.instruction(user)
            operands = instruction.operands if instruction else ()
            if any(op.name == name and op.flags.is_killed for op in operands):
                yield user

    def _without_kills(self, instruction: MachineInstr, name: str) -> MachineInstr:
        operands = enumerate(instruction.operands)
        kills = [(i, op) for i, op in operands if op.name == name and op.flags.is_killed]
        changes = {i: self.operands.reflagged(op, is_killed=False) for i, op in kills}
        return instruction.with_operands(changes)

    def _replace(self, number: int, new: MachineInstr | None) -> None:
        given = self.function.instructions[number]
        old = self.rewriter.current(given) or given
        for name in old.inputs:
            self.users(name).pop(number, None)
        self.changed.add(number)
        if new is None:
            self.rewriter.erase(given)
            self.removed.update(old.results if self.is_ssa else ())
            return
        self.rewriter.replace(given, new)
        for name in new.inputs:
            self.users(name)[number] = None

    def _may_go(self, instruction: MachineInstr) -> bool:
        """Call sites are recorded by their position, and a mark may be referred to."""
        is_counted = any(self.header.field(key).items for key in ("callSites", "calledGlobals"))
        is_marked = any(not mark.token("DEBUG_LOCATION") for mark in instruction.marks)
        is_named = any(op.name in self._in_header for op in instruction.operands if op.flags.is_def)
        return not (is_counted or is_marked or is_named)

    @cached_property
    def _in_header(self) -> set[str]:
        live_ins = (live_in.virtual_reg.text for live_in in self.header.live_ins)
        return {*live_ins, *self.header.registers.preferred.values()}

    def _loses_declaration(
        self, operand: MachineOperand, new: MachineInstr | None, fold: Fold
    ) -> bool:
        """Whether this operand alone gave its register a class or type, and gives it no more."""
        needs_class = bool(operand.class_name) and operand.name not in self.header.registers
        if not (needs_class or operand.type):
            return False

        def declares(instruction: MachineInstr | None) -> bool:
            return any(
                op.name == operand.name
                and (op.class_name or not needs_class)
                and (op.type or not operand.type)
                for op in (instruction.operands if instruction else ())
            )

        if declares(new):
            return False
        definition = self.function.definition.get(operand.name)
        others = [*([] if definition is None else [definition]), *self.users(operand.name)]
        after = (fold.changes.get(n, self.instruction(n)) for n in others)
        is_mentioned = not self.is_ssa
        for instruction in after:
            if declares(instruction):
                return False
            if instruction and operand.name in instruction.results + instruction.inputs:
                is_mentioned = True
        return is_mentioned
