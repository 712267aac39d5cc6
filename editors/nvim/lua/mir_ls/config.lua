-- What the user has configured for the server, for the other uses of mir-ls.
local M = {}

--- The server's command line, with `word` in place of `serve`.
function M.command(word)
  local command = vim.lsp.config.mir_ls.cmd
  if type(command) ~= 'table' then
    return { 'mir-ls', word }
  end
  local serve = vim.fn.index(command, 'serve')
  return vim.list_extend(vim.list_slice(command, 1, serve >= 0 and serve or #command), { word })
end

--- The value of a top-level setting, or nil.
function M.setting(name)
  local config = vim.lsp.config.mir_ls
  return vim.tbl_get(config, 'settings', 'mir-ls', name) or vim.tbl_get(config, 'init_options', name)
end

--- false if llc is turned off, its path if one is set, and otherwise nil.
function M.llc()
  local config = vim.lsp.config.mir_ls
  local llc = vim.tbl_extend(
    'force',
    vim.tbl_get(config, 'init_options', 'llc') or {},
    vim.tbl_get(config, 'settings', 'mir-ls', 'llc') or {}
  )
  if llc.enabled == false then
    return false
  end
  return llc.path and llc.path ~= '' and (llc.path:gsub('^~%f[/]', vim.uv.os_homedir)) or nil
end

return M
