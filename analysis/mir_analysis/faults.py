"""Lets a front end go on after a bug of ours, which then costs only the answer that it was in.

With no front end listening, as in tests, the exception is raised. Guarded by tests/test_faults.py.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_Listener = Callable[[Exception], object]
_listener: ContextVar[_Listener | None] = ContextVar("listener", default=None)


@contextmanager
def contained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if (listener := _listener.get()) is None:
            raise
        listener(error)


@contextmanager
def reported_to(listener: _Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def internal_error(error: Exception) -> str:
    return f"internal error; please report it with this file: {error_and_place(error)}"


def error_and_place(error: Exception) -> str:
    from traceback import walk_tb

    *_, (frame, line) = walk_tb(error.__traceback__)
    return f"{type(error).__name__}: {error} (in {frame.f_globals.get('__name__')}, line {line})"
