"""What each parser is fuzzed with, and what reads the input."""

import re
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from conformance import llc
from trials import run_inputs
from trials.features import exercise, exercise_pasted, exercise_source

_COMMENT = re.compile(r"^[ \t]*[#;].*\n", re.MULTILINE)
_BODY = re.compile(r"^body: +\|\n((?:[ \n].*\n?)*)", re.MULTILINE)
_FUNCTION = "---\nname: f\ntracksRegLiveness: true\nbody: |\n"
_PREFIXES = ("", "> ", "# | ", "2031-07-09T23:59:{:02}.5Z ", "[{:3}.25s] ", "{}: ", "\x1b[1m", "+")
_PASTED_LINES = 16


class Parser(NamedTuple):
    """`seeds` gives first inputs, mostly cut out of a `.mir` file. `read` must never raise."""

    seeds: Callable[[str], Iterator[str]]
    read: Callable[[str], None]


def _read_file(text: str) -> None:
    """Asking for every feature is slow, so one input in four gets that."""
    exercise(text, is_thorough=len(text) % 4 == 0)


def _bodies(text: str) -> Iterator[str]:
    flags = " ".join(llc.target_flags(text))
    return (f"{flags}\n{body}" for body in _BODY.findall(_COMMENT.sub("", text)))


def _read_body(text: str) -> None:
    flags, _, body = text.partition("\n")
    _read_file(f"# RUN: llc {flags}\n{_FUNCTION}{body}")


def _fields(text: str) -> Iterator[str]:
    short = _BODY.sub(lambda body: "".join(body[0].splitlines(True)[:8]), _COMMENT.sub("", text))
    yield f"# RUN: llc {' '.join(llc.target_flags(text))}\n{short}"


def _run_lines(text: str) -> Iterator[str]:
    yield "".join(re.findall(r".*RUN:.*\n", text))


def _dumps(text: str) -> Iterator[str]:
    for passes in ("machineinstr-printer", "liveintervals,machineinstr-printer"):
        printed = llc.run(text, f"-run-pass={passes}", "-filetype=null").stderr
        yield from re.split(r"(?m)^(?=# Machine code for)", printed)[1:3]


def _read_run_lines(text: str) -> None:
    _read_file(f"{text}\n{_FUNCTION}  bb.0:\n    %0:_(s1) = COPY %0\n")


def _pasted(text: str) -> Iterator[str]:
    """A body, a dump or a whole file, as a mail, a log or a terminal has it."""
    random = Random(text)
    pieces = [*_BODY.findall(_COMMENT.sub("", text))[:1], *_fields(text)]
    pieces += [f"# Machine code for function f: TracksLiveness\n{body}" for body in pieces[:-1]]
    for piece in random.sample(pieces, len(pieces)):
        prefix, lines = random.choice(_PREFIXES), piece.splitlines(True)[:_PASTED_LINES]
        quoted = "".join(prefix.format(number) + line for number, line in enumerate(lines))
        yield f"Have a look:\n{quoted}Thanks\n"


def _with_metadata(text: str) -> Iterator[str]:
    if "!DILocation(" in text:
        yield from _fields(text)
        yield _COMMENT.sub("", text)


PARSERS = {
    "mir": Parser(_bodies, _read_body),
    "yaml": Parser(_fields, _read_file),
    "run": Parser(_run_lines, _read_run_lines),
    "dump": Parser(_dumps, _read_file),
    "pasted": Parser(_pasted, exercise_pasted),
    "metadata": Parser(_with_metadata, exercise_source),
    "launch": Parser(lambda _: iter(run_inputs.LAUNCHES), run_inputs.exercise_launch),
    "condition": Parser(lambda _: iter(run_inputs.CONDITIONS), run_inputs.exercise_condition),
}
