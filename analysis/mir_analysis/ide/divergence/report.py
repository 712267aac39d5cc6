"""A whole function's uniformity, as data and as llc's `print-machine-uniformity` prints it."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mir_analysis.flow.cycles import Cycle
from mir_analysis.ir.llc_printer import Printer
from mir_analysis.snapshot import Document
from mir_analysis.syntax.nodes import Kind
from mir_analysis.uniformity.causes import chain_to, why_uniform
from mir_analysis.uniformity.states import UniformityInfo, ValueState
from mir_analysis.unit import Unit

_MARKS = {True: "  DIVERGENT: ", False: " " * 13}


class ValueReport(NamedTuple):
    register: str
    line: int
    state: ValueState


class BlockUniformity(NamedTuple):
    name: str
    divergent_terminator: bool
    values: list[ValueReport]


class Reason(NamedTuple):
    line: int
    text: str


def block_uniformities(unit: Unit, uniformity: UniformityInfo) -> list[BlockUniformity]:
    code = uniformity.code
    return [
        BlockUniformity(
            block.name,
            block.index in uniformity.llvm.branches,
            [
                ValueReport(name, unit.section.body_line + code.row(instr), uniformity.state(name))
                for instr in code.blocks[block.index].instructions
                for name in instr.results
            ],
        )
        for block in unit.function.blocks
    ]


def reasons(document: Document, unit: Unit, uniformity: UniformityInfo, name: str) -> list[Reason]:
    """Why a register that the function defines has its state, source first."""
    number, state = uniformity.code.definition[name], uniformity.state(name)
    if state in (ValueState.DIVERGENT, ValueState.LANE_MASK):
        return [
            Reason(document.locate(step.span, unit).start.line, f"`{step.subject}` {step.text}")
            for step in chain_to(uniformity, number, name)
        ]
    line = document.locate(uniformity.code.instructions[number].origin.span, unit).start.line
    if state is ValueState.UNKNOWN:
        return [Reason(line, "it depends on a broken line, or on a register that nothing defines")]
    return [Reason(line, why_uniform(uniformity, name))]


def llc_listing(unit: Unit, uniformity: UniformityInfo) -> Iterator[str]:
    """The lines that llc prints, though its order of cycles and late reads varies between runs."""
    code, llvm = uniformity.code, uniformity.llvm
    printer = Printer(unit.function)

    def shown(number: int) -> str:
        return printer.instruction(code.instructions[number].origin.parsed)

    def value(name: str) -> str:
        return f"{printer.register(name)}: {shown(code.definition[name])}"

    yield f"MachineUniformityInfo for function: @{unit.name}"
    if not (llvm.values or llvm.branches or llvm.exiting):
        yield "ALL VALUES UNIFORM"
        return
    for title, cycles in (
        ("ASSUMED DIVERGENT", llvm.assumed_divergent),
        ("WITH DIVERGENT EXIT", llvm.exiting),
    ):
        if cycles:
            yield f"CYCLES {title}:"
        yield from (f"  {_cycle(unit, cycle)}" for cycle in cycles)
    if llvm.late_reads:
        yield from ["", "TEMPORAL DIVERGENCE LIST:"]
    for user, (_, _, cycle, name) in llvm.late_reads:
        yield from (f"Value         :{value(name)}", f"Used by       :{shown(user)}")
        yield from (f"Outside cycle :{_cycle(unit, cycle)}", "") if cycle else ()
    yield from _block_listings(unit, uniformity, printer, shown)


def _block_listings(
    unit: Unit, uniformity: UniformityInfo, printer: Printer, shown: Callable[[int], str]
) -> Iterator[str]:
    code, llvm = uniformity.code, uniformity.llvm
    physical = _physical_definitions(uniformity)
    for block, numbers in enumerate(code.in_block):
        yield from ("", f"BLOCK {_block(unit, block)}", "DEFINITIONS")
        # llc ends no line after a physical register that has several definitions.
        unended = ""
        for number in numbers:
            for op in code.instructions[number].operands:
                if op.kind is Kind.REGISTER and op.flags.is_def:
                    unended += _MARKS[op.name in llvm.values]
                    if op.is_virtual or physical[op.name] == 1:
                        name = printer.register(op.name) if op.is_virtual else op.name
                        yield f"{unended}{name}: {shown(number)}"
                        unended = ""
                    else:
                        unended += op.name
        yield f"{unended}TERMINATORS"
        ends = (number for number in numbers if llvm.verdicts[number].is_terminator)
        yield from (_MARKS[block in llvm.branches] + shown(number) for number in ends)
        yield "END BLOCK"


def _physical_definitions(uniformity: UniformityInfo) -> Counter[str]:
    operands = (op for instr in uniformity.code.instructions for op in instr.operands)
    return Counter(op.name for op in operands if op.flags.is_def and not op.is_virtual)


def _block(unit: Unit, index: int) -> str:
    label = unit.function.blocks[index].label
    return f"bb.{index}.{label.ir_name if label else ''}".rstrip(".")


def _cycle(unit: Unit, cycle: Cycle) -> str:
    entries = " ".join(_block(unit, block) for block in cycle.entries)
    others = "".join(f" {_block(unit, b)}" for b in cycle.blocks if b not in cycle.entries)
    return f"depth={cycle.depth}: entries({entries}){others}"
