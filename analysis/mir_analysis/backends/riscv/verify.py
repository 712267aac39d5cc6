"""RISC-V: the values that each type of immediate operand may have."""

import re
from collections.abc import Iterator

from mir_analysis.problems import Code, Fix, Problem
from mir_analysis.target.caches import target_cache
from mir_analysis.target.tables import Target
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.edits import with_operands
from mir_analysis.verify.intervals import Values, between, check_range, one_of, signed, unsigned
from mir_analysis.verify.operands.shape import OPERAND_KIND
from mir_analysis.verify.rules import Rules, Stage

DYNAMIC_ROUNDING = Code(
    "dynamic-rounding",
    "A RISC-V vector instruction has the dynamic rounding mode, but does not read `$frm`.",
    "bb.0:\n  $v8 = PseudoVFSQRT_V_M1_E32 undef $v8, undef $v9, 7, 1, 5, 0\n",
    flags="-mtriple=riscv64 -mattr=+v",
)

#: An operand type, named by an opcode and the position of an operand that has that type. The
#: type's own number changes between releases.
_Example = tuple[str, int]

_DYNAMIC = 7
_ROUNDING = between(0, 4) | one_of(_DYNAMIC)
_VECTOR_ROUNDING = ("PseudoVFSQRT_V_M1_E32", 3)
_FIXED_POINT = re.compile(r"PseudoV(AADD|ASUB|SMUL|SSR|NCLIP)")
_SHIFT, _NONZERO_SHIFT = ("SLLI", 2), ("QC_C_BEXTI", 2)
_VECTOR_LENGTH = ("PseudoVMV_S_X", 3)

#: These may also be symbols, as in `target-flags(riscv-lo) @g`.
_RELOCATABLE: dict[_Example, Values] = {
    ("LUI", 1): unsigned(20),
    ("AUIPC", 1): unsigned(20),
    ("ADDI", 2): signed(12),
    ("QC_E_LI", 1): signed(32),
}
_VALUES: dict[_Example, Values] = {
    **_RELOCATABLE,
    _SHIFT: unsigned(6),
    _NONZERO_SHIFT: between(1, 63),
    _VECTOR_LENGTH: between(-1, 31),
    _VECTOR_ROUNDING: _ROUNDING,
    ("AES64KS1I", 2): between(0, 10),
    ("C_ADDI16SP", 2): signed(10, 16).but_zero(),
    ("C_ADDI4SPN", 2): unsigned(10, 4).but_zero(),
    ("C_LD", 2): unsigned(8, 8),
    ("C_LDSP", 2): unsigned(9, 8),
    ("C_LH", 2): one_of(0, 2),
    ("C_LI", 1): signed(6),
    ("C_LUI", 1): between(1, 31) | between(0xFFFE0, 0xFFFFF),
    ("C_LW", 2): unsigned(7, 4),
    ("C_LWSP", 2): unsigned(8, 4),
    ("C_NOP_HINT", 0): signed(6).but_zero(),
    ("C_SB", 2): unsigned(2),
    ("CM_JALT", 0): between(32, 255),
    ("CM_JT", 0): unsigned(5),
    ("CM_POP", 0): between(4, 15),
    ("CM_POP", 1): unsigned(6, 16),
    ("CSRRC", 1): unsigned(12),
    ("FADD_D", 3): _ROUNDING,
    ("FCVTMOD_W_D", 2): one_of(1),
    ("FENCE", 0): unsigned(4),
    ("MIPS_LDP", 3): unsigned(7, 8),
    ("MIPS_PREF", 1): unsigned(9),
    ("NSARI", 2): unsigned(6),
    ("PLI_B", 1): signed(8),
    ("PLI_H", 1): signed(10),
    ("PREFETCH_I", 1): signed(12, 32),
    ("PseudoCCLB", 3): between(0, 5),
    ("PseudoCmpXchg32", 5): between(0, 2) | between(4, 7),
    ("PseudoLongBEQI", 1): one_of(-1) | between(1, 31),
    ("PseudoLongQC_BEQI", 1): signed(5).but_zero(),
    ("PseudoLongQC_E_BEQI", 1): signed(16).but_zero(),
    ("PseudoLongQC_E_BGEUI", 1): unsigned(16).but_zero(),
    ("PseudoVID_V_M1", 4): unsigned(2),
    ("PseudoVLM_V_B1", 4): one_of(0),
    ("PseudoVMSGE_VI", 2): between(-15, 16),
    ("PseudoVMV_S_X", 4): between(3, 6),
    ("QC_CLRINTI", 0): unsigned(10),
    ("QC_CM_PUSHFP", 0): between(5, 15),
    ("QC_E_LB", 2): signed(26),
    ("QC_EXT", 2): between(1, 32),
    ("QC_INSBRI", 3): signed(11),
    ("QC_LI", 1): signed(20),
    ("QC_LRB", 3): unsigned(3),
    ("QC_LWMI", 2): between(1, 31),
    ("QC_PPUTCI", 0): unsigned(8),
    ("QC_SHLADD", 3): between(4, 31),
    ("QK_C_SH", 2): unsigned(6, 2),
    ("QK_C_SHSP", 2): unsigned(5, 2),
    ("Select_GPR_Using_CC_UImm7_NDS", 2): unsigned(7),
    ("SF_VC_FV", 0): unsigned(1),
    ("TH_LDD", 4): one_of(4),
    ("TH_LWD", 4): one_of(3),
    ("VOR_VI", 2): signed(5),
    ("VSETIVLI", 2): unsigned(10),
    ("VSETVLI", 2): unsigned(11),
}
_ON_RV32 = {_SHIFT: unsigned(5), _NONZERO_SHIFT: between(1, 31)}
_LABELS = {
    _VECTOR_LENGTH: "the vector length",
    _VECTOR_ROUNDING: "the rounding mode",
    ("FADD_D", 3): "the rounding mode",
    ("PseudoVID_V_M1", 4): "the policy",
    ("PseudoVLM_V_B1", 4): "the SEW of a mask",
    ("PseudoVMV_S_X", 4): "log2 of the SEW",
}
# MCOI::OPERAND_FIRST_TARGET
_FIRST_TARGET_TYPE = 13


