"""Instructions in which one lane reads what another has."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mir_analysis.backends.amdgcn.semantics.dpp import dpp_lanes
from mir_analysis.backends.amdgcn.semantics.lanes import moves
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.numbers import NUMBER_TYPES
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.undefined import upward
from mir_analysis.execution.values import ZERO, Array, Value, merged
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr

CrossingDecoder = Callable[[MachineInstr, Decoder], WaveAction]

#: The bit of a source's modifiers in which a permlane keeps `fi` or `bound_ctrl`.
_OP_SEL = 4


def _applying(move: Callable[..., Value], source_count: int) -> CrossingDecoder:
    """For an instruction whose operands are its result and then the arguments of `move`."""

    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        write = decoder.writer(instr.operands[0])
        readers = [decoder.reader(source) for source in instr.operands[1 : 1 + source_count]]
        return lambda wave: write(wave, move(wave, *[read(wave) for read in readers]))

    return decode


def _writelane(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, value, lane, old = instr.operands[:4]
    read_value, read_lane = decoder.reader(value), decoder.reader(lane)
    # The other lanes of a physical register stay as they are, even if it is marked `undef`.
    read_old = decoder.reader(old if old.is_virtual else decoder.physical(old.name))
    write = decoder.writer(result)

    def run(wave: Wave) -> None:
        written = moves.writelane(wave, read_value(wave), read_lane(wave), read_old(wave))
        write(wave, written, wave.all_lanes)

    return run


def _ds_permute(move: Callable[[Wave, Value, Value], Value]) -> CrossingDecoder:
    def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction:
        offset = decoder.immediate(instr, "offset") & 0xFFFF

        def with_offset(wave: Wave, address: Value, data: Value) -> Value:
            if offset:
                undefined = upward([address]).astype(np.uint32)
                address = Value(address.bits + offset, undefined)
            return move(wave, address, data)

        return _applying(with_offset, 2)(instr, decoder)

    return decode


def _swizzle(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    pattern = decoder.immediate(instr, "offset")
    return _applying(partial(moves.swizzle, pattern=pattern), 1)(instr, decoder)


def _permlane16(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    old, source, low = (
        decoder.reader(decoder.named(instr, n)) for n in ("vdst_in", "src0", "src1")
    )
    high = None if "_VAR_" in instr.opcode else decoder.reader(decoder.named(instr, "src2"))
    move = partial(
        moves.permlane16,
        crosses_rows="X16" in instr.opcode,
        fetches_inactive=bool(decoder.immediate(instr, "src0_modifiers") & _OP_SEL),
        bound_ctrl=bool(decoder.immediate(instr, "src1_modifiers") & _OP_SEL),
    )
    write = decoder.writer(instr.operands[0])

    def run(wave: Wave) -> None:
        selector = moves.row_selectors(wave, low(wave), high(wave)) if high else low(wave)
        write(wave, move(wave, old(wave), source(wave), selector))

    return run


def _permlane64(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    if decoder.wave_size != 64:
        raise NotModelled("it is modelled only for wave64")
    return _applying(moves.permlane64, 1)(instr, decoder)


def _permlane_swap(distance: int, instr: MachineInstr, decoder: Decoder) -> WaveAction:
    writers = [decoder.writer(result) for result in instr.operands[:2]]
    first, second = (decoder.reader(source) for source in instr.operands[2:4])
    fetches_inactive = bool(decoder.immediate(instr, "fi"))

    def run(wave: Wave) -> None:
        swapped = moves.permlane_swap(wave, first(wave), second(wave), distance, fetches_inactive)
        for write, value in zip(writers, swapped):
            write(wave, value)

    return run


def _move_pair_by_dpp(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    old, source = (decoder.reader(decoder.named(instr, name), 64) for name in ("old", "src0"))
    fields = ("dpp_ctrl", "row_mask", "bank_mask", "bound_ctrl")
    control, rows, banks, bound_ctrl = (decoder.immediate(instr, name) for name in fields)
    move = dpp_lanes(control, rows, banks, bound_ctrl, decoder.wave_size)
    write = decoder.writer(instr.operands[0])

    def run(wave: Wave) -> None:
        moved, written = move(wave, source(wave))
        write(wave, merged(written, moved, old(wave)))

    return run


def _reduction(
    combine: Callable[[Array], Array], type_name: str, instr: MachineInstr, decoder: Decoder
) -> WaveAction:
    kind = NUMBER_TYPES[type_name.lower().replace("b", "u")]
    read, write = decoder.reader(instr.operands[1], kind.width), decoder.writer(instr.operands[0])

    def run(wave: Wave) -> None:
        value = read(wave)
        active = np.broadcast_to(value.bits, wave.size)[wave.lanes]
        # With no active lane, there is no result.
        is_doubtful = not len(active) or (value.undefined_bits * wave.lanes).any()
        numbers = kind.numbers(active if len(active) else value.bits, wave.mode)
        result = Value(kind.bits(np.atleast_1d(combine(numbers)), wave.mode))
        write(wave, moves.spoilt_by(result, Value(ZERO.bits, np.array([is_doubtful]))))

    return run


_REDUCTIONS: dict[str, tuple[Callable[[Array], Array], str]] = {
    "UMIN": (np.minimum.reduce, "U32 U64"),
    "UMAX": (np.maximum.reduce, "U32 U64"),
    "MIN": (np.minimum.reduce, "I32 I64"),
    "MAX": (np.maximum.reduce, "I32 I64"),
    "ADD": (np.add.reduce, "I32 U64"),
    "SUB": (lambda numbers: np.add.reduce(-numbers), "I32 U64"),
    "AND": (np.bitwise_and.reduce, "B32 B64"),
    "OR": (np.bitwise_or.reduce, "B32 B64"),
    "XOR": (np.bitwise_xor.reduce, "B32 B64"),
}

DECODERS: dict[str, CrossingDecoder] = {
    "V_READFIRSTLANE_B32": _applying(moves.readfirstlane, 1),
    "V_READLANE_B32": _applying(moves.readlane, 2),
    "SI_RESTORE_S32_FROM_VGPR": _applying(moves.readlane, 2),
    "V_WRITELANE_B32": _writelane,
    "SI_SPILL_S32_TO_VGPR": _writelane,
    "V_MBCNT_LO_U32_B32": _applying(partial(moves.mbcnt, is_high=False), 2),
    "V_MBCNT_HI_U32_B32": _applying(partial(moves.mbcnt, is_high=True), 2),
    "DS_PERMUTE_B32": _ds_permute(moves.permute),
    "DS_PERMUTE_B32_agpr": _ds_permute(moves.permute),
    "DS_BPERMUTE_B32": _ds_permute(moves.bpermute),
    "DS_BPERMUTE_B32_agpr": _ds_permute(moves.bpermute),
    "DS_BPERMUTE_FI_B32": _ds_permute(partial(moves.bpermute, fetches_inactive=True)),
    "DS_SWIZZLE_B32": _swizzle,
    "V_PERMLANE16_B32": _permlane16,
    "V_PERMLANEX16_B32": _permlane16,
    "V_PERMLANE16_VAR_B32": _permlane16,
    "V_PERMLANEX16_VAR_B32": _permlane16,
    "V_PERMLANE64_B32": _permlane64,
    "V_PERMLANE16_SWAP_B32": partial(_permlane_swap, 16),
    "V_PERMLANE32_SWAP_B32": partial(_permlane_swap, 32),
    "V_MOV_B64_DPP_PSEUDO": _move_pair_by_dpp,
    **{
        f"WAVE_REDUCE_{name}_PSEUDO_{type_name}": partial(_reduction, combine, type_name)
        for name, (combine, type_names) in _REDUCTIONS.items()
        for type_name in type_names.split()
    },
}
