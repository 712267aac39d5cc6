"""Updating CHECK lines, with a stand-in for LLVM's script."""

import itertools
import shlex

import pytest
from raw_client import DOCUMENT, client_of

from editor import SERVE
from mir_analysis.ide.check_lines import edit_between
from mir_analysis.ide.edits import edited_lines
from mir_analysis.snapshot import Document
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure
from mir_ls.llvm.update_checks import SCRIPT, find_script, update_checks
from stand_ins import UPDATES_CHECKS, calls, stand_in

URI = DOCUMENT["uri"]
RUN = "# RUN: llc -mtriple=amdgcn -mcpu=gfx90a -run-pass=none -o - %s | FileCheck %s\n"
FUNCTION = "---\nname: {}\nbody: |\n  bb.0:\n    ; CHECK: stale\n    S_ENDPGM 0\n...\n"
TEST = RUN + FUNCTION.format("f") + "# é\n" + FUNCTION.format("g")
CAN = {
    "experimental": {"mir-ls/previewEdit": True},
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
    },
}


@pytest.fixture
def script(tmp_path):
    return stand_in(tmp_path, UPDATES_CHECKS, SCRIPT)


@pytest.fixture
def client():
    with client_of(SERVE) as started:
        yield started


def start(client, llc, script, text=TEST, can=CAN, **settings):
    options = {"llc": {"path": llc, "updateScript": script, **settings}}
    client.start(text, capabilities=can, options=options | {"allocation": {"enabled": False}})


def execute(client, *arguments, name="mir-ls.updateChecks"):
    client.send("workspace/executeCommand", {"command": name, "arguments": [URI, *arguments]}, id=0)


def message(client):
    return client.sent("window/showMessage")["params"]["message"]


def actions(client, line):
    at = {"line": line, "character": 0}
    params = {"textDocument": DOCUMENT, "range": {"start": at, "end": at}}
    found = client.ask("textDocument/codeAction", params | {"context": {"diagnostics": []}})
    return [each for each in found if "CHECK" in each["title"]]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_one_function_changes_and_only_after_the_preview(client, llc, script, line_end):
    start(client, llc, script, TEST.replace("\n", line_end))
    execute(client, 11)
    preview = client.sent("mir-ls/previewEdit")
    above, _, below = TEST.rpartition("stale")
    assert preview["params"]["before"] == TEST
    assert preview["params"]["text"] == f"{above}S_ENDPGM 0{below}"
    client.answer(preview, True)
    [edit] = client.sent("workspace/applyEdit")["params"]["edit"]["changes"][URI]
    assert (edit["range"]["start"]["line"], edit["newText"]) == (13, "    ; CHECK: S_ENDPGM 0")


def test_an_edit_made_during_the_preview_is_kept(client, llc, script):
    start(client, llc, script)
    execute(client)
    preview = client.sent("mir-ls/previewEdit")
    assert preview["params"]["text"] == "# NOTE: new\n" + TEST.replace("stale", "S_ENDPGM 0")
    client.change(1, TEST + "# more\n")
    client.answer(preview, True)
    assert "has changed since the preview" in message(client)
    assert "workspace/applyEdit" not in [each["method"] for each in client.notifications]


def test_any_client_is_asked_first(client, llc, script):
    start(client, llc, script, can={})
    execute(client)
    client.answer(client.sent("window/showMessageRequest"), {"title": "Apply"})
    client.answer(client.sent("workspace/applyEdit"), {"applied": False})
    assert "did not apply" in message(client)


def test_a_failing_check_offers_the_update_and_that_runs_nothing(client, llc, script):
    start(client, llc, script)
    assert actions(client, 5) == []
    assert [each["command"]["arguments"] for each in actions(client, 0)] == [[URI]]
    execute(client, 0, name="mir-ls.runTest")
    assert "fails" in message(client)
    offered = [(each["kind"], each["command"]["arguments"]) for each in actions(client, 5)]
    assert offered == [("quickfix", [URI, 2]), ("quickfix", [URI])]
    assert calls(script) == []


@pytest.mark.parametrize(
    ("text", "settings", "said"),
    [
        (TEST, {"enabled": False}, "switched off"),
        (TEST.removeprefix(RUN), {}, "need a RUN line"),
        (TEST, {"updateScript": "missing.py"}, "missing.py, which is not a file"),
    ],
)
def test_refusals(client, llc, script, text, settings, said):
    start(client, llc, script, text, **settings)
    execute(client)
    assert said in message(client)
    assert calls(script) == []


def test_where_the_script_is_found(tmp_path):
    script = tmp_path / "project/llvm/utils" / SCRIPT
    script.parent.mkdir(parents=True)
    script.touch()
    elsewhere = Llc(str(tmp_path / "build/bin/llc"), "22")
    assert find_script(None, tmp_path / "project/llvm/test/CodeGen", elsewhere) == script
    assert find_script(None, None, Llc(str(tmp_path / "project/build/bin/llc"), "22")) == script
    with pytest.raises(Failure, match=r"needs llvm/utils/update_mir.*llc\.updateScript"):
        find_script(None, tmp_path, elsewhere)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/CMakeCache.txt").write_text(f"LLVM_SOURCE_DIR:STATIC={script.parents[1]}\n")
    assert find_script(None, tmp_path, elsewhere) == script


def test_a_script_in_a_shared_folder_is_not_trusted(tmp_path):
    (tmp_path / "utils").mkdir()
    (tmp_path / "utils" / SCRIPT).touch()
    tmp_path.chmod(0o1777)
    with pytest.raises(Failure, match="needs"):
        find_script(None, tmp_path, Llc(str(tmp_path / "llc"), "22"))


def test_llc_is_one_word_for_the_shell_and_its_error_is_told(tmp_path):
    body = "print(sys.argv[1], file=open(__file__ + '.llc', 'w'))\n"
    script = stand_in(tmp_path, body + "sys.exit('error: bad opcode\\nTraceback')", SCRIPT)
    with pytest.raises(Failure, match=r"failed: error: bad opcode$"):
        update_checks(script, Llc("my build; x/llc", "22"), TEST, 60)
    given = (tmp_path / f"{SCRIPT}.llc").read_text().partition("=")[2]
    assert shlex.split(given) == ["my build; x/llc"]


def test_the_edit_between_any_two_texts():
    texts = [list(each) for size in (1, 2, 3) for each in itertools.product(("", "a"), repeat=size)]
    for old, new in itertools.product(texts, repeat=2):
        assert edited_lines(Document("\n".join(old)), [edit_between(old, new)]) == new
