"""What each pair of instructions asks of the state, and does to it.

A computation that is cloned somewhere is treated as one more variable, with names and cells of its
own, that gets a new value whenever one of its inputs does. The original instruction and its clones
are then copies from it.

A bundle's members run one after another, as they do on the machine.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mir_analysis.backends.amdgcn.allocation.checker.pairing import (
    Mismatch,
    Pair,
    is_register,
    spelling,
)
from mir_analysis.backends.amdgcn.allocation.checker.state import (
    Cell,
    State,
    StateChange,
    ValueName,
)
from mir_analysis.backends.amdgcn.allocation.checker.symbols import (
    Symbols,
    is_spill,
    label,
    results,
)
from mir_analysis.ir.opcodes import DEBUG
from mir_analysis.syntax.nodes import Instruction, Kind, Operand


class _Computation(NamedTuple):
    """`inputs` has the names that each operand reads, by its position."""

    inputs: dict[int, list[ValueName]]
    names: list[ValueName]
    cells: list[Cell]


class PairEffects:
    def __init__(self, symbols: Symbols, pairs: Sequence[Pair]) -> None:
        self._symbols = symbols
        self._cloned = {_form(pair.new) for pair in pairs if pair.new and not pair.old}
        self._opcodes = {pair.new.opcode for pair in pairs if pair.new and not pair.old}
        self._computations = defaultdict[Hashable, dict[Hashable, _Computation]](dict)
        self._readers = defaultdict[ValueName, list[_Computation]](list)
        fixed: set[Cell] = set()
        for old in (pair.old for pair in pairs if pair.old):
            self._computation(old)
            for operand in old.operands:
                if is_register(operand) and not operand.is_virtual:
                    fixed.update(symbols.cells(operand))
        self._fixed = sorted(fixed)

    def entry(self) -> State:
        state = State()
        state.define(list(map(ValueName, self._fixed)), self._fixed)
        for alike in self._computations.values():
            for computation in alike.values():
                state.define(computation.names, computation.cells)
        return state

    def steps(self, pair: Pair) -> Iterator[StateChange]:
        old, new = pair.old, pair.new
        if old and new:
            yield from self._reads(pair, old, new)
        if old and not (old.opcode == "BUNDLE" and pair.is_bundled):
            yield from self._calls(old)
            yield from self._writes(old, new)
        elif new and not old:
            yield from self._inserted(pair, new)
        if new and not pair.is_bundled:
            for position, now in enumerate(new.operands):
                if now.flags.is_dead and not (old and old.operands[position].flags.is_dead):
                    yield partial(State.clobber, cells=self._symbols.cells(now))

    def _reads(self, pair: Pair, old: Instruction, new: Instruction) -> Iterator[StateChange]:
        symbols = self._symbols
        self._check_early_clobbers(pair, old, new)
        for was, now in zip(old.operands, new.operands, strict=True):
            if not is_register(now) or was.flags.is_def or was.flags.is_undef:
                continue
            lanes = list(zip(symbols.cells(now), symbols.names(was), strict=False))
            if old.opcode in DEBUG:
                if was.is_virtual:
                    yield partial(_shows, pair, was, lanes)
                continue
            yield partial(_read, pair, was, now, lanes)
            if now.flags.is_undef:
                yield partial(_unwritten, pair, f"has `undef` on {label(was)}, which is set", lanes)

    def _check_early_clobbers(self, pair: Pair, old: Instruction, new: Instruction) -> None:
        """A result must be clear of each untied input, whether or not that holds a value."""
        symbols = self._symbols
        for result, cells in self._early_clobbers(old, new):
            for position, (was, now) in enumerate(zip(old.operands, new.operands, strict=True)):
                if not is_register(now) or was.flags.is_def or position in symbols.ties(old):
                    continue
                # An input that is the result's own register cannot be kept apart from it.
                is_free = (was.is_virtual or result.is_virtual) and was.name != result.name
                if is_free and not set(cells).isdisjoint(symbols.cells(now)):
                    words = f"has its early-clobber result {label(result)} over {label(was)}"
                    raise Mismatch(pair.says(words))

    def _early_clobbers(
        self, old: Instruction, new: Instruction
    ) -> list[tuple[Operand, list[Cell]]]:
        expected = self._symbols.opcode(old).operands
        return [
            (was, self._symbols.cells(new.operands[position]))
            for position, was in enumerate(old.operands)
            if was.flags.is_def and is_register(was)
            if was.flags.is_early_clobber
            or (position < len(expected) and expected[position].early_clobber)
        ]

    def _calls(self, old: Instruction) -> Iterator[StateChange]:
        for mask in (op for op in old.operands if op.kind is Kind.REGISTER_MASK):
            # No mask lists $mode, but a callee must leave it as it was.
            mode = self._symbols.target.register("mode")
            units = self._symbols.clobbered_units(mask) & ~(mode.units if mode else 0)
            cells = [cell for cell in self._fixed if units >> cell & 1]
            names = list(map(ValueName, cells))
            yield partial(State.clobber_units, units=units)
            yield partial(State.define, names=names, cells=cells)
            yield from self._recomputed(names)

    def _writes(self, old: Instruction, new: Instruction | None) -> Iterator[StateChange]:
        symbols = self._symbols
        written = [
            (was, symbols.names(was), symbols.cells(new.operands[position]) if new else [])
            for position, was in enumerate(old.operands)
            if was.flags.is_def and is_register(was)
        ]
        changed = {name for _, names, _ in written for name in names}
        discarded = {
            name
            for was, _, _ in written
            if was.subreg and was.flags.is_undef
            for name in symbols.names(was, whole=True)
        } - changed
        for index, (_, names, cells) in enumerate(written):
            if old.opcode == "IMPLICIT_DEF" or (symbols.is_copy(old) and _is_of_undef(old)):
                yield partial(State.clobber, cells=cells)
                yield partial(State.undefine, names=names)
            elif symbols.is_copy(old):
                if new:
                    yield _move(cells, symbols.cells(new.operands[1]))
                yield partial(State.equate, names=names, sources=symbols.names(old.operands[1]))
            elif index == 0 and (computation := self._computation(old)):
                yield _move(cells, computation.cells)
                yield partial(State.equate, names=names, sources=computation.names)
            else:
                yield partial(State.define, names=names, cells=cells)
        if discarded:
            yield partial(State.undefine, names=discarded)
        yield from self._recomputed(changed | discarded)

    def _recomputed(self, changed: Iterable[ValueName]) -> Iterator[StateChange]:
        stale = {id(each): each for name in changed for each in self._readers.get(name, ())}
        for computation in stale.values():
            yield partial(State.define, names=computation.names, cells=computation.cells)

    def _inserted(self, pair: Pair, new: Instruction) -> Iterator[StateChange]:
        symbols = self._symbols
        written = [symbols.cells(op) for op in results(new)]
        if symbols.is_copy(new):
            yield _move(written[0], [] if _is_of_undef(new) else symbols.cells(new.operands[1]))
        elif is_spill(new):
            data = new.operands[0]
            slot = symbols.cells_of(new.operands[1].value, symbols.slot_range(new))
            if written:
                yield _move(written[0], slot)
            else:
                yield _move(slot, [] if data.flags.is_undef else symbols.cells(data))
        elif new.opcode == "IMPLICIT_DEF":
            yield from (partial(State.clobber, cells=cells) for cells in written)
        elif alike := self._computations.get(_form(new)):
            read = {i: symbols.cells(op) for i, op in _inputs(new)}
            yield partial(_clone, pair, list(alike.values()), read, written[0])
            yield from (partial(State.clobber, cells=cells) for cells in written[1:])
        else:
            words = "is not a copy, a save, a restore or a clone of a pure instruction"
            raise Mismatch(pair.says(words))

    def _computation(self, old: Instruction) -> _Computation | None:
        """None unless the instruction is pure and something like it was inserted."""
        symbols = self._symbols
        if old.opcode not in self._opcodes or not symbols.is_pure(old):
            return None
        if (form := _form(old)) not in self._cloned:
            return None
        inputs = {i: [] if op.flags.is_undef else symbols.names(op) for i, op in _inputs(old)}
        key = form, tuple(map(tuple, inputs.values()))
        if key not in self._computations[form]:
            lanes = range(len(symbols.names(old.operands[0])))
            made = _Computation(inputs, symbols.names_of(key, lanes), symbols.cells_of(key, lanes))
            self._computations[form][key] = made
            for name in {name for names in inputs.values() for name in names}:
                self._readers[name].append(made)
        return self._computations[form][key]


def _form(instruction: Instruction) -> Hashable:
    """What an instruction has in common with its clones."""
    return instruction.opcode, *(
        (op.flags.is_def, _is_exec_mask(op)) if is_register(op) else spelling(op)
        for op in instruction.operands
    )


def _inputs(instruction: Instruction) -> list[tuple[int, Operand]]:
    return [
        (position, op)
        for position, op in enumerate(instruction.operands)
        if is_register(op) and not op.flags.is_def and not _is_exec_mask(op)
    ]


def _is_exec_mask(operand: Operand) -> bool:
    """It chooses which threads compute, not what they compute, so it is no input."""
    return operand.name == "$exec" and operand.flags.is_implicit


def _is_of_undef(copy: Instruction) -> bool:
    return copy.operands[1].flags.is_undef


def _move(cells: list[Cell], source: list[Cell]) -> StateChange:
    return lambda state: state.move(cells, source)


def _read(
    pair: Pair, was: Operand, now: Operand, lanes: list[tuple[Cell, ValueName]], state: State
) -> str | None:
    wrong = [index for index, lane in enumerate(lanes) if not state.holds(*lane)]
    if not wrong:
        return None
    value = label(was) if was.is_virtual else f"the original's {was.name}"
    part = f" in bits {16 * wrong[0]} to {16 * wrong[-1] + 15}" if len(wrong) < len(lanes) else ""
    return pair.says(f"reads {now.name}, which may not hold {value}{part}")


def _shows(
    pair: Pair, was: Operand, lanes: list[tuple[Cell, ValueName]], state: State
) -> str | None:
    """One lane is enough, since a debug instruction does not keep the others alive."""
    is_there = any(state.holds(*lane) for lane in lanes)
    return None if is_there else pair.says(f"shows a register that may not hold {label(was)}")


def _unwritten(
    pair: Pair, words: str, lanes: list[tuple[Cell, ValueName]], state: State
) -> str | None:
    return pair.says(words) if any(state.is_defined(name) for _, name in lanes) else None


def _clone(
    pair: Pair,
    alike: list[_Computation],
    read: dict[int, list[Cell]],
    written: list[Cell],
    state: State,
) -> str | None:
    sources = [
        computation.cells
        for computation in alike
        if all(
            all(map(state.holds, read[position], names))
            for position, names in computation.inputs.items()
        )
    ]
    state.move(written, *sources)
    return None if sources else pair.says("does not have the inputs of the instruction it clones")
