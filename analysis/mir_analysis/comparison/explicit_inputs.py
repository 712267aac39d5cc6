"""Writes out the made-up inputs that two runs use, so that a person can read and change them.

Guarded by tests/comparison/test_shrinking.py.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mir_analysis.comparison.dependences import MOST_TRACED_STEPS, traced
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import KernelArgument, RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.seeds import seeded_words
from mir_analysis.execution.values import Array

#: An access that is more bytes than this past a pointer stays in made-up memory.
LARGEST_BUFFER = 1 << 16
_POINTER_BYTES = 8


def with_explicit_arguments(programs: Sequence[ExecutableModule], launch: RunLaunch) -> RunLaunch:
    """A pointer gets a buffer that ends with the last word that any of the programs accesses."""
    start = Execution(programs[0], launch)
    values = start.program.semantics.argument_values(start)
    if not values:
        return launch
    ends = np.concatenate([*_ends_of_accesses(programs, launch)])
    arguments: list[KernelArgument | None] = []
    for position, value in enumerate(values):
        given = launch.args[position] if position < len(launch.args) else None
        address = int.from_bytes(value, "little") if value and len(value) == _POINTER_BYTES else 0
        sizes = ends - np.uint64(address)
        size = (int(sizes[sizes <= LARGEST_BUFFER].max(initial=0)) + 3) // 4 * 4
        if given and given.is_buffer:
            given = replace(given, data=given.data[:size], undefined=given.undefined[:size])
        elif given is None and address and size:
            rows = start.memory.load(np.zeros(1, np.intp), np.array([address], np.uint64), size)
            given = KernelArgument(True, rows.data.tobytes())
        elif given is None and value is not None:
            given = KernelArgument(False, value)
        arguments.append(given)
    return replace(launch, args=tuple(arguments))


def _ends_of_accesses(programs: Sequence[ExecutableModule], launch: RunLaunch) -> Iterator[Array]:
    for program in programs:
        run = Execution(program, launch)
        run.accesses, run.memory.scalar_loads = [], []
        run.run(until=MOST_TRACED_STEPS)
        yield np.array(run.memory.scalar_loads, np.uint64).reshape(-1, 2).sum(axis=1)
        for access in run.accesses:
            if access.memory is run.memory:
                yield access.addresses.astype(np.uint64) + np.uint64(access.size)


def with_explicit_registers(programs: Sequence[ExecutableModule], launch: RunLaunch) -> RunLaunch:
    """Gives each made-up register that is read before it is written."""
    if launch.seed is None:
        return launch
    registers = dict(launch.registers)
    for program in programs:
        lanes, start = np.arange(program.semantics.wave_size), Execution(program, launch).wave
        steps = traced(program, launch)
        read = {cell.name: cell.place for step in steps for cell in step.read_first}
        for name, place in read.items():
            positions = lanes if place.is_per_lane else lanes[:1]
            words = seeded_words(launch.seed, name, positions, launch.values)
            # Otherwise the dispatch has put a value there, such as a work-item's ID.
            if start and name not in start.physical and start.physical[name].bits[0] == words[0]:
                registers.setdefault(f"${name}", tuple(words.tolist()))
    return replace(launch, registers=registers)
