"""Which instructions run in all lanes before si-wqm has put the writes to EXEC around them.

As in SIWholeQuadMode, they are those that a STRICT_WWM depends on, back to any V_SET_INACTIVE.
Guarded by tests/execution/test_lanes.py.
"""

from typing import TypeVar

from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, constant
from mir_analysis.execution.wave import Call, Jump, Transfer, Wave, WaveAction
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand

#: The opcodes and intrinsics whose input is computed in all lanes.
STRICT_WWM = ("STRICT_WWM", "strict.wwm", "wwm")
SET_INACTIVE = ("V_SET_INACTIVE_B32", "V_SET_INACTIVE_B64", "set.inactive")

_FIRST_OF_EACH_QUAD = 0x1111_1111_1111_1111
_Mask = TypeVar("_Mask", int, Array)


def whole_quads(mask: _Mask) -> _Mask:
    """All four lanes of each quad of which a 64-bit mask has any."""
    widened: _Mask = ((mask | mask >> 1 | mask >> 2 | mask >> 3) & _FIRST_OF_EACH_QUAD) * 15
    return widened


class WholeWaveMode:
    def __init__(self) -> None:
        self._marked: dict[MachineFunction, set[MachineInstr]] = {}

    def applied(self, instr: MachineInstr, action: WaveAction, decoder: Decoder) -> WaveAction:
        if decoder.function not in self._marked:
            self._marked[decoder.function] = _marked_instructions(decoder)
        if instr not in self._marked[decoder.function]:
            return action
        write_exec = decoder.writer(decoder.physical(decoder.semantics.exec_register))

        def in_all_lanes(wave: Wave) -> Jump | Call | Transfer | None:
            saved = constant(wave.exec_mask, wave.size)
            write_exec(wave, constant(-1, wave.size))
            transfer = action(wave)
            write_exec(wave, saved)
            return transfer

        return in_all_lanes


def _name(instr: MachineInstr) -> str:
    return intrinsic_name(instr) or instr.opcode


def _marked_instructions(decoder: Decoder) -> set[MachineInstr]:
    instructions = decoder.function.instructions
    pending = [(i, i.explicit_operands[-1]) for i in instructions if _name(i) in STRICT_WWM]
    marked = set()
    while pending:
        for instr in _definitions(*pending.pop(), decoder):
            if instr in marked:
                continue
            if _name(instr) in SET_INACTIVE:
                has_modifiers = instr.named("src2") is not None
                pending.append((instr, instr.explicit_operands[4 if has_modifiers else -1]))
            elif _follows_the_mode(instr):
                marked.add(instr)
                pending += [(instr, op) for op in instr.operands if not op.flags.is_def]
    return marked


def _follows_the_mode(instr: MachineInstr) -> bool:
    """What stores, calls or moves EXEC keeps its own lanes."""
    written = (op.name for op in instr.operands if op.is_register and op.flags.is_def)
    if instr.is_phi or instr.is_terminator or any(name.startswith("$exec") for name in written):
        return False
    return not (instr.desc and (instr.desc.may_store or instr.desc.is_call))


def _definitions(user: MachineInstr, use: MachineOperand, decoder: Decoder) -> list[MachineInstr]:
    """The definitions that reach `use`. One in doubt is refused if it has a value for each lane."""
    if not use.is_register or use.flags.is_undef or use.name.startswith(("$exec", "$mode")):
        return []
    function = decoder.function
    number = function.number_of[user]
    start = function.in_block[function.block_of[number]].start
    found = []
    for instr in reversed(function.instructions[start:number]):
        if written := _written(instr, use.name):
            found.append(instr)
            if not written.subreg or written.flags.is_undef:
                break
    else:
        if not use.is_virtual:
            return found
        found = [instr for instr in function.instructions if use.name in instr.results]
        if len(found) > 1 and not decoder.place(use).is_per_lane:
            return []
        if len({function.block_of[function.number_of[instr]] for instr in found}) > 1:
            raise NotModelled(f"{use.name} is needed in whole-wave mode from several blocks")
    if any(instr.is_phi for instr in found) and decoder.place(use).is_per_lane:
        raise NotModelled(f"{use.name} is needed in whole-wave mode, and comes from a PHI")
    return found


def _written(instr: MachineInstr, name: str) -> MachineOperand | None:
    return next((op for op in instr.operands if op.flags.is_def and op.name == name), None)
