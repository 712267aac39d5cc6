"""One table file: its stamp, and reading its rows. docs/tables.md describes the format.

A `TableFile` may be used from any thread and after a fork. It raises only `BadTable`.
"""

import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"MIRT")
SUFFIX = ".sqlite"
INTRINSICS_FILE = f"intrinsics{SUFFIX}"
SHIPPED_FOLDER = Path(__file__).parent / "data"


class UnknownTarget(Exception):
    """There are no usable tables for a target. The message is meant for the user."""


class BadTable(UnknownTarget):
    """A file is not a table that this version can read."""


class Row(NamedTuple):
    """A named thing. `shared` is one object for all rows that have it: do not change it."""

    name: str
    number: int
    shared: Any
    own: Any


def decode(data: str | bytes) -> Any:
    return json.loads(zlib.decompress(data) if isinstance(data, bytes) else data)


class TableFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._values: dict[int, Any] = {}
        self._connect()
        if self.query("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise BadTable(f"{path} is not a target table")
        ((version,),) = self.query("PRAGMA user_version")
        if version != FORMAT_VERSION:
            raise BadTable(
                f"{path} has table format {version}, but this mir-ls reads format "
                f"{FORMAT_VERSION}; generate it again"
            )

    def query(self, sql: str, *arguments: str | int) -> list[Any]:
        if self._process != os.getpid():
            self._connect()
        try:
            with self._lock:
                return self._connection.execute(sql, arguments).fetchall()
        except UnicodeEncodeError:
            return []  # A name with a lone surrogate names nothing.
        except sqlite3.Error as error:
            raise self._unreadable(error) from error

    def value(self, number: int) -> Any:
        """The shared value that other rows refer to by this number."""
        if number not in self._values:
            try:
                ((data,),) = self.query("SELECT data FROM value WHERE number = ?", number)
                self._values[number] = decode(data)
            except (ValueError, zlib.error) as error:
                raise self._unreadable(error) from error
        return self._values[number]

    def meta(self, key: str) -> Any:
        rows = self.query("SELECT value FROM meta WHERE key = ?", key)
        if not rows:
            raise self._unreadable(f"it has no '{key}'")
        return self.value(rows[0][0])

    def row(self, kind: str, key: str | int) -> Row | None:
        """The row of this kind with this name or number."""
        column = "name" if isinstance(key, str) else "number"
        sql = f"SELECT name, number, shared, own FROM {kind} WHERE {column} = ? ORDER BY number"
        return next((self._decoded(*row) for row in self.query(sql, key)), None)

    def rows(self, kind: str, numbers: Sequence[int]) -> list[Row]:
        """In the order of `numbers`. One query, where `row` would make a thousand."""
        sql = f"SELECT name, number, shared, own FROM {kind} WHERE number BETWEEN ? AND ?"
        found = self.query(sql, min(numbers, default=0), max(numbers, default=0))
        by_number = {row[1]: row for row in found}
        return [self._decoded(*by_number[number]) for number in numbers]

    def _decoded(self, name: str, number: int, shared: int, own: str | bytes | None) -> Row:
        return Row(name, number, self.value(shared), own and decode(own))

    def names(self, kind: str) -> tuple[str, ...]:
        return tuple(name for (name,) in self.query(f"SELECT DISTINCT name FROM {kind} ORDER BY 1"))

    def _connect(self) -> None:
        # A forked child needs its own lock too: a thread of its parent may have held the old one.
        self._lock = threading.Lock()
        address = f"{without_host(self.path.absolute().as_uri())}?mode=ro&immutable=1"
        try:
            self._connection = sqlite3.connect(address, uri=True, check_same_thread=False)
        except sqlite3.Error as error:
            raise self._unreadable(error) from error
        self._process = os.getpid()

    def _unreadable(self, reason: object) -> BadTable:
        return BadTable(f"{self.path} is not a readable target table: {reason}")


def without_host(uri: str) -> str:
    """SQLite refuses a URI with a host, so the server of a UNC path becomes part of the path."""
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
