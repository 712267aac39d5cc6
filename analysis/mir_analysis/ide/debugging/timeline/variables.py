"""What a debugger shows of a step: a tree of named values, and answers to expressions."""

import re
from collections.abc import Iterator
from functools import partial

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.summary import ENTRY, Lanes
from mir_analysis.ide import markdown
from mir_analysis.ide.debugging.timeline.conditions import (
    BadCondition,
    is_condition,
    parse_condition,
    quantity,
    quantity_named,
)
from mir_analysis.ide.debugging.timeline.figures import figures
from mir_analysis.ide.debugging.timeline.steps import Timeline, Variable
from mir_analysis.ide.divergence.marks import describe_value
from mir_analysis.ide.hovering.registers import describe_register
from mir_analysis.ide.pressure.live_sets import declared_as, physical_registers
from mir_analysis.ir.lanes import hex_mask, lane_names
from mir_analysis.regalloc.pools import register_budget
from mir_analysis.syntax.nodes import Instruction, LiveIns
from mir_analysis.syntax.prefixes import PREFIXES
from mir_analysis.target.backend import backend_of
from mir_analysis.uniformity.states import ValueState
from mir_analysis.unit import Unit

_REGISTER = re.compile(rf"(?!%(?:{PREFIXES})\.)([%$][-\w$]+)(?:[.:(].*)?")
_FLAGS = (
    *("isSSA", "noPhis", "noVRegs", "tracksRegLiveness"),
    *("legalized", "regBankSelected", "selected", "failedISel"),
)


def scopes(timeline: Timeline, index: int, line: int) -> list[Variable]:
    step = timeline.steps[index]
    unit = step.state.unit
    found = [
        Variable("Function", "", lambda: list(_function(timeline, index))),
        Variable("Live registers", "", partial(_live, unit, line)),
    ]
    if step.register_file:
        found.append(Variable("Register file", "", step.register_file))
    return found


def _function(timeline: Timeline, index: int) -> Iterator[Variable]:
    step = timeline.steps[index]
    unit, found = step.state.unit, figures(step.state)
    yield Variable("step", step.title)
    yield Variable("by", timeline.origin)
    if step.remarks:
        yield Variable("remarks", step.remarks)
    yield Variable("instructions", str(found.instructions))
    yield Variable("blocks", str(found.blocks))
    yield _group("pressure", found.pressure, [_peak(unit, *p) for p in found.pressure.items()])
    yield from _budget(unit)
    if found.occupancy:
        why = Variable("reason", found.occupancy.reason)
        yield Variable("occupancy", str(found.occupancy.number), lambda: [why])
    yield Variable("spills", str(step.spills))
    yield Variable("properties", ", ".join(_properties(unit)) or "none")


def _group(name: str, counts: dict[str, int], members: list[Variable]) -> Variable:
    summary = ", ".join(f"{count} {file}" for file, count in counts.items())
    return Variable(name, summary or "none", lambda: members)


def _peak(unit: Unit, file: str, count: int) -> Variable:
    peak = unit.pressure.peaks.get(file)
    if peak is None:
        return Variable(file.lower(), "0")
    line = unit.chunk_line(peak.chunk) + peak.row
    where = Variable("peak at line", str(line + 1))
    return Variable(file.lower(), str(count), lambda: [where, *_live(unit, line)])


def _budget(unit: Unit) -> Iterator[Variable]:
    if budgets := backend_of(unit.context.target).budgets_at_step(unit):
        counts = {file: budget.number for file, budget in budgets.items()}
        members = [Variable(file.lower(), f"{b.number}: {b.reason}") for file, b in budgets.items()]
    else:
        model, peaks = unit.pressure.model, unit.pressure.peaks
        limits = model.limits
        if budget := register_budget(unit.context):
            limits = {file: pool.capacity for file, pool in budget.pools(unit.pressure).items()}
        counts = {file: limits[file] for file in peaks if file in limits}
        members = [Variable(file.lower(), str(count)) for file, count in counts.items()]
    if counts:
        yield _group("budget", counts, members)


