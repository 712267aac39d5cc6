"""What the adapter asks of a launch, whether that debugs passes or values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from mir_ls.dap.breakpoints import Breakpoints
from mir_ls.dap.protocol import Connection, Handler


@dataclass
class DebugClient:
    """The editor: the way to it, its breakpoints, and the numbers at which its positions start."""

    connection: Connection
    points: Breakpoints
    first_line: int = 1
    first_column: int = 1


class DebugMode(Protocol):
    """The methods that make breakpoints raise `BadBreakpoint`. Their lines count from 0."""

    handlers: Mapping[str, Handler]

    def start(self, *, stop_on_entry: bool) -> None: ...

    def run_through(self) -> None: ...

    def line_breakpoint(self, path: str, line: int, condition: str) -> tuple[object, int]:
        """The breakpoint, and the line that it has moved to."""

    def named_breakpoint(self, name: str, condition: str) -> object: ...

    def filter_breakpoint(self, name: str) -> object: ...

    def data_breakpoint(self, data_id: str, condition: str) -> object: ...
