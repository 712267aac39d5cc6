"""A function under rewriting: the new text of its changed lines, over the function as it is.

A rule reads the draft and describes a `Fold`. Applying one keeps definitions and users current,
so that folds can follow each other without the function being analysed again.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from mir_analysis.ir.def_use import DefUse
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.nodes import Instruction, Operand
from mir_analysis.syntax.rewording import without_kills
from mir_analysis.target.tables import Target
from mir_analysis.uniformity.states import UniformityInfo


class Fold(NamedTuple):
    """`lines` has the new text of each node that changes, or None to remove it.

    The registers in `extended` may live longer afterwards, so they lose their kill flags.
    """

    title: str
    lines: dict[int, str | None]
    extended: Iterable[str] = ()


class Draft:
    """For a function with no error. `uniformity` gives None where there is no divergence."""

    def __init__(
        self,
        facts: FunctionFacts,
        code: DefUse,
        target: Target,
        uniformity: Callable[[], UniformityInfo | None],
    ) -> None:
        self.code, self.target, self.uniformity = code, target, uniformity
        self.is_ssa = facts.properties.is_ssa
        self.header = facts.function.header
        self.lines: dict[int, str | None] = {}
        #: The registers that the body no longer mentions.
        self.removed: set[str] = set()
        self._instructions: dict[int, Instruction | None] = {}
        self._users: dict[str, dict[int, None]] = {}
        self._unkilled: set[str] = set()
        self._extensible: dict[str, bool] = {}

    def instruction(self, number: int) -> Instruction | None:
        """None once it is removed."""
        if number not in self._instructions:
            self._instructions[number] = self.code.nodes[number].instruction
        return self._instructions[number]

    def info(self, name: str) -> RegisterInfo:
        return self.code.function.registers[name]

    def definition(self, name: str) -> tuple[int, Instruction] | None:
        number = self.code.definition.get(name)
        instruction = None if number is None else self.instruction(number)
        return None if number is None or instruction is None else (number, instruction)

    def users(self, name: str) -> dict[int, None]:
        if name not in self._users:
            self._users[name] = dict.fromkeys(self.code.users.get(name, ()))
        return self._users[name]

    def is_editable(self, number: int) -> bool:
        """Whether an instruction has its line to itself, and is in no bundle."""
        node = self.code.nodes[number]
        is_bundled = any(node.place in bundle for bundle in node.chunk.bundles)
        return not is_bundled and len(node.chunk.line(node.row).statements) == 1

    def allows(self, fold: Fold) -> bool:
        """False if the fold would take away something that the rest of the file counts on."""
        if not all(map(self.is_editable, fold.lines)):
            return False
        if not all(map(self._may_extend, fold.extended)):
            return False
        for number, line in fold.lines.items():
            old, new = self.instruction(number), _parsed(line)
            if old is None or (new is None and not self._may_go(old)):
                return False
            if any(self._loses_declaration(op, new, fold) for op in old.operands if op.is_virtual):
                return False
        return True

    def apply(self, fold: Fold) -> list[int]:
        """Returns the nodes that it wrote, with those that only lost a kill flag."""
        written = list(fold.lines)
        for number, line in fold.lines.items():
            self._replace(number, line)
        for name in fold.extended:
            for user in list(self._killers(name)):
                if instruction := self.instruction(user):
                    self._replace(user, without_kills(instruction, name))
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

    def _replace(self, number: int, line: str | None) -> None:
        old, new = self.instruction(number), _parsed(line)
        for operand in old.operands if old else ():
            if operand.is_virtual and not operand.flags.is_def:
                self.users(operand.name).pop(number, None)
            elif operand.is_virtual and new is None and self.is_ssa:
                self.removed.add(operand.name)
        for operand in new.operands if new else ():
            if operand.is_virtual and not operand.flags.is_def:
                self.users(operand.name)[number] = None
        self.lines[number], self._instructions[number] = line, new

    def _may_go(self, instruction: Instruction) -> bool:
        """Call sites are recorded by their position, and a mark may be referred to."""
        is_counted = any(self.header.field(key).items for key in ("callSites", "calledGlobals"))
        is_marked = any(not mark.token("DEBUG_LOCATION") for mark in instruction.marks)
        is_named = any(op.name in self._in_header for op in instruction.operands if op.flags.is_def)
        return not (is_counted or is_marked or is_named)

    @cached_property
    def _in_header(self) -> set[str]:
        live_ins = (live_in.virtual_reg.text for live_in in self.header.live_ins)
        return {*live_ins, *self.header.registers.preferred.values()}

    def _loses_declaration(self, operand: Operand, new: Instruction | None, fold: Fold) -> bool:
        """Whether this operand alone gave its register a class or type, and gives it no more."""
        needs_class = bool(operand.class_name) and operand.name not in self.header.registers
        if not (needs_class or operand.type):
            return False

        def declares(instruction: Instruction | None) -> bool:
            return any(
                op.name == operand.name
                and (op.class_name or not needs_class)
                and (op.type or not operand.type)
                for op in (instruction.operands if instruction else ())
            )

        if declares(new):
            return False
        definition = self.code.definition.get(operand.name)
        others = [*([] if definition is None else [definition]), *self.users(operand.name)]
        after = (_parsed(fold.lines[n]) if n in fold.lines else self.instruction(n) for n in others)
        is_mentioned = not self.is_ssa
        for instruction in after:
            if declares(instruction):
                return False
            is_mentioned |= (
                any(op.name == operand.name for op in instruction.operands)
                if instruction
                else False
            )
        return is_mentioned


def _parsed(line: str | None) -> Instruction | None:
    statements = parse_line(line).statements if line else ()
    return next((node for node in statements if type(node) is Instruction), None)
