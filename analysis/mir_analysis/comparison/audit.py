"""A slow run, made only once two runs differ, to see whether the input is to blame.

The input is unfair if the two versions settle a race in different ways, or if BEFORE makes an
access that a compiler may assume away and AFTER accesses other bytes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from mir_analysis.comparison.outcomes import RunOutcome
from mir_analysis.comparison.unspecified import UnspecifiedBits, unspecified_bits
from mir_analysis.execution.launch import Dimensions
from mir_analysis.execution.memory import WaveAccess
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Words
from mir_analysis.execution.wave import RegisterCells, Wave
from mir_analysis.ir.machine import MachineInstr

#: A byte's address, with the work-group whose LDS it is in, or None for global memory.
_Byte = tuple[Dimensions | None, int]
_ORDERED_ATOMIC = re.compile(r"SWAP|XCHG|CMPST|_F(16|32|64)|_BF16|_F(ADD|SUB)|swap|fadd")
_NO_ALIAS = re.compile(r"invariant|!noalias|!tbaa|addrspace 4")


class _LoggedAccess(NamedTuple):
    """A memory access, made after its wave had signalled this many `barriers`.

    `commutes` is for an atomic whose order does not show, and `is_noalias` for an access that is
    promised not to overlap some stores.
    """

    access: WaveAccess
    wave: Wave
    barriers: int
    commutes: bool
    is_noalias: bool


class _Touch(NamedTuple):
    """One lane's part of an access."""

    group: Dimensions
    wave: int
    lane: int
    by: _LoggedAccess


class AuditedRun:
    """Repeats a run and logs its accesses.

    With `marks_unspecified`, the bits that LLVM leaves unspecified in a result become undefined.
    """

    def __init__(self, plain: RunOutcome, *, marks_unspecified: bool) -> None:
        self.outcome = RunOutcome(plain.execution.program, plain.execution.launch, plain.stand_ins)
        self.rounds_freely = False
        self.has_stray_access = False
        self.leaves_its_stack = False
        self._log: list[_LoggedAccess] = []
        self._run(plain.execution.steps, marks_unspecified)

    def _run(self, most_steps: int, marks_unspecified: bool) -> None:
        execution, unspecified_in = self.outcome.execution, cache(unspecified_bits)
        accesses: list[WaveAccess] = []
        execution.accesses = accesses
        started: set[Wave] = set()
        pending: list[tuple[UnspecifiedBits, list[Words]]] = []

        def before_step(wave: Wave, number: int) -> None:
            if wave not in started:
                started.add(wave)
                _forget_dead_registers(wave)
            code = wave.frame.code
            if bits := unspecified_in(code.function.instructions[number], code.decoder):
                pending.append((bits, bits.read_inputs(wave)))

        def after_step(wave: Wave, number: int) -> None:
            while pending:
                bits, inputs = pending.pop()
                self.rounds_freely |= bits.make_undefined(wave, inputs)
            for access in accesses:
                self._note(wave, wave.frame.code.function.instructions[number], access)
            accesses.clear()
            self.outcome.observe(wave, number)

        execution.run(after_step, most_steps, before_step if marks_unspecified else None)

    def _note(self, wave: Wave, instr: MachineInstr, access: WaveAccess) -> None:
        semantics = wave.execution.program.semantics
        is_stray = semantics.is_stray(wave, instr, access)
        if access.memory is wave.private_memory:
            self.leaves_its_stack |= is_stray
            return
        described = " ".join(each.text for each in instr.memory)
        stated = re.search(r"\balign ([1-9]\d{0,5})\b", described)
        alignment = int(stated[1]) if stated else min(access.size & -access.size, 4)
        self.has_stray_access |= is_stray or bool((access.addresses % alignment).any())
        has_result = any(op.flags.is_def and not op.flags.is_dead for op in instr.explicit_operands)
        names = " ".join([instr.opcode, *(op.text for op in instr.operands if not op.is_register)])
        is_ordered = has_result or _ORDERED_ATOMIC.search(names)
        ir = instr.context.ir
        is_noalias = not semantics.is_kernel(wave.execution) and bool(
            _NO_ALIAS.search(described) or (ir and any("noalias" in a.words for a in ir.arguments))
        )
        commutes = access.loads and access.stores and not is_ordered
        self._log.append(_LoggedAccess(access, wave, wave.barriers_signalled, commutes, is_noalias))

    def unfairness(self, after: "AuditedRun") -> str | None:
        """Why a difference between this run and `after` proves nothing."""
        if self.leaves_its_stack:
            return "it accesses private memory outside its stack"
        if self.has_stray_access and self._bytes() != after._bytes():
            return "it makes a misaligned or out-of-range access"
        written = self._bytes(only_stored=True)
        old, new = self._touches(written), after._touches(written)
        for byte, touches in old.items():
            if _is_race(touches) and _order(touches) != _order(new[byte]):
                return "it has a race, or pointers that overlap though they must not"
        return None

    def _lanes(
        self, *, only_stored: bool = False
    ) -> Iterator[tuple[_LoggedAccess, int, list[_Byte]]]:
        for logged in self._log:
            access, group = logged.access, logged.wave.group
            owner = group.id if access.memory is group.shared_memory else None
            if access.stores or not only_stored:
                for lane, start in zip(access.lanes.tolist(), access.addresses.tolist()):
                    yield logged, lane, [(owner, at) for at in range(start, start + access.size)]

    def _bytes(self, *, only_stored: bool = False) -> set[_Byte]:
        return {byte for _, _, some in self._lanes(only_stored=only_stored) for byte in some}

    def _touches(self, chosen: set[_Byte]) -> dict[_Byte, list[_Touch]]:
        touches: dict[_Byte, list[_Touch]] = defaultdict(list)
        for logged, lane, some in self._lanes():
            touch = _Touch(logged.wave.group.id, logged.wave.index, lane, logged)
            for byte in chosen.intersection(some):
                touches[byte].append(touch)
        return touches


def _forget_dead_registers(wave: Wave) -> None:
    """A launch makes up every register, but those that are not live-in may hold anything."""
    function, decoder = wave.frame.code.function, wave.frame.code.decoder
    if not function.context.header.flag("tracksRegLiveness"):
        return
    cells = RegisterCells()
    cells.update(wave.physical)
    for operand in function.blocks[0].live_ins:
        with suppress(NotModelled):
            place = decoder.place(decoder.physical(operand.name))
            cells.update({cell: wave.physical[cell] for cell in place.cells})
    wave.physical = cells


def _is_race(touches: list[_Touch]) -> bool:
    """Two work-items access a byte with no barrier between them, and one of them writes it."""
    if len(touches) == 1 or all(touch.by.commutes for touch in touches):
        return False
    if len({touch.group for touch in touches}) > 1 or any(touch.by.is_noalias for touch in touches):
        return True
    between_barriers: dict[int, list[_Touch]] = defaultdict(list)
    for touch in touches:
        between_barriers[touch.by.barriers].append(touch)
    return any(
        len({(touch.wave, touch.lane) for touch in together}) > 1
        and any(touch.by.access.stores for touch in together)
        and not all(touch.by.commutes for touch in together)
        for together in between_barriers.values()
    )


def _order(touches: list[_Touch]) -> list[tuple[Dimensions, int, int, bool]]:
    return [(touch.group, touch.wave, touch.lane, touch.by.access.stores) for touch in touches]
