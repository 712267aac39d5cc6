"""Each register against the class that its place needs, and generic ones against the stage."""

from collections.abc import Iterator

from mir_analysis.ir.opcodes import DEBUG
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.problems import Code, Problem
from mir_analysis.target.records import RegisterClass
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.repairs import offering_class

WRONG_CLASS = Code(
    "register-class",
    "A register is not in the class that its operand needs.",
    "bb.0:\n  %0:sreg_32 = V_MOV_B32_e32 0, implicit $exec\n",
)
WRONG_SUBREG = Code(
    "subregister-index",
    "A register's class does not have this subregister index.",
    "bb.0:\n  %0:vreg_64_align2 = IMPLICIT_DEF\n  S_NOP 0, implicit %0.sub2\n",
)
GENERIC_REGISTER = Code(
    "generic-register",
    "A generic register lacks a type or a bank, or stands where a class is needed.",
    "---\nname: f\nregBankSelected: true\nbody: |\n  bb.0:\n    %0:_(s32) = G_IMPLICIT_DEF\n...\n",
)


def check_registers(mi: CheckedInstr) -> Iterator[Problem]:
    for operand in mi.operands:
        needed = operand.expected.register_class if operand.expected else None
        if needed and operand.expected and operand.expected.varies and mi.is_guess:
            needed = None
        if operand.register_class:
            problem = _virtual(mi, operand, operand.register_class, needed)
        elif operand.info:
            problem = _generic(mi, operand, operand.info, needed)
        elif operand.register and needed and not needed.contains(operand.register):
            message = f"{_needs(mi, operand, needed)}, and {operand.shown} is not in it"
            problem = WRONG_CLASS.at(operand.span, message)
        else:
            continue
        if problem:
            yield problem


def _needs(mi: CheckedInstr, operand: CheckedOperand, needed: RegisterClass) -> str:
    return f"{operand.label} of `{mi.opcode.name}` needs class `{needed.name}`"


def _virtual(
    mi: CheckedInstr, operand: CheckedOperand, own: RegisterClass, needed: RegisterClass | None
) -> Problem | None:
    target, index, name = mi.target, operand.subreg, operand.name
    if index is None:
        if needed is None or needed.has_subclass_eq(own):
            return None
        message = f"{_needs(mi, operand, needed)}, but `{name}` is `{own.name}`"
        return _wrong_class(operand, message, target.common_subclass(own, needed))

    having = target.subclass_with_subreg(own, index)
    if having is not own:
        message = f"`{name}` is `{own.name}`, which has no `{index.name}`"
        if having:
            message += f" in some of its registers; `{having.name}` has it in all"
        span = operand.token_span("SUBREG")
        subjects = [name] if having else [f"{name}.{index.id}"]
        return offering_class(WRONG_SUBREG.at(span, message, subjects=subjects), name, having)
    if needed is None:
        return None
    fitting = target.matching_super_class(target.largest_legal_superclass(own), needed, index)
    if fitting and fitting.has_subclass_eq(own):
        return None
    message = f"{_needs(mi, operand, needed)}, but `{index.name}` of `{own.name}` is not in it"
    return _wrong_class(operand, message, target.common_subclass(own, fitting) if fitting else None)


def _wrong_class(operand: CheckedOperand, message: str, narrower: RegisterClass | None) -> Problem:
    if narrower and narrower.is_allocatable:
        message += f"; `{narrower.name}` would do"
    problem = WRONG_CLASS.at(operand.span, message, subjects=[operand.name])
    return offering_class(problem, operand.name, narrower)


def _generic(
    mi: CheckedInstr, operand: CheckedOperand, info: RegisterInfo, needed: RegisterClass | None
) -> Problem | None:
    name, properties, bank = operand.name, mi.properties, info.bank
    if operand.subreg:
        message = f"`{name}` is generic, and only a register with a class has subregisters"
        return WRONG_SUBREG.at(operand.token_span("SUBREG"), message, subjects=[name])
    # A debug value may still name a register whose definition is gone.
    if mi.opcode.name in DEBUG and not mi.context.header.flag("tracksDebugUserValues"):
        return None
    if properties.is_selected:
        message = f"`{name}` needs a register class in a function with `selected: true`"
    elif info.type is None:
        message = f"`{name}` is generic, so it needs a type, as in `{name}(s32)`"
    elif bank is None and properties.is_bank_selected:
        message = f"`{name}` needs a bank in a function with `regBankSelected: true`"
    elif bank and not info.type.is_scalable and (info.size_bits or 0) > bank.max_size:
        message = f"bank `{bank.name}` holds {bank.max_size} bits, but `{name}` is `{info.type}`"
    elif needed and not mi.opcode.is_pre_isel:
        message = f"{_needs(mi, operand, needed)}, but `{name}` is generic"
    else:
        return None
    return GENERIC_REGISTER.at(operand.span, message, subjects=[name])
