"""What completion offers, and how it picks among many names."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

#: The most items in one answer. The editor asks again as the word grows.
LIMIT = 100


class ItemKind(Enum):
    OPCODE = auto()
    REGISTER = auto()
    CLASS = auto()
    INDEX = auto()
    PLACE = auto()
    KEYWORD = auto()
    KEY = auto()
    VALUE = auto()


class Blank(NamedTuple):
    """A part of an insertion that the user is to replace."""

    name: str


class Item(NamedTuple):
    """With no `pieces`, the label is what is inserted."""

    label: str
    kind: ItemKind
    detail: str = ""
    pieces: tuple[str | Blank, ...] = ()


def matching(names: Iterable[str], typed: str) -> list[str]:
    """Those that start with what is typed, then those that have it inside; case aside."""
    typed = typed.lower()
    inner = typed.lstrip("%$@")
    starting, having = [], []
    for name in names:
        lowered = name.lower()
        if lowered.startswith(typed):
            starting.append(name)
            if len(starting) == LIMIT:
                break
        elif inner in lowered and name.startswith(typed[: len(typed) - len(inner)]):
            having.append(name)
    return list(islice(starting + having, LIMIT))


def words(names: Iterable[str], typed: str, kind: ItemKind = ItemKind.KEYWORD) -> Iterator[Item]:
    return (Item(name, kind) for name in matching(names, typed))
