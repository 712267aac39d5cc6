"""LLVM IR's types and constants as they lie in memory, for kernel arguments and globals.

Every scalar and vector is aligned to its size rounded up to a power of two, and an integer to at
most 8 bytes, as in AMDGPU's data layout. Guarded by tests/execution/test_symbols.py.
"""

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mir_analysis.execution.numbers import NUMBER_TYPES
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import ones
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.llvm_ir_text import NAME, unquote
from mir_analysis.target.tables import Target

_WORD = re.compile(rf'[%@!]{NAME}|c?"[^"]*"|[-+\w.]+|\S')
_FLOATS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_CLOSERS = {"[": "]", "{": "}", "<": ">"}
_DEEPEST_TYPE = 50
_LONGEST_NAME = 200


def aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


@dataclass(frozen=True)
class DataType:
    """`size` is what a store writes. An array or a vector is `count` times its one member."""

    name: str
    size: int
    alignment: int
    address_space: int | None = None
    members: tuple[tuple[int, "DataType"], ...] = ()
    count: int = 1

    @property
    def stride(self) -> int:
        return aligned(self.size, self.alignment)

    @property
    def is_float(self) -> bool:
        return self.name in _FLOATS

    def parts(self) -> Iterator[tuple[int, "DataType"]]:
        """Its elements or fields, each with its offset."""
        for index in range(self.count):
            for offset, member in self.members:
                yield offset + index * member.stride, member

    def float_bytes(self, number: float) -> bytes:
        return np.array([number]).astype(NUMBER_TYPES[_FLOATS[self.name]].dtype).tobytes()


