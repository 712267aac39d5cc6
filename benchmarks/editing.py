"""`mir-ls serve` as an editor sees it, beside llc loading the same file.

Every timed edit is new text, and an answer counts only once it reflects it. A pause comes first,
longer each time, so that edits meet the background analyses at every stage. Only the hover's edit
has none: it mends the typo at once.
"""

import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import kernels
from benchmarks.editor import Editor, Json, until
from benchmarks.figures import LOAD, Figure, command_seconds, ratio, timed
from conformance.corpus import Case
from conformance.llc import LLC, target_flags

_ROUNDS = 7
# By how much each pause grows on 5,000 instructions, and on 50,000.
_PAUSE_STEPS = (0.1, 0.3)
_WIDE = "    %wide:vreg_1024 = IMPLICIT_DEF\n"
_WIDE_USE = "    S_NOP 0, implicit %wide\n"
_WRONG_CLASS = "    %wrong:sreg_32 = V_MOV_B32_e32 0, implicit $exec"
# No rule about one instruction finds this, so it takes the whole verification.
_UNDEFINED_USE = "    S_NOP 0, implicit %undefined:vgpr_32"
# The new block loops, so that the register is live through all of it.
_NEW_LOOP = f"  bb.9999:\n{_WIDE_USE}    S_CBRANCH_EXECZ %bb.9999, implicit $exec\n  bb.9998:\n"

# The most that each may be on 5,000 instructions, and on 50,000.
_GOALS = {
    "open to hints": (2, 1.25),
    "open to verifier error": (2.5, 1.25),
    "open to all errors": (4, 3),
    "local edit to hints": (1 / 20, 1 / 100),
    "long live range edit to hints": (1 / 10, 1 / 20),
    "control flow edit to hints": (1 / 2, 1 / 2),
    "typo to error": (1 / 10, 1 / 50),
    "hover just after an edit": (1 / 10, 1 / 50),
    "references to $exec": (1, 1),
    "highlights of $exec": (1 / 4, 1 / 20),
}
_MEGABYTES = (200, 500)

_Timing = tuple[str, float]


def on_kernel(name: str) -> Iterator[Figure]:
    path, is_large = kernels.path(name), name.endswith("50k")
    lines = path.read_text().split("\n")
    lines.insert(next(i for i, text in enumerate(lines) if " = COPY $" in text), _WIDE.rstrip())
    line, pause = vector_line(lines), _PAUSE_STEPS[is_large]
    llc = command_seconds([LLC, *kernels.TARGET, *LOAD, str(path)], 3)
    for scenario in (_with_hints, _with_errors):
        with Editor() as editor:
            for figure, seconds in scenario(editor, path, lines, line, pause):
                yield ratio(f"{name}, {figure}", seconds, llc, _GOALS[figure][is_large])
            if scenario is _with_hints:
                yield Figure(f"{name}, peak MB", editor.megabytes(), _MEGABYTES[is_large])


