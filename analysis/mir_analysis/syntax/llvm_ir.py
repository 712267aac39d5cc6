"""What MIR refers to in its embedded IR: the target, globals, metadata, blocks and values.

Nothing is read before it is asked for, and nothing is validated: broken IR gives fewer answers.
A definition is found if it starts a line. Spans have the anchor `text.IR`.

Guarded by tests/syntax/test_llvm_ir.py.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from mir_analysis.syntax.llvm_ir_body import Locals, is_alloca, is_no_pointer
from mir_analysis.syntax.llvm_ir_text import NAME, IrToken, Key, Symbol, key_of, tokens, unquote
from mir_analysis.text import Span

_ENTITY = re.compile(
    r"\n[ \t]*+(?=[dat@!])(define\b|declare\b|attributes[ \t]*+#[0-9]++"
    rf"|target[ \t]++(?:triple|datalayout)\b|[@!]{NAME}(?=[ \t]*+=))"
)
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
_GLOBAL_KINDS = {"global": "variable", "constant": "variable", "alias": "alias", "ifunc": "ifunc"}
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


class _Extent(NamedTuple):
    start: int
    end: int


class IrModule:
    """The `--- |` document, given from its marker line."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._functions: dict[Key, IrFunction] = {}

    @cached_property
    def triple(self) -> str | None:
        return self._target_string("triple")[0]

    @property
    def triple_span(self) -> Span | None:
        return self._target_string("triple")[1]

    @cached_property
    def data_layout(self) -> str | None:
        return self._target_string("datalayout")[0]

    def function(self, name: Key) -> "IrFunction | None":
        if name not in self._functions and name in self._function_extents:
            self._functions[name] = IrFunction(self, name, self._function_extents[name])
        return self._functions.get(name)

    def function_names(self) -> list[str]:
        return [key for key in self._function_extents if isinstance(key, str)]

    def global_(self, key: Key) -> Symbol | None:
        """A function, variable, alias or ifunc."""
        if function := self.function(key):
            return function.symbol
        if extent := self._entities["@"].get(key):
            words = (token.text for token in tokens(self.text, *extent))
            kind = next((_GLOBAL_KINDS[w] for w in words if w in _GLOBAL_KINDS), "variable")
            return Symbol(kind, self.text, extent.start)
        return None

    def global_names(self) -> list[str]:
        return self.function_names() + [key for key in self._entities["@"] if isinstance(key, str)]

    def may_have_global(self, key: Key) -> bool:
        """False only if `@key` is surely undefined: LLVM declares and renames intrinsics itself."""
        is_intrinsic = isinstance(key, str) and key.startswith("llvm.")
        return self.global_(key) is not None or (is_intrinsic and "@llvm." in self.text)

    def metadata(self, number: int) -> Symbol | None:
        extent = self._entities["!"].get(number)
        if extent is None:
            return None
        words = (token.text for token in tokens(self.text, *extent) if token.offset > extent.start)
        kind = next((word[1:] for word in words if word.startswith("!")), "")
        return Symbol(kind or "MDTuple", self.text, extent.start)

    def attribute_group(self, number: Key) -> dict[str, str]:
        extent = self._entities["#"].get(number)
        words = [token.text for token in tokens(self.text, *extent)] if extent else []
        return _attributes(words[words.index("{") + 1 :]) if "{" in words else {}

    @cached_property
    def _extents(self) -> list[tuple[str, _Extent]]:
        """Each top-level definition's first word, and its text up to the next definition."""
        heads = [(match[1], match.start(1)) for match in _ENTITY.finditer(self.text)]
        pairs = pairwise([*heads, ("", len(self.text))])
        return [(head, _Extent(start, end)) for (head, start), (_, end) in pairs]

    @cached_property
    def _entities(self) -> dict[str, dict[Key, _Extent]]:
        entities: dict[str, dict[Key, _Extent]] = {"@": {}, "!": {}, "#": {}}
        for head, extent in self._extents:
            name = head.removeprefix("attributes").lstrip()
            if name[0] in entities:
                entities[name[0]][key_of(name[1:])] = extent
        return entities

    @cached_property
    def _function_extents(self) -> dict[Key, _Extent]:
        functions: dict[Key, _Extent] = {}
        for head, extent in self._extents:
            if head in ("define", "declare"):
                names = (t.text for t in tokens(self.text, *extent) if t.text.startswith("@"))
                if name := next(names, None):
                    functions.setdefault(key_of(name[1:]), extent)
        return functions

    def _target_string(self, word: str) -> tuple[str | None, Span | None]:
        for head, extent in reversed(self._extents):
            if head.startswith("target") and head.endswith(word):
                for token in tokens(self.text, *extent):
                    if token.text.startswith('"'):
                        return unquote(token.text), Symbol(word, self.text, token.offset).span
        return None, None


class IrFunction:
    """A `define` or `declare`. `calling_convention` is LLVM's keyword, "ccc" by default.

    `attributes` includes those of `#N` groups. Keys have no quotes, and an attribute without a
    value, such as `nounwind`, maps to "".
    """

    def __init__(self, module: IrModule, name: Key, extent: _Extent) -> None:
        self.name = name
        self._source = module.text
        self._end = extent.end
        stream = tokens(module.text, *extent)
        *before, name_token = _through_name(stream)
        self.symbol = Symbol("function", module.text, name_token.offset)
        self.is_definition = before[0].text == "define"
        keywords = [token.text for token in before]
        self.is_available_externally = "available_externally" in keywords
        self.calling_convention = _calling_convention(keywords)
        self.arguments = tuple(self._argument(words) for words in _split_arguments(stream))
        words, self._body_start = _up_to_body(stream, extent.end)
        self.has_subprogram = "!dbg" in words
        self.attributes = _attributes(words)
        self._attribute_extents = [_Extent(extent.start, self._body_start)]
        for group in (key_of(word[1:]) for word in words if word.startswith("#")):
            self.attributes |= module.attribute_group(group)
            self._attribute_extents.append(module._entities["#"].get(group, _Extent(0, 0)))

    @property
    def span(self) -> Span:
        return self.symbol.span

    def attribute_span(self, name: str) -> Span | None:
        """Where a quoted attribute is written."""
        offset = max(self._source.rfind(f'"{name}"', *part) for part in self._attribute_extents)
        return Symbol("attribute", self._source, offset).span if offset >= 0 else None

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
        start = self._body_start if self.is_definition else self._end
        return Locals(self._source, arguments, start, self._end)

    def _argument(self, words: list[IrToken]) -> IrArgument:
        # A lone `%x` is a type, not a name.
        is_named = len(words) > 1 and words[-1].text.startswith("%")
        name = key_of(words[-1].text[1:]) if is_named else None
        symbol = Symbol("argument", self._source, words[-1 if is_named else 0].offset)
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
