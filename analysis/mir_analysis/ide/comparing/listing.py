"""The input that shows a difference, as text for people. Importing this does not load NumPy."""

from collections.abc import Iterator
from math import prod

from mir_analysis.execution.launch import RunLaunch
from mir_analysis.ide.running.lanes import LaneValues, lanes_text, mask_text
from mir_analysis.ide.running.listing import argument_lines, look_like_floats
from mir_analysis.words import counted

_MOST_RUNS = 6
_MOST_LANES = 64


def input_lines(launch: RunLaunch) -> Iterator[str]:
    shape = counted(prod(launch.groups), "work-group")
    if launch.group_size:
        shape += f" of {counted(prod(launch.group_size), 'work-item')}"
    active = -1 if launch.active_lanes is None else launch.active_lanes
    if launch.active_lanes is not None:
        shape += f", lanes {{{mask_text(active, _MOST_LANES)}}} active"
    yield f"input: {shape}"
    for index, argument in enumerate(launch.args):
        if argument:
            yield from (f"  {line}" for line in argument_lines(index, argument))
    for name, numbers in launch.registers.items():
        width = 32 * max(1, *((number.bit_length() + 31) // 32 for number in numbers))
        bits = tuple(number % (1 << width) for number in numbers)
        shown_as = "f32" if width == 32 and look_like_floats(bits) else "int"
        values = LaneValues(bits, (0,) * len(bits), width, shown_as, active)
        yield f"  {name} = {lanes_text(values, _MOST_RUNS, inactive=False)}"
    if launch.seed is not None:
        among = f" and {counted(len(launch.values), 'value')}" if launch.values else ""
        yield f"  all else is made up, from seed {launch.seed}{among}"
