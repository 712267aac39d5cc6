"""What a test tells lit: its RUN lines, and when it is skipped or expected to fail.

This follows `_parseKeywords` in lit 22. A line's first keyword counts, even inside a word.

Guarded by tests/lsp/test_run_lens.py.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mir_analysis.limits import LINE_CHARACTERS
from mir_analysis.syntax.run_lines import Script, scripts
from mir_ls.llvm.process import Failure

_KEYWORDS = ("RUN:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "DEFINE:", "REDEFINE:", "END.")
_DIRECTIVE = re.compile(f"({'|'.join(map(re.escape, _KEYWORDS))})(.*)")
_DEFINITION = re.compile(r"(%\{[A-Za-z_][\w:-]*\})\s*=\s*(.*)")
# These are other spellings of the path that `%t` stands for.
_TEMPORARY_PATH = re.compile(r"%/t|%\{/?t:real\}")


class Directive(NamedTuple):
    """One of lit's directives. `text` includes the lines that continue it."""

    lines: list[int]
    keyword: str
    text: str

    def __str__(self) -> str:
        return f"`{self.keyword} {self.text}`"

    @property
    def terms(self) -> list[str]:
        return [term.strip() for term in self.text.split(",")]


class Directives(NamedTuple):
    """A file's lit directives. In `scripts`, the substitutions that it defines are applied."""

    scripts: list[Script]
    #: REQUIRES and UNSUPPORTED
    conditions: list[Directive]
    xfails: list[Directive]


def read_directives(lines: Sequence[str]) -> Directives:
    """Reads a file's lit directives. Raises `Failure` if lit would refuse them."""
    found = Directives([], [], [])
    defined: dict[str, str] = {}
    for directive in _directives(lines):
        if directive.keyword == "RUN:":
            found.scripts.append(_script(directive, defined))
        elif directive.keyword in ("DEFINE:", "REDEFINE:"):
            _define(directive, defined)
        else:
            (found.xfails if directive.keyword == "XFAIL:" else found.conditions).append(directive)
    return found


def _directives(lines: Sequence[str]) -> Iterator[Directive]:
    whole = "\n".join(lines)
    # Nearly every file has only RUN lines, and a search for one word is much the quicker.
    present = [keyword for keyword in _KEYWORDS if keyword in whole]
    numbers = {number for word in present for number, line in enumerate(lines) if word in line}
    unfinished: dict[str, Directive] = {}
    for number in sorted(numbers):
        keyword, text = _DIRECTIVE.findall(lines[number])[0]
        if keyword == "END.":
            if text.strip():
                continue
            break
        before = unfinished.pop(keyword, Directive([], keyword, ""))
        start = before.text.removesuffix("\\").rstrip()
        text = f"{start} {text.strip()}".strip()
        directive = Directive([*before.lines, number], keyword, text)
        if text.endswith("\\"):
            unfinished[keyword] = directive
        else:
            yield directive
    for directive in unfinished.values():
        raise _refusal(directive.lines[-1], "ends in `\\`, and no line continues it")


def _define(directive: Directive, defined: dict[str, str]) -> None:
    definition = _DEFINITION.fullmatch(directive.text)
    if definition is None:
        raise _refusal(directive.lines[0], "is not of the form `%{name} = value`")
    if directive.keyword == "DEFINE:" and definition[1] in defined:
        raise _refusal(directive.lines[0], f"defines `{definition[1]}` again")
    if directive.keyword == "REDEFINE:" and definition[1] not in defined:
        # The suite's configuration may define it, and only lit can tell.
        return
    defined[definition[1]] = definition[2]


def _script(directive: Directive, defined: dict[str, str]) -> Script:
    text = directive.text
    # The latest definition comes first, so that it can use the earlier ones.
    for name, value in reversed(defined.items()):
        if len(text) + text.count(name) * len(value) <= LINE_CHARACTERS:
            text = text.replace(name, value)
    text = _TEMPORARY_PATH.sub("%t", text)
    # A line that is too long to read has no words.
    read = scripts([(directive.lines[0], f"RUN: {text}")]) or [Script([], [], [])]
    return read[0]._replace(lines=directive.lines)


def _refusal(line: int, why: str) -> Failure:
    return Failure(f"lit refuses this test, because line {line + 1} {why}")
