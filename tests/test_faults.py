"""A bug in one analysis of one function costs only that answer."""

import pytest

from mir_analysis import unit
from mir_analysis.faults import reported_to
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.divergence.marks import register_marks
from mir_analysis.ide.folding.actions import fold_hints
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.snapshot import Document

FUNCTION = """---
name: {}
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY %0
    S_ENDPGM {}
...
"""
TEXT = "# RUN: llc -mtriple=amdgcn %s\n" + "".join(
    FUNCTION.format(*each) for each in [("bad", "0"), ("good", "0"), ("wrong", "")]
)
QUERIES = {
    "errors": lambda document: [d.range.start.line for d in diagnostics(document)],
    "hints": lambda document: [h.position.line for h in pressure_hints(document, 0, 99)],
    "folds": lambda document: [d.range.start.line for d in fold_hints(document)],
    "marks": lambda document: [m.range.start.line for m in register_marks(document, 0, 99)],
}


def spoil(monkeypatch, analysis):
    real = getattr(unit.Unit, analysis).__get__
    failing = property(lambda self: {}[self.name] if self.name == "bad" else real(self))
    monkeypatch.setattr(unit.Unit, analysis, failing)


@pytest.mark.parametrize(
    ("query", "analysis"),
    [("errors", "facts"), ("hints", "pressure"), ("folds", "machine"), ("marks", "uniformity")],
)
def test_the_other_functions_go_on(monkeypatch, query, analysis):
    wanted = [line for line in QUERIES[query](Document(TEXT)) if line > 8]
    spoil(monkeypatch, analysis)
    faults = []
    with reported_to(faults.append):
        assert QUERIES[query](Document(TEXT)) == wanted != []
    assert [fault.args for fault in faults] == [("bad",)]
    with pytest.raises(KeyError):
        QUERIES[query](Document(TEXT))


def test_the_command_reports_the_rest_and_says_so_once(monkeypatch, run, tmp_path):
    spoil(monkeypatch, "facts")
    (tmp_path / "a.mir").write_text(TEXT)
    status, out, err = run("check", "a.mir")
    assert (status, err.count("internal error"), "a.mir:24:" in out) == (2, 1, True)
