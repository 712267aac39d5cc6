"""Neovim runs a function, and draws its values."""

from support import wrap

TEXT = wrap("bb.0:\n  %0:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0, implicit $exec\n  S_ENDPGM 0")


def test_run_draws_hints(edit):
    seen = edit(
        TEXT,
        """
        await('the server', function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)
        vim.api.nvim_win_set_cursor(0, { 7, 0 })
        vim.cmd('MirLs run')
        local label
        await('the hint', function()
          vim.cmd('redraw!')
          local marks = vim.api.nvim_buf_get_extmarks(0, -1, { 6, 0 }, { 6, -1 }, { details = true })
          label = vim.inspect(marks):match('sample: [^"]*')
          return label
        end)
        vim.cmd('MirLs run show')
        await('the result', function() return vim.fn.expand('%:t'):find('f.run.txt', 1, true) end)
        report({ label = label, first = vim.fn.getline(1) })
        """,
        "vim.lsp.config('mir_ls', { settings = { ['mir-ls'] = { hints = { values = true } } } })",
    )
    assert seen == {
        "label": "sample: [0…32] 0…32  [33…63] 32 · 64/64 lanes",
        "first": "f: done after 2 instructions",
    }
