"""How often each block runs for one run of the function, by its branch probabilities."""

import re

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.machine import MachineBasicBlock, MachineFunction

_PROBABILITY = re.compile(r"\(\s*(0x[0-9a-fA-F]{1,8}|[0-9]{1,10})\s*\)")
# What LLVM's BlockFrequencyInfo assumes of a loop with no exit.
_MOST_TRIPS = 4096
_CALLER = -1


def block_frequencies(function: MachineFunction) -> list[float]:
    """A block's frequency is the sum of its edges'. Those equations are solved by elimination."""
    incoming: list[dict[int, float]] = [{} for _ in function.blocks]
    dependents: list[set[int]] = [set() for _ in function.blocks]
    incoming[0][_CALLER] = 1.0

    def add(source: int, target: int, share: float) -> None:
        incoming[target][source] = incoming[target].get(source, 0) + share
        if source != _CALLER:
            dependents[source].add(target)

    for block in function.blocks:
        for target, share in zip(block.successors, _shares(function, block), strict=True):
            add(block.index, target, share)
    for index in reversed(range(len(incoming))):
        checkpoint()
        trips = 1 / max(1 - incoming[index].pop(index, 0), 1 / _MOST_TRIPS)
        incoming[index] = {source: share * trips for source, share in incoming[index].items()}
        for earlier in sorted(each for each in dependents[index] if each < index):
            back = incoming[earlier].pop(index)
            for source, share in incoming[index].items():
                add(source, earlier, share * back)
    found = {_CALLER: 1.0}
    for index, edges in enumerate(incoming):
        found[index] = sum(found[source] * share for source, share in edges.items())
    return [found[index] for index in range(len(incoming))]


def _shares(function: MachineFunction, block: MachineBasicBlock) -> list[float]:
    """Equal, unless each successor has its probability written."""
    texts = function.source.chunks[block.source.chunks[0]].texts
    lines = (text.partition(";")[0] for text in texts if text.lstrip().startswith("successors"))
    written = [
        int(number, 16 if number.startswith("0x") else 10)
        for line in lines
        for number in _PROBABILITY.findall(line)
    ]
    if len(written) != len(block.successors) or not any(written):
        written = [1] * len(block.successors)
    return [each / sum(written) for each in written]
