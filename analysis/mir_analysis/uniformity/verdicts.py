"""How LLVM judges an instruction by itself, by the rule that the tables give its opcode."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.ir.types import Type
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.llvm_ir import IrFunction
from mir_analysis.syntax.llvm_ir_text import key_of
from mir_analysis.syntax.nodes import Instruction, Kind, Operand, Phrase
from mir_analysis.syntax.shapes import Sample
from mir_analysis.target.records import Uniformity
from mir_analysis.target.tables import Target

_FLAT, _GLOBAL, _CONSTANT, _PRIVATE = 0, 1, 4, 5
_BOOLEAN = Type(False, 1)
_BY_OPERANDS = (Uniformity.MEMORY, Uniformity.INTRINSIC)


class InstrUniformity(Enum):
    DEFAULT = auto()
    """Divergent if an input is."""
    ALWAYS_UNIFORM = auto()
    NEVER_UNIFORM = auto()
    PRESUMED = auto()
    """Divergent to LLVM whatever flows in, though an input may be the real cause."""
    UNKNOWN = auto()
    """The line does not parse, or its opcode is unknown."""


class InstrVerdict(NamedTuple):
    """`reason` goes on from the instruction's name, as in "reads a VGPR"."""

    kind: InstrUniformity
    reason: str = ""
    is_terminator: bool = False


_DEFAULT = InstrVerdict(InstrUniformity.DEFAULT)


def is_scalar(info: RegisterInfo) -> bool:
    """Whether a register is in the SGPR bank, which holds one value for the whole wave."""
    if info.register_class:
        is_boolean = info.type is not None and info.type.matches(_BOOLEAN)
        return kind_of(info.register_class) == "sgpr" and not is_boolean
    return info.bank is not None and info.bank.name == "sgpr"


@per_chunk
def verdicts(
    chunk: Chunk, target: Target, ir: IrFunction | None, infos: Mapping[str, RegisterInfo]
) -> list[InstrVerdict]:
    """One for each instruction. `infos` has each of the chunk's virtual registers."""
    known: dict[tuple[Sample | RegisterInfo | None, ...], InstrVerdict] = {}
    found = []
    for place, (_, names, sample) in enumerate(chunk.sketches):
        opcode = target.opcode(sample.instruction.opcode)
        if opcode is None or sample.instruction.is_broken:
            found.append(InstrVerdict(InstrUniformity.UNKNOWN))
            continue
        key = (sample, *map(infos.get, names))
        if opcode.uniformity in _BY_OPERANDS or key not in known:
            verdict = _judge(opcode.uniformity, chunk.instruction(place), target, ir, infos)
            if opcode.is_terminator and verdict.kind is InstrUniformity.NEVER_UNIFORM:
                verdict = InstrVerdict(InstrUniformity.PRESUMED, "always branches by lane")
            known[key] = verdict._replace(is_terminator=opcode.is_terminator)
        found.append(known[key])
    for bundle in chunk.bundles:
        # LLVM asks only about a bundle's head, which is a terminator if any member is.
        ends = any(verdict.is_terminator for verdict in found[bundle.start : bundle.stop])
        found[bundle.start] = found[bundle.start]._replace(is_terminator=ends)
        for place in bundle[1:]:
            found[place] = found[place]._replace(kind=InstrUniformity.DEFAULT, reason="")
    return found


def intrinsic_of(instruction: Instruction) -> str:
    names = (op.name for op in instruction.operands if op.kind is Kind.INTRINSIC)
    return next(names, "").lstrip("@").strip('"')


def _judge(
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
    if operand.flags.is_undef or operand.flags.is_internal:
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
