"""What `TRITON_DUMP_MIR` writes: MIR with a scheduling DAG, and `$vcc_lo` on wave32."""

import subprocess
from pathlib import Path

import pytest

from mir_analysis.ide.allocation.report import allocation_of
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.dumps.repair import repair
from mir_analysis.ide.edits import edited_lines
from mir_analysis.ide.folding.foldable import why_not_foldable
from mir_analysis.regalloc.allocate import Allocation
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range
from support import run_llc, wrap

DUMP = (Path(__file__).parent / "triton.txt").read_text("utf-8")
REPAIRED = DUMP.partition("---\n=====")[0].replace("$vcc_lo", "$vcc")


def repaired(document):
    return "\n".join(edited_lines(document, repair(document).edits))


def run(mir_ls, *arguments):
    return subprocess.run([mir_ls, *arguments], capture_output=True, check=False)


def test_only_what_llvm_refuses_is_reported():
    found = [(entry.range.start.line, entry.severity) for entry in diagnostics(Document(DUMP))]
    assert found == [(23, "error"), (24, "error"), (25, "error"), (30, "information")]


def test_a_misprint_stops_no_analysis_but_another_error_does():
    [unit] = Document(DUMP).units
    assert why_not_foldable(unit) is None
    assert isinstance(allocation_of(unit), Allocation)
    [unit] = Document(DUMP.replace("%4, %0, implicit", "%4 %0, implicit")).units
    assert why_not_foldable(unit) == "it has errors"


def test_on_wave64_half_of_vcc_is_a_mistake():
    document = Document(wrap("bb.0:\n  S_CBRANCH_VCCZ %bb.0, implicit undef $vcc_lo"))
    assert why_not_foldable(document.units[0]) == "it has errors"
    assert repair(document) is None


def test_one_repair_gives_what_llc_loads(llc):
    assert repaired(Document(DUMP)) == REPAIRED
    assert repair(Document(REPAIRED)) is None
    for_22 = REPAIRED.replace("amdgpu11.00", "amdgcn")
    assert run_llc(llc, for_22, flags="-mcpu=gfx1100").returncode == 0


def test_the_repair_follows_an_edit_of_the_body():
    document = Document(DUMP)
    diagnostics(document)
    document.edit(Range(Position(27, 0), Position(27, 0)), "    S_NOP 0\n")
    assert repaired(document) == REPAIRED.replace("    S_ENDPGM", "    S_NOP 0\n    S_ENDPGM")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n")])
def test_convert_repairs_and_keeps_the_rest(mir_ls, tmp_path, saved):
    (tmp_path / "pick.txt").write_bytes(saved(DUMP).encode())
    done = run(mir_ls, "convert", tmp_path / "pick.txt")
    assert (done.returncode, done.stdout.decode()) == (0, saved(REPAIRED))


def test_a_folder_stands_for_its_dumps_but_not_for_other_text(mir_ls, tmp_path):
    (tmp_path / "pick.txt").write_text(DUMP)
    (tmp_path / "notes.txt").write_text("Try a larger tile.\n")
    output = run(mir_ls, "check", tmp_path).stdout.decode()
    assert "pick.txt" in output
    assert "notes.txt" not in output
