"""The names that the embedded IR defines: globals, and the function's values and blocks."""

from collections.abc import Iterator

from mir_analysis.ide.completion.items import Item, ItemKind, words
from mir_analysis.ir.context import Context
from mir_analysis.ir.printer import ir_name


def global_names(context: Context, typed: str) -> Iterator[Item]:
    return _items("@", context.module.global_names() if context.module else [], typed)


def value_names(context: Context, typed: str) -> Iterator[Item]:
    return _items("%ir.", context.ir.value_names() if context.ir else [], typed)


def block_names(context: Context, typed: str) -> Iterator[Item]:
    return _items("%ir-block.", context.ir.block_names() if context.ir else [], typed)


def _items(sigil: str, names: list[str], typed: str) -> Iterator[Item]:
    if not (sigil.startswith(typed) or typed.startswith(sigil)):
        return iter(())
    return words((sigil + ir_name(name) for name in names), typed, ItemKind.PLACE)
