"""Runs a function once, and keeps what can be observed of the run."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

import numpy as np

from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.machine import Execution, StandIn
from mir_analysis.execution.memory import ByteRows, Memory
from mir_analysis.execution.places import Storage
from mir_analysis.execution.seeds import seeded_words
from mir_analysis.execution.stops import LimitReached, RunStatus
from mir_analysis.execution.values import Array, LaneSet, Value, constant, lane_mask, ones, words_of
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.ir.printer import spelt

# Unlike a plain run, a comparison keeps each work-group after it has ended.
_MOST_KEPT_BYTES = 256 << 20
_BYTES_OF_REGISTERS = 32 << 10


class StandIns(Enum):
    """How the registers that a function leaves undefined get values, as LLVM's tests need."""

    #: Each has its own, which works as long as a pass keeps its name.
    BY_NAME = auto()
    ALL_ALIKE = auto()


@dataclass(frozen=True)
class HandedWord:
    """32 bits of a register that is handed on. Only the bits of `mask` in `lanes` count."""

    name: str
    value: Value
    lanes: LaneSet
    mask: int
    is_per_lane: bool


class RunOutcome:
    """A run and its results.

    `handed` has the words that each wave hands on, as in the operands of its return. `edges` has
    the edges between blocks that any wave took.
    """

    def __init__(
        self,
        program: ExecutableModule,
        launch: RunLaunch,
        stand_ins: StandIns | None = None,
        frame_padding: int = 0,
    ) -> None:
        stand_in = stand_ins and _stand_in(stand_ins, launch, program.semantics.wave_size)
        self.stand_ins = stand_ins
        self.execution = Execution(program, launch, stand_in, frame_padding)
        self.handed: dict[Wave, list[HandedWord]] = defaultdict(list)
        #: The lanes that each wave leaves active for its caller.
        self.lanes_at_return: dict[Wave, int] = defaultdict(int)
        self.edges: set[tuple[int | None, int]] = set()
        self._block: dict[Wave, int] = {}
        self._last_group: list[Wave] = []
        self._kept_bytes = 0
        self._entry = program.entry
        self._handing_on = program.entry.decoder.shared(_handing_on)
        self._returns = program.entry.decoder.shared(_returns)

    def run(self, most_steps: int) -> "RunOutcome":
        self.execution.run(self.observe, most_steps)
        return self

    def observe(self, wave: Wave, number: int) -> None:
        if wave.group.waves is not self._last_group:
            self._count_ended_group()
            self._last_group = wave.group.waves
        code = wave.frame.code
        if code is not self._entry:
            self._block.setdefault(wave, 0)
            return
        if code.ends_block[number - 1]:
            block = code.function.block_of[number]
            self.edges.add((self._block.get(wave), block))
            self._block[wave] = block
        if number in self._returns and not wave.callers:
            self.lanes_at_return[wave] |= wave.exec_mask
        if number in self._handing_on and not wave.callers:
            for operand in self._handing_on[number]:
                self.handed[wave] += _words(wave, operand, code.decoder)

    def _count_ended_group(self) -> None:
        """Each byte of memory has another beside it, for its undefined bits."""
        for wave in self._last_group:
            lds = wave.group.shared_memory.regions if wave.index == 0 else []
            size = wave.private_memory.data.size + sum(len(region.data) for region in lds)
            self._kept_bytes += 2 * size + _BYTES_OF_REGISTERS
        if self._kept_bytes > _MOST_KEPT_BYTES:
            raise LimitReached(
                f"a comparison keeps at most {_MOST_KEPT_BYTES >> 20} MiB of registers, LDS and"
                " private memory; launch fewer work-groups"
            )

    @property
    def status(self) -> RunStatus:
        return self.execution.ending.status if self.execution.ending else RunStatus.LIMIT

    @property
    def message(self) -> str:
        ending, steps = self.execution.ending, self.execution.steps
        return ending.message if ending else f"the run is not over after {steps:,} instructions"

    @property
    def waves(self) -> list[Wave]:
        return sorted(self._block, key=lambda wave: (wave.group.id[::-1], wave.index))

    @property
    def lasting_lds(self) -> list[Memory]:
        """Each work-group's LDS, which a caller can read afterwards. A kernel leaves none."""
        if self.execution.program.semantics.is_kernel(self.execution):
            return []
        return [wave.group.shared_memory for wave in self.waves if wave.index == 0]

    def has_defined_result(self) -> bool:
        for memory in (self.execution.memory, *self.lasting_lds):
            addresses = changed_addresses(memory)
            if (bytes_at(memory, addresses).undefined != 0xFF).any():
                return True
        words = (word for each in self.handed.values() for word in each)
        return any(((~w.value.undefined_bits & w.mask != 0) & w.lanes).any() for w in words)


