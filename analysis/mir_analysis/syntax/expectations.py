"""Turns lark's report of a syntax error into words: what was expected, and what stands there."""

import re

from lark import UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from mir_analysis.syntax.nodes import Mistake

_END = "$END"
_WORD = re.compile(r"[%$@!&]?[-\w.$]+|::|\S")

# Where one of these terminals may come, the words for it stand for all that may come.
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
    if isinstance(error, UnexpectedToken) and error.token.type == _END:
        end = error.token.end_pos or len(line)
        return Mistake(end - 1, end, f"expected {_describe(accepted)} before the line ends")
    start = error.pos_in_stream or 0
    found = _WORD.match(line, start)
    word = found[0] if found else line[start]
    end = start + len(word)
    if cause := _plain_cause(word):
        return Mistake(start, end, cause)
    message = f"expected {_describe(accepted)}, not `{word[:40]}`"
    before = len(line[:start].rstrip())
    if "COMMA" in accepted and before < start and word[0] not in ".:=(){}<>+":
        return Mistake(start, end, message, insertion=(before, ","))
    return Mistake(start, end, message)


def _plain_cause(word: str) -> str | None:
    if word in ('"', "`"):
        return f"this {word} is never closed, or no string belongs here"
    if foreign := next((c for c in word if not c.isascii() or not c.isprintable()), None):
        return f"MIR takes {foreign!r} (U+{ord(foreign):04X}) only in comments and quoted strings"
    return None


def _describe(accepted: set[str]) -> str:
    if summary := next((words for role, words in _SUMMARIES.items() if role in accepted), None):
        return summary
    if "COMMA" in accepted or "RPAR" in accepted:
        # What could still be added to the previous operand is seldom what is missing.
        accepted = accepted - {"COLON", "LPAR"}
    *others, last = [words for role, words in _WORDS.items() if role in accepted] or ["more"]
    return f"{', '.join(others)} or {last}" if others else last
