"""What an operation computes, apart from any encoding and from where its inputs come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mir_analysis.execution.numbers import NUMBER_TYPES, FloatMode, NumberType
from mir_analysis.execution.undefined import UndefinedRule, everywhere
from mir_analysis.execution.values import Array, Value, ones

_KEEP_DENORMALS = FloatMode()
_FLUSH_DENORMALS = FloatMode(
    flushes_f32_inputs=True,
    flushes_f32_outputs=True,
    flushes_other_inputs=True,
    flushes_other_outputs=True,
)


@dataclass(frozen=True)
class Operation:
    """`compute` gets one array for each input, of that input's type."""

    inputs: tuple[NumberType, ...]
    result: NumberType
    compute: Callable[..., Array]
    undefined: UndefinedRule
    #: Takes the place of the wave's mode, for an operation that always or never flushes denormals.
    own_mode: FloatMode | None = None
    #: Whether `compute` gets the mode too, before its inputs.
    reads_mode: bool = False

    def __call__(self, mode: FloatMode, values: Sequence[Value]) -> Value:
        """Each value must be as wide as its input, with nothing above that."""
        mode = self.own_mode or mode
        numbers = [kind.numbers(value.bits, mode) for kind, value in zip(self.inputs, values)]
        result = self.compute(mode, *numbers) if self.reads_mode else self.compute(*numbers)
        bits = self.result.bits(result, mode)
        for value in values:
            if value.undefined is not None:
                undefined = self.undefined(values).astype(bits.dtype, copy=False)
                is_narrow = self.result.width < 32
                return Value(bits, undefined & ones(self.result.width) if is_narrow else undefined)
        return Value(bits)


def operation(
    signature: str, compute: Callable[..., Array], undefined: UndefinedRule = everywhere
) -> Operation:
    """`signature` is such as "f32 i32 -> f32", with names from `NUMBER_TYPES`."""
    *inputs, _, result = signature.split()
    kinds = tuple(NUMBER_TYPES[name] for name in inputs)
    return Operation(kinds, NUMBER_TYPES[result], compute, undefined)


def flushing_denormals(plain: Operation) -> Operation:
    """The operation flushes its inputs and its result, whatever the mode is."""
    return replace(plain, own_mode=_FLUSH_DENORMALS)


def keeping_denormals(plain: Operation) -> Operation:
    return replace(plain, own_mode=_KEEP_DENORMALS)


def reading_mode(plain: Operation) -> Operation:
    return replace(plain, reads_mode=True)


def moving_bits(signature: str, compute: Callable[..., Array], *data: int) -> Operation:
    """An operation that only moves the bits of the inputs at positions `data`, such as a shift.

    Their undefined bits move in the same way. The other inputs say where to, and must be defined.
    """
    plain = operation(signature, compute)

    def moved(values: Sequence[Value]) -> Array:
        masks = [
            Value(value.undefined_bits if position in data else value.bits)
            for position, value in enumerate(values)
        ]
        controls = [value for position, value in enumerate(values) if position not in data]
        undefined: Array = plain(_KEEP_DENORMALS, masks).bits | everywhere(controls)
        return undefined

    return replace(plain, undefined=moved)
