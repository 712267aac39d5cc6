"""The constant bus, which carries SGPRs and literals to a vector instruction.

The count is that of LLVM 22's `SIInstrInfo::verifyInstruction`, quirks included: two parts of one
virtual register count once, and a frame index does not count.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mir_analysis.backends.amdgcn.constants import is_inline_constant
from mir_analysis.backends.amdgcn.encoding import VALU, generation
from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.syntax.nodes import Kind, Operand, wrapped
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Opcode, Register, RegisterClass
from mir_analysis.target.tables import Target

#: The class of a virtual register, by its name.
ClassOf = Callable[[str], RegisterClass | None]

_SOURCES = ("src0", "src1", "src2")
_DUAL_SOURCES = ("src0X", "vsrc1X", "src0Y", "vsrc1Y")
_NO_LITERALS = frozenset({Kind.REGISTER, Kind.FRAME_INDEX, Kind.SUBREG_INDEX})
_IMPLICIT_READS = frozenset({"$vcc", "$vcc_lo", "$vcc_hi", "$m0", "$flat_scr"})
_WIDE_SHIFT = re.compile(
    r"V_(LSHL|LSHR|ASHR)(REV)?_[BI]64_(e64|gfx10|e64_gfx1[12])|V_LSHLREV_B64_e32_gfx12"
)


class BusUse(NamedTuple):
    """The position of the first operand that reads each distinct register and literal."""

    registers: list[int]
    literals: list[int]

    @property
    def positions(self) -> list[int]:
        return sorted(self.registers + self.literals)


def bus_limit(target: Target, opcode: Opcode) -> int:
    return 1 if generation(target) < 10 or _WIDE_SHIFT.fullmatch(opcode.name) else 2


def bus_use(
    target: Target, opcode: Opcode, operands: Sequence[Operand], class_of: ClassOf
) -> BusUse:
    """`operands` are in LLVM's order, and include every explicit one."""
    if not opcode.ts_flags & VALU:
        return BusUse([], [])
    registers: dict[str, int] = {}
    for index in _positions(opcode):
        if _is_scalar(target, operands[index], class_of):
            registers.setdefault(operands[index].name, index)
    if opcode.name == "V_WRITELANE_B32":
        return BusUse([index for name, index in registers.items() if name != "$m0"], [])
    implicit = _implicit_read(target, operands, list(registers))
    return BusUse([*registers.values(), *implicit], literals(target, opcode, operands))


def literals(target: Target, opcode: Opcode, operands: Sequence[Operand]) -> list[int]:
    """The position of the first source with each distinct literal. Scalar opcodes have them too."""
    found: dict[int | str, int] = {}
    for index in _positions(opcode):
        operand = operands[index]
        if operand.kind is Kind.IMMEDIATE and operand.value is not None:
            if not is_inline_constant(target, opcode.operands[index], operand.value):
                found.setdefault(wrapped(operand.value), index)
        elif operand.kind not in _NO_LITERALS or opcode.operands[index].name == "imm":
            found.setdefault("".join(operand.text.split()).removesuffix("+0"), index)
    return sorted(found.values())


@target_cache(maxsize=4096)
def _positions(opcode: Opcode) -> list[int]:
    """Of the sources. `imm` is the constant of `V_FMAAK_F32` and the like."""
    names = _DUAL_SOURCES if opcode.operand_index("src0") is None else _SOURCES
    indices = map(opcode.operand_index, (*names, "imm"))
    return [index for index in indices if index is not None]


def _is_scalar(target: Target, operand: Operand, class_of: ClassOf) -> bool:
    if operand.is_virtual:
        own = class_of(operand.name)
        return own is not None and kind_of(own) == "sgpr"
    register = _physical(target, operand.name) if operand.kind is Kind.REGISTER else None
    if register is None or register.name in ("sgpr_null", "sgpr_null64"):
        return False
    classes = map(target.register_class, ("sreg_32", "sreg_64"))
    return any(each and each.contains(register) for each in classes)


def _implicit_read(target: Target, operands: Sequence[Operand], read: list[str]) -> list[int]:
    """Only the first counts, and not if a source overlaps it."""
    for index, operand in enumerate(operands):
        flags, name = operand.flags, operand.name
        if flags.is_implicit and not flags.is_def and name in _IMPLICIT_READS:
            # llc narrows an implicit `$vcc` as it loads a wave32 function.
            if name == "$vcc" and target.fact("wavefront_size") == 32:
                name = "$vcc_lo"
            is_shared = any(_units(target, name) & _units(target, other) for other in read)
            return [] if is_shared else [index]
    return []


def _physical(target: Target, name: str) -> Register | None:
    return target.register(name[1:]) if name.startswith("$") else None


def _units(target: Target, name: str) -> int:
    register = _physical(target, name)
    return register.units if register else 0
