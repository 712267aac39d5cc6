"""The ways in which a run ends before its function does."""

from enum import StrEnum


class RunStatus(StrEnum):
    DONE = "done"
    FAULT = "fault"
    UNSUPPORTED = "unsupported"
    LIMIT = "limit"


class RunStopped(Exception):
    """Raised while an instruction is decoded or run. The message need not name the instruction."""

    status: RunStatus


class RunFault(RunStopped):
    """The code did something invalid, such as a store outside its buffers."""

    status = RunStatus.FAULT


class NotModelled(RunStopped):
    """The code may be right, but what it does here is not known."""

    status = RunStatus.UNSUPPORTED


class UnfitLaunch(NotModelled):
    """The launch is not one for this function."""


class LimitReached(RunStopped):
    status = RunStatus.LIMIT
