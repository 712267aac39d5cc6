"""Tests as annotated MIR. Only this file calls the analysis on behalf of such tests.

A source is a function's body, or a whole file if it has a `---` line. It is dedented, and
`options` are those of `wrap`. `‸` is the cursor. A comment such as

    S_NOP 0, implicit $exce
    ;                 ^^^^^ error: no register `$exce`

expects a diagnostic under those columns of the line above, whose message has those words. In YAML
the mark is `#`. `error[unknown-register]:` also expects the code, and `note:` a related place.
A mark that touches its carets, as in `;^^^`, counts as one of them, which reaches the first column.
These comments are taken out before the text is analysed.
"""

import re
import subprocess
from textwrap import dedent, indent

from mir_analysis.flow.pressure import Tracker
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.hovering.hover import hover
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.ide.pressure.report import block_pressures
from mir_analysis.snapshot import Document
from mir_analysis.text import Position

GFX90A = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a"
CURSOR = "‸"

_MARK = re.compile(r" *(?:[;#] +|(?=[;#]\^))([;#]?\^+) (\w+)(?:\[([-\w]+)\])?: (.*)")
_HINT = re.compile(r" +«(.*)»$")


def wrap(source, *, flags=GFX90A, header="tracksRegLiveness: true", ir=""):
    """A whole file whose function is `f`. With `flags=None` it has no RUN line.

    `header` has the YAML fields between the name and the body. A source that is a whole file
    gets only the RUN line, unless it has its own.
    """
    source = _tidy(source)
    run = "" if flags is None or "RUN:" in source else f"# RUN: llc {flags} -o - %s\n"
    if re.search("^---", source, re.MULTILINE):
        return run + source
    module = f"--- |\n{indent(_tidy(ir), '  ')}...\n" if ir else ""
    return f"{run}{module}---\nname: f\n{_tidy(header)}body: |\n{indent(source, '  ')}...\n"


def check_diagnostics(source, **options):
    """Every diagnostic is marked, and every mark has its diagnostic."""
    text, marks = without_marks(wrap(source, **options))
    found = []
    for entry in diagnostics(Document(text)):
        found.append((_columns(entry.range), entry.severity, entry.code, entry.message))
        found += [(_columns(place), "note", entry.code, words) for place, words in entry.related]
    missing = []
    for mark in marks:
        if match := next((entry for entry in found if _satisfies(entry, mark)), None):
            found.remove(match)
        else:
            missing.append(mark)
    report = _show(text, "missing", missing) + _show(text, "not marked", found)
    assert not report, report


def check_fix(before, title, after, **options):
    """The one quick fix with this title turns `before` into `after`."""
    document = Document(without_marks(wrap(before, **options))[0])
    offered = [fix for entry in diagnostics(document) for fix in entry.fixes]
    chosen = [fix for fix in offered if fix.title == title]
    assert len(chosen) == 1, f"offered: {[fix.title for fix in offered]}"
    for place, text in sorted(chosen[0].edits, reverse=True):
        document.edit(place, text)
    _assert_same("\n".join(document.lines), wrap(after, **options))


def check_hints(source, **options):
    """Each hint is written where it is shown, as in `S_NOP 0  «S:0 V:1»`."""
    expected = wrap(source, **options).split("\n")
    document = Document("\n".join(_HINT.sub("", line) for line in expected))
    shown = list(document.lines)
    for (line, column), label in pressure_hints(document, 0, len(shown)):
        shown[line] = f"{shown[line][:column]} «{label}»{shown[line][column:]}"
    _assert_same("\n".join(shown), "\n".join(_HINT.sub(r" «\1»", line) for line in expected))


def check_hover(source, expected, **options):
    """`expected` is None for no hover, or else all its lines but blank ones and code fences."""
    text = wrap(source, **options)
    above = text[: text.index(CURSOR)].split("\n")
    found = hover(Document(text.replace(CURSOR, "")), Position(len(above) - 1, len(above[-1])))
    if expected is None or found is None:
        assert found is expected, f"the hover is {found}"
        return
    lines = [line for line in found.markdown.split("\n") if line and not line.startswith("```")]
    _assert_same("\n".join(lines), _tidy(expected).rstrip())


def blocks_of(source, tracker="upward", **options):
    """The liveness and pressure of each block, by name, of a function that has no diagnostics."""
    check_diagnostics(source, **options)
    [unit] = Document(without_marks(wrap(source, **options))[0]).units
    return {block.name: block for block in block_pressures(unit, Tracker(tracker))}


def run_llc(llc, text, *arguments, flags=GFX90A):
    """`llc` is the fixture. With no arguments it loads and verifies the text."""
    command = [llc, "-x", "mir", "-disable-symbolication", *flags.split()]
    command += arguments or ["-run-pass=none", "-filetype=null"]
    coding = {"encoding": "utf-8", "errors": "replace"}
    return subprocess.run(command, input=text, capture_output=True, check=False, **coding)


def without_marks(text):
    """The text, and for each mark its line and columns, severity, code and words."""
    lines, marks = [], []
    for line in text.split("\n"):
        if mark := _MARK.fullmatch(line):
            marks.append(((len(lines) - 1, *mark.span(1)), mark[2], mark[3], mark[4]))
        else:
            lines.append(line)
    return "\n".join(lines), marks


def _tidy(source):
    text = dedent(source).strip("\n")
    return text and text + "\n"


def _columns(place):
    """An empty range takes one caret."""
    (line, start), (end_line, end) = place
    return line, start, max(end, start + 1) if end_line == line else None


def _satisfies(entry, mark):
    return entry[:2] == mark[:2] and mark[2] in (None, entry[2]) and mark[3] in entry[3]


def _show(text, heading, entries):
    lines = text.split("\n")
    return "".join(
        f"\n{heading}:\n{lines[line]}\n{' ' * start}{'^' * ((end or start + 1) - start)}"
        f" {severity}[{code or ''}]: {words}"
        for (line, start, end), severity, code, words in entries
    )


def _assert_same(found, expected):
    assert found == expected, f"\nfound:\n{found}\n\nexpected:\n{expected}"


def narrow_bands(monkeypatch, width):
    """Has a small function's registers divided into bands, as those of a large one are."""
    monkeypatch.setattr("mir_analysis.flow.bands.BAND_BYTES", 0)
    monkeypatch.setattr("mir_analysis.flow.bands.LEAST_WIDTH", width)
    monkeypatch.setattr("mir_analysis.flow.bands.BAND_BITS", width)
