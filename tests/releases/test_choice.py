import json

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.targets import release_label
from mir_analysis.releases import named_release
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.choice import TargetOverride
from mir_analysis.target.storage import SHIPPED_FOLDER
from mir_analysis.text import Position, Range
from mir_ls.cli import main
from mir_ls.settings import read_settings
from support import check_diagnostics, check_fix, wrap

END = "bb.0:\n  S_ENDPGM 0"
PRINTED = "exposesReturnsTwice: false\nfailsVerification: false\ntracksDebugUserValues: false\n"
OF_17 = PRINTED + "isOutlined: false\nentry_values: []\n"
OF_19 = OF_17 + "frameInfo:\n  isCalleeSavedInfoValid: false\n  savePoint: ''\n"
OF_20 = OF_19 + "noPhis: true\nisSSA: true\nnoVRegs: true\nhasFakeUses: false\n"
CATCHRET = "hasEHCatchret: false\n"
NEW_TYPES = "bb.0:\n  %0:_(i32) = G_IMPLICIT_DEF\n  %1:_(f32) = G_BITCAST %0"


def release(source=END, options=None, **parts):
    return Document(wrap(source, **parts), options).release


@pytest.mark.parametrize(
    ("header", "number"),
    [
        ("", 22),
        (PRINTED + CATCHRET, 16),
        (OF_17 + CATCHRET, 18),
        (OF_19 + CATCHRET, 19),
        (OF_20 + CATCHRET, 20),
        (OF_20 + "hasEHContTarget: false", 21),
        # Written by hand, so what it lacks shows nothing.
        (CATCHRET, 20),
        # An old header that LLVM's tests have kept.
        (PRINTED, 22),
        (OF_19, 22),
        ("frameInfo:\n  framePointerPolicy: none", 24),
        ("registers:\n  - { id: 0, class: vgpr_32, assigned-phys: '$vgpr0' }", 24),
        # As much speaks for 22 as against it.
        ("machineFunctionInfo:\n  noSignedZerosFPMath: true\n  minNumAGPRs: 0", 22),
    ],
)
def test_the_keys_show_the_release(header, number):
    assert release(header=header).number == number


def test_the_order_of_the_sources():
    new, tables = "frameInfo:\n  framePointerPolicy: none", SHIPPED_FOLDER
    assert release(options=Options(release=17, tables=tables), header=new) == (17, "your choice")
    assert release(options=Options(tables=tables, llc_release=19), header=new)[1] == "your tables"
    assert release(options=Options(llc_release=19), header=new).number == 24
    assert release(options=Options(llc_release=23), header=new) == (23, "your llc")
    assert release(options=Options(llc_release=19)) == (19, "your llc")
    assert release(options=Options(llc_release=19), header="isSSA: true").number == 22


def test_the_reason_is_shown():
    document = Document(wrap(END, flags="-mtriple=amdgpu9.42-amd-amdhsa"))
    assert release_label(document) == "LLVM 24 (amdgpu9.42 is in LLVM 23 and later)"
    assert release_label(Document(wrap(END))) == "LLVM 22 (the default)"


def test_one_use_of_later_syntax_is_a_slip_and_two_are_evidence():
    document = Document(wrap(NEW_TYPES))
    assert document.release.number == 24
    line = document.lines.index("    %1:_(f32) = G_BITCAST %0")
    document.edit(Range(Position(line, 9), Position(line, 10)), "s")
    assert document.release.number == 22


@pytest.mark.parametrize(
    ("flags", "cpu"),
    [
        ("-mtriple=amdgpu9.42-amd-amdhsa", "gfx942"),
        ("-mtriple=amdgpu9.0a", "gfx90a"),
        ("-mtriple=amdgpu12.50--", "gfx1250"),
        ("-mtriple=amdgpu10.3-amd-amdpal", "gfx10-3-generic"),
        ("-mtriple=amdgpu11-amd-amdpal", "gfx11-generic"),
        ("-mtriple=amdgpu8-amd-amdhsa", "gfx801"),
        ("-mtriple=amdgpu9-amd-amdhsa -mcpu=gfx906", "gfx906"),
        ("-mtriple=amdgpu9.42 -march=amdgcn", "gfx942"),
        ("-mtriple=amdgpu-amd-amdhsa", ""),
    ],
)
def test_a_triple_of_main_names_the_cpu(flags, cpu):
    choice = Document(wrap(END, flags=flags)).units[0].context.choice
    assert (choice.target.backend, choice.target.spec.cpu) == ("amdgcn", cpu)
    assert choice.target.spec.triple == flags.split()[0].removeprefix("-mtriple=")
    assert not choice.problems


def test_the_cpu_of_a_chosen_triple_beats_the_files():
    options = Options(TargetOverride(triple="amdgpu11.00-amd-amdhsa"))
    assert Document(wrap(END), options).units[0].context.target.spec.cpu == "gfx1100"


@pytest.mark.parametrize(
    ("number", "cpu", "tables"),
    [
        (16, "gfx900", 16),
        (17, "gfx900", 16),
        (18, "gfx900", 19),
        (20, "gfx900", 19),
        (20, "gfx950", 22),
        (22, "gfx900", 22),
        (23, "gfx900", 24),
        (25, "gfx900", 24),
    ],
)
def test_the_nearest_tables_that_know_the_cpu_are_used(number, cpu, tables):
    document = Document(wrap(END, flags=f"-mtriple=amdgcn -mcpu={cpu}"), Options(release=number))
    assert document.units[0].context.target.release == tables


def test_a_key_of_another_release_says_which_has_it():
    header = """
        machineFunctionInfo:
          noSignedZerosFPMath: true
          minNumAGPRs: 0
        # ^^^^^^^^^^^ error[yaml-unknown-key]: LLVM 22 has no key 'minNumAGPRs', which is in LLVM 23 and later
    """
    check_diagnostics(END, header=header)


def test_a_renamed_key_has_a_fix():
    newer = "---\nname: f\nmachineFunctionInfo:\n  isWholeWaveFunction: false\n"
    check_fix(newer + CATCHRET, "Change to 'hasEHContTarget'", newer + "hasEHContTarget: false")


def test_the_flag_and_the_json(tmp_path, capsys):
    path = tmp_path / "a.mir"
    path.write_text(wrap(END, header=OF_19 + CATCHRET))
    for flags, number in ([], 19), (["--llvm-release", "19.1.7"], 19):
        assert main(["check", "--format", "json", *flags, str(path)]) == 0
        report = json.loads(capsys.readouterr().out)
        assert (report["release"], report["diagnostics"]) == (number, [])
    assert main(["check", "--llvm-release", "22", str(path)]) == 1


def test_the_ways_to_write_a_release():
    texts = ["main", "24.0.0git", " 19 ", "15", "2", "twenty", ""]
    assert list(map(named_release, texts)) == [24, 24, 19, None, None, None, None]
    assert read_settings({"llvmRelease": 19})[0].analysis.release == 19
    settings, [complaint] = read_settings({"llvmRelease": {"a": 1}})
    assert settings.analysis.release is None
    assert "'main' or a release from 16 on" in complaint


def test_an_unknown_gpu_in_a_triple_is_not_called_a_cpu():
    def message(flags):
        [found] = diagnostics(Document(wrap(END, flags=flags)))
        return found.message

    assert message("-mtriple=amdgpu14.10").startswith("the triple 'amdgpu14.10' names no GPU")
    assert "'gfx1410' is not a CPU" in message("-mtriple=amdgpu14.10 -mcpu=gfx1410")
