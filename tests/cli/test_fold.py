import json
import os
import subprocess
from pathlib import Path

import pytest

from support import wrap

PAIR = "  %k:sreg_64 = S_MOV_B64_IMM_PSEUDO 21474836489\n"
OLD = wrap(f"bb.0:\n{PAIR}  %h:vgpr_32 = COPY %k.sub1\n  S_ENDPGM 0, implicit %h")
HALF = OLD.replace("COPY %k.sub1", "V_MOV_B32_e32 5, implicit $exec")
NEW = HALF.replace(f"  {PAIR}", "")
ODD = "# é \x1b]0;title\x07 \x9b2J\n"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "a.mir"
    path.write_bytes(OLD.encode())
    return path


def dressed(text):
    return ("\ufeff" + text + ODD).replace("\n", "\r\n").encode()


def test_all_rules_or_the_chosen_ones(run, file):
    assert run("fold", "a.mir") == (0, NEW, "")
    assert run("fold", "--rule", "immediate", "-", stdin=OLD) == (0, HALF, "")
    assert run("fold", "--rule=dead-instruction", "--rule=immediate", "a.mir") == (0, NEW, "")
    assert file.read_text() == OLD


@pytest.mark.parametrize(
    ("option", "words"), [("--rule=nonesuch", "copy-source"), ("--in-place", "standard input")]
)
def test_a_wrong_call(run, option, words):
    status, output, errors = run("fold", option, "-", stdin=OLD)
    assert (status, output) == (2, "")
    assert words in errors


def test_json(run):
    assert json.loads(run("fold", "--format=json", "-", stdin=OLD)[1]) == {
        "file": "-",
        "text": NEW,
        "functions": [{"name": "f", "folds": 2, "skipped": None}],
    }


def test_diff(run, file):
    lines = run("fold", "--diff", "a.mir")[1].splitlines()
    assert [line for line in lines if line[0] in "+-"] == [
        "--- a.mir",
        "+++ a.mir",
        f"-  {PAIR.rstrip()}",
        "-    %h:vgpr_32 = COPY %k.sub1",
        "+    %h:vgpr_32 = V_MOV_B32_e32 5, implicit $exec",
    ]
    assert run("fold", "--diff", "-", stdin=NEW) == (0, "", "")


def test_a_function_with_errors_stays_and_the_others_are_folded(run):
    bad = OLD.replace("name: f", "name: g").replace("S_ENDPGM", "S_ENDPGN")
    status, output, errors = run("fold", "-", stdin=bad + OLD)
    assert (status, output) == (1, bad + NEW)
    assert "S_ENDPGN" in errors
    assert "g is left as it is: it has errors" in errors


def test_in_place_keeps_the_bom_line_ends_mode_and_links(run, file):
    file.write_bytes(dressed(OLD))
    file.chmod(0o640)
    Path("link.mir").symlink_to(file)
    assert run("fold", "--in-place", "link.mir") == (0, "", "")
    assert file.read_bytes() == dressed(NEW)
    assert file.stat().st_mode & 0o777 == 0o640
    assert Path("link.mir").is_symlink()


@pytest.mark.parametrize("step", ["os.fsync", "pathlib.Path.replace"])
def test_a_failure_leaves_the_file_whole(run, file, monkeypatch, step):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(step, fail)
    status, _, errors = run("fold", "--in-place", "a.mir")
    assert (status, errors) == (2, "mir-ls: a.mir: not changed: No space left on device\n")
    assert file.read_text() == OLD
    assert list(file.parent.iterdir()) == [file]


def test_piped_output_is_exact_in_any_locale(mir_ls):
    locale = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [mir_ls, "fold", "-"], input=dressed(OLD), capture_output=True, env=locale
    )
    assert done.stdout == dressed(NEW)


@pytest.mark.parametrize("options", [[], ["--diff"]])
def test_a_file_cannot_steer_the_terminal(run, monkeypatch, options):
    monkeypatch.setattr("mir_ls.cli.rewriting.is_terminal", lambda _: True)
    output = run("fold", *options, "-", stdin=dressed(OLD).decode())[1]
    assert "# é �]0;title� �2J\n" in output
    assert "\r" not in output
