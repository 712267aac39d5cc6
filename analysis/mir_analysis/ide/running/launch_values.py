"""Parses a launch file's JSON and checks single values, with messages that name the mistake.

`where` is a value's path in the launch, such as `args[0].f32`.
Guarded by tests/execution/test_launch_file.py.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from mir_analysis.text import BOM
from mir_analysis.words import listed

_QUOTED_FLOAT = re.compile(r"-?inf|nan|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
#: Far more than the arguments and registers need. Parsing millions would take gigabytes.
_MOST_CONTAINERS = 100_000
#: What people bring along from other languages and from pasting, by how it starts.
_NOT_JSON: dict[str | tuple[str, ...], str] = {
    ("//", "/*", "#"): "remove the comment",
    "```": "remove Markdown's code fence",
    ("'", "\N{LEFT DOUBLE QUOTATION MARK}"): 'use straight double quotes (")',
    ("x", "X"): 'put a hexadecimal number in quotes, as in "0xff"',
    "\N{NO-BREAK SPACE}": "replace the no-break space by a plain one",
}


class BadLaunch(Exception):
    """The message says where in the launch the mistake is, but does not name the file."""


def parsed_json(text: str) -> object:
    if text.count("[") + text.count("{") > _MOST_CONTAINERS:
        raise BadLaunch(f"a launch has at most {_MOST_CONTAINERS:,} lists and objects")
    try:
        return json.loads(text.removeprefix(BOM), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise BadLaunch(_why_no_json(error)) from None
    except (RecursionError, ValueError):
        raise BadLaunch("its JSON is nested too deeply, or has too long a number") from None


def _why_no_json(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return "it is empty; a launch that gives nothing is {}"
    # At a trailing comma, Python stops after it, or from 3.13 on before it.
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if closer := re.match(r",\s*+([\]}])", f",{rest}" if before.endswith(",") else rest):
        line = before.count("\n") + 1
        return f"line {line} is not JSON: remove the comma before `{closer[1]}`"
    why = next((text for start, text in _NOT_JSON.items() if rest.startswith(start)), error.msg)
    return f"line {error.lineno} is not JSON: {why} (column {error.colno})"


def _without_repeats(entries: list[tuple[str, object]]) -> dict[str, object]:
    for key, count in Counter(key for key, _ in entries).items():
        if count > 1:
            raise BadLaunch(f"the key {_shown(key)} is given more than once")
    return dict(entries)


def checked_integer(where: str, given: object, lowest: int, highest: int) -> int:
    """`4.0` and `1e6` are integers too."""
    if type(given) is float and given.is_integer() and abs(given) < 1 << 53:
        given = int(given)
    if type(given) is int and lowest <= given <= highest:
        return given
    return checked_bits(where, given, lowest, highest, f"an integer from {lowest:,} to {highest:,}")


def checked_bits(where: str, given: object, lowest: int, highest: int, wanted: str) -> int:
    """A number with no type. `1.0` is refused, since it might mean 1 or a float's bits."""
    number = given
    if isinstance(given, str) and re.fullmatch(r"-?0x[0-9a-fA-F]{1,256}", given):
        number = int(given, 16)
    elif isinstance(given, str) and re.fullmatch(r"-?(0|[1-9][0-9]{0,308})", given):
        number = int(given)
    if type(number) is not int or not lowest <= number <= highest:
        raise mismatch(where, wanted, given)
    return number


def checked_float(where: str, given: object) -> float:
    is_integer = type(given) is int and given.bit_length() < 1024
    is_quoted = isinstance(given, str) and _QUOTED_FLOAT.fullmatch(given)
    if is_integer or is_quoted or type(given) is float:
        return float(str(given))
    raise mismatch(where, 'a number, "inf", "-inf" or "nan"', given)


def only_entry(where: str, given: object, keys: Iterable[str]) -> tuple[str, Any]:
    if not isinstance(given, dict) or len(given) != 1:
        raise mismatch(where, f"an object with one key: {listed(keys)}", given)
    check_keys(where, given, keys)
    return next(iter(given.items()))


def check_keys(where: str, given: dict[str, Any], keys: Iterable[str]) -> None:
    for key in given:
        if key not in keys:
            raise BadLaunch(f"{where} has no key {_shown(key)}; use {listed(keys)}")


def mismatch(where: str, wanted: str, given: object) -> BadLaunch:
    return BadLaunch(f"{where}: expected {wanted}, not {_shown(given)}")


def _shown(given: object) -> str:
    if isinstance(given, list | dict):
        return "this list" if isinstance(given, list) else "this object"
    text = json.dumps(given, ensure_ascii=False)
    return text if len(text) <= 40 else f"{text[:40]}…"
