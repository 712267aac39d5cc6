"""From an empty file to a test with CHECK lines, in a real headless Neovim."""

from mir_ls.llvm.update_checks import SCRIPT
from stand_ins import UPDATES_CHECKS, stand_in

KEYS = "local function press(keys) vim.api.nvim_feedkeys(vim.keycode(keys), 'mtx', false) end\n"


def test_from_an_empty_file_to_check_lines(edit, llc, tmp_path):
    (tmp_path / "utils").mkdir()
    stand_in(tmp_path / "utils", UPDATES_CHECKS, SCRIPT)
    seen = edit(
        "",
        KEYS + """
        await('the server', function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)
        vim.ui.select = function(items, _, use) use(items[1], 1) end
        vim.cmd('MirLs start')
        await('the skeleton', function() return vim.fn.line('$') > 1 end)
        vim.cmd('let &undolevels = &undolevels')
        local seen = { started = vim.fn.getline(1, '$') }
        for _, key in ipairs({ 'q', '<CR>' }) do
          vim.cmd('MirLs checks file')
          await('the preview', function() return vim.wo.diff end)
          press(key)
          await('its end', function() return vim.fn.tabpagenr('$') == 1 end)
        end
        await('the edit', function() return vim.fn.search('CHECK:', 'nw') > 0 end)
        seen.updated = vim.fn.getline(1, '$')
        vim.cmd('silent undo')
        seen.undone = vim.fn.getline(1, '$')
        report(seen)
        """,
    )  # fmt: skip
    assert seen["started"][0].startswith("# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run")
    added = [line for line in seen["updated"] if line not in seen["started"]]
    assert added == ["# NOTE: new", "    ; CHECK: S_ENDPGM 0"]
    assert seen["undone"] == seen["started"]
    assert (tmp_path / "a file.mir").read_text() == ""


def test_enter_indents_a_body_and_a_block(edit):
    keys = (
        "iname: f<CR>body: |<CR>bb.0.entry: ; first<CR>S_NOP 0<CR>S_NOP 1<CR><C-d>bb.1:<CR>x<Esc>"
    )
    lines = edit("", f"{KEYS}press('{keys}')\nreport(vim.fn.getline(1, '$'))")
    assert [len(line) - len(line.lstrip()) for line in lines] == [0, 0, 2, 4, 4, 2, 4]
