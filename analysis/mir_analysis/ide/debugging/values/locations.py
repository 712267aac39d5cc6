"""What an expression can name: a register, a lane of one, or a word of memory.

Each can be read, and can tell whether an instruction writes it.
Guarded by tests/dap/test_values.py.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from mir_analysis.execution.code import FunctionCode
from mir_analysis.execution.places import RegisterPlace
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Value
from mir_analysis.execution.wave import Wave
from mir_analysis.ide.debugging.timeline.conditions import BadCondition
from mir_analysis.ide.debugging.values.frames import WaveFrame, frames_of
from mir_analysis.ide.debugging.values.memory import WORD_BYTES, MemoryAddress, read_bytes
from mir_analysis.ide.running.lanes import LaneValues, read_lanes
from mir_analysis.ide.running.uses import shown_type
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand, operands_for

INTEGER = r"0[xX][0-9a-fA-F]{1,256}|[0-9]{1,300}"
EXAMPLES = "`%5`, `%5.sub1[3]`, `$vgpr0[3]`, `exec`, `global[0x1000]` or `lds[16]`"

_REGISTER = re.compile(r"([%$]?[-\w]+)(?:\.(\w+))?(?:\[\s*([0-9]{1,9})\s*\])?")
_WORD = re.compile(rf"(global|lds)\[\s*({INTEGER})\s*\]")

#: Asked once the instruction has run. It says what was written, or gives None.
WriteProbe = Callable[[], str | None]


@dataclass(frozen=True)
class RegisterLocation:
    """A virtual register belongs to `code`. `shown_as` is what `uses.shown_type` gives."""

    text: str
    code: FunctionCode
    operand: MachineOperand
    place: RegisterPlace
    lane: int | None
    shown_as: str

    def in_lane(self, lane: int) -> "RegisterLocation":
        return replace(self, text=f"{self.text}[{lane}]", lane=lane)

    def frame_in(self, wave: Wave) -> WaveFrame | None:
        """The innermost call that has the register."""
        frames = frames_of(wave)
        if not self.place.is_virtual:
            return frames[0]
        return next((frame for frame in frames if frame.code is self.code), None)

    def read(self, frame: WaveFrame) -> LaneValues:
        values = read_lanes(frame.view, self.place, self.shown_as)
        if self.lane is None:
            return values
        if values.shown_as == "mask":
            bit, undefined = values.bits[0] >> self.lane & 1, values.undefined[0] >> self.lane & 1
            return LaneValues((bit,), (undefined,), 1)
        at = self.lane if len(values.bits) > 1 else 0
        return replace(values, bits=(values.bits[at],), undefined=(values.undefined[at],))

    def probe(self, wave: Wave) -> WriteProbe:
        """To be called before the wave's next instruction runs."""
        call, place = wave.frame, self.place
        if place.is_virtual and call.code is not self.code:
            return lambda: None
        view = WaveFrame(wave, call)
        cells = call.virtual if place.is_virtual else wave.physical
        before, active = place.read_words(wave), wave.exec_mask
        # Any write replaces these copies, even one that leaves the same value.
        marks = {cell: Value(*cells[cell]) for cell in place.cells if cell in cells}
        cells.update(marks)
        instr = call.code.function.instructions[call.number]

        def was_written() -> str | None:
            if all(cells.get(cell) is marks.get(cell) for cell in place.cells):
                return None
            pairs = list(zip(before, place.read_words(view.view)))
            lanes = range(wave.size) if self.lane is None else [self.lane]
            has_changed = any(_in_lane(a, n) != _in_lane(b, n) for a, b in pairs for n in lanes)
            if has_changed or self._is_rewritten(instr, active):
                return self.text
            return None

        return was_written

    def _is_rewritten(self, instr: MachineInstr, active: int) -> bool:
        """Whether an instruction that wrote the cells, and changed no bit, wrote this part."""
        own, operands = self.operand, instr.operands
        if self.place.width < 32 and not any(
            each.writes & (own.lanes or -1) and (each.name == own.name or not own.is_virtual)
            for each in operands
        ):
            return False
        if not self.place.is_per_lane:
            return True
        # Such an instruction, as V_WRITELANE_B32, picks its lane and passes the others through.
        if instr.ties and not any(each.name.startswith("$exec") for each in operands):
            return self.lane is None
        return bool(active if self.lane is None else active >> self.lane & 1)


