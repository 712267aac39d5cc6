"""The registers beyond its own class that a part of a split value may take.

On a CPU with AGPRs, a value may wait in the other vector file, and stay there for an instruction
that takes either.
"""

from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.regalloc.intervals import Value
from mir_analysis.regalloc.places import Order, Places
from mir_analysis.regalloc.program import Program
from mir_analysis.syntax.nodes import Instruction


def order_at(program: Program, places: Places, value: Value, uses: list[int]) -> Order:
    own = value.register_class
    roomy = places.target.largest_legal_superclass(own)
    members = (program.points[point].members for point in uses)
    if roomy is own or not all(
        len(m) == 1 and _takes_either(program, m[0], value) for m in members
    ):
        return places.order(own)
    first, wider = places.order(own), places.order(roomy)
    others = (tier & ~first.starts for tier in wider.tiers)
    return Order((*first.tiers, *filter(None, others)), first.starts | wider.starts)


def _takes_either(program: Program, instruction: Instruction, value: Value) -> bool:
    opcode = program.target.opcode(instruction.opcode)
    if opcode is None or opcode.name == "COPY":
        return len(instruction.operands) == 2
    classes = [operand.register_class for operand in opcode.operands]
    either = {index for index, each in enumerate(classes) if each and kind_of(each) == "av"}
    if opcode.name.startswith(("V_MFMA", "V_SMFMAC")):
        either &= {opcode.operand_index("src0"), opcode.operand_index("src1")}
    elif len(either) > 1 or not (opcode.may_load or opcode.may_store):
        # Where there are several, the hardware wants them all in one file.
        return False
    operands = enumerate(instruction.operands)
    return all(index in either for index, operand in operands if operand.name == value.name)
