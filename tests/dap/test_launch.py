"""Which function is recorded, with which arguments, and what is refused."""

import json
import re
from pathlib import Path

import pytest

from debugging import Refused
from stand_ins import RENAMES_A_PASS, stand_in

SCALE = Path(__file__).with_name("scale.mir")


@pytest.mark.parametrize(
    ("flags", "args", "start"),
    [
        ("-run-pass=none", [], "-start-after=finalize-isel, because the function is selected"),
        ("-run-pass=si-fold-operands", [], "-run-pass=si-fold-operands, because the RUN line"),
        ("-start-before=greedy", ["-start-after=machine-cse"], "machine-cse, because the argum"),
    ],
)
def test_the_start_is_chosen_and_shown(debugger, llc, tmp_path, flags, args, start):
    file = tmp_path / "a file.mir"
    file.write_text(SCALE.read_text().replace("-run-pass=none", flags))
    assert debugger.launch(file, llc=llc, args=args, stopOnEntry=True).go() == "input"
    assert start in debugger.output


def test_a_file_gives_llc_no_plugin_and_no_output(debugger, llc, tmp_path):
    file, trace = tmp_path / "a.mir", tmp_path / "trace"
    flags = f"-load=x.so -pass-remarks-output={trace} -o {trace}; touch {trace}"
    file.write_text(SCALE.read_text().replace("-run-pass=none", flags))
    assert debugger.launch(file, llc=llc, stopOnEntry=True).go() == "input"
    assert "Left out of the RUN line: -load=x.so -pass-remarks-output" in debugger.output
    assert not trace.exists()


def test_a_file_as_windows_saves_it(debugger, llc, tmp_path):
    file = tmp_path / "a.mir"
    file.write_text(SCALE.read_text(), encoding="utf-8-sig", newline="\r\n")
    debugger.launch(file, llc=llc).break_at(file, "%unused")
    assert debugger.go() == "dead-mi-elimination (1 of 4)"


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"program": "nowhere.mir"}, "No such file"),
        ({"program": None}, "`program` must be a string"),
        ({"function": "scal"}, "no function 'scal'; it has scale"),
        ({"llc": "no-such-llc"}, "no program 'no-such-llc'"),
        ({"args": "-O1"}, "`args` must be a list"),
        ({"program": str(SCALE.with_name("crowded.ll")), "llc": False}, "only llc can turn"),
    ],
)
def test_a_refusal_names_its_cause(debugger, arguments, why):
    with pytest.raises(Refused, match=why):
        debugger.ask("launch", **{"program": str(SCALE)} | arguments)


def test_malformed_messages_are_survived(debugger):
    for body in (b"{", b"[]", b'{"type": "request"}'):
        debugger.write(body)
    for command, why in [("frobnicate", "does not know"), ("next", "nothing has been launched")]:
        with pytest.raises(Refused, match=why):
            debugger.ask(command)
    assert debugger.launch(SCALE, llc=False, stopOnEntry=True).go() == "input (mir-ls model)"


@pytest.mark.parametrize(
    ("arguments", "why"),
    [({"llvmRelease": 9}, "`llvmRelease` must be"), ({"tables": "nowhere"}, "`tables` cannot")],
)
def test_a_wrong_release_or_folder_of_tables(debugger, arguments, why):
    with pytest.raises(Refused, match=why):
        debugger.launch(SCALE, llc=False, **arguments)


def test_a_failure_names_a_release_that_is_not_llcs(debugger, tmp_path):
    program = stand_in(tmp_path, "sys.exit('error: no')")
    with pytest.raises(Refused, match=r"no; this is llc 22.0.0git, and the file is for LLVM 24"):
        debugger.launch(SCALE, llc=program, llvmRelease="main")


def test_a_breakpoint_holds_when_its_pass_is_renamed(debugger, llc, tmp_path):
    program = stand_in(tmp_path, RENAMES_A_PASS.format(llc=llc))
    debugger.launch(SCALE, llc=program).break_on("prologepilog")
    assert debugger.go() == "prolog-epilog"


@pytest.mark.parametrize(
    ("arguments", "cpu"),
    [
        ({"target": {"triple": "", "cpu": "gfx1030", "features": ""}}, "gfx1030"),
        ({"run": 2, "target": []}, "gfx908"),
    ],
)
def test_the_editors_target_is_llcs(debugger, llc, tmp_path, arguments, cpu):
    file = tmp_path / "a.mir"
    runs = [f"# RUN: llc -mtriple=amdgcn -mcpu={name} %s\n" for name in ("gfx900", "gfx908")]
    file.write_text("".join(runs) + "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n")
    debugger.launch(file, llc=llc, stopOnEntry=True, **arguments).go()
    assert f"-mcpu={cpu}" in debugger.output
    assert cpu in debugger.text


def test_the_editors_cpu_beats_the_functions_own(debugger, llc):
    crowded = SCALE.with_name("crowded.ll")
    debugger.launch(
        crowded, llc=llc, function="crowded", target={"cpu": "gfx803"}, stopOnEntry=True
    )
    debugger.go()
    # The function's gfx900 would have GLOBAL_LOAD.
    assert "FLAT_LOAD" in debugger.text


def test_llc_gets_the_cpu_that_the_names_suggest(debugger, llc, tmp_path):
    file = tmp_path / "a.mir"
    file.write_text(SCALE.read_text().partition("\n")[2])
    debugger.launch(file, llc=llc)
    assert "-mcpu=gfx" in debugger.output


def test_a_run_without_debugging_stops_nowhere(debugger, llc):
    debugger.launch(SCALE, llc=llc, stopOnEntry=True, noDebug=True).break_on("greedy")
    assert debugger.go() is None
    assert "\nsi-fold-operands (1 of 2)\n" in debugger.output


def test_vs_code_offers_every_launch_argument_of_the_manual():
    project = Path(__file__).parents[2]
    manual = (project / "docs" / "debugging.md").read_text("utf-8")
    table = manual.partition("## Launch arguments")[2].partition("\n## ")[0]
    manifest = json.loads((project / "editors" / "vscode" / "package.json").read_text("utf-8"))
    [debugger] = manifest["contributes"]["debuggers"]
    # VS Code sets `noDebug` itself.
    offered = {"noDebug", *debugger["configurationAttributes"]["launch"]["properties"]}
    assert offered == set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE))
