-- Registers the debug adapter with nvim-dap. What the user has set up there stays.
local M = {}

local TYPE = 'mir-ls'

local function adapter(start)
  local command = require('mir_ls.config').command('dap')
  start({ type = 'executable', command = command[1], args = vim.list_slice(command, 2) })
end

local function setting(name)
  return function()
    return require('mir_ls.config').setting(name)
  end
end

--- nvim-dap calls the functions when a session starts.
local function configuration(name, llc)
  return {
    type = TYPE,
    request = 'launch',
    name = name,
    program = '${file}',
    ['function'] = require('mir_ls.functions').at_cursor,
    llc = llc,
    llvmRelease = setting('llvmRelease'),
    tables = setting('tables'),
    stopOnEntry = true,
  }
end

local function offer(dap, filetype, ours)
  local configurations = dap.configurations[filetype] or {}
  local has_ours = vim.iter(configurations):any(function(each)
    return each.type == TYPE
  end)
  if not has_ours then
    dap.configurations[filetype] = vim.list_extend(configurations, ours)
  end
end

--- Does nothing while nvim-dap is not on the runtimepath, so that a lazy one stays unloaded.
function M.register()
  if not package.loaded.dap and #vim.api.nvim_get_runtime_file('lua/dap.lua', false) == 0 then
    return
  end
  local dap = require('dap')
  dap.adapters[TYPE] = dap.adapters[TYPE] or adapter
  local passes = configuration('Step through passes', require('mir_ls.config').llc)
  offer(dap, 'llvm', { passes })
  offer(dap, 'mir', { passes, configuration("Step through mir-ls's model", false) })
end

return M
