"""A dump of Triton's in Neovim, from opening it to a file that llc loads."""

import shutil
from pathlib import Path

from support import run_llc

DUMP = Path(__file__).parents[1] / "dump" / "triton.txt"
SESSION = """
vim.cmd.edit('triton.txt')
vim.fn.cursor(25, 1)
local seen = { filetype = vim.bo.filetype, hint = await_hint(25) }

vim.fn.cursor(25, vim.fn.getline(25):find('%1.sub0', 1, true))
vim.lsp.buf.hover()
local window = await('the hover', function() return vim.b.lsp_floating_preview end)
seen.hover = table.concat(vim.fn.getbufline(vim.fn.winbufnr(window), 1, '$'), ' ')

vim.fn.cursor(11, 1)
await('the lens', function()
  vim.cmd('redraw!')
  local marks = vim.api.nvim_buf_get_extmarks(0, -1, { 10, 0 }, { 10, -1 }, { details = true })
  return vim.inspect(marks):find('no spills', 1, true)
end)

vim.fn.cursor(23, 1)
for _, title in ipairs({ 'Set %3 to 5', 'Repair for LLVM' }) do
  local before = vim.b.changedtick
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action) return action.title:find(title, 1, true) end,
  })
  await(title, function() return vim.b.changedtick ~= before end)
end
vim.cmd('silent write')
report(seen)
"""


def test_hints_a_hover_the_lens_a_fold_and_the_repair(edit, llc, tmp_path):
    saved = Path(shutil.copy(DUMP, tmp_path))
    seen = edit("", SESSION)
    assert seen["filetype"] == "mir"
    assert "V:4" in seen["hint"]
    assert "■□  sub0" in seen["hover"]
    text = saved.read_text("utf-8")
    assert "%3:vgpr_32 = V_MOV_B32_e32 5" in text
    done = run_llc(llc, text.replace("amdgpu11.00", "amdgcn"), flags="-mcpu=gfx1100")
    assert done.returncode == 0, done.stderr


REORDERING = """
local told, launch = {}, nil
vim.lsp.handlers['window/showMessage'] = function(_, said) table.insert(told, said.message) end
package.loaded.dap = { adapters = {}, configurations = {}, run = function(it) launch = it end }
vim.cmd.edit('triton.txt')
vim.fn.cursor(25, 1)
await_hint(25)
local function compared(move)
  told = {}
  vim.cmd(move)
  vim.cmd('MirLs changes')
  return await('the verdict', function() return told[2] end)
end

local seen = { safe = compared('22 move 19'), unsafe = compared('24 move 25') }
local found = await('the difference', function()
  return vim.iter(vim.diagnostic.get(0)):find(function(each) return each.code == 'differs' end)
end)
seen.line, seen.message = vim.fn.getline(found.lnum + 1), found.message
vim.fn.cursor(found.lnum + 1, 1)
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action) return vim.startswith(action.title, 'Debug the input') end,
})
seen.launch = await('the debugger', function() return launch end)
seen.is_copy = vim.deep_equal(vim.fn.readfile(launch.program), vim.fn.getline(1, '$'))
report(seen)
"""


def test_a_safe_reorder_and_an_unsafe_one(edit, tmp_path):
    saved = Path(shutil.copy(DUMP, tmp_path))
    seen = edit("", REORDERING)
    assert "pick behaves as in the saved file" in seen["safe"]
    assert "pick differs from the saved file" in seen["unsafe"]
    assert "V_ADDC" in seen["line"]
    assert (seen["launch"]["mode"], seen["launch"]["function"]) == ("values", "pick")
    assert seen["is_copy"]
    assert saved.read_bytes() == DUMP.read_bytes()


MOVING = """
vim.cmd.edit('triton.txt')
vim.fn.cursor(25, 1)
await_hint(25)
vim.fn.cursor(23, vim.fn.getline(23):find('COPY', 1, true))
vim.lsp.buf.hover()
local window = await('the hover', function() return vim.b.lsp_floating_preview end)
local seen = { hover = table.concat(vim.fn.getbufline(vim.fn.winbufnr(window), 1, '$'), ' ') }
local before = vim.b.changedtick
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action) return vim.startswith(action.title, 'Sink to its first use') end,
})
await('the move', function() return vim.b.changedtick ~= before end)
seen.lines = vim.fn.getline(23, 24)
report(seen)
"""


def test_sinking_an_instruction(edit, tmp_path):
    shutil.copy(DUMP, tmp_path)
    seen = edit("", MOVING)
    assert "Can move down past 1 instruction" in seen["hover"]
    assert seen["lines"] == DUMP.read_text("utf-8").splitlines()[22:24][::-1]
