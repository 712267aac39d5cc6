"""Counts and lists in messages."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(words: Iterable[str], joint: str = "or") -> str:
    """As in "a, b or c". There is at least one."""
    *others, last = words
    return f"{', '.join(others)} {joint} {last}" if others else last
