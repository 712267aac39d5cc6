"""Holds each code to its example, and each example to llc."""

import re
from collections import Counter
from pathlib import Path

import pytest

import mir_analysis
from codes import PAGE, all_codes, example_file, page
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from support import run_llc

CODES = all_codes()
# No page could hold its example.
WITHOUT_EXAMPLE = {"too-large", "bad-machine-code"}
# Warnings, although llc 22 refuses the file: another LLVM may load it.
FOR_ANOTHER_LLVM = {"not-checked", "symbolic-asm-flags", "yaml-outdated"}
# llc refuses the file too, but the text is as Triton means it to be.
FROM_TRITON = {"scheduling-dag"}
# llc loads the file once it is given a flag.
NEEDING_A_FLAG = {"call-sites-need-flag"}

# A remark on the errors of a file, so its example has one.
ABOUT_ERRORS = {"expected-failure"}
EXAMPLES = [code for code in CODES if code.name not in WITHOUT_EXAMPLE]


def each(codes):
    return pytest.mark.parametrize("code", codes, ids=lambda code: code.name)


def fixes(code):
    found = diagnostics(Document(example_file(code)))
    return [fix for entry in found if entry.code == code.name for fix in entry.fixes]


def test_the_page_is_current():
    is_current = PAGE.read_text(encoding="utf-8") == page()
    assert is_current, "run `make docs`"


def test_names_are_unique_and_plain():
    names = Counter(code.name for code in CODES)
    assert [name for name, count in names.items() if count > 1] == []
    assert [name for name in names if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)] == []


def test_every_code_is_a_module_level_constant():
    sources = (path.read_text("utf-8") for path in Path(mir_analysis.__file__).parent.rglob("*.py"))
    assert sum(len(re.findall(r"\bCode\(", source)) for source in sources) == len(CODES)


@each(EXAMPLES)
def test_an_example_gives_its_code_and_no_other_error(code):
    found = diagnostics(Document(example_file(code)))
    assert code.name in {entry.code for entry in found}, [entry.message for entry in found]
    others = [e.message for e in found if e.code != code.name and e.severity is Severity.ERROR]
    assert bool(others) == (code.name in ABOUT_ERRORS), others


@each(EXAMPLES)
def test_llc_refuses_just_the_errors(code, llc):
    done = run_llc(llc, example_file(code), flags=code.flags)
    is_refused = (
        code.severity is Severity.ERROR
        or code.name in FOR_ANOTHER_LLVM | FROM_TRITON | NEEDING_A_FLAG | ABOUT_ERRORS
    )
    assert (done.returncode != 0) == is_refused, reason(done)


@each([code for code in EXAMPLES if fixes(code)])
def test_llc_loads_what_the_first_fix_leaves(code, llc):
    document, fix = Document(example_file(code)), fixes(code)[0]
    for place, text in sorted(fix.edits, reverse=True):
        document.edit(place, text)
    done = run_llc(llc, "\n".join(document.lines), flags=code.flags)
    assert done.returncode == 0, f"after {fix.title!r}: {reason(done)}"


def reason(done):
    return done.stderr.partition("PLEASE submit")[0]