def _properties(unit: Unit) -> list[str]:
    """The function's properties, as llc has them once it has loaded the text."""
    found, header = unit.facts.properties, unit.context.header
    derived = {
        "isSSA": found.is_ssa,
        "noPhis": not found.has_phis,
        "noVRegs": not found.has_virtual_registers,
    }
    written = {name: header.flag(name) for name in _FLAGS}
    return [name for name, on in written.items() if (derived.get(name) if on is None else on)]


def live_before(unit: Unit, line: int) -> Lanes:
    """The lanes live before the first instruction from this line on, or before its bundle."""
    for index in unit.chunks_between(line, line):
        row = line - unit.chunk_line(index)
        rows = [step[0] for step in unit.liveness.locals[index].steps if step[0] != ENTRY]
        chunk = unit.function.chunks[index]
        heads = [g[0][0] for g in chunk.grouped(chunk.instructions) if g[0][0] <= row <= g[-1][0]]
        if later := [r for r in rows if r >= min([row, *heads])]:
            return unit.liveness.around(index, later[0])[0]
        if rows:
            return unit.liveness.around(index, rows[-1])[1]
    return {}


def _live(unit: Unit, line: int) -> list[Variable]:
    live = live_before(unit, line)
    names = sorted(live.keys() - {PHYSICAL}, key=lambda name: (len(name), name))
    found = [Variable(name, _live_register(unit, name, live[name])) for name in names]
    physical = physical_registers(unit.liveness, live.get(PHYSICAL, 0))
    if physical:
        found.append(Variable("physical", physical))
    return found


def _live_register(unit: Unit, name: str, mask: int) -> str:
    info, target = unit.function.registers[name], unit.function.target
    parts = [declared_as(info)]
    if target and info.register_class:
        parts.append(f"lanes {hex_mask(mask)} ({lane_names(mask, target, info.register_class)})")
    if unit.uniformity and (state := unit.uniformity.state(name)) is not ValueState.UNKNOWN:
        parts.append(state)
    return ", ".join(filter(None, parts))


def evaluate(timeline: Timeline, index: int, line: int, expression: str) -> str:
    """The value of a register, a quantity or a condition. Raises `BadCondition`."""
    expression = expression.strip()
    if register := _REGISTER.fullmatch(expression):
        return _register(timeline, index, line, register[1])
    if name := quantity_named(timeline, expression.lower()):
        value = quantity(timeline, index, name)
        return "not known" if value is None else str(value)
    if is_condition(expression):
        return str(parse_condition(expression, timeline).holds(timeline, index)).lower()
    if shown := next((v for v in _function(timeline, index) if v.name == expression), None):
        return shown.value
    raise BadCondition("write a register (`%12`), a quantity (`spills`) or a condition")


def _register(timeline: Timeline, index: int, line: int, name: str) -> str:
    """What hover says of its first definition, or failing that of its first mention."""
    state = timeline.steps[index].state
    unit = state.unit
    mentions = [
        (not operand.flags.is_def, number, row, statement, operand)
        for number, chunk in enumerate(unit.function.chunks)
        if any(name in text for text in chunk.texts)
        for row, statement in chunk.statements
        if isinstance(statement, Instruction | LiveIns)
        for operand in statement.operands
        if operand.name == name
    ]
    if not mentions:
        raise BadCondition(f"{name} does not occur in the function after this step")
    is_use, number, row, statement, operand = min(mentions, key=lambda mention: mention[:3])
    title, _, lanes = (
        describe_register(unit.liveness, number, row, statement, operand) or name
    ).partition("\n\n")
    where = f"{'First named' if is_use else 'Defined'} on line {unit.chunk_line(number) + row + 1}"
    parts = [markdown.plain(title), f"{where}: {statement.line.strip()}", markdown.plain(lanes)]
    if operand.is_virtual:
        mask = live_before(unit, line).get(name)
        here = f"live: {_live_register(unit, name, mask)}" if mask else "not live"
        parts.append(f"Before line {line + 1} it is {here}")
        parts.append(markdown.plain(describe_value(unit, name, lambda _, text: text)))
    return "\n".join(filter(None, parts))
