"""Turns lark's report of a syntax error into words: what was expected, and what stands there."""

import re

from lark import UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from mir_analysis.spelling import nearest
from mir_analysis.syntax import grammar
from mir_analysis.syntax.nodes import Mistake
from mir_analysis.syntax.prefixes import NUMBERED
from mir_analysis.words import listed

_END = "$END"
_WORD = re.compile(r"[%$@!&]?[-\w.$]+|::|/[/*]|\S")
_NOT_DECIMAL = re.compile(r"(?<![^ ,(])-?(?:0[xX][0-9A-Fa-f]+|[0-9]+\.[0-9]+)")
_HEAD = re.compile(r"\s*(?!successors:|liveins:|bb\.[0-9])(%bb\.[0-9]+:|[a-z][-\w.]*:)(?!:)")
_UNNUMBERED = re.compile(rf"%(?:{NUMBERED})\.(?!\w)")
_LAST_WORD = re.compile(r"(?<![^\s,])([a-z][-\w]*)\s+$")
_FLAGS = (
    *("implicit", "implicit-def", "def", "dead", "killed", "undef"),
    *("internal", "early-clobber", "debug-use", "renamable"),
)

# If the parser expects one of these terminals, the message names it and no other.
_SUMMARIES = {
    "MASK": "an operand",
    "LABEL": "an instruction or a block label",
    "BLOCK_FLAG": "a block attribute, such as `align 4` or `landing-pad`",
    "IR_VALUE": "a pointer, such as `%ir.p`, `%stack.0` or `@global`",
    "MEMORY_FLAG": "`load`, `store` or a flag such as `volatile`",
    "UNKNOWN_SIZE": "the size of the access, such as `(s32)` or `unknown-size`",
    "BASEALIGN": "`align`, `basealign`, `addrspace` or metadata such as `!tbaa`",
    "OPCODE": "an opcode",
    "VIRTUAL": "a register",
    "DEBUG_LOCATION": "`debug-location` or the end of the line",
}

_WORDS = {
    "PHYSICAL": "a physical register, such as `$vgpr0`",
    "BLOCK": "a block, such as `%bb.1`",
    "IR_BLOCK": "an IR block, such as `%ir-block.entry`",
    "FOREIGN_BLOCK": "an IR block, such as `%ir-block.entry`",
    "SUBREG": "a subregister index",
    "CLASS": "a register class, a bank or `_`",
    "TYPE": "a type (`s32`, `p0`, `<4 x s32>`)",
    "TIED_DEF": "`tied-def`",
    "INTEGER": "an integer",
    "HEX": "a hexadecimal number",
    "FLOAT": "a floating-point number, such as `1.0`",
    "BOOLEAN": "`true`, `false`",
    "UNDEF": "`undef`",
    "STRING": "a quoted string",
    "GLOBAL": "a global, such as `@name`",
    "EXTERNAL": "an external symbol, such as `&name`",
    "MC_SYMBOL": "`<mcsymbol name>`",
    "METADATA": "metadata, such as `!3`",
    "DI_LOCATION": "`!DILocation(...)`",
    "DI_FIELD": "a field of a DILocation, such as `line` or `scope`",
    "DWARF_NAME": "a DWARF operation",
    "TARGET_FLAG": "a target flag",
    "INDEX_NAME": "a target index",
    "INTRINSIC_NAME": "an intrinsic, such as `@llvm.trap`",
    "PREDICATE_NAME": "a predicate, such as `eq`",
    "ASM_CONSTRAINT": "a register class or a constraint",
    "SECTION_NAME": "`Cold`, `Exception`",
    "PREPOSITION": "`from`, `into`, `on`",
    "COMMA": "`,`",
    "EQUAL": "`=`",
    "COLON": "`:`",
    "LPAR": "`(`",
    "RPAR": "`)`",
    _END: "the end of the line",
}


