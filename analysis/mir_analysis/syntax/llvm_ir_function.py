"""A function of the embedded IR: its convention, arguments, attributes, blocks and values.

Guarded by tests/syntax/test_llvm_ir.py.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from mir_analysis.syntax.llvm_ir_body import Locals, is_alloca, is_no_pointer
from mir_analysis.syntax.llvm_ir_index import ATTRIBUTES
from mir_analysis.syntax.llvm_ir_text import (
    DefinitionId,
    IrToken,
    Key,
    Symbol,
    key_of,
    tokens,
    unquote,
)
from mir_analysis.text import Span

_CONVENTION = re.compile(r"\w*cc\d*|(?:amdgpu|ptx|spir|aarch64|riscv|intel)_\w+")
_NUMBERED_CONVENTIONS = {
    "cc87": "amdgpu_vs",
    "cc88": "amdgpu_gs",
    "cc89": "amdgpu_ps",
    "cc90": "amdgpu_cs",
    "cc91": "amdgpu_kernel",
    "cc93": "amdgpu_hs",
    "cc95": "amdgpu_ls",
    "cc96": "amdgpu_es",
    "cc100": "amdgpu_gfx",
    "cc104": "amdgpu_cs_chain",
    "cc105": "amdgpu_cs_chain_preserve",
}
_NESTING = {**dict.fromkeys("([{<", 1), **dict.fromkeys(")]}>", -1)}
_AFTER_ATTRIBUTES = frozenset(
    ("{", "}", "section", "partition", "comdat", "gc", "prefix", "prologue", "personality")
)
_POINTER = re.compile(r"(?<![\w%@.])ptr\b(?: addrspace ?\( ?([0-9]{1,9}))?")


class IrArgument(NamedTuple):
    """A function's argument. `name` is None if it has none; `words` are its type and attributes."""

    name: Key | None
    words: tuple[str, ...]
    symbol: Symbol


class IrFunction:
    """A `define` or `declare`. `calling_convention` is LLVM's keyword, "ccc" by default.

    `attributes` includes those of `#N` groups. Keys have no quotes, and an attribute without a
    value, such as `nounwind`, maps to "".
    """

    def __init__(
        self, owner: DefinitionId, source: str, look_up: Callable[[DefinitionId], str | None]
    ) -> None:
        """`look_up` gives the text of another definition."""
        self.name = owner.key
        self._source = source
        stream = tokens(source, 0, len(source))
        *before, name_token = _through_name(stream)
        self.symbol = Symbol("function", owner, source, name_token.offset)
        self.is_definition = before[0].text == "define"
        keywords = [token.text for token in before]
        self.is_available_externally = "available_externally" in keywords
        self.calling_convention = _calling_convention(keywords)
        self.arguments = tuple(self._argument(words) for words in _split_arguments(stream))
        words, self._body_start = _up_to_body(stream, len(source))
        self.has_subprogram = "!dbg" in words
        self.attributes = _attributes(words)
        self._attribute_texts = [(owner, source[: self._body_start])]
        for group in (DefinitionId(ATTRIBUTES, key_of(w[1:])) for w in words if w[0] == "#"):
            if text := look_up(group):
                self.attributes |= _group_attributes(text)
                self._attribute_texts.append((group, text))

    @property
    def span(self) -> Span:
        return self.symbol.span

    def attribute_span(self, name: str) -> Span | None:
        """Where a quoted attribute is written."""
        for owner, text in reversed(self._attribute_texts):
            if (offset := text.rfind(f'"{name}"')) >= 0:
                return Symbol("attribute", owner, text, offset).span
        return None

    def value(self, key: Key) -> Symbol | None:
        """What `%ir.key` names: an argument, a result or a block."""
        return self._locals.find(key)

    def block(self, key: Key) -> Symbol | None:
        """What `%ir-block.key` or `bb.0.key` names."""
        symbol = self.value(key)
        return symbol if symbol and symbol.kind == "block" else None

    def is_alloca(self, key: Key) -> bool:
        symbol = self.value(key)
        return symbol is not None and is_alloca(symbol)

    def is_no_pointer(self, key: Key) -> bool:
        """True only if the value is there and its text shows that it is not a pointer."""
        symbol = self.value(key)
        if symbol is None or symbol.kind != "argument":
            return symbol is not None and is_no_pointer(symbol)
        words = next(argument.words for argument in self.arguments if argument.symbol == symbol)
        return words[0] != "ptr" and "*" not in words and not words[0].startswith("%")

    def address_space(self, key: Key) -> int | None:
        """A pointer's address space, if the first line of its definition shows it."""
        symbol = self.value(key)
        if symbol is None:
            return None
        if symbol.kind == "argument":
            text = " ".join(next(a.words for a in self.arguments if a.symbol == symbol))
        else:
            text = self._source[symbol.offset : symbol.offset + 1000].partition("\n")[0]
            text = text.partition("=")[2].rpartition(" to ")[2]
        found = None if "alloca" in text.split()[:1] else _POINTER.search(text)
        return int(found[1] or 0) if found else None

    def block_names(self) -> list[str]:
        return self._locals.block_names()

    def value_names(self) -> list[str]:
        return self._locals.value_names()

    @cached_property
    def _locals(self) -> Locals:
        arguments = [(argument.name, argument.symbol) for argument in self.arguments]
        start = self._body_start if self.is_definition else len(self._source)
        return Locals(self.symbol, arguments, start)

    def _argument(self, words: list[IrToken]) -> IrArgument:
        # A lone `%x` is a type, not a name.
        is_named = len(words) > 1 and words[-1].text.startswith("%")
        name = key_of(words[-1].text[1:]) if is_named else None
        symbol = self.symbol._replace(kind="argument", offset=words[-1 if is_named else 0].offset)
        return IrArgument(name, tuple(w.text for w in (words[:-1] if is_named else words)), symbol)


