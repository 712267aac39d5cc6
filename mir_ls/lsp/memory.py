"""When Python's collector may visit everything.

With a large file open that takes a second, in which no key is answered. Left alone it would do so
many times during each load. Here it waits for a pause after memory has grown by
half or a file was closed, or else until memory has trebled. A close does not wait if memory has
grown by half since the last collection. After a large file's close, the memory also goes back to
the system.

Guarded by tests/lsp/test_memory.py.
"""

import gc
import platform
import sys
import time

from mir_analysis.snapshot.cool_down import cool_down

_NEVER = 1 << 30
_GROWTH_WHEN_QUIET = 1.5
_GROWTH_WHEN_BUSY = 3
# Counting the blocks takes a millisecond.
_SECONDS_BETWEEN_COUNTS = 1
# A shorter file's memory is not worth filling the shared caches again.
_LINES_OF_A_LARGE_FILE = 10_000


class Collector:
    def __init__(self) -> None:
        young, middle, _ = gc.get_threshold()
        gc.set_threshold(young, middle, _NEVER)
        self._counted_at = 0.0
        self._settle()
        self._blocks_when_collected = self._blocks
        self._has_closed = self._has_closed_large = False

    def begin_load(self) -> None:
        """A load makes a million objects that all stay, so not even the young ones are visited."""
        gc.disable()

    def end_load(self) -> None:
        if not gc.isenabled():
            self._settle()

    def after_close(self, lines: int) -> None:
        """Each load counts as memory in use, so opening and closing would never seem to grow."""
        self._has_closed = True
        self._has_closed_large |= lines >= _LINES_OF_A_LARGE_FILE
        if sys.getallocatedblocks() > self._blocks_when_collected * _GROWTH_WHEN_QUIET:
            self._collect()

    def when_quiet(self) -> None:
        if self._has_closed or sys.getallocatedblocks() > self._blocks * _GROWTH_WHEN_QUIET:
            self._collect()

    def when_busy(self) -> None:
        if time.monotonic() > self._counted_at + _SECONDS_BETWEEN_COUNTS:
            self._counted_at = time.monotonic()
            if sys.getallocatedblocks() > self._blocks * _GROWTH_WHEN_BUSY:
                self._collect()

    def _collect(self) -> None:
        if self._has_closed_large:
            cool_down()
        gc.unfreeze()
        gc.collect()
        if self._has_closed_large:
            _trim_heap()
        self._settle()
        self._blocks_when_collected = self._blocks
        self._has_closed = self._has_closed_large = False

    def _settle(self) -> None:
        gc.freeze()
        gc.enable()
        self._blocks = sys.getallocatedblocks()


def _trim_heap() -> None:
    """Unless it is asked, glibc keeps all free pages below the last one in use."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        ctypes.CDLL(None).malloc_trim(0)
