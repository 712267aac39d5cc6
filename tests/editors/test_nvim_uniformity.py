"""Neovim colours divergent registers and lane masks."""

from pathlib import Path

LOOP = (Path(__file__).parents[1] / "uniformity" / "loop.mir").read_text(encoding="utf-8")
MASK = "    %mask:_(s32) = COPY $exec_lo\n    %one:"


def test_divergent_registers_are_highlighted_and_follow_an_edit(edit):
    seen = edit(
        LOOP.replace("    %one:", MASK),
        """
        local function colour(word)
          vim.fn.search(word, 'cw')  -- Only what is in the window gets highlights.
          vim.cmd('redraw!')
          for _, token in ipairs(vim.inspect_pos().semantic_tokens) do
            if token.opts.hl_group:find('^@lsp%.mod%.') then return token.opts.hl_group_link end
          end
          return false
        end
        local trips = await('a highlight', function() return colour('%trips:') end)
        local seen = { trips = trips, mask = colour('%mask:'), one = colour('%one:') }
        vim.cmd('%substitute/workitem/workgroup/')
        await('the highlight to go', function() return not colour('%trips:') end)
        report(seen)
        """,
    )
    assert seen == {"trips": "DiagnosticWarn", "mask": "DiagnosticInfo", "one": False}
