-- Registers the debug adapter with nvim-dap. What the user has set up there stays.
local M = {}

local TYPE = 'mir-ls'
local STEP_FILE = '[/\\]mir%-ls%-steps%-[^/\\]+[/\\][^/\\]+$'

local last_launch

--- The number of the RUN line that was chosen for the file. The active target's lens has it.
local function chosen_run(program)
  local uri = vim.uri_from_fname(vim.fn.fnamemodify(program, ':p'))
  local client = vim.lsp.get_clients({ name = 'mir_ls', bufnr = vim.uri_to_bufnr(uri) })[1]
  local params = { textDocument = { uri = uri } }
  local answer = client and client:request_sync('textDocument/codeLens', params, 20000)
  for _, lens in ipairs(answer and answer.result or {}) do
    if lens.command.command == 'mir-ls.selectRun' and vim.startswith(lens.command.title, 'Target:') then
      return lens.command.arguments[2]
    end
  end
end

--- Gives any configuration, the user's too, the target that the editor shows.
local function enrich_config(given, use)
  local launch = vim.deepcopy(given)
  if type(launch.program) ~= 'string' then
    return use(launch)
  end
  -- Starting from a step's file means the function that it is a step of.
  local is_of_passes = launch.mode ~= 'values'
  if is_of_passes and last_launch and launch.program:match(STEP_FILE) then
    launch.program, launch['function'] = last_launch.program, last_launch['function']
  end
  if launch.target == nil and launch.run == nil then
    launch.run = chosen_run(launch.program)
    launch.target = not launch.run and require('mir_ls.config').setting('target') or nil
  end
  last_launch = is_of_passes and launch or last_launch
  use(launch)
end

local function adapter(start)
  local command = require('mir_ls.config').command('dap')
  start({
    type = 'executable',
    command = command[1],
    args = vim.list_slice(command, 2),
    enrich_config = enrich_config,
  })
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
  local values = vim.tbl_extend('error', configuration('Step through values'), { mode = 'values' })
  offer(dap, 'mir', { passes, configuration("Step through mir-ls's model", false), values })
end

--- Handles `mir-ls/startDebugging`.
function M.start(_, launch)
  local is_installed, dap = pcall(require, 'dap')
  if not is_installed then
    local message = 'mir-ls: debugging needs nvim-dap. The input is in ' .. launch.input
    return vim.notify(message, vim.log.levels.WARN)
  end
  M.register()
  dap.run(vim.tbl_extend('keep', launch, { type = TYPE, request = 'launch' }), { new = true })
end

--- Debugs the values of the function as the current pass left it, in a session of its own.
function M.run_step(complain)
  local session = package.loaded.dap and require('dap').session()
  if not session or session.config.type ~= TYPE then
    return complain('no session is stepping through passes')
  end
  session:request('mir-ls/runStep', vim.empty_dict(), function(failure, launch)
    if failure then
      return complain(failure.message)
    end
    require('dap').run(vim.tbl_extend('keep', launch, { type = TYPE, request = 'launch' }), { new = true })
  end)
end

return M
