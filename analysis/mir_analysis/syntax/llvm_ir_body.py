"""The blocks and values of an IR function, by name and by slot number.

A slot counts the unnamed arguments, blocks and results in order, as LLVM's ModuleSlotTracker does.
That is not always the number in the text, which may skip numbers or leave them out.

Guarded by tests/syntax/test_llvm_ir.py.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from mir_analysis.syntax.llvm_ir_text import NAME, Key, Symbol, key_of

_TERMINATORS = (
    "ret|br|switch|indirectbr|invoke|callbr|resume|catchswitch|catchret|cleanupret|unreachable"
)
_CALLS = "tail|musttail|notail|call|invoke|callbr"
_ARITHMETIC = (
    "f?neg|f?add|f?sub|f?mul|[usf]div|[usf]rem|shl|[la]shr|and|or|xor|[if]cmp"
    "|(?:fp)?trunc|(?:z|s|fp)ext|fpto[us]i|[us]itofp|ptrto(?:int|addr)"
)
_WITH_RESULT = (
    f"{_ARITHMETIC}|phi|select|freeze|(?:extract|insert)(?:element|value)|shufflevector|alloca"
    "|load|cmpxchg|atomicrmw|va_arg|getelementptr|inttoptr|bitcast|addrspacecast|landingpad"
    "|catchpad|cleanuppad|catchswitch"
)
_LINE = rf"\n[ \t]*+(?:{NAME}:[ \t]*+)?+"

_COMMENT = re.compile(r";.*")
_LABEL = re.compile(rf"\n[ \t]*+({NAME}):")
_RESULT = re.compile(rf"%({NAME})[ \t]*+=(?![ \t]*+type\b)")
_UNASSIGNED = re.compile(rf"{_LINE}(?=[a-z])(?:({_CALLS})\b([^@%\n]*+)|({_WITH_RESULT})\b)")
_TERMINATOR = re.compile(rf"{_LINE}(?:%{NAME}[ \t]*+=[ \t]*+)?+(?:{_TERMINATORS})\b")
_STATEMENT = re.compile(
    rf"\n[ \t]*+(({NAME}:)|%{NAME}[ \t]*+="
    rf"|(?:{_TERMINATORS}|{_CALLS}|{_WITH_RESULT}|store|fence)\b)"
)
_VOID = re.compile(r"\bvoid\b")
_ASSIGNMENT = rf"(?:%{NAME}\s*+=\s*+)?+"
_ALLOCA = re.compile(rf"{_ASSIGNMENT}alloca\b")
_NO_POINTER = re.compile(
    rf"{_ASSIGNMENT}(?:(?:{_ARITHMETIC})\b"
    r"|(?:load|phi|(?:\w*tail )?call)(?: atomic| volatile)*+ (?:i[0-9]++|half|float|double)"
    r"\s*+[,\[@])"
)


class Locals:
    """What a function defines, given its own symbol, its arguments and the offset of its `{`."""

    def __init__(
        self, function: Symbol, arguments: Sequence[tuple[Key | None, Symbol]], start: int
    ) -> None:
        self._function = function
        self._arguments = arguments
        self._start = start
        # A statement may follow the brace at once, so the brace counts as a line break.
        self._body = _COMMENT.sub(_blank, "\n" + function.source[start + 1 :])

    def find(self, key: Key) -> Symbol | None:
        if isinstance(key, int):
            return self.slots[key] if 0 <= key < len(self.slots) else None
        if key in self._labels:
            return self._symbol("block", self._labels[key])
        if key in self._results:
            return self._symbol("instruction", self._results[key])
        return next((symbol for name, symbol in self._arguments if name == key), None)

    def block_names(self) -> list[str]:
        return [key for key in self._labels if isinstance(key, str)]

    def value_names(self) -> list[str]:
        keys = [*(name for name, _ in self._arguments), *self._results]
        return [key for key in keys if isinstance(key, str)]

    @cached_property
    def slots(self) -> list[Symbol]:
        blocks = [offset for key, offset in self._labels.items() if isinstance(key, int)]
        results = [offset for key, offset in self._results.items() if isinstance(key, int)]
        places = [(offset, "block") for offset in (*blocks, *self._unlabelled_blocks())]
        places += [(offset, "instruction") for offset in (*results, *self._unassigned_results())]
        arguments = [symbol for name, symbol in self._arguments if not isinstance(name, str)]
        # Where both start at one word, "block" sorts before its first "instruction".
        return arguments + [self._symbol(kind, offset) for offset, kind in sorted(places)]

    @cached_property
    def _labels(self) -> dict[Key, int]:
        return {key_of(match[1]): match.start(1) for match in _LABEL.finditer(self._body)}

    @cached_property
    def _results(self) -> dict[Key, int]:
        return {key_of(match[1]): match.start() for match in _RESULT.finditer(self._body)}

    def _unlabelled_blocks(self) -> Iterator[int]:
        for offset in (0, *(match.end() for match in _TERMINATOR.finditer(self._body))):
            statement = _STATEMENT.search(self._body, offset)
            if statement and not statement[2] and not self._is_type(statement):
                yield statement.start(1)

    def _is_type(self, statement: re.Match[str]) -> bool:
        return statement[1].startswith("%") and not _RESULT.match(self._body, statement.start(1))

    def _unassigned_results(self) -> Iterator[int]:
        for match in _UNASSIGNED.finditer(self._body):
            if match[3] or not _VOID.search(match[2]):
                yield match.start(3 if match[3] else 1)

    def _symbol(self, kind: str, offset: int) -> Symbol:
        return Symbol(kind, self._function.owner, self._function.source, self._start + offset)


def is_alloca(symbol: Symbol) -> bool:
    return symbol.kind == "instruction" and bool(_ALLOCA.match(symbol.source, symbol.offset))


def is_no_pointer(symbol: Symbol) -> bool:
    """Whether a block or a result is surely no pointer, judged by its first words."""
    return symbol.kind == "block" or bool(_NO_POINTER.match(symbol.source, symbol.offset))


def _blank(comment: re.Match[str]) -> str:
    body, start = comment.string, comment.start()
    is_in_string = body.count('"', body.rfind("\n", 0, start), start) % 2
    return comment[0] if is_in_string else " " * len(comment[0])
