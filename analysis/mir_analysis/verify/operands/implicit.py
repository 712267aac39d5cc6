"""The registers that an opcode reads or writes implicitly must be written out."""

from collections.abc import Iterator

from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.target.backend import backend_of
from mir_analysis.target.records import Register
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.edits import with_operands

MISSING_IMPLICIT = Code(
    "missing-implicit-operand",
    "An instruction lacks one of its opcode's implicit registers.",
    "bb.0:\n  %0:vgpr_32 = V_MOV_B32_e32 0\n",
)


def check_implicit_operands(mi: CheckedInstr) -> Iterator[Problem]:
    opcode = mi.opcode
    if opcode.is_call or opcode.is_variadic:
        return
    needed = [(register, True) for register in opcode.implicit_defs]
    needed += [(register, False) for register in opcode.implicit_uses]
    present = {(operand.register, operand.flags.is_def) for operand in mi.operands}
    missing = [pair for pair in needed if pair not in present]
    if not missing or any(map(_may_be_meant, mi.operands)):
        return
    spare = [op for op in mi.operands if (op.register, op.flags.is_def) not in needed]
    words = [
        f"{'implicit-def' if is_def else 'implicit'} ${register.name}"
        for register, is_def in missing
    ]
    text = ", ".join(words)
    parts = [(part, whole) for whole, is_def in missing if (part := _part_of(whole, is_def, spare))]
    if len(parts) == len(missing):
        yield _parts_for_wholes(mi, parts, text)
        return
    fix = Fix(f"Add `{text}`", (with_operands(mi, text),))
    yield MISSING_IMPLICIT.at(mi.span, f"`{opcode.name}` needs `{text}`", fixes=[fix])


def _parts_for_wholes(
    mi: CheckedInstr, parts: list[tuple[CheckedOperand, Register]], needed: str
) -> Problem:
    """LLVM narrows some implicit registers once it has loaded them, and so prints only a part."""
    edits = tuple(Edit(part.token_span("PHYSICAL"), f"${whole.name}") for part, whole in parts)
    first = parts[0][0]
    message = f"`{mi.opcode.name}` needs `{needed}`; llc does not load `{first.name}` in its place"
    narrowed = backend_of(mi.target).narrowed_implicits(mi.target)
    is_misprint = all(narrowed.get(f"${whole.name}") == part.name for part, whole in parts)
    if is_misprint:
        message += ", though it prints that"
    fix = Fix(f"Change to `{edits[0].text}`", edits)
    problem = MISSING_IMPLICIT.at(edits[0].span, message, fixes=[fix])
    return problem._replace(is_misprint=is_misprint)


def _may_be_meant(operand: CheckedOperand) -> bool:
    """A misspelt register, or the start of the keyword, may stand for the missing operand."""
    if operand.node.token("MASK"):
        return "implicit-def".startswith(operand.name)
    return not operand.is_known and not operand.is_virtual


def _part_of(
    register: Register, is_def: bool, operands: list[CheckedOperand]
) -> CheckedOperand | None:
    for operand in operands:
        is_alike = operand.flags.is_implicit and operand.flags.is_def == is_def
        if is_alike and operand.register and not operand.register.units & ~register.units:
            return operand
    return None
