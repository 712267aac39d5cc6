"""Scheduling and bad messages, through a client that can send what no library would."""

import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol.types import ErrorCodes, LSPErrorCodes
from raw_client import DOCUMENT, client_of

START = {"line": 0, "character": 0}
HOVER = "textDocument/hover", {"textDocument": DOCUMENT, "position": START}
BROKEN = "\n---\nname: f\nbody: |\n  bb.0:\n    = = =\n...\n"


@pytest.fixture
def client():
    command = [sys.executable, Path(__file__).with_name("faulty_server.py")]
    with client_of(command) as started:
        yield started


def test_running_and_waiting_requests_can_be_cancelled(client):
    client.start("# hang in hover")
    client.send(*HOVER, id=1)
    client.await_hang()
    client.send("shutdown", id=2)
    client.send("$/cancelRequest", {"id": 2})
    client.send("$/cancelRequest", {"id": 1})
    replies = [client.reply(), client.reply()]
    assert [(reply["id"], reply["error"]["code"]) for reply in replies] == [
        (1, LSPErrorCodes.RequestCancelled),
        (2, LSPErrorCodes.RequestCancelled),
    ]
    client.change(1, "")
    assert client.ask(*HOVER) is None


def test_diagnostics_give_way_and_are_taken_up_again(client):
    client.start("# hang in diagnostics")
    client.await_hang()
    assert client.ask(*HOVER) is None
    client.send("$/setTrace", {"value": "off"})
    client.await_hang()
    client.change(1, BROKEN)
    assert client.published() == (1, 1)


def test_an_error_in_a_query_is_told_once(client):
    client.start("# fail in hover")
    for column in range(3):
        position = {"line": 0, "character": column}
        assert client.ask(HOVER[0], {"textDocument": DOCUMENT, "position": position}) is None
    [message] = client.shown()
    assert "KeyError" in message


def test_an_error_in_diagnostics_leaves_no_stale_ones(client):
    client.start(BROKEN)
    assert client.published() == (0, 1)
    client.change(1, "# fail in diagnostics" + BROKEN)
    assert client.published() == (1, 0)
    client.change(2, BROKEN)
    assert client.published() == (2, 1)
    assert len(client.shown()) == 1


def test_every_request_gets_a_reply(client):
    assert client.ask(*HOVER) == ErrorCodes.ServerNotInitialized
    literals = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
    client.start(capabilities={"textDocument": {"codeAction": literals}})
    assert client.ask("no/such/method") == ErrorCodes.MethodNotFound
    assert client.ask(HOVER[0], {"position": "here"}) == ErrorCodes.InvalidParams
    assert client.ask("exit") == ErrorCodes.InvalidRequest
    assert client.ask(HOVER[0], {"textDocument": {"uri": "untitled:b"}, "position": START}) is None
    action = {
        "textDocument": DOCUMENT,
        "range": {"start": START, "end": START},
        "context": {"diagnostics": []},
    }
    assert client.ask("textDocument/codeAction", action) == ErrorCodes.InternalError
    assert client.ask("shutdown") is None
    assert client.ask(*HOVER) == ErrorCodes.InvalidRequest
    client.send("exit")
    assert client.server.wait() == 0


def test_malformed_messages_are_survived(client):
    client.start()
    for body, request_id, code in [
        (b"{", None, ErrorCodes.ParseError),
        (b'"\xff"', None, ErrorCodes.ParseError),
        (b"[]", None, ErrorCodes.InvalidRequest),
        (b'{"id": 4, "method": "shutdown"}', 4, ErrorCodes.InvalidRequest),
        (b'{"jsonrpc": "2.0", "id": [], "method": "shutdown"}', None, ErrorCodes.InvalidRequest),
    ]:
        client.write(body)
        reply = client.reply()
        assert (reply["id"], reply["error"]["code"]) == (request_id, code)
    client.write(b'{"jsonrpc": "2.0", "id": "never asked", "result": null}')
    client.write(b'{"jsonrpc": "2.0", "id": null, "error": {"code": 1, "message": "?"}}')
    client.send("$/cancelRequest", {"id": 99})
    client.send("$/cancelRequest")
    client.send("textDocument/didChange", {"textDocument": 3})
    client.send(
        "textDocument/didChange",
        {"textDocument": {"uri": "untitled:b", "version": 1}, "contentChanges": []},
    )
    assert client.ask(*HOVER) is None
    assert client.shown() == []


@pytest.mark.parametrize("query", ["diagnostics", "hover"])
def test_the_end_of_the_input_ends_a_busy_server(client, query):
    client.start(f"# hang in {query}")
    client.send(*HOVER, id=1)
    client.await_hang()
    client.server.stdin.close()
    assert client.server.wait() == 1


def test_the_server_ends_with_the_editors_process(client):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor:
        client.start(process_id=editor.pid)
        assert client.ask(*HOVER) is None
        editor.kill()
    assert client.server.wait() == 1


def test_a_signal_ends_the_server_in_good_order(client):
    client.start()
    client.published()
    client.server.terminate()
    assert client.server.wait() == 1
    assert client.server.stderr.read() == b""
