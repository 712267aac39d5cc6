-- Shows the lenses with the active target and each function's allocation. Neovim leaves them off by default.
local M = {}

--- Neovim 0.11 fetches lenses only when told to.
local function keep_fresh(buffer)
  local function refresh()
    vim.lsp.codelens.refresh({ bufnr = buffer })
  end
  vim.api.nvim_create_autocmd({ 'BufEnter', 'InsertLeave', 'TextChanged' }, {
    group = vim.api.nvim_create_augroup('mir_ls.lenses.' .. buffer, {}),
    buffer = buffer,
    callback = refresh,
  })
  refresh()
end

--- What the server's configuration needs in Neovim 0.11, which would not hear of a new estimate.
function M.configure(config)
  if not vim.lsp.codelens.enable then
    config.capabilities.workspace = { codeLens = { refreshSupport = true } }
    config.handlers['workspace/codeLens/refresh'] = function(_, _, context)
      for buffer in pairs(vim.lsp.get_client_by_id(context.client_id).attached_buffers) do
        vim.lsp.codelens.refresh({ bufnr = buffer })
      end
      return vim.NIL
    end
  end
  return config
end

function M.set_up()
  vim.api.nvim_create_autocmd('LspAttach', {
    group = vim.api.nvim_create_augroup('mir_ls.lenses', {}),
    callback = function(event)
      if vim.lsp.get_client_by_id(event.data.client_id).name ~= 'mir_ls' then
        return
      end
      if vim.lsp.codelens.enable then
        vim.lsp.codelens.enable(true, { bufnr = event.buf })
      else
        keep_fresh(event.buf)
      end
    end,
  })
end

return M
