"""What holds for every generic instruction, whatever its opcode."""

from collections.abc import Iterator

from mir_analysis.problems import Code, Note, Problem
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.generic.values import GENERIC_OPERAND, TypedValue, differing, values_of
from mir_analysis.words import listed

NOT_SELECTED = Code(
    "unselected-instruction",
    "A function with `selected: true` still has a generic instruction.",
    "---\nname: f\nselected: true\nbody: |\n  bb.0:\n    G_TRAP\n...\n",
)

# The tables describe only the first operands of these, and the rest need types just as much.
_LISTS = frozenset(
    {
        "G_MERGE_VALUES",
        "G_UNMERGE_VALUES",
        "G_BUILD_VECTOR",
        "G_BUILD_VECTOR_TRUNC",
        "G_CONCAT_VECTORS",
    }
)


def is_generic(mi: CheckedInstr) -> bool:
    """The verifier leaves a backend's own `G_` opcodes, which come after these, to the backend."""
    return mi.opcode.is_pre_isel and mi.target.is_shared(mi.opcode)


def check_stage(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.properties.is_selected:
        claim = Note(mi.context.header.field("selected").span, "`selected` is set here")
        message = f"`{mi.opcode.name}` is generic, but the function has `selected: true`"
        yield NOT_SELECTED.at(mi.span, message, notes=[claim], subjects=["selected"])


def check_operands(mi: CheckedInstr) -> Iterator[Problem]:
    opcode = mi.opcode
    for operand in mi.operands:
        if operand.register:
            message = f"`{opcode.name}` cannot have a physical register; `COPY` {operand.shown}"
            direction = "from" if operand.flags.is_def else "to"
            yield GENERIC_OPERAND.at(operand.span, f"{message} {direction} a virtual one")
        elif operand.type is None and _needs_type(mi, operand):
            message = f"{operand.label} of `{opcode.name}` must be a virtual register with a type"
            subjects = [operand.name] if operand.is_virtual else []
            message += f", and {operand.shown} has none" if operand.is_virtual else ""
            yield GENERIC_OPERAND.at(operand.span, message, subjects=subjects)
    is_direct = opcode.is_branch and not opcode.is_indirect_branch
    if is_direct and all(operand.kind is not Kind.BLOCK for operand in mi.operands):
        span = mi.explicit[-1].span if mi.explicit else mi.span
        yield GENERIC_OPERAND.at(span, f"`{opcode.name}` needs a block to go to, as in `%bb.1`")


def _needs_type(mi: CheckedInstr, operand: CheckedOperand) -> bool:
    if _type_index(operand) is not None or mi.opcode.name in _LISTS:
        return True
    return mi.opcode.name == "G_PHI" and operand.is_register


def _type_index(operand: CheckedOperand) -> int | None:
    return operand.expected.generic_type if operand.expected else None


def check_type_indices(mi: CheckedInstr) -> Iterator[Problem]:
    groups: dict[int, list[TypedValue]] = {}
    for value in values_of(mi):
        if (index := _type_index(value.operand)) is not None:
            groups.setdefault(index, []).append(value)
    for group in groups.values():
        indices = listed((str(value.operand.index) for value in group), "and")
        need = f"needs one type for operands {indices}"
        if problem := differing(mi, need, group):
            yield problem
            return
