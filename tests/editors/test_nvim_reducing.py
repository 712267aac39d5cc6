"""The action on a failure opens the reduced file in Neovim."""

import pytest

FAILING = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=machine-cse -o - %s
---
name: f
body: |
  bb.0:
    %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
    %1:sreg_32 = S_MOV_B32 %0
    S_ENDPGM 0
...
"""


@pytest.mark.parametrize(
    ("place", "title"),
    [("S_MOV_B32 \\zs%0", "reports register-class"), ("RUN", "verifier complains")],
)
def test_the_reduced_file_opens(edit, llc, place, title):
    lines, filetype, is_modified = edit(
        FAILING,
        f"""
        await('the error', function() return vim.diagnostic.get(0)[1] end)
        local original = vim.fn.bufnr()
        vim.fn.search([[{place}]])
        vim.lsp.buf.code_action({{
          filter = function(action) return action.title:find('{title}', 1, true) end,
          apply = true,
        }})
        await('the new file', function() return vim.fn.bufnr() ~= original end)
        report({{ vim.fn.getline(3, '$'), vim.bo.filetype, vim.bo[original].modified }})
        """,
        f"vim.lsp.config('mir_ls', {{ init_options = {{ llc = {{ path = [[{llc}]] }} }} }})",
    )
    kept = "    %1:sreg_32 = S_MOV_B32 undef %0:vgpr_32"
    assert lines == ["name: f", "body: |", "  bb.0:", kept, "..."]
    assert (filetype, is_modified) == ("mir", False)
