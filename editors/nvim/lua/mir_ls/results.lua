-- Opens the texts that the server makes. MIR is a new file in the current directory, which exists
-- only once the user writes it. A report, and the earlier side of a diff, are read-only.
local M = {}

local function fill(buffer, text)
  local levels = vim.bo[buffer].undolevels
  vim.bo[buffer].undolevels = -1
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(text:gsub('\r?\n$', ''), '\r?\n'))
  vim.bo[buffer].undolevels = levels
  vim.bo[buffer].modified = false
end

--- A path that no file and no buffer has.
local function unused_path(name)
  local stem, number = vim.fs.joinpath(vim.fn.getcwd(), (name:gsub('%.mir$', ''))), 1
  local path = stem .. '.mir'
  while vim.uv.fs_lstat(path) or vim.fn.bufexists(path) == 1 do
    number = number + 1
    path = ('%s.%d.mir'):format(stem, number)
  end
  return path
end

local function unsaved(name, text)
  local buffer = vim.fn.bufadd(unused_path(name))
  vim.fn.bufload(buffer)
  fill(buffer, text)
  vim.bo[buffer].buflisted = true
  -- There is no file to read it from again.
  vim.bo[buffer].bufhidden = 'hide'
  vim.bo[buffer].filetype = 'mir'
  return buffer
end

local function read_only(name, text)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, ('mir-ls://%d/%s'):format(buffer, name))
  fill(buffer, text)
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].bufhidden = 'wipe'
  return buffer
end

--- Handles `mir-ls/showText`.
function M.show(_, result)
  local open = vim.endswith(result.name, '.mir') and unsaved or read_only
  local buffer = open(result.name, result.text)
  if type(result.before) == 'string' then
    local before = read_only('before', result.before)
    vim.bo[before].syntax = 'mir'
    vim.cmd('tab sbuffer ' .. before)
    vim.cmd.diffthis()
    vim.cmd('rightbelow vertical sbuffer ' .. buffer)
    vim.cmd.diffthis()
  else
    vim.cmd('hide buffer ' .. buffer)
  end
  vim.fn.cursor(result.line + 1, 1)
end

return M
