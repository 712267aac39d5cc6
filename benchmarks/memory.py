"""What a function of very many blocks costs `mir-ls check`, and what closing a file gives back."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import kernels, texts
from benchmarks.editor import Editor
from benchmarks.figures import MIR_LS, Figure, scratch_file

_GROWTH_GOAL = 13
_SHARE_THAT_MAY_STAY = 1 / 2
_SECONDS_UNTIL_ALLOCATING = 3
_SECONDS_TO_FREE = 8
# A process's peak starts at its parent's, so a small process in between must do the measuring.
_COSTS = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def many_blocks(blocks: int = 6000) -> Iterator[Figure]:
    """What a chain of two blocks costs is taken off both sides, since it would shrink the ratio."""
    for chain in (texts.diamonds, texts.loops):
        least, small, large = (_check_costs(chain(size)) for size in (2, blocks, 10 * blocks))
        measures = zip((("CPU time", "s"), ("memory", "MB")), least, small, large, strict=True)
        for (what, unit), fixed, less, more in measures:
            name = f"check, {chain.__name__}, {what} for ten times {blocks:,} blocks"
            detail = f"{more:.3g} and {less:.3g} {unit}, less {fixed:.3g}"
            yield Figure(name, (more - fixed) / (less - fixed), _GROWTH_GOAL, detail)


def after_closing(blocks: int = 24_000, kernel: Path | None = None) -> Iterator[Figure]:
    kernel = kernel or kernels.path("flow-50k")
    yield _what_stays(kernel.name.removesuffix("-machine-scheduler.mir"), kernel)
    with scratch_file(texts.diamonds(blocks)) as path:
        yield _what_stays(f"{blocks:,} blocks", path)


def _check_costs(lines: list[str]) -> list[float]:
    with scratch_file(lines) as path:
        command = [sys.executable, "-c", _COSTS, *MIR_LS, "check", str(path)]
        return list(map(float, subprocess.check_output(command).split()))


def _what_stays(name: str, path: Path) -> Figure:
    """Of what opening the file added to the server. All that a worker still holds counts too."""
    with Editor() as editor:
        before = editor.megabytes("VmRSS", with_worker=False)
        editor.open(path, path.read_text())
        editor.hints(40)
        editor.await_errors(lambda errors: not errors)
        time.sleep(_SECONDS_UNTIL_ALLOCATING)
        opened = editor.megabytes("VmRSS", with_worker=False)
        editor.close()
        time.sleep(_SECONDS_TO_FREE)
        # The answer waits for a collection that is under way.
        editor.hover(0, 0)
        closed = editor.megabytes("VmRSS")
    detail = f"{before:.0f} MB before, {opened:.0f} open, {closed:.0f} closed"
    share = (closed - before) / (opened - before)
    return Figure(f"{name}, share of memory that stays", share, _SHARE_THAT_MAY_STAY, detail)
