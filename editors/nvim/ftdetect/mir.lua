vim.filetype.add({
  extension = {
    mir = function(_, buffer)
      return require('mir_ls.filetype').detect(buffer)
    end,
  },
})
