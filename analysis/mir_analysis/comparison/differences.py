"""The bits that one finished run defines, and that another leaves different."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mir_analysis.comparison.outcomes import HandedWord, RunOutcome, bytes_at, changed_addresses
from mir_analysis.comparison.verdicts import DifferenceKind, ObservedDifference
from mir_analysis.execution.memory import Memory
from mir_analysis.execution.values import Array, Value


class WordMismatch(NamedTuple):
    """`old` and `new` are all the words that differ there, of which `difference` is the first.

    `is_only_undefined` means that AFTER computed the same bits, but from undefined ones. That can
    be the interpreter's caution, so it proves nothing.
    """

    difference: ObservedDifference
    is_only_undefined: bool
    old: Array
    new: Array


def mismatches(before: RunOutcome, after: RunOutcome) -> Iterator[WordMismatch]:
    yield from _in_memory(before.execution.memory, after.execution.memory, DifferenceKind.MEMORY)
    for old_lds, new_lds in zip(before.lasting_lds, after.lasting_lds):
        yield from _in_memory(old_lds, new_lds, DifferenceKind.LDS)
    for number, (old, new) in enumerate(zip(before.waves, after.waves)):
        if len(before.handed[old]) == len(after.handed[new]):
            for position, words in enumerate(zip(before.handed[old], after.handed[new])):
                yield from _in_register(*words, position, number)


def hand_on_alike(before: RunOutcome, after: RunOutcome) -> bool:
    """Registers are paired by position, so their number must agree."""
    old, new = ([len(run.handed[wave]) for wave in run.waves] for run in (before, after))
    return old == new or not any(old + new)


def _in_memory(before: Memory, after: Memory, kind: DifferenceKind) -> Iterator[WordMismatch]:
    if not (before.stored_to or after.stored_to) and before.scattered == after.scattered:
        return
    written = np.concatenate([changed_addresses(before), changed_addresses(after)])
    starts = np.unique(written >> 2) << 2
    addresses = (starts[:, None] + np.arange(4, dtype=np.uint64)).ravel()
    old, new = (
        Value(*(octets.view(np.uint32) for octets in bytes_at(memory, addresses)))
        for memory in (before, after)
    )
    for wrong, is_only_undefined in _wrong_bits(old, new):
        if len(found := wrong.nonzero()[0]):
            start, bits = int(starts[found[0]]), int(wrong[found[0]])
            address = start + ((bits & -bits).bit_length() - 1) // 8
            texts = _text(old, found[0]), _text(new, found[0])
            difference = ObservedDifference(kind, _place(after, start), *texts, address)
            yield WordMismatch(difference, is_only_undefined, old.bits[found], new.bits[found])


def _in_register(
    before: HandedWord, after: HandedWord, position: int, wave: int
) -> Iterator[WordMismatch]:
    lanes = before.lanes & after.lanes if after.is_per_lane > before.is_per_lane else before.lanes
    old, new = (
        Value(*np.broadcast_arrays(word.value.bits, word.value.undefined_bits, lanes)[:2])
        for word in (before, after)
    )
    for wrong, is_only_undefined in _wrong_bits(old, new):
        if len(found := ((wrong & (before.mask & after.mask) != 0) & lanes).nonzero()[0]):
            lane = int(found[0]) if before.is_per_lane or after.is_per_lane else None
            where = after.name if lane is None else f"{after.name} in lane {lane}"
            difference = ObservedDifference(
                DifferenceKind.REGISTER,
                f"{where} of wave {wave}" if wave else where,
                _text(old, found[0]),
                _text(new, found[0]),
                position=position,
                wave=wave,
                lane=lane,
            )
            yield WordMismatch(difference, is_only_undefined, old.bits[found], new.bits[found])


def _wrong_bits(old: Value, new: Value) -> Iterator[tuple[Array, bool]]:
    defined = ~old.undefined_bits
    yield (old.bits ^ new.bits) & defined, False
    yield new.undefined_bits & defined, True


def _text(words: Value, index: int) -> str:
    bits, undefined = int(words.bits[index]), int(words.undefined_bits[index])
    digits = zip(f"{bits:08x}", f"{undefined:08x}")
    text = "".join(digit if mask == "0" else "?" for digit, mask in digits)
    return "undefined" if text == "?" * 8 else f"0x{text}"


def _place(memory: Memory, address: int) -> str:
    if region := memory.region_at(address):
        return f"the word at offset {address - region.start} of {region.name}"
    return f"the word at {address:#x} of {memory.name}"
