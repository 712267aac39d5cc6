"""Memory is given back, though the collector never visits everything of its own accord."""

import gc
import weakref
from pathlib import Path
from threading import Event

import pytest

from mir_analysis.flow.shape import CfgAnalyses
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.folding.actions import fold_hints
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.pictures.picture import estimate_of, picture
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.ir.context import Context
from mir_analysis.ir.function import Function
from mir_analysis.ir.header import Header
from mir_analysis.regalloc.allocate import allocate
from mir_analysis.snapshot import Document
from mir_analysis.snapshot.cool_down import cool_down
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.target.caches import RECENT_TARGETS
from mir_analysis.target.tables import load_target
from mir_analysis.text import Position, Range
from mir_ls.lsp import memory
from mir_ls.lsp.diagnostics import diagnostics_of
from mir_ls.lsp.server import Server

EXAMPLE = (Path(__file__).parents[2] / "examples/dot-product.mir").read_text()
BRANCHING = """# RUN: llc -mtriple=amdgcn -mcpu=gfx90a %s
--- |
  define void @f() { ret void }
...
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %0:_(s32) = COPY $vgpr0
    %1:_(s1) = G_TRUNC %0
  bb.1:
    G_BRCOND %1, %bb.1
  bb.2:
    SI_RETURN implicit %0
...
"""
OWNED = {Document, Context, Header, IrModule, Function, Chunk, CfgAnalyses}


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture
def grow(monkeypatch):
    """Sets the number of blocks that Python seems to have. There are 100 at first."""
    thresholds = gc.get_threshold()

    def grow(blocks):
        monkeypatch.setattr("sys.getallocatedblocks", lambda: blocks)

    grow(100)
    monkeypatch.setattr(memory, "_SECONDS_BETWEEN_COUNTS", 0)
    yield grow
    gc.unfreeze()
    gc.enable()
    gc.set_threshold(*thresholds)


@pytest.mark.parametrize(
    ("moment", "blocks", "is_freed"),
    [
        ("when_quiet", 140, False),
        ("when_quiet", 160, True),
        ("when_busy", 160, False),
        ("when_busy", 310, True),
        ("after_close", 140, False),
        ("after_close", 160, True),
    ],
)
def test_what_a_load_left_is_freed_once_memory_has_grown(grow, moment, blocks, is_freed):
    collector = memory.Collector()
    collector.begin_load()
    left = weakref.ref(Cycle())
    collector.end_load()
    grow(blocks)
    getattr(collector, moment)(*([100] if moment == "after_close" else []))
    assert (left() is None) == is_freed
    assert gc.isenabled()


def test_a_closed_file_is_freed_at_the_next_pause(grow):
    collector = memory.Collector()
    collector.begin_load()
    left = weakref.ref(Cycle())
    collector.end_load()
    collector.after_close(100)
    collector.when_quiet()
    assert left() is None


@pytest.mark.parametrize(("lines", "is_freed"), [(100, False), (50_000, True)])
def test_closing_a_large_file_frees_the_shapes_of_its_lines(grow, lines, is_freed):
    collector = memory.Collector()
    document = Document(EXAMPLE)
    diagnostics(document)
    shape = weakref.ref(document.units[0].function.chunks[-1].shapes[-2])
    del document
    collector.after_close(lines)
    collector.when_quiet()
    assert (shape() is None) == is_freed


def test_an_open_file_outlives_the_shared_caches():
    def answers(document):
        return diagnostics(document), pressure_hints(document, 0, len(document.lines))

    document = Document(EXAMPLE)
    before = answers(document)
    top = Position(document.units[0].section.body_line + 4, 0)
    for text in ("    %90:sreg_32 = V_MOV_B32_e32 0, implicit $exec\n", "  bb.90:\n"):
        cool_down()
        document.edit(Range(top, top), text)
        assert before != answers(document) == answers(Document("\n".join(document.lines)))


def analysed_parts(text):
    """Weak references to all that the features have made of a document, which is then dropped."""
    others = [each for each in gc.get_objects() if type(each) in OWNED]
    document = Document(text)
    diagnostics(document)
    fold_hints(document)
    for line, each in enumerate(document.lines):
        hover(document, Position(line, max(each.find("%"), each.find("@")) + 1), str)
    for unit in document.units:
        picture(document, unit, estimate_of(unit))
    known = set(map(id, others))
    parts = (each for each in gc.get_objects() if type(each) in OWNED and id(each) not in known)
    return [weakref.ref(each) for each in parts]


@pytest.mark.parametrize("text", [EXAMPLE, BRANCHING], ids=["example", "branching"])
def test_no_cache_outlives_its_document(text):
    parts = analysed_parts(text)
    assert parts
    gc.collect()
    assert [part() for part in parts if part()] == []


@pytest.mark.parametrize("has_job", [False, True])
def test_closing_a_document_frees_it(grow, has_job):
    server = Server(diagnostics_of)
    protocol, scheduler, sent = server.protocol, server.protocol.scheduler, []
    protocol.send_message = sent.append

    def handle(method, params, **more):
        protocol.handle_message({"jsonrpc": "2.0", "method": method, "params": params, **more})
        # Background work is done the latest first, so this waits for all that the message causes.
        scheduler.in_background("stop", scheduler.stop)
        scheduler.run()

    options = {"allocation": {"enabled": has_job}, "llc": {"enabled": False}}
    handle("initialize", {"capabilities": {}, "initializationOptions": options}, id=1)
    item = {"uri": "untitled:a", "languageId": "mir", "version": 0, "text": EXAMPLE}
    handle("textDocument/didOpen", {"textDocument": item})
    assert sent[-1]["method"] == "textDocument/publishDiagnostics"
    context = weakref.ref(server.buffers["untitled:a"].document.units[0].context)
    # Memory has grown so much that the close does not wait for a pause.
    grow(160)
    closing = {"method": "textDocument/didClose", "params": {"textDocument": {"uri": "untitled:a"}}}
    protocol.handle_message({"jsonrpc": "2.0", **closing})
    scheduler.stop()
    scheduler.run()
    released = Event()
    server.worker.release(released.set)
    assert released.wait(60)
    scheduler.in_background("stop", scheduler.stop)
    scheduler.run()
    assert context() is None


def test_half_typed_targets_are_not_kept():
    def opened(feature):
        document = Document(EXAMPLE.replace("-mcpu=gfx90a", f"-mcpu=gfx90a -mattr=+{feature}"))
        diagnostics(document)
        return document.units[0]

    first = opened("half-typed")
    allocate(first.function)
    first = weakref.ref(first.context.target)
    in_use = opened("in-use").context.target
    for number in range(2 * RECENT_TARGETS):
        opened(number)
    gc.collect()
    assert first() is None
    assert load_target(in_use.spec) is in_use
