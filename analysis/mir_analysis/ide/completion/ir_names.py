"""The names that the embedded IR defines: globals, and the function's values and blocks."""

import re
from collections.abc import Iterator

from mir_analysis.ide.completion.items import Item, ItemKind, words
from mir_analysis.ir.context import Context

_PLAIN_NAME = re.compile(r"[-A-Za-z$._][-\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')


def global_names(context: Context, typed: str) -> Iterator[Item]:
    return _items("@", context.module.global_names() if context.module else [], typed)


def value_names(context: Context, typed: str) -> Iterator[Item]:
    return _items("%ir.", context.ir.value_names() if context.ir else [], typed)


def block_names(context: Context, typed: str) -> Iterator[Item]:
    return _items("%ir-block.", context.ir.block_names() if context.ir else [], typed)


def _items(sigil: str, names: list[str], typed: str) -> Iterator[Item]:
    if not (sigil.startswith(typed) or typed.startswith(sigil)):
        return iter(())
    return words((sigil + _spelling(name) for name in names), typed, ItemKind.PLACE)


def _spelling(name: str) -> str:
    if _PLAIN_NAME.fullmatch(name):
        return name
    escaped = _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found[0]):02X}", name)
    return f'"{escaped}"'
