"""A cache that lives on the object that it is about, and so goes when the document does.

A module's own cache may hold only what documents share: targets, their tables, and shapes of lines.
Guarded by tests/lsp/test_memory.py.
"""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

_Owner = TypeVar("_Owner")
_Result = TypeVar("_Result")


def cached_on_argument(compute: Callable[[_Owner], _Result]) -> Callable[[_Owner], _Result]:
    """Like `cached_property`, for a function outside the class. `copy` copies the result too."""
    key = f"{compute.__module__}.{compute.__qualname__}"

    @wraps(compute)
    def cached(owner: _Owner) -> _Result:
        kept: dict[str, _Result] = vars(owner)
        return kept[key] if key in kept else kept.setdefault(key, compute(owner))

    return cached
