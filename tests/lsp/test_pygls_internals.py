"""Each private part of pygls that we use still does what we take it to do."""

import re
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

import mir_ls.lsp
from mir_ls.lsp.pygls_internals import OpenedProtocol, get_capability


class Recording(OpenedProtocol):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.sent = []

    def send_message(self, message):
        self.sent.append(message)

    def ask(self, method, params=None):
        message = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
        self.handle_message(self.structure_message(message))


@pytest.fixture
def protocol():
    return LanguageServer("test", "1", protocol_cls=Recording).protocol


def test_a_capability_is_found_by_its_path():
    workspace = types.WorkspaceClientCapabilities(configuration=True)
    capabilities = types.ClientCapabilities(workspace=workspace)
    assert get_capability(capabilities, "workspace.configuration") is True
    assert get_capability(capabilities, "window.show_document.support") is None


def test_initializing_is_seen(protocol):
    assert not protocol.is_initialized
    protocol.ask("initialize", {"capabilities": {}})
    assert protocol.is_initialized


def test_shutting_down_is_seen(protocol):
    assert not protocol.is_shut_down
    protocol.ask("shutdown")
    assert protocol.is_shut_down


def test_an_object_becomes_json(protocol):
    assert protocol.as_json(types.Position(1, 2)) == {"line": 1, "character": 2}


def test_a_notification_of_pygls_leaves_through_us(protocol):
    protocol.notify("window/showMessage", types.ShowMessageParams(types.MessageType.Info, "a"))
    assert [message.params.message for message in protocol.sent] == ["a"]


def test_a_reply_of_pygls_leaves_through_us(protocol):
    protocol.ask("shutdown")
    assert protocol.sent == [{"jsonrpc": "2.0", "id": 7, "result": None}]


def test_no_other_file_uses_a_private_part():
    plain = LanguageServer("test", "1", protocol_cls=LanguageServerProtocol)
    private = {name for name in (*dir(plain), *dir(plain.protocol)) if re.match("_[a-z]", name)}
    use = re.compile(rf"pygls[\w.]*\._|(?:\.|def )(?:{'|'.join(private)})\b")
    files = Path(mir_ls.lsp.__file__).parent.rglob("*.py")
    users = [path.name for path in files if use.search(path.read_text(encoding="utf-8"))]
    assert users == ["pygls_internals.py"]