def explain(line: str, error: UnexpectedInput) -> Mistake:
    assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
    accepted = set(error.interactive_parser.accepts())  # type: ignore[no-untyped-call]
    if slip := _slip_in_block(line, error.pos_in_stream or 0):
        return slip
    if isinstance(error, UnexpectedToken) and error.token.type == _END:
        end = error.token.end_pos or len(line)
        return Mistake(end - 1, end, f"expected {_describe(accepted)} before the line ends")
    start = error.pos_in_stream or 0
    found = _WORD.match(line, start)
    word = found[0] if found else line[start]
    end = start + len(word)
    if cause := _plain_cause(word):
        return Mistake(start, end, cause, replacement=";" if word in ("#", "//") else "")
    if foreign := next((c for c in word if not c.isascii() or not c.isprintable()), None):
        cause = f"MIR takes {foreign!r} (U+{ord(foreign):04X}) only in comments and quoted strings"
        return Mistake(start, end, cause, foreign=foreign)
    if slip := _slip_in_number(line, start) or _slip_in_word_before(line, start, word):
        return slip
    message = f"expected {_describe(accepted)}, not `{word[:40]}`"
    return Mistake(start, end, message, _insertion(line, start, accepted))


def _plain_cause(word: str) -> str | None:
    if word in ('"', "`"):
        return f"this {word} is never closed, or no string belongs here"
    if word in ("#", "//"):
        return f"a comment in a body starts with `;`, not `{word}`"
    if word == "/*":
        return "this comment needs a `*/` on the same line"
    return None


def _slip_in_block(line: str, stop: int) -> Mistake | None:
    """Explains an unfinished block reference, label or list.

    The parser takes `%bb.` for a register, and half a label or a list's keyword for an opcode.
    """
    if head := _HEAD.match(line):
        message = "expected a label such as `bb.1:`, `successors:` or `liveins:`"
        return Mistake(*head.span(1), f"{message}, not `{head[1][:40]}`")
    for found in _UNNUMBERED.finditer(line):
        if found.start() <= stop <= found.end():
            return Mistake(*found.span(), f"expected a number after `{found[0]}`")
    return None


def _slip_in_number(line: str, start: int) -> Mistake | None:
    """Where only an integer may stand, the lexer stops in the middle of `0x10` or `1.0`."""
    for number in _NOT_DECIMAL.finditer(line):
        if number.start() < start < number.end():
            return Mistake(*number.span(), f"expected a decimal integer, not `{number[0][:40]}`")
    return None


def _slip_in_word_before(line: str, start: int, word: str) -> Mistake | None:
    """Any bare word passes for an opcode or a register mask, so the parser stops too late."""
    before = _LAST_WORD.search(line, max(0, start - 80), start)
    if before is None:
        return None
    name, is_first = before[1], not line[: before.start()].strip()
    if word == "=" and is_first:
        return Mistake(*before.span(1), f"expected a register, with `%` or `$`, not `{name}`")
    if word[0] in "%$" and name not in _FLAGS and (meant := nearest(name, _FLAGS)):
        message = f"`{name}` is not a register flag; did you mean `{meant[0]}`?"
        return Mistake(*before.span(1), message, replacement=meant[0])
    return None


def _insertion(line: str, start: int, accepted: set[str]) -> tuple[int, str] | None:
    """The text that may be missing, if the parser gets past the error once it is inserted."""
    before = len(line[:start].rstrip())
    for role, text in (("COMMA", ","), ("EQUAL", " =")):
        if role not in accepted or before == start:
            continue
        try:
            grammar.parse(line[:before] + text + line[before:])
        except UnexpectedInput as error:
            if (error.pos_in_stream or 0) <= start + len(text):
                continue
        return before, text
    return None


def _describe(accepted: set[str]) -> str:
    if summary := next((words for role, words in _SUMMARIES.items() if role in accepted), None):
        return summary
    if "COMMA" in accepted or "RPAR" in accepted:
        # What could still be added to the previous operand is seldom what is missing.
        accepted = accepted - {"COLON", "LPAR"}
    return listed([words for role, words in _WORDS.items() if role in accepted] or ["more"])