def _through_name(stream: Iterator[IrToken]) -> Iterator[IrToken]:
    for token in stream:
        yield token
        if token.text.startswith("@"):
            return


def _calling_convention(words: list[str]) -> str:
    for word, following in pairwise([*words, ""]):
        if _CONVENTION.fullmatch(word):
            name = word + following if word == "cc" else word
            return _NUMBERED_CONVENTIONS.get(name, name)
    return "ccc"


def _split_arguments(stream: Iterator[IrToken]) -> Iterator[list[IrToken]]:
    """Consume `(...)`, giving the tokens of each argument."""
    next(stream, None)
    depth = 0
    words: list[IrToken] = []
    for token in stream:
        if depth or token.text not in (",", ")"):
            depth += _NESTING.get(token.text, 0)
            words.append(token)
            continue
        if words and words[0].text != "...":
            yield words
        if token.text == ")":
            return
        words = []


def _up_to_body(stream: Iterator[IrToken], end: int) -> tuple[list[str], int]:
    """The words between the arguments and the body, and the offset of the body's brace."""
    words = [""]
    for token in stream:
        if token.text == "{" and words[-1] != "!":
            return words[1:], token.offset
        words.append(token.text)
    return words[1:], end


# A few groups serve thousands of functions.
@lru_cache(maxsize=64)
def _group_attributes(text: str) -> dict[str, str]:
    words = [token.text for token in tokens(text, 0, len(text))]
    return _attributes(words[words.index("{") + 1 :]) if "{" in words else {}


def _attributes(words: Iterable[str]) -> dict[str, str]:
    """Read a run of `name`, `name=value`, `name(value)` and `align N`."""
    attributes: dict[str, str] = {}
    name = ""
    stream = takewhile(lambda word: word not in _AFTER_ATTRIBUTES and word[0] not in "!%$", words)
    for word in stream:
        if word == "=":
            attributes[name] = unquote(next(stream, ""))
        elif word == "(":
            attributes[name] = "".join(takewhile(lambda word: word != ")", stream))
        elif word.isdigit():
            attributes[name] = word
        elif not word.startswith("#"):
            name = unquote(word)
            attributes[name] = ""
    return attributes
