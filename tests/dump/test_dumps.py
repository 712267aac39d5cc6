"""What llc prints, as a document and converted back."""

import re
from pathlib import Path

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.dumps.conversion import convert
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.navigation.definitions import definitions
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.snapshot import Document, Options
from mir_analysis.text import Position
from support import GFX90A, run_llc, wrap

SCALE = (Path(__file__).parents[1] / "dap" / "scale.mir").read_text()
PRINT = "-run-pass=machineinstr-printer", "-filetype=null"
STALE = """
    bb.0:
      undef %0.sub0:vreg_64_align2 = V_MOV_B32_e32 0, implicit $exec
      S_NOP 0, implicit %0.sub0
      S_NOP 1, implicit %0.sub1
      S_ENDPGM 0
"""


def place_of(document, pattern):
    found = ((n, re.search(pattern, line)) for n, line in enumerate(document.lines))
    return next(Position(line, match.start()) for line, match in found if match)


def labels(text):
    document = Document(text)
    return [hint.label for hint in pressure_hints(document, 0, len(document.lines))]


def loaded(llc, dump):
    text = convert(Document(dump)).text
    return run_llc(llc, text, *PRINT, flags=text.partition("llc ")[2].partition(" -run-pass")[0])


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n")])
def test_a_dump_has_the_hints_of_its_source(llc, saved):
    dump = run_llc(llc, SCALE, "-run-pass=liveintervals", "-print-after-all", "-o=-").stderr
    assert labels(saved(dump)) == labels(SCALE) != []


def test_every_dump_of_a_whole_run_opens_clean_and_converts(llc):
    arguments = "-start-after=finalize-isel", "-print-after-all", "-filetype=null"
    document = Document(run_llc(llc, SCALE, *arguments).stderr)
    assert len(document.units) > 80
    assert [d for d in diagnostics(document) if d.severity in ("error", "warning")] == []
    for text in {convert(document, [unit]).text for unit in document.units}:
        assert run_llc(llc, text).returncode == 0, text


@pytest.mark.parametrize(
    ("flags", "header", "instruction"),
    [
        ("-mtriple=amdgcn -mcpu=gfx1100", "", "%0:sreg_32 = V_CMP_EQ_U32_e64 1, 2, implicit $exec"),
        (
            GFX90A,
            "machineFunctionInfo: {scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'}",
            "S_ENDPGM 0, implicit $sgpr0_sgpr1_sgpr2_sgpr3",
        ),
        (
            "-mtriple=x86_64",
            "stack: [{id: 0, size: 4}]",
            "$eax = MOV32rm %stack.0, 1, $noreg, 0, $noreg",
        ),
    ],
)
def test_what_a_dump_does_not_say_is_inferred(llc, flags, header, instruction):
    text = wrap(f"bb.0:\n  {instruction}", flags=flags, header=f"tracksRegLiveness: true\n{header}")
    dump = run_llc(llc, text, *PRINT, flags=flags).stderr
    again = loaded(llc, dump)
    assert (again.returncode, again.stderr.partition("bb.0")[2]) == (0, dump.partition("bb.0")[2])


def test_a_report_is_an_error_on_its_operand_and_can_be_hovered(llc):
    arguments = "-run-pass=liveintervals", "-verify-machineinstrs", "-filetype=null"
    document = Document(run_llc(llc, wrap(STALE), *arguments).stderr)
    [error] = [found for found in diagnostics(document) if found.severity == "error"]
    assert (error.code, error.message) == ("bad-machine-code", "llc: No live subrange at use")
    assert error.range.start == place_of(document, r"implicit %0\.sub1")
    assert "sub0" in hover(document, place_of(document, "L0{15}3")).markdown
    assert "V_MOV_B32_e32" in hover(document, place_of(document, "16r")).markdown


def test_a_reports_names_lead_to_the_dump(llc):
    arguments = "-run-pass=liveintervals", "-verify-machineinstrs", "-filetype=null"
    document = Document(run_llc(llc, wrap(STALE), *arguments).stderr)
    for name, wanted in [
        ("(?<=interval:    )%0", "V_MOV_B32"),
        ("(?<=basic block: )%bb", "bb.0"),
        ("(?<=instruction: )48B", "S_NOP 1"),
    ]:
        [found] = definitions(document, place_of(document, name))
        assert wanted in document.lines[found.start.line]


@pytest.mark.parametrize(("release", "has_key"), [(19, False), (22, True)])
def test_a_converted_dump_has_only_the_keys_of_its_release(release, has_key):
    text = "# Machine code for function f: IsSSA, NoPHIs\n\nbb.0:\n  S_ENDPGM 0\n\n"
    dump = Document(text + "# End machine code for function f.\n", Options(release=release))
    assert diagnostics(dump) == []
    converted = convert(dump).text
    assert ("isSSA: true" in converted) == has_key
    assert diagnostics(Document(converted, dump.options)) == []


@pytest.mark.parametrize(
    ("first", "code", "words"),
    [
        ("implicit killed $vgpr4_vgpr5", "use-after-kill", "after `killed $vgpr4_vgpr5`"),
        ("implicit-def dead $vgpr5", "use-after-kill", "after `dead $vgpr5`"),
        ("implicit $exec", "undefined-physical-register", "`$vgpr6` is not live into bb.0"),
    ],
)
def test_a_report_of_an_undefined_register_comes_with_its_cause(llc, first, code, words):
    read = "$vgpr6" if "$exec" in first else "$vgpr5"
    body = f"bb.0:\n  liveins: $vgpr4_vgpr5\n  S_NOP 0, {first}\n  S_NOP 1, implicit {read}"
    found = {d.code: d for d in diagnostics(Document(run_llc(llc, wrap(body)).stderr))}
    assert found.keys() == {code, "bad-machine-code"}
    assert words in found[code].message
    assert found[code].range.end == found["bad-machine-code"].range.end


@pytest.mark.parametrize("name", ['"a b"', '"g\\22"', '"g\\FF"', '"g\\7F\\C2\\85"', '"g\\C3\\A9"'])
def test_a_converted_dump_declares_a_global_whatever_its_bytes(llc, name):
    body = f"bb.0:\n  $sgpr0 = S_MOV_B32 @{name}\n  S_ENDPGM 0\n"
    dump = f"# Machine code for function f: NoPHIs\n\n{body}\n# End machine code for function f.\n"
    assert f"S_MOV_B32 @{name}" in loaded(llc, dump).stderr
