"""Branches, barriers, and the pseudos and intrinsics that move EXEC for divergent control flow.

A pseudo such as `SI_IF` means what SILowerControlFlow expands it to.
Guarded by tests/execution/test_core.py.
"""

import re
from collections.abc import Callable

from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.phis import incoming_place
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled, RunFault
from mir_analysis.execution.undefined import of_or
from mir_analysis.execution.values import Value, constant, lane_mask
from mir_analysis.execution.wave import Jump, Transfer, Wave, WaveAction, do_nothing
from mir_analysis.ir.machine import MachineBasicBlock, MachineInstr
from mir_analysis.ir.operands import MachineOperand

#: These opcodes only order, delay or hint. Here an instruction is complete before the next starts.
WITHOUT_EFFECT = (
    r"[SV]_NOP\w*|S_WAITCNT\w*|S_WAIT_\w+|S_DELAY_ALU|S_CLAUSE|S_SETPRIO\w*|S_SLEEP\w*|S_WAKEUP"
    r"|S_INST_PREFETCH|S_SET_INST_PREFETCH_DISTANCE|S_PREFETCH_\w+|S_BUFFER_PREFETCH_DATA"
    r"|S_[ID]CACHE_(INV|WB)\w*|S_GL1_INV|S_(INC|DEC)PERFLEVEL|S_TTRACEDATA\w*|S_SENDMSG|S_VERSION"
    r"|WAVE_BARRIER|SCHED_(GROUP_)?BARRIER|IGLP_OPT|ATOMIC_FENCE|SI_MASKED_UNREACHABLE"
    r"|(WAIT_)?ASYNCMARK"
)
INTRINSICS_WITHOUT_EFFECT = (
    r"s\.(waitcnt|wait\.\w+|nop|sleep|setprio|sendmsg)|wave\.barrier|sched\.(group\.)?barrier|iglp\.opt"
    r"|(wait\.)?asyncmark|unreachable|llvm\.(donothing|sideeffect)"
)
_WORK_GROUP_BARRIER = -1


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    name = intrinsic_name(instr) or instr.opcode
    if re.fullmatch(f"{WITHOUT_EFFECT}|{INTRINSICS_WITHOUT_EFFECT}", name):
        return do_nothing
    decode_it = DECODERS.get(name.removesuffix("_pad_s_nop"))
    return decode_it(instr, decoder) if decode_it else None


def modelled() -> list[str]:
    names = [name if name[0].isupper() else f"llvm.amdgcn.{name}" for name in DECODERS]
    # The patterns' alternatives, but for those inside parentheses.
    opcodes, intrinsics = (
        re.split(r"\|(?![^(]*\))", re.sub(r"\\w[*+]", "*", pattern).replace("\\", ""))
        for pattern in (WITHOUT_EFFECT, INTRINSICS_WITHOUT_EFFECT)
    )
    return sorted([*names, *opcodes, *(f"llvm.amdgcn.{name}" for name in intrinsics)])


def block_entry(block: MachineBasicBlock, decoder: Decoder) -> WaveAction | None:
    """A block that ends in an else runs with the lanes of both arms.

    Lanes that join again do so at the top of the block too, unless it defines their mask.
    """
    for instr in block.instructions:
        if instr.opcode == "SI_ELSE" or intrinsic_name(instr) == "else":
            inputs = [op for op in instr.operands if op.is_register and not op.flags.is_def]
            if not inputs:
                raise NotModelled(f"the else of {block.source.name} reads no lane mask")
            return _else_entry(_reader_at_top(inputs[0], block, decoder), decoder)
    for instr in block.instructions:
        is_join = instr.opcode == "SI_END_CF" or intrinsic_name(instr) == "end.cf"
        if is_join and instr.explicit_operands and (entry := _join_entry(instr, block, decoder)):
            return entry
    return None


def _join_entry(
    join: MachineInstr, block: MachineBasicBlock, decoder: Decoder
) -> WaveAction | None:
    mask = join.explicit_operands[-1]
    for instr in reversed(block.instructions[: block.instructions.index(join)]):
        if mask.name in instr.results:
            # A copy into a bank is gone before the join is expanded.
            if instr.opcode != "COPY" or not decoder.function.registers[mask.name].is_generic:
                return None
            mask = instr.operands[1]
    if not mask.is_virtual:
        return None
    exec_ = _Exec(decoder)
    saved = exec_.saved(mask)
    return lambda wave: exec_.set(wave, wave.exec_mask | saved(wave))


