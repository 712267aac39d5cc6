"""Triton's shared library, loaded into this process, with its symbols by their C++ names."""

import ctypes
import subprocess
from collections.abc import Iterator
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from mir_ls.llvm.tables.program import GeneratorError

VERSION = "24.0.0git"
#: The layouts in this package are those of this commit, which Triton 3.9.0 is built from.
COMMIT = "b010a18d2b648cab83c83967ff26b8fde11acdc6"

_STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
#: More than any of the objects that are constructed here needs.
_OBJECT_BYTES = 1 << 14


class View(ctypes.Structure):
    """A `StringRef` or an `ArrayRef`, or the first two fields of a `std::string`."""

    _fields_ = (("data", ctypes.c_uint64), ("size", ctypes.c_uint64))

    def text(self) -> str:
        return ctypes.string_at(self.data, self.size).decode()

    def items(self, element: Any) -> Any:
        return array_at(self.data, element, self.size)


class Library:
    """Names are as `nm -C` prints them, without `llvm::`. Addresses are plain integers."""

    def __init__(self, path: Path) -> None:
        if f"LLVM version {VERSION} ({COMMIT})".encode() not in path.read_bytes():
            raise GeneratorError(f"{path} is not Triton 3.9.0's: it lacks LLVM's commit {COMMIT}")
        self._symbols = dict(_symbols(path))
        exported = "LLVMInitializeAMDGPUTarget"
        loaded = ctypes.cast(ctypes.CDLL(str(path))[exported], ctypes.c_void_p).value or 0
        self._base = loaded - self._symbols[exported][0]
        self._function = cache(self._make_function)
        #: LLVM keeps pointers into what it is given, so nothing is ever freed.
        self._buffers: list[Any] = []
        for part in "TargetInfo", "Target", "TargetMC":
            self.call(f"LLVMInitializeAMDGPU{part}")

    def address(self, name: str) -> int:
        return self._base + self._symbols[name][0]

    def array(self, name: str, element: Any) -> Any:
        """One of the library's static arrays."""
        length = self._symbols[name][1] // ctypes.sizeof(element)
        return array_at(self.address(name), element, length)

    def call(self, name: str, *words: int, returns: Any = ctypes.c_uint64) -> Any:
        """Calls a function by the x86-64 System V convention.

        `this` is the first word, and a `StringRef` is two. An object that is returned in memory
        takes a word before all others, as for a constructor: see `construct`.
        """
        return self._function(name, len(words), returns)(*words)

    def construct(self, name: str, *words: int) -> int:
        """The address of the object that a constructor makes, or that a function returns."""
        address = self.allocate()
        self.call(name, address, *words)
        return address

    def allocate(self) -> int:
        """Zeroed memory, which also serves as an empty `std::function` or an unused error."""
        self._buffers.append(ctypes.create_string_buffer(_OBJECT_BYTES))
        return ctypes.addressof(self._buffers[-1])

    def string_ref(self, text: str) -> tuple[int, int]:
        """The text ends in a zero byte, so the first word is a C string too."""
        self._buffers.append(ctypes.create_string_buffer(text.encode()))
        return ctypes.addressof(self._buffers[-1]), len(text.encode())

    def _make_function(self, name: str, word_count: int, returns: Any) -> Any:
        return ctypes.CFUNCTYPE(returns, *[ctypes.c_uint64] * word_count)(self.address(name))


def array_at(address: int, element: Any, length: int) -> Any:
    return (element * length).from_address(address)


def pointer_at(address: int) -> int:
    return ctypes.c_uint64.from_address(address).value


def text_at(address: int) -> str:
    return ctypes.string_at(address).decode()


def list_at(address: int, element: Any, end: int = 0) -> list[int]:
    """The items before the one that marks the end."""
    items = ctypes.cast(address, ctypes.POINTER(element))
    return list(takewhile(lambda item: item != end, map(items.__getitem__, count())))


def bits_at(address: int, length: int) -> int:
    """A bit set of this many bits."""
    return int.from_bytes(ctypes.string_at(address, -(-length // 8)), "little") % (1 << length)


def _symbols(path: Path) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each name with its offset and size. Most of the backend's symbols are local ones."""
    command = ["nm", "--demangle", "--defined-only", "--print-size", str(path)]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for line in listing.replace("llvm::", "").replace(_STRING, "std::string").splitlines():
        offset, size, rest = line.split(" ", 2)
        # A symbol without a size has its one-letter kind in that column.
        if len(size) > 1:
            yield rest[2:], (int(offset, 16), int(size, 16))
