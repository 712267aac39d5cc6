"""Which of a RUN line's flags llc gets, in a run that the user asked for.

Every word that is kept is one option with its value joined to it, so none can be read as an input
or a response file. No value holds a folder, so a file that an option unknown to us writes stays
in llc's own working folder.

Guarded by tests/llvm/test_arguments.py.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from mir_analysis.syntax.run_lines import RunLine

#: The options that `target_flags` gives anew, so that a RUN line's own are left out.
TARGET_OPTIONS = ("mtriple", "march", "mcpu", "mattr", "target-abi")

_REDIRECTION = re.compile(r"(?:\d|&)?(?:>>?|<)(?P<target>.*)")
_OPTION = re.compile(r"--?(?P<name>[A-Za-z][\w.+-]*)(?:=(?P<value>.*))?")
_FILE = re.compile(r"-|%.*|.*\.(?:mir|ll|bc)")
_OUTSIDE = re.compile(r"[/\\%]|^[A-Za-z]:|^\.\.$|(?:^|[,(])view-")
# Going by `llc --help-hidden`, these name a file, a library or a program, or open a viewer.
_UNSAFE_NAME = re.compile(
    r"^(?:I|load|exec-on|dot-cfg)|(?:^|-)(?:file|filename|path|dir|directory|plugin|output"
    r"|(?:read|write|import)-summary|summaries|dotcfg|channel|assembler|view)(?:-|$)"
)


def written_arguments(run_line: RunLine | None) -> list[str]:
    """All the words that the RUN line gives to llc, safe or not."""
    return [word.text for word in run_line.arguments] if run_line else []


def safe_arguments(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The flags that are kept, and those that are dropped.

    The input file, `-o` and redirections are in neither list: the caller gives its own.
    """
    kept: list[str] = []
    dropped: list[str] = []
    for word in joined(arguments):
        option = _OPTION.fullmatch(word)
        if option and option["name"] != "o":
            is_unsafe = _UNSAFE_NAME.search(option["name"]) or _OUTSIDE.search(
                option["value"] or ""
            )
            (dropped if is_unsafe else kept).append(word)
        elif not option and (word.startswith("@") or not _is_stream(word)):
            dropped.append(word)
    return kept, dropped


def joined(arguments: Sequence[str]) -> Iterator[str]:
    """Rewrites `-option value` as `-option=value`, and `> file` as `>file`."""
    words = list(reversed(arguments))
    while words:
        word = words.pop()
        option, redirection = _OPTION.fullmatch(word), _REDIRECTION.fullmatch(word)
        if words and redirection and not redirection["target"]:
            word += words.pop()
        elif words and option and option["value"] is None and _is_value(option["name"], words[-1]):
            word += "=" + words.pop()
        yield word


def _is_value(name: str, word: str) -> bool:
    if name == "o":
        return True
    return not (_is_stream(word) or word.startswith("@") or re.match(r"-\D", word))


def _is_stream(word: str) -> bool:
    return bool(_FILE.fullmatch(word) or _REDIRECTION.fullmatch(word))


def only(words: Iterable[str], options: Sequence[str]) -> list[str]:
    return [word for word in words if option_of(word) in options]


def without(words: Iterable[str], options: Sequence[str]) -> list[str]:
    return [word for word in words if option_of(word) not in options]


def option_of(word: str) -> str:
    return word.partition("=")[0].lstrip("-")
