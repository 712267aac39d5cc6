"""What a line of a body parses to.

Invariant: a node knows its columns but not its line, and nothing changes it once made. (The
classes are not `frozen` only because that triples the cost of making one.) Lines that differ only
in their digits share a `Layout`, and equal operands are mostly one object.
"""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


class Token(NamedTuple):
    """A word's columns on its line. `role` is the name of a terminal in mir.lark."""

    role: str
    start: int
    end: int


class Kind(Enum):
    """The kind of an operand. Each value is the name of the operand's rule in mir.lark."""

    REGISTER = "register"
    IMMEDIATE = "immediate"
    TYPED_IMMEDIATE = "typed_immediate"
    FLOAT = "float"
    BLOCK = "block"
    FRAME_INDEX = "frame_index"
    CONSTANT = "constant"
    JUMP_TABLE = "jump_table"
    GLOBAL = "global"
    EXTERNAL = "external"
    MC_SYMBOL = "mc_symbol"
    SUBREG_INDEX = "subreg_index"
    BLOCK_ADDRESS = "block_address"
    TARGET_INDEX = "target_index"
    INTRINSIC = "intrinsic"
    REGISTER_MASK = "register_mask"
    LIVE_OUT = "live_out"
    PREDICATE = "predicate"
    SHUFFLE_MASK = "shuffle_mask"
    LANE_MASK = "lane_mask"
    INSTRUCTION_REF = "instruction_ref"
    METADATA = "metadata"
    CFI = "cfi"
    ASM_EXTRA = "asm_extra"
    ASM_FLAG = "asm_flag"


@dataclass(slots=True, frozen=True)
class Flags:
    """A register operand's flags. A result, left of `=`, is a definition."""

    is_def: bool = False
    is_implicit: bool = False
    is_dead: bool = False
    is_killed: bool = False
    is_undef: bool = False
    is_internal: bool = False
    is_early_clobber: bool = False
    is_debug: bool = False
    is_renamable: bool = False


@dataclass(slots=True)
class Phrase:
    """A run of tokens, whose columns count from the start of `text`."""

    text: str
    tokens: tuple[Token, ...]

    def token(self, *roles: str) -> Token | None:
        for token in self.tokens:
            if token.role in roles:
                return token
        return None

    def word(self, *roles: str) -> str:
        """The text of the first token with one of these roles, or ""."""
        token = self.token(*roles)
        return self.text[token.start : token.end] if token else ""

    def words(self, *roles: str) -> list[str]:
        return [self.text[start:end] for role, start, end in self.tokens if role in roles]

    def number_after(self, role: str) -> int | None:
        """The integer that follows a keyword, as in `align 4`."""
        for before, (_, start, end) in zip(self.tokens, self.tokens[1:], strict=False):
            if before.role == role:
                return int(self.text[start:end])
        return None


@dataclass(slots=True)
class Operand(Phrase):
    """An operand as it is written. Fields that it lacks are "" or None.

    `name` is a register as written (`%0`, `$vcc`, and `$noreg` for `_`), or else the operand's
    main token (`%bb.1`, `@callee`, `%subreg.sub0`, `eq`, `i32`). `value` is the number of an
    immediate, block, stack object, constant or jump table.
    """

    kind: Kind
    flags: Flags
    name: str
    is_virtual: bool = False
    subreg: str = ""
    class_name: str = ""
    type: str = ""
    tied_to: int | None = None
    value: int | None = None


class Part(NamedTuple):
    """Where a phrase sits on its line."""

    start: int
    end: int
    tokens: tuple[Token, ...]

    def of(self, line: str) -> Phrase:
        return Phrase(line[self.start : self.end], self.tokens)


@dataclass(slots=True, frozen=True)
class Layout:
    """Where a statement's parts sit on its line. `tokens` has all of them but punctuation."""

    start: int
    end: int
    tokens: tuple[Token, ...]
    head: Token
    operands: tuple[Part, ...] = ()
    results: int = 0
    flags: frozenset[str] = frozenset()
    marks: tuple[Part, ...] = ()
    memory: tuple[Part, ...] = ()


@dataclass(slots=True)
class Statement:
    """One statement. `line` is its whole line, and `layout.head` its opcode, label or keyword."""

    line: str
    layout: Layout


@dataclass(slots=True)
class Instruction(Statement):
    """An instruction as it is written. `operands` has the results first, as in LLVM.

    A line that does not parse gives an instruction that `is_broken`, with the registers and
    blocks that could be made out, so that the rest of the function keeps its meaning.
    """

    opcode: str
    operands: tuple[Operand, ...]
    is_broken: bool = False

    @property
    def memory(self) -> list[Phrase]:
        return [part.of(self.line) for part in self.layout.memory]

    @property
    def marks(self) -> list[Phrase]:
        """What follows the operands: `debug-location !3`, `pre-instr-symbol` and the like."""
        return [part.of(self.line) for part in self.layout.marks]


@dataclass(slots=True)
class Label(Statement):
    """`bb.1.name (attributes):`"""

    number: int
    ir_name: str

    @property
    def attributes(self) -> Phrase:
        return Phrase(self.line, self.layout.tokens)


@dataclass(slots=True)
class Successors(Statement):
    operands: tuple[Operand, ...]


@dataclass(slots=True)
class LiveIns(Statement):
    """A `liveins:` list. An operand's `value` is its lane mask, if it has one."""

    operands: tuple[Operand, ...]


@dataclass(slots=True)
class Brace(Statement):
    opens: bool


class Mistake(NamedTuple):
    """Why a line does not parse. `insertion` is a column and the text that may be missing.

    `foreign` is a character that MIR does not have, if that is the cause. `replacement` is what
    was probably meant in place of the columns.
    """

    start: int
    end: int
    message: str
    insertion: tuple[int, str] | None = None
    foreign: str = ""
    replacement: str = ""


class Line(NamedTuple):
    statements: tuple[Statement, ...] = ()
    mistake: Mistake | None = None

    @property
    def instructions(self) -> list[Instruction]:
        return [each for each in self.statements if isinstance(each, Instruction)]


def parse_number(text: str) -> int:
    return int(text, 16 if text[1:2] in ("x", "X") else 10)


def wrapped(value: int, bits: int = 64) -> int:
    """The value as a signed integer of this width. LLVM reads 2**64 - 1 as -1."""
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half
