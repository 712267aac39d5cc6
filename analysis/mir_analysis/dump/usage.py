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
