"""The quick fix that moves an instruction's SGPRs or literals to VGPRs."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count

from mir_analysis.backends.amdgcn.encoding import SDWA, VALU
from mir_analysis.backends.amdgcn.verify.reading import lacks
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.problems import Edit, Fix, Problem
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.target.records import Register, RegisterClass
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.control.places import bundles_of
from mir_analysis.words import listed

_VGPR_NUMBER = re.compile(r"vgpr([0-9]+)")
#: No calling convention has a function preserve the VGPRs below this one.
_FIRST_PRESERVED = 32


def offering_copies(
    problem: Problem, mi: CheckedInstr, sources: Sequence[CheckedOperand]
) -> Problem:
    return problem._replace(later_fixes=partial(_copying, mi, sources)) if sources else problem


def vgpr_class(mi: CheckedInstr, source: CheckedOperand) -> RegisterClass | None:
    """The class of a VGPR that can take this source's place, if one can."""
    needed = source.expected.register_class if source.expected else None
    if needed is None or source.flags.is_def or not mi.opcode.ts_flags & VALU:
        return None
    names = ["vgpr_32"]
    # What a literal means as 64 bits depends on the operand's type.
    if source.is_register:
        names.append("vreg_64" if lacks(mi, "vgpr-align2") else "vreg_64_align2")
    for vector in filter(None, map(mi.target.register_class, names)):
        common = mi.target.common_subclass(vector, needed)
        if common and common.is_allocatable:
            return common
    return None


def _copying(
    mi: CheckedInstr, sources: Sequence[CheckedOperand], facts: FunctionFacts
) -> Iterator[Fix]:
    if _is_bundled(mi):
        return
    has_virtual_registers = any(found.names for found in facts.mentions)
    start = mi.instruction.layout.start
    copies: dict[str, str] = {}
    inserted, edits = "", []
    for source in sources:
        value = _value(source)
        if value not in copies:
            if (vector := vgpr_class(mi, source)) is None:
                return
            if has_virtual_registers:
                name = _new_name(facts, list(copies.values()))
                result = f"{name}:{vector.name}"
            elif free := _free_vgpr(mi, facts, vector, list(copies.values())):
                name = result = f"${free.name}"
            else:
                return
            copies[value] = name
            opcode = "V_MOV_B32_e32" if vector.size_bits == 32 else "COPY"
            read = f"undef {value}" if source.flags.is_undef else value
            inserted += f"{result} = {opcode} {read}, implicit $exec\n{' ' * start}"
        edits.append(Edit(source.span, copies[value]))
    values = listed([f"`{value}`" for value in copies], "and")
    title = f"Copy {values} to {'a VGPR' if len(copies) == 1 else 'VGPRs'}"
    yield Fix(title, (Edit(mi.columns(start, start), inserted), *edits))


def _is_bundled(mi: CheckedInstr) -> bool:
    chunk, row = mi.span.anchor, mi.span.row
    assert isinstance(chunk, Chunk)
    bundled = (place for bundle in bundles_of(chunk) if len(bundle) > 1 for place in bundle)
    return any(chunk.sketches[place][0] == row for place in bundled)


def _value(source: CheckedOperand) -> str:
    """Without flags: the instruction may still read a register that this operand kills."""
    return source.shown.strip("`") if source.is_register else source.node.text


def _new_name(facts: FunctionFacts, taken: list[str]) -> str:
    names = (f"%copy{number or ''}" for number in count())
    return next(name for name in names if name not in taken and not any(facts.occurrences(name)))


def _free_vgpr(
    mi: CheckedInstr, facts: FunctionFacts, vector: RegisterClass, taken: list[str]
) -> Register | None:
    """The instruction's own result, or else a register that the function never names."""
    if not taken and (result := _overwritten_result(mi)) and vector.contains(result):
        return result
    lines = (text for chunk in facts.function.chunks for text in chunk.texts)
    used = set(_VGPR_NUMBER.findall(" ".join([*lines, *taken])))
    for register in vector.members:
        numbers = _VGPR_NUMBER.findall(register.name)
        if used.isdisjoint(numbers) and int(numbers[-1]) < _FIRST_PRESERVED:
            return register
    return None


def _overwritten_result(mi: CheckedInstr) -> Register | None:
    """The result, if its old value is of no use and a source may share its register."""
    result, *others = mi.operands
    if not result.flags.is_def or result.register is None or mi.opcode.ts_flags & SDWA:
        return None
    if result.flags.is_early_clobber or (result.expected and result.expected.early_clobber):
        return None
    is_read = any(each.register and each.register.units & result.register.units for each in others)
    return None if is_read else result.register
