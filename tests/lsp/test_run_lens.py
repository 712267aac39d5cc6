"""What running a test says, which must never be better than what lit says."""

from pathlib import Path

import pytest
from llc_session import from_llc, message, start, until
from lsprotocol import types

from editor import URI
from mir_analysis.snapshot import Document
from mir_ls.llvm import lit
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.process import Failure
from mir_ls.llvm.results import result_of
from stand_ins import calls, stand_in

LLC = "llc -mtriple=amdgcn -mcpu=gfx90a -run-pass=none %s"
CHECKED = f"RUN: {LLC} -o - | FileCheck %s"
FUNCTION = "---\nname: {}\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n"
RIGHT, WRONG = "CHECK: S_ENDPGM", "CHECK: never_there"


def file_with(*comments):
    return "".join(f"# {comment}\n" for comment in comments) + FUNCTION.format("f")


def said_of(llc, comments):
    """When the first RUN line is run."""
    document, program = Document(file_with(*comments)), find_llc(llc)
    line = next(n for n, comment in enumerate(comments) if comment.startswith("RUN:"))
    try:
        plan = lit.plan(document, line, "test.mir")
        return result_of(plan, program, plan.run(program, 60), document).words
    except Failure as failure:
        return str(failure)


async def execute(editor, name, *arguments):
    await editor.execute(types.Command("", f"mir-ls.{name}", arguments=list(arguments)))
    return await message(editor)


@pytest.mark.parametrize(
    ("comments", "words"),
    [
        (
            [f"RUN: {LLC} -o %t", "RUN: cat %t | FileCheck %s", WRONG],
            "but it is not checked: mir-ls cannot run line 2, which may read its output",
        ),
        (
            [f"RUN: {LLC} -o %t.a", f"RUN: {LLC} -o %t.b", "RUN: FileCheck %s < %t.a", WRONG],
            "fails with llc 22",
        ),
        ([CHECKED, RIGHT, "XFAIL: *"], "at line 3: the test is expected to fail, and does not"),
        ([CHECKED, WRONG, "XFAIL: *"], "as `XFAIL: *` expects"),
        ([CHECKED, RIGHT, "XFAIL: system-linux"], "lit fails the test if `XFAIL: system-linux`"),
        ([CHECKED, CHECKED, RIGHT, "XFAIL: *"], "unless another part of it fails"),
        ([CHECKED, RIGHT, "REQUIRES: x86-registered-target, asserts"], "has no assertions"),
        ([CHECKED, WRONG, "UNSUPPORTED: system-linux"], "lit may skip the test"),
        ([CHECKED, WRONG, "REQUIRES: asserts || system-linux"], "lit may skip the test"),
        ([CHECKED, WRONG, "REQUIRES: (asserts &&"], "lit may skip the test"),
        ([CHECKED, RIGHT, "REQUIRES: asserts && x86-registered-target"], "has no assertions"),
        ([CHECKED, RIGHT, "UNSUPPORTED: target={{.*(a|b)}} || !(asserts)"], "was not run"),
        ([CHECKED, RIGHT, "UNSUPPORTED: system-aix, true"], "was not run"),
        ([f"RUN: {LLC} -o %t.a", "RUN: FileCheck %s < %{t:real}.a", WRONG], "fails with llc"),
        ([f"RUN: {LLC} -o %t.a", "RUN: FileCheck %s < %{/t:real}.a", WRONG], "fails with llc"),
        ([f"RUN: {LLC} -o %t", "RUN: FileCheck %s < %T/%basename_t.tmp", WRONG], "not checked"),
        ([f"RUN: {LLC}", "RUN: FileCheck %s < %S/test.s", WRONG], "not checked"),
        ([f"RUN: {LLC} -o %t", "RUN: rm %t*", "RUN: FileCheck %s < %t", RIGHT], "not checked"),
        ([CHECKED, RIGHT, "RUN: true \\"], "line 3 ends in `\\`"),
    ],
)
def test_it_does_not_say_passes(llc, comments, words):
    said = said_of(llc, comments)
    assert words in said
    assert "passes" not in said


@pytest.mark.parametrize(
    "comments",
    [
        [f"RUN: {LLC} -o %t", "END.", "RUN: FileCheck %s < %t", "XFAIL: *", WRONG],
        [f"RUN: {LLC} -o %t", "RUN: echo never_there > %t", "RUN: FileCheck %s < %t", WRONG],
        [f"RUN: {LLC} -o %t", "RUN: FileCheck %s < %t", "RUN: rm -f %t", RIGHT],
        [
            "DEFINE: %{prefix} = CHECK",
            f"DEFINE: %{{check}} = {LLC} -o - | \\",
            "DEFINE:   FileCheck %s -check-prefix=%{prefix}",
            "REDEFINE: %{prefix} = OWN",
            "RUN: %{check}",
            "OWN: S_ENDPGM",
            WRONG,
        ],
    ],
)
def test_it_passes_where_lit_does(llc, comments):
    assert said_of(llc, comments).startswith("passes with llc 22")


