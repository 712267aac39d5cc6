"""Whole-wave and whole-quad mode, and the pseudos that end lanes for good."""

from collections.abc import Callable

from mir_analysis.backends.amdgcn.semantics.wave_modes import SET_INACTIVE, STRICT_WWM, whole_quads
from mir_analysis.execution import pseudos
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.undefined import selected
from mir_analysis.execution.values import constant, lane_mask, merged
from mir_analysis.execution.wave import Transfer, Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand


def _copy_last(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """`wave_modes` has seen to it that the source was computed in all lanes."""
    result, source = instr.operands[0], instr.explicit_operands[-1]
    read = pseudos.copied(source, decoder.place(result), decoder)
    write = decoder.words_writer(result)
    return lambda wave: write(wave, read(wave))


def _copy_in_all_lanes(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, read = decoder.place(instr.operands[0]), decoder.words_reader(instr.operands[1])
    return lambda wave: result.write_words(wave, read(wave), wave.all_lanes)


def _copy_in_whole_quads(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    copy = _copy_last(instr, decoder)

    def run(wave: Wave) -> None:
        if whole_quads(wave.exec_mask) != wave.exec_mask:
            raise NotModelled("helper lanes are not modelled until si-wqm has run")
        copy(wave)

    return run


def _set_inactive(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """Since LLVM 20, si-wqm runs it with all lanes on, and gives it the former EXEC as `src2`."""
    result, mask = decoder.place(instr.operands[0]), instr.named("src2")
    sources = [instr.operands[2], instr.operands[4]] if mask else instr.explicit_operands[-2:]
    active, inactive = (decoder.words_reader(source, len(result.cells)) for source in sources)
    mask = mask and _former_exec(instr, mask, decoder)
    was_active = decoder.mask_reader(mask) if mask else None

    def run(wave: Wave) -> None:
        pairs = zip(active(wave), inactive(wave))
        if was_active:
            result.write_words(wave, [selected(was_active(wave), *pair) for pair in pairs])
        else:
            result.write_words(wave, [merged(wave.lanes, *pair) for pair in pairs], wave.all_lanes)

    return run


def _expanded_set_inactive(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    """A V_CNDMASK_B32 that has kept the `undef` flag on its mask. Any other is a plain select."""
    mask = instr.named("src2")
    former = _former_exec(instr, mask, decoder) if mask and mask.flags.is_undef else None
    if mask is None or former is None:
        return None
    unflagged = instr.with_operands({instr.operands.index(mask): former})
    return decoder.semantics.decode(unflagged, decoder)


def _former_exec(
    instr: MachineInstr, mask: MachineOperand, decoder: Decoder
) -> MachineOperand | None:
    """The mask, if it has a value. si-wqm puts the saved EXEC there without clearing `undef`."""
    if not mask.flags.is_undef:
        definition = decoder.definition(mask)
        return None if definition and definition.opcode == "IMPLICIT_DEF" else mask
    function = decoder.function
    number = function.number_of[instr]
    start = function.in_block[function.block_of[number]].start
    for earlier in reversed(function.instructions[start:number]):
        written = [op.name for op in earlier.operands if op.flags.is_def]
        if mask.name in written:
            saves_exec = earlier.opcode.startswith(("ENTER_STRICT_WWM", "S_OR_SAVEEXEC"))
            return decoder.physical(mask.name) if saves_exec else None
    return None


def _enter(widened: Callable[[int], int]) -> Callable[[MachineInstr, Decoder], WaveAction]:
    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        save = decoder.writer(instr.operands[0])
        write_exec = decoder.writer(decoder.physical(decoder.semantics.exec_register))
        write_scc = decoder.writer(decoder.physical("$scc"))

        def run(wave: Wave) -> None:
            save(wave, constant(wave.exec_mask, wave.size))
            write_exec(wave, constant(widened(wave.exec_mask), wave.size))
            write_scc(wave, constant(wave.exec_mask != 0))

        return run

    return decode


def _kill(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """The second operand says whether the first has the lanes that end, or those that go on."""
    condition, has_ending = (
        decoder.mask_reader(instr.operands[0]),
        decoder.number(instr.operands[1]),
    )
    write_exec = decoder.writer(decoder.physical(decoder.semantics.exec_register))

    def run(wave: Wave) -> None:
        chosen = wave.number(lane_mask(condition(wave), wave.lanes), "the condition")
        write_exec(wave, constant(wave.exec_mask ^ chosen if has_ending else chosen, wave.size))

    return run


def _end_if_no_lane_lives(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    scc = decoder.reader(decoder.physical("$scc"))
    return lambda wave: None if wave.number(scc(wave), "SCC") else Transfer.END


#: By opcode, or by the name of an intrinsic.
DECODERS: dict[str, Callable[[MachineInstr, Decoder], WaveAction | None]] = {
    **dict.fromkeys(STRICT_WWM, _copy_last),
    **dict.fromkeys(SET_INACTIVE, _set_inactive),
    "V_CNDMASK_B32": _expanded_set_inactive,
    "WWM_COPY": _copy_in_all_lanes,
    "ENTER_STRICT_WWM": _enter(lambda mask: -1),
    "ENTER_STRICT_WQM": _enter(whole_quads),
    "EXIT_STRICT_WWM": pseudos.copy,
    "EXIT_STRICT_WQM": pseudos.copy,
    "WQM": _copy_in_whole_quads,
    "wqm": _copy_in_whole_quads,
    "SOFT_WQM": pseudos.copy,
    "softwqm": _copy_last,
    "STRICT_WQM": _copy_in_whole_quads,
    "SI_KILL_I1_PSEUDO": _kill,
    "SI_KILL_I1_TERMINATOR": _kill,
    "SI_EARLY_TERMINATE_SCC0": _end_if_no_lane_lives,
}
