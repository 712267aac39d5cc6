"""The benchmarks run on valid files, and `scaling` under the conditions that it states."""

import gc
import subprocess
import sys

import pytest

from benchmarks import background, kernels, memory, shapes, start, texts
from benchmarks.scaling import cold_costs
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from mir_analysis.syntax import line
from support import run_llc, wrap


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


@pytest.fixture(scope="module")
def kernel(llc, tmp_path_factory):
    command = [llc, *kernels.TARGET, "-stop-before=machine-scheduler", "-o", "-"]
    path = tmp_path_factory.mktemp("kernel") / "kernel.mir"
    mir = subprocess.check_output(command, input=kernels.ir(2, 30), text=True)
    path.write_text(f"{texts.RUN_LINE}\n{mir}")
    return path


@pytest.mark.parametrize("make", [texts.module, texts.diamonds, texts.loops])
def test_llc_and_mir_ls_accept_the_generated_files(llc, make):
    text = "\n".join([*make(6), ""])
    assert run_llc(llc, text).returncode == 0
    assert diagnostics(Document(text)) == []


@pytest.mark.parametrize("chain", [texts.diamonds, texts.loops])
def test_a_chain_has_its_blocks_and_its_error(chain):
    document = Document("\n".join(texts.with_error(chain(6))))
    assert len(document.units[0].function.blocks) == 1 + 6
    assert [found.code for found in diagnostics(document)] == ["undefined-virtual-register"]


SMALL_RUNS = {
    "functions": (lambda _: shapes.many_functions(20), 2),
    "dump": (lambda _: shapes.large_dump(1), 1),
    "hovers": (lambda _: shapes.under_hovers(20), 1),
    "blocks": (lambda _: memory.many_blocks(100), 4),
    "closing": (lambda kernel: memory.after_closing(200, kernel), 2),
    "background": (lambda kernel: background.while_jobs_run(kernel, kernel), 6),
    "start": (lambda kernel: start.to_first_hints(kernel, 1), 2),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks read Linux's /proc")
@pytest.mark.parametrize(("benchmark", "count"), SMALL_RUNS.values(), ids=SMALL_RUNS)
def test_each_benchmark_gives_its_figures_on_a_small_input(kernel, monkeypatch, benchmark, count):
    """A benchmark raises if an answer that it times is missing."""
    monkeypatch.setattr(memory, "_SECONDS_UNTIL_ALLOCATING", 0)
    monkeypatch.setattr(memory, "_SECONDS_TO_FREE", 0)
    assert len({figure.name for figure in benchmark(kernel)}) == count
