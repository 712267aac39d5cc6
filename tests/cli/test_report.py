from pathlib import Path

import pytest

from support import wrap

TEXT = wrap("bb.0:\n  %0:vgpr_32 = IMPLICIT_DEF\n  S_ENDPGM 0, implicit %0")


def test_it_writes_the_page_for_the_chosen_target(run):
    assert run("report", "-", "-o", "out.html", "--mcpu", "gfx1100", stdin=TEXT) == (0, "", "")
    assert "f on gfx1100" in Path("out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("source", "output", "words"),
    [
        ("k.mir", "./k.mir", "would overwrite"),
        ("k.mir", "link.html", "would overwrite"),
        ("k.mir", "missing/out.html", "cannot write"),
        (".", "out.html", "folder"),
        ("missing.mir", "out.html", "No such file"),
    ],
)
def test_a_wrong_call_changes_nothing(run, source, output, words):
    Path("k.mir").write_text(TEXT, encoding="utf-8")
    Path("link.html").symlink_to("k.mir")
    status, _, errors = run("report", source, "-o", output)
    assert status == 2
    assert words in errors
    assert Path("k.mir").read_text(encoding="utf-8") == TEXT
    assert not Path("out.html").exists()
