"""What hover says of a register operand and of a subregister index."""

from collections.abc import Callable
from typing import NamedTuple

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness
from mir_analysis.ide import markdown
from mir_analysis.ide.pressure.live_sets import declared_as
from mir_analysis.ir.function import Function
from mir_analysis.ir.lanes import (
    cells,
    diagram,
    hex_mask,
    lane_names,
    live_in_units,
    units_as_lanes,
)
from mir_analysis.ir.opcodes import DEBUG, PHIS
from mir_analysis.ir.operands import LaneMask, operand_lanes
from mir_analysis.syntax.nodes import Instruction, Kind, LiveIns, Operand, Statement
from mir_analysis.target.records import RegisterClass
from mir_analysis.target.tables import Target


class _Subject(NamedTuple):
    """`key` is the register's name in live sets, and `own` turns their masks into its lanes."""

    title: str
    key: str
    lanes: LaneMask
    register_class: RegisterClass | None
    own: Callable[[LaneMask], LaneMask]


def describe_register(
    liveness: Liveness, index: int, row: int, statement: Statement, operand: Operand
) -> str | None:
    """`index` and `row` are the statement's chunk and its row there."""
    target = liveness.function.target
    subject = _subject(liveness, operand) if operand.kind is Kind.REGISTER else None
    if subject is None:
        return None
    step = _step_row(liveness, index, row, statement)
    lanes = operand_lanes(operand, target)
    masks = {}
    if isinstance(statement, Instruction) and lanes is not None:
        masks[_verb(statement, operand)] = lanes
    elif isinstance(statement, LiveIns):
        masks["live in"] = live_in_units(operand, target)
    if step is not None and not _is_reserved(operand, target):
        before, after = liveness.around(index, step, subject.key)
        masks |= {
            "live before": before.get(subject.key, 0),
            "live after": after.get(subject.key, 0),
        }
    rows = [_row(label, subject.own(mask), subject, target) for label, mask in masks.items()]
    is_phi_input = isinstance(statement, Instruction) and statement.opcode in PHIS
    return markdown.paragraphs(
        subject.title,
        markdown.table(rows) if rows else "",
        "A PHI reads this at the end of its predecessor."
        if is_phi_input and not operand.flags.is_def
        else "",
    )


def describe_index(function: Function, name: str, register: str | None) -> str | None:
    """`register` is the virtual register to which the index is applied, if any."""
    target = function.target
    index = target.subreg_index(name) if target else None
    if index is None:
        return None
    place = ""
    if index.offset is not None and index.size is not None:
        place = f": {_bits(index.size)}, from bit {index.offset}"
    register_class = function.registers[register].register_class if register else None
    # With no register to show it in, the diagram goes as far as the index does.
    lanes = register_class.lane_mask if register_class else (1 << index.lane_mask.bit_length()) - 1
    row = ("lanes", hex_mask(index.lane_mask), diagram(index.lane_mask, cells(lanes, target)))
    return markdown.paragraphs(
        f"Subregister index {markdown.code(name)}{place}", markdown.table([row])
    )


def _subject(liveness: Liveness, operand: Operand) -> _Subject | None:
    function, name = liveness.function, markdown.code(operand.name)
    if operand.is_virtual:
        info, lanes = function.registers[operand.name], liveness.scale(operand.name).lanes
        declared = markdown.code(declared_as(info)) if info.class_name else "no class or type"
        size = f", {_bits(info.size_bits)}" if info.size_bits else ""
        title = f"{name}: {declared}{size}"
        return _Subject(title, operand.name, lanes, info.register_class, lambda mask: mask & lanes)
    register = function.target.register(operand.name[1:]) if function.target else None
    register_class = (register.base_class or register.minimal_class) if register else None
    if register is None or register_class is None:
        return None
    lanes = register_class.lane_mask
    return _Subject(
        f"{name}: one of {markdown.code(register_class.name)}, {_bits(register_class.size_bits)}",
        PHYSICAL,
        lanes,
        register_class,
        lambda units: units_as_lanes(units, register) & lanes,
    )


def _is_reserved(operand: Operand, target: Target | None) -> bool:
    """Such a register needs no entry in `liveins`, so where it is live is not known."""
    register = target.register(operand.name[1:]) if target and not operand.is_virtual else None
    return target is not None and register is not None and register in target.reserved


def _bits(size: int) -> str:
    return "1 bit" if size == 1 else f"{size} bits"


def _step_row(liveness: Liveness, index: int, row: int, statement: Statement) -> int | None:
    """A member of a bundle has the bundle's step. A debug instruction has none."""
    if not isinstance(statement, Instruction) or statement.opcode in DEBUG:
        return None
    return max(step[0] for step in liveness.locals[index].steps if step[0] <= row)


def _verb(instruction: Instruction, operand: Operand) -> str:
    if operand.flags.is_def:
        return "writes"
    if instruction.opcode in DEBUG:
        return "describes"
    return "ignores (undef)" if operand.flags.is_undef else "reads"


def _row(label: str, mask: LaneMask, subject: _Subject, target: Target | None) -> tuple[str, ...]:
    if target is None or subject.register_class is None:
        # Without a class there are no subregisters to tell apart.
        return (label, "all" if mask else "none")
    names = lane_names(mask, target, subject.register_class)
    return (label, hex_mask(mask), diagram(mask, cells(subject.lanes, target)), names)
