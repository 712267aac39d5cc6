import pytest
import pytest_lsp
from pytest_lsp import ClientServerConfig, LanguageClient

from editor import SERVE, Editor


@pytest_lsp.fixture(config=ClientServerConfig(server_command=SERVE))
async def client(lsp_client: LanguageClient):
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
async def editor(client):
    return Editor(client)
