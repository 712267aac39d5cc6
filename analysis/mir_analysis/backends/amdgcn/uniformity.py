"""AMDGPU's `UniformityRules`: its sources of divergence, its scalars and its lane masks."""

import re
from collections.abc import Iterable, Mapping

from mir_analysis.backends.amdgcn.encoding import VALU
from mir_analysis.backends.amdgcn.register_files import is_scalar as is_scalar
from mir_analysis.backends.amdgcn.register_files import kind_of, writes_exec
from mir_analysis.backends.amdgcn.verify.temporal import check_late_reads
from mir_analysis.ir.operands import reads_register
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.ir.types import Type
from mir_analysis.problems import Problem
from mir_analysis.syntax.llvm_ir import IrFunction
from mir_analysis.syntax.llvm_ir_text import key_of
from mir_analysis.syntax.nodes import Instruction, Kind, Operand, Phrase
from mir_analysis.target.records import Uniformity
from mir_analysis.target.tables import Target
from mir_analysis.uniformity.states import UniformityInfo
from mir_analysis.uniformity.verdicts import InstrUniformity, InstrVerdict, intrinsic_of

SCALAR_REGISTER = "an SGPR"
ACTIVE_LANES = "$exec"

_FLAT, _GLOBAL, _CONSTANT, _PRIVATE = 0, 1, 4, 5
_DEFAULT = InstrVerdict(InstrUniformity.DEFAULT)
_MASK_INTRINSIC = re.compile(r"llvm\.amdgcn\.(ballot|icmp|fcmp|if\.break)\b")
_MAKES_MASK = re.compile(r"SI_(IF|ELSE|IF_BREAK)|S_\w+_SAVEEXEC_B\d\d(_term)?")
_KEEPS_MASK = re.compile(
    r"COPY|G_PHI|PHI|G_AND|G_OR|G_XOR"
    r"|S_(MOV|NOT|WQM|AND|OR|XOR|NAND|NOR|XNOR|ANDN2|ORN2)_B(32|64)(_term)?"
)
_MASK_REGISTERS = frozenset({"$exec", "$exec_lo", "$vcc", "$vcc_lo"})
_STRUCTURED = frozenset({"SI_IF", "SI_ELSE", "SI_LOOP", "SI_END_CF"})


def makes_mask(uniformity: UniformityInfo, name: str, number: int) -> bool:
    function, instr = uniformity.code.source, uniformity.code.instructions[number]
    opcode = function.target.opcode(instr.opcode) if function.target else None
    if opcode is None:
        return False
    if instr.opcode.startswith("G_INTRINSIC"):
        return bool(_MASK_INTRINSIC.match(intrinsic_of(instr.origin.parsed)))
    if opcode.ts_flags & VALU:
        is_one_value = instr.opcode.startswith("V_S_") or (
            uniformity.llvm.verdicts[number].kind is InstrUniformity.ALWAYS_UNIFORM
        )
        return is_scalar(function.registers[name]) and not is_one_value
    if _KEEPS_MASK.fullmatch(instr.opcode):
        operands = instr.origin.sample.operands
        return any(op.name in _MASK_REGISTERS and not op.flags.is_implicit for op in operands)
    return bool(_MAKES_MASK.fullmatch(instr.opcode))


def keeps_mask(opcode: str) -> bool:
    return _KEEPS_MASK.fullmatch(opcode) is not None


def switches_lanes(instruction: Instruction) -> bool:
    return instruction.opcode not in _STRUCTURED and writes_exec(instruction.operands)


def check(uniformity: UniformityInfo, target: Target) -> Iterable[Problem]:
    return check_late_reads(uniformity, target)


