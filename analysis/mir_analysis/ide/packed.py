"""Large results kept as compressed bytes, of which a request opens only what it needs.

As objects, the allocation of 50,000 instructions takes 120 MB in the server, and the main thread
stands still while it is unpickled, visited by the collector and freed. Packed, it is a few
thousand strings of bytes. Only mir-ls's own results are ever unpickled here.

Guarded by tests/ide/test_packed.py.
"""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar, overload

from mir_analysis.cancel import checkpoint

_Item = TypeVar("_Item")

_KEYS_ON_A_PAGE = 16
_FASTEST = 1


class Packed(Generic[_Item]):
    def __init__(self, item: _Item) -> None:
        self._data = _pack(item)

    def opened(self) -> _Item:
        item: _Item = _open(self._data)
        return item


class PackedList(Sequence[_Item]):
    def __init__(self, items: Iterable[_Item]) -> None:
        self._items = list(map(_pack, items))

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[_Item]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return list(map(_open, self._items[index]))
        return _open(self._items[index])


class PackedDict(Mapping[str, _Item]):
    """Its keys are in no useful order."""

    def __init__(self, items: Mapping[str, _Item]) -> None:
        self._length = len(items)
        pages: list[dict[str, _Item]] = [{} for _ in range(len(items) // _KEYS_ON_A_PAGE + 1)]
        for key, item in items.items():
            pages[_hash(key) % len(pages)][key] = item
        self._pages = PackedList(pages)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[str]:
        return (key for page in self._pages for key in page)

    def __getitem__(self, key: str) -> _Item:
        return self._pages[_hash(key) % len(self._pages)][key]


def _pack(item: object) -> bytes:
    checkpoint()
    return zlib.compress(pickle.dumps(item), _FASTEST)


def _open(data: bytes) -> Any:
    return pickle.loads(zlib.decompress(data))


def _hash(key: str) -> int:
    """Python's own differs from one process to the next."""
    return zlib.crc32(key.encode(errors="surrogatepass"))
