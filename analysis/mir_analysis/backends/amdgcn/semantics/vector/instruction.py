"""A vector ALU instruction, or one half of a dual one, as a base opcode and named operands."""

import re
from dataclasses import dataclass
from functools import lru_cache

from mir_analysis.backends.amdgcn.encoding import generation
from mir_analysis.backends.amdgcn.semantics.dpp import DppMove, dpp8_lanes, dpp_lanes
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.target.records import Opcode

#: The operands' names, by position, for a pseudo whose table has none.
_USUAL_NAMES = ("vdst", "src0", "src1", "src2")


@dataclass(slots=True)
class VectorInstr:
    """`base` is the opcode without its encoding, and is that of V_CMP for a V_CMPX."""

    base: str
    operands: dict[str, MachineOperand]
    instr: MachineInstr
    desc: Opcode
    decoder: Decoder

    @property
    def generation(self) -> int:
        return generation(self.decoder.target)

    @property
    def vcc(self) -> MachineOperand:
        return self.decoder.physical("$vcc" if self.decoder.wave_size == 64 else "$vcc_lo")

    @property
    def dpp(self) -> DppMove | None:
        size = self.decoder.wave_size
        if "dpp8" in self.operands:
            return dpp8_lanes(self.field("dpp8"), size, self.field("fi"))
        if "dpp_ctrl" not in self.operands:
            return None
        control, rows, banks = map(self.field, ("dpp_ctrl", "row_mask", "bank_mask"))
        return dpp_lanes(control, rows, banks, self.field("bound_ctrl"), size, self.field("fi"))

    def operand(self, name: str) -> MachineOperand:
        if name not in self.operands:
            raise NotModelled(f"it has no operand {name}")
        return self.operands[name]

    def field(self, name: str, default: int = 0) -> int:
        operand = self.operands.get(name)
        return default if operand is None else self.decoder.number(operand)

    def modifiers(self, source: str) -> int:
        """These also hold the bits of `op_sel`, `neg_lo` and the like, whose operands stay 0."""
        return self.field(f"{source}_modifiers")

    def is_half_register(self, name: str) -> bool:
        operand = self.operand(name)
        is_placed = operand.is_register and operand.name != "$noreg"
        return is_placed and self.decoder.place(operand).width == 16

    def reader(self, source: str, width: int) -> ValueReader:
        """Of a source before its modifiers, but after DPP has moved it."""
        read = self.decoder.reader(self.operand(source), width)
        move = self.dpp if source == "src0" else None
        return read if move is None else lambda wave: move(wave, read(wave))[0]


def vector_instr(instr: MachineInstr, desc: Opcode, decoder: Decoder) -> VectorInstr:
    operands = dict(zip(operand_names(desc), instr.operands))
    return VectorInstr(base_opcode(instr.opcode), operands, instr, desc, decoder)


@lru_cache(maxsize=1024)
def operand_names(desc: Opcode) -> tuple[str, ...]:
    names = tuple(operand.name or "" for operand in desc.operands)
    return names if any(names) else _USUAL_NAMES[: len(names)]


@lru_cache(maxsize=1024)
def base_opcode(opcode: str) -> str:
    """The suffixes of an encoding, such as `_t16_e64_dpp`, are in lower case."""
    return re.sub(r"^V_CMPS?X?_", "V_CMP_", re.sub(r"_[a-z].*", "", opcode))
