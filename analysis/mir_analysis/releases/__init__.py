"""What differs between LLVM's releases, as data. No other code compares with a release's number.

A release is its major version. Each file here lists one kind of thing with the releases that have
it, and what is not listed is the same in all of them. docs/extending.md says how to add a release.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

#: The oldest release whose MIR is read.
OLDEST = 16
#: The release that the rules are checked against, and that a file is for unless something says not.
DEFAULT = 22
#: LLVM's main branch. It changes daily, so no shipped table is exact for it.
MAIN = 24

EXPECTED_RELEASE = f"'main' or a release from {OLDEST} on"


@dataclass(frozen=True, slots=True)
class Releases:
    """The releases from `first` to `last`. None means that the range is open at that end."""

    first: int | None = None
    last: int | None = None

    def __contains__(self, release: int) -> bool:
        return (self.first or release) <= release <= (self.last or release)

    def __str__(self) -> str:
        if self.first is None:
            return "every LLVM" if self.last is None else f"LLVM {self.last} and earlier"
        if self.last is None:
            return f"LLVM {self.first} and later"
        if self.first == self.last:
            return f"LLVM {self.first}"
        return f"LLVM {self.first} to {self.last}"


class ReleaseChoice(NamedTuple):
    """The release that a file is for. `reason` tells people why."""

    number: int = DEFAULT
    reason: str = "the default"


NO_CHOICE = ReleaseChoice()
ALL = Releases()


def since(first: int) -> Releases:
    return Releases(first=first)


def until(last: int) -> Releases:
    return Releases(last=last)


def named_release(text: str) -> int | None:
    """The release in `24`, `19.1.7`, `24.0.0git` or `main`. None for one that is not read."""
    if text.strip() == "main":
        return MAIN
    match = re.fullmatch(r"([0-9]{2})(\.[0-9]\S*)?", text.strip())
    return int(match[1]) if match and int(match[1]) >= OLDEST else None