def test_conditions_that_cannot_skip_the_test_are_not_mentioned(llc):
    said = said_of(llc, [CHECKED, RIGHT, "REQUIRES: true || moon", "UNSUPPORTED: !true"])
    assert said == f"passes with {find_llc(llc)}"


def test_one_function_is_not_run_if_a_filecheck_would_be_left_out():
    runs = [f"RUN: {LLC} -o %t", "RUN: FileCheck %s < %t", "RUN: FileCheck %s -check-prefix=B < %t"]
    text = file_with(*runs, "CHECK-LABEL: name: f", "B-NOT: S_ENDPGM") + FUNCTION.format("g")
    document = Document(text)
    with pytest.raises(Failure, match="can only run for the whole file"):
        lit.plan(document, 0, "test.mir", document.units[0])


async def test_llcs_own_full_stop_is_not_doubled(editor, llc):
    await start(editor, file_with(CHECKED.replace("=none", "=nope"), RIGHT), llc)
    assert (await execute(editor, "runTest", URI, 0)).endswith("is not registered.")


def open_file(editor, path, text):
    path.write_text(text)
    item = types.TextDocumentItem(path.as_uri(), "mir", 1, text)
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    return item.uri


async def test_the_file_keeps_its_name(editor, llc, tmp_path):
    await start(editor, "", llc)
    text = file_with(f"RUN: not {LLC} -o - 2>&1 | FileCheck %s", "CHECK: a+b c.mir:")
    uri = open_file(editor, tmp_path / "a+b c.mir", text.replace("S_ENDPGM", "S_NOPE"))
    assert "passes" in await execute(editor, "runTest", uri, 0)


async def test_a_function_that_passes_leaves_the_failure_of_another(editor, llc):
    text = file_with(CHECKED, "CHECK-LABEL: name: f", WRONG, "CHECK-LABEL: name: g", RIGHT)
    await start(editor, text + FUNCTION.format("g"), llc)
    assert "on f fails" in await execute(editor, "runTest", URI, 0, 6)
    before = await from_llc(editor)
    assert "on g passes" in await execute(editor, "runTest", URI, 0, 12)
    assert await editor.diagnostics() == before
    assert "fails" in await execute(editor, "runTest", URI, 0)
    assert await editor.diagnostics() == before


@pytest.fixture
def build(llc, tmp_path):
    """The llc of a build that has an llvm-lit, with a test suite in `tmp_path`."""
    tools = Path(llc).resolve().parent
    (tmp_path / "llc").symlink_to(llc)
    (tmp_path / "llvm-lit").symlink_to(tools / "lit")
    (tmp_path / "lit.cfg").write_text(
        "import lit.formats\n"
        "config.name, config.suffixes = 'suite', ['.mir']\n"
        "config.test_format = lit.formats.ShTest()\n"
        f"config.environment['PATH'] += ':' + {str(tools)!r}\n"
        f"config.substitutions.append(('llc ', {llc!r} + ' '))\n"
    )
    return str(tmp_path / "llc")


@pytest.mark.parametrize(
    ("comments", "words"),
    [
        ([RIGHT], "passes with llvm-lit"),
        ([WRONG], "fails with llvm-lit, at line 3: CHECK: expected string not found"),
        ([RIGHT, "RUN: false"], "fails with llvm-lit, at line 4: "),
        ([RIGHT, "XFAIL: *"], "fails with llvm-lit, at line 1: the test is expected to fail"),
        ([WRONG, "XFAIL: *"], "fails, as it is expected to"),
        ([WRONG, "REQUIRES: moon"], "was not run: Test requires the following unavailable"),
    ],
)
async def test_the_users_lit_runs_the_whole_test(editor, build, tmp_path, comments, words):
    await start(editor, "", build)
    text = file_with(f"RUN: {LLC} -o %t", "RUN: cat %t | FileCheck %s", *comments)
    uri = open_file(editor, tmp_path / "a+b.mir", text)
    assert words in await execute(editor, "runLit", uri)


async def test_lit_runs_only_on_request_and_on_a_saved_file(editor, tmp_path):
    program, their_lit = stand_in(tmp_path, "print('---')"), stand_in(tmp_path, "", "llvm-lit")
    await start(editor, "", program)
    path = tmp_path / "test.mir"
    uri = open_file(editor, path, file_with("RUN: true"))
    document = types.TextDocumentIdentifier(uri)
    lenses = await editor.client.text_document_code_lens_async(types.CodeLensParams(document))
    assert "Run with llvm-lit" in [lens.command.title for lens in lenses]
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(document))
    await until(lambda: calls(program))
    path.write_text(file_with("RUN: false"))
    assert "save it first" in await execute(editor, "runLit", uri)
    assert calls(their_lit) == []


async def test_lit_never_runs_where_llc_may_not(editor, tmp_path):
    program, their_lit = stand_in(tmp_path, ""), stand_in(tmp_path, "", "llvm-lit")
    await start(editor, "", program, enabled=False)
    uri = open_file(editor, tmp_path / "test.mir", file_with("RUN: true"))
    assert "switched off" in await execute(editor, "runLit", uri)
    assert calls(their_lit) == []
