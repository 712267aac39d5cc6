"""The intrinsics and generic opcodes whose result depends on other lanes, or on a lane's number."""

from collections.abc import Callable

from mir_analysis.backends.amdgcn.semantics import lanes
from mir_analysis.backends.amdgcn.semantics.dpp import dpp8_lanes, dpp_lanes
from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic.elements import (
    InstrDecoder,
    bits_reader,
    bits_writer,
    elementwise,
    layout_of,
    operands_of,
)
from mir_analysis.execution.generic.float_arithmetic import float_comparison, float_type
from mir_analysis.execution.generic.integers import INTEGER_PREDICATES
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import (
    Value,
    constant,
    lane_bits,
    lane_mask,
    merged,
)
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

#: The predicates of `llvm.amdgcn.icmp`, by the number that LLVM gives each.
_INTEGER_PREDICATES = dict(
    enumerate(("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"), start=32)
)


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    decode_it = _DECODERS.get(intrinsic_name(instr) or instr.opcode)
    return decode_it(instr, decoder) if decode_it else None


def modelled() -> list[str]:
    return list(_DECODERS)


def _word_by_word(
    result: MachineOperand,
    inputs: list[MachineOperand],
    move: Callable[..., Value],
    decoder: Decoder,
) -> WaveAction:
    """Moves a value of any type. An input of one word, such as a lane, goes with each word."""
    readers, write = [bits_reader(each, decoder) for each in inputs], bits_writer(result, decoder)
    count = (layout_of(result, decoder).size + 31) // 32

    def run(wave: Wave) -> None:
        given = [read(wave) for read in readers]
        rows = [[words[index % len(words)] for words in given] for index in range(count)]
        write(wave, [move(wave, *row) for row in rows])

    return run


