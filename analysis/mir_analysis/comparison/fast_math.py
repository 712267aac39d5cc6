"""The bits of a floating-point result that LLVM leaves unspecified.

Those are a NaN's sign and payload, and what fast-math flags and the flushing of denormals allow.
Guarded by tests/comparison/test_verdicts.py.
"""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from mir_analysis.comparison.inputs import ROUND_FLOATS, ROUND_HALVES
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.numbers import NUMBER_TYPES, NumberType
from mir_analysis.execution.values import Array, ones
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
_GENERIC_FLOAT = re.compile(
    r"G_(STRICT_)?F(?!REEZE|RAME|ENCE|SH[LR]|CONSTANT|NEG|ABS|COPYSIGN)"
    r"|G_INTRINSIC_(TRUNC|ROUND)|G_AMDGPU_(F(?!FB)|CLAMP|RCP)"
)
_FLOAT_INTRINSIC = re.compile(r"\.(rcp|rsq|sqrt|fmed3|fma|fmul|fract|sin|cos|exp2|log|ldexp|div)")
_APPROXIMATE = re.compile(r"G_F(EXP|LOG|POW|SIN|COS|TAN|REM)")
_SUM_OR_PRODUCT = re.compile(r"_(ADD|SUB|SUBREV|MUL|FMAC?|MA[CD])_B?F\d")
_DIVIDING = re.compile(r"DIV|SQRT|RCP|RSQ|EXP|LOG|SIN|COS|INTRINSIC$")


class FloatSemantics:
    """For one instruction with a result. `sources` has the positions of its inputs."""

    def __init__(self, instr: MachineInstr, decoder: Decoder, sources: list[int]) -> None:
        self._instr, self._decoder = instr, decoder
        ir = decoder.function.context.ir
        self._flags = set(instr.flags)
        for attribute, flags in _FLAGS_OF_ATTRIBUTES.items():
            if ir and ir.attributes.get(attribute) == "true":
                self._flags |= flags
        self._source_types = [self._float_type(position) for position in sources]
        self._result_type = self._float_type(0)
        self.applies = bool(self._result_type) or any(self._source_types)

    def unspecified_bits(
        self, wave: Wave, result: Array, inputs: list[Array]
    ) -> tuple[Array, bool]:
        """A mask like `result`, and whether the result may be rounded in another way.

        The result and each input have a row of words for each lane.
        """
        mask, is_rounded_freely = np.zeros_like(result), False
        if kind := self._result_type:
            elements = result.view(f"u{kind.width // 8}")
            free = self._freely_rounded(wave, elements, kind)
            is_rounded_freely = bool(free.any())
            whole = free * elements.dtype.type(ones(kind.width))
            mask |= (self._unspecified_by_value(elements, kind) | whole).view(np.uint32)
        for lanes in self._lanes_with_unspecified_inputs(wave, inputs):
            mask[lanes] = ones(32)
        return mask, is_rounded_freely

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

    def _unspecified_by_value(self, elements: Array, kind: NumberType) -> Array:
        sign, whole = 1 << kind.width - 1, ones(kind.width)
        magnitude = elements & sign - 1
        mask = np.zeros_like(elements)
        if "nsz" in self._flags or re.match(r"G_F(MIN|MAX)NUM", self._instr.opcode):
            mask[magnitude == 0] = sign
        mask[magnitude > kind.exponent_mask] = whole & ~kind.exponent_mask
        mask[self._is_ruled_out(magnitude, kind)] = whole
        return mask

    def _is_ruled_out(self, magnitude: Array, kind: NumberType) -> Array:
        is_nan, is_infinite = magnitude > kind.exponent_mask, magnitude == kind.exponent_mask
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
        """The later instructions that read the result, until it is written again."""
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

    def _lanes_with_unspecified_inputs(self, wave: Wave, inputs: list[Array]) -> Iterator[Array]:
        """A signaling NaN may be taken for a quiet one, and flushing a denormal is optional."""
        mode, opcode = wave.mode, self._instr.opcode
        for kind, words in zip(self._source_types, inputs):
            if kind is None:
                continue
            magnitude = words.view(f"u{kind.width // 8}") & ones(kind.width - 1)
            least_normal = kind.exponent_mask & -kind.exponent_mask
            is_unspecified = self._is_ruled_out(magnitude, kind)
            if re.search("MIN|MAX|MED|CLAMP", opcode):
                is_unspecified |= (magnitude > kind.exponent_mask) & (
                    magnitude & least_normal >> 1 == 0
                )
            if "nsz" in self._flags and _DIVIDING.search(opcode):
                is_unspecified |= magnitude == 0
            is_single = kind.width == 32
            if mode.flushes_f32_inputs if is_single else mode.flushes_other_inputs:
                is_unspecified |= (magnitude != 0) & (magnitude < least_normal)
            yield np.asarray(is_unspecified.any(axis=1))
