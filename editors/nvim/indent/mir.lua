vim.bo.autoindent = true
vim.bo.indentexpr = "v:lua.require'mir_ls.indent'.of_line(v:lnum)"
-- Only a new line is indented. Typing ':' or '#' moves nothing.
vim.bo.indentkeys = 'o,O,!^F'
vim.b.undo_indent = 'setlocal autoindent< indentexpr< indentkeys<'
