"""One step of the model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from mir_analysis.ide.debugging.model_steps.register_file import RegisterFile
from mir_analysis.text import BOM

#: Gives the state as seen from a line.
FilesAt = Callable[[int], tuple[RegisterFile, ...]]


@dataclass(frozen=True)
class ModelStep:
    """`name` is what a function breakpoint matches, and `line` counts from 0 in `text`.

    `spills` counts the saves that the decisions so far lead to, so it ends at the allocation's own
    figure. If the allocation fails, it counts the values that have left the registers.
    """

    name: str
    title: str
    reason: str
    line: int
    _text: Callable[[], str] = field(repr=False, compare=False)
    register: str | None = None
    spills: int = 0
    _files_at: FilesAt | None = field(default=None, repr=False, compare=False)

    @property
    def text(self) -> str:
        """The whole file. A fold's is made when asked for, as thousands would not fit in memory."""
        return self._text()

    @property
    def has_register_file(self) -> bool:
        return self._files_at is not None

    def register_file(self) -> tuple[RegisterFile, ...]:
        """The state after this step. There is none before the allocator has begun."""
        return self._files_at(self.line) if self._files_at else ()


def title(*words: str) -> str:
    return f"{' '.join(words)} (mir-ls model)"


def text_of(lines: Iterable[str]) -> str:
    return "\n".join(lines).removeprefix(BOM)
