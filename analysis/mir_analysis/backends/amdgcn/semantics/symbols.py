"""The value of an operand that stands for an address, with its offset and its relocation.

Guarded by tests/execution/test_symbols.py.
"""

from collections.abc import Callable

from mir_analysis.backends.amdgcn.semantics.frames import StackFrame
from mir_analysis.backends.amdgcn.semantics.globals import PROGRAM_COUNTER, symbols_of
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import UNDEFINED, ZERO, Value, constant
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.syntax.nodes import Kind


def address_reader(operand: MachineOperand, decoder: Decoder) -> ValueReader:
    if operand.kind is Kind.FRAME_INDEX:
        return decoder.shared(StackFrame).address_reader(operand)
    if operand.kind is Kind.EXTERNAL and operand.name.startswith("&SCRATCH_RSRC_DWORD"):
        return lambda wave: ZERO
    if operand.kind is Kind.MC_SYMBOL:
        # The distance of a long branch, which goes to its block's successor whatever this is.
        return lambda wave: UNDEFINED
    flag, address = operand.word("TARGET_FLAG"), symbol_address(operand, decoder)
    key = literal_key(operand)

    def read(wave: Wave) -> Value:
        number = address(wave)
        if key in wave.virtual:
            number -= PROGRAM_COUNTER + int(wave.virtual[key].bits[0])
        elif "rel" in flag:
            raise NotModelled(f"no S_GETPC_B64 comes before {operand.name} in its block")
        if flag.endswith(("-lo", "-hi")):
            return constant(number >> 32 if flag.endswith("-hi") else number)
        return constant(number, 64)

    return read


def symbol_address(operand: MachineOperand, decoder: Decoder) -> Callable[[Wave], int]:
    """All 64 bits, with the operand's offset. For a GOT relocation, that of the table's entry."""
    symbols, name, offset = symbols_of(decoder), operand.name, offset_of(operand)
    if operand.kind is Kind.CONSTANT:
        header = decoder.function.context.header
        entry = header.constants.get(operand.value or 0)
        if entry is None:
            raise NotModelled(f"{name} is not declared")
        label = f"{name} of {header.name}"
        return lambda wave: symbols.pool_address(label, entry.value, wave.execution.memory) + offset
    if operand.kind not in (Kind.GLOBAL, Kind.EXTERNAL):
        raise NotModelled(f"the operand {operand.text} is not modelled")
    find = symbols.table_entry if "gotprel" in operand.word("TARGET_FLAG") else symbols.address
    return lambda wave: find(f"@{name[1:]}", wave.execution.memory) + offset


def offset_of(operand: MachineOperand) -> int:
    return int(operand.word("SIGN") + operand.word("INTEGER") or 0)


def literal_key(operand: MachineOperand) -> str:
    """The cell in which S_GETPC_B64 leaves the distance from its result to this operand."""
    return f"distance to {operand.text}"
