"""A test's RUN lines, and the calls of llc on them. This only reads them.

Guarded by tests/syntax/test_run_lines.py.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mir_analysis import limits
from mir_analysis.text import Span

_MARKER = re.compile(r"(?<![\w-])RUN:")
# Not shlex, which gives no columns and refuses a half-typed quote.
_WORD = re.compile(r"""[|;]+|&&|(?:[^\s|;&'"]|&(?!&)|'[^']*+'?|"[^"]*+"?)++""")
_LLC = re.compile(r"(?:.*[/\\])?%?llc(?:-[\d.]+|_dwarf)?(?:\.exe)?")
_BEFORE_COMMAND = re.compile(r"not|env|--crash|[({]|%\{|%if|%else|\w+=.*")


class RunArgument(NamedTuple):
    """A word without its quotes. The span's row is the line of the file."""

    text: str
    span: Span


class Script(NamedTuple):
    """One RUN line with its continuations. `words` keep their quotes, and include operators."""

    lines: list[int]
    words: list[str]
    spans: list[Span]


@dataclass(frozen=True, slots=True)
class RunLine:
    """One call of llc. `span` is the word `llc`; `expects_failure` means `not llc`."""

    span: Span
    arguments: tuple[RunArgument, ...]
    expects_failure: bool

    @property
    def line(self) -> int:
        return self.span.row

    def values(self, option: str) -> list[RunArgument]:
        """Each value of an option, whether written `-option=x`, `--option=x` or `-option x`."""
        found = []
        for index, argument in enumerate(self.arguments):
            name, equals, value = argument.text.partition("=")
            if name not in (f"-{option}", f"--{option}"):
                continue
            if equals:
                found.append(RunArgument(value, argument.span))
            else:
                found.extend(self.arguments[index + 1 : index + 2])
        return found

    def value(self, option: str) -> str | None:
        """An option's last value, which is the one that counts."""
        values = self.values(option)
        return values[-1].text if values else None

    def switch(self, option: str) -> bool:
        """Whether a boolean option is on."""
        is_on = False
        for argument in self.arguments:
            name, _, value = argument.text.partition("=")
            if name in (f"-{option}", f"--{option}"):
                is_on = value.lower() not in ("0", "false")
        return is_on

    @property
    def triple(self) -> str | None:
        return self.value("mtriple")

    @property
    def arch(self) -> str | None:
        return self.value("march")

    @property
    def cpu(self) -> str | None:
        return self.value("mcpu")

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(
            name for value in self.values("mattr") for name in value.text.split(",") if name
        )

    @property
    def abi(self) -> str | None:
        return self.value("target-abi")


def run_lines(lines: Iterable[tuple[int, str]]) -> list[RunLine]:
    """The calls of llc, in order, given the numbers and texts of the lines that hold `RUN:`."""
    return [call for command in _commands(lines) if (call := _llc_call(command))]


def scripts(lines: Iterable[tuple[int, str]]) -> list[Script]:
    """The RUN lines among these numbered lines, each with those that continue it."""
    found: list[Script] = []
    is_continued = False
    for number, line in lines:
        if len(line) > limits.LINE_CHARACTERS or "RUN:" not in line:
            continue
        if not (marker := _MARKER.search(line)):
            continue
        if not is_continued:
            found.append(Script([], [], []))
        text = line.rstrip()
        is_continued = text.endswith("\\")
        found[-1].lines.append(number)
        for word in _WORD.finditer(text.removesuffix("\\"), marker.end()):
            found[-1].words.append(word[0])
            found[-1].spans.append(Span(None, number, *word.span()))
    return found


def is_llc(program: str) -> bool:
    return bool(_LLC.fullmatch(program))


def _commands(lines: Iterable[tuple[int, str]]) -> Iterator[list[RunArgument]]:
    for script in scripts(lines):
        command: list[RunArgument] = []
        for word, span in zip(script.words, script.spans, strict=True):
            if word[0] in "|;" or word == "&&":
                yield command
                command = []
            else:
                command.append(RunArgument(word.replace('"', "").replace("'", ""), span))
        yield command


def _llc_call(command: list[RunArgument]) -> RunLine | None:
    previous = ""
    for index, word in enumerate(command):
        if is_llc(word.text):
            expects_failure = any(before.text == "not" for before in command[:index])
            return RunLine(word.span, tuple(command[index + 1 :]), expects_failure)
        if not _BEFORE_COMMAND.fullmatch(word.text) and previous != "%if":
            return None
        previous = word.text
    return None
