"""What can be referred to, and one mention of it in the text."""

from enum import Enum
from typing import NamedTuple

from mir_analysis.syntax.llvm_ir_text import Key
from mir_analysis.syntax.nodes import Operand
from mir_analysis.text import Position, Range


class Sort(Enum):
    """Each value is what stands before the key in a body."""

    VIRTUAL = "%"
    PHYSICAL = "$"
    BLOCK = "%bb."
    STACK = "%stack."
    FIXED_STACK = "%fixed-stack."
    CONSTANT = "%const."
    JUMP_TABLE = "%jump-table."
    GLOBAL = "@"
    LOCAL = "%ir."


class Name(NamedTuple):
    """`owner` is the IR function of a local."""

    sort: Sort
    key: Key
    owner: Key | None = None

    @property
    def is_of_ir(self) -> bool:
        """Such a name may be mentioned anywhere in the file, and others only in their function."""
        return self.sort in (Sort.GLOBAL, Sort.LOCAL)

    def __str__(self) -> str:
        return f"{self.sort.value}{self.key}"


class Access(Enum):
    DECLARE = "declare"
    READ = "read"
    WRITE = "write"
    REFER = "refer"
    #: Refers to a block or stack object by its place, so that a new number does not change it.
    COUNT = "count"


class Mention(NamedTuple):
    """The key is the text from `key_start` to `end`.

    A register in an instruction has its `operand`, and as a PHI's input the block it comes from.
    """

    name: Name
    access: Access
    line: int
    start: int
    key_start: int
    end: int
    operand: Operand | None = None
    source_block: int | None = None

    @property
    def range(self) -> Range:
        return on_line(self.line, self.start, self.end)

    @property
    def key_range(self) -> Range:
        return on_line(self.line, self.key_start, self.end)


def on_line(line: int, start: int, end: int) -> Range:
    return Range(Position(line, start), Position(line, end))
