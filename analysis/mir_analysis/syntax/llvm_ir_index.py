"""The embedded IR, cut into its top-level definitions. A definition is found if it starts a line.

After an edit only the definitions around it are cut again, and the index says which questions have
a new answer, so that whatever asked none of them can stay.

Guarded by tests/syntax/test_llvm_ir.py and tests/test_edits_outside_bodies.py.
"""

import re
from bisect import bisect_right
from collections.abc import Hashable
from functools import cached_property
from itertools import accumulate, count

from mir_analysis.syntax.changes import common_ends
from mir_analysis.syntax.llvm_ir_text import NAME, DefinitionId, Key, key_of, tokens

FUNCTION, VARIABLE, METADATA, ATTRIBUTES, TARGET = "function", "@", "!", "#", "target"

_HEAD = re.compile(
    r"\n[ \t]*+(?=[dat@!])(?:(?P<function>define|declare)\b|attributes[ \t]*+#(?P<group>[0-9]++)"
    rf"|target[ \t]++(?P<target>triple|datalayout)\b|(?P<name>[@!]{NAME})(?=[ \t]*+=))"
)
_NAMELESS = DefinitionId("", "")
_WHOLE_TEXT, _ALL_NAMES = "whole text", "all names"

Questions = set[Hashable]
"""What an index has been asked. Each method that takes such a set adds its own question."""


class IrIndex:
    """Of the `--- |` document, given from its marker line.

    A definition's text runs from the line break above it to the one above the next definition.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._ids, self._texts = _cut(text)
        self._places = _places(self._ids)
        self._names: dict[str, list[Key]] = {}
        self._words: dict[str, bool] = {}

    def text(self, asked: Questions) -> str:
        asked.add(_WHOLE_TEXT)
        return self._text

    def definition(self, wanted: DefinitionId, asked: Questions) -> str | None:
        asked.add(wanted)
        return self._definition(wanted)

    def has(self, wanted: DefinitionId, asked: Questions) -> bool:
        asked.add(("has", wanted))
        return wanted in self._places

    def names(self, sort: str, asked: Questions) -> list[Key]:
        asked.add(_ALL_NAMES)
        if sort not in self._names:
            self._names[sort] = [each.key for each in self._places if each.sort == sort]
        return self._names[sort]

    def mentions(self, word: str, asked: Questions) -> bool:
        """Whether some line has this text in it."""
        asked.add(("mentions", word))
        if word not in self._words:
            self._words[word] = word in self._text
        return self._words[word]

    def offset_of(self, wanted: DefinitionId) -> int:
        return self._offsets[self._places.get(wanted, 0)]

    def row_of(self, wanted: DefinitionId) -> int:
        """The row at which a definition's text starts."""
        return self._rows[self._places.get(wanted, 0)]

    def replace(self, text: str) -> Questions:
        """Takes the IR's new text, and gives the questions whose answers have changed."""
        if text == self._text:
            return set()
        head, tail = common_ends(self._text, text)
        offsets, growth = self._offsets, len(text) - len(self._text)
        # A definition whose first line is spoilt becomes part of the one above.
        first = max(0, bisect_right(offsets, head - 1) - 2)
        last = min(len(self._ids), bisect_right(offsets, len(self._text) - tail))
        old = self._text[offsets[first] : offsets[last]]
        new = text[offsets[first] : offsets[last] + growth]
        ids, texts = _cut(new)
        if first:
            # This text starts with a definition, so nothing stands above the first.
            del ids[0], texts[0]
        changed = self._replace_definitions(slice(first, last), ids, texts)
        self._text = text
        for word, was_there in self._words.items():
            if (word in old) != (word in new) and (word in text) != was_there:
                self._words[word] = not was_there
                changed.add(("mentions", word))
        return changed | {_WHOLE_TEXT}

    def _replace_definitions(
        self, where: slice, ids: list[DefinitionId], texts: list[str]
    ) -> Questions:
        changed: Questions = set()
        old_ids = self._ids[where]
        before = {each: self._definition(each) for each in (*old_ids, *ids)}
        self._ids[where], self._texts[where] = ids, texts
        vars(self).pop("_offsets", None)
        vars(self).pop("_rows", None)
        if ids != old_ids:
            self._places, self._names = _places(self._ids), {}
            changed.add(_ALL_NAMES)
        for each, old in before.items():
            new = self._definition(each)
            if new != old:
                changed.add(each)
            if (new is None) != (old is None):
                changed.add(("has", each))
        return changed

    def _definition(self, wanted: DefinitionId) -> str | None:
        place = self._places.get(wanted)
        return None if place is None else self._texts[place]

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self._texts), initial=0))

    @cached_property
    def _rows(self) -> list[int]:
        return list(accumulate([text.count("\n") for text in self._texts], initial=0))


def _cut(text: str) -> tuple[list[DefinitionId], list[str]]:
    """The first piece is what stands above the first definition."""
    heads = list(_HEAD.finditer(text))
    starts = [head.start() for head in heads]
    texts = [text[start:end] for start, end in zip([0, *starts], [*starts, None], strict=True)]
    return [_NAMELESS, *map(_id_of, heads, texts[1:])], texts


def _id_of(head: re.Match[str], text: str) -> DefinitionId:
    if name := head["name"]:
        return DefinitionId(name[0], key_of(name[1:]))
    if head["group"]:
        return DefinitionId(ATTRIBUTES, key_of(head["group"]))
    if head["target"]:
        return DefinitionId(TARGET, head["target"])
    name = next((token.text for token in tokens(text, 0, len(text)) if token.text[0] == "@"), "")
    return DefinitionId(FUNCTION, key_of(name[1:])) if name else _NAMELESS


def _places(ids: list[DefinitionId]) -> dict[DefinitionId, int]:
    """Of two functions with one name the first counts, and of other definitions the last."""
    places = dict(zip(ids, count()))
    if len(places) < len(ids):
        functions = [(each, place) for place, each in enumerate(ids) if each.sort == FUNCTION]
        places.update(reversed(functions))
    return places
