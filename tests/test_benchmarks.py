"""The conditions under which the scaling benchmark measures."""

import gc

import pytest

from benchmarks.scaling import cold_costs
from mir_analysis.syntax import line
from support import wrap


def collector_is_on(action):
    action()
    return gc.isenabled()


def new_line_shapes(action):
    known = len(line._shapes)
    action()
    return len(line._shapes) - known


@pytest.fixture
def costs():
    text = wrap("bb.0:\n  %0:sreg_32 = S_ADD_I32 1, 2, implicit-def dead $scc\n  S_ENDPGM 0")
    return lambda measure: cold_costs(text, "peephole-opt", measure)


def test_the_collector_is_on(costs):
    assert costs(collector_is_on) == [True] * 3


def test_a_second_run_finds_the_caches_as_cold_as_the_first(costs):
    assert sum(costs(new_line_shapes)) == sum(costs(new_line_shapes)) > 0
