"""The opcodes that every target has, other than PHIs and generic code."""

from collections.abc import Callable

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.places import RegisterPlace, WordsReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import UNDEFINED, lane_mask, with_bit_field, words_of
from mir_analysis.execution.wave import Wave, WaveAction, do_nothing
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.opcodes import DEBUG, inserted_position
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.target.records import SubRegIndex

WITHOUT_EFFECT = DEBUG | {
    "BUNDLE",
    "CFI_INSTRUCTION",
    "EH_LABEL",
    "GC_LABEL",
    "ANNOTATION_LABEL",
    "FAKE_USE",
    "LIFETIME_START",
    "LIFETIME_END",
    "PSEUDO_PROBE",
    "MEMBARRIER",
}


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    if instr.opcode in WITHOUT_EFFECT:
        return do_nothing
    return DECODERS[instr.opcode](instr, decoder) if instr.opcode in DECODERS else None


def modelled() -> list[str]:
    return sorted({"PHI", *WITHOUT_EFFECT, *DECODERS})


def copied(source: MachineOperand, result: RegisterPlace, decoder: Decoder) -> WordsReader:
    """What a copy gives `result`. A one-bit value changes its form on the way to or from a mask."""
    place = decoder.place(source) if source.is_register and source.name != "$noreg" else None
    if place and result.is_lane_mask and place.width == 1:
        flags = decoder.reader(source, 1)
        if place.is_per_lane:
            return lambda wave: words_of(lane_mask(flags(wave), wave.lanes))
        return lambda wave: words_of(lane_mask(flags(wave), wave.all_lanes))
    holds_flags = not result.is_lane_mask and (result.width == 1 or result.is_per_lane)
    if place and place.is_lane_mask and holds_flags:
        mask = decoder.mask_reader(source)
        return lambda wave: [mask(wave)]
    return _widened(source, result, decoder)


def _widened(source: MachineOperand, result: RegisterPlace, decoder: Decoder) -> WordsReader:
    """The bits of `result` that a narrower register does not fill are undefined."""
    read = decoder.words_reader(source, len(result.cells))
    width = decoder.place(source).width if source.is_register and source.name != "$noreg" else 32
    # A one-bit register, such as AMDGPU's SCC, is copied as 0 or 1.
    if not 1 < width < min(32, result.width):
        return read
    return lambda wave: [with_bit_field(UNDEFINED, 0, width, read(wave)[0])]


def copy(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source = instr.operands[:2]
    read, write = copied(source, decoder.place(result), decoder), decoder.words_writer(result)
    return lambda wave: write(wave, read(wave))


def _implicit_def(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    write = decoder.words_writer(instr.operands[0])
    place = decoder.place(instr.operands[0])
    return lambda wave: write(wave, place.undefined_words(wave))


def _kill(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """On physical registers it only tells liveness about parts; on virtual ones it is a copy."""
    operands = instr.explicit_operands
    is_copy = len(operands) == 2 and operands[0].flags.is_def and operands[0].is_virtual
    return copy(instr, decoder) if is_copy else do_nothing


def _assembled(
    result: MachineOperand,
    base: MachineOperand | None,
    parts: list[tuple[MachineOperand, MachineOperand]],
    decoder: Decoder,
) -> WaveAction:
    """`result` is `base`, or undefined, with each of `parts` put at its subregister index."""
    whole = decoder.place(result)
    places = [decoder.part(whole, _index(index, decoder)) for _, index in parts]
    readers = [_widened(part, place, decoder) for (part, _), place in zip(parts, places)]
    is_covered = sum(place.width for place in places) >= whole.width
    read_base = decoder.words_reader(base) if base else lambda wave: [UNDEFINED]

    def assemble(wave: Wave) -> None:
        values = [read(wave) for read in readers]
        if not is_covered:
            whole.write_words(wave, read_base(wave))
        for place, words in zip(places, values):
            place.write_words(wave, words)

    return assemble


def _index(operand: MachineOperand, decoder: Decoder) -> SubRegIndex | None:
    return operand.subreg_index or decoder.target.subreg_index_by_id(decoder.number(operand))


def _reg_sequence(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *rest = instr.explicit_operands
    if len(rest) % 2:
        raise NotModelled("its inputs are not pairs of a register and a subregister index")
    return _assembled(result, None, list(zip(rest[::2], rest[1::2], strict=True)), decoder)


def _insert_subreg(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    operands, position = instr.operands, inserted_position(instr.operands)
    base = operands[1] if instr.opcode == "INSERT_SUBREG" else None
    return _assembled(operands[0], base, [(operands[position], operands[position + 1])], decoder)


def _extract_subreg(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source, index = instr.operands[:3]
    part = decoder.part(decoder.place(source), _index(index, decoder))
    write = decoder.words_writer(result)
    return lambda wave: write(wave, part.read_words(wave))


def _inline_asm(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """With no code in it, an output is the input that is tied to it, or else undefined."""
    lines = instr.operands[0].text.removeprefix("&").strip('"').split("\\0A")
    if any(line.replace("\\09", "").partition(";")[0].strip() for line in lines):
        raise NotModelled("inline assembly with code in it is not modelled")
    tied = {result: instr.operands[use] for use, result in instr.ties.items()}
    outputs = [
        (decoder.words_writer(op), decoder.words_reader(tied.get(i) or decoder.physical("$noreg")))
        for i, op in enumerate(instr.operands)
        if op.is_register and op.flags.is_def
    ]

    def pass_through(wave: Wave) -> None:
        for (write, _), words in zip(outputs, [read(wave) for _, read in outputs]):
            write(wave, words)

    return pass_through


DECODERS: dict[str, Callable[[MachineInstr, Decoder], WaveAction]] = {
    "COPY": copy,
    "COPY_TO_REGCLASS": copy,
    "IMPLICIT_DEF": _implicit_def,
    "INIT_UNDEF": _implicit_def,
    "KILL": _kill,
    "REG_SEQUENCE": _reg_sequence,
    "INSERT_SUBREG": _insert_subreg,
    "SUBREG_TO_REG": _insert_subreg,
    "EXTRACT_SUBREG": _extract_subreg,
    "INLINEASM": _inline_asm,
}
