-- Helpers for the scripts in test_nvim.py, which look at what a user would see.
function _G.await(what, probe)
  local found
  local function done()
    found = probe()
    return found and true or false
  end
  assert(vim.wait(30000, done, 10), 'gave up waiting for ' .. what)
  return found
end

--- The hint drawn on a line, counted from 1.
function _G.hint_on(line)
  vim.cmd('redraw!')
  local namespace = vim.api.nvim_create_namespace('nvim.lsp.inlayhint')
  local from, to = { line - 1, 0 }, { line - 1, -1 }
  local mark = vim.api.nvim_buf_get_extmarks(0, namespace, from, to, { details = true })[1]
  return mark and vim.trim(vim.iter(mark[4].virt_text):flatten():filter(function(part)
    return part ~= 'LspInlayHint'
  end):join(''))
end

function _G.await_hint(line, other_than)
  return await('a hint on line ' .. line, function()
    local hint = hint_on(line)
    return hint ~= other_than and hint
  end)
end

function _G.report(value)
  io.stdout:write(vim.json.encode(value))
end
