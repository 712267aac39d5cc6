"""The embedded IR that an extracted function needs: its signature, and what it refers to."""

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise

from mir_analysis.ir.context import Context
from mir_analysis.ir.printer import ir_name
from mir_analysis.syntax.llvm_ir_text import NAME, IrToken, Key, key_of, tokens

#: A sigil, and the name or number after it.
_Reference = tuple[str, Key]

_DEFINITION = re.compile(
    rf"^[ \t]*+(?:(?:define|declare)\b[^@]*+(@{NAME})|attributes[ \t]*+(#\d+)"
    rf"|([@!$]{NAME})[ \t]*+=|(%{NAME})[ \t]*+=[ \t]*+type\b"
    r"|target[ \t]+(datalayout)|target[ \t]+triple|source_filename|module asm)",
    re.MULTILINE,
)
_REFERENCE = re.compile(rf'([@!#%$])({NAME})|"[^"\n]*+"|;.*')
_LOCAL_LINKAGE = ("internal", "private")
_OTHER_LINKAGE = re.compile(r"available_externally|(?:linkonce|weak)(?:_odr)?")
_ONLY_ON_DEFINITIONS = ("comdat", "prefix", "prologue", "personality")
_DEBUG_ATTACHMENT = re.compile(r",? *!dbg !\d+")
_DEBUG_FLAG = re.compile(r'!"(?:Debug Info Version|Dwarf Version|CodeView|debug-info-[-\w]+)"')
_DATA_LAYOUT: _Reference = ("", "datalayout")
_FLAGS: _Reference = ("!", "llvm.module.flags")
_USED: _Reference = ("!", "mir.used")
_COMPILE_UNITS: _Reference = ("!", "llvm.dbg.cu")


def needed_ir(context: Context, mir: str, *, keeps_ir: bool) -> list[str]:
    """The lines of IR for the function whose fields and body are `mir`, in the module's order."""
    own: _Reference = ("@", context.header.name or "")
    wanted = [each for each in _references(mir) if each[0] != "$"]
    if context.module is None:
        return _stand_ins(context, wanted)
    definitions = _definitions(context.module.text)
    nodes = sorted({key for sigil, key in wanted if sigil == "!" and isinstance(key, int)})
    in_module = [f"!{number}" for number in nodes if ("!", number) in definitions]
    if in_module and not keeps_ir:
        # llc prints a node that the IR does not use as an address, which it cannot read back.
        definitions[_USED] = f"!mir.used = !{{{', '.join(in_module)}}}"
        wanted.append(_USED)
    wanted += [own, _FLAGS]
    if keeps_ir:
        wanted += [_DATA_LAYOUT, _COMPILE_UNITS]
    elif _FLAGS in definitions:
        _drop_debug_flags(definitions)
    kept = _closure(definitions, wanted, own, keeps_ir=keeps_ir)
    return [line for name in definitions if name in kept for line in kept[name].split("\n")]


def _stand_ins(context: Context, wanted: list[_Reference]) -> list[str]:
    """With no IR, llc makes up a function for each in the file. Those that are named must stay."""
    name = context.header.name or ""
    others = sorted(other for other in set(context.stand_ins) - {name} if ("@", other) in wanted)
    if not others:
        return []
    declarations = [f"declare void @{ir_name(other)}()" for other in others]
    return [*declarations, f"define void @{ir_name(name)}() {{ unreachable }}"]


def _references(text: str) -> Iterator[_Reference]:
    return ((match[1], key_of(match[2])) for match in _REFERENCE.finditer(text) if match[1])


def _definitions(module: str) -> dict[_Reference, str]:
    """Each top-level definition's text, without the comments below it."""
    found: dict[_Reference, str] = {}
    heads = list(_DEFINITION.finditer(module))
    for head, (start, end) in zip(heads, pairwise([*(h.start() for h in heads), len(module)])):
        if head.lastindex is None:
            continue
        name = head[head.lastindex]
        lines = module[start:end].split("\n")
        while lines[-1].strip()[:1] in ("", ";"):
            lines.pop()
        reference = _DATA_LAYOUT if name == "datalayout" else (name[0], key_of(name[1:]))
        found[reference] = textwrap.dedent("\n".join(lines))
    return found


def _drop_debug_flags(definitions: dict[_Reference, str]) -> None:
    flags = [
        f"!{number}"
        for sigil, number in _references(definitions[_FLAGS])
        if isinstance(number, int) and not _DEBUG_FLAG.search(definitions.get((sigil, number), ""))
    ]
    if flags:
        definitions[_FLAGS] = f"!llvm.module.flags = !{{{', '.join(flags)}}}"
    else:
        del definitions[_FLAGS]


def _closure(
    definitions: dict[_Reference, str], wanted: list[_Reference], own: _Reference, *, keeps_ir: bool
) -> dict[_Reference, str]:
    """The new text of each wanted definition, and of all that those refer to."""
    kept: dict[_Reference, str] = {}
    #: The functions that cannot become declarations, and whether each needs its instructions.
    defined = {own: keeps_ir}
    while wanted:
        name = wanted.pop()
        if name in kept or name not in definitions:
            continue
        text = definitions[name]
        if text.startswith("define") and not defined.get(name):
            text = _stub(text) if name in defined else _declaration(text)
        if not keeps_ir and not defined.get(name):
            text = _DEBUG_ATTACHMENT.sub("", text)
        kept[name] = text
        for function, needs_body in _functions_to_define(text):
            if function not in defined or needs_body > defined[function]:
                defined[function] = needs_body
                kept.pop(function, None)
        wanted += _references(text)
        sigil, key = name
        if re.search(r"\bcomdat\b(?!\()", text):
            wanted.append(("$", key))
        if sigil in "@%" and isinstance(key, int):
            # Older releases allow no gap among the unnamed globals.
            wanted.append((sigil, key - 1))
    return kept


def _functions_to_define(text: str) -> Iterator[tuple[_Reference, bool]]:
    for match in re.finditer(rf"\bblockaddress\( *@({NAME})", text):
        yield ("@", key_of(match[1])), True
    if re.match(r'@[^=]*=[^"@]*\b(?:alias|ifunc)\b', text):
        yield from ((each, False) for each in list(_references(text))[1:] if each[0] == "@")


def _signature(definition: str) -> tuple[list[IrToken], int]:
    """A definition's words as far as a declaration could have them too, and where they end."""
    words: list[IrToken] = []
    depth, is_named = 0, False
    for token in tokens(definition, 0, len(definition)):
        word = token.text
        if is_named and not depth and (word[0] in "{!" or word in _ONLY_ON_DEFINITIONS):
            break
        is_named = is_named or word.startswith("@")
        depth += (word == "(") - (word == ")")
        words.append(token)
    return words, words[-1].offset + len(words[-1].text)


def _stub(definition: str) -> str:
    _, end = _signature(definition)
    return f"{definition[:end]} {{ unreachable }}"


def _declaration(definition: str) -> str:
    words, end = _signature(definition)
    linkage = words[1].text
    if linkage not in _LOCAL_LINKAGE and not _OTHER_LINKAGE.fullmatch(linkage):
        return f"declare {definition[words[1].offset : end]}"
    # How a symbol is addressed depends on whether it is local.
    is_implied = linkage in _LOCAL_LINKAGE and words[2].text != "dso_local"
    return f"declare {'dso_local ' if is_implied else ''}{definition[words[2].offset : end]}"
