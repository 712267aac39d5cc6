"""Neovim says what is live in the source's terms, and goes from a debug location to the source."""

from pathlib import Path

SUMS = (Path(__file__).parents[1] / "ide/sums.mir").read_text(encoding="utf-8")


def test_from_what_is_live_to_its_source_line(edit, tmp_path):
    (tmp_path / "sums.cl").write_text("\n\nq = *p;\n\ntop = max(top, v);\n", encoding="utf-8")
    seen = edit(
        SUMS,
        """
        await_hint(vim.fn.search('V_MAX_U32'))
        vim.lsp.buf.hover()
        local window = await('the hover', function() return vim.b.lsp_floating_preview end)
        local shown = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
        vim.fn.search('!13')
        vim.lsp.buf.definition()
        await('the source', function() return vim.fn.expand('%:t') == 'sums.cl' end)
        report({ hover = table.concat(shown, '\\n'), line = vim.api.nvim_get_current_line() })
        """,
    )
    assert "sums.cl:3  q = *p;" in seen["hover"]
    assert "`top`" in seen["hover"]
    assert seen["line"] == "top = max(top, v);"