def on_largest_test(cases: Sequence[Case]) -> Iterator[Figure]:
    case = max(cases, key=lambda case: ("compiled" not in case.path.parts, len(case.text)))
    lines = case.text.split("\n")
    code = [i for i, text in enumerate(lines) if re.match(r" +[%$]\S+ = [A-Z]", text)]
    line = code[len(code) // 2]
    load = [LLC, *target_flags(case.text), *LOAD, str(case.path)]
    times = []
    with Editor() as editor:
        editor.open(case.path.absolute(), case.text)
        for turn in range(_ROUNDS):
            editor.await_errors(lambda found: not found)
            time.sleep(_PAUSE_STEPS[-1] * (turn + 1))
            times.append(_typo(editor, line, lines[line].replace(" = ", f" = W{turn}_")))
            editor.replace_lines(line, line + 1, lines[line] + "\n")
    yield ratio(f"{case.path.name}, edit to error", median(times), command_seconds(load, 5), 1 / 5)


def vector_line(lines: list[str]) -> int:
    """That of a vector instruction, three quarters of the way down a kernel."""
    code = [i for i, text in enumerate(lines) if re.match(r"    %\d+:vgpr_32 = V_", text)]
    return code[len(code) * 3 // 4]


def key_seconds(editor: Editor, line: int, text: str, viewed: int) -> float:
    """From replacing a line, to the hints around the line that is viewed."""
    start = time.perf_counter()
    editor.replace_lines(line, line + 1, text + "\n")
    if not editor.hints(viewed):
        raise RuntimeError(f"no hints after typing {text!r}")
    return time.perf_counter() - start


def _with_hints(
    editor: Editor, path: Path, lines: list[str], line: int, pause: float
) -> Iterator[_Timing]:
    start = time.perf_counter()
    editor.open(path, "\n".join(lines))
    until(lambda: editor.hints(line))
    yield "open to hints", time.perf_counter() - start
    editor.await_errors(lambda errors: not errors)
    yield (
        "local edit to hints",
        _toggle(editor, pause, line, (_WIDE + _WIDE_USE).replace("wide", "near")),
    )
    yield "long live range edit to hints", _toggle(editor, pause, line, _WIDE_USE)
    yield "control flow edit to hints", _toggle(editor, pause, line, _NEW_LOOP)
    # The peak of memory is the allocator's.
    while not editor.has_allocation():
        time.sleep(0.5)


def _with_errors(
    editor: Editor, path: Path, lines: list[str], line: int, pause: float
) -> Iterator[_Timing]:
    start = time.perf_counter()
    editor.open(path, "\n".join([*lines[:line], _WRONG_CLASS, _UNDEFINED_USE, *lines[line:]]))
    editor.await_errors(lambda errors: line in errors)
    yield "open to verifier error", time.perf_counter() - start
    editor.await_errors(lambda errors: line + 1 in errors)
    yield "open to all errors", time.perf_counter() - start
    editor.replace_lines(line, line + 2, "")
    text, errors, hovers = lines[line], [], []
    for turn in range(_ROUNDS):
        editor.await_errors(lambda found: not found)
        time.sleep(pause * (turn + 1))
        errors.append(_typo(editor, line, text.replace("= V_", f"= W_{turn}")))
        hovers.append(timed(partial(_hover, editor, line, text, f"%new{turn}")))
        editor.replace_lines(line, line + 1, "")
    yield "typo to error", median(errors)
    yield "hover just after an edit", median(hovers)
    editor.await_errors(lambda found: not found)
    yield "references to $exec", _about_exec(editor, "references", line, text)
    yield "highlights of $exec", _about_exec(editor, "documentHighlight", line, text)


def _about_exec(editor: Editor, request: str, line: int, text: str) -> float:
    """The time includes the client's decoding of the answer."""

    def ask() -> None:
        context = {"includeDeclaration": True}
        if not editor.ask_at(request, line, text.index("$exec"), context=context):
            raise RuntimeError(f"{request} found no $exec")

    return median(timed(ask) for _ in range(3))


def _typo(editor: Editor, line: int, text: str) -> float:
    start = time.perf_counter()
    editor.replace_lines(line, line + 1, text + "\n")
    editor.await_errors(lambda found: line in found)
    return time.perf_counter() - start


def _hover(editor: Editor, line: int, text: str, name: str) -> None:
    """Mends the line, and asks about a register that the same edit defines above it."""
    editor.replace_lines(line, line + 1, f"    {name}:vgpr_32 = IMPLICIT_DEF\n{text}\n")
    until(lambda: name in str(editor.hover(line, 5)))


def _toggle(editor: Editor, pause: float, line: int, text: str) -> float:
    """The median time from typing `text` in, until the hints show pressure that was not there."""
    plain = editor.hints(line)

    def type_in(unseen: str) -> None:
        editor.replace_lines(line, line, unseen)
        until(lambda: _labels(editor.hints(line)) - _labels(plain))

    times = []
    for turn in range(_ROUNDS):
        time.sleep(pause * (turn + 1))
        unseen = text.replace("S_NOP 0", f"S_NOP {turn}").replace("%near", f"%near{turn}")
        times.append(timed(partial(type_in, unseen)))
        editor.replace_lines(line, line + text.count("\n"), "")
        until(lambda: editor.hints(line) == plain)
    return median(times)


def _labels(hints: list[Json]) -> set[str]:
    return {str(hint["label"]) for hint in hints}
