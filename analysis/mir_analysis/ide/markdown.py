"""Builds Markdown in which text from the user's file stays text."""

import re
from collections.abc import Callable, Iterable, Sequence

from mir_analysis.text import Span

#: Given a place in the function and Markdown, gives that as a link if the front end has links.
Linker = Callable[[Span, str], str]

_MARKUP = re.compile(
    r"""^(?P<fence>```++)text\n(?P<block>(?s:.*?))\n(?P=fence)$
      | (?P<ticks>`++)(?P<span>.+?)(?<!`)(?P=ticks)(?!`)
      | \[(?P<link>(?:(?P<inner>`++).+?(?<!`)(?P=inner)(?!`)|[^][`\n])++)\]\([^()\s]*+\)
      | \*\*
    """,
    re.MULTILINE | re.VERBOSE,
)


def code(text: str) -> str:
    """A code span, fenced with more backticks than any run inside it."""
    fence = "`" * (_longest_run(text) + 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def table(rows: Iterable[Sequence[str]]) -> str:
    """Aligned columns in a code block, which every editor shows alike."""
    cells = list(rows)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    text = "\n".join(lines)
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{fence}text\n{text}\n{fence}"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def plain(text: str) -> str:
    """What this module built, for a place that shows no Markdown."""
    return "\n".join(filter(None, _MARKUP.sub(_unmarked, text).split("\n")))


def _unmarked(found: re.Match[str]) -> str:
    if span := found["span"]:
        return span[1:-1] if "`" in span else span
    return found["block"] or plain(found["link"] or "")


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
