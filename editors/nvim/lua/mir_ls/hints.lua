-- Shows the hints, and keeps typing quick in a long buffer.
--
-- Neovim asks for the hints of the whole buffer after each edit, which is how those on other lines
-- stay right. In a long buffer the request is narrowed to the lines near its windows, and is made
-- again when a window leaves them.
local M = {}

local MARGIN = 150
local LONG = 1000

--- The first and last line, from 0, that any window shows of the buffer.
local function visible_lines(buffer)
  local first, last
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    first = math.min(first or math.huge, vim.fn.line('w0', window) - 1)
    last = math.max(last or 0, vim.fn.line('w$', window) - 1)
  end
  return first or 0, last or 0
end

local function narrowed(params, buffer)
  local first, last = visible_lines(buffer)
  first, last = math.max(first - MARGIN, 0), last + MARGIN
  vim.b[buffer].mir_ls_hinted = { first = first, last = last }
  local range = {
    start = { line = first, character = 0 },
    ['end'] = { line = last + 1, character = 0 },
  }
  return vim.tbl_extend('force', params, { range = range })
end

local function follow_windows(buffer)
  local hinted = vim.b[buffer].mir_ls_hinted
  if not hinted or not vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
    return
  end
  local first, last = visible_lines(buffer)
  if first < hinted.first or last > hinted.last then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
end

--- Neovim draws a line once for each version of the text, so an answer for the lines that a window
--- has since left would leave the new ones bare.
local function latest_only(handler, buffer)
  local turn = (vim.b[buffer].mir_ls_turn or 0) + 1
  vim.b[buffer].mir_ls_turn = turn
  return function(...)
    if vim.api.nvim_buf_is_valid(buffer) and vim.b[buffer].mir_ls_turn == turn then
      handler(...)
    end
  end
end

local function narrow_requests(client)
  local request = client.request
  function client:request(method, params, handler, buffer)
    -- A request with a handler of its own is some plugin's.
    if method == 'textDocument/inlayHint' and not handler and (buffer or 0) > 0 then
      handler = latest_only(self.handlers[method] or vim.lsp.handlers[method], buffer)
      vim.b[buffer].mir_ls_hinted = nil
      if vim.api.nvim_buf_line_count(buffer) > LONG then
        params = narrowed(params, buffer)
      end
    end
    return request(self, method, params, handler, buffer)
  end
end

--- Neovim's own handler keeps the old hints, and a redraw before the answer fixes them in place.
local function start_afresh(_, _, context)
  for buffer in pairs(vim.lsp.get_client_by_id(context.client_id).attached_buffers) do
    if vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
      vim.lsp.inlay_hint.enable(false, { bufnr = buffer })
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end
  return vim.NIL
end

--- Autocommands, because a user's own `on_attach` or `on_init` would replace ours.
function M.set_up()
  local group = vim.api.nvim_create_augroup('mir_ls.hints', {})
  vim.api.nvim_create_autocmd('LspAttach', {
    group = group,
    callback = function(event)
      local client = vim.lsp.get_client_by_id(event.data.client_id)
      if client.name ~= 'mir_ls' then
        return
      end
      if not client.mir_ls_narrows then
        client.mir_ls_narrows = true
        narrow_requests(client)
        client.handlers['workspace/inlayHint/refresh'] = start_afresh
      end
      vim.lsp.inlay_hint.enable(true, { bufnr = event.buf })
    end,
  })
  -- One WinScrolled stands for all the windows that moved.
  vim.api.nvim_create_autocmd({ 'WinScrolled', 'BufWinEnter' }, {
    group = group,
    callback = function()
      for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
        follow_windows(vim.api.nvim_win_get_buf(window))
      end
    end,
  })
end

return M
