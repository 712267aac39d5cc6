"""An open document as the editor sees it: its version, its line ends and its units of columns.

The analysis counts code points, Neovim UTF-8 bytes and VS Code UTF-16 units. Every position
passes through here, in either direction.
"""

from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.snapshot import Document, Options
from mir_analysis.text import LINE_END, Position, Range
from mir_analysis.unit import Unit
from mir_ls.llvm.overruling import Overruling
from mir_ls.lsp.protocol import Json


class Buffer:
    def __init__(self, item: types.TextDocumentItem, options: Options, codec: PositionCodec):
        self.uri = item.uri
        self.version = item.version
        self.document = Document(item.text, options)
        if path := to_fs_path(item.uri):
            self.document.folder = Path(path).parent
        #: What llc said of the text as it is now, by the kind of run: its name and diagnostics.
        self.findings: dict[str, tuple[str, list[Diagnostic]]] = {}
        #: By line, a function that differs from an earlier version there, and a launch to show it.
        self.differing_inputs: dict[int, tuple[str, str]] = {}
        #: The figures that llc gave each function of the text as it is now, for its lens.
        self.llc_summaries: dict[Unit, str] = {}
        #: Each is called once, when the findings are next forgotten.
        self.at_next_change: list[Callable[[], None]] = []
        #: Our errors in a saved text that llc loaded. Unlike the findings, this outlasts edits.
        self.overruled = Overruling()
        #: Whether it has been searched for the errors that can be shown early.
        self.has_had_first_look = False
        self._count_units = codec.client_num_units
        self._line_end = "\n"
        self._note_line_end(item.text)

    def forget_findings(self) -> None:
        self.findings = {}
        self.differing_inputs = {}
        self.llc_summaries = {}
        while self.at_next_change:
            self.at_next_change.pop()()

    def stays_the_same(self) -> Callable[[], bool]:
        """Any thread may ask whether the text and its target are still those of now."""
        findings = self.findings
        return lambda: self.findings is findings

    def change(self, change: types.TextDocumentContentChangeEvent) -> None:
        self.forget_findings()
        if isinstance(change, types.TextDocumentContentChangePartial):
            replaced = self.read_range(change.range)
        else:
            lines = self.document.lines
            replaced = Range(Position(0, 0), Position(len(lines) - 1, len(lines[-1])))
        self.document.edit(replaced, change.text)
        self._note_line_end(change.text)

    def _note_line_end(self, text: str) -> None:
        if found := LINE_END.search(text):
            self._line_end = found[0]

    def read_position(self, position: types.Position) -> Position:
        """The nearest place that exists."""
        lines = self.document.lines
        if position.line >= len(lines):
            return Position(len(lines) - 1, len(lines[-1]))
        text, column = lines[position.line], position.character
        if not text.isascii():
            # pygls's own conversion puts a column past the end before the last character.
            starts = list(accumulate(map(self._count_units, text[:column]), initial=0))
            column = bisect_left(starts, column)
        return Position(position.line, min(column, len(text)))

    def read_range(self, given: types.Range) -> Range:
        return Range(*sorted((self.read_position(given.start), self.read_position(given.end))))

    def write_position(self, position: Position) -> Json:
        line, column = position
        lines = self.document.lines
        if line < len(lines) and not lines[line].isascii():
            column = self._count_units(lines[line][:column])
        return {"line": line, "character": column}

    def write_range(self, found: Range) -> Json:
        return {"start": self.write_position(found.start), "end": self.write_position(found.end)}

    def address(self, position: Position) -> str:
        """A URI that is safe in a Markdown link, with the fragment that VS Code follows."""
        column = self.write_position(position)["character"]
        return f"{quote(self.uri, safe='%/:@?=&+')}#L{position.line + 1},{column + 1}"

    def write_edit(self, replaced: Range, text: str) -> Json:
        return {"range": self.write_range(replaced), "newText": text.replace("\n", self._line_end)}
