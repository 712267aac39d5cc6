"""Finds the instruction of BEFORE that each instruction of AFTER was made from.

Guarded by tests/comparison/test_first_difference.py.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from difflib import SequenceMatcher

from mir_analysis.ir.machine import MachineFunction, MachineInstr

#: With less text in common, registers have been renamed, and equal lines are equal by chance.
_LEAST_SHARE_OF_EQUAL_LINES = 0.5


def paired_instructions(before: MachineFunction, after: MachineFunction) -> dict[int, int]:
    """Maps AFTER's instruction numbers to BEFORE's. Empty if the texts have little in common."""
    old, new = before.instructions, after.instructions
    pairs: dict[int, int] = {}

    def pair_unique(key: Callable[[MachineInstr], Hashable]) -> None:
        taken = set(pairs.values())
        olds = _unique((key(instr), n) for n, instr in enumerate(old) if n not in taken)
        news = _unique((key(instr), n) for n, instr in enumerate(new) if n not in pairs)
        pairs.update((n, olds[found]) for found, n in news.items() if found and found in olds)

    changes = SequenceMatcher(None, [*map(spelling, old)], [*map(spelling, new)]).get_opcodes()
    for change, old_start, old_end, start, end in changes:
        if change == "equal":
            pairs.update(zip(range(start, end), range(old_start, old_end)))
    pair_unique(spelling)
    if len(pairs) < _LEAST_SHARE_OF_EQUAL_LINES * max(len(old), len(new)) - 1:
        return {}
    pair_unique(_virtual_results)
    taken = set(pairs.values())
    for change, old_start, old_end, start, end in changes:
        if change == "replace" and end - start == old_end - old_start:
            for number, other in zip(range(start, end), range(old_start, old_end)):
                if number not in pairs and other not in taken:
                    pairs[number] = other
    return pairs


def spelling(instr: MachineInstr) -> tuple[str, ...]:
    """The opcode and operands, without flags such as `killed`, which change no result."""
    operands = (f"{op.name}.{op.subreg}" if op.is_register else op.text for op in instr.operands)
    return instr.opcode, *operands


def _virtual_results(instr: MachineInstr) -> tuple[tuple[str, str], ...]:
    return tuple((op.name, op.subreg) for op in instr.operands if op.is_virtual and op.flags.is_def)


def _unique(entries: Iterable[tuple[Hashable, int]]) -> dict[Hashable, int]:
    listed = list(entries)
    counts = Counter(key for key, _ in listed)
    return {key: number for key, number in listed if counts[key] == 1}
