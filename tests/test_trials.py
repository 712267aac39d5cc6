"""Short, seeded runs of what `trials/` does at length, on the project's own files."""

from pathlib import Path
from random import Random

import pytest

from trials import capped, file_limits, launch_limits
from trials.damage import damaged
from trials.features import exercise
from trials.interpreter import damaged_runs
from trials.long_lines import PLACES
from trials.parsers import PARSERS
from trials.replay import replay
from trials.sweep import sweep

ROOT = Path(__file__).parent.parent
FILES = sorted([*ROOT.glob("examples/*.mir"), *ROOT.glob("tests/**/*.mir")])


def test_typing_through_the_protocol_ends_like_a_fresh_open():
    faults = []
    errors, differences, _ = replay(FILES, 0, 750, faults)
    assert (faults, errors.value, differences.detail) == ([], 0, "of 3")


def test_every_feature_answers_on_whole_and_damaged_files():
    faults = []
    (figure,) = sweep(FILES, 0, faults)
    assert faults == []
    assert f"on {len(FILES)} files" in figure.detail
    for sent in ("convertDump", "runFunction", "compareEdit", "extractFunction", "startTest"):
        assert sent in figure.detail


def test_damaged_functions_run_or_are_refused():
    faults = []
    (figure,) = damaged_runs(FILES, 0, faults)
    assert faults == []
    assert "done" in figure.detail
    assert "unsupported" in figure.detail


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_never_raises(name, request):
    if name == "dump":
        request.getfixturevalue("llc")
    parser, random = PARSERS[name], Random(0)
    seeds = [seed for path in FILES for seed in parser.seeds(path.read_text()) if seed]
    assert seeds
    for _ in range(150):
        text = random.choice(seeds)
        for _ in range(random.randint(1, 4)):
            text = damaged(text, random, seeds)
        parser.read(text)


@pytest.mark.parametrize("piece", ["(", "[", "'", '"', "%a = ", "é"])
def test_a_piece_repeated_anywhere_never_raises(piece):
    for place in PLACES:
        exercise(place.replace("‸", piece * 1200))


def test_a_string_that_opens_at_a_lines_end_has_a_range_that_does_not_run_backwards():
    exercise("# RUN: llc -mtriple=amdgcn\n---\nname: f\nliveins:\n  - { reg: '\n      sgpr0' }\n")


@pytest.mark.parametrize(
    "case", [*file_limits.PAST, *launch_limits.PAST], ids=lambda case: case.name
)
def test_input_past_a_limit_is_refused_under_a_cap(case, tmp_path):
    printed = capped.checked(case, capped.write(case, tmp_path))
    assert case.is_met_by(printed), printed[:300]
    assert len(printed) < 50_000
