"""The launches on which two versions of a function are tried. They depend on the function alone.

A launch draws all of its data from a short list of `values`, so operands are often equal.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from random import Random

from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.values import ones
from mir_analysis.ir.machine import MachineFunction
from mir_analysis.syntax.nodes import Kind


def _float_words(form: str, numbers: Sequence[float]) -> tuple[int, ...]:
    """A 16-bit float is in both halves of its word."""
    packed = (struct.pack(f"<2{form}", number, number)[:4] for number in numbers)
    return tuple(int.from_bytes(each, "little") for each in packed)


_ROUND_NUMBERS = (1, 2, 3, 4, 5, 6, 7, -1, -2, -3, -5, 0.5, 1.5)
#: Sums and products of a few of these are exact, so fusing or reordering them changes nothing.
ROUND_FLOATS = _float_words("f", _ROUND_NUMBERS)
ROUND_HALVES = _float_words("e", _ROUND_NUMBERS)

_INTEGER_EDGES = (0, 0, 1, 2, 31, 32, 63, 64, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF, 0x1_0000)
_INTEGER_EDGES_HIGH = (0x7F_FFFF, 0x80_0000, 0xFF_FFFF, ones(31), 1 << 31, ones(32) - 1, ones(32))
#: One, infinity, NaN, the largest and the least normal float; then the high words of doubles.
_FLOAT_EDGES = (0, 0x3F80_0000, 0x7F80_0000, 0x7FC0_0000, 0x7F7F_FFFF, 0x80_0000, 0x4F00_0000)
_DOUBLE_EDGES = (0x3FF0_0000, 0x7FF0_0000, 0x7FF8_0000)
_HALF_EDGES = (0, 1, 0xFF, 0x3C00, 0xBC00, 0x7BFF, 0x7C00, 0x7E00, 0x7FFF, 0x8000, 0xFC00, 0xFFFF)
_MOST_CONSTANTS = 24
_MOST_THRESHOLDS = 6


def made_up_launches(program: ExecutableModule) -> Iterator[RunLaunch]:
    """Never ends. The kinds that find most bugs come first, as a long function gets only a few."""
    function, size = program.entry.function, program.semantics.wave_size
    constants = _constants(function)
    one_wave = RunLaunch(group_size=program.semantics.allowed_group_size(function, size))
    # Most kinds of input get a single wave, which costs least.
    two_groups = replace(one_wave, groups=(2, 1, 1))
    larger = {3: RunLaunch(), 8: two_groups, 10: two_groups}
    for turn in count():
        rng = Random(turn)
        for index, (values, lanes) in enumerate(_kinds(rng, constants, size)):
            shape = larger.get(index, one_wave)
            yield replace(shape, seed=rng.getrandbits(16), values=tuple(values), active_lanes=lanes)
        # A scalar is one draw for the whole wave, so it seldom meets a threshold by chance.
        for threshold in _thresholds(function) if turn == 0 else ():
            yield replace(one_wave, seed=0, values=(threshold,))


def varied(launch: RunLaunch, program: ExecutableModule, turn: int) -> RunLaunch:
    """A launch like one that took a new branch, with more of the function's own constants."""
    rng = Random(turn)
    kept = rng.sample(launch.values, min(len(launch.values), 2))
    added = rng.choices(_constants(program.entry.function), k=2)
    return replace(launch, seed=rng.getrandbits(16), values=(*kept, *added))


def _kinds(
    rng: Random, constants: Sequence[int], wave_size: int
) -> Iterator[tuple[Sequence[int], int | None]]:
    """For each kind of input, the words to draw from and the active lanes, or None for all."""
    own = rng.sample(constants, min(len(constants), _MOST_CONSTANTS))
    edges = [*_INTEGER_EDGES, *_INTEGER_EDGES_HIGH]
    floats = [word | sign for word in (*_FLOAT_EDGES, *_DOUBLE_EDGES) for sign in (0, 1 << 31)]
    halves = [rng.choice(_HALF_EDGES) << 16 | low for low in _HALF_EDGES * 2]
    noise = [rng.getrandbits(32) for _ in range(24)]
    addresses = [16 * rng.randrange(0x800) for _ in range(64)]
    yield (), None
    yield [*edges, *own, *noise], None
    yield [*range(8), ones(32), ones(32) - 1], None
    yield noise[:3], None
    yield ROUND_FLOATS, None
    yield (), rng.getrandbits(wave_size) | 2
    yield own, None
    yield [*floats, *ROUND_FLOATS[:6]], None
    yield halves, None
    # One lane has no races, and these words are valid as pointers too.
    yield addresses, 1 << rng.randrange(wave_size)
    yield (), 1
    yield edges, rng.getrandbits(wave_size) & ~1 | 4
    yield ROUND_HALVES, None
    yield [0, rng.choice([1, ones(32), *own])], None
    yield addresses, None


def _constants(function: MachineFunction) -> list[int]:
    """The words of its immediates, each with its neighbours."""
    numbers = {0}
    for instr in function.instructions:
        for operand in instr.operands:
            if operand.kind is Kind.IMMEDIATE and operand.value is not None:
                numbers |= {operand.value, operand.value >> 32}
            elif operand.kind is Kind.CONSTANT:
                numbers |= _typed_constant(operand.text)
    return sorted({number + step & ones(32) for number in numbers for step in (-1, 0, 1)})


def _thresholds(function: MachineFunction) -> list[int]:
    """The first few immediates of its comparisons, then of its moves. Zero is tried anyway."""
    words = [
        operand.value & ones(32)
        for flag in ("is_compare", "is_move_imm")
        for instr in function.instructions
        if instr.desc and flag in instr.desc.flags
        for operand in instr.operands
        if operand.kind is Kind.IMMEDIATE and operand.value
    ]
    return list(dict.fromkeys(words))[:_MOST_THRESHOLDS]


def _typed_constant(text: str) -> set[int]:
    """The words of an operand such as `i64 7` or `float 2.5`."""
    kind, _, digits = text.partition(" ")
    try:
        if kind == "float":
            is_hex = digits.startswith("0x")
            number = struct.unpack(">d", bytes.fromhex(digits[2:]))[0] if is_hex else float(digits)
            return set(_float_words("f", [number]))
        return {int(digits), int(digits) >> 32}
    except (ValueError, OverflowError, struct.error):
        return set()
