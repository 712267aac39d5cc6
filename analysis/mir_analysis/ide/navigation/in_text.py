"""The mentions in a piece of text: one reference in MIR's spelling, or a run of IR."""

import re
from collections.abc import Iterator

from mir_analysis.ide.navigation.names import Access, Mention, Name, Sort
from mir_analysis.syntax.llvm_ir import IrFunction, IrModule
from mir_analysis.syntax.llvm_ir_text import NAME, Key, Symbol, key_of, tokens
from mir_analysis.syntax.prefixes import NUMBERED

_NUMBERED = re.compile(rf"%?({NUMBERED})\.([0-9]{{1,20}})(?:\.(.*))?")
_NAMED = re.compile(rf"(%ir\.|%ir-block\.|@)({NAME})|([%$])([-\w$]+)")


def in_reference(text: str, line: int, start: int, owner: Key | None) -> list[Mention]:
    """`%bb.1.loop` and `%stack.0.x` mention two things, of which the second is in the IR."""
    end = start + len(text)
    if match := _NUMBERED.fullmatch(text):
        name = Name(Sort(f"%{match[1]}."), int(match[2]))
        access = Access.REFER if text[0] == "%" else Access.DECLARE
        found = [Mention(name, access, line, start, start + match.start(2), start + match.end(2))]
        if match[3]:
            local, column = Name(Sort.LOCAL, match[3], owner), start + match.start(3)
            found.append(Mention(local, Access.REFER, line, column, column, end))
        return found
    if not (match := _NAMED.fullmatch(text)) or text == "$noreg":
        return []
    prefix, spelling = match[1] or match[3], match[2] or match[4]
    sort = Sort.LOCAL if prefix.startswith("%ir") else Sort(prefix)
    name = Name(sort, key_of(spelling), owner if sort is Sort.LOCAL else None)
    return [Mention(name, Access.REFER, line, start, start + len(prefix), end)]


def in_constant(text: str, line: int, start: int, end: int) -> Iterator[Mention]:
    """Of IR that is outside any function, between two columns of a line."""
    before = ["", "", "", ""]
    for word, column in tokens(text, start, end):
        owner = _addressed_function(before)
        if word[1:] and (word[0] == "@" or (word[0] == "%" and owner is not None)):
            sort = Sort.GLOBAL if word[0] == "@" else Sort.LOCAL
            name = Name(sort, key_of(word[1:]), owner)
            yield Mention(name, Access.REFER, line, column, column + 1, column + len(word))
        before = [*before[1:], word]


def in_module(module: IrModule, first_line: int) -> list[Mention]:
    """`first_line` is that of `--- |`."""
    found: list[Mention] = []
    function: IrFunction | None = None
    offset = 0
    for line, text in enumerate(module.text.split("\n"), first_line):
        outer = list(in_constant(text, line, 0, len(text))) if "@" in text else []
        for place, mention in enumerate(outer):
            symbol = module.global_(mention.name.key) if mention.name.sort is Sort.GLOBAL else None
            if symbol and module.offset_of(symbol) == offset + mention.start:
                outer[place] = mention._replace(access=Access.DECLARE)
                function = module.function(mention.name.key)
        taken = {mention.start for mention in outer}
        inner = _locals(module, function, text, line, offset) if function else ()
        found += outer + [mention for mention in inner if mention.start not in taken]
        offset += len(text) + 1
    return found


def _addressed_function(before: list[str]) -> Key | None:
    """After `blockaddress(@f,` comes a block of `f`."""
    return key_of(before[2][1:]) if before[0] == "blockaddress" else None


def _locals(
    module: IrModule, function: IrFunction, text: str, line: int, offset: int
) -> Iterator[Mention]:
    for word, column in tokens(text, 0, len(text)):
        end = column + len(word)
        is_value = word[0] == "%"
        if not is_value and text[end : end + 1] != ":":
            continue
        key = key_of(word[is_value:])
        symbol = function.value(key)
        if symbol is None or not _is_spelt(symbol, key):
            continue
        defines = module.offset_of(symbol) == offset + column
        if is_value or defines:
            access = Access.DECLARE if defines else Access.REFER
            name = Name(Sort.LOCAL, key, function.name)
            yield Mention(name, access, line, column, column + is_value, end)


def _is_spelt(symbol: Symbol, key: Key) -> bool:
    """MIR counts unnamed values without gaps, which the IR's own numbers need not do."""
    if isinstance(key, str):
        return True
    word = next(tokens(symbol.source, symbol.offset, len(symbol.source))).text
    return (not word[0].isdigit() and word[0] != "%") or word.removeprefix("%") == str(key)
