"""The addresses of a file's functions, global variables and constants, and what they hold.

An address outside LDS depends on the name alone, so two versions of a file agree on it. A variable
is put in a run's memory when its address is first taken.
Guarded by tests/execution/test_symbols.py.
"""

import re
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from mir_analysis.backends.amdgcn.semantics.address_spaces import LOCAL
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.ir_data import DataReader, DataType, aligned
from mir_analysis.execution.memory import Memory
from mir_analysis.execution.stops import NotModelled
from mir_analysis.syntax.llvm_ir_text import NAME, key_of
from mir_analysis.syntax.nodes import Kind

#: What S_GETPC_B64 gives, wherever it is.
PROGRAM_COUNTER = 0x20_0000_0000
_FIRST_SYMBOL, _BETWEEN_SYMBOLS, _SYMBOL_SLOTS = 1 << 46, 1 << 28, 1 << 18
_VARIABLE = re.compile(
    rf"^[ \t]*(@{NAME})[ \t]*=([^\n\"]*?)\b(global|constant|alias)\b(.*(?:\n(?![ \t]*"
    r"(?:[@!$;]|%\S+ *=|define|declare|attributes|\.\.\.)).*)*)",
    re.MULTILINE,
)


class GlobalVariable(NamedTuple):
    """`text` has the type, any initializer, and what follows them."""

    space: int
    kind: str
    text: str


class GlobalSymbols:
    """Get it from `symbols_of`. Names have their sigil, as in `@table`."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._module = decoder.function.context.module
        self._names: dict[int, str] = {}
        self._variables: dict[str, GlobalVariable] = {}
        for name, before, kind, text in _VARIABLE.findall(
            self._module.text if self._module else ""
        ):
            space = re.search(r"addrspace\((\d{1,8})\)", before)
            self._variables[name] = GlobalVariable(int(space[1]) if space else 0, kind, text)

    def address(self, name: str, memory: Memory) -> int:
        variable = self._variables.get(name)
        if variable and variable.kind == "alias":
            return self.address(self._aliasee(name), memory)
        if variable and variable.space == LOCAL:
            if name not in self._lds[0]:
                raise NotModelled(f"{name} has no address in LDS yet")
            return self._lds[0][name]
        address = self._slot(name)
        if variable and not _has_region(memory, address):
            self._add(name, variable, memory)
        return address

    def pool_address(self, name: str, text: str, memory: Memory) -> int:
        """Of an entry of a constant pool, whose `text` is its type and value."""
        self._variables.setdefault(name, GlobalVariable(0, "constant", text))
        return self.address(name, memory)

    def table_entry(self, name: str, memory: Memory) -> int:
        """The address of the entry of the global offset table that holds this symbol's."""
        label = f"the GOT entry of {name}"
        if not _has_region(memory, self._slot(label)):
            pointer = self.address(name, memory).to_bytes(8, "little")
            memory.add(label, self._slot(label), pointer, is_writable=False)
        return self._slot(label)

    def function_at(self, address: int) -> str | None:
        """The name, without its `@`, of the function that has this address."""
        name = self._names.get(address)
        return None if name is None or name in self._variables else str(key_of(name[1:]))

    @property
    def static_lds_size(self) -> int:
        return self._lds[1]

    def _slot(self, name: str) -> int:
        address = _FIRST_SYMBOL + crc32(name.encode()) % _SYMBOL_SLOTS * _BETWEEN_SYMBOLS
        while self._names.setdefault(address, name) != name:
            address += _BETWEEN_SYMBOLS
        return address

    def _aliasee(self, name: str) -> str:
        found = re.match(rf"[^@]*, *ptr[^@(]*(?:\(\d+\) *)?(@{NAME})", self._variables[name].text)
        other = self._variables.get(found[1]) if found else None
        if found is None or (other and other.kind == "alias"):
            raise NotModelled(f"the alias {name} is not modelled")
        return found[1]

    def _reader(self, variable: GlobalVariable) -> DataReader:
        return DataReader(variable.text, self._module, self._decoder.target)

    def _add(self, name: str, variable: GlobalVariable, memory: Memory) -> None:
        reader = self._reader(variable)
        data_type = reader.type()
        is_external = reader.next_word in ("", ",", "#")
        if is_external and memory.seed is not None:
            return
        is_writable = variable.kind == "global"
        region = memory.add(name, self._slot(name), data_type.stride, is_writable)
        if is_external:
            return
        for offset, data in reader.constant(data_type, lambda other: self.address(other, memory)):
            region.data[offset : offset + len(data)] = memoryview(data)
            region.undefined[offset : offset + len(data)] = 0

    @cached_property
    def _lds(self) -> tuple[dict[str, int], int]:
        """The addresses of LDS variables, and where the dynamic part of LDS starts."""
        context = self._decoder.function.context
        info = context.header.machine_function_info
        attribute = context.ir.attributes.get("amdgpu-lds-size", "") if context.ir else ""
        lowered = re.match(r"\d{1,9}", attribute)
        size = max(info.get("ldsSize").integer or 0, int(lowered[0]) if lowered else 0)
        addresses: dict[str, int] = {}
        unplaced: dict[str, DataType] = {}
        for name, variable in self._variables.items():
            if variable.space != LOCAL or variable.kind == "alias":
                continue
            if (address := self._absolute_address(variable)) is not None:
                addresses[name] = address
                continue
            data_type = self._reader(variable).type()
            if not data_type.size or name in self._mentioned:
                unplaced[name] = data_type
        # Variables of no size come last: they all name the start of the dynamic part.
        for name in sorted(unplaced, key=lambda name: not unplaced[name].size):
            asked = re.search(r", align ([1-9]\d{0,5})\b", self._variables[name].text)
            addresses[name] = aligned(size, int(asked[1]) if asked else unplaced[name].alignment)
            size = addresses[name] + unplaced[name].stride
        return addresses, aligned(size, info.get("dynLDSAlign").integer or 1)

    def _absolute_address(self, variable: GlobalVariable) -> int | None:
        node = re.search(r"!absolute_symbol (!\d+)", variable.text)
        text = self._module.text if self._module else ""
        found = node and re.search(rf"{node[1]} *= *!{{ *i\d+ (\d{{1,10}})", text)
        return int(found[1]) if found else None

    @cached_property
    def _mentioned(self) -> set[str]:
        """The globals that the entry function names, and the functions that it may call."""
        names: set[str] = set()
        pending = [self._decoder.function]
        while pending:
            operands = (op for instr in pending.pop().instructions for op in instr.operands)
            for name in {op.name for op in operands if op.kind is Kind.GLOBAL} - names:
                names.add(name)
                if callee := self._decoder.program.function(str(key_of(name[1:]))):
                    pending.append(callee.function)
        return names


def symbols_of(decoder: Decoder) -> GlobalSymbols:
    return decoder.program.entry.decoder.shared(GlobalSymbols)


def _has_region(memory: Memory, address: int) -> bool:
    return any(region.start == address for region in memory.regions)