def judge(
    rule: Uniformity,
    instruction: Instruction,
    target: Target,
    ir: IrFunction | None,
    infos: Mapping[str, RegisterInfo],
) -> InstrVerdict:
    inputs = [op for op in instruction.operands if op.kind is Kind.REGISTER and not op.flags.is_def]
    types = [infos[op.name].type for op in instruction.operands if op.is_virtual]
    if rule is Uniformity.INTRINSIC:
        intrinsic = target.intrinsic(intrinsic_of(instruction))
        if intrinsic is None:
            return InstrVerdict(InstrUniformity.UNKNOWN)
        rule = intrinsic.uniformity
        if intrinsic.name in ("llvm.amdgcn.if", "llvm.amdgcn.else", "llvm.amdgcn.loop"):
            return InstrVerdict(InstrUniformity.PRESUMED, "always decides by lane")
    match rule:
        case Uniformity.ALWAYS:
            return InstrVerdict(
                InstrUniformity.ALWAYS_UNIFORM, "gives one value for the whole wave"
            )
        case Uniformity.NEVER:
            return InstrVerdict(InstrUniformity.NEVER_UNIFORM, "gives each lane its own value")
        case Uniformity.OPERAND_BANKS if any(_reads_vector(op, target, infos) for op in inputs):
            return InstrVerdict(
                InstrUniformity.PRESUMED, "reads a vector register, so LLVM assumes the worst"
            )
        case Uniformity.MEMORY:
            return _judge_access(instruction, ir, types)
        case Uniformity.COPY if inputs and (source := _physical(inputs[0], target)):
            if source == "sgpr":
                return InstrVerdict(
                    InstrUniformity.ALWAYS_UNIFORM, f"copies the scalar register `{inputs[0].name}`"
                )
            return InstrVerdict(
                InstrUniformity.NEVER_UNIFORM, f"copies `{inputs[0].name}`, which differs by lane"
            )
        case Uniformity.ADDRESS_CAST if target.has_feature("globally-addressable-scratch"):
            if [each and each.number for each in types[:2]] == [_FLAT, _PRIVATE]:
                return InstrVerdict(
                    InstrUniformity.NEVER_UNIFORM, "makes a flat address of each lane's own scratch"
                )
    return _DEFAULT


def _physical(operand: Operand, target: Target) -> str | None:
    """The file of a physical register that has one."""
    register = None if operand.is_virtual else target.register(operand.name[1:])
    own = register and (register.base_class or register.minimal_class)
    return kind_of(own) if own else None


def _reads_vector(operand: Operand, target: Target, infos: Mapping[str, RegisterInfo]) -> bool:
    if not reads_register(operand):
        return False
    if operand.is_virtual:
        info = infos[operand.name]
        return bool(info.register_class or info.bank) and not is_scalar(info)
    register = target.register(operand.name[1:])
    bank = register.minimal_class.bank if register and register.minimal_class else None
    return bank is not None and bank.name != "sgpr"


def _judge_access(
    instruction: Instruction, ir: IrFunction | None, types: list[Type | None]
) -> InstrVerdict:
    if not instruction.layout.memory:
        return InstrVerdict(
            InstrUniformity.NEVER_UNIFORM, "has no memory operand, so it may read private memory"
        )
    spaces = {_address_space(access, instruction, ir, types) for access in instruction.memory}
    if _PRIVATE in spaces:
        return InstrVerdict(
            InstrUniformity.NEVER_UNIFORM, "reads private memory, of which each lane has its own"
        )
    if _FLAT in spaces:
        return InstrVerdict(
            InstrUniformity.NEVER_UNIFORM, "reads through a flat address, which may be private"
        )
    return _DEFAULT


def _address_space(
    access: Phrase, instruction: Instruction, ir: IrFunction | None, types: list[Type | None]
) -> int:
    if (given := access.number_after("ADDRSPACE")) is not None:
        return given
    if access.token("STACK", "FIXED_STACK") or access.word("PSEUDO_VALUE") == "stack":
        return _PRIVATE
    if constant := access.word("IR_CONSTANT"):
        match = re.match(r"`\s*ptr addrspace\(([0-9]{1,9})\)", constant)
        return int(match[1]) if match else _FLAT
    if access.word("PSEUDO_VALUE") in ("got", "jump-table", "constant-pool"):
        return _CONSTANT
    if not access.token("IR_VALUE", "GLOBAL"):
        return _FLAT
    value = access.word("IR_VALUE").removeprefix("%ir.")
    if ir and value and (space := ir.address_space(key_of(value))) is not None:
        return space
    # In sound code the value's address space is that of the instruction.
    if types and types[-1] and types[-1].is_pointer_like:
        return types[-1].number
    return _FLAT if instruction.opcode.startswith(("FLAT", "SCRATCH")) else _GLOBAL
