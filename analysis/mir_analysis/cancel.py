"""Lets a front end interrupt a long query.

Analyses call `checkpoint` only where their caches are consistent, so an interrupted query can be
asked again. `should_stop` may also run other queries on the same text and then let this one go on,
so a cache may have been filled by the time that `checkpoint` returns.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

_Item = TypeVar("_Item")
_ITEMS_BETWEEN_CHECKPOINTS = 64


class Cancelled(BaseException):
    """Not an `Exception`, so that the handlers that contain our own bugs let it through."""


_should_stop: ContextVar[Callable[[], bool]] = ContextVar("should_stop", default=lambda: False)


def checkpoint() -> None:
    if _should_stop.get()():
        raise Cancelled


def with_checkpoints(items: Iterable[_Item]) -> Iterator[_Item]:
    """For a loop whose steps are quick, and reach no checkpoint once their results are cached."""
    for number, item in enumerate(items, 1):
        yield item
        if number % _ITEMS_BETWEEN_CHECKPOINTS == 0:
            checkpoint()


@contextmanager
def interruptible(should_stop: Callable[[], bool]) -> Iterator[None]:
    token = _should_stop.set(should_stop)
    try:
        yield
    finally:
        _should_stop.reset(token)
