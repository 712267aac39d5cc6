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
