"""Calls, the program counter, and the instructions that move the stack pointer.

Guarded by tests/execution/test_calls.py.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from mir_analysis.backends.amdgcn.semantics.frames import StackFrame
from mir_analysis.backends.amdgcn.semantics.globals import PROGRAM_COUNTER, symbols_of
from mir_analysis.backends.amdgcn.semantics.registers import is_vector_cell
from mir_analysis.backends.amdgcn.semantics.symbols import literal_key, offset_of, symbol_address
from mir_analysis.execution.code import FunctionCode
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.ir_data import aligned
from mir_analysis.execution.stops import NotModelled, RunFault
from mir_analysis.execution.values import LaneSet, Value, constant, lane_mask, merged
from mir_analysis.execution.wave import (
    Call,
    CallFrame,
    Jump,
    Transfer,
    Wave,
    WaveAction,
    do_nothing,
)
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.syntax.llvm_ir_text import key_of
from mir_analysis.syntax.nodes import Kind

_SYMBOLS = (Kind.GLOBAL, Kind.EXTERNAL, Kind.CONSTANT)
_PC = constant(PROGRAM_COUNTER, 64)


class _Callee(NamedTuple):
    code: FunctionCode
    lanes: LaneSet


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    decode_it = DECODERS.get(instr.opcode)
    return decode_it(instr, decoder) if decode_it else None


def modelled() -> list[str]:
    return list(DECODERS)


def _call(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    first = instr.operands[0]
    write_return_address = decoder.writer(first) if first.flags.is_def else None
    find_callees, stack = _callee_finder(instr, decoder), decoder.shared(StackFrame)
    is_preserved = _preserved_cells(instr, decoder)
    write_exec = decoder.writer(decoder.physical(decoder.semantics.exec_register))

    def call_one(wave: Wave, callee: FunctionCode) -> Call:
        if write_return_address:
            write_return_address(wave, _PC)
        frame = CallFrame(callee, stack_base=stack.top(wave))
        _enter(wave, frame, is_preserved)
        return Call(frame)

    def call_in_turn(wave: Wave, callees: list[_Callee]) -> Call:
        """Does what the waterfall loop will, which generic code does not have yet."""
        before = constant(wave.exec_mask, wave.size)
        scalars = {cell: old for cell, old in wave.physical.items() if not is_vector_cell(cell)}
        write_exec(wave, lane_mask(constant(1), callees[0].lanes))
        started = call_one(wave, callees[0].code)
        epilogue = started.frame.on_return or do_nothing

        def go_on(wave: Wave) -> Call | None:
            epilogue(wave)
            write_exec(wave, before)
            if len(callees) == 1:
                return None
            wave.physical.update(scalars)
            return call_in_turn(wave, callees[1:])

        started.frame.on_return = go_on
        return started

    def call(wave: Wave) -> Call:
        callees = find_callees(wave)
        return call_in_turn(wave, callees) if callees[1:] else call_one(wave, callees[0].code)

    return call


def _tail_call(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    find_callees, stack = _callee_finder(instr, decoder), decoder.shared(StackFrame)
    is_preserved = _preserved_cells(instr, decoder)

    def call(wave: Wave) -> Call:
        base = stack.top(wave) if stack.is_lowered else wave.frame.stack_base
        callee, *others = find_callees(wave)
        if others:
            raise NotModelled("its lanes go to different functions")
        frame = CallFrame(callee.code, stack_base=base, on_return=wave.frame.on_return)
        _enter(wave, frame, is_preserved)
        return Call(frame, is_tail=True)

    return call


def _enter(wave: Wave, frame: CallFrame, is_preserved: Callable[[str], bool]) -> None:
    stack = frame.code.decoder.shared(StackFrame)
    if not stack.is_lowered and frame.on_return is None:
        frame.on_return = _epilogue(wave, is_preserved, stack)
    stack.enter(wave, frame.stack_base)


def _callee_finder(instr: MachineInstr, decoder: Decoder) -> Callable[[Wave], list[_Callee]]:
    """The address decides. The callee's name counts where the address is that of no function."""
    inputs = [op for op in instr.explicit_operands if not op.flags.is_def]
    if not inputs:
        raise NotModelled("it has no callee")
    named = next((str(key_of(op.name[1:])) for op in inputs if op.kind in _SYMBOLS), None)
    read, symbols = decoder.reader(inputs[0], 64), symbols_of(decoder)

    def find(wave: Wave) -> list[_Callee]:
        address = read(wave)
        if named is None:
            wave.defined(address, "the callee's address")
        bits = np.broadcast_to(address.bits, wave.size)
        numbers = dict.fromkeys(bits[wave.lanes].tolist() or [int(bits[0])])
        return [_Callee(code_at(wave, each), wave.lanes & (bits == each)) for each in numbers]

    def code_at(wave: Wave, number: int) -> FunctionCode:
        name = symbols.function_at(number) or named
        if name is None and wave.execution.launch.seed is None:
            raise RunFault(f"there is no function at {number:#x}")
        if name is None:
            raise NotModelled("it calls a made-up address")
        callee = decoder.program.function(name)
        if callee is None:
            raise NotModelled(f"it calls @{name}, which is not in this file")
        return callee

    return find


def _preserved_cells(instr: MachineInstr, decoder: Decoder) -> Callable[[str], bool]:
    mask = next((op for op in instr.operands if op.kind is Kind.REGISTER_MASK), None)

    @cache
    def is_preserved(cell: str) -> bool:
        register = decoder.target.register(cell)
        if mask is None or register is None:
            return False
        # A mask names 32-bit registers, and may leave out the unit of a half that cannot be named.
        return bool(register.units & ~mask.clobbers)

    return is_preserved


