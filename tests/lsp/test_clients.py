"""Clients that can do less than the usual editors, or more."""

import json
import re
import shutil
from pathlib import Path

import pytest
from lsprotocol.types import ErrorCodes
from pygls.uris import to_fs_path
from raw_client import DOCUMENT, client_of

from editor import KERNEL, SERVE

DUMP = Path(__file__).with_name("dump.txt").read_text()
TESTS = Path(__file__).parents[1]
SHOWS_FILES = {"window": {"showDocument": {"support": True}}}
EXTENDED = {"experimental": {"mir-ls/showText": True, "mir-ls/pickPass": True}}
URI = DOCUMENT["uri"]


@pytest.fixture
def client():
    with client_of(SERVE) as started:
        yield started


def execute(client, command, *arguments):
    client.send("workspace/executeCommand", {"command": command, "arguments": arguments}, id=0)


def lines(first, last):
    start, end = ({"line": line, "character": 0} for line in (first, last))
    return {"textDocument": DOCUMENT, "range": {"start": start, "end": end}}


def place(text, word):
    before = text[: text.index(word)].split("\n")
    position = {"line": len(before) - 1, "character": len(before[-1])}
    return {"textDocument": DOCUMENT, "position": position}


def test_unknown_values_of_enumerations_are_accepted(client):
    features = {
        "documentSymbol": {"symbolKind": {"valueSet": [1, 27]}, "tagSupport": {"valueSet": [9]}},
        "hover": {"contentFormat": ["html", "markdown"]},
        "publishDiagnostics": {"tagSupport": {"valueSet": [3]}},
        "rename": {"prepareSupportDefaultBehavior": 2},
    }
    edits = {"resourceOperations": ["copy"], "failureHandling": "retry"}
    client.start(KERNEL, None, {"textDocument": features, "workspace": {"workspaceEdit": edits}})
    at = place(KERNEL, "%1")
    assert client.ask("textDocument/hover", at)["contents"]["kind"] == "markdown"
    assert "items" in client.ask("textDocument/completion", at | {"context": {"triggerKind": 9}})
    wrong_type = at | {"context": {"triggerKind": "9"}}
    assert client.ask("textDocument/completion", wrong_type) == ErrorCodes.InvalidParams
    hint = {"position": at["position"], "label": "x", "kind": 7}
    assert client.ask("inlayHint/resolve", hint) == hint


@pytest.mark.parametrize("formats", [None, ["plaintext"], ["plaintext", "markdown"]])
def test_a_client_without_markdown_gets_plain_text(client, formats):
    text = (TESTS / "uniformity" / "loop.mir").read_text()
    hints = {"resolveSupport": {"properties": ["tooltip"]}}
    features = {"hover": {"contentFormat": formats}, "inlayHint": hints}
    client.start(text, capabilities={"textDocument": features})
    hover = client.ask("textDocument/hover", place(text, "%offset"))["contents"]
    hint = client.ask("textDocument/inlayHint", lines(0, 99))[0]
    tooltip = client.ask("inlayHint/resolve", hint)["tooltip"]
    assert "Divergent:" in hover["value"]
    assert "live in" in tooltip["value"]
    for content in (hover, tooltip):
        assert content["kind"] == "plaintext"
        assert not re.search(r"`|\*\*|\]\(", content["value"])


def test_a_client_that_lists_no_completion_kinds_gets_the_first_ones(client):
    text = KERNEL.replace("tracksRegLiveness: true", "tracksRegLiveness: tr")
    client.start(text)
    at = place(text, "\nbody")
    assert {item["kind"] for item in client.ask("textDocument/completion", at)["items"]} == {12}


def actions_for_a_slip(client, capabilities):
    client.start(KERNEL.replace("S_ENDPGM", "S_ENDPGN"), capabilities=capabilities)
    line = place(KERNEL, "name:")["position"]["line"]
    return client.ask("textDocument/codeAction", lines(line, 99) | {"context": {"diagnostics": []}})


