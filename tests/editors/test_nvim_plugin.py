"""The plugin's highlighting, comments, health check and commands, and rename and completion."""

import os
from pathlib import Path

from stand_ins import stand_in

LOOP = (Path(__file__).parents[1] / "uniformity/loop.mir").read_text()
ATTACHED = "local client = await('the server', function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)\n"
TWO_TARGETS = LOOP.replace("# Each lane", "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s\n#")
LENSES = """
local function titles()
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  local lenses = client:request_sync('textDocument/codeLens', params, 30000, 0).result
  return table.concat(vim.tbl_map(function(lens) return lens.command.title end, lenses), '; ')
end
"""


def test_highlighting(edit):
    words = {
        "RUN:": "mirDirective",
        "tracksRegLiveness": "mirKey",
        "bb.1:": "mirLabel",
        "G_ZEXT": "mirOpcode",
        "%offset": "mirVirtual",
        "s64": "mirType",
        "$sgpr0": "mirPhysical",
        "%bb.0": "mirBlock",
    }
    seen = edit(
        LOOP,
        f"""
        local groups = {{}}
        for _, word in ipairs({{ '{"', '".join(words)}' }}) do
          vim.fn.cursor(1, 1)
          local line, column = unpack(vim.fn.searchpos([[\\V]] .. word))
          groups[word] = vim.fn.synIDattr(vim.fn.synID(line, column, false), 'name')
        end
        report(groups)
        """,
    )
    assert seen == words


def test_a_comment_gets_the_mark_of_its_place(edit):
    seen = edit(
        LOOP,
        """
        for _, line in ipairs({ 5, 9 }) do
          vim.fn.cursor(line, 1)
          vim.api.nvim_exec_autocmds('CursorMoved', { buffer = 0 })
          vim.cmd('normal gcc')
        end
        report({ vim.fn.getline(5), vim.fn.getline(9) })
        """,
    )
    assert seen == ["# tracksRegLiveness: true", "    ; %base:_(p1) = COPY $sgpr0_sgpr1"]


def test_the_health_check(edit, tmp_path, monkeypatch):
    _, preferred = (stand_in(tmp_path, "", name) for name in ("llc", "llc-22"))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    script = """
        vim.cmd('checkhealth mir_ls')
        report(await('a report', function()
          local text = table.concat(vim.fn.getline(1, '$'), '\\n')
          return text:find('running') and text
        end))
    """
    health = edit(LOOP, script)
    assert "OK mir-ls 0." in health
    assert f"llc 22.0.0git at {preferred}" in health
    missing = "vim.lsp.config('mir_ls', { cmd = { 'no-such-program', 'serve' } })"
    assert "`no-such-program` is not a program" in edit(LOOP, script, missing)


def test_switching_the_target_and_restarting(edit):
    switched, restarted = edit(
        TWO_TARGETS,
        ATTACHED + LENSES + """
        vim.ui.select = function(items, _, choose)
          choose(vim.iter(items):find(function(lens) return lens.command.title:find('View as') end))
        end
        vim.cmd('MirLs target')
        local switched = await('the switch', function() return titles():match('Target: [^;]*gfx900') end)
        local old = client.id
        vim.cmd('MirLs restart')
        client = await('a new server', function()
          local new = vim.lsp.get_clients({ bufnr = 0 })[1]
          return new and new.id ~= old and new
        end)
        await('the buffer', function() return client.attached_buffers[vim.fn.bufnr()] end)
        report({ switched, titles() })
        """,
    )  # fmt: skip
    assert "gfx900" in switched
    assert switched in restarted


def test_pictures_open_as_a_page(edit):
    page = edit(
        LOOP,
        ATTACHED + """
        local opened
        vim.ui.open = function(path) opened = path end
        vim.fn.cursor(10, 1)
        vim.cmd('MirLs pictures')
        report(table.concat(vim.fn.readfile(await('a page', function() return opened end)), '\\n'))
        """,
    )  # fmt: skip
    assert page.startswith("<!DOCTYPE html>")
    assert "bb.2" in page


def test_the_allocated_function_opens(edit):
    text = edit(
        (Path(__file__).parents[1] / "lsp/crowded.mir").read_text(),
        ATTACHED + LENSES + """
        await('the estimate', function() return titles():find('spill') end)
        local source = vim.api.nvim_get_current_buf()
        vim.fn.cursor(vim.fn.line('$') - 1, 1)
        vim.cmd('MirLs allocated')
        await('another buffer', function() return vim.api.nvim_get_current_buf() ~= source end)
        report(table.concat(vim.fn.getline(1, '$'), '\\n'))
        """,
    )  # fmt: skip
    assert "SI_SPILL" in text


def test_rename(edit):
    lines = edit(
        LOOP,
        ATTACHED + """
        vim.fn.cursor(17, 6)
        vim.lsp.buf.rename('%step')
        await('the rename', function() return vim.fn.getline(17):find('step') end)
        report(vim.fn.getline(1, '$'))
        """,
    )  # fmt: skip
    assert lines == LOOP.replace("%next", "%step").splitlines()


def test_completion(edit):
    words = edit(
        LOOP.replace("G_ZEXT %id", "G_ZEX"),
        ATTACHED + """
        local offered
        vim.fn.complete = function(_, items) offered = items end
        vim.api.nvim_get_mode = function() return { mode = 'i' } end
        vim.o.virtualedit = 'onemore'
        vim.fn.cursor(11, 99)
        vim.lsp.omnifunc(1, '')
        report(vim.tbl_map(function(item) return item.abbr end, await('items', function() return offered end)))
        """,
    )  # fmt: skip
    assert any(word.startswith("G_ZEXT") for word in words)
