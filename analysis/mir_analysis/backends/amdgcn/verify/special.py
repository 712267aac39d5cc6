"""Rules that concern a few opcodes each, and the implicit read of EXEC."""

from collections.abc import Callable, Iterator
from itertools import islice

from mir_analysis.backends.amdgcn.encoding import ABS, OP_SEL, OP_SEL_HI, SALU, reads_exec
from mir_analysis.backends.amdgcn.verify.reading import class_of, cpu, file_of, has, named, number
from mir_analysis.problems import Code, Fix, Problem
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.edits import with_operands
from mir_analysis.verify.operands.implicit import MISSING_IMPLICIT

RESTRICTION = Code(
    "opcode-restriction",
    "An instruction breaks a rule that is peculiar to its opcode.",
    "bb.0:\n  $vgpr0 = V_MOVRELS_B32_e32 undef $vgpr1, implicit $m0, implicit $exec\n",
)


def check_exec(mi: CheckedInstr) -> Iterator[Problem]:
    """The parser asks only for the registers that the opcode lists, and never of a call."""
    if not reads_exec(mi.opcode) or mi.target.is_shared(mi.opcode):
        return
    implicit = mi.operands[len(mi.explicit) :]
    if not any(each.name == "$exec" and not each.flags.is_def for each in implicit):
        fix = Fix("Add `implicit $exec`", (with_operands(mi, "implicit $exec"),))
        message = f"`{mi.opcode.name}` acts on the active lanes, so it needs `implicit $exec`"
        yield MISSING_IMPLICIT.at(mi.span, message, fixes=[fix])


def check_special_opcodes(mi: CheckedInstr) -> Iterator[Problem]:
    if rule := _RULES.get(mi.opcode.name):
        yield from islice(rule(mi), 1)
    elif mi.opcode.ts_flags & SALU:
        yield from islice(_scratch_base(mi), 1)


def _division_scale(mi: CheckedInstr) -> Iterator[Problem]:
    scaled, *others = sources = named(mi, "src0", "src1", "src2")
    if all(each.is_register for each in sources) and all(o.name != scaled.name for o in others):
        message = f"`src0` of `{mi.opcode.name}` must be the same register as `src1` or `src2`"
        yield RESTRICTION.at(scaled.span, message)
    for modifiers in named(mi, "src0_modifiers", "src1_modifiers", "src2_modifiers"):
        if number(modifiers) & ABS:
            message = f"{modifiers.label} has the bit for abs, which `{mi.opcode.name}` lacks"
            yield RESTRICTION.at(modifiers.span, message)


def _relative_move(mi: CheckedInstr) -> Iterator[Problem]:
    """The tuple that `$m0` indexes follows the opcode's own implicit operands."""
    opcode = mi.opcode
    writes = opcode.name.startswith("V_MOVRELD")
    [base] = named(mi, "vdst" if writes else "src0")
    start = len(opcode.operands) + len(opcode.implicit_uses)
    extra = mi.operands[start : start + 1 + writes]
    if len(extra) < 1 + writes or (writes and mi.ties.get(start + 1) != start):
        form = (
            f"implicit-def TUPLE, implicit TUPLE(tied-def {start})" if writes else "implicit TUPLE"
        )
        message = f"`{opcode.name}` must name the tuple that it indexes, by ending in `{form}`"
        yield RESTRICTION.at(mi.span, message)
    elif extra[-1].flags.is_def or not _is_part(base, extra[-1]):
        message = f"{base.label} must be a part of the tuple that is read, {extra[-1].shown}"
        yield RESTRICTION.at(base.span, message)


def _is_part(part: CheckedOperand, whole: CheckedOperand) -> bool:
    if part.register and whole.register:
        return part.register in whole.register.subregs.values()
    return part.subreg is not None and part.name == whole.name


def _wave_address(mi: CheckedInstr) -> Iterator[Problem]:
    source = mi.operands[1]
    if source.is_virtual or not source.is_register:
        message = f"the source of `{mi.opcode.name}` must be a physical SGPR"
        yield RESTRICTION.at(source.span, message)


def _packed_floats(mi: CheckedInstr) -> Iterator[Problem]:
    for name in ("src0", "src1", "src2") if has(mi, "gfx12") else ():
        source, modifiers = mi.named(name), mi.named(f"{name}_modifiers")
        is_scalar = source is not None and file_of(source) == "sgpr"
        if is_scalar and modifiers and number(modifiers) & (OP_SEL | OP_SEL_HI):
            yield RESTRICTION.at(
                modifiers.span,
                f"{cpu(mi)} reads only the low half of an SGPR pair in `{name}`, so"
                f" {modifiers.label} cannot have op_sel ({OP_SEL}) or op_sel_hi ({OP_SEL_HI})",
            )


def _scratch_base(mi: CheckedInstr) -> Iterator[Problem]:
    for operand in mi.operands:
        is_read = operand.name == "$src_flat_scratch_base_hi" and not operand.flags.is_def
        if is_read and has(mi, "gfx1250-insts") and _is_wide(mi):
            message = f"on {cpu(mi)}, a 64-bit scalar instruction cannot read {operand.shown}"
            yield RESTRICTION.at(operand.span, message)


def _is_wide(mi: CheckedInstr) -> bool:
    if mi.opcode.name in ("S_BITCMP0_B64", "S_BITCMP1_B64"):
        return True
    return any((own := class_of(each)) and own.name == "sreg_64" for each in named(mi, "sdst"))


_RULES: dict[str, Callable[[CheckedInstr], Iterator[Problem]]] = {
    **{f"V_DIV_SCALE_F{size}_e64": _division_scale for size in (32, 64)},
    **{f"V_MOVREL{side}_B32_e{size}": _relative_move for side in "SD" for size in (32, 64)},
    **{f"V_PK_{operation}_F32": _packed_floats for operation in ("ADD", "MUL", "FMA")},
    "G_AMDGPU_WAVE_ADDRESS": _wave_address,
}
