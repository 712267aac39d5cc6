"""Traces a register back through copies and PHIs, to what computed it and the variable it holds.

A *part* is the lanes of a virtual register that count as one register: on AMDGPU, 32 bits. The
parts of a tuple may have nothing to do with each other, so each is traced alone.

Guarded by tests/ide/test_source.py.
"""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.shape import shape_of
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import ALL_LANES, LaneMask, MachineOperand
from mir_analysis.queries import Query
from mir_analysis.syntax.debug_info import DebugInfo, SourceVariable
from mir_analysis.target.records import bits
from mir_analysis.unit import Unit

_MOST_WRITES = 64
_CONSTANTS = ("G_CONSTANT", "G_FCONSTANT", "G_IMPLICIT_DEF", "IMPLICIT_DEF")
# With any other operation, the variable is computed from the register and is not in it. clang
# gives each variable's address space as `DW_OP_constu, N, DW_OP_swap, DW_OP_xderef`.
_PLAIN_EXPRESSION = re.compile(
    r"!DIExpression\((?:[\s,]|DW_OP_LLVM_arg, 0|DW_OP_constu, \d+, DW_OP_swap, DW_OP_xderef"
    r"|DW_OP_stack_value|DW_OP_LLVM_fragment, \d+, \d+)*+\)"
)
_INSTR_REF = re.compile(r"dbg-instr-ref\((\d+), *(\d{1,9})\)")


class PartWrite(NamedTuple):
    """The instruction with this number writes this part of a register."""

    number: int
    name: str
    part: LaneMask


class TracedValue(NamedTuple):
    """`writes` go from the register's own back to the one that computed the value, if any did."""

    writes: tuple[PartWrite, ...]
    variable: SourceVariable | None
    is_constant: bool