class DataReader:
    """Reads types and constants from a piece of IR, and raises `NotModelled` where it cannot."""

    def __init__(self, text: str, module: IrModule | None, target: Target) -> None:
        self._text = text
        self._words: list[str] = _WORD.findall(text)[::-1]
        self._module = module
        self._target = target
        #: The named types read so far. Reading each at every mention could take exponential time.
        self._types: dict[str, DataType] = {}

    @property
    def next_word(self) -> str:
        return self._words[-1] if self._words else ""

    def type(self, depth: int = 0) -> DataType:
        word = self._take()
        if depth > _DEEPEST_TYPE:
            raise self._unreadable()
        if word == "ptr":
            return self._pointer()
        if word == "{" or (word == "<" and self._accept("{")):
            found = self._struct(word == "<", depth)
        elif word in ("[", "<"):
            found = self._sequence(word, depth)
        elif word.startswith("%"):
            found = self._named(word, depth)
        else:
            found = self._scalar(word)
        while self.next_word in ("*", "addrspace"):
            found = self._pointer()
            self._accept("*")
        return found

    def constant(
        self, of: DataType, address_of: Callable[[str], int], start: int = 0
    ) -> Iterator[tuple[int, bytes]]:
        """The defined bytes of a constant, in pieces with their offsets."""
        word = self._take()
        if word in ("zeroinitializer", "null"):
            yield start, bytes(of.size)
        elif word.startswith('c"'):
            yield start, unquote(word[1:]).encode(errors="surrogateescape")[: of.size]
        elif word == "splat" and of.members and self._accept("("):
            element = self.type()
            if element.members or element.size * of.count != of.size:
                raise self._unreadable()
            yield from ((start, data * of.count) for _, data in self.constant(element, address_of))
            self._take()
        elif word in _CLOSERS:
            is_packed = word == "<" and self._accept("{")
            for offset, member in of.parts():
                if self.type().size != member.size:
                    raise self._unreadable()
                yield from self.constant(member, address_of, start + offset)
                self._accept(",")
            if (is_packed and not self._accept("}")) or not self._accept(_CLOSERS[word]):
                raise self._unreadable()
        elif of.is_float and word not in ("undef", "poison"):
            yield start, self._float(word, of)
        elif word not in ("undef", "poison"):
            number = self._number(word, address_of)
            yield start, (number & ones(8 * of.size)).to_bytes(of.size, "little")

    def _number(self, word: str, address_of: Callable[[str], int]) -> int:
        """An integer or a pointer that starts with `word`. Tables of LDS offsets need these."""
        if word not in ("ptrtoint", "inttoptr", "getelementptr"):
            return address_of(word) if word.startswith("@") else self._integer(word)
        while self._take() != "(":
            pass
        if word == "getelementptr":
            return self._element_address(address_of)
        source = self.type()
        number = self._number(self._take(), address_of) & ones(8 * source.size)
        _to, _result, _closer = self._take(), self.type(), self._take()
        return number

    def _element_address(self, address_of: Callable[[str], int]) -> int:
        pointee, numbers = self.type(), []
        while self._take() == ",":
            self.type()
            numbers.append(self._number(self._take(), address_of))
        if not numbers:
            raise self._unreadable()
        address = numbers[0] + sum(numbers[1:2]) * pointee.stride
        for index in numbers[2:]:
            is_struct = pointee.name.startswith("{")
            field = index if is_struct else 0
            if not 0 <= field < len(pointee.members):
                raise self._unreadable()
            offset, pointee = pointee.members[field]
            address += offset if is_struct else index * pointee.stride
        return address

    def _scalar(self, word: str) -> DataType:
        if word in _FLOATS:
            size = NUMBER_TYPES[_FLOATS[word]].width // 8
        elif re.fullmatch(r"i[1-9]\d{0,3}", word):
            size = (int(word[1:]) + 7) // 8
        else:
            raise self._unreadable()
        return DataType(word, size, min(8, _power_of_two(size)))

    def _pointer(self) -> DataType:
        space = 0
        if self._accept("addrspace"):
            _, number, _ = self._take(), self._take(), self._take()
            space = self._integer(number)
        size = self._target.pointer_size(space) // 8
        name = f"ptr addrspace({space})" if space else "ptr"
        return DataType(name, size, _power_of_two(size), space)

    def _sequence(self, opener: str, depth: int) -> DataType:
        count, _ = abs(self._integer(self._take())), self._take()
        element, closer = self.type(depth + 1), self._take()
        name, members = f"{opener}{count} x {element.name}{closer}", ((0, element),)
        if opener == "[":
            return DataType(name, count * element.stride, element.alignment, None, members, count)
        is_integer = element.name.startswith("i")
        bits = int(element.name[1:]) if is_integer else 8 * element.size
        size = (count * bits + 7) // 8
        # Elements such as i1 are packed, and have no offsets of their own.
        members_in_bytes = members if bits == 8 * element.stride else ()
        return DataType(name, size, _power_of_two(size), None, members_in_bytes, count)

    def _struct(self, is_packed: bool, depth: int) -> DataType:
        members, size, alignment = [], 0, 1
        while not self._accept("}"):
            member = self.type(depth + 1)
            if not is_packed:
                size, alignment = aligned(size, member.alignment), max(alignment, member.alignment)
            members.append((size, member))
            size += member.stride
            self._accept(",")
        if is_packed:
            self._take()
        fields = ", ".join(member.name for _, member in members)
        name = f"{{{fields}}}" if len(fields) <= _LONGEST_NAME else "{…}"
        return DataType(name, aligned(size, alignment), alignment, None, tuple(members))

    def _named(self, name: str, depth: int) -> DataType:
        if name in self._types:
            return self._types[name]
        text = self._module.text if self._module else ""
        definition = re.search(
            rf"{re.escape(name)}\s*=\s*type\b([^%]*(?:%(?!\S+\s*=)[^%]*)*)", text
        )
        if definition is None:
            raise self._unreadable()
        body = definition[1].partition("define ")[0]
        reader = DataReader(body, self._module, self._target)
        reader._types = self._types
        self._types[name] = reader.type(depth + 1)
        return self._types[name]

    def _float(self, word: str, of: DataType) -> bytes:
        try:
            if word.startswith(("0xH", "0xR", "f0x")):
                return int(word[3:], 16).to_bytes(of.size, "little")
            if word.startswith("0x"):
                return of.float_bytes(struct.unpack("<d", struct.pack("<Q", int(word, 16)))[0])
            return of.float_bytes(float(word))
        except (ValueError, OverflowError, struct.error):
            raise self._unreadable() from None

    def _integer(self, word: str) -> int:
        if word in ("true", "false"):
            return int(word == "true")
        if not re.fullmatch(r"-?[0-9]{1,1000}", word):
            raise self._unreadable()
        return int(word)

    def _take(self) -> str:
        if not self._words:
            raise self._unreadable()
        return self._words.pop()

    def _accept(self, word: str) -> bool:
        is_next = self.next_word == word
        if is_next:
            self._words.pop()
        return is_next

    def _unreadable(self) -> NotModelled:
        return NotModelled(f"the IR '{self._text.strip()[:60]}' is not modelled")


def _power_of_two(size: int) -> int:
    return 1 << max(size - 1, 0).bit_length()
