"""A job object of Windows: a set of processes that the system kills when its handle is closed.

The standard library has no call for this. Import this module only on Windows.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes.wintypes import BOOL, DWORD, HANDLE, LARGE_INTEGER

assert sys.platform == "win32"

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0101

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, as 64-bit Windows lays it out."""

    _fields_ = (("time_limits", LARGE_INTEGER * 2), ("flags", DWORD), ("others", DWORD * 31))


@contextmanager
def job_object() -> Iterator[Callable[[int], None]]:
    """Yields a function that adds a process by its ID, and so all that the process starts later."""
    with _closing(_kernel32.CreateJobObjectW(None, None)) as job:
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        if not _kernel32.SetInformationJobObject(
            job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        ):
            raise ctypes.WinError(ctypes.get_last_error())

        def add(process_id: int) -> None:
            opened = _kernel32.OpenProcess(_SET_QUOTA_AND_TERMINATE, BOOL(False), process_id)
            with _closing(opened) as process:
                # This fails for a process that has already ended, which is no fault.
                _kernel32.AssignProcessToJobObject(job, process)

        yield add


@contextmanager
def _closing(handle: int | None) -> Iterator[HANDLE]:
    if handle is None:
        raise ctypes.WinError(ctypes.get_last_error())
    try:
        yield HANDLE(handle)
    finally:
        _kernel32.CloseHandle(HANDLE(handle))
