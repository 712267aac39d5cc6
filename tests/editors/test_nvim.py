"""The runtime directory and the server, in a real headless Neovim."""

from pathlib import Path

import pytest

from support import run_llc, wrap

HERE = Path(__file__).parent

KERNEL = (HERE.parent / "lsp" / "pair.mir").read_text(encoding="utf-8")
MISSPELT = KERNEL.replace("V_MOV_B32_e32", "V_MOV_B32_e23")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_diagnostic_marks_its_token_and_its_fix_mends_it(edit, line_end):
    seen = edit(
        MISSPELT.replace("\n", line_end),
        """
        local found = await('a diagnostic', function() return vim.diagnostic.get(0)[1] end)
        local marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})
        vim.api.nvim_win_set_cursor(0, { 8, 0 })
        vim.lsp.buf.code_action({
          apply = true,
          filter = function(action) return action.title:find('V_MOV_B32_e32%f[^%w_]') end,
        })
        await('the fix', function() return #vim.diagnostic.get(0) == 0 end)
        report({ marked = marked, severity = found.severity, mended = vim.fn.getline(8) })
        """,
    )
    assert seen == {
        "marked": ["V_MOV_B32_e23"],
        "severity": 1,
        "mended": "    %1:vgpr_32 = /* é😀 */ V_MOV_B32_e32 0, implicit $exec",
    }


def test_a_fold_is_applied_and_llc_accepts_the_saved_file(edit, llc, tmp_path):
    pair = "  %k:sreg_64 = S_MOV_B64_IMM_PSEUDO 21474836489"
    text = wrap(f"bb.0:\n{pair}\n  %h:vgpr_32 = COPY %k.sub1\n  S_ENDPGM 0, implicit %h")
    code = edit(
        text,
        """
        local hint = await('a hint', function() return vim.diagnostic.get(0)[1] end)
        vim.api.nvim_win_set_cursor(0, { hint.lnum + 1, 0 })
        vim.lsp.buf.code_action({
          apply = true,
          filter = function(action) return action.title:find('Set %h to 5', 1, true) end,
        })
        await('the fold', function() return vim.bo.modified end)
        vim.cmd('silent write')
        report(hint.code)
        """,
    )
    saved = (tmp_path / "a file.mir").read_text(encoding="utf-8")
    assert code == "fold-immediate"
    assert saved == text.replace("COPY %k.sub1", "V_MOV_B32_e32 5, implicit $exec")
    assert run_llc(llc, saved).returncode == 0


def test_an_edit_changes_the_hints_on_other_lines(edit):
    before, after = edit(
        KERNEL,
        """
        local before = await_hint(8)
        vim.cmd([[10substitute/%0.sub1/%0/]])
        report({ before, await_hint(8, before) })
        """,
    )
    assert "2" in before
    assert "3" in after


def test_hints_follow_the_window_in_a_long_buffer(edit):
    seen = edit(
        KERNEL.replace("    S_NOP 0, implicit %1\n", "    S_NOP 0, implicit %1\n" * 3000),
        """
        local top = await_hint(10)
        local asked = #vim.lsp.inlay_hint.get({ bufnr = 0 })
        vim.cmd('normal! 2500Gzz')
        vim.api.nvim_exec_autocmds('WinScrolled', {})  -- A script never reaches the main loop.
        report({ top = top, asked = asked, far = await_hint(2500) })
        """,
    )
    assert seen["far"] == seen["top"]
    assert seen["asked"] < 300


def test_hover_shows_the_lanes_of_an_operand(edit):
    shown = edit(
        KERNEL,
        """
        await_hint(8)
        vim.fn.search('%0.sub1')
        vim.lsp.buf.hover()
        local window = await('a hover', function() return vim.b.lsp_floating_preview end)
        report(table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false), '\\n'))
        """,
    )
    assert "vreg_64" in shown
    assert "sub1" in shown


def test_a_lens_switches_the_target_and_the_hints(edit):
    seen = edit(
        "# RUN: llc -mtriple=aarch64 %s\n# RUN: llc -mtriple=mips64 %s\n"
        "---\nname: f\nbody: |\n  bb.0:\n    %0:gpr32 = IMPLICIT_DEF\n...\n",
        """
        local before = await_hint(7)
        await('the lenses', function() return #vim.lsp.codelens.get(vim.lsp.codelens.enable and {} or 0) >= 2 end)
        vim.api.nvim_win_set_cursor(0, { 2, 0 })
        vim.ui.select = function(lenses, _, choose) choose(lenses[1], 1) end
        vim.lsp.codelens.run()
        report({ before, await_hint(7, before) })
        """,
    )
    assert seen == ["GPR:1▲", "DSPR:1▲"]


def test_settings_choose_the_target(edit):
    line = edit(
        KERNEL.replace("amdgcn-amd-amdhsa", "nonesuch").replace("S_NOP", "S_NOPE"),
        """
        report(await('an error', function()
          return vim.diagnostic.get(0, { severity = 1, lnum = 8 })[1]
        end).lnum)
        """,
        "vim.lsp.config('mir_ls', { settings = { ['mir-ls'] = { target = { triple = 'amdgcn' } } } })",
    )
    assert line == 8


@pytest.mark.parametrize(
    ("text", "is_ours"),
    [
        (KERNEL, True),
        ("\ufeff" + KERNEL, True),
        ("", True),
        ("--- |\n  ; fn main\n...\n", True),
        ("// MIR for `main` after built\n\nfn main() -> () {\n}\n", False),
        ("fn main() -> () {\n    let mut _0: ();\n}\n", False),
        (
            "# A sieve\nm_sieve: module\n  export sieve\nsieve: func i32\n  endfunc\n  endmodule\n",
            False,
        ),
    ],
    ids=["llvm", "bom", "empty", "embedded-ir", "rust-dump", "rust", "mir-jit"],
)
def test_only_llvm_files_get_the_filetype(edit, text, is_ours):
    assert edit(text, "report(vim.bo.filetype == 'mir')") == is_ours
