"""How many operands an instruction has, and which are results, registers or immediates."""

from collections.abc import Iterator

from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.releases.syntax import OPERANDS_REMOVED, lacking
from mir_analysis.syntax.nodes import Kind
from mir_analysis.target.records import Opcode
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand, operand_label
from mir_analysis.verify.edits import with_flag
from mir_analysis.words import counted

OPERAND_COUNT = Code(
    "operand-count",
    "An instruction has too few or too many explicit operands.",
    "bb.0:\n  %0:sreg_32 = S_ADD_U32 1, implicit-def $scc\n",
)
OPERAND_KIND = Code(
    "operand-kind",
    "An operand is not the result, register or immediate that its opcode expects there.",
    "bb.0:\n  liveins: $sgpr0\n  S_NOP $sgpr0\n",
)

# MCOI::OperandType
_IMMEDIATE, _REGISTER, _PC_RELATIVE = 1, 2, 4
_MAY_BE_EXTRA = frozenset({Kind.REGISTER_MASK, Kind.METADATA, Kind.MC_SYMBOL})


def check_count(mi: CheckedInstr) -> Iterator[Problem]:
    opcode, given = mi.opcode, len(mi.explicit)
    expected = len(opcode.operands)
    # An implicit register may stand in for the last operand of a variadic opcode.
    is_filled = opcode.is_variadic and given + 1 == expected <= len(mi.operands)
    if given < expected and not (is_filled and given >= opcode.num_defs):
        yield OPERAND_COUNT.at(mi.span, _miscounted(mi))
    elif not opcode.is_variadic:
        extra = next((op for op in mi.explicit[expected:] if op.kind not in _MAY_BE_EXTRA), None)
        if extra and (fix := _dropping_removed(mi)):
            yield OPERAND_COUNT.at(extra.span, _miscounted(mi), fixes=[fix])
        elif extra:
            hint = "; an extra register must be `implicit`" if extra.is_register else ""
            yield OPERAND_COUNT.at(extra.span, _miscounted(mi) + hint, fixes=_making_implicit(mi))


def _dropping_removed(mi: CheckedInstr) -> Fix | None:
    removed = OPERANDS_REMOVED.get(mi.opcode.name)
    if not removed or mi.release not in removed.releases or len(mi.explicit) != removed.old_count:
        return None
    gone, following = mi.explicit[removed.position : removed.position + 2]
    edit = Edit(gone.span._replace(end=following.span.start), "")
    return Fix(f"Remove operand {removed.position}", (edit,))


def _making_implicit(mi: CheckedInstr) -> list[Fix]:
    extra = [op for op in mi.explicit[len(mi.opcode.operands) :] if op.kind not in _MAY_BE_EXTRA]
    if not all(operand.is_register and not operand.flags.is_def for operand in extra):
        return []
    names = ", ".join(operand.shown for operand in extra)
    edits = tuple(with_flag(operand.node, operand.span, "implicit") for operand in extra)
    return [Fix(f"Mark {names} as `implicit`", edits)]


def _miscounted(mi: CheckedInstr) -> str:
    opcode, count = mi.opcode, len(mi.opcode.operands)
    least = "at least " if opcode.is_variadic else ""
    takes = f"{least}{counted(count, 'explicit operand')}"
    listed = f" ({signature(opcode)})" if count else ""
    return f"`{opcode.name}` takes {takes}{listed}, but has {len(mi.explicit)}{_elsewhere(mi)}"


def _elsewhere(mi: CheckedInstr) -> str:
    """Says so if the count is that of another release."""
    removed, given = OPERANDS_REMOVED.get(mi.opcode.name), len(mi.explicit)
    if removed is None:
        return ""
    if mi.release in removed.releases and given == removed.old_count:
        return f"; its operand {removed.position} is gone in {removed.releases}"
    if mi.release not in removed.releases and given == removed.old_count - 1:
        return f"; {lacking('that form', removed.releases, mi.release)}"
    return ""


def signature(opcode: Opcode) -> str:
    """For example, "vdst = src0, src1". An operand with no name goes by its class or kind."""
    words = [
        each.name
        or (each.register_class.name if each.register_class else None)
        or ("immediate" if each.type == _IMMEDIATE else "value")
        for each in opcode.operands
    ]
    results, inputs = ", ".join(words[: opcode.num_defs]), ", ".join(words[opcode.num_defs :])
    return f"{results} = {inputs}".strip(" =" if not results else " ")


def check_kinds(mi: CheckedInstr) -> Iterator[Problem]:
    """Only the first is reported: one misplaced operand shifts all the others."""
    for operand in mi.operands[: len(mi.opcode.operands)]:
        if need := _unmet(mi, operand):
            label = operand_label(operand.expected, operand.index)
            yield OPERAND_KIND.at(operand.span, f"{label} of `{mi.opcode.name}` {need}")
            return


def _unmet(mi: CheckedInstr, operand: CheckedOperand) -> str | None:
    opcode, expected = mi.opcode, operand.expected
    if expected is None:
        return None
    has_result = opcode.name != "PATCHPOINT" or mi.operands[0].is_register
    if operand.index < opcode.num_defs and has_result:
        if operand.is_register and (operand.flags.is_def or expected.is_optional_def):
            return None
        return "is a result: a register, left of `=`"
    if opcode.is_variadic and operand.index == len(opcode.operands) - 1:
        return None
    if not operand.is_register:
        is_wrong = expected.type == _REGISTER and operand.kind is not Kind.FRAME_INDEX
        of_class = f" of class `{expected.register_class.name}`" if expected.register_class else ""
        return f"must be a register{of_class}" if is_wrong else None
    if operand.flags.is_def and not (expected.is_optional_def or opcode.variadic_ops_are_defs):
        return "is an input, not a result"
    if expected.type == _IMMEDIATE:
        return "must be an immediate, not a register"
    # M68k alone addresses relative to a register.
    if expected.type == _PC_RELATIVE and mi.target.backend != "m68k":
        return "must be a block or a symbol, not a register"
    return None
