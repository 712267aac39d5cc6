vim.api.nvim_create_user_command('MirLs', function(call)
  require('mir_ls.commands').run(call.args)
end, {
  desc = 'mir-ls: target, pictures, allocated, restart or log',
  nargs = 1,
  complete = function(typed)
    return vim.tbl_filter(function(name)
      return vim.startswith(name, typed)
    end, require('mir_ls.commands').names())
  end,
})