def _moving(move: Callable[..., Value], count: int) -> InstrDecoder:
    def decode_move(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, *inputs = operands_of(instr, 1 + count)
        return _word_by_word(result, inputs, move, decoder)

    return decode_move


def _swizzle(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source, offset = operands_of(instr, 3)
    pattern = decoder.number(offset)
    return _word_by_word(result, [source], lambda w, v: lanes.swizzle(w, v, pattern), decoder)


def _dpp(has_old: bool) -> InstrDecoder:
    def decode_dpp(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, *inputs, control, rows, banks, bound = operands_of(instr, 7 if has_old else 6)
        control_, rows_, banks_, bound_ = map(decoder.number, (control, rows, banks, bound))
        move = dpp_lanes(control_, rows_, banks_, bound_, decoder.wave_size)

        def updated(wave: Wave, *values: Value) -> Value:
            """For `mov.dpp`, selection makes the source its own old value."""
            moved, written = move(wave, values[-1])
            return merged(written, moved, values[0])

        return _word_by_word(result, inputs, updated, decoder)

    return decode_dpp


def _dpp8(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source, selectors = operands_of(instr, 3)
    move = dpp8_lanes(decoder.number(selectors), decoder.wave_size)
    return _word_by_word(result, [source], lambda wave, value: move(wave, value)[0], decoder)


def _permlane16(crosses_rows: bool, by_lane: bool) -> InstrDecoder:
    def decode_permlane(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        result, *inputs, fetch, bound = operands_of(instr, 6 if by_lane else 7)
        options = crosses_rows, bool(decoder.number(fetch)), bool(decoder.number(bound))

        def move(wave: Wave, old: Value, value: Value, *selectors: Value) -> Value:
            selector = selectors[0] if by_lane else lanes.row_selectors(wave, *selectors)
            return lanes.permlane16(wave, old, value, selector, *options)

        return _word_by_word(result, inputs, move, decoder)

    return decode_permlane


def _permlane_swap(distance: int) -> InstrDecoder:
    def decode_swap(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        *registers, fetch, _ = operands_of(instr, 6)
        writers = [decoder.writer(each) for each in registers[:2]]
        first, second = (decoder.reader(each) for each in registers[2:])
        fetches = bool(decoder.number(fetch))

        def run(wave: Wave) -> None:
            swapped = lanes.permlane_swap(wave, first(wave), second(wave), distance, fetches)
            for write, value in zip(writers, swapped):
                write(wave, value)

        return run

    return decode_swap


def _ballot(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source = operands_of(instr, 2)
    return elementwise(result, [source], lambda wave, flags: lane_mask(flags, wave.lanes), decoder)


def _inverse_ballot(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source = operands_of(instr, 2)
    read = decoder.reader(source, decoder.wave_size)
    write = bits_writer(result, decoder, whole_mask=True)
    return lambda wave: write(wave, [lane_bits(read(wave).in_lane(wave.first_lane), wave.size)])


def _icmp(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *inputs, predicate = operands_of(instr, 4)
    if decoder.number(predicate) not in _INTEGER_PREDICATES:
        raise NotModelled(f"{predicate.text} does not compare integers")
    compare = INTEGER_PREDICATES[_INTEGER_PREDICATES[decoder.number(predicate)]]
    width = layout_of(inputs[0], decoder).width
    return elementwise(
        result, inputs, lambda wave, a, b: lane_mask(compare(width, a, b), wave.lanes), decoder
    )


def _fcmp(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *inputs, predicate = operands_of(instr, 4)
    if not 0 <= decoder.number(predicate) < 16:
        raise NotModelled(f"{predicate.text} does not compare floats")
    compare = float_comparison(decoder.number(predicate), float_type(inputs[0], decoder))
    return elementwise(
        result, inputs, lambda wave, *pair: lane_mask(compare(wave.mode, pair), wave.lanes), decoder
    )


def _any_lane(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    def is_any_set(wave: Wave, flags: Value) -> Value:
        mask = lane_mask(flags, wave.lanes)
        is_set = mask.bits & ~mask.undefined_bits != 0
        return Value(is_set, None if mask.undefined is None else ~is_set)

    result, source = operands_of(instr, 2)
    return elementwise(result, [source], is_any_set, decoder)


def _every_lane(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source = operands_of(instr, 2)
    return elementwise(result, [source], lambda wave, flag: flag, decoder)


_DECODERS: dict[str, InstrDecoder] = {
    "readfirstlane": _moving(lanes.readfirstlane, 1),
    "G_AMDGPU_READANYLANE": _moving(lanes.readfirstlane, 1),
    "readlane": _moving(lanes.readlane, 2),
    "writelane": _moving(lanes.writelane, 3),
    "mbcnt.lo": _moving(lambda wave, mask, addend: lanes.mbcnt(wave, mask, addend, False), 2),
    "mbcnt.hi": _moving(lambda wave, mask, addend: lanes.mbcnt(wave, mask, addend, True), 2),
    "ds.bpermute": _moving(lanes.bpermute, 2),
    "ds.bpermute.fi.b32": _moving(lambda wave, at, data: lanes.bpermute(wave, at, data, True), 2),
    "ds.permute": _moving(lanes.permute, 2),
    "ds.swizzle": _swizzle,
    "update.dpp": _dpp(has_old=True),
    "mov.dpp": _dpp(has_old=False),
    "mov.dpp8": _dpp8,
    "permlane16": _permlane16(crosses_rows=False, by_lane=False),
    "permlanex16": _permlane16(crosses_rows=True, by_lane=False),
    "permlane16.var": _permlane16(crosses_rows=False, by_lane=True),
    "permlanex16.var": _permlane16(crosses_rows=True, by_lane=True),
    "permlane64": _moving(lanes.permlane64, 1),
    "permlane16.swap": _permlane_swap(16),
    "permlane32.swap": _permlane_swap(32),
    "wavefrontsize": _moving(lambda wave: constant(wave.size), 0),
    "ballot": _ballot,
    "inverse.ballot": _inverse_ballot,
    "icmp": _icmp,
    "fcmp": _fcmp,
    "G_AMDGPU_COPY_SCC_VCC": _any_lane,
    "G_AMDGPU_COPY_VCC_SCC": _every_lane,
}