def test_a_client_without_action_literals_gets_commands(client):
    actions = actions_for_a_slip(client, {"workspace": {"applyEdit": True}})
    assert {tuple(action) for action in actions} == {("title", "command", "arguments")}
    fix = next(action for action in actions if "S_ENDPGM" in action["title"])
    execute(client, fix["command"], *fix["arguments"])
    [edit] = client.sent("workspace/applyEdit")["params"]["edit"]["changes"][URI]
    assert edit["newText"] == "S_ENDPGM"
    client.change(1, KERNEL)
    execute(client, fix["command"], *fix["arguments"])
    assert "the text has changed" in client.sent("window/showMessage")["params"]["message"]


def test_a_client_that_applies_no_edits_is_offered_none(client):
    commands = [action.get("command") for action in actions_for_a_slip(client, {})]
    assert "mir-ls.runPass" in commands
    assert {None, "mir-ls.applyEdit"}.isdisjoint(commands)


def test_a_result_is_read_only_and_a_forced_save_outlasts_the_server(client):
    client.start(DUMP, capabilities=SHOWS_FILES)
    execute(client, "mir-ls.convertDump", URI, 3)
    path = Path(to_fs_path(client.sent("window/showDocument")["params"]["uri"]))
    assert path.stat().st_mode & 0o222 == 0
    path.chmod(0o600)
    path.write_text("my own work")
    client.reply()
    client.ask("shutdown")
    assert path.read_text() == "my own work"
    shutil.rmtree(path.parent)


@pytest.mark.parametrize(("line", "name"), [(0, "first.mir"), (9, "second.mir")])
def test_a_dump_starts_at_its_title(client, line, name):
    client.start(DUMP, capabilities=SHOWS_FILES)
    execute(client, "mir-ls.convertDump", URI, line)
    client.reply()
    shown = [each for each in client.notifications if each["method"] == "window/showDocument"]
    assert [Path(each["params"]["uri"]).name for each in shown] == [name]


def test_a_hint_splits_nothing_in_a_dump(client):
    client.start(DUMP)
    places = [hint["position"] for hint in client.ask("textDocument/inlayHint", lines(0, 99))]
    rests = [DUMP.split("\n")[each["line"]][each["character"] :] for each in places]
    assert rests == ["", "; a.cl:2:9", "", "", ""]


def pick(client, name):
    asked = client.sent("mir-ls/pickPass")
    client.write(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": name}).encode())
    return asked["params"], client.sent("mir-ls/showText")["params"]


def test_any_pass_can_be_picked_and_comes_with_its_input(client, llc):
    text = (TESTS / "dap" / "scale.mir").read_text()
    client.start(text, capabilities=EXTENDED, options={"llc": {"path": llc}})
    execute(client, "mir-ls.runPass", URI, 2)
    offer, result = pick(client, "machine-cse,dead-mi-elimination")
    assert "dead-mi-elimination" in offer["choices"]
    assert "si-insert-waitcnts" in offer["passes"]
    assert "codegenprepare" not in offer["passes"]
    assert "V_MOV_B32_e32 77" in result["before"]
    assert "V_MOV_B32_e32 77" not in result["text"]
    assert result["text"].split("\n")[result["line"]].startswith("    ")


@pytest.mark.parametrize(
    ("stage", "earlier"),
    [("machine-sink", "Before machine-sink"), ("After register allocation", "After machine-sch")],
)
def test_a_stage_comes_with_an_earlier_one(client, llc, stage, earlier):
    client.start(capabilities=EXTENDED, options={"llc": {"path": llc}})
    execute(client, "mir-ls.showMir", (TESTS / "dap" / "crowded.ll").as_uri())
    _, result = pick(client, stage)
    assert f"\n# {earlier}" in result["before"]
    assert "SI_SPILL_V" not in result["before"]
    assert ("SI_SPILL_V" in result["text"]) == (stage != "machine-sink")
