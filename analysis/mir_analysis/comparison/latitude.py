"""The bits of a result that LLVM leaves open, though the interpreter computes them.

Those are poison, a NaN's sign and payload, and what fast-math flags and flushing allow. Making
them undefined in a run of BEFORE carries them to all that depends on them.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from operator import add, lshift, mul, sub

import numpy as np

from mir_analysis.comparison.inputs import ROUND_FLOATS, ROUND_HALVES
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.numbers import NUMBER_TYPES, NumberType
from mir_analysis.execution.values import Array, Value, Words, ones
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

_FLAGS_OF_ATTRIBUTES = {
    "no-nans-fp-math": {"nnan"},
    "no-infs-fp-math": {"ninf"},
    "no-signed-zeros-fp-math": {"nsz"},
    "approx-func-fp-math": {"afn"},
    "unsafe-fp-math": {"nsz", "arcp", "contract", "afn", "reassoc"},
}
_POISON_FLAGS = frozenset(("nsw", "nuw", "exact", "disjoint", "nneg", "samesign"))
_WRAPPING: dict[str, Callable[[int, int], int]] = {
    "ADD": add,
    "SUB": sub,
    "MUL": mul,
    "SHL": lshift,
    "LSHL": lshift,
}
_GENERIC_FLOAT = re.compile(
    r"G_(STRICT_)?F(?!REEZE|RAME|ENCE|SH[LR]|CONSTANT|NEG|ABS|COPYSIGN)"
    r"|G_INTRINSIC_(TRUNC|ROUND)|G_AMDGPU_(F(?!FB)|CLAMP|RCP)"
)
_FLOAT_INTRINSIC = re.compile(r"\.(rcp|rsq|sqrt|fmed3|fma|fmul|fract|sin|cos|exp2|log|ldexp|div)")
_APPROXIMATE = re.compile(r"G_F(EXP|LOG|POW|SIN|COS|TAN|REM)")
_SUM_OR_PRODUCT = re.compile(r"_(ADD|SUB|SUBREV|MUL|FMAC?|MA[CD])_B?F\d")
#: Flags outlive the instruction that they were for, so they count only on these plain forms.
_PLAIN_INTEGER = re.compile(r"G_\w+|[SV]_[A-Z]+(_CO|_LO)?_[IUB]\d+(_e32|_e64)?")
#: These give some defined bits from undefined ones, but none from poison.
_SPREADS_POISON = re.compile(r"G_(SHL|[LA]SHR|AND|OR|ZEXT|[SU]BFX)$|[SV]_(LSH[LR]|ASHR)(REV)?_[BI]")
_DIVIDING = re.compile(r"DIV|SQRT|RCP|RSQ|EXP|LOG|SIN|COS|INTRINSIC$")


class ResultLatitude:
    """For one instruction. `read` is called before it runs, and `loosen` after."""

    def __init__(self, instr: MachineInstr, decoder: Decoder) -> None:
        self._instr, self._decoder = instr, decoder
        ir = decoder.function.context.ir
        self._flags = set(instr.flags)
        for attribute, flags in _FLAGS_OF_ATTRIBUTES.items():
            if ir and ir.attributes.get(attribute) == "true":
                self._flags |= flags
        operands = instr.explicit_operands
        self._result = operands[0] if operands and operands[0].flags.is_def else None
        self._sources = [
            (operand, self._float_type(position))
            for position, operand in enumerate(operands)
            if self._is_source(position)
        ]
        self._result_type = self._float_type(0) if self._result else None
        self._is_float = bool(self._result_type) or any(kind for _, kind in self._sources)
        self._is_promise = instr.opcode.startswith("G_ASSERT_") or (
            instr.opcode.startswith("G_") and any("!range" in m.text for m in instr.memory)
        )
        self._has_poison_flag = bool(
            self._flags & _POISON_FLAGS and _PLAIN_INTEGER.fullmatch(instr.opcode)
        )
        self.applies = self._result is not None and bool(
            self._is_float
            or self._is_promise
            or _SPREADS_POISON.match(instr.opcode)
            or self._has_poison_flag
        )

    def read(self, wave: Wave) -> list[Words]:
        return [self._decoder.words_reader(operand, 2)(wave) for operand, _ in self._sources]

    def loosen(self, wave: Wave, inputs: list[Words]) -> bool:
        """Gives whether the result may be rounded in another way."""
        assert self._result is not None
        place = self._decoder.place(self._result)
        words = place.read_words(wave)
        open_bits = np.zeros((wave.size, len(words)), np.uint32)
        is_rounded_freely = False
        if not self._is_float:
            open_bits[self._poisoned_lanes(wave, inputs, place.width)] = ones(32)
            if _SPREADS_POISON.match(self._instr.opcode):
                for low_word, *_ in inputs:
                    is_poison = low_word.undefined_bits == ones(min(32, place.width))
                    open_bits[is_poison & wave.all_lanes] = ones(32)
        else:
            if kind := self._result_type:
                elements = _table(words, wave).view(f"u{kind.width // 8}")
                free = self._freely_rounded(wave, elements, kind)
                is_rounded_freely = bool(free.any())
                whole = free * elements.dtype.type(ones(kind.width))
                open_bits |= (self._open_bits(elements, kind) | whole).view(np.uint32)
            for lanes in self._lanes_with_open_inputs(wave, inputs):
                open_bits[lanes] = ones(32)
        open_bits[~wave.lanes] = 0
        if open_bits.any():
            is_vector = place.is_per_lane and not place.is_lane_mask
            masks = open_bits if is_vector else np.bitwise_or.reduce(open_bits, keepdims=True)
            loosened = [Value(w.bits, w.undefined_bits | mask) for w, mask in zip(words, masks.T)]
            place.write_words(wave, loosened)
        return is_rounded_freely

    def _is_source(self, position: int) -> bool:
        instr = self._instr
        operand, expected = instr.operands[position], instr.desc.operands if instr.desc else ()
        if instr.opcode.startswith("G_"):
            return operand.is_register and not operand.flags.is_def
        return position < len(expected) and expected[position].name in ("src0", "src1", "src2")

    def _float_type(self, position: int) -> NumberType | None:
        instr, operand = self._instr, self._instr.operands[position]
        if not operand.is_register or operand.name == "$noreg":
            return None
        if not instr.opcode.startswith("G_"):
            name = self._decoder.semantics.operand_type(instr, position)
        else:
            name = self._generic_float_type(operand, position)
        kind = NUMBER_TYPES.get(name or "")
        if not kind or not kind.is_float:
            return None
        return kind if 32 * len(self._decoder.place(operand).cells) % kind.width == 0 else None

    def _generic_float_type(self, operand: MachineOperand, position: int) -> str | None:
        instr = self._instr
        is_float = (
            _GENERIC_FLOAT.match(instr.opcode)
            or self._flags & instr.flags & {"nnan", "ninf", "nsz"}
            or any(_FLOAT_INTRINSIC.search(op.text) for op in instr.operands if not op.is_register)
        )
        if not is_float or not operand.is_virtual or (position == 0 and "FPTO" in instr.opcode):
            return None
        declared = self._decoder.function.registers[operand.name].type
        return declared and f"{'bf' if declared.letters == 'bf' else 'f'}{declared.number}"

    # Floats

    def _open_bits(self, elements: Array, kind: NumberType) -> Array:
        sign, whole = 1 << kind.width - 1, ones(kind.width)
        size = elements & sign - 1
        open_bits = np.zeros_like(elements)
        if "nsz" in self._flags or re.match(r"G_F(MIN|MAX)NUM", self._instr.opcode):
            open_bits[size == 0] = sign
        open_bits[size > kind.exponent_mask] = whole & ~kind.exponent_mask
        open_bits[self._is_ruled_out(size, kind)] = whole
        return open_bits

    def _is_ruled_out(self, size: Array, kind: NumberType) -> Array:
        is_nan, is_infinite = size > kind.exponent_mask, size == kind.exponent_mask
        ruled_out: Array = is_nan & ("nnan" in self._flags) | is_infinite & ("ninf" in self._flags)
        return ruled_out

    @cached_property
    def _is_approximate(self) -> bool:
        """Once it is selected, an approximation is the hardware's, and no pass changes it."""
        opcode = self._instr.opcode
        is_allowed = self._flags & {"afn", "arcp", "contract", "reassoc"}
        return opcode.startswith("G_") and bool(
            _APPROXIMATE.match(opcode) or (is_allowed and _DIVIDING.search(opcode))
        )

    @cached_property
    def _may_be_regrouped(self) -> bool:
        """Whether it may be fused, split or reassociated."""
        opcode, flags = self._instr.opcode, self._flags
        is_fusable = "contract" in flags and re.search("MUL|FMA|MA[CD]", opcode)
        if not (is_fusable or "reassoc" in flags or opcode == "G_FMAD"):
            return False
        if opcode.startswith("G_") or ("FMA" in opcode and "reassoc" not in flags):
            return True
        # An integer division expands to fast-math instructions too, but to no chain of them.
        return bool(_SUM_OR_PRODUCT.search(opcode)) and any(
            _SUM_OR_PRODUCT.search(user.opcode) for user in self._users()
        )

    def _users(self) -> Iterator[MachineInstr]:
        """Those further down that read the result, until it is written again."""
        function, result = self._decoder.function, self._instr.operands[0].name
        for instr in function.instructions[function.number_of[self._instr] + 1 :]:
            mentions = [op for op in instr.operands if op.is_register and op.name == result]
            if any(not op.flags.is_def for op in mentions):
                yield instr
            if any(op.flags.is_def and not op.subreg for op in mentions):
                return

    def _freely_rounded(self, wave: Wave, elements: Array, kind: NumberType) -> Array:
        if self._is_approximate or not self._may_be_regrouped:
            return np.full(elements.shape, self._is_approximate)
        if wave.execution.launch.values != (ROUND_HALVES if kind.width == 16 else ROUND_FLOATS):
            return np.full(elements.shape, True)
        # From round inputs, a result whose fraction ends in zeros was not rounded.
        is_inexact: Array = elements & ones(kind.width // 4) != 0
        return is_inexact

    def _lanes_with_open_inputs(self, wave: Wave, inputs: list[Words]) -> Iterator[Array]:
        """A signaling NaN may be taken for a quiet one, and flushing a denormal is optional."""
        mode, opcode = wave.mode, self._instr.opcode
        for (_, kind), words in zip(self._sources, inputs):
            if kind is None:
                continue
            size = _table(words, wave).view(f"u{kind.width // 8}") & ones(kind.width - 1)
            least_normal = kind.exponent_mask & -kind.exponent_mask
            is_open = self._is_ruled_out(size, kind)
            if re.search("MIN|MAX|MED|CLAMP", opcode):
                is_open |= (size > kind.exponent_mask) & (size & least_normal >> 1 == 0)
            if "nsz" in self._flags and _DIVIDING.search(opcode):
                is_open |= size == 0
            is_single = kind.width == 32
            if mode.flushes_f32_inputs if is_single else mode.flushes_other_inputs:
                is_open |= (size != 0) & (size < least_normal)
            yield np.asarray(is_open.any(axis=1))

    # Integers

    def _poisoned_lanes(self, wave: Wave, inputs: list[Words], width: int) -> Array:
        if self._is_promise and self._instr.memory:
            return wave.lanes
        if not (self._is_promise or self._has_poison_flag):
            return ~wave.all_lanes
        registers = [op for op, _ in self._sources if op.is_register and op.name != "$noreg"]
        if self._instr.opcode.startswith("G_") and registers:
            width = self._decoder.place(registers[0]).width
        elif "16" in self._instr.opcode:
            width = 16
        columns = [
            [int.from_bytes(row.tobytes(), "little") & ones(width) for row in _table(words, wave)]
            for words in inputs
        ]
        if "REV" in self._instr.opcode:
            columns.reverse()
        if not columns:
            return ~wave.all_lanes
        return np.array([self._is_poison(width, *numbers) for numbers in zip(*columns)])

    def _is_poison(self, width: int, a: int, b: int = 0, *others: int) -> bool:
        opcode, flags = self._instr.opcode, self._flags
        if opcode.startswith("G_ASSERT_"):
            bits = min(self._instr.operands[-1].value or 1, 1 << 32)
            if opcode == "G_ASSERT_ALIGN":
                return a % bits != 0
            bits = min(bits, width)
            return a >> bits != 0 if "ZEXT" in opcode else _signed(a, bits) != _signed(a, width)
        if opcode == "G_TRUNC":
            bits = self._decoder.place(self._instr.operands[0]).width
            changes_sign = _signed(a, bits) != _signed(a, width)
            return ("nuw" in flags and a >> bits != 0) or ("nsw" in flags and changes_sign)
        if ("disjoint" in flags and a & b) or (
            flags & {"nneg", "samesign"} and (a ^ b) >> width - 1
        ):
            return True
        if "exact" in flags:
            if "DIV" not in opcode:
                return a & ones(b % width) != 0
            return not b or bool(
                _signed(a, width) % _signed(b, width) if "SDIV" in opcode else a % b
            )
        name = next((w for w in opcode.replace("REV", "").split("_") if w in _WRAPPING), None)
        if name is None or others or "HI" in opcode:
            return False
        compute = _WRAPPING[name]
        unsigned, signed = (b % width,) * 2 if compute is lshift else (b, _signed(b, width))
        exact = compute(_signed(a, width), signed)
        wraps = compute(a, unsigned) >> width != 0
        return ("nuw" in flags and wraps) or ("nsw" in flags and exact != _signed(exact, width))


def _signed(number: int, width: int) -> int:
    return (number + (1 << width - 1) & ones(width)) - (1 << width - 1)


def _table(words: Words, wave: Wave) -> Array:
    """A row of words for each lane."""
    return np.stack([np.broadcast_to(word.bits, wave.size) for word in words], axis=1)
