"""Random functions compute the same before and after each rule, by an independent evaluator."""

import re
from functools import cache

import evaluator
import pytest
from folding import folded
from random_functions import arguments, generic, selected

from mir_analysis.backends.amdgcn import fold_immediate
from mir_analysis.folds import generic_constant, redundant_copy
from mir_analysis.folds.engine import RULES
from support import run_llc, wrap

SEEDS = range(30)
BOTH = ["redundant-copy", "dead-instruction", "all"]
CASES = [
    *((selected, rule) for rule in ["copy-source", "identity-copy", "rebuilt-register"]),
    *((selected, rule) for rule in ["immediate", *BOTH]),
    *((generic, rule) for rule in ["generic-constant", "generic-identity", *BOTH]),
]
# These may give a value where there was none: to an inactive lane, or to `undefined * 0`.
REFINING = ("copy-source", "generic-identity", "all")


def trial(make, rule, seed):
    """The new text, the number of folds, and whether it computes the same."""
    old = wrap(make(seed))
    new, count = folded(old, *(RULES if rule == "all" else [rule]))
    before, after = (evaluator.run(text, arguments(seed)) for text in (old, new))
    assert any(before)
    pairs = zip(before, after, strict=True)
    return new, count, all(a == b or (a is None and rule in REFINING) for a, b in pairs)


@cache
def trials(make, rule):
    return [trial(make, rule, seed) for seed in SEEDS]


def test_every_rule_has_a_case():
    assert {rule for _, rule in CASES} == {*RULES, "all"}


@pytest.mark.parametrize(("make", "rule"), CASES)
def test_a_rule_fires_often_and_changes_no_value(make, rule):
    results = trials(make, rule)
    assert [seed for seed, (*_, is_same) in enumerate(results) if not is_same] == []
    assert sum(count for _, count, _ in results) >= len(SEEDS)


def test_llc_loads_the_results(llc):
    texts = [text for case in CASES for text, *_ in trials(*case)]
    batch = "".join(re.sub("name: f", f"name: f{n}", text) for n, text in enumerate(texts))
    done = run_llc(llc, batch)
    assert done.returncode == 0, done.stderr[-2000:]


def wrong_half(patch):
    whole = fold_immediate.wrapped
    constant = fold_immediate._constant

    def low_half(draft, number, operand):
        found = constant(draft, number, operand)
        if found and operand.subreg:
            return whole(draft.definition(operand.name)[1].operands[1].value, 32), 32
        return found

    patch.setattr(fold_immediate, "_constant", low_half)
    return selected, "immediate"


def blind_to_exec(patch):
    patch.setattr(redundant_copy, "may_move", lambda *_: True)
    return selected, "redundant-copy"


def rounding_down(patch):
    patch.setitem(generic_constant._SIGNED, "G_SDIV", lambda a, b: a // b)
    return generic, "generic-constant"


@pytest.mark.parametrize("spoil", [wrong_half, blind_to_exec, rounding_down])
def test_a_wrong_fold_is_caught(spoil, monkeypatch):
    make, rule = spoil(monkeypatch)
    assert not all(trial(make, rule, seed)[2] for seed in range(300))