class ValueTracer:
    def __init__(self, unit: Unit) -> None:
        self._function = unit.machine
        self._liveness = unit.liveness
        self._cycles = shape_of(unit.function).cycles
        self.debug_info = DebugInfo(unit.context.module)
        self._on_entry: dict[tuple[str, LaneMask, int], list[PartWrite]] = {}
        self._traced: dict[tuple[PartWrite, ...], TracedValue] = {}
        #: For each virtual register, the numbers of the instructions that write it, in order.
        self.writers: dict[str, list[int]] = defaultdict(list)
        for number, instr in enumerate(self._function.instructions):
            if instr.opcode != "BUNDLE":
                for name in instr.results:
                    self.writers[name].append(number)

    def parts(self, name: str, lanes: LaneMask = ALL_LANES) -> list[LaneMask]:
        """The register's parts that have any of these lanes, lowest first."""
        scale, parts = self._liveness.scale(name), []
        for top in sorted(bit for tops in scale.tops.values() for bit in bits(tops)):
            bottom = (~scale.rest & (1 << top) - 1).bit_length()
            parts.append((2 << top) - (1 << bottom))
        return [part for part in parts if part & lanes]

    def trace(self, name: str, part: LaneMask, block: int, end: int) -> TracedValue:
        """The value that a part has in a block, just above the instruction numbered `end`.

        Of several that may reach there, this takes the one from the deepest loop: a sum belongs
        to the line that adds to it, and not to the line that sets it to zero.
        """
        writes = tuple(self._reaching(name, part, block, end))
        if writes not in self._traced:
            checkpoint()
            self._traced[writes] = self._followed(writes)
        return self._traced[writes]

    def _followed(self, writes: tuple[PartWrite, ...]) -> TracedValue:
        pending = deque[tuple[PartWrite, ...]]((write,) for write in writes)
        seen = set(writes)
        paths = []
        while pending:
            path = pending.popleft()
            sources = list(self._copied_from(path[-1])) if len(seen) < _MOST_WRITES else []
            if not sources:
                paths.append(path)
            for source in sources:
                if source not in seen:
                    seen.add(source)
                    pending.append((*path, source))
        best = max(paths, key=lambda path: self._rank(path[-1]), default=())
        variable = next(filter(None, map(self._variable, best)), None)
        return TracedValue(best, variable, bool(best) and self._is_constant(best[-1]))

    def _rank(self, write: PartWrite) -> tuple[bool, int, int]:
        depth = self._cycles.depth(self._function.block_of[write.number])
        return not self._is_constant(write), depth, write.number

    def _is_constant(self, write: PartWrite) -> bool:
        instr = self._function.instructions[write.number]
        if instr.opcode in _CONSTANTS:
            return True
        desc = instr.desc
        if desc is None or instr.inputs or desc.may_load or not desc.is_rematerializable:
            return False
        return not any(operand.reads for operand in instr.explicit_operands)

    def _reaching(self, name: str, part: LaneMask, block: int, end: int) -> list[PartWrite]:
        """Unlike `reaching_definitions`, this visits only the instructions that write `name`."""
        writers = self.writers.get(name, [])
        if len(writers) <= 1:
            return [PartWrite(number, name, part) for number in writers]
        if write := self._last_write(name, part, block, end):
            return [write]
        if (name, part, block) not in self._on_entry:
            self._on_entry[name, part, block] = list(self._entering(name, part, block))
        return self._on_entry[name, part, block]

    def _entering(self, name: str, part: LaneMask, block: int) -> Iterator[PartWrite]:
        function = self._function
        pending, seen = list(function.blocks[block].predecessors), set()
        while pending:
            index = pending.pop()
            if index in seen:
                continue
            seen.add(index)
            if write := self._last_write(name, part, index, function.in_block[index].stop):
                yield write
            else:
                pending += function.blocks[index].predecessors

    def _last_write(self, name: str, part: LaneMask, block: int, end: int) -> PartWrite | None:
        writers, start = self.writers[name], self._function.in_block[block].start
        for number in reversed(writers[bisect_left(writers, start) : bisect_left(writers, end)]):
            operands = self._function.instructions[number].operands
            if any(operand.name == name and operand.writes & part for operand in operands):
                return PartWrite(number, name, part)
        return None

    def _copied_from(self, write: PartWrite) -> Iterator[PartWrite]:
        function = self._function
        instr, block = function.instructions[write.number], function.block_of[write.number]
        if instr.is_phi:
            for value, label in zip(instr.operands[1::2], instr.operands[2::2], strict=False):
                index = function.source.block_numbered.get(label.value or 0)
                if index is not None:
                    end = function.in_block[index].stop
                    yield from self._read(write, ALL_LANES, value, index, end)
            return
        for lanes, source in _copied_lanes(instr):
            if lanes & write.part:
                yield from self._read(write, lanes, source, block, write.number)
                return

    def _read(
        self, write: PartWrite, lanes: LaneMask, source: MachineOperand, block: int, end: int
    ) -> list[PartWrite]:
        """The writes of the part of `source` that a copy to `lanes` puts in the written part."""
        if not source.is_virtual or not source.reads:
            return []
        pairs = zip(
            self.parts(write.name, lanes), self.parts(source.name, source.reads), strict=False
        )
        part = dict(pairs).get(write.part)
        return self._reaching(source.name, part, block, end) if part else []

    def _variable(self, write: PartWrite) -> SourceVariable | None:
        """The variable of the first debug instruction, from the write down, to name the value."""
        function = self._function
        users = function.users.get(write.name, [])
        below = bisect_left(users, write.number)
        for number in users[below:] + users[:below]:
            instr = function.instructions[number]
            if not instr.is_debug or not (variable := self._described(instr)):
                continue
            operand = next(each for each in instr.operands if each.name == write.name)
            if operand.flags.is_undef or not (operand.lanes or 0) & write.part:
                continue
            if write in self._reaching(write.name, write.part, function.block_of[number], number):
                return variable
        return self._referred_to.get((write.number, write.name)) or self._argument(write)

    def _argument(self, write: PartWrite) -> SourceVariable | None:
        """An argument is named in the physical register that it comes in, and then copied."""
        function = self._function
        copy = function.instructions[write.number]
        if copy.opcode != "COPY" or copy.inputs or function.block_of[write.number] != 0:
            return None
        for instr in function.instructions:
            if not instr.is_debug and (instr.opcode != "COPY" or not instr.results):
                break
            variable = self._described(instr)
            if variable and instr.operands[0].name == copy.operands[-1].name:
                return variable
        return None

    def _described(self, instr: MachineInstr) -> SourceVariable | None:
        """The variable whose value is the debug instruction's one operand."""
        texts = [operand.text.removeprefix("debug-use ") for operand in instr.operands]
        match instr.opcode, texts:
            case ("DBG_VALUE", [_, "$noreg" | "_", variable, expression]) | (
                "DBG_VALUE_LIST" | "DBG_INSTR_REF",
                [variable, expression, _],
            ) if _PLAIN_EXPRESSION.fullmatch(expression):
                return self.debug_info.variable(variable)
        return None

    @cached_property
    def _referred_to(self) -> dict[tuple[int, str], SourceVariable]:
        """The variables of `DBG_INSTR_REF`, by the number of the writer and the register."""
        instructions = self._function.instructions
        wanted: dict[str, list[tuple[int, SourceVariable]]] = defaultdict(list)
        for instr in instructions:
            variable = self._described(instr) if instr.opcode == "DBG_INSTR_REF" else None
            if variable and (reference := _INSTR_REF.fullmatch(instr.operands[-1].text)):
                wanted[reference[1]].append((int(reference[2]), variable))
        found: dict[tuple[int, str], SourceVariable] = {}
        for number, instr in enumerate(instructions if wanted else ()):
            for position, variable in wanted.get(mark_of(instr, "debug-instr-number"), ()):
                if position < len(instr.operands):
                    found.setdefault((number, instr.operands[position].name), variable)
        return found


tracer_of = Query(ValueTracer)


def mark_of(instr: MachineInstr, keyword: str) -> str:
    """What follows a keyword such as `debug-location`, or "" if the instruction lacks it."""
    texts = (mark.text for mark in instr.marks if mark.text.startswith(keyword))
    return next(texts, "").removeprefix(keyword).strip()


def _copied_lanes(instr: MachineInstr) -> list[tuple[LaneMask, MachineOperand]]:
    """Lanes of the result, each with the operand that they are a copy of. The first counts."""

    def lanes(index: MachineOperand) -> LaneMask:
        return index.subreg_index.lane_mask if index.subreg_index else 0

    match instr.opcode, instr.explicit_operands:
        case "COPY", [result, source]:
            return [(result.writes, source)]
        case "INSERT_SUBREG", [_, whole, inserted, index] if lanes(index):
            return [(lanes(index), inserted), (ALL_LANES, whole)]
        case "REG_SEQUENCE", [_, *inputs]:
            return list(zip(map(lanes, inputs[1::2]), inputs[::2], strict=False))
    return []
