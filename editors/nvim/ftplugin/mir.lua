-- llc refuses indentation by tabs.
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
-- A function's body has comments of this kind. The YAML around it has '#'.
vim.bo.commentstring = '; %s'
vim.b.undo_ftplugin = 'setlocal expandtab< shiftwidth< commentstring<'

vim.api.nvim_set_hl(0, '@lsp.mod.divergent.mir', { link = 'DiagnosticWarn', default = true })
vim.api.nvim_set_hl(0, '@lsp.mod.laneMask.mir', { link = 'DiagnosticInfo', default = true })
