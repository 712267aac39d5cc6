"""What MIR refers to in its embedded IR: the target, globals, metadata, blocks and values.

Nothing is read before it is asked for, and nothing is validated: broken IR gives fewer answers.
A span counts rows from the top-level definition that it is in.

Guarded by tests/syntax/test_llvm_ir.py.
"""

from functools import cached_property

from mir_analysis.syntax.llvm_ir_function import IrFunction
from mir_analysis.syntax.llvm_ir_index import (
    FUNCTION,
    METADATA,
    TARGET,
    VARIABLE,
    IrIndex,
    Questions,
)
from mir_analysis.syntax.llvm_ir_text import DefinitionId, Key, Symbol, tokens, unquote
from mir_analysis.text import Span

__all__ = ["IrFunction", "IrModule"]

_GLOBAL_KINDS = {"global": "variable", "constant": "variable", "alias": "alias", "ifunc": "ifunc"}


class IrModule:
    """The `--- |` document, given as its text from the marker line or as an index of that.

    It notes in `asked` what it has been asked, and serves until an edit changes any of that. Each
    function's context has a module of its own, and so outlasts edits to the rest of the IR.
    """

    def __init__(self, source: str | IrIndex, asked: Questions | None = None) -> None:
        self._index = IrIndex(source) if isinstance(source, str) else source
        self._asked = set() if asked is None else asked
        self._functions: dict[Key, IrFunction] = {}

    @property
    def text(self) -> str:
        """A function whose analysis reads this is analysed again after every edit of the IR."""
        return self._index.text(self._asked)

    def mentions(self, word: str) -> bool:
        """Whether some line has this text in it."""
        return self._index.mentions(word, self._asked)

    @cached_property
    def triple(self) -> str | None:
        return self._target_string("triple")[0]

    @property
    def triple_span(self) -> Span | None:
        return self._target_string("triple")[1]

    @cached_property
    def data_layout(self) -> str | None:
        return self._target_string("datalayout")[0]

    def function(self, name: Key) -> IrFunction | None:
        if name not in self._functions:
            owner = DefinitionId(FUNCTION, name)
            if source := self._definition(owner):
                self._functions[name] = IrFunction(owner, source, self._definition)
        return self._functions.get(name)

    def function_names(self) -> list[str]:
        return self._names(FUNCTION)

    def global_(self, key: Key) -> Symbol | None:
        """A function, variable, alias or ifunc."""
        if function := self.function(key):
            return function.symbol
        owner = DefinitionId(VARIABLE, key)
        source = self._definition(owner)
        if source is None:
            return None
        words = (token.text for token in tokens(source, 0, len(source)))
        kind = next((_GLOBAL_KINDS[word] for word in words if word in _GLOBAL_KINDS), "variable")
        return Symbol(kind, owner, source, source.index("@"))

    def global_names(self) -> list[str]:
        return self._names(FUNCTION) + self._names(VARIABLE)

    def may_have_global(self, key: Key) -> bool:
        """False only if `@key` is surely undefined: LLVM declares and renames intrinsics itself."""
        if any(self._index.has(DefinitionId(s, key), self._asked) for s in (FUNCTION, VARIABLE)):
            return True
        return isinstance(key, str) and key.startswith("llvm.") and self.mentions("@llvm.")

    def metadata(self, number: int) -> Symbol | None:
        owner = DefinitionId(METADATA, number)
        source = self._definition(owner)
        if source is None:
            return None
        start = source.index("!")
        words = (token.text for token in tokens(source, start + 1, len(source)))
        kind = next((word[1:] for word in words if word.startswith("!")), "")
        return Symbol(kind or "MDTuple", owner, source, start)

    def offset_of(self, symbol: Symbol) -> int:
        """Its place in `text`."""
        return self._index.offset_of(symbol.owner) + symbol.offset

    def row_of(self, owner: DefinitionId) -> int:
        """The row of `text` from which the spans in a definition count."""
        return self._index.row_of(owner)

    def _definition(self, owner: DefinitionId) -> str | None:
        return self._index.definition(owner, self._asked)

    def _names(self, sort: str) -> list[str]:
        return [key for key in self._index.names(sort, self._asked) if isinstance(key, str)]

    def _target_string(self, word: str) -> tuple[str | None, Span | None]:
        owner = DefinitionId(TARGET, word)
        source = self._definition(owner) or ""
        for token in tokens(source, 0, len(source)):
            if token.text.startswith('"'):
                return unquote(token.text), Symbol(word, owner, source, token.offset).span
        return None, None
