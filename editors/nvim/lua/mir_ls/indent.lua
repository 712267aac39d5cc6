-- A line is indented one step after `body: |` and after a block's label.
local M = {}

local KEEP = -1

local function is_label(text)
  return (text:gsub('%s*;.*', '')):find('^%s*bb%.%d+.*:%s*$') ~= nil
end

function M.of_line(number)
  local previous = vim.fn.prevnonblank(number - 1)
  local above, text = vim.fn.getline(previous), vim.fn.getline(number)
  -- An empty body or block is followed by the end of the document, or by the next label.
  if vim.startswith(text, '...') or vim.startswith(text, '---') then
    return KEEP
  end
  if above:find('^%s*body%s*:%s*|') or (is_label(above) and not is_label(text)) then
    return vim.fn.indent(previous) + vim.fn.shiftwidth()
  end
  return KEEP
end

return M
