"""Rematerialization: computes a cheap value again just above an instruction that uses it.

A constant can be repeated anywhere. A value with inputs is repeated only further down its own
block, while the inputs are unchanged. Guarded by tests/ide/test_moving.py.
"""

from collections.abc import Sequence

from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.ir.rewriter import Rewriter
from mir_analysis.ir.text_edits import line_after
from mir_analysis.scheduling.arrangement import RowChanges
from mir_analysis.scheduling.dependences import SIDE_EFFECTS, footprint
from mir_analysis.scheduling.rules import SchedulingRules


def readers(function: MachineFunction, name: str) -> list[int]:
    numbers = dict.fromkeys(function.users.get(name, ()))
    return [number for number in numbers if not function.instructions[number].is_debug]


def can_rematerialize(
    function: MachineFunction, rules: SchedulingRules, name: str, user: int
) -> bool:
    """Whether repeating the definition of `name` above this user is sound, and changes anything."""
    number = function.definition.get(name)
    if number is None or not _is_cheap(function.instructions[number], rules):
        return False
    definition, instr = function.instructions[number], function.instructions[user]
    if (
        footprint(instr, rules).boundary
        or sum(name in i.results for i in function.instructions) > 1
    ):
        return False
    is_below = number < user and function.block_of[number] == function.block_of[user]
    between = function.instructions[number + 1 : user] if is_below else []
    if is_below and all(each.is_debug for each in between):
        return False
    # Under another EXEC, the new value is missing from threads that are off.
    sees_other_threads = bool(instr.ties) or not instr.desc or instr.desc.is_convergent
    if _is_constant(definition, rules) and not sees_other_threads:
        return True
    inputs = footprint(definition, rules).reads
    return is_below and not any(
        each.boundary or any(lanes & each.writes.get(n, 0) for n, lanes in inputs.items())
        for each in (footprint(other, rules) for other in between)
    )


def rematerialize(
    function: MachineFunction, rules: SchedulingRules, name: str, users: Sequence[int]
) -> RowChanges:
    """Each user gets a register of its own. If no reader is left, the first takes the old one."""
    rewriter = Rewriter(function)
    instructions, number = function.instructions, function.definition[name]
    definition = instructions[number]
    leaving = []
    if len(users) == len(readers(function, name)):
        leaving = [definition, *_debug_values_below(function, number, name)]
    # EXEC, which is all that a constant reads, outlives any kill.
    if not _is_constant(definition, rules):
        _keep_inputs_alive(rewriter, number, max(users))
    template = rewriter.current(definition) or definition
    class_name = function.registers[name].class_name
    above: dict[MachineInstr, list[str]] = {}
    for user in (instructions[each] for each in users):
        if leaving and not above:
            above[user] = [_line(rewriter.current(each) or each) for each in leaving]
            continue
        new, old = rewriter.new_register(class_name), template.operands[0]
        result = rewriter.operands.register(new, "", old.flags, class_name, type_=old.type)
        above[user] = [_line(template.with_operands({0: result}))]
        for position, op in enumerate(user.operands):
            if op.name == name:
                renamed = rewriter.operands.register(
                    new, op.subreg, op.flags, "", op.tied_to, op.type
                )
                rewriter.set_operand(user, position, renamed)
    changes = {
        function.row(instr): [*above.get(instr, ()), _line(rewriter.current(instr) or instr)]
        for instr in (*rewriter.replaced, *above)
    }
    return changes | {function.row(instr): [] for instr in leaving}


def _line(instr: MachineInstr) -> str:
    return line_after(instr.origin, instr) or ""


def _is_cheap(instr: MachineInstr, rules: SchedulingRules) -> bool:
    desc = instr.desc
    if not desc or not desc.is_rematerializable or desc.is_meta or desc.is_convergent:
        return False
    touched = footprint(instr, rules)
    if touched.boundary or desc.may_load or SIDE_EFFECTS in touched.reads:
        return False
    return (
        list(touched.writes) == instr.results == [instr.operands[0].name]
        and not instr.operands[0].subreg
        and instr.results[0] not in instr.inputs
        and all(mark.token("DEBUG_LOCATION") for mark in instr.marks)
    )


def _is_constant(instr: MachineInstr, rules: SchedulingRules) -> bool:
    registers = (op for op in instr.operands[1:] if op.is_register)
    return all(op.flags.is_implicit and op.name == rules.exec_register for op in registers)


def _debug_values_below(function: MachineFunction, number: int, name: str) -> list[MachineInstr]:
    found = []
    for instr in function.instructions[
        number + 1 : function.in_block[function.block_of[number]].stop
    ]:
        if not instr.is_debug:
            break
        if name in instr.inputs:
            found.append(instr)
    return found


def _keep_inputs_alive(rewriter: Rewriter, number: int, last_user: int) -> None:
    instructions = rewriter.function.instructions
    inputs = [op for op in instructions[number].operands if op.reads]
    for instr in instructions[number : last_user + 1]:
        for position, operand in enumerate(instr.operands):
            if operand.flags.is_killed and any(_overlap(operand, each) for each in inputs):
                alive = rewriter.operands.reflagged(operand, is_killed=False)
                rewriter.set_operand(instr, position, alive)


def _overlap(first: MachineOperand, second: MachineOperand) -> bool:
    if first.is_virtual or second.is_virtual:
        return first.name == second.name
    return bool(first.reads & second.reads)
