"""Actions and commands that open what llc makes of a function or of an .ll file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import to_fs_path

from mir_analysis.ide.allocation.report import figures_at
from mir_analysis.ide.allocation.view import is_allocatable
from mir_analysis.text import Unreadable
from mir_analysis.unit import Unit
from mir_ls.llvm.actions import STAGES, LlcView, after_pass, at_stage, machine_passes, pass_choices
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.pipeline import Pipeline
from mir_ls.llvm.process import Failure
from mir_ls.llvm.usage import comparison
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import action, buffer_and_line, heading_at
from mir_ls.lsp.llc.runs import Run, Runs
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server
from mir_ls.lsp.showing import SHOW_TEXT, show_text
from mir_ls.reading import read_file

RUN_PASS = "mir-ls.runPass"
COMPARE = "mir-ls.compareAllocation"
SHOW_MIR = "mir-ls.showMir"
PICK_PASS = "mir-ls/pickPass"
KIND = "mir-ls.llc"


def actions(server: Server, buffer: Buffer, line: int) -> list[Json]:
    unit = heading_at(buffer, line)
    if not (server.settings.llc and unit) or unit.section.is_dump:
        return []
    titles = {RUN_PASS: "Run a pass of llc on this function…"}
    if is_allocatable(unit):
        titles[COMPARE] = "Compare llc's allocation with the estimate"
    return [action(title, KIND, name, buffer.uri, line) for name, title in titles.items()]


def function_at(buffer: Buffer, line: int) -> Unit:
    unit = buffer.document.unit_at(line)
    if unit is None:
        raise Failure("the cursor is in no function")
    if unit.section.is_dump:
        raise Failure("llc cannot read a dump, so convert it first")
    return unit


def run_pass(runs: Runs, *arguments: Any) -> None:
    buffer, line = buffer_and_line(runs.server, RUN_PASS, arguments[:2])
    unit = function_at(buffer, line)

    def run(passes: str) -> None:
        if unit not in buffer.document.units:
            raise Failure("the function has changed meanwhile")
        view = after_pass(buffer.document, unit, passes)
        _show(runs, view, f"{unit.name}.{passes}.mir")

    def offers(llc: Llc, seconds: float) -> tuple[list[str], list[str]]:
        return choices.names(llc, seconds), machine_passes(choices.pipeline(llc, seconds))

    def choose(_: Llc, offered: tuple[list[str], list[str]]) -> None:
        _ask(runs, "Which pass?", *offered, run)

    if (passes := _given(arguments[2:])) is not None:
        run(passes)
    else:
        choices, release = pass_choices(buffer.document, unit), buffer.document.release
        runs.start(RUN_PASS, Run("Asking llc for its passes", release, offers, choose))


def show_mir(runs: Runs, *arguments: Any) -> None:
    uri = arguments[0] if arguments else None
    name = to_fs_path(uri) if isinstance(uri, str) else None
    if name is None:
        raise JsonRpcInvalidParams(f"{SHOW_MIR} takes an .ll file's URI and, optionally, a stage")
    path = Path(name)
    try:
        text = read_file(path)
    except Unreadable as why:
        raise Failure(f"{path.name}: {why}") from None

    def run(choice: str) -> None:
        stage = STAGES.get(choice, choice)
        view = at_stage(text, stage, runs.server.options)
        _show(runs, view, f"{path.stem}.{stage}.mir")

    def choose(_: Llc, pipeline: Pipeline) -> None:
        question = f"Show {path.name} as MIR at which stage?"
        _ask(runs, question, list(STAGES), machine_passes(pipeline), run)

    if (stage := _given(arguments[1:])) is not None:
        run(stage)
    else:
        # The pipeline is the same wherever a run stops.
        view = at_stage(text, "finalize-isel", runs.server.options)
        runs.start(SHOW_MIR, Run("Asking llc for its passes", view.release, view.pipeline, choose))


def compare_allocation(runs: Runs, *arguments: Any) -> None:
    buffer, line = buffer_and_line(runs.server, COMPARE, arguments)
    unit = function_at(buffer, line)
    if not is_allocatable(unit):
        raise Failure("only an amdgcn function with virtual registers has an allocation")
    asked, snapshot = comparison(buffer.document, unit), buffer.document.snapshot()
    allocate = partial(figures_at, buffer.document.units.index(unit))

    def work(llc: Llc, seconds: float) -> str:
        return asked.text(llc, seconds, runs.server.worker.wait_for(snapshot, allocate))

    def use(_: Llc, text: str) -> None:
        show_text(runs.server, f"{asked.function}.allocation.txt", text)

    release = buffer.document.release
    runs.start(COMPARE, Run(f"Allocating {asked.function} with llc", release, work, use))


def _given(rest: tuple[Any, ...]) -> str | None:
    """The pass that a command came with. Without one, the user is asked."""
    match rest:
        case (str(choice),):
            return choice
        case () | (None,):
            return None
    raise JsonRpcInvalidParams("the last argument must be the name of a pass")


def _ask(
    runs: Runs, question: str, choices: list[str], passes: list[str], use: Callable[[str], None]
) -> None:
    """Only a client with a picker can offer all the `passes`, and take a name that is typed."""

    def picked(name: object) -> None:
        if isinstance(name, str) and name.strip():
            runs.command(lambda _: use(name.strip()))

    server = runs.server
    if server.client_takes(PICK_PASS):
        others = [name for name in passes if name not in choices]
        offer = {"prompt": question, "choices": choices, "passes": others}
        server.protocol.send_plain_request(PICK_PASS, offer, picked)
    else:
        items = list(map(types.MessageActionItem, choices))
        params = types.ShowMessageRequestParams(types.MessageType.Info, question, items)
        server.window_show_message_request(params, lambda item: picked(item and item.title))


def _line_to_show(text: str, before: str | None) -> int:
    """The first change in a body, or else the top of the first function."""
    above, _, body = text.partition("\nbody:")
    if before is not None:
        pairs = zip(body.split("\n"), before.partition("\nbody:")[2].split("\n"), strict=False)
        for line, (new, old) in enumerate(pairs, above.count("\n") + 1):
            if new != old:
                return line
    return above.partition("\nname:")[0].count("\n")


def _show(runs: Runs, view: LlcView, name: str) -> None:
    shows_diffs = runs.server.client_takes(SHOW_TEXT)

    def work(llc: Llc, seconds: float) -> tuple[str, str | None]:
        return view.text(llc, seconds), view.text_before(llc, seconds) if shows_diffs else None

    def use(_: Llc, texts: tuple[str, str | None]) -> None:
        text, before = texts
        show_text(runs.server, name, text, _line_to_show(text, before), before)

    runs.start(name, Run(f"llc: {view.title}", view.release, work, use))