def _check_immediates(mi: CheckedInstr) -> Iterator[Problem]:
    examples = _examples(mi.target)
    for operand in mi.operands:
        if operand.expected and (example := examples.get(operand.expected.type)):
            yield from _check_immediate(mi, operand, example)


def _check_immediate(
    mi: CheckedInstr, operand: CheckedOperand, example: _Example
) -> Iterator[Problem]:
    label = _LABELS.get(example, operand.label)
    if operand.is_immediate:
        yield from check_range(mi, operand, _values(mi, example), label)
    elif not (example == _VECTOR_LENGTH if operand.is_register else example in _RELOCATABLE):
        yield OPERAND_KIND.at(operand.span, f"{label} of `{mi.opcode.name}` must be an immediate")
    if example == _VECTOR_ROUNDING and operand.value == _DYNAMIC and _lacks_frm(mi):
        fix = Fix("Add `implicit $frm`", (with_operands(mi, "implicit $frm"),))
        message = "rounding mode 7 is the dynamic one, so the instruction must read `$frm`"
        yield DYNAMIC_ROUNDING.at(operand.span, message, fixes=[fix])


def _values(mi: CheckedInstr, example: _Example) -> Values:
    if example == _VECTOR_ROUNDING and _FIXED_POINT.match(mi.opcode.name):
        return unsigned(2)
    is_rv32 = not mi.is_guess and mi.target.pointer_size() == 32
    return _ON_RV32[example] if is_rv32 and example in _ON_RV32 else _VALUES[example]


def _lacks_frm(mi: CheckedInstr) -> bool:
    reads = (operand for operand in mi.operands if not operand.flags.is_def)
    return not _FIXED_POINT.match(mi.opcode.name) and all(op.name != "$frm" for op in reads)


@target_cache(maxsize=16)
def _examples(target: Target) -> dict[int, _Example]:
    """By operand type. Another release may lack an opcode, or give it a plain type."""
    found = {}
    for name, index in _VALUES:
        opcode = target.opcode(name)
        for operand in opcode.operands[index : index + 1] if opcode else ():
            if operand.type >= _FIRST_TARGET_TYPE:
                found[operand.type] = (name, index)
    return found


RULES = Rules(verifier=Stage(instruction=[_check_immediates]))
