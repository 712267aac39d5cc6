"""Typing through the protocol, with requests and cancellations among the keys.

One server takes all the edits, and its files stay open. After each stint on a file it must answer
as a second server does that is given only the resulting text.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from random import Random

from benchmarks.editor import whole_lines
from benchmarks.figures import Figure
from mir_analysis.text import split_lines
from trials.client import COMPARE, RUN, Client, execute
from trials.typist import Typist

_FILES = 10
_STINT = 250
_POSITIONS = 10
#: Hovers and lenses are left out, since they grow as the allocator gets on.
_COMPARED = [
    f"textDocument/{name}"
    for name in ("definition", "references", "completion", "signatureHelp", "codeAction")
]
_LOOKS, _SECONDS_BETWEEN_LOOKS = 20, 0.5


def replay(paths: Sequence[Path], seed: int, edits: int, faults: list[str]) -> Iterator[Figure]:
    random = Random(seed)
    typists = {
        path.absolute(): Typist(path.read_text(encoding="utf-8", errors="replace"), random)
        for path in random.sample(paths, min(_FILES, len(paths)))
    }
    memory, differences = [], 0
    with Client() as client, Client() as fresh:
        for path, typist in typists.items():
            client.open(path, typist.text)
        for path, typist in islice(cycle(typists.items()), -(-edits // _STINT) or 1):
            client.uri, client.clicks = path.as_uri(), True
            for key in islice(typist.keys(), _STINT):
                client.replace(*key)
                _interject(client, random, **key[0]["start"])
            # A comparison's findings last until the next edit, and a fresh server has none.
            client.replace(whole_lines(0, 0), "")
            client.await_replies()
            memory.append(client.megabytes("VmRSS"))
            client.clicks = fresh.clicks = False
            fresh.version = client.version
            fresh.open(path, typist.text)
            if difference := _difference(client, fresh, split_lines(typist.text), random):
                differences += 1
                faults.append(f"{path}, version {client.version}: {difference} differs")
            fresh.close()
        errors = client.faults + fresh.faults
        faults += errors
        detail = f"{client.version} edits, {client.requests} requests, {client.cancelled} cancelled"
        yield Figure("replay, faults", len(errors), 0, detail)
    yield Figure("replay, stints that end unlike a fresh open", differences, 0, f"of {len(memory)}")
    half, end = max(memory[: (len(memory) + 1) // 2]), max(memory)
    yield Figure("replay, memory over its first half's", end / half, 1.15, f"{end:.0f} MB")


def _interject(client: Client, random: Random, line: int, character: int) -> None:
    if random.random() < 0.7:
        questions = [*client.about_position(line, character), *client.about_function(line)]
        questions += client.about_lines(max(0, line - 30), line + 30)
        number = client.post(*random.choice(questions))
        if random.random() < 0.3:
            client.send(method="$/cancelRequest", params={"id": number})
    if random.random() < 0.3:
        client.await_replies()
    if random.random() < 0.3:
        client.diagnostics()
    if random.random() < 0.01:
        time.sleep(0.3)  # The allocator and the sample runs start.
    if random.random() < 0.01:
        client.post(*execute(COMPARE, client.uri, line, "saved"))


def _difference(client: Client, fresh: Client, lines: list[str], random: Random) -> str | None:
    runs = client.finished_runs()
    for lens in runs:
        fresh.post(*execute(RUN, *lens["command"]["arguments"]))
    if runs != fresh.finished_runs():
        return "the outcome of a sample run"
    questions = list(client.about_lines(0, len(lines)))
    for row in random.choices(range(len(lines)), k=_POSITIONS):
        asked = client.about_position(row, random.randint(0, len(lines[row])))
        questions += (question for question in asked if question[0] in _COMPARED)
    for method, params in questions:
        if method == "textDocument/codeAction":
            params["context"]["only"] = ["quickfix", "refactor"]
        if client.request(method, params) != fresh.request(method, params):
            return f"{method} {params}"
    # In a long text, the hints for folds follow the errors in a second message.
    for _ in range(_LOOKS):
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        for each in (client, fresh):
            each.hover(0, 0)
        if client.diagnostics() == fresh.diagnostics():
            return None
    return "the list of diagnostics"
