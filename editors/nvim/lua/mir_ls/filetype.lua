-- Tells LLVM's .mir files from those of Rust and of the MIR JIT, which share the extension.
local M = {}

local LINES_READ = 200

-- Neither of the others is YAML, or has RUN lines.
local LLVM = { '^%-%-%-', '^name:%s', '^body:%s', '^#%s*RUN:' }
local OTHERS = {
  '^//',
  '^fn%s',
  '^const%s',
  '^static%s',
  '^[%w_.$]+:%s*module%f[%W]',
  '^[%w_.$]+:%s*func%s',
  '^%s*endmodule%f[%W]',
}

local function matches(line, patterns)
  return vim.iter(patterns):any(function(pattern)
    return line:find(pattern) ~= nil
  end)
end

--- 'mir', unless the first telling line is another language's. A new, empty file is ours.
function M.detect(buffer)
  local is_open = buffer and buffer >= 0
  for _, line in ipairs(is_open and vim.api.nvim_buf_get_lines(buffer, 0, LINES_READ, false) or {}) do
    if matches(line, LLVM) then
      break
    elseif matches(line, OTHERS) then
      return nil
    end
  end
  return 'mir'
end

return M
