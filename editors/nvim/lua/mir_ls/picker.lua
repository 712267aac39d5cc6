-- Asks for a pass or a stage: one of the usual ones, or any name that is typed.
local M = {}

local ANOTHER = 'Another pass…'
local offered = {}

function M.complete(typed)
  return vim.tbl_filter(function(name)
    return name:find(typed, 1, true) ~= nil
  end, offered)
end

local function ask(offer, use)
  local items = vim.list_extend(vim.list_slice(offer.choices), { ANOTHER })
  vim.ui.select(items, { prompt = offer.prompt }, function(item)
    if item ~= ANOTHER then
      return use(item)
    end
    offered = vim.list_extend(vim.list_slice(offer.choices), offer.passes)
    local completion = "customlist,v:lua.require'mir_ls.picker'.complete"
    vim.ui.input({ prompt = 'Pass: ', completion = completion }, use)
  end)
end

--- Handles `mir-ls/pickPass`. Neovim runs a request's handler in a coroutine.
function M.pick(_, offer)
  local handler = coroutine.running()
  vim.schedule(function()
    ask(offer, function(name)
      coroutine.resume(handler, name)
    end)
  end)
  return coroutine.yield() or vim.NIL
end

return M
