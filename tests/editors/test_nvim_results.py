"""What the server makes opens unsaved in Neovim, and a pass's result as a diff."""

from pathlib import Path

TESTS = Path(__file__).parents[1]


def test_a_converted_dump_that_was_written_outlasts_the_editor(edit, tmp_path):
    taken = tmp_path / "first.mir"
    taken.write_text("another file")
    path = edit(
        "",
        f"""
        vim.cmd.edit([[{TESTS / "lsp" / "dump.txt"}]])
        await_hint(4)
        vim.fn.cursor(4, 1)
        vim.cmd('MirLs convert')
        await('the file', function() return vim.fn.search('^body:') > 0 end)
        local client = await('the server', function() return vim.lsp.get_clients({{ bufnr = 0 }})[1] end)
        vim.fn.append(0, '# my own work')
        vim.cmd.write()
        client:request_sync('shutdown', nil, 30000)
        report(vim.fn.expand('%:p'))
        """,
    )
    assert Path(path).read_text().startswith("# my own work\n")
    assert taken.read_text() == "another file"


def test_a_pass_that_is_typed_opens_as_a_diff(edit, llc):
    completed, before, after = edit(
        (TESTS / "dap" / "scale.mir").read_text(),
        """
        await('the server', function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)
        local completed
        vim.ui.select = function(items, _, choose) choose(items[#items]) end
        vim.ui.input = function(options, enter)
          completed = vim.fn.getcompletion('waitcnt', options.completion)
          enter('machine-cse,dead-mi-elimination')
        end
        vim.fn.cursor(4, 1)
        vim.cmd('MirLs pass')
        await('the diff', function() return vim.wo.diff end)
        local function side(window)
          local buffer = vim.fn.winbufnr(window)
          local text = table.concat(vim.fn.getbufline(buffer, 1, '$'), '\\n')
          return { has_dead_code = text:find('V_MOV_B32_e32 77') ~= nil, editable = vim.bo[buffer].modifiable }
        end
        report({ completed, side(1), side(2) })
        """,
        f"vim.lsp.config('mir_ls', {{ init_options = {{ llc = {{ path = [[{llc}]] }} }} }})",
    )
    assert "si-insert-waitcnts" in completed
    assert before == {"has_dead_code": True, "editable": False}
    assert after == {"has_dead_code": False, "editable": True}
