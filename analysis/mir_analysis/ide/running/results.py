"""What a run gives, as plain data. Importing this does not load NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass

from mir_analysis.execution.launch import Dimensions, KernelArgument
from mir_analysis.execution.stops import RunStatus
from mir_analysis.ide.running.lanes import LaneValues


@dataclass(frozen=True)
class OperandValue:
    """`register` has its subregister index, and `position` is among the instruction's operands."""

    register: str
    position: int
    values: LaneValues


@dataclass(frozen=True)
class WrittenBytes:
    address: int
    data: bytes
    undefined: bytes
    variable: str | None = None


@dataclass(frozen=True)
class TracedStep:
    """`active` is EXEC after the instruction."""

    line: int
    group: Dimensions
    wave: int
    active: int
    results: tuple[OperandValue, ...]


@dataclass(frozen=True)
class RunResult:
    """`line` is where the run stopped, from 0, and is None if it is done.

    `args` are the launch's, after the run, and `stored_to` has the positions of those that it
    wrote. `memory` is what was written elsewhere. `returned` is what the last wave's last
    instruction reads. `trace` may have only the first of the `steps`.
    """

    function: str
    status: RunStatus
    message: str
    line: int | None
    seed: int | None
    steps: int = 0
    wave_size: int = 0
    args: tuple[KernelArgument | None, ...] = ()
    stored_to: frozenset[int] = frozenset()
    memory: tuple[WrittenBytes, ...] = ()
    returned: tuple[OperandValue, ...] = ()
    trace: tuple[TracedStep, ...] = ()


@dataclass(frozen=True)
class SampledInstr:
    """An instruction when it was first reached. `row` counts from the top of the body."""

    row: int
    active: int
    inputs: tuple[OperandValue, ...]
    results: tuple[OperandValue, ...]
    times: int = 1


@dataclass(frozen=True)
class SampleRun:
    result: RunResult
    has_launch_file: bool
    instructions: Sequence[SampledInstr] = ()