class _Exec:
    """Reads lane masks as numbers, and writes EXEC."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._write = decoder.writer(decoder.physical(decoder.semantics.exec_register))

    def set(self, wave: Wave, mask: int) -> None:
        self._write(wave, constant(mask, wave.size))

    def saved(self, operand: MachineOperand) -> Callable[[Wave], int]:
        read = self._decoder.reader(operand, self._decoder.wave_size)
        return lambda wave: wave.number(read(wave), f"the lane mask {operand.name}")

    def writer(self, operand: MachineOperand) -> Callable[[Wave, int], None]:
        write, width = self._decoder.writer(operand), self._decoder.place(operand).width
        return lambda wave, mask: write(wave, constant(mask, width))

    def flags(self, operand: MachineOperand) -> ValueReader:
        """A condition as a lane mask, cleared in the inactive lanes."""
        decoder = self._decoder
        is_per_lane = operand.is_register and decoder.place(operand).width == 1
        read = decoder.reader(operand, 1) if is_per_lane else decoder.mask_reader(operand)
        return lambda wave: lane_mask(read(wave), wave.lanes)

    def condition(self, operand: MachineOperand) -> Callable[[Wave], int]:
        read = self.flags(operand)

        def lanes(wave: Wave) -> int:
            bits, undefined = read(wave)
            if undefined is not None:
                lowest = int(undefined[0]) & -int(undefined[0])
                raise RunFault(f"the condition is undefined in lane {lowest.bit_length() - 1}")
            return int(bits[0])

        return lanes


def _reader_at_top(
    operand: MachineOperand, block: MachineBasicBlock, decoder: Decoder
) -> ValueReader:
    """Reads a mask before the block's PHIs and copies have run."""
    for instr in reversed(block.instructions):
        if operand.name in instr.results and instr.is_phi:
            return incoming_place(instr, decoder).reader(decoder.wave_size)
        if operand.name in instr.results and instr.opcode == "COPY":
            operand = instr.operands[1]
    return decoder.reader(operand, decoder.wave_size)


#: The hidden cell that keeps the first arm's lanes from the top of a block to its else.
_FIRST_ARM = "lanes of the first arm"


def _else_entry(read_saved: ValueReader, decoder: Decoder) -> WaveAction:
    exec_ = _Exec(decoder)

    def enter(wave: Wave) -> None:
        wave.virtual[_FIRST_ARM] = constant(wave.exec_mask, wave.size)
        exec_.set(wave, wave.exec_mask | wave.number(read_saved(wave), "the mask of the else"))

    return enter


def _first_arm(wave: Wave) -> int:
    return int(wave.virtual[_FIRST_ARM].bits[0]) & wave.exec_mask


