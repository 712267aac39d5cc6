-- :checkhealth mir_ls
local M = {}

local function check_server(command)
  if vim.fn.executable(command[1]) == 0 then
    return vim.health.error(('`%s` is not a program'):format(command[1]), {
      'Install mir-ls, or name it: vim.lsp.config("mir_ls", { cmd = { PATH, "serve" } })',
    })
  end
  local call = vim.tbl_map(function(word)
    return word == 'serve' and '--version' or word
  end, command)
  local done = vim.system(call, { text = true }):wait(20000)
  if done.code == 0 then
    vim.health.ok(('%s at %s'):format(vim.trim(done.stdout), vim.fn.exepath(command[1])))
  else
    vim.health.error('the server does not start: ' .. vim.trim(done.stderr or ''))
  end
end

function M.check()
  vim.health.start('mir-ls')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or later is needed')
  end
  local command = vim.lsp.config.mir_ls.cmd
  if type(command) == 'table' then
    check_server(command)
  end
  if vim.lsp.is_enabled and not vim.lsp.is_enabled('mir_ls') then
    vim.health.warn('the server is not enabled', { "Add vim.lsp.enable('mir_ls') to init.lua" })
  end
  vim.health.info(('%d running'):format(#vim.lsp.get_clients({ name = 'mir_ls' })))
end

return M
