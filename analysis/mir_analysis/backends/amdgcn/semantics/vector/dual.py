"""VOPD: two instructions in one, which both read before either writes."""

import re

from mir_analysis.backends.amdgcn.semantics.vector.computation import computation
from mir_analysis.backends.amdgcn.semantics.vector.destinations import result_writer
from mir_analysis.backends.amdgcn.semantics.vector.instruction import (
    VectorInstr,
    base_opcode,
    operand_names,
)
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.target.records import Opcode


def dual_action(instr: MachineInstr, desc: Opcode, decoder: Decoder) -> WaveAction | None:
    bases = [base_opcode(f"V_{name}") for name in instr.opcode[len("V_DUAL_") :].split("_X_")]
    x, y = (
        VectorInstr(base, operands, instr, desc, decoder)
        for base, operands in zip(bases, _operands_of_halves(instr, desc))
    )
    result_x, result_y = computation(x), computation(y)
    if result_x is None or result_y is None:
        return None
    compute_x, write_x = result_x.compute, result_writer(x, result_x.width)
    compute_y, write_y = result_y.compute, result_writer(y, result_y.width)

    def both(wave: Wave) -> None:
        value_x, value_y = compute_x(wave), compute_y(wave)
        write_x(wave, value_x)
        write_y(wave, value_y)

    return both


def _operands_of_halves(instr: MachineInstr, desc: Opcode) -> list[dict[str, MachineOperand]]:
    """By the names that they have in a single instruction: `vsrc1X` is the first half's `src1`.

    A literal's name may not say whose it is, but it never comes before its half's `src0`.
    """
    halves: dict[str, dict[str, MachineOperand]] = {"X": {}, "Y": {}}
    half = "X"
    for name, operand in zip(operand_names(desc), instr.operands):
        if marked := re.search("[XY]", name):
            half = marked[0]
        halves[half][re.sub("^v(?=src)|[XY]|Deferred", "", name)] = operand
    return list(halves.values())
