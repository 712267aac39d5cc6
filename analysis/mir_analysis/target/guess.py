"""The backend to which the names in some MIR belong.

Each table is asked for the names alone: loading every backend would take 85 ms.

Guarded by tests/test_target_choice.py.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from mir_analysis.target.folders import table_paths
from mir_analysis.target.records import LAST_SHARED_OPCODE
from mir_analysis.target.storage import BadTable, TableFile

_REGISTER = re.compile(r"\$(?!noreg\b)(\w+)", re.ASCII)
_CLASS = re.compile(r"%[\w.]++:([a-z]\w*+)", re.ASCII)
_OPCODE = re.compile(r"(?:^|=) *+(?:[a-z-]++ ++)*+([a-z0-9]*+[A-Z]\w*+)(?![\w.:-])", re.ASCII)


def guess_architecture(lines: Sequence[str], cpu: str | None, folder: Path | None) -> str | None:
    """None unless one backend fits the names, and the CPU, better than all others."""
    text = "\n".join(lines)
    opcodes = opcodes_in(lines)
    registers, classes = set(_REGISTER.findall(text)), set(_CLASS.findall(text))
    if not (opcodes or registers or classes or cpu):
        return None
    scores = {}
    for table in _tables(folder):
        # A table that cannot be read is reported when a file asks for it by name.
        with suppress(BadTable):
            scores[table] = _fit(table, opcodes, registers, classes)
            scores[table] += bool(cpu) and cpu in table.meta("cpus")
    best = max(scores.values(), default=0)
    winners = [table for table, score in scores.items() if score == best]
    if best <= 0 or len(winners) > 1:
        return None
    return _plainest_architecture(winners[0])


def opcodes_in(lines: Sequence[str]) -> set[str]:
    return {match[1] for line in lines if (match := _OPCODE.search(line))}


@cache
def _tables(folder: Path | None) -> list[TableFile]:
    tables = []
    for path in table_paths(folder).values():
        with suppress(BadTable):
            tables.append(TableFile(path))
    return tables


def _fit(table: TableFile, opcodes: set[str], registers: set[str], classes: set[str]) -> int:
    """How many more of the names are the backend's own than are unknown to it."""
    numbers = _numbers(table, "opcode", opcodes | {LAST_SHARED_OPCODE})
    last_shared = numbers.get(LAST_SHARED_OPCODE, -1)
    score = sum(numbers[name] > last_shared if name in numbers else -1 for name in opcodes)
    known = len(_numbers(table, "register", registers))
    known += len(_numbers(table, "register_class", classes) | _numbers(table, "bank", classes))
    return score + 2 * known - len(registers) - len(classes)


def _numbers(table: TableFile, kind: str, names: set[str]) -> dict[str, int]:
    sql = f"SELECT name, number FROM {kind} WHERE name IN (SELECT value FROM json_each(?))"
    return dict(table.query(sql, json.dumps(list(names)))) if names else {}


def _plainest_architecture(table: TableFile) -> str:
    """A 64-bit one has all the registers of the others."""
    arches: list[str] = [arch for (arch,) in table.query("SELECT DISTINCT arch FROM spelling")]
    return min(arches, key=lambda arch: ("64" not in arch, len(arch), arch.endswith("eb"), arch))
