"""Where llc's output says what a function uses of the machine. A backend fills this in."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple


class UsageFormat(NamedTuple):
    #: The title of each figure, by the key that it has in the report of an allocation.
    titles: Mapping[str, str]
    #: Reads the figures from one function's assembly, or gives None if it has none.
    read_assembly: Callable[[str], dict[str, int] | None]
    #: For each pass that lowers spill pseudos, a pattern that matches their opcodes.
    #: The group that matches is named "spills" or "reloads".
    spill_opcodes: Mapping[str, re.Pattern[str]]
    #: Puts complete figures, with "spills" and "reloads", in the words of a lens.
    summary: Callable[[Mapping[str, int]], str]

    def read(self, module: str, function: str) -> dict[str, int] | None:
        """The figures of one function in a module's assembly."""
        parts = re.split(r"-- Begin function (.*)\n", module.replace("\r\n", "\n"))
        return self.read_assembly(
            dict(zip(parts[1::2], parts[2::2], strict=True)).get(function, "")
        )

    def is_complete(self, figures: Mapping[str, int]) -> bool:
        """llc gives no number for what depends on an unknown callee, nor a callee's occupancy."""
        return self.titles.keys() - {"spills", "reloads", "occupancy"} <= figures.keys()
