-- A comment starts with ';' in a body and in the IR, and with '#' in the YAML around them.
local M = {}

--- The `commentstring` for the cursor's line.
function M.at_cursor()
  if vim.fn.getline('.'):find('^%S') then
    return '# %s'
  end
  local key = vim.fn.getline(vim.fn.search('^[^ #]', 'bnW'))
  return (key:find('^body:') or key:find('^%-%-%-%s*|')) and '; %s' or '# %s'
end

function M.follow_cursor(buffer)
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'CursorMovedI' }, {
    group = vim.api.nvim_create_augroup('mir_ls.comments.' .. buffer, {}),
    buffer = buffer,
    callback = function()
      -- Returning true ends the autocommand.
      if vim.bo.filetype ~= 'mir' then
        return true
      end
      vim.bo.commentstring = M.at_cursor()
    end,
  })
end

return M
