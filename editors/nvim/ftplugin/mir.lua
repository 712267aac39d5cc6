-- llc refuses indentation by tabs.
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.bo.commentstring = '; %s'
require('mir_ls.comments').follow_cursor(vim.api.nvim_get_current_buf())
vim.b.undo_ftplugin = 'setlocal expandtab< shiftwidth< commentstring<'

vim.api.nvim_set_hl(0, '@lsp.mod.divergent.mir', { link = 'DiagnosticWarn', default = true })
vim.api.nvim_set_hl(0, '@lsp.mod.laneMask.mir', { link = 'DiagnosticInfo', default = true })
