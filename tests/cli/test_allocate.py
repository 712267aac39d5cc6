import json
from pathlib import Path

import pytest

CROWDED = (Path(__file__).parents[1] / "lsp/crowded.mir").read_text(encoding="utf-8")
FREE = CROWDED.replace('"amdgpu-num-vgpr"="24" ', "")


def function(run, text, *flags):
    _, output, errors = run("allocate", "--format", "json", *flags, "-", stdin=text)
    return json.loads(output)["functions"][0], errors


def test_explain_gives_the_budget_and_the_decisions(run):
    Path("k.mir").write_text(CROWDED, encoding="utf-8")
    status, output, _ = run("allocate", "--explain", "k.mir")
    assert status == 0
    assert output.startswith("crowded (mir-ls estimate): 16 VGPRs")
    assert "budget: 24 VGPRs" in output
    assert "(k.mir:4)" in output
    assert "k.mir:16: spill: %0 leaves the registers" in output
    assert "k.mir:18: reload: %0 is reloaded" in output


def test_json_has_decisions_only_when_asked(run):
    assert "decisions" not in function(run, CROWDED)[0]
    made = function(run, CROWDED, "--explain")[0]["decisions"]
    assert [(d["line"], d["others"]) for d in made if d["action"] == "spill"] == [(16, ["%1"])]


def test_a_skipped_function_has_every_key(run):
    skipped, _ = function(run, CROWDED.replace("S_ENDPGM", "S_END"))
    nulls = dict.fromkeys(function(run, CROWDED)[0])
    assert skipped == {**nulls, "name": "crowded", "skipped": "it has errors"}


@pytest.mark.parametrize(
    ("flags", "spills", "complaint"),
    [
        (["--waves", "8"], 0, ""),
        (["--waves", "10"], 1, ""),
        (["--waves", "11"], 0, "gfx900 runs at most 10 waves per EU"),
        (["--waves", "10", "--mcpu", "gfx90a"], 0, "gfx90a runs at most 8 waves per EU"),
    ],
)
def test_what_if(run, flags, spills, complaint):
    found, errors = function(run, FREE, *flags)
    assert found["spills"] == spills
    assert errors.strip().rpartition(": ")[2] == complaint