def _si_if(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    exec_, skip = _Exec(decoder), decoder.jump(instr.operands[2])
    save, condition = exec_.writer(instr.operands[0]), exec_.condition(instr.operands[1])

    def run(wave: Wave) -> Jump | None:
        taken = condition(wave)
        save(wave, wave.exec_mask ^ taken)
        exec_.set(wave, taken)
        return None if taken else skip

    return run


def _si_else(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    exec_, skip = _Exec(decoder), decoder.jump(instr.operands[2])
    save = exec_.writer(instr.operands[0])

    def run(wave: Wave) -> Jump | None:
        save(wave, _first_arm(wave))
        exec_.set(wave, wave.exec_mask ^ _first_arm(wave))
        return None if wave.exec_mask else skip

    return run


def _si_loop(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    exec_, again = _Exec(decoder), decoder.jump(instr.operands[1])
    finished = exec_.saved(instr.operands[0])

    def run(wave: Wave) -> Jump | None:
        exec_.set(wave, wave.exec_mask & ~finished(wave))
        return again if wave.exec_mask else None

    return run


def _if_break(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *_, condition, earlier = instr.explicit_operands
    breaking, write = _Exec(decoder).flags(condition), decoder.writer(result)
    broken = decoder.reader(earlier, decoder.wave_size)

    def run(wave: Wave) -> None:
        inputs = breaking(wave), broken(wave)
        write(wave, Value(inputs[0].bits | inputs[1].bits, of_or(inputs)).in_lane(0))

    return run


def _end_cf(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    exec_ = _Exec(decoder)
    saved = exec_.saved(instr.explicit_operands[-1])
    return lambda wave: exec_.set(wave, wave.exec_mask | saved(wave))


# Before legalization an intrinsic gives the lanes that go on, and its G_BRCOND moves EXEC.


def _divergent_intrinsic(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    name, exec_, source = intrinsic_name(instr), _Exec(decoder), instr.explicit_operands[-1]
    flag = decoder.place(instr.operands[0])
    given = exec_.condition(source) if name == "if" else exec_.saved(source)
    save = None if name == "loop" else exec_.writer(instr.operands[1])

    def run(wave: Wave) -> None:
        if name == "if":
            staying = given(wave)
        else:
            staying = wave.exec_mask & ~(_first_arm(wave) if name == "else" else given(wave))
        if save:
            save(wave, wave.exec_mask ^ staying)
        wave.virtual[f"next lanes {instr.results[0]}"] = constant(staying, wave.size)
        # `loop` says whether all lanes are finished, and the others whether any lane goes on.
        flag.write_words(wave, [constant(bool(staying) != (name == "loop"))], wave.all_lanes)

    return run


def _g_brcond(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    condition, jump = instr.operands[0], decoder.jump(instr.operands[1])
    source, is_negated = decoder.definition(condition), False
    if source and source.opcode == "G_XOR":
        source, is_negated = decoder.definition(source.operands[1]), True
    exec_ = _Exec(decoder)
    if source and intrinsic_name(source) in ("if", "else", "loop"):
        key, is_loop = f"next lanes {source.results[0]}", intrinsic_name(source) == "loop"

        def diverge(wave: Wave) -> Jump | None:
            exec_.set(wave, wave.number(wave.virtual[key], "the condition"))
            return jump if bool(wave.exec_mask) ^ is_loop ^ is_negated else None

        return diverge
    place = decoder.place(condition)
    if not place.is_per_lane and not place.is_lane_mask:
        read = decoder.reader(condition, 1)
        return lambda wave: jump if wave.number(read(wave), "the condition") else None
    lanes = exec_.condition(condition)

    def branch(wave: Wave) -> Jump | None:
        taken = lanes(wave)
        if taken not in (0, wave.exec_mask):
            raise NotModelled("its lanes disagree, and no llvm.amdgcn.if handles that")
        return jump if taken else None

    return branch


def _branch_if(register: str, is_set: bool) -> Callable[[MachineInstr, Decoder], WaveAction]:
    def decode_branch(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        jump = decoder.jump(instr.explicit_operands[0])
        width = 1 if register == "$scc" else decoder.wave_size
        read = decoder.reader(decoder.physical(register), width)

        def branch(wave: Wave) -> Jump | None:
            value = read(wave)
            if value.undefined is not None and (value.bits & ~value.undefined).any():
                return jump if is_set else None
            return jump if bool(wave.number(value, register)) == is_set else None

        return branch

    return decode_branch


def _branch(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    jump = decoder.jump(instr.operands[0])
    return lambda wave: jump


def _always(transfer: Transfer) -> Callable[[MachineInstr, Decoder], WaveAction]:
    return lambda instr, decoder: lambda wave: transfer


def _barrier(signals: bool, waits: bool) -> Callable[[MachineInstr, Decoder], WaveAction]:
    def decode_barrier(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        if signals != waits and decoder.number(instr.explicit_operands[-1]) != _WORK_GROUP_BARRIER:
            raise NotModelled("only the work-group's barrier is modelled")

        def run(wave: Wave) -> Transfer | None:
            wave.barriers_signalled += signals
            return Transfer.WAIT if waits else None

        return run

    return decode_barrier


def _stop(reason: str) -> Callable[[MachineInstr, Decoder], WaveAction]:
    def run(wave: Wave) -> None:
        raise RunFault(reason)

    return lambda instr, decoder: run


#: By opcode, or by the name of an intrinsic.
DECODERS: dict[str, Callable[[MachineInstr, Decoder], WaveAction]] = {
    "S_BRANCH": _branch,
    "S_CBRANCH_SCC0": _branch_if("$scc", False),
    "S_CBRANCH_SCC1": _branch_if("$scc", True),
    "S_CBRANCH_VCCZ": _branch_if("$vcc", False),
    "S_CBRANCH_VCCNZ": _branch_if("$vcc", True),
    "S_CBRANCH_EXECZ": _branch_if("$exec", False),
    "S_CBRANCH_EXECNZ": _branch_if("$exec", True),
    "SI_WATERFALL_LOOP": _branch_if("$exec", True),
    "G_BRCOND": _g_brcond,
    "SI_IF": _si_if,
    "SI_ELSE": _si_else,
    "SI_LOOP": _si_loop,
    "SI_IF_BREAK": _if_break,
    "SI_END_CF": _end_cf,
    "if": _divergent_intrinsic,
    "else": _divergent_intrinsic,
    "loop": _divergent_intrinsic,
    "if.break": _if_break,
    "end.cf": _end_cf,
    "S_ENDPGM": _always(Transfer.END),
    "S_ENDPGM_SAVED": _always(Transfer.END),
    "endpgm": _always(Transfer.END),
    "SI_RETURN": _always(Transfer.RETURN),
    "SI_RETURN_TO_EPILOG": _always(Transfer.RETURN),
    "S_SETPC_B64_return": _always(Transfer.RETURN),
    "S_BARRIER": _barrier(signals=True, waits=True),
    "s.barrier": _barrier(signals=True, waits=True),
    "S_BARRIER_SIGNAL_IMM": _barrier(signals=True, waits=False),
    "s.barrier.signal": _barrier(signals=True, waits=False),
    "S_BARRIER_WAIT": _barrier(signals=False, waits=True),
    "s.barrier.wait": _barrier(signals=False, waits=True),
    "S_TRAP": _stop("the wave traps"),
}
