"""Neovim shows the allocation's lens, and opens the allocated function from it."""

from pathlib import Path

CROWDED = (Path(__file__).parents[1] / "lsp" / "crowded.mir").read_text(encoding="utf-8")


def test_the_lens_is_drawn_and_opens_the_allocated_function(edit):
    seen = edit(
        CROWDED,
        """
        await('the lens', function()
          vim.cmd('redraw!')
          local marks = vim.api.nvim_buf_get_extmarks(0, -1, { 6, 0 }, { 6, -1 }, { details = true })
          return vim.inspect(marks):find('1 spill (16 dwords), 1 reload (16 dwords)', 1, true)
        end)
        vim.api.nvim_win_set_cursor(0, { 7, 0 })
        vim.lsp.codelens.run()
        await('the file', function() return vim.fn.expand('%:t') == 'crowded.estimate.mir' end)
        report({ line = vim.fn.getline('.'), spills = vim.fn.search('SI_SPILL_V512_SAVE') > 0 })
        """,
    )
    assert seen == {"line": "name: crowded", "spills": True}
