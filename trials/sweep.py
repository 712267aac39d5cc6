"""Every feature, at sampled positions of each file, as it is, then damaged, and then emptied."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from benchmarks.editor import whole_lines
from benchmarks.figures import Figure
from mir_analysis.ide.comparing.editor_view import CODE as DIFFERENCE
from mir_analysis.text import has_content, split_lines
from trials.client import Client
from trials.damage import damaged

_POSITIONS = 3
_DAMAGED_LINES = 6
#: Places with features of their own, which a sampled position would seldom hit.
_LANDMARKS = tuple(map(re.compile, (r"RUN:.*?[-=]", r"^name:", r"debug-location !", r"^body:")))


def sweep(paths: Sequence[Path], seed: int, faults: list[str]) -> Iterator[Figure]:
    with Client() as client:
        for path in paths:
            random = Random(f"{seed}{path.name}")
            lines = split_lines(path.read_text(encoding="utf-8", errors="replace"))
            code = [row for row, text in enumerate(lines) if has_content(text)] or [0]
            client.open(path.absolute(), "\n".join(lines))
            _ask(client, lines, random.choices(code, k=_POSITIONS), random)
            _ask_at_landmarks(client, lines, random)
            rows = sorted(set(random.choices(code, k=_DAMAGED_LINES)), reverse=True)
            for row in rows:
                text = damaged(lines[row] + "\n", random, lines)
                client.replace(whole_lines(row, row + 1), text)
            _ask(client, lines, rows[-_POSITIONS:], random)
            client.compare_with_saved(rows[0])
            _ask_at_differences(client)
            client.replace(whole_lines(0, 2 * len(lines) + 100), "")
            _ask(client, [""], [0], random)
            client.close()
        faults += client.faults
        commands = (f"{n} {name}" for name, n in sorted(client.sent.items()) if _is_click(name))
        detail = f"{client.requests} requests on {len(paths)} files; {', '.join(commands)}"
        yield Figure("sweep, faults", len(client.faults), 0, detail)


def _is_click(name: str) -> bool:
    return name.startswith(("mir-ls.", "codeAction/"))


def _ask(client: Client, lines: list[str], rows: list[int], random: Random) -> None:
    client.diagnostics()
    for question in client.about_function(rows[0]):
        client.post(*question)
    # Hints and hovers then have the run's values.
    client.finished_runs()
    questions = list(client.about_lines(0, len(lines)))
    for row in rows:
        questions += client.about_position(row, random.randint(0, len(lines[row])))
    for question in questions:
        client.post(*question)
    client.await_replies()


def _ask_at_landmarks(client: Client, lines: list[str], random: Random) -> None:
    for pattern in _LANDMARKS:
        ends = [(row, at.end()) for row, text in enumerate(lines) for at in pattern.finditer(text)]
        for question in client.about_position(*random.choice(ends)) if ends else ():
            client.post(*question)
    client.await_replies()


def _ask_at_differences(client: Client) -> None:
    """Where a comparison has found one, an action debugs it."""
    client.hover(0, 0)
    for found in client.diagnostics():
        if found.get("code") == DIFFERENCE:
            for question in client.about_position(**found["range"]["start"]):
                client.post(*question)
    client.await_replies()
