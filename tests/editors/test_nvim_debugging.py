"""The plugin's part in debugging, dumps and running llc. A stand-in takes nvim-dap's place."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from debugging import Debugger

FIXTURES = Path(__file__).parents[2] / "editors" / "vscode" / "test"
SCALE = (FIXTURES / "scale.mir").read_text("utf-8").partition("---\nname: mistyped")[0]
DUMP = """\
# Machine code for function f: NoPHIs, TracksLiveness

0B\tbb.0:
16B\t  %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
32B\t  S_ENDPGM 0, implicit %0:vgpr_32

# End machine code for function f.
"""
# What nvim-dap does with a configuration and its adapter when a session starts.
LAUNCH = """
local function launch(configuration)
  local request = vim.tbl_map(function(value)
    if type(value) == 'function' then return value() end
    return value
  end, configuration)
  request.program = request.program:gsub('${file}', vim.fn.expand('%:p'))
  require('dap').adapters[request.type](function(adapter)
    if adapter.enrich_config then
      adapter.enrich_config(request, function(enriched) request = enriched end)
    end
    request.adapter = { type = adapter.type, command = adapter.command, args = adapter.args }
  end, request)
  return request
end
"""


@pytest.fixture
def dap(tmp_path):
    """The Lua that puts the stand-in on the runtimepath."""
    files = {"lua/dap.lua": "return { adapters = {}, configurations = {} }", "plugin/dap.lua": ""}
    for name, text in files.items():
        path = tmp_path / "pack" / "some" / "opt" / "nvim-dap" / name
        path.parent.mkdir(parents=True)
        path.write_text(text)
    return f"vim.opt.packpath:append([[{tmp_path}]]) vim.cmd.packadd('nvim-dap')\n"


def llc_settings(table):
    return f"vim.lsp.config('mir_ls', {{ settings = {{ ['mir-ls'] = {{ llc = {table} }} }} }})\n"


@pytest.mark.parametrize("is_lazy", [False, True])
def test_the_adapter_is_registered(edit, dap, is_lazy):
    before, after = ("", dap) if is_lazy else (dap, "")
    passes, model, _ = edit(
        SCALE,
        after + LAUNCH + "report(vim.tbl_map(launch, require('dap').configurations.mir))",
        before + llc_settings("{ path = 'llc-21' }")
        + "vim.lsp.config('mir_ls', { cmd = { 'env', 'mir-ls', 'serve', '--stdio' } })",
    )  # fmt: skip
    assert passes["adapter"] == {"type": "executable", "command": "env", "args": ["mir-ls", "dap"]}
    assert (passes["function"], passes["llc"], model["llc"]) == ("scale_in_range", "llc-21", False)


def test_a_launch_has_the_editors_target_and_never_a_steps_file(edit, dap):
    script = """
        local passes = require('dap').configurations.mir[1]
        await_hint(9)
        local as_set = launch(passes)
        local select = { command = 'mir-ls.selectRun', arguments = { vim.uri_from_bufnr(0), 2 } }
        vim.lsp.get_clients()[1]:request_sync('workspace/executeCommand', select, 60000)
        local switched = launch(passes)
        vim.cmd.edit('mir-ls-steps-gone/000-input.mir')
        report({ as_set, switched, launch(passes) })
    """
    settings = "{ settings = { ['mir-ls'] = { target = { cpu = 'gfx950' } } } }"
    as_set, switched, from_a_step = edit(
        SCALE, LAUNCH + script, dap + f"vim.lsp.config('mir_ls', {settings})"
    )
    assert (as_set.get("target"), as_set.get("run")) == ({"cpu": "gfx950"}, None)
    assert (switched.get("target"), switched.get("run")) == (None, 2)
    assert from_a_step == switched


def test_values_are_debugged_in_the_file_or_in_a_step(edit, dap, mir_ls):
    script = """
        local dap = require('dap')
        local values = launch(dap.configurations.mir[3])
        launch(dap.configurations.mir[1])
        local step = { mode = 'values', program = '/mir-ls-steps-1/000-input.mir', target = { cpu = 'gfx942' } }
        local function request(_, command, _, use) use(command ~= 'mir-ls/runStep' or nil, step) end
        dap.session = function() return { config = { type = 'mir-ls' }, request = request } end
        dap.run = function(configuration) report({ values, launch(configuration) }) end
        vim.cmd('MirLs runstep')
    """
    values, of_step = edit(SCALE, LAUNCH + script, dap)
    assert of_step["program"] == "/mir-ls-steps-1/000-input.mir"
    with closing(Debugger(mir_ls)) as debugger:
        assert debugger.launch(**values).go() == "scale_in_range"
        assert debugger.evaluate("exec") == "lanes {0…63}"


def test_the_users_own_set_up_stays(edit, dap):
    own = """
        local dap = require('dap')
        dap.adapters['mir-ls'] = 'mine'
        dap.configurations.mir = { { type = 'mir-ls', name = 'Mine' } }
        dap.configurations.llvm = { { type = 'lldb', name = 'Other' } }
    """
    script = "vim.cmd.edit('b.mir') report(vim.inspect(require('dap')))"
    seen = edit(
        SCALE,
        script,
        dap.replace("packadd('nvim-dap')", "packadd({ 'nvim-dap', bang = true })") + own,
    )
    assert '["mir-ls"] = "mine"' in seen
    names = ("Mine", "Other", "Step through passes", "model")
    assert [seen.count(name) for name in names] == [1, 1, 1, 0]


def test_the_function_at_the_cursor(edit, tmp_path):
    cases = json.loads((FIXTURES / "cursors.json").read_text("utf-8"))
    script = "local seen = {}\n"
    for number, (extension, text, _) in enumerate(cases):
        (tmp_path / f"{number}.{extension}").write_text(text.replace("‸", "") + "\n", "utf-8")
        line = text.partition("‸")[0].count("\n") + 1
        script += f"""
            vim.cmd('edit +{line} {number}.{extension}')
            table.insert(seen, {{ vim.bo.filetype, require('mir_ls.functions').at_cursor() or vim.NIL }})
        """
    filetypes = {"mir": "mir", "ll": "llvm"}
    assert edit("", script + "report(seen)") == [[filetypes[kind], name] for kind, _, name in cases]


def test_dumps_are_told_from_other_text(edit, tmp_path):
    ir = "; *** IR Dump After Early CSE (early-cse) ***\n" + "declare void @f()\n" * 600
    files = {
        "after.txt": ("# After Greedy Register Allocator\n" + DUMP, "mirdump"),
        "blank.log": ("\n\n" + DUMP, "mirdump"),
        "bare": (DUMP, "mirdump"),
        "all.txt": (ir + DUMP, "mirdump"),
        "ci.log": ("".join(f"12:00:01 {line}" for line in DUMP.splitlines(True)), "mirdump"),
        "body.txt": ("> %0:gr32 = COPY $edi\n> $eax = COPY %0\n", "mirdump"),
        "report.txt": ("*** Bad machine code: Expected a register ***\n", "mirdump"),
        "script.txt": ("$a = MAX_SIZE;\n$b = new ArrayObject();\n%1 = add i32 %0, 1\n", "text"),
        "form.txt": ("name: bug\nbody: |\n  What happened?\n", "text"),
        "opt.txt": (ir, "text"),
        "notes.txt": ("# After lunch\n", "text"),
        "report.md": (DUMP, "markdown"),
    }
    script = "local seen = {}\n"
    for name, (text, _) in files.items():
        (tmp_path / name).write_text(text)
        script += f"vim.cmd.edit('{name}') table.insert(seen, vim.bo.filetype)\n"
    script += """
        vim.cmd('enew | read bare | doautocmd TextChanged')
        report({ seen, vim.bo.filetype })
    """
    assert edit("", script) == [[filetype for _, filetype in files.values()], "mirdump"]


def test_a_dump_has_colours_and_hints_and_converts(edit, tmp_path):
    (tmp_path / "dump.txt").write_text(DUMP)
    groups, hint, converted = edit(
        "",
        """
        vim.cmd.edit('dump.txt')
        local groups = vim.tbl_map(function(place)
          return vim.fn.synIDattr(vim.fn.synID(place[1], place[2], false), 'name')
        end, { { 1, 3 }, { 4, 1 }, { 4, 7 }, { 4, 22 } })
        local hint = await_hint(4)
        vim.cmd('MirLs convert')
        await('the file', function() return vim.fn.search('^body:') > 0 end)
        report({ groups, hint, vim.fn.getline(1, '$') })
        """,
    )
    assert groups == ["mirDumpHeading", "mirDumpSlot", "mirVirtual", "mirOpcode"]
    assert "V:1" in hint
    assert any(line.strip().startswith("%0:vgpr_32 = V_MOV_B32_e32") for line in converted)


def test_the_commands_that_run_llc(edit, llc):
    folded, compared, shown = edit(
        SCALE,
        f"""
        local source = vim.api.nvim_get_current_buf()
        local function result(command)
          local before = vim.api.nvim_get_current_buf()
          vim.cmd(command)
          await(command, function() return vim.api.nvim_get_current_buf() ~= before end)
          local text = table.concat(vim.fn.getline(1, '$'), '\\n')
          vim.cmd.buffer(source)
          return text
        end
        await_hint(9)
        vim.fn.cursor(9, 1)
        local folded, compared = result('MirLs pass si-fold-operands'), result('MirLs compare')
        vim.cmd.edit([[{FIXTURES / "sums.ll"}]])
        report({{ folded, compared, result('MirLs mir finalize-isel') }})
        """,
        llc_settings(f"{{ path = [[{llc}]] }}"),
    )
    assert "V_LSHLREV_B32_e64 4, " in folded
    assert "llc 22" in compared
    assert "GLOBAL_LOAD_DWORDX2" in shown


def test_the_health_check_shows_llc(edit, llc):
    script = """
        vim.cmd('checkhealth mir_ls')
        report(await('a report', function()
          return vim.fn.search('running') > 0 and table.concat(vim.fn.getline(1, '$'), '\\n')
        end))
    """
    assert "OK llc 22." in edit("", script, llc_settings(f"{{ path = [[{llc}]] }}"))
    assert "`no-llc`, which is not" in edit("", script, llc_settings("{ path = 'no-llc' }"))
