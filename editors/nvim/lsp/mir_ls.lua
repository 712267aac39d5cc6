local target = require('mir_ls.target')

target.set_up()
require('mir_ls.hints').set_up()
require('mir_ls.lenses').set_up()

return require('mir_ls.lenses').configure({
  cmd = { 'mir-ls', 'serve' },
  filetypes = { 'mir', 'mirdump' },
  -- An edit costs the server a few milliseconds, so Neovim need not hold it back for 150.
  flags = { debounce_text_changes = 20 },
  capabilities = {
    experimental = {
      ['mir-ls/showText'] = true,
      ['mir-ls/pickPass'] = true,
      ['mir-ls/previewEdit'] = true,
      ['mir-ls/startDebugging'] = true,
    },
  },
  handlers = {
    ['mir-ls/showText'] = require('mir_ls.results').show,
    ['mir-ls/pickPass'] = require('mir_ls.picker').pick,
    ['mir-ls/previewEdit'] = require('mir_ls.results').preview,
    ['mir-ls/startDebugging'] = require('mir_ls.dap').start,
  },
  commands = { [target.SELECT_RUN] = target.select },
})
