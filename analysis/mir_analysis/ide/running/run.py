"""Runs a function to its end, and collects what it did.

Guarded by tests/cli/test_run.py and tests/lsp/test_sample_runs.py.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import groupby

from mir_analysis.execution.code import FunctionCode
from mir_analysis.execution.launch import KernelArgument, RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.memory import Memory
from mir_analysis.execution.stops import NotModelled, RunStatus
from mir_analysis.execution.wave import Call, Jump, Transfer, Wave
from mir_analysis.ide.running.lanes import read_lanes
from mir_analysis.ide.running.results import (
    OperandValue,
    RunResult,
    SampledInstr,
    SampleRun,
    TracedStep,
    WrittenBytes,
)
from mir_analysis.ide.running.start import executable, line_of
from mir_analysis.ide.running.uses import shown_type
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.printer import spelt
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit

#: A made-up loop count is often in the billions, so such a run is given up sooner.
MADE_UP_LAUNCH = RunLaunch(seed=0, max_steps=100_000)
MOST_RECORDED_STEPS = 20_000

_TypeChooser = Callable[[FunctionCode, int, int], str]


def run_function(
    document: Document, unit: Unit, launch: RunLaunch, *, trace: bool = False
) -> RunResult:
    steps: list[TracedStep] = []
    choose_type, line = cache(shown_type), cache(partial(line_of, document))

    def record(wave: Wave, number: int) -> bool:
        code = wave.frame.code
        results = _values(wave, code, number, _result_positions, choose_type)
        steps.append(
            TracedStep(line(code, number), wave.group.id, wave.index, wave.exec_mask, results)
        )
        return len(steps) == MOST_RECORDED_STEPS

    def drive(execution: Execution) -> None:
        if trace:
            execution.run(record)
        execution.run()

    return replace(_run(document, unit, launch, drive), trace=tuple(steps))


def sample_run(document: Document, unit: Unit, launch: RunLaunch) -> SampleRun:
    """A run that keeps the operands of each of the function's instructions, when first reached."""
    sampled: dict[int, SampledInstr] = {}
    times: Counter[int] = Counter()

    def first_time(code: FunctionCode, number: int, wave: Wave) -> Jump | Call | Transfer | None:
        # Decoding puts the instruction's own action in the place of this one.
        action = code.decode(number)
        if len(sampled) == MOST_RECORDED_STEPS:
            return action(wave)
        row = code.function.row(code.function.instructions[number])
        inputs = _values(wave, code, number, _input_positions)
        # The inputs of an instruction that faults are the ones that people want to see.
        sampled[number] = before = SampledInstr(row, wave.exec_mask, inputs, ())
        transfer = action(wave)
        sampled[number] = replace(before, results=_values(wave, code, number, _result_positions))
        return transfer

    def drive(execution: Execution) -> None:
        code = execution.program.entry

        def count(wave: Wave, number: int) -> None:
            if wave.frame.code is code:
                times[number] += 1

        code.actions[:] = [partial(first_time, code, n) for n in range(len(code.actions))]
        execution.run(count)

    result = _run(document, unit, launch, drive)
    instructions = (replace(sampled[n], times=times[n] or 1) for n in sorted(sampled))
    return SampleRun(result, launch is not MADE_UP_LAUNCH, tuple(instructions))


def _run(
    document: Document, unit: Unit, launch: RunLaunch, drive: Callable[[Execution], None]
) -> RunResult:
    name = unit.name or ""
    try:
        program = executable(document, unit)
    except NotModelled as stop:
        line = unit.section.name_line
        return RunResult(name, stop.status, str(stop), line, launch.seed, args=launch.args)
    execution = Execution(program, launch)
    drive(execution)
    ending, wave = execution.ending, execution.wave
    assert ending is not None
    is_done = ending.status is RunStatus.DONE
    returned: tuple[OperandValue, ...] = ()
    if is_done and wave and ending.number is not None:
        returned = _values(wave, ending.code, ending.number, _input_positions)
    return RunResult(
        name,
        ending.status,
        ending.message,
        None if is_done else line_of(document, ending.code, ending.number),
        launch.seed,
        execution.steps,
        program.semantics.wave_size,
        _arguments_after(launch, execution.memory),
        frozenset(
            each.argument for each in execution.memory.stored_to if each.argument is not None
        ),
        tuple(_written_elsewhere(execution.memory)),
        returned,
    )


def _arguments_after(launch: RunLaunch, memory: Memory) -> tuple[KernelArgument | None, ...]:
    buffers = {region.argument: region for region in memory.regions}
    return tuple(
        replace(given, data=region.data.tobytes(), undefined=region.undefined.tobytes())
        if given and (region := buffers.get(index))
        else given
        for index, given in enumerate(launch.args)
    )


def _written_elsewhere(memory: Memory) -> Iterator[WrittenBytes]:
    """The global variables that were stored to, whole, and then the bytes in no region."""
    for region in sorted(memory.stored_to, key=lambda each: each.name):
        if region.argument is None:
            data, undefined = region.data.tobytes(), region.undefined.tobytes()
            yield WrittenBytes(region.start, data, undefined, region.name)
    in_order = enumerate(sorted(memory.scattered))
    for _, adjacent in groupby(in_order, lambda entry: entry[1] - entry[0]):
        addresses = [address for _, address in adjacent]
        octets, masks = zip(*(memory.scattered[address] for address in addresses), strict=True)
        yield WrittenBytes(addresses[0], bytes(octets), bytes(masks))


def _values(
    wave: Wave,
    code: FunctionCode,
    number: int,
    choose_positions: Callable[[MachineInstr], list[int]],
    choose_type: _TypeChooser = shown_type,
) -> tuple[OperandValue, ...]:
    instr, found = code.function.instructions[number], []
    for position in choose_positions(instr):
        operand = instr.operands[position]
        # A register such as `$mode` has no value to show.
        with suppress(NotModelled):
            place = code.decoder.place(operand)
            values = read_lanes(wave, place, choose_type(code, number, position))
            found.append(OperandValue(spelt(operand.name, operand.subreg), position, values))
    return tuple(found)


def _input_positions(instr: MachineInstr) -> list[int]:
    """A PHI reads its inputs in other blocks, and a bundle's head reads none itself."""
    if instr.is_phi or instr.is_debug or instr.opcode == "BUNDLE":
        return []
    return [
        position
        for position, operand in enumerate(instr.operands)
        if operand.is_register and not (operand.flags.is_def or operand.flags.is_undef)
    ]


def _result_positions(instr: MachineInstr) -> list[int]:
    """A call's results come only when it returns."""
    if instr.opcode == "BUNDLE" or (instr.desc and instr.desc.is_call):
        return []
    positions, written = [], 0
    for position, operand in enumerate(instr.operands):
        if not (operand.is_register and operand.flags.is_def):
            continue
        units = 0 if operand.is_virtual else operand.writes
        if not (operand.flags.is_implicit and (operand.flags.is_dead or units & written)):
            positions.append(position)
            written |= units
    return positions
