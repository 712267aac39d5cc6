"""Neovim shows a missing wait, and its fix inserts it."""

from support import wrap

LACKING = """
    bb.0:
      liveins: $vgpr0
      S_WAITCNT 0
      $vgpr1 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec
      $vgpr2 = V_NOT_B32_e32 $vgpr1, implicit $exec
      S_ENDPGM 0
"""


def test_a_missing_wait_is_shown_and_its_fix_inserts_it(edit):
    seen = edit(
        wrap(LACKING),
        """
        local found = await('a warning', function() return vim.diagnostic.get(0)[1] end)
        vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
        vim.lsp.buf.code_action({
          filter = function(action) return action.title:find('Insert a wait') end,
          apply = true,
        })
        await('the fix', function() return #vim.diagnostic.get(0) == 0 end)
        local lines = vim.api.nvim_buf_get_lines(0, found.lnum, found.lnum + 2, true)
        report({ code = found.code, lines = lines })
        """,
    )
    assert seen == {
        "code": "missing-wait",
        "lines": ["    S_WAITCNT 49279", "    $vgpr2 = V_NOT_B32_e32 $vgpr1, implicit $exec"],
    }
