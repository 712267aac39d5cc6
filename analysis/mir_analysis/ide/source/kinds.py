"""What a value is for, as far as the instructions alone can tell.

Guarded by tests/ide/test_source.py.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from mir_analysis.flow.cycles import Cycle, Cycles
from mir_analysis.flow.shape import shape_of
from mir_analysis.ide.source.values import TracedValue
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.queries import Query
from mir_analysis.target.backend import backend_of
from mir_analysis.unit import Unit

#: To tell whether a value is an address, the uses of this many values derived from it are read.
_MOST_DERIVED = 48


class ValueKind(StrEnum):
    CONSTANT = "constants"
    PASSING = "passing through the loop"
    ADDRESS = "addresses"
    INVARIANT = "loop invariants"
    LOAD = "loads in flight"
    ACCUMULATOR = "accumulators"
    ARGUMENT = "arguments"
    OTHER = "other values"
    PHYSICAL = "physical registers"


class _LoopRegisters(NamedTuple):
    """The `recurrent` registers are computed from their own values of the trip before."""

    mentioned: set[str]
    written: set[str]
    recurrent: set[str]


class ValueKinds:
    def __init__(self, unit: Unit) -> None:
        self._function = unit.machine
        self._liveness = unit.liveness
        self._backend = backend_of(unit.context.target)
        self._cycles = shape_of(unit.function).cycles
        self._loops: dict[Cycle, _LoopRegisters] = {}
        self._addresses: dict[str, bool] = {}

    def of(self, name: str, value: TracedValue, block: int) -> ValueKind:
        """The kind of the value that a register has somewhere in this block."""
        loops = [self._loop(cycle) for cycle in self._cycles.around(block)]
        origin = self._function.instructions[value.writes[-1].number] if value.writes else None
        if value.is_constant:
            return ValueKind.CONSTANT
        if loops and name not in loops[0].mentioned:
            return ValueKind.PASSING
        if self._is_address(name):
            return ValueKind.ADDRESS
        if loops and not any(write.name in loops[0].written for write in value.writes):
            return ValueKind.INVARIANT
        if origin is None:
            return ValueKind.OTHER
        if origin.desc and origin.desc.may_load:
            return ValueKind.LOAD
        if self._backend.is_matrix_product(origin.opcode) or self._is_recurrent(value):
            return ValueKind.ACCUMULATOR
        is_copy_of_live_in = origin.opcode == "COPY" and not origin.inputs
        if is_copy_of_live_in and self._is_live_in(origin.operands[-1].name):
            return ValueKind.ARGUMENT
        return ValueKind.OTHER

    def _is_live_in(self, physical: str) -> bool:
        return any(each.name == physical for each in self._function.blocks[0].live_ins)

    def _is_recurrent(self, value: TracedValue) -> bool:
        number, name, _ = value.writes[-1]
        cycles = self._cycles.around(self._function.block_of[number])
        return any(name in self._loop(cycle).recurrent for cycle in cycles)

    def _is_address(self, name: str) -> bool:
        if name not in self._addresses:
            self._addresses[name] = set(self._uses_in_memory(name)) == {"address"}
        return self._addresses[name]

    def _uses_in_memory(self, name: str) -> Iterator[str]:
        """How loads and stores use the register, and the values that are computed from it."""
        derived = [name]
        for each in derived:
            for number in self._function.users.get(each, [])[:_MOST_DERIVED]:
                instr = self._function.instructions[number]
                if instr.desc and (instr.desc.may_load or instr.desc.may_store):
                    yield "address" if self._takes_as_address(instr, each) else "data"
                elif len(derived) < _MOST_DERIVED:
                    derived += [result for result in instr.results if result not in derived]

    def _takes_as_address(self, instr: MachineInstr, name: str) -> bool:
        if instr.opcode in ("G_LOAD", "G_STORE"):
            return any(operand.name == name for operand in instr.operands[1:])
        operands = map(instr.named, self._backend.address_operands())
        return any(operand and operand.name == name for operand in operands)

    def _loop(self, cycle: Cycle) -> _LoopRegisters:
        if cycle not in self._loops:
            blocks = self._function.blocks
            body = [
                i for block in cycle.blocks for i in blocks[block].instructions if not i.is_debug
            ]
            written = {name for instr in body for name in instr.results}
            header = blocks[cycle.header]
            carried = written & self._liveness.block_in(header.source).keys()
            carried.update(name for i in header.instructions if i.is_phi for name in i.results)
            mentioned = written.union(*(instr.inputs for instr in body))
            self._loops[cycle] = _LoopRegisters(mentioned, written, _recurrent(body, carried))
        return self._loops[cycle]


kinds_of = Query(ValueKinds)


def _recurrent(body: list[MachineInstr], carried: set[str]) -> set[str]:
    """The registers on a cycle of dependences through one that a trip hands to the next."""
    names = ["", *dict.fromkeys(name for instr in body for name in instr.results)]
    node_of = {name: node for node, name in enumerate(names)}
    successors: list[list[int]] = [[] for _ in names]
    successors[0] = sorted(node_of[name] for name in carried)
    for instr in body:
        for name in node_of.keys() & instr.inputs:
            successors[node_of[name]] += [node_of[result] for result in instr.results]
    outermost = (cycle for cycle in Cycles(successors).all if cycle.parent is None)
    members = ({names[node] for node in cycle.blocks} for cycle in outermost)
    return set[str]().union(*(each for each in members if each & carried))
