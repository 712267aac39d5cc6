"""The order in which the user, the RUN line, the IR and the text choose a target."""

import re
import subprocess

import pytest

from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.run_lines import run_lines
from mir_analysis.target.choice import TargetOverride, choose_target
from mir_analysis.target.records import TargetSpec

IR = """--- |
  target triple = "amdgcn-amd-amdpal"
  define void @f() { ret void }
  define void @own() "target-cpu"="gfx1010" "target-features"="+wavefrontsize64" { ret void }
"""
RUN = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -mattr=+xnack"


def choose(flags=None, ir=None, name="f", body="", folder=None, **override):
    run_line = run_lines([(3, f"# RUN: llc {flags}")])[0] if flags else None
    module = IrModule(ir) if ir else None
    return choose_target(
        TargetOverride(**override), run_line, module, name, lambda: body.split("\n"), folder
    )


def test_the_run_line_beats_the_irs_triple():
    choice = choose(RUN, IR)
    assert choice.target.spec == TargetSpec("amdgcn-amd-amdhsa", "gfx900", ("+xnack",))
    assert choice[1:4] == ("RUN line", False, ())


def test_the_ir_fills_in_what_the_run_line_leaves_out():
    choice = choose("-mcpu=gfx90a", IR)
    assert choice.target.spec == TargetSpec("amdgcn-amd-amdpal", "gfx90a")
    assert choice.source == "embedded IR"


def test_march_replaces_the_architecture_alone():
    assert (
        choose("-march=amdgcn -mtriple=r600-amd-amdhsa").target.spec.triple == "amdgcn-amd-amdhsa"
    )
    assert choose("-march=amdgcn").target.spec.triple == "amdgcn"


def test_a_functions_attributes_combine_with_flags_as_in_llc(llc):
    spec = choose(RUN, IR, "own").target.spec
    command = [llc, "-x", "mir", "-run-pass=none", "-o", "-", *RUN.split()]
    source = IR + "...\n---\nname: own\nbody: |\n  bb.0:\n...\n"
    printed = subprocess.run(command, input=source, text=True, capture_output=True, check=True)
    group = re.search(r"@own\(\) (#\d+)", printed.stdout)[1]
    attributes = f'"target-cpu"="{spec.cpu}" "target-features"="{",".join(spec.features)}"'
    assert f"attributes {group} = {{ {attributes} }}" in printed.stdout


def test_the_user_beats_everything_but_only_in_what_they_choose():
    spec = choose(RUN, IR, "own", cpu="gfx1100", features="-xnack").target.spec
    assert spec == TargetSpec("amdgcn-amd-amdhsa", "gfx1100", ("+wavefrontsize64", "-xnack"))
    assert choose(RUN, triple="amdgcn--").target.spec.cpu == "gfx900"


def test_another_backends_cpu_is_dropped_with_its_triple():
    choice = choose("-mtriple=x86_64 -mcpu=znver3 -mattr=+avx", triple="amdgcn")
    assert (choice.target.spec, choice.problems) == (TargetSpec("amdgcn"), ())


def test_an_unknown_triple_is_one_warning_and_leaves_it_to_the_names():
    assert choose("-mtriple=vax -mcpu=v11", body="MOVL $ap, $fp0").target is None
    choice = choose("-mtriple=vax -mcpu=v11", body="S_ENDPGM 0")
    (problem,) = choice.problems
    assert (choice.target.backend, choice.is_guess, choice.is_exact) == ("amdgcn", True, False)
    assert (problem.code.severity, problem.span) == ("warning", (None, 3, 11, 23))
    assert "'vax'" in problem.message


def test_an_unknown_cpu_keeps_the_backend():
    choice = choose("-mtriple=amdgcn -mcpu=gfx90aa")
    (problem,) = choice.problems
    assert (choice.target.arch, choice.is_guess) == ("amdgcn", True)
    assert "did you mean 'gfx90a'" in problem.message


@pytest.mark.parametrize(
    ("body", "wave_size"),
    [
        ("%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec", 64),
        ("S_CBRANCH_VCCZ %bb.1, implicit killed $vcc_lo", 32),
        ("$exec_lo = S_MOV_B32_term %0", 32),
        ("%0:_(s32) = COPY $vgpr0 ; implicit $vcc_lo", 64),
    ],
)
def test_names_in_the_text_give_a_guess(body, wave_size):
    choice = choose(body=body)
    assert (choice.target.arch, choice.is_guess, choice.problems) == ("amdgcn", True, ())
    assert choice.target.has_feature(f"wavefrontsize{wave_size}")


def test_a_guess_keeps_the_cpu_that_is_given():
    assert choose("-mcpu=gfx1100", body="S_ENDPGM 0").target.spec == TargetSpec("amdgcn", "gfx1100")


@pytest.mark.parametrize(
    "body", ["", "%1:_(s32) = G_ADD %0, %0\n%2 = COPY %1", "$m0 = FROB $zork\nTWIDDLE $quux"]
)
def test_without_evidence_there_is_no_target_and_no_problem(body):
    choice = choose(body=body)
    assert (choice.target, choice.problems) == (None, ())


@pytest.mark.parametrize(
    ("body", "arch"),
    [
        ("$eax = MOV32ri 1", "x86_64"),
        ("%0:_(s32) = COPY $w0\nRET_ReallyLR", "aarch64"),
        ("%0:_(s64) = COPY $x10\nPseudoRET", "riscv64"),
        ("%0:g8rc = IMPLICIT_DEF", "powerpc64"),
        ("BX_RET 14, $noreg", "arm"),
        ("tBX_RET 14, $noreg", "thumb"),
        ("%0:_(s32) = COPY $r0", None),
    ],
)
def test_a_guess_needs_names_that_fit_one_backend_best(body, arch):
    target = choose(body=body).target
    assert (target and target.arch) == arch


def test_a_cpu_tells_backends_apart():
    assert choose("-mcpu=pwr9", body="%0:_(s32) = COPY $r0").target.backend == "ppc"


def test_a_named_target_is_not_guessed_at(monkeypatch):
    monkeypatch.setattr("mir_analysis.target.choice.guess_architecture", pytest.fail)
    assert choose("-mtriple=riscv32").target.arch == "riscv32"
