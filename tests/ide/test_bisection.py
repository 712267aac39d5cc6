from mir_analysis.comparison.verdicts import FunctionComparison, Verdict
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.ide.debugging.timeline.bisection import bisect_steps

LAUNCHES = {"x": RunLaunch(seed=1), "y": RunLaunch(seed=2)}


def bisected(steps):
    """A step is right (`.`), cannot be run (`?`), or is wrong on the input `x` or `y`."""
    asked = []

    def compare(before, after, launch):
        asked.append(after)
        if "?" in (steps[before], steps[after]):
            return FunctionComparison(Verdict.UNKNOWN, "not modelled")
        exposing = LAUNCHES.get(steps[after])
        if exposing and launch in (None, exposing):
            return FunctionComparison(Verdict.DIFFERS, "wrong", launch=exposing)
        return FunctionComparison(Verdict.SAME, "alike")

    return bisect_steps(range(len(steps)), compare), asked


def test_alike_ends_take_one_comparison():
    found, asked = bisected("." * 40)
    assert (found.comparison.verdict, asked) == (Verdict.SAME, [39])


def test_the_first_wrong_step_is_found_wherever_it_is():
    for place in range(1, 40):
        found, asked = bisected("." * place + "x" * (40 - place))
        assert (found.good, found.last) == (place - 1, place)
        assert len(asked) <= 8


def test_an_undecided_step_is_skipped_and_leaves_a_gap():
    found, _ = bisected("...??xx")
    assert (found.good, found.last, list(found.skipped)) == (2, 5, [3, 4])


def test_undecided_ends_are_left_out():
    found, _ = bisected("??..xx?")
    assert (found.first, found.good, found.last) == (2, 3, 4)


def test_nothing_is_blamed_if_nothing_runs():
    found, _ = bisected("?????")
    assert found.comparison.verdict is Verdict.UNKNOWN


def test_an_earlier_fault_that_another_input_shows_comes_first():
    found, _ = bisected("..yyyxx")
    assert (found.last, found.comparison.launch) == (2, LAUNCHES["y"])
