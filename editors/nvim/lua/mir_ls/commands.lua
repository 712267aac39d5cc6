-- What `:MirLs` can do. Each takes the client of the current buffer.
local M = {}

local SELECT_RUN = require('mir_ls.target').SELECT_RUN

local function complain(message)
  vim.notify('mir-ls: ' .. message, vim.log.levels.WARN)
end

--- Neovim first sends the edits that it holds back, but only for a buffer named by its real number.
local function ask(client, method, params, use)
  client:request(method, params, function(failure, result)
    if failure then
      return complain(failure.message)
    end
    use(result)
  end, vim.api.nvim_get_current_buf())
end

local function with_lenses(client, use)
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  ask(client, 'textDocument/codeLens', params, function(lenses)
    use(lenses or {})
  end)
end

local actions = {}

function actions.target(client)
  local buffer = vim.api.nvim_get_current_buf()
  with_lenses(client, function(lenses)
    local choices = vim.tbl_filter(function(lens)
      return lens.command.command == SELECT_RUN
    end, lenses)
    vim.ui.select(choices, {
      prompt = 'Target',
      format_item = function(lens)
        return lens.command.title
      end,
    }, function(lens)
      if lens then
        client:exec_cmd(lens.command, { bufnr = buffer })
      end
    end)
  end)
end

function actions.pictures(client)
  local arguments = { vim.uri_from_bufnr(0), vim.fn.line('.') - 1 }
  local params = { command = 'mir-ls.picture', arguments = arguments }
  ask(client, 'workspace/executeCommand', params, function(page)
    if not page then
      return complain('the cursor is in no function')
    end
    -- Neovim removes its temporary folder when it exits.
    local path = vim.fn.tempname() .. '.html'
    vim.fn.writefile(vim.split(page.html, '\n'), path)
    local _, failure = vim.ui.open(path)
    if failure then
      complain(('%s; the page is %s'):format(failure, path))
    end
  end)
end

local function execute(client, command, ...)
  local params = { command = command, arguments = { vim.uri_from_bufnr(0), ... } }
  ask(client, 'workspace/executeCommand', params, function() end)
end

function actions.allocated(client)
  execute(client, 'mir-ls.showAllocation', vim.fn.line('.') - 1)
end

--- `:MirLs run`, and then `:MirLs run show` or `:MirLs run clear`.
function actions.run(client, what)
  local commands = { show = 'mir-ls.showRun', clear = 'mir-ls.clearRun' }
  if what and not commands[what] then
    return complain('expected run, run show or run clear')
  end
  execute(client, commands[what] or 'mir-ls.runFunction', vim.fn.line('.') - 1)
end

--- `:MirLs changes`, `:MirLs changes saved` or `:MirLs changes git`.
function actions.changes(client, version)
  execute(client, 'mir-ls.compareEdit', vim.fn.line('.') - 1, version)
end

--- `:MirLs checks` for the function, or `:MirLs checks file`.
function actions.checks(client, scope)
  if scope == 'file' then
    execute(client, 'mir-ls.updateChecks')
  elseif scope then
    complain('expected checks or checks file')
  else
    execute(client, 'mir-ls.updateChecks', vim.fn.line('.') - 1)
  end
end

function actions.start(client)
  execute(client, 'mir-ls.startTest')
end

function actions.hazards(client)
  execute(client, 'mir-ls.findHazards', vim.fn.line('.') - 1)
end

function actions.pass(client, name)
  execute(client, 'mir-ls.runPass', vim.fn.line('.') - 1, name)
end

function actions.compare(client)
  execute(client, 'mir-ls.compareAllocation', vim.fn.line('.') - 1)
end

function actions.extract(client, kept)
  if kept and kept ~= 'ir' then
    return complain('expected `extract` or `extract ir`')
  end
  execute(client, 'mir-ls.extractFunction', vim.fn.line('.') - 1, kept)
end

function actions.convert(client)
  execute(client, 'mir-ls.convertDump', vim.fn.line('.') - 1)
end

--- The server is attached to no .ll file, and may not be running.
local function show_mir(stage)
  if vim.fn.expand('%:e') ~= 'll' or vim.bo.modified then
    return complain('expected a saved .ll file')
  end
  local id = vim.lsp.start(vim.lsp.config.mir_ls, { attach = false })
  local client = id and vim.lsp.get_client_by_id(id)
  local function is_ready()
    return client.initialized
  end
  if not client or not vim.wait(20000, is_ready) then
    return complain('the server does not start; see :checkhealth mir_ls')
  end
  execute(client, 'mir-ls.showMir', stage)
end

function actions.restart(client)
  local buffers = vim.tbl_keys(client.attached_buffers)
  client:stop(true)
  vim.wait(5000, function()
    return vim.lsp.get_client_by_id(client.id) == nil
  end)
  for _, buffer in ipairs(buffers) do
    vim.lsp.start(vim.lsp.config.mir_ls, { bufnr = buffer })
  end
end

function M.names()
  local names = vim.list_extend(vim.tbl_keys(actions), { 'log', 'mir', 'runstep' })
  table.sort(names)
  return names
end

function M.run(name, ...)
  -- A stage may be two words: `before PASS`.
  local argument = ... and table.concat({ ... }, ' ')
  local client = vim.lsp.get_clients({ name = 'mir_ls', bufnr = 0 })[1]
  if name == 'log' then
    vim.cmd('split ' .. vim.fn.fnameescape(vim.lsp.log.get_filename()))
  elseif name == 'mir' then
    show_mir(argument)
  elseif name == 'runstep' then
    require('mir_ls.dap').run_step(complain)
  elseif not actions[name] then
    complain('expected one of ' .. table.concat(M.names(), ', '))
  elseif not client then
    complain('the server is not running for this buffer; see :checkhealth mir_ls')
  else
    actions[name](client, argument)
  end
end

return M
