-- Keeps the RUN line that was chosen for a buffer in b:mir_ls_run, and tells each new server.
local M = {}

M.SELECT_RUN = 'mir-ls.selectRun'

local function tell(client, buffer)
  local arguments = { vim.uri_from_bufnr(buffer), vim.b[buffer].mir_ls_run }
  local params = { command = M.SELECT_RUN, arguments = arguments }
  client:request('workspace/executeCommand', params, nil, buffer)
end

--- Runs the command of a target's lens.
function M.select(command, context)
  local buffer = vim.uri_to_bufnr(command.arguments[1])
  vim.b[buffer].mir_ls_run = command.arguments[2]
  tell(vim.lsp.get_client_by_id(context.client_id), buffer)
end

function M.set_up()
  vim.api.nvim_create_autocmd('LspAttach', {
    group = vim.api.nvim_create_augroup('mir_ls.target', {}),
    callback = function(event)
      local client = vim.lsp.get_client_by_id(event.data.client_id)
      if client.name == 'mir_ls' and vim.b[event.buf].mir_ls_run then
        tell(client, event.buf)
      end
    end,
  })
end

return M
