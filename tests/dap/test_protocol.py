"""What the editor is told when a request fails."""

import io
import json

import pytest

from mir_ls.dap.protocol import Connection


@pytest.mark.parametrize(
    ("error", "message"), [(MemoryError, "out of memory"), (KeyError, "internal error")]
)
def test_a_lack_of_memory_is_not_called_a_bug(error, message):
    def launch(_):
        raise error

    request = json.dumps({"type": "request", "seq": 1, "command": "launch"}).encode()
    output = io.BytesIO()
    framed = io.BytesIO(b"Content-Length: %d\r\n\r\n%s" % (len(request), request))
    Connection(framed, output).serve({"launch": launch})
    response = json.loads(output.getvalue().partition(b"\r\n\r\n")[2])
    assert not response["success"]
    assert response["message"].startswith(message)
