"""A function opens as a file of its own in Neovim."""

import pytest

FUNCTIONS = "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none -o - %s\n" + "".join(
    f"---\nname: {name}\nlegalized: false\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n"
    for name in ("first", "second")
)
ACTION = "vim.lsp.buf.code_action({ context = { only = { 'mir-ls.extract' } }, apply = true })"


@pytest.mark.parametrize("request_it", ["vim.cmd('MirLs extract ir')", ACTION])
def test_the_function_at_the_cursor_opens_unsaved(edit, request_it):
    lines, is_modified = edit(
        FUNCTIONS,
        f"""
        await('the server', function() return vim.lsp.get_clients({{ bufnr = 0 }})[1] end)
        local original = vim.fn.bufnr()
        vim.fn.search('second')
        {request_it}
        await('the new file', function() return vim.fn.bufnr() ~= original end)
        report({{ vim.fn.getline(2, '$'), vim.bo[original].modified }})
        """,
    )
    assert lines == ["---", "name: second", "body: |", "  bb.0:", "    S_ENDPGM 0", "..."]
    assert not is_modified
