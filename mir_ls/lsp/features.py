"""Lists the features, and joins the hover and the lenses that several of them add to.

Results are built as plain JSON: a screenful of hints takes several times longer to pass through
lsprotocol's classes. tests/lsp reads every kind of result back through those classes.
"""

from lsprotocol import types

from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.markdown import paragraphs
from mir_ls.lsp import (
    actions,
    allocation,
    comparing,
    completion,
    dumps,
    extraction,
    hints,
    llc,
    navigation,
    pictures,
    running,
    starting,
    structure,
    targets,
    tokens,
)
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.llc import tests
from mir_ls.lsp.markup import markup
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.requests import on_buffer
from mir_ls.lsp.server import Server


def register(server: Server) -> None:
    on_buffer(server, types.TEXT_DOCUMENT_HOVER, _hover)
    on_buffer(server, types.TEXT_DOCUMENT_CODE_LENS, _lenses)
    on_buffer(server, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, tokens.in_document, tokens.LEGEND)
    on_buffer(server, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, tokens.in_range, tokens.LEGEND)
    server.command(targets.SELECT_RUN)(targets.select_run)
    server.command(allocation.SHOW)(allocation.show)
    server.command(dumps.CONVERT)(dumps.convert_dump)
    server.command(extraction.EXTRACT)(extraction.extract_function)
    server.command(starting.START)(starting.start)
    actions.register(server)
    hints.register(server)
    llc.register(server)
    pictures.register(server)
    running.register(server)
    comparing.register(server)
    navigation.register(server)
    structure.register(server)
    completion.register(server)


def _lenses(server: Server, buffer: Buffer, params: types.CodeLensParams) -> list[Json]:
    found = targets.lenses(server, buffer, params) + allocation.lenses(server, buffer)
    found += starting.lenses(buffer)
    return found + tests.lenses(server, buffer) + running.lenses(server, buffer)


def _hover(server: Server, buffer: Buffer, params: types.HoverParams) -> Json | None:
    found = hover(buffer.document, buffer.read_position(params.position), buffer.address)
    if found is None:
        return None
    values = running.describe(server, buffer, found.range)
    text = paragraphs(values, found.markdown, allocation.describe(server, buffer, found.range))
    kind, value = markup(server, text)
    contents = {"kind": kind, "value": value}
    return {"contents": contents, "range": buffer.write_range(found.range)}
