"""The server on files of other shapes than one large kernel: a module, a dump and a long chain."""

import os
import subprocess
import time
from collections.abc import Iterator
from statistics import median

from benchmarks import kernels, texts
from benchmarks.editing import key_seconds
from benchmarks.editor import Editor
from benchmarks.figures import LOAD, Figure, command_seconds, ratio, scratch_file, timed
from conformance.llc import LLC

_KEYS = 7
_SECONDS_BETWEEN_HOVERS = 0.1
# Diagnostics that take this many times as long are taken never to come.
_NEVER = 10


def many_functions(count: int = 5000) -> Iterator[Figure]:
    lines = texts.module(count)
    header = lines.index("name: f0")
    with scratch_file(lines) as path, Editor() as editor:
        llc = command_seconds([LLC, *kernels.TARGET, *LOAD, str(path)], 3)
        editor.open(path, path.read_text())
        in_ir = _typing(editor, lines.index("  ; a comment"), "  ; comment {}", header)
        in_header = _typing(editor, header, "name: f0 # {}", header)
    yield ratio(f"{count:,} functions, a key in the IR to hints", in_ir, llc, 1 / 10)
    yield ratio(f"{count:,} functions, a key in a header to hints", in_header, llc, 1 / 20)


def large_dump(regions: int = 20) -> Iterator[Figure]:
    """What `-print-after-all` gives for a kernel with so many branches and loops."""
    command = [LLC, *kernels.TARGET, "-print-after-all", "-o", os.devnull]
    source, start = kernels.ir(regions, 20), time.perf_counter()
    dump = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stderr
    llc = time.perf_counter() - start
    lines = dump.split("\n")
    last = max(line for line, text in enumerate(lines) if "S_ENDPGM" in text)
    with scratch_file(lines) as path, Editor() as editor:
        editor.open(path, dump)
        key = _typing(editor, last, "  S_ENDPGM {}", last)
    yield ratio(f"a dump of {len(dump) / 1e6:.0f} MB, a key to hints", key, llc, 1 / 50)


def under_hovers(blocks: int = 6000) -> Iterator[Figure]:
    """The cursor moves while a file is first checked."""
    lines = texts.with_error(texts.diamonds(blocks))
    with scratch_file(lines) as path:
        with Editor() as editor:
            editor.open(path, path.read_text())
            alone = timed(lambda: editor.await_errors(bool))
        with Editor() as editor:
            editor.open(path, path.read_text())
            disturbed = timed(lambda: _hover_until_diagnostics(editor, _NEVER * alone))
    yield ratio("diagnostics with ten hovers a second, over without", disturbed, alone, 1.5)


def _hover_until_diagnostics(editor: Editor, most_seconds: float) -> None:
    end = time.perf_counter() + most_seconds
    while not editor.published.get("diagnostics") and time.perf_counter() < end:
        time.sleep(_SECONDS_BETWEEN_HOVERS)
        editor.hover(6, 5)


def _typing(editor: Editor, line: int, pattern: str, viewed: int) -> float:
    """The median time of a key, once the file has loaded."""
    editor.hints(viewed)
    return median(key_seconds(editor, line, pattern.format(n), viewed) for n in range(1, _KEYS + 1))
