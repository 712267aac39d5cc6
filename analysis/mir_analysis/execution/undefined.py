"""Rules for which bits of a result are undefined, given those of the inputs.

A rule may call too many bits undefined, and never too few. It is asked only if some input has an
undefined bit. It gives an array of any unsigned type, which is cut to the result's width.
"""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from mir_analysis.execution.values import Array, Value, merged, ones

UndefinedRule = Callable[[Sequence[Value]], Array]

_ALL = np.uint64(ones(64))


def in_place(inputs: Sequence[Value]) -> Array:
    """Each bit depends on the same bit of the inputs, as in a move or an XOR."""
    masks = [value.undefined for value in inputs if value.undefined is not None]
    return reduce(np.bitwise_or, masks) if masks else np.zeros(1, np.uint32)


def everywhere(inputs: Sequence[Value]) -> Array:
    """Any undefined bit of a lane's inputs spoils all of its result."""
    spoilt: Array = (in_place(inputs) != 0) * _ALL
    return spoilt


def upward(inputs: Sequence[Value]) -> Array:
    """Each bit depends on the same and lower bits, as in a sum or a product."""
    mask = in_place(inputs).astype(np.uint64)
    spread: Array = mask | -mask
    return spread


def of_and(inputs: Sequence[Value]) -> Array:
    """A defined zero in any input decides the bit."""
    may_be_one = reduce(np.bitwise_and, [each.bits | each.undefined_bits for each in inputs])
    undecided: Array = in_place(inputs) & may_be_one
    return undecided


def of_or(inputs: Sequence[Value]) -> Array:
    """A defined one in any input decides the bit."""
    is_one = reduce(np.bitwise_or, [each.bits & ~each.undefined_bits for each in inputs])
    undecided: Array = in_place(inputs) & ~is_one
    return undecided


def selected(condition: Value, if_set: Value, if_clear: Value) -> Value:
    """Chooses in each lane by bit 0 of `condition`. The other input may be undefined."""
    chosen = merged((condition.bits & 1).astype(np.bool_), if_set, if_clear)
    if condition.undefined is None:
        return chosen
    may_differ = if_set.bits ^ if_clear.bits | in_place((if_set, if_clear))
    doubtful = may_differ * (condition.undefined & 1).astype(np.bool_)
    return Value(chosen.bits, chosen.undefined_bits | doubtful)
