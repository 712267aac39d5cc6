"""The arguments of a request, checked as they are read."""

from typing import Any, TypeVar

DapJson = dict[str, Any]

_Value = TypeVar("_Value")
_NOUNS = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class BadRequest(Exception):
    """A request cannot be met. The text is a sentence for the user."""


def optional(arguments: DapJson, name: str, kind: type[_Value]) -> _Value | None:
    value = arguments.get(name)
    return None if value is None else _checked(value, kind, f"`{name}`")


def required(arguments: DapJson, name: str, kind: type[_Value]) -> _Value:
    return _checked(arguments.get(name), kind, f"`{name}`")


def each(arguments: DapJson, name: str, kind: type[_Value]) -> list[_Value]:
    values = optional(arguments, name, list) or []
    return [_checked(value, kind, f"each of `{name}`") for value in values]


def _checked(value: Any, kind: type[_Value], what: str) -> _Value:
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise BadRequest(f"{what} must be {_NOUNS[kind]}")
    checked: _Value = value
    return checked