def _epilogue(
    at_call: Wave, is_preserved: Callable[[str], bool], stack: StackFrame
) -> Callable[[Wave], None]:
    """Restores what frame lowering will: callee-saved registers, and all inactive lanes."""
    saved, lanes = dict(at_call.physical), at_call.lanes
    pointers = ("sp_reg", stack.stack_pointer, stack.frame_pointer)

    def restore(wave: Wave) -> None:
        cells = wave.physical
        for cell, new in [item for item in cells.items() if item[1] is not saved.get(item[0])]:
            is_whole = cell in pointers or is_preserved(cell)
            if is_whole or (is_vector_cell(cell) and lanes is not wave.all_lanes):
                del cells[cell]
                old = saved.get(cell) or cells[cell]
                cells[cell] = old if is_whole else merged(lanes, new, old)

    return restore


def _get_pc(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """A relocation counts from its own place, which is some bytes past this result."""
    function, write = decoder.function, decoder.writer(instr.operands[0])
    number = function.number_of[instr]
    distances: dict[str, Value] = {}
    distance = 0
    for later in function.instructions[
        number + 1 : function.in_block[function.block_of[number]].stop
    ]:
        if later.opcode.startswith("S_GETPC"):
            break
        distance += 0 if later.is_debug or later.opcode == "BUNDLE" else 4
        for operand in later.operands:
            if operand.kind in _SYMBOLS and _is_relative(operand, later):
                distances.setdefault(literal_key(operand), constant(distance))
                distance += 4

    def get_pc(wave: Wave) -> None:
        wave.virtual.update(distances)
        write(wave, _PC)

    return get_pc


def _is_relative(operand: MachineOperand, instr: MachineInstr) -> bool:
    flag = operand.word("TARGET_FLAG")
    return "rel" in flag or (not flag and instr.is_inside_bundle and instr.opcode == "S_ADD_U32")


def _pc_relative_address(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, low, *high = instr.explicit_operands
    address, write = symbol_address(low, decoder), decoder.writer(result)
    # Until LLVM 18 the offsets already allow for the places of the two literals, 4 and 12.
    if high and high[0].kind in _SYMBOLS:
        is_adjusted = offset_of(high[0]) - offset_of(low) == 8
    else:
        is_adjusted = decoder.function.context.release < 18
    adjustment = 4 if is_adjusted else 0
    return lambda wave: write(wave, constant(address(wave) - adjustment, 64))


def _set_pc(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    function = decoder.function
    successors = function.blocks[function.block_of[function.number_of[instr]]].successors
    if len(successors) > 1:
        raise NotModelled("an indirect branch is not modelled")
    transfer = Jump(successors[0]) if successors else Transfer.RETURN
    return lambda wave: transfer


def _static_lds_size(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    write, size = decoder.writer(instr.operands[0]), constant(symbols_of(decoder).static_lds_size)
    return lambda wave: write(wave, size)


def _wave_address(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    write, read = decoder.writer(instr.operands[0]), decoder.reader(instr.operands[1])
    scale = decoder.shared(StackFrame).scale
    return lambda wave: write(wave, constant(wave.number(read(wave), "the address") // scale))


def _stack_save(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    write, stack = decoder.writer(instr.operands[0]), decoder.shared(StackFrame)
    return lambda wave: write(wave, constant(stack.top(wave)))


def _stack_restore(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    read, stack = decoder.reader(instr.operands[0]), decoder.shared(StackFrame)
    return lambda wave: stack.move_top(wave, wave.number(read(wave), "the saved stack pointer"))


def _dynamic_alloca(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """Every lane gets as much as the lane that asks for most."""
    write, read = decoder.writer(instr.operands[0]), decoder.reader(instr.operands[1])
    alignment, stack = max(1, decoder.number(instr.operands[2])), decoder.shared(StackFrame)

    def allocate(wave: Wave) -> None:
        sizes = np.broadcast_to(wave.defined(read(wave), "the size"), wave.size)
        start = aligned(stack.top(wave), alignment)
        stack.move_top(wave, start + int(sizes.max(where=wave.lanes, initial=0)))
        write(wave, constant(start))

    return allocate


DECODERS: dict[str, Callable[[MachineInstr, Decoder], WaveAction]] = {
    **dict.fromkeys(("SI_CALL", "SI_CALL_ISEL", "G_SI_CALL", "S_SWAPPC_B64"), _call),
    **dict.fromkeys(("SI_TCRETURN", "SI_TCRETURN_GFX"), _tail_call),
    **dict.fromkeys(("S_GETPC_B64", "S_GETPC_B64_pseudo"), _get_pc),
    **dict.fromkeys(("SI_PC_ADD_REL_OFFSET", "SI_PC_ADD_REL_OFFSET64"), _pc_relative_address),
    # The space for a call's arguments is above the stack pointer, and becomes the callee's.
    **dict.fromkeys(("ADJCALLSTACKUP", "ADJCALLSTACKDOWN"), lambda instr, decoder: do_nothing),
    "S_SETPC_B64": _set_pc,
    "GET_GROUPSTATICSIZE": _static_lds_size,
    "G_AMDGPU_WAVE_ADDRESS": _wave_address,
    "G_STACKSAVE": _stack_save,
    "G_STACKRESTORE": _stack_restore,
    "G_DYN_STACKALLOC": _dynamic_alloca,
}
