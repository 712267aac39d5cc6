"""All that mir-ls uses of pygls's private parts, which any release of it may change.

Each use has a test in tests/lsp/test_pygls_internals.py.
"""

from typing import Any

from lsprotocol import types
from pygls.lsp._capabilities import get_capability
from pygls.protocol import LanguageServerProtocol

__all__ = ["OpenedProtocol", "get_capability"]


class OpenedProtocol(LanguageServerProtocol):
    """pygls's protocol, with public names for the private parts that a subclass needs."""

    @property
    def is_initialized(self) -> bool:
        return self._workspace is not None

    @property
    def is_shut_down(self) -> bool:
        return self._shutdown

    def as_json(self, value: object) -> Any:
        """For one of lsprotocol's objects, which `json` cannot write by itself."""
        return self._serialize_message(value)

    def send_message(self, message: Any) -> None:
        """Every message leaves through here, pygls's own too."""
        raise NotImplementedError

    def send_reply(
        self, request: int | str | None, result: Any, error: types.ResponseError | None = None
    ) -> None:
        outcome = {"result": result} if error is None else {"error": error}
        self.send_message({"jsonrpc": self.VERSION, "id": request, **outcome})

    def _send_data(self, data: Any) -> None:
        self.send_message(data)

    def _send_response(
        self, msg_id: int | str | None, result: Any = None, error: types.ResponseError | None = None
    ) -> None:
        self.send_reply(msg_id, result, error)