@dataclass(frozen=True)
class MemoryLocation:
    """A word of global memory or of LDS."""

    text: str
    address: MemoryAddress

    def frame_in(self, wave: Wave) -> WaveFrame:
        return WaveFrame(wave, wave.frame)

    def read(self, frame: WaveFrame) -> LaneValues:
        found = read_bytes(frame.wave, self.address, WORD_BYTES)
        missing = b"\xff" * (WORD_BYTES - len(found.data))
        undefined = int.from_bytes(found.undefined + missing, "little")
        return LaneValues((int.from_bytes(found.data, "little"),), (undefined,), 8 * WORD_BYTES)

    def probe(self, wave: Wave) -> WriteProbe:
        memory = self.address.memory_in(wave)
        if memory.stores is None:
            memory.stores = []
        stores, start = memory.stores, self.address.offset
        stores.clear()

        def was_written() -> str | None:
            memory.stores = None
            writers = [
                lane
                for lanes, addresses, size in stores
                for lane, address in zip(lanes.tolist(), addresses.tolist())
                if start - size < address < start + WORD_BYTES
            ]
            return f"{self.text} from lane {writers[-1]}" if writers else None

        return was_written


ValueLocation = RegisterLocation | MemoryLocation


def parse_location(text: str, code: FunctionCode, number: int = 0) -> ValueLocation:
    """The instruction with this `number` decides how a register is shown.

    Raises `BadCondition`.
    """
    text = text.strip()
    if word := _WORD.fullmatch(text):
        if (offset := parse_integer(word[2])) >= (1 << 64) - WORD_BYTES:
            raise BadCondition("an address has at most 64 bits")
        return MemoryLocation(text, MemoryAddress(word[1], offset))
    found = _REGISTER.fullmatch(text)
    if not found:
        raise BadCondition(f"expected a register or an address, such as {EXAMPLES}")
    name, subreg, lane = found[1], found[2] or "", None if found[3] is None else int(found[3])
    decoder = code.decoder
    name = name if name[0] in "%$" else f"${name}"
    if name == "$exec":
        name = decoder.semantics.exec_register
    if lane is not None and lane >= decoder.wave_size:
        raise BadCondition(f"there is no lane {lane} in a wave of {decoder.wave_size}")
    operand = operands_for(decoder.target).register(name, subreg)
    mention = _nearest_mention(code, operand, number)
    if operand.is_virtual and mention is None:
        raise BadCondition(f"{code.name} has no register {name}")
    if subreg and not operand.is_virtual:
        raise BadCondition(f"{name} is physical: name its part as a register of its own")
    try:
        place = decoder.place(operand)
    except NotModelled as why:
        raise BadCondition(str(why)) from None
    if name == decoder.semantics.exec_register:
        shown_as = "mask"
    else:
        shown_as = shown_type(code, *mention) if mention else "int"
    return RegisterLocation(text, code, operand, place, lane, shown_as)


def parse_integer(text: str) -> int:
    return int(text, 16 if "x" in text.lower() else 10)


def _nearest_mention(
    code: FunctionCode, register: MachineOperand, number: int
) -> tuple[int, int] | None:
    """An operand that names the register: its definition, or one near this instruction."""
    function = code.function
    if register.is_virtual:
        defined = (
            [function.definition[register.name]] if register.name in function.definition else []
        )
        numbers = defined or function.users.get(register.name, [])
    else:
        numbers = [*reversed(range(number)), *range(number, len(function.instructions))]
    for each in numbers:
        for position, operand in enumerate(function.instructions[each].operands):
            is_physical = not (operand.is_virtual or register.is_virtual)
            overlaps = is_physical and (operand.lanes or 0) & (register.lanes or 0)
            if operand.name == register.name or overlaps:
                return each, position
    return None


def _in_lane(value: Value, lane: int) -> tuple[int, int]:
    own = value.in_lane(lane)
    undefined = int(own.undefined_bits[0])
    return int(own.bits[0]) & ~undefined, undefined
