"""`mir-ls waits`"""

import json

from mir_ls.cli import main
from support import wrap

RACY = """
    bb.0:
      DS_WRITE_B32_gfx9 $vgpr0, $vgpr0, 0, 0, implicit $exec
      S_BARRIER
      $vgpr1 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec
      $vgpr2 = V_NOT_B32_e32 $vgpr1, implicit $exec
"""


def waits(tmp_path, capsys, text, *flags):
    path = tmp_path / "f.mir"
    path.write_text(text, encoding="utf-8")
    return main(["waits", str(path), *flags]), *capsys.readouterr()


def test_code_with_no_wait_at_all_is_taken_as_finished(tmp_path, capsys):
    status, out, _ = waits(tmp_path, capsys, wrap(RACY, header=""), "--format", "json")
    (function,) = json.loads(out)["functions"]
    lines = [[e["line"] for e in function[key]] for key in ("barriers", "missing", "hazards")]
    assert (status, function["name"], lines) == (1, "f", [[7], [9], []])


def test_a_disabled_code_is_left_out(tmp_path, capsys):
    status, out, _ = waits(tmp_path, capsys, wrap(RACY, header=""), "--disable", "missing-wait")
    assert status == 1
    assert "[unfinished-lds-write]" in out
    assert "[missing-wait]" not in out


def test_without_a_cpu_it_says_that_nothing_was_checked(tmp_path, capsys):
    status, out, err = waits(tmp_path, capsys, wrap(RACY, header="", flags="-mtriple=amdgcn"))
    assert (status, out) == (2, "")
    assert "waits are not checked" in err
    assert "nothing was checked" in err


def test_one_checked_function_makes_it_a_pass(run, tmp_path):
    (tmp_path / "a.mir").write_text(wrap("bb.0:\n  S_ENDPGM 0", header=""))
    (tmp_path / "b.mir").write_text(wrap(RACY, header="", flags="-mtriple=amdgcn"))
    status, _, err = run("waits", ".")
    assert (status, "b.mir: f: waits are not checked" in err) == (0, True)
    assert "nothing was checked" not in err
