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

--- Handles `mir-ls/previewEdit`. Neovim runs a request's handler in a coroutine.
function M.preview(_, edit)
  local handler = coroutine.running()
  vim.schedule(function()
    local origin = vim.api.nvim_get_current_win()
    local sides = { read_only('now', edit.before), read_only('proposed', edit.text) }
    for index, split in ipairs({ 'tab', 'rightbelow vertical' }) do
      vim.bo[sides[index]].syntax = 'mir'
      vim.cmd(('%s sbuffer %d'):format(split, sides[index]))
      vim.cmd.diffthis()
    end
    vim.fn.cursor(edit.line + 1, 1)

    local is_accepted = false
    for key, accepts in pairs({ ['<CR>'] = true, q = false }) do
      for _, side in ipairs(sides) do
        vim.keymap.set('n', key, function()
          is_accepted = accepts
          vim.api.nvim_buf_delete(sides[2], { force = true })
        end, { buffer = side, nowait = true })
      end
    end
    -- A window bar, and not a prompt, so that the user can scroll through a long diff.
    vim.wo[0][0].winbar = edit.prompt:gsub('%%', '%%%%') .. '  <Enter> applies, q discards'
    vim.wo[vim.fn.bufwinid(sides[1])][0].winbar = 'Now'
    -- However the preview is closed, the server gets its answer.
    vim.api.nvim_create_autocmd('BufWipeout', {
      buffer = sides[2],
      callback = vim.schedule_wrap(function()
        if vim.api.nvim_buf_is_valid(sides[1]) then
          vim.api.nvim_buf_delete(sides[1], { force = true })
        end
        if vim.api.nvim_win_is_valid(origin) then
          vim.api.nvim_set_current_win(origin)
        end
        coroutine.resume(handler, is_accepted)
      end),
    })
  end)
  return coroutine.yield()
end

return M
