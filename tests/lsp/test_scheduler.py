"""Background work gives way to every task, and loses nothing to one that changes no text."""

from collections import Counter

import pytest

from mir_analysis.cancel import checkpoint, interruptible
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.snapshot import Document
from mir_analysis.syntax.chunk import work_done
from mir_analysis.text import Position, Range
from mir_ls.lsp.scheduler import Scheduler
from mir_ls.lsp.server import Server

ADD = "V_ADD_U32_e32"


def many_blocks(count):
    lines = ["# RUN: llc -mtriple=amdgcn -mcpu=gfx90a %s", "---", "name: f"]
    lines += ["tracksRegLiveness: true", "body: |", "  bb.0:", "    %x0:vgpr_32 = IMPLICIT_DEF"]
    for n in range(count):
        lines += [f"  bb.{n + 1}:", f"    %x{n + 1}:vgpr_32 = {ADD} 1, %x{n}, implicit $exec"]
    lines += [f"    %wrong:sreg_32 = {ADD} 1, %x{count}, implicit $exec", "    S_ENDPGM 0", "..."]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("message", "starts"),
    [
        ({"method": "textDocument/hover", "id": 1}, 1),
        ({"method": "inlayHint/resolve", "id": 1}, 1),
        ({"method": "workspace/executeCommand", "id": 1}, 4),
        ({"method": "textDocument/didChange"}, 4),
    ],
)
def test_only_a_message_that_may_change_a_text_makes_work_start_again(message, starts, monkeypatch):
    monkeypatch.setattr("mir_ls.lsp.server.Collector", lambda: Scheduler())
    protocol = Server(lambda _: []).protocol
    counts = Counter()
    monkeypatch.setattr(protocol, "_dispatch", lambda _: counts.update(["handled"]))

    def work():
        counts["starts"] += 1
        while counts["handled"] < 3:
            protocol.handle_message({"jsonrpc": "2.0", **message})
            checkpoint()
        protocol.scheduler.stop()

    protocol.scheduler.in_background("key", work)
    protocol.scheduler.run()
    assert counts == {"starts": starts, "handled": 3}


def test_a_request_waits_for_the_edit_before_it():
    scheduler, order = Scheduler(), []

    def work():
        scheduler.submit(lambda: order.append("first"), keeps_text=True)
        scheduler.submit(lambda: order.append("edit"))
        scheduler.submit(lambda: order.append("second"), keeps_text=True)
        scheduler.stop()
        checkpoint()
        order.append("went on")

    scheduler.in_background("key", work)
    scheduler.run()
    assert order == ["first", "edit", "second"]


def answers(document):
    return hover(document, Position(6, 6), str), pressure_hints(document, 0, 20)


def diagnosed_with_requests(document, first):
    """With requests at every checkpoint from the `first` on. Also says how many there were."""
    passed, answered = [], []

    def answer():
        passed.append(None)
        if len(passed) > first:
            with interruptible(lambda: False):
                answered.append(answers(document))
        return False

    with interruptible(answer):
        return diagnostics(document), answered, len(passed)


@pytest.mark.parametrize("is_edited", [False, True])
def test_requests_inside_diagnostics_change_no_result_and_repeat_no_work(is_edited):
    def opened():
        document = Document(many_blocks(3))
        if is_edited:
            diagnostics(document)
            answers(document)
            document.edit(Range(Position(7, 0), Position(7, 0)), "    S_NOP 0, implicit %x0\n")
        work_done.clear()
        return document

    alone = opened()
    expected, _, checkpoints = diagnosed_with_requests(alone, float("inf"))
    expected_answers, work_alone = answers(alone), work_done.copy()
    assert expected
    for first in range(checkpoints):
        found, answered, _ = diagnosed_with_requests(opened(), first)
        assert found == expected
        assert answered
        assert all(each == expected_answers for each in answered)
        assert work_done["lines parsed"] == work_alone["lines parsed"]
        # Only the piece whose checkpoint the requests came at can be done twice.
        assert work_done.total() <= work_alone.total() + 1
