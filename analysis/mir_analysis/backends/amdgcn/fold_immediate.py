"""Puts a constant in place of the AMDGPU register that holds it, in a copy or in a source."""

import re
from collections.abc import Iterator

from mir_analysis.backends.amdgcn import encoding
from mir_analysis.backends.amdgcn.constant_bus import bus_limit, bus_use, literals
from mir_analysis.backends.amdgcn.constants import accepts_literal, is_inline_constant
from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.folds.lanes import may_move
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import USE, MachineOperand, with_flags
from mir_analysis.ir.printer import spelt
from mir_analysis.syntax.nodes import Kind, wrapped
from mir_analysis.target.records import Opcode

# By width, in the order in which they are tried as the new opcode of a copy.
_MOVES = {
    32: ("S_MOV_B32", "V_MOV_B32_e32"),
    64: ("S_MOV_B64", "S_MOV_B64_IMM_PSEUDO", "V_MOV_B64_PSEUDO"),
}
_WIDTHS = {name: width for width, names in _MOVES.items() for name in names}
_PLAIN = encoding.SOP1 | encoding.SOP2 | encoding.SOPC
_PLAIN |= encoding.VOP1 | encoding.VOP2 | encoding.VOPC | encoding.VOP3
_SPECIAL = encoding.VOP3P | encoding.SDWA | encoding.DPP
# These take a register for more than its value, or need two sources to be the same.
_NEEDS_REGISTERS = re.compile("MOVREL|(?i:indirect)|LANE|SWAP|DIV_SCALE|PSEUDO|SET_|PC_|_DUAL_")
_SOURCE = re.compile(r"REG_(?:IMM|INLINE_C)_(?:INT|FP)(32|64)")
_NUMBERED = re.compile(r"\$[sv]gpr")


def fold(draft: Draft, number: int, instruction: MachineInstr) -> Fold | None:
    opcode = instruction.desc
    if opcode is None:
        return None
    if opcode.name == "COPY":
        return _into_copy(draft, number, instruction)
    return next(_into_sources(draft, number, instruction, opcode), None)


def _constant(draft: Draft, number: int, operand: MachineOperand) -> tuple[int, int] | None:
    """The value that an operand reads, and its width."""
    found = draft.definition(operand.name) if operand.is_virtual else None
    if found is None or operand.flags.is_undef or found[1].opcode not in _WIDTHS:
        return None
    origin, move = found
    width, given = _WIDTHS[move.opcode], move.operands[1]
    if given.kind is not Kind.IMMEDIATE or given.value is None or given.token("TARGET_FLAGS"):
        return None
    if not may_move(draft, operand.name, origin, number):
        return None
    if not operand.subreg:
        return wrapped(given.value, width), width
    shift = {"sub0": 0, "sub1": 32}.get(operand.subreg)
    return None if shift is None else (wrapped(given.value >> shift, 32), 32)


def _into_copy(draft: Draft, number: int, copy: MachineInstr) -> Fold | None:
    result, source, *rest = copy.operands
    constant = None if rest else _constant(draft, number, source)
    if constant is None:
        return None
    (value, width), target = constant, draft.target
    info = draft.info(result.name)
    register = result.register if _NUMBERED.match(result.name) else None
    for opcode in filter(None, map(target.opcode, _MOVES[width])):
        wanted = opcode.operands[0].register_class
        if wanted is None or (info.type and info.type.size_bits(target.pointer_size) != width):
            continue
        own = info.register_class
        fits = wanted.has_subclass_eq(own) and own.size_bits == width if own else False
        is_too_wide = opcode.name == "S_MOV_B64" and not is_inline_constant(
            target, opcode.operands[1], value
        )
        if (fits or (register and wanted.contains(register))) and not is_too_wide:
            make, flags = draft.operands, with_flags(USE, is_implicit=True)
            implicit = [make.register(f"${use.name}", flags=flags) for use in opcode.implicit_uses]
            new = copy.with_operation(opcode.name, [make.immediate(value), *implicit])
            return Fold(f"Set {result.name} to {value} directly", {number: new})
    return None


def _into_sources(
    draft: Draft, number: int, instruction: MachineInstr, opcode: Opcode
) -> Iterator[Fold]:
    flags, operands = opcode.ts_flags, instruction.operands
    if not flags & _PLAIN or flags & _SPECIAL or _NEEDS_REGISTERS.search(opcode.name):
        return
    explicit = operands[: len(opcode.operands)]
    if any(
        op.flags.is_implicit or op.kind not in (Kind.REGISTER, Kind.IMMEDIATE) for op in explicit
    ):
        return
    for position, (operand, expected) in enumerate(zip(operands, opcode.operands)):
        source = _SOURCE.fullmatch(expected.type_name or "")
        if (
            not source
            or expected.tied_to is not None
            or expected.name not in ("src0", "src1", "src2")
        ):
            continue
        constant = _constant(draft, number, operand)
        if constant is None or constant[1] != int(source[1]):
            continue
        value, width = constant
        # A literal has only 32 bits, and what a 64-bit source makes of them varies.
        may_be_literal = width == 32 and accepts_literal(draft.target, opcode, expected)
        if may_be_literal or is_inline_constant(draft.target, expected, value):
            new = instruction.with_operands({position: draft.operands.immediate(value)})
            if _is_encodable(draft, opcode, new):
                register = spelt(operand.name, operand.subreg)
                yield Fold(f"Use {value} in place of {register}", {number: new})


def _is_encodable(draft: Draft, opcode: Opcode, instruction: MachineInstr) -> bool:
    target, operands = draft.target, instruction.operands
    used = bus_use(target, opcode, operands, lambda name: draft.info(name).register_class)
    # llc's verifier counts two parts of one scalar tuple once, though each takes a place.
    parts = {
        (op.name, op.subreg)
        for op in operands
        if op.name in {operands[i].name for i in used.registers}
    }
    has_room = len(parts) + len(used.literals) <= bus_limit(target, opcode) or not used.literals
    return has_room and len(literals(target, opcode, operands)) <= 1
