"""The lanes in which an integer instruction gives poison, though the interpreter has a value.

Guarded by tests/comparison/test_verdicts.py.
"""

import re
from collections.abc import Callable
from operator import add, lshift, mul, sub

import numpy as np

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.values import Array, Words, ones
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.syntax.nodes import wrapped

_POISON_FLAGS = frozenset(("nsw", "nuw", "exact", "disjoint", "nneg", "samesign"))
_WRAPPING: dict[str, Callable[[int, int], int]] = {
    "ADD": add,
    "SUB": sub,
    "MUL": mul,
    "SHL": lshift,
    "LSHL": lshift,
}
#: Flags outlive the instruction that they were for, so they count only on these plain forms.
_PLAIN_INTEGER = re.compile(r"G_\w+|[SV]_[A-Z]+(_CO|_LO)?_[IUB]\d+(_e32|_e64)?")
#: These give some defined bits from undefined ones, but none from poison.
_SPREADS_POISON = re.compile(r"G_(SHL|[LA]SHR|AND|OR|ZEXT|[SU]BFX)$|[SV]_(LSH[LR]|ASHR)(REV)?_[BI]")


class PoisonSemantics:
    """For one instruction with a result. `sources` has the positions of its inputs."""

    def __init__(self, instr: MachineInstr, decoder: Decoder, sources: list[int]) -> None:
        self._instr, self._decoder = instr, decoder
        self._sources = [instr.operands[position] for position in sources]
        opcode = instr.opcode
        self._has_range = opcode.startswith("G_") and any("!range" in m.text for m in instr.memory)
        has_flag = bool(instr.flags & _POISON_FLAGS and _PLAIN_INTEGER.fullmatch(opcode))
        self._may_create = has_flag or opcode.startswith("G_ASSERT_")
        self._spreads = bool(_SPREADS_POISON.match(opcode))
        self.applies = self._has_range or self._may_create or self._spreads

    def poisoned_lanes(
        self, wave: Wave, width: int, inputs: list[Words], rows: list[Array]
    ) -> Array:
        """`width` is the result's. `rows` has each input as a row of words for each lane."""
        # The bounds of a load's `!range` are not read, so any value may be outside them.
        if self._has_range:
            return wave.lanes
        lanes = self._created(width, rows) if self._may_create and rows else ~wave.all_lanes
        for low_word, *_ in inputs if self._spreads else ():
            lanes |= low_word.undefined_bits == ones(min(32, width))
        return lanes

    def _created(self, width: int, rows: list[Array]) -> Array:
        """The lanes whose inputs break what a flag or an assertion promises."""
        opcode = self._instr.opcode
        registers = [op for op in self._sources if op.is_register and op.name != "$noreg"]
        if opcode.startswith("G_") and registers:
            width = self._decoder.place(registers[0]).width
        elif "16" in opcode:
            width = 16
        columns = [
            [int.from_bytes(row.tobytes(), "little") & ones(width) for row in each] for each in rows
        ]
        if "REV" in opcode:
            columns.reverse()
        return np.array([self._is_poison(width, *numbers) for numbers in zip(*columns)])

    def _is_poison(self, width: int, a: int, b: int = 0, *others: int) -> bool:
        opcode, flags = self._instr.opcode, self._instr.flags
        if opcode.startswith("G_ASSERT_"):
            bits = min(self._instr.operands[-1].value or 1, 1 << 32)
            if opcode == "G_ASSERT_ALIGN":
                return a % bits != 0
            bits = min(bits, width)
            return a >> bits != 0 if "ZEXT" in opcode else wrapped(a, bits) != wrapped(a, width)
        if opcode == "G_TRUNC":
            bits = self._decoder.place(self._instr.operands[0]).width
            changes_sign = wrapped(a, bits) != wrapped(a, width)
            return ("nuw" in flags and a >> bits != 0) or ("nsw" in flags and changes_sign)
        if ("disjoint" in flags and a & b) or (
            flags & {"nneg", "samesign"} and (a ^ b) >> width - 1
        ):
            return True
        if "exact" in flags:
            if "DIV" not in opcode:
                return a & ones(b % width) != 0
            return not b or bool(
                wrapped(a, width) % wrapped(b, width) if "SDIV" in opcode else a % b
            )
        name = next((w for w in opcode.replace("REV", "").split("_") if w in _WRAPPING), None)
        if name is None or others or "HI" in opcode:
            return False
        compute = _WRAPPING[name]
        unsigned, signed = (b % width,) * 2 if compute is lshift else (b, wrapped(b, width))
        exact = compute(wrapped(a, width), signed)
        wraps = compute(a, unsigned) >> width != 0
        return ("nuw" in flags and wraps) or ("nsw" in flags and exact != wrapped(exact, width))
