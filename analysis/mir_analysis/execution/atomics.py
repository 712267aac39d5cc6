"""Atomic read-modify-write operations. The lanes of a wave take their turns in order.

Guarded by tests/execution/test_memory.py.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from mir_analysis.execution import floats
from mir_analysis.execution.memory import AddressSpace, ByteRows, LaneMemory
from mir_analysis.execution.numbers import NUMBER_TYPES, FloatMode
from mir_analysis.execution.operation import Operation, moving_bits, operation
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.undefined import everywhere, in_place, of_and, of_or, upward
from mir_analysis.execution.values import Array, Value, bit_field, storage_type


def _swapped_if_equal(old: Array, expected: Array, new: Array) -> Array:
    return np.where(old == expected, new, old)


#: What is stored, given what was there and the data. The names are those of `atomicrmw`, where it
#: has one. The letter says whether the numbers are unsigned, signed or floats.
ATOMICS: dict[str, tuple[str, Callable[..., Array]]] = {
    "xchg": ("u", lambda old, new: new),
    "add": ("u", np.add),
    "sub": ("u", np.subtract),
    "rsub": ("u", lambda old, data: data - old),
    "and": ("u", np.bitwise_and),
    "nand": ("u", lambda old, data: ~(old & data)),
    "or": ("u", np.bitwise_or),
    "xor": ("u", np.bitwise_xor),
    "max": ("i", np.maximum),
    "min": ("i", np.minimum),
    "umax": ("u", np.maximum),
    "umin": ("u", np.minimum),
    "uinc_wrap": ("u", lambda old, limit: np.where(old >= limit, 0, old + 1)),
    "udec_wrap": ("u", lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1)),
    "usub_cond": ("u", lambda old, data: np.where(old >= data, old - data, old)),
    "usub_sat": ("u", lambda old, data: np.where(old >= data, old - data, 0)),
    "fadd": ("f", np.add),
    "fsub": ("f", np.subtract),
    "fmax": ("f", floats.maximum_number),
    "fmin": ("f", floats.minimum_number),
    "fmaximum": ("f", floats.maximum),
    "fminimum": ("f", floats.minimum),
    "cmpxchg": ("u", _swapped_if_equal),
    "fcmpxchg": ("f", _swapped_if_equal),
    "mskor": ("u", lambda old, mask, data: old & ~mask | data),
}
_WITH_TWO_INPUTS = ("cmpxchg", "fcmpxchg", "mskor")
_UNDEFINED_RULES = {
    "add": upward,
    "sub": upward,
    "rsub": upward,
    "and": of_and,
    "nand": of_and,
    "or": of_or,
    "xor": in_place,
}


@cache
def atomic_operation(name: str, width: int, element: str = "") -> Operation:
    """`element` is the type of each part of a packed value, such as "f16"."""
    if name not in ATOMICS or (element or f"{ATOMICS[name][0]}{width}") not in NUMBER_TYPES:
        raise NotModelled(f"the atomic operation {name} on {width} bits is not modelled")
    letter, compute = ATOMICS[name]
    kind = element or f"{letter}{width}"
    if NUMBER_TYPES[kind].width < width:
        kind, compute = f"u{width}", _on_each_element(compute, NUMBER_TYPES[kind].dtype)
    signature = f"{kind} " * (3 if name in _WITH_TWO_INPUTS else 2) + f"-> {kind}"
    if name == "xchg":
        return moving_bits(signature, compute, 0, 1)
    return operation(signature, compute, _UNDEFINED_RULES.get(name, everywhere))


def _on_each_element(compute: Callable[..., Array], dtype: type) -> Callable[..., Array]:
    return lambda old, data: compute(old.view(dtype), data.view(dtype)).view(old.dtype)


def apply_atomic(
    memory: AddressSpace,
    lanes: Array,
    addresses: Array,
    update: Operation,
    data: Sequence[Value],
    mode: FloatMode,
) -> Value:
    """`data` is over the wave. Gives what each of `lanes` found, in their order."""
    width, size = update.result.width, update.result.width // 8
    cells, turns = _turns(addresses, size, is_private=isinstance(memory, LaneMemory))
    rows = memory.load(lanes, addresses, size)
    bits, undefined = (part.view(f"u{size}")[:, 0].astype(storage_type(width)) for part in rows)
    found = Value(np.empty_like(bits), np.empty_like(bits))
    inputs = [bit_field(value, 0, width) for value in data]
    for turn in turns:
        own, numbers = cells[turn], lanes[turn]
        old = Value(bits[own], undefined[own] if undefined.any() else None)
        found.bits[turn], found.undefined_bits[turn] = old.bits, old.undefined_bits
        given = [_in_lanes(value, numbers) for value in inputs]
        new = update(mode, [old, *given])
        bits[own], undefined[own] = new.bits, new.undefined_bits
    stored = (part[cells].astype(f"u{size}")[:, None].view(np.uint8) for part in (bits, undefined))
    memory.store(lanes, addresses, ByteRows(*stored))
    return found


def _in_lanes(value: Value, lanes: Array) -> Value:
    bits, undefined = value.from_lanes(lanes)
    return Value(bits if len(bits) == len(lanes) else bits.repeat(len(lanes)), undefined)


def _turns(addresses: Array, size: int, is_private: bool) -> tuple[Array, list[list[int]]]:
    """For each access the first one to the same place; and the accesses that can go together."""
    if is_private:
        return np.arange(len(addresses)), [list(range(len(addresses)))]
    accesses: dict[int, list[int]] = {}
    cells: list[int] = []
    turns: list[list[int]] = []
    for position, address in enumerate(addresses.tolist()):
        earlier = accesses.setdefault(address, [])
        if len(earlier) == len(turns):
            turns.append([])
        turns[len(earlier)].append(position)
        earlier.append(position)
        cells.append(earlier[0])
    if (np.diff(sorted(accesses)) < size).any():
        raise NotModelled("the lanes' misaligned atomic accesses overlap")
    return np.array(cells), turns
