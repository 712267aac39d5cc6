"""The instructions of the scalar ALU, which run whatever EXEC is.

Straight after selection a virtual scalar register may hold a different value in each lane, so all
arithmetic is on arrays. Guarded by tests/execution/test_scalar.py.
"""

from collections.abc import Callable
from functools import partial

from mir_analysis.backends.amdgcn.semantics.scalar import mode, scc
from mir_analysis.backends.amdgcn.semantics.scalar.floats import VECTOR_TWINS, float_operation
from mir_analysis.backends.amdgcn.semantics.scalar.operations import (
    BITWISE,
    SCALAR_OPERATIONS,
    ScalarOperation,
)
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.operation import Operation
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.values import ZERO, Value, bit_field, constant, ones
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    opcode = instr.opcode.removesuffix("_term")
    if opcode in _DECODERS:
        return _DECODERS[opcode](instr, decoder)
    meaning = SCALAR_OPERATIONS.get(opcode) or float_operation(opcode)
    return _arithmetic(meaning, instr, decoder) if meaning else None


def modelled() -> list[str]:
    return sorted({*_DECODERS, *SCALAR_OPERATIONS, *VECTOR_TWINS} - {"COPY"})


def _arithmetic(meaning: ScalarOperation, instr: MachineInstr, decoder: Decoder) -> WaveAction:
    compute, condition, tests_result = meaning
    either = compute or condition
    assert either
    readers = _input_readers(either, instr, decoder)
    write_scc = decoder.writer(decoder.physical("$scc"))
    if compute is None:
        return lambda wave: write_scc(wave, either(wave.mode, [read(wave) for read in readers]))
    write = decoder.writer(instr.operands[0])

    def run(wave: Wave) -> None:
        inputs = [read(wave) for read in readers]
        result = _simplified(compute(wave.mode, inputs))
        write(wave, result)
        if tests_result:
            write_scc(wave, scc.is_not_zero(result))
        elif condition:
            write_scc(wave, condition(wave.mode, inputs))

    return run


def _input_readers(compute: Operation, instr: MachineInstr, decoder: Decoder) -> list[ValueReader]:
    sources = [operand for operand in instr.explicit_operands if not operand.flags.is_def]
    if instr.opcode == "S_CVT_HI_F32_F16":
        read = decoder.reader(sources[0])
        return [lambda wave: bit_field(read(wave), 16, 16)]
    if instr.opcode.startswith("S_CMOV"):
        sources.append(instr.operands[0])
    sources.append(decoder.physical("$scc"))
    # SCC is only ever 0 or 1, so reading all of its cell saves cutting it.
    widths = [32 if kind.width == 1 else kind.width for kind in compute.inputs]
    return [decoder.reader(source, width) for source, width in zip(sources, widths)]


def _simplified(value: Value) -> Value:
    """An empty mask of undefined bits would slow down all that is computed from the value."""
    return value if value.undefined is None or value.undefined.any() else Value(value.bits)


def _move(width: int, instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source = instr.operands[:2]
    read, write = decoder.words_reader(source, width // 32), decoder.words_writer(result)
    return lambda wave: write(wave, read(wave))


def _change_exec(
    combine: Operation, saves_old: bool, instr: MachineInstr, decoder: Decoder
) -> WaveAction:
    """EXEC becomes `combine(source, EXEC)`, and the result is EXEC before or after that."""
    width = combine.result.width
    register = decoder.physical("$exec" if width == 64 else "$exec_lo")
    source, read_exec = decoder.reader(instr.operands[1], width), decoder.reader(register, width)
    write, write_exec = decoder.writer(instr.operands[0]), decoder.writer(register)
    write_scc = decoder.writer(decoder.physical("$scc"))

    def run(wave: Wave) -> None:
        old = read_exec(wave)
        new = _simplified(combine(wave.mode, [source(wave), old]))
        write(wave, old if saves_old else new)
        write_exec(wave, new)
        write_scc(wave, scc.is_not_zero(new))

    return run


def _with_carry_mask(opcode: str, instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """Until it is expanded to `opcode`, its carries in and out are lane masks."""
    compute, condition, _ = SCALAR_OPERATIONS[opcode]
    assert compute
    assert condition
    result, carry, *sources = instr.explicit_operands
    a, b = decoder.reader(sources[0]), decoder.reader(sources[1])
    carry_in = decoder.reader(sources[2], decoder.wave_size) if sources[2:] else lambda wave: ZERO
    write, write_carry = decoder.writer(result), decoder.writer(carry)
    write_scc = decoder.writer(decoder.physical("$scc"))

    def run(wave: Wave) -> None:
        inputs = [a(wave), b(wave), scc.is_not_zero(carry_in(wave))]
        carry_out = condition(wave.mode, inputs)
        write(wave, compute(wave.mode, inputs))
        write_carry(wave, scc.in_every_lane(carry_out, wave.size))
        write_scc(wave, carry_out)

    return run


def _initialize(register: str | None, instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """`register` is None for EXEC."""
    result = decoder.physical(register or decoder.semantics.exec_register)
    read = decoder.reader(instr.operands[0], decoder.place(result).width)
    write = decoder.writer(result)
    return lambda wave: write(wave, read(wave))


def _exec_from_count(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """Seven bits of the input say how many lanes are active."""
    read, shift = decoder.reader(instr.operands[0]), decoder.number(instr.operands[1]) & 31
    write = decoder.writer(decoder.physical(decoder.semantics.exec_register))

    def run(wave: Wave) -> None:
        count = wave.number(bit_field(read(wave), shift, 7), "the number of lanes")
        write(wave, constant(ones(count), wave.size))

    return run


_DECODERS: dict[str, Callable[[MachineInstr, Decoder], WaveAction | None]] = {
    "COPY": scc.copy,
    "S_MOV_B32": partial(_move, 32),
    "S_MOV_B32_sideeffects": partial(_move, 32),
    "S_MOV_B64": partial(_move, 64),
    "S_MOV_B64_IMM_PSEUDO": partial(_move, 64),
    "S_INVERSE_BALLOT_U32": partial(_move, 32),
    "S_INVERSE_BALLOT_U64": partial(_move, 64),
    "S_UADDO_PSEUDO": partial(_with_carry_mask, "S_ADDC_U32"),
    "S_ADD_CO_PSEUDO": partial(_with_carry_mask, "S_ADDC_U32"),
    "S_USUBO_PSEUDO": partial(_with_carry_mask, "S_SUBB_U32"),
    "S_SUB_CO_PSEUDO": partial(_with_carry_mask, "S_SUBB_U32"),
    "SI_INIT_M0": partial(_initialize, "$m0"),
    "SI_INIT_EXEC": partial(_initialize, None),
    "SI_INIT_EXEC_FROM_INPUT": _exec_from_count,
    **{
        f"S_{name}_SAVEEXEC_B{width}": partial(_change_exec, combine, True)
        for width, operations in BITWISE.items()
        for name, combine in operations.items()
    },
    **{
        f"S_{name}_WREXEC_B{width}": partial(_change_exec, operations[name], False)
        for width, operations in BITWISE.items()
        for name in ("ANDN1", "ANDN2")
    },
    **mode.DECODERS,
}
