"""Empties the caches that documents share, so that a closed file's memory can go back.

Python returns memory to the system only by the megabyte, once nothing in that megabyte is left.
These caches are small, but they fill while a file loads and so have something in most of its
megabytes. Guarded by tests/lsp/test_memory.py.
"""

import sys
from functools import lru_cache

from mir_analysis.syntax.line import forget_shapes

_CACHE = type(lru_cache(len))


def cool_down() -> None:
    """Open documents stay valid: a cache with a bound may lose any entry at any time."""
    forget_shapes()
    modules = [each for name, each in list(sys.modules.items()) if name.startswith("mir_analysis.")]
    for cached in [value for module in modules for value in list(vars(module).values())]:
        if isinstance(cached, _CACHE) and cached.cache_info().maxsize:
            cached.cache_clear()
