"""Tables from another build of LLVM may lack what the shipped ones have."""

import json
import shutil
import sqlite3
from contextlib import closing

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.storage import SHIPPED_FOLDER
from support import wrap


def test_without_operand_names_amdgcns_own_rules_are_off(tmp_path):
    for name in "amdgcn.sqlite", "intrinsics.sqlite":
        shutil.copyfile(SHIPPED_FOLDER / name, tmp_path / name)
    with closing(sqlite3.connect(tmp_path / "amdgcn.sqlite")) as table, table:
        operands = "SELECT number, data FROM value WHERE data LIKE '{%\"tied_to\"%'"
        for number, data in table.execute(operands).fetchall():
            nameless = json.dumps(json.loads(data) | {"name": None})
            table.execute("UPDATE value SET data = ? WHERE number = ?", (nameless, number))
    text = wrap("""
        bb.0:
          $vgpr0 = V_MOVRELS_B32_e32 undef $vgpr1, implicit $m0, implicit $exec
          S_NOPE 0
    """)

    def codes(**options):
        return [entry.code for entry in diagnostics(Document(text, Options(**options)))]

    assert codes() == ["opcode-restriction", "unknown-opcode"]
    assert codes(tables=tmp_path) == ["unknown-opcode"]
