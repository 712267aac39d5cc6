"""Every virtual register needs one class or bank, and a generic one needs one type."""

from collections.abc import Iterator, Mapping

from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.ir.types import parse_type
from mir_analysis.problems import Code, Edit, Fix, Problem, change_to
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.text import Span
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand

NO_CLASS = Code(
    "missing-class",
    "Nothing gives a virtual register a class or a bank.",
    "bb.0:\n  %0 = S_MOV_B32 0\n",
)
NO_TYPE = Code(
    "missing-type",
    "The definition of a generic register gives no type.",
    "bb.0:\n  %0:_ = G_IMPLICIT_DEF\n",
)
CLASS_CONFLICT = Code(
    "class-conflict",
    "A virtual register is given two classes or banks.",
    "bb.0:\n  %0:sreg_32 = S_MOV_B32 0\n  S_NOP 0, implicit %0:vgpr_32\n",
)
TYPE_CONFLICT = Code(
    "type-conflict",
    "A virtual register is given two types.",
    "bb.0:\n  %0:_(s32) = G_IMPLICIT_DEF\n  S_NOP 0, implicit %0(s64)\n",
)
NOT_ALLOCATABLE = Code(
    "unallocatable-class",
    "A virtual register has a class that only describes operands.",
    "bb.0:\n  %0:vs_32 = IMPLICIT_DEF\n",
)


def check_annotations(mi: CheckedInstr) -> Iterator[Problem]:
    for operand in mi.operands:
        if operand.info and (problem := _check(mi, operand, operand.info)):
            yield problem


def _check(mi: CheckedInstr, operand: CheckedOperand, info: RegisterInfo) -> Problem | None:
    name, node, target = operand.name, operand.node, mi.target
    if not info.has_class:
        return _no_class(mi, operand, info)
    if not info.is_known:
        return None
    written = node.class_name
    if written and written != info.class_name:
        if not (written == "_" or target.register_class(written) or target.bank(written)):
            return None
        return _conflict(
            CLASS_CONFLICT, name, operand.token_span("CLASS"), info.class_name, written
        )
    if node.type and _is_other_type(node.type, info):
        return _conflict(TYPE_CONFLICT, name, operand.token_span("TYPE"), str(info.type), node.type)
    is_declared = mi.is_declared(name)
    if written and not is_declared and _is_unallocatable(info):
        message = f"`{written}` is not allocatable, so no virtual register can have it"
        return NOT_ALLOCATABLE.at(operand.token_span("CLASS"), message, subjects=[f":{name}"])
    if info.is_generic and operand.flags.is_def and not node.type and (written or is_declared):
        message = f"the definition of a generic register needs a type, as in `{node.text}(s32)`"
        return NO_TYPE.at(operand.span, message, subjects=[name])
    return None


def _is_other_type(written: str, info: RegisterInfo) -> bool:
    return info.type is None or not info.type.matches(parse_type(written))


def _is_unallocatable(info: RegisterInfo) -> bool:
    return info.register_class is not None and not info.register_class.is_allocatable


def _no_class(mi: CheckedInstr, operand: CheckedOperand, info: RegisterInfo) -> Problem | None:
    if not mi.context.header.is_reliable("registers"):
        return None
    wanted = operand.expected.register_class if operand.expected else None
    example = wanted.name if wanted and wanted.is_allocatable and not operand.subreg else None
    example = example or ("_" if info.type else None)
    end = operand.token_span("SUBREG" if operand.subreg else "VIRTUAL").end
    edit = Edit(mi.columns(end, end), f":{example}")
    return NO_CLASS.at(
        operand.token_span("VIRTUAL"),
        f"`{operand.name}` needs a class or a bank, after a colon or in `registers:`",
        fixes=[Fix(f"Add `:{example}`", (edit,))] if example else [],
        subjects=[operand.name],
    )


def check_conflicts_without_target(facts: FunctionFacts) -> Iterator[Problem]:
    """Two classes or two types conflict whatever their names mean."""
    function = facts.function
    if function.target:
        return
    for index, chunk in enumerate(function.chunks):
        yield from _conflicts(chunk, facts.infos(index))


@per_chunk
def _conflicts(chunk: Chunk, infos: Mapping[str, RegisterInfo]) -> list[Problem]:
    problems = []
    for row, instruction in chunk.instructions:
        for node, part in zip(instruction.operands, instruction.layout.operands, strict=True):
            if not node.is_virtual or instruction.is_broken:
                continue
            info = infos[node.name]
            for role, start, end in node.tokens:
                span = Span(chunk, row, part.start + start, part.start + end)
                if role == "CLASS" and node.class_name != info.class_name:
                    texts = info.class_name, node.class_name
                    problems.append(_conflict(CLASS_CONFLICT, node.name, span, *texts))
                elif role == "TYPE" and _is_other_type(node.type, info):
                    texts = str(info.type), node.type
                    problems.append(_conflict(TYPE_CONFLICT, node.name, span, *texts))
    return problems


def _conflict(code: Code, name: str, span: Span, first: str, written: str) -> Problem:
    return code.at(
        span,
        f"`{name}` is already `{first}`, so it cannot be `{written}` here",
        fixes=[change_to(span, first)],
        subjects=[name],
    )


def check_declared_classes(context: Context) -> Iterator[Problem]:
    registers, target = context.header.registers, context.target
    found = map(target.register_class, set(registers.classes.values())) if target else ()
    wrong = {each.name for each in found if each and not each.is_allocatable}
    for name, class_name in registers.classes.items() if wrong else ():
        if class_name in wrong:
            message = f"`{class_name}` is not allocatable, so no virtual register can have it"
            yield NOT_ALLOCATABLE.at(registers[name].class_span, message)
