-- Tells LLVM's .mir files from those of Rust and of the MIR JIT, which share the extension,
-- and llc's and Triton's dumps from other text.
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

local function head(buffer)
  return buffer and buffer >= 0 and vim.api.nvim_buf_get_lines(buffer, 0, LINES_READ, false) or {}
end

--- 'mir', unless the first telling line is another language's. A new, empty file is ours.
function M.detect(buffer)
  for _, line in ipairs(head(buffer)) do
    if matches(line, LLVM) then
      break
    elseif matches(line, OTHERS) then
      return nil
    end
  end
  return 'mir'
end

--- Neovim goes by the first line, and takes IR that starts with a function for LifeLines.
function M.detect_ir(buffer)
  local is_ir = vim.iter(head(buffer)):any(function(line)
    return matches(line, { '^define%s', '^declare%s' })
  end)
  return is_ir and 'llvm' or nil
end

local DUMP_HEAD = 500
-- A log or a mail may put a prefix on each line.
local MACHINE_CODE = [[# Machine code for function \S\+:\|\*\*\* Bad machine code: ]]
-- A label, or an instruction that defines a register, whose opcode has capitals as IR's have not.
local LABEL = [[\S\@1<!bb\.\d\+\%([. ][^:]*\)\=:\s*$]]
local BODY = LABEL .. [[\|\S\@1<![%$]\w\S* = [-a-z ]*\w*\u\w*\u\w*\%( [-%$@0-9A-Za-z]\|\s*$\)]]
-- The IR passes, the live intervals or a log's other output may come first.
-- opt's dumps have no machine code at all.
local LONG_PREAMBLE = [[\*\*\* IR Dump \|\*\{10} INTERVALS \|\<llc\>]]
-- Triton writes a whole .mir file as .txt, and the IR comes first.
local YAML = [[^--- |\s*$\|^name:\s]]
local YAML_BODY = [[^body:\s\+|]]

local function count(buffer, pattern, last)
  return #vim.fn.matchbufline(buffer, '\\C' .. pattern, 1, last)
end

local function filetype_by_content(buffer)
  local is_yaml = count(buffer, YAML, DUMP_HEAD) > 0 and count(buffer, YAML_BODY, '$') > 0
  if is_yaml and count(buffer, LABEL, '$') > 0 then
    return 'mir'
  end
  local last = count(buffer, LONG_PREAMBLE, DUMP_HEAD) > 0 and '$' or DUMP_HEAD
  if count(buffer, MACHINE_CODE, last) > 0 or count(buffer, BODY, DUMP_HEAD) > 1 then
    return 'mirdump'
  end
end

--- Gives a dump its filetype, once, so that the user can change it. Neovim takes any text that
--- starts with '#' for 'conf'.
function M.recognize_dump(buffer)
  local is_unclaimed = vim.list_contains({ '', 'text', 'log', 'conf' }, vim.bo[buffer].filetype)
  if not is_unclaimed or vim.bo[buffer].buftype ~= '' or vim.b[buffer].mir_ls_dump then
    return
  end
  local filetype = filetype_by_content(buffer)
  if filetype then
    vim.b[buffer].mir_ls_dump = true
    vim.bo[buffer].filetype = filetype
  end
end

return M
