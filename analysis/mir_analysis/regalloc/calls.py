"""Finds the calls across which more values are live than callee-saved registers can hold.

Guarded by tests/regalloc/test_cpu_budgets.py.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness, Local
from mir_analysis.flow.whole_registers import WholeRegisterModel
from mir_analysis.regalloc.pools import CallExcess, Measure
from mir_analysis.regalloc.rematerialization import live_out, rematerializable
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Kind, Operand
from mir_analysis.target.caches import RECENT_TARGETS
from mir_analysis.target.records import RegisterClass
from mir_analysis.target.tables import Target


class _Clobbers(NamedTuple):
    """`preserved_ids` is a call's register mask. `written_units` may have a link register of it."""

    preserved_ids: int
    written_units: int


def call_excesses(
    liveness: Liveness, index: int, model: WholeRegisterModel, reserved_units: int
) -> Iterator[CallExcess]:
    """Those of the chunk with this index, from its top."""
    function = liveness.function
    chunk, local = function.chunks[index], liveness.locals[index]
    calls = _calls(chunk, function.target) if function.target else {}
    if not calls or not local.steps:
        return
    constants, room_for = rematerializable(liveness), _cached_room(model)

    @cache
    def excesses(names: frozenset[str], call: _Clobbers) -> list[CallExcess]:
        """Most calls in a row have the same answer, so the caller fills in the row."""
        by_file: dict[str, dict[str, int]] = {}
        for name in sorted(names - constants, key=lambda name: (len(name), name)):
            if register_class := function.registers[name].register_class:
                file, room = room_for(register_class, call, reserved_units)
                if file:
                    by_file.setdefault(file, {})[name] = room
        found = (
            _excess(liveness, Measure(model.counters, (file,)), rooms)
            for file, rooms in by_file.items()
        )
        return [excess for excess in found if excess]

    for row, names in _live_across(chunk, local, frozenset(live_out(liveness, index)), calls):
        for excess in excesses(names, calls[row]):
            yield excess._replace(row=row)


def _excess(liveness: Liveness, measure: Measure, rooms: dict[str, int]) -> CallExcess | None:
    """`rooms` has, for each value, how many registers of its width the call preserves.

    A call may preserve only the low half of a register, and then has no room for wider values.
    """

    def count(names: list[str]) -> int:
        return measure(liveness.weigh({name: liveness.scale(name).lanes for name in names}))

    most = max(rooms.values())
    if count(list(rooms)) > most:
        return CallExcess(0, measure, count(list(rooms)), most, list(rooms))
    if too_wide := [name for name, room in rooms.items() if room == 0]:
        return CallExcess(0, measure, count(too_wide), 0, too_wide)
    return None


@lru_cache(maxsize=RECENT_TARGETS)
def _cached_room(model: WholeRegisterModel) -> Callable[..., tuple[str | None, int]]:
    return lru_cache(partial(_room, model))


def _room(
    model: WholeRegisterModel, register_class: RegisterClass, call: _Clobbers, reserved_units: int
) -> tuple[str | None, int]:
    """The class's file, and how many registers of that file keep such a value across the call."""
    file = model.file_of(register_class)
    if file is None:
        return None, 0
    lost = call.written_units | reserved_units
    kept = 0
    # The allocator can split a value into a register outside a narrow class, such as `tcgpr64`.
    for register in model.target.largest_legal_superclass(register_class).members:
        if call.preserved_ids >> register.id & 1 and not register.units & lost:
            kept |= register.units
    return file, sum(1 for register in model.allocatable[file] if register.units & kept)


@per_chunk
def _live_across(
    _chunk: Chunk, local: Local, at_end: frozenset[str], calls: dict[int, _Clobbers]
) -> list[tuple[int, frozenset[str]]]:
    """Each call's row, and the virtual registers that keep their values across it."""
    live = set(at_end)
    found = []
    for (row, names, effect), before, _ in local.walk():
        if row in calls:
            results = {names[write[0]] for write in effect.writes}
            found.append((row, frozenset(live - results - {PHYSICAL})))
        live.difference_update(before)
        live.update(name for name, lanes in before.items() if lanes)
    return found[::-1]


@per_chunk
def _calls(chunk: Chunk, target: Target) -> dict[int, _Clobbers]:
    """By row. A call in a bundle has the row of the bundle's head."""
    found = {}
    for group in chunk.grouped(chunk.sketches):
        for _, _, sample in group:
            operands = sample.instruction.operands
            mask = next((each for each in operands if each.kind is Kind.REGISTER_MASK), None)
            if mask is None or (preserved := _preserved_ids(mask, target)) is None:
                continue
            written = 0
            for operand in operands:
                if operand.flags.is_def and not operand.is_virtual:
                    register = target.register(operand.name[1:])
                    written |= register.units if register else 0
            found[group[0][0]] = _Clobbers(preserved, written)
    return found


def _preserved_ids(mask: Operand, target: Target) -> int | None:
    """None for a mask that the tables do not have."""
    if named := target.register_mask(mask.name):
        return named.preserved.ids
    if not mask.token("CUSTOM_MASK"):
        return None
    registers = {target.register(name[1:]) for name in mask.words("PHYSICAL")}
    return sum(1 << register.id for register in registers if register)
