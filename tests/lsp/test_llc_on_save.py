"""How many llcs saving starts, and how llc's errors stand beside ours."""

from pathlib import Path

from llc_session import start, until
from lsprotocol import types

from stand_ins import stand_in
from support import wrap

WRONG = wrap("bb.0:\n  S_NOP 0, implicit $sgpr7")
# It notes how many of its kind are running.
COUNTS = """
import glob
mark = f"{__file__}.running.{os.getpid()}"
open(mark, "w").close()
time.sleep(0.3)
count = len(glob.glob(__file__ + ".running.*"))
os.remove(mark)
open(__file__ + ".counts", "a").write(f"{count} ")
print("---")
"""


def save(editor, uri):
    params = types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri))
    editor.client.text_document_did_save(params)


async def test_saving_all_checks_every_file_but_only_two_at_once(editor, tmp_path):
    program = stand_in(tmp_path, COUNTS)
    await start(editor, "", program)
    uris = [f"file:///{number}.mir" for number in range(6)]
    for uri in uris:
        item = types.TextDocumentItem(uri, "mir", 1, wrap("bb.0:\n  S_ENDPGM 0"))
        editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    for uri in uris:
        save(editor, uri)
    counts = Path(f"{program}.counts")
    await until(lambda: counts.exists() and len(counts.read_text().split()) == len(uris))
    assert max(map(int, counts.read_text().split())) <= 2


async def test_a_slip_that_both_report_is_shown_once_in_our_words(editor, llc):
    await start(editor, WRONG, llc)
    save(editor, editor.document.uri)
    [found] = await editor.diagnostics()
    assert (found.source, "$sgpr7" in found.message) == ("mir-ls", True)
    assert found.related_information[-1].message.startswith("llc 22.")


def test_check_shows_and_counts_it_once_too(run, llc):
    status, out, err = run("check", "--llc", "--llc-path", llc, "-", stdin=WRONG)
    assert (status, out.count(" error: "), out.count(" note: llc 22.")) == (1, 1, 1)
    assert "2 errors" not in out + err


def test_call_sites_with_no_run_line(run, llc):
    text = "---\nname: f\ncallSites: [{ bb: 0, offset: 0 }]\nbody: |\n  bb.0:\n"
    text += "    CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp\n"
    status, out, _ = run("check", "--mtriple=x86_64", "-", stdin=text)
    assert (status, "warning: llc refuses `callSites` unless" in out) == (0, True)
    status, out, _ = run("check", "--mtriple=x86_64", "--llc", "--llc-path", llc, "-", stdin=text)
    assert (status, out.count(" error: "), "error: llc refuses `callSites`" in out) == (1, 1, True)