def changed_addresses(memory: Memory) -> Array:
    """The addresses of all bytes that may have been written."""
    parts = [np.arange(each.start, each.end, dtype=np.uint64) for each in memory.stored_to]
    return np.concatenate([np.fromiter(memory.scattered, np.uint64), *parts])


def bytes_at(memory: Memory, addresses: Array) -> ByteRows:
    """One byte for each address. Where the launch has no memory, it is undefined."""
    data, undefined = np.zeros(len(addresses), np.uint8), np.full(len(addresses), 0xFF, np.uint8)
    exists = np.full(len(addresses), memory.seed is not None)
    for region in memory.regions:
        exists |= (addresses >= region.start) & (addresses < region.end)
    if exists.any():
        rows = memory.load(np.zeros(exists.sum(), np.intp), addresses[exists], 1)
        data[exists], undefined[exists] = rows.data[:, 0], rows.undefined[:, 0]
    return ByteRows(data, undefined)


def _returns(decoder: Decoder) -> set[int]:
    numbered = enumerate(decoder.function.instructions)
    return {number for number, instr in numbered if decoder.semantics.returns_to_caller(instr)}


def _handing_on(decoder: Decoder) -> dict[int, list[MachineOperand]]:
    """The registers that are the function's results, by the instruction that hands them on.

    In a test that ends with no return, they are those that its last copies write.
    """
    function = decoder.function
    found = {n: decoder.semantics.handed_on(instr) for n, instr in enumerate(function.instructions)}
    for block, numbers in zip(function.blocks, function.in_block):
        for number in () if block.successors else reversed(numbers):
            instr = function.instructions[number]
            if instr.opcode != "COPY" or not instr.operands or instr.operands[0].is_virtual:
                break
            found[number] = [instr.operands[0]]
    return {number: operands for number, operands in found.items() if operands}


def _words(wave: Wave, operand: MachineOperand, decoder: Decoder) -> Iterator[HandedWord]:
    place = decoder.place(operand)
    name = spelt(operand.name, operand.subreg)
    active = words_of(lane_mask(constant(1), wave.lanes))
    for index, word in enumerate(decoder.words_reader(operand)(wave)):
        is_per_lane = place.storage is Storage.VECTOR or not word.is_scalar
        mask = ones(min(32, place.width - 32 * index))
        yield HandedWord(
            name if len(place.cells) == 1 else f"word {index} of {name}",
            word,
            wave.lanes if is_per_lane else wave.all_lanes,
            int(active[index].bits[0]) if place.is_lane_mask else mask,
            is_per_lane,
        )


def _stand_in(kind: StandIns, launch: RunLaunch, wave_size: int) -> StandIn:
    @cache
    def value(cell: str, storage: Storage) -> Value:
        is_own = kind is StandIns.BY_NAME
        lanes = np.arange(wave_size if is_own and storage is Storage.VECTOR else 1)
        return Value(seeded_words(launch.seed or 0, cell if is_own else "", lanes, launch.values))

    return value
