"""Builds a table file in memory, storing each distinct value once, and compares finished ones."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from mir_analysis.target.storage import APPLICATION_ID, FORMAT_VERSION, TableFile

# Shorter values gain too little from compression to pay for undoing it.
_LONGEST_PLAIN_VALUE = 400

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE value (number INTEGER PRIMARY KEY, data);
CREATE TABLE meta (key TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
CREATE TABLE spelling (name TEXT PRIMARY KEY, arch TEXT, subarch INTEGER) WITHOUT ROWID;
CREATE TABLE sample (
    arch TEXT, cpu TEXT, subarch INTEGER, platform TEXT, abi TEXT, flags TEXT,
    features TEXT, facts INTEGER,
    PRIMARY KEY (arch, cpu, subarch, platform, abi, flags)
) WITHOUT ROWID;
"""


class TableWriter:
    def __init__(self, llvm_version: str) -> None:
        self._database = sqlite3.connect(":memory:", isolation_level=None)
        self._database.executescript(_SCHEMA)
        self._numbers: dict[str, int] = {}
        self.set_meta("llvm_version", llvm_version)

    def share(self, value: Any) -> int:
        """The number by which rows refer to this value."""
        return self._numbers.setdefault(_to_json(value), len(self._numbers))

    def set_meta(self, key: str, value: Any) -> None:
        self.insert("meta", [(key, self.share(value))])

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self._database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)

    def add_records(
        self, kind: str, records: Iterable[tuple[str, Any, Any]], first_number: int = 0
    ) -> None:
        """Adds a kind of named thing. Each has a name, a shared value, and its own or None."""
        self._database.execute(
            f"CREATE TABLE {kind} (name TEXT, number INTEGER, shared INTEGER, own TEXT, "
            "PRIMARY KEY (name, number)) WITHOUT ROWID"
        )
        # An index holds every name again, and nothing refers to these two kinds by number.
        if kind not in ("opcode", "intrinsic"):
            self._database.execute(f"CREATE UNIQUE INDEX {kind}_by_number ON {kind} (number)")
        for number, (name, shared, own) in enumerate(records, first_number):
            self.insert(kind, [(name, number, self.share(shared), own and _to_json(own))])

    def save(self, path: Path) -> Path:
        self.insert("value", ((number, _pack(text)) for text, number in self._numbers.items()))
        with closing(self._database):
            self._database.execute("VACUUM INTO ?", (str(path),))
        return path


def _to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


def _pack(text: str) -> str | bytes:
    return text if len(text) <= _LONGEST_PLAIN_VALUE else zlib.compress(text.encode(), 9)


def differences(old: Path, new: Path) -> list[str]:
    """The SQL tables whose content differs. Bytes differ with SQLite's and zlib's versions."""
    before, after = _content(TableFile(old)), _content(TableFile(new))
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def _content(table: TableFile) -> dict[str, list[Any]]:
    names = table.query("SELECT name FROM sqlite_master WHERE type = 'table'")
    content = {name: table.query(f'SELECT * FROM "{name}"') for (name,) in names}
    content["value"] = [table.value(number) for number, _ in content.get("value", [])]
    return content
