"""Splits a file into its YAML documents and their top-level fields, by lines alone.

libyaml refuses many files that llc loads, and would take seconds over a large one. This never
fails: a line that starts no document and no field belongs to the field above it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from mir_analysis.problems import Code, Edit, Fix, Note, Problem
from mir_analysis.syntax.body import Body
from mir_analysis.syntax.indentation import is_flush, unindented_ir
from mir_analysis.syntax.split_file import File, files_of
from mir_analysis.syntax.triton import dag_lines, is_dag_heading
from mir_analysis.syntax.yaml_nodes import YamlNode
from mir_analysis.syntax.yaml_parser import parse_field
from mir_analysis.text import BOM, DOCUMENT_MARKER, Span, has_content

BAD_DOCUMENT = Code(
    "bad-document",
    "Text stands outside any function's fields, or a field is repeated or malformed.",
    "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\nS_NOP 0\n",
)
DUPLICATE_FUNCTION = Code(
    "duplicate-function",
    "Two functions of a file have one name.",
    "---\nname: f\n...\n---\nname: f\n...\n",
)

_IR_MARKER = re.compile(r"---[ \t]+\|")
_KEY = re.compile(r"""( *)(["']?)([A-Za-z_][-\w]*)\2[ \t]*:(?:[ \t]|$)""")
_BLOCK_SCALAR = re.compile(r"[ \t]*\|[-+0-9]*[ \t]*(?:#.*)?")

_ASTRAY = "expected `name:` or another field, `---` or a `#` comment"
_INDENTED_MARKER = "a document's marker must start its line; has pasting indented the text?"
_NUL = "this line has NUL characters, as a file in UTF-16 does; save the file as UTF-8"


@dataclass(eq=False)
class Section:
    """One function's document. `rows` has each key's row, counted from `line`.

    `fields` has the text of each field but the body, from its key to the next one.
    """

    line: int
    indent: int
    rows: dict[str, int] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)
    body: Body = field(default_factory=lambda: Body([]))
    has_literal_body: bool = False
    #: Whether llc printed it in the form of `-print-after`, so that the fields are not in the text.
    is_dump: bool = False
    #: Whether it is a dump with no heading either: a body, or a part of one, that was pasted.
    is_fragment: bool = False
    #: For each line of a field that is not in the text, the row that it stands for.
    origins: dict[str, tuple[int, ...]] = field(default_factory=dict)
    #: Whether the body has lost its indentation, so that its `liveins:` are no fields.
    is_flush: bool = False
    file: File = field(default_factory=File)
    #: How many lines above `line` a dump's title is.
    title_distance: int = 0

    @cached_property
    def name_node(self) -> YamlNode:
        return parse_field("name", self.fields.get("name", "name:")).node

    @property
    def first_line(self) -> int:
        return self.line - self.title_distance

    @property
    def name_line(self) -> int:
        return self.line + self.rows.get("name", 0)

    @property
    def body_line(self) -> int:
        return self.line + self.rows.get("body", 0) + 1

    def starts_field(self, text: str) -> bool:
        """Whether a line would end the field above it."""
        key = None if self.is_flush else _KEY.match(text)
        is_field = key and len(key[1]) <= self.indent
        return bool(is_field or DOCUMENT_MARKER.match(text) or is_dag_heading(text))


@dataclass
class Outline:
    sections: list[Section] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    files: list[File] = field(default_factory=lambda: [File()])
    #: The line of each `---` and `...`. What follows one is read alike whatever stands above it.
    markers: list[int] = field(default_factory=list)
    #: The line of each heading of a scheduling DAG of Triton's.
    dag_headings: list[int] = field(default_factory=list)
    #: In pasted text, the lines with spaces in the place of the prefix that each had.
    bare_lines: list[str] | None = None

    def complain(self, line: int, text: str, message: str, *fixes: Fix) -> None:
        start = len(text) - len(text.lstrip())
        span = Span(None, line, start, len(text.rstrip()))
        self.problems.append(BAD_DOCUMENT.at(span, message, fixes=fixes))


def outline(lines: list[str]) -> Outline:
    found = Outline(files=files_of(lines))
    ends = [file.line for file in found.files[1:]] + [len(lines)]
    for file, end in zip(found.files, ends, strict=True):
        if file.is_mir:
            read_documents(found, file, lines, range(file.content_line, end))
    found.problems += repeated_names(found.sections)
    return found


def read_documents(found: Outline, file: File, lines: list[str], rows: range) -> None:
    """Adds what these lines hold. `found` has the sections above them, or at least the last."""
    section = None
    is_astray = False
    line, last = rows.start, rows.stop
    while line < last:
        text = lines[line].removeprefix(BOM) if line == 0 else lines[line]
        end = line + 1
        if _IR_MARKER.match(text):
            found.markers.append(line)
            end = _read_ir(found, file, lines, range(line, last))
            section = None
        elif DOCUMENT_MARKER.match(text):
            found.markers.append(line)
            section, is_astray = None, False
        elif is_dag_heading(text):
            found.dag_headings.append(line)
            end = min(dag_lines(lines, line).stop, last)
        elif key := _KEY.match(text):
            if section is None:
                section = Section(line, len(key[1]), file=file)
                found.sections.append(section)
            if key[3] == "body" and is_flush(lines[row] for row in range(end, last)):
                section.is_flush = True
                while found.problems and found.problems[-1].span.row >= section.line:
                    found.problems.pop()
            end = _field_end(section, lines, range(end, last))
            _add_field(found, section, key, line, [text, *lines[line + 1 : end]])
        elif DOCUMENT_MARKER.match(text.lstrip()) and not is_astray:
            found.complain(line, text, _INDENTED_MARKER)
            end = next((row for row in range(end, last) if lines[row][:1].strip()), last)
        elif has_content(text, "#") and not text.startswith("%YAML") and not is_astray:
            found.complain(line, text, _NUL if "\0" in text else _ASTRAY)
            is_astray = True
        line = end


def repeated_names(sections: list[Section]) -> Iterator[Problem]:
    for _, own in groupby(sections, key=lambda section: section.file):
        seen: dict[str, Section] = {}
        for section in own:
            name = section.name_node.text
            if name and (first := seen.setdefault(name, section)) is not section:
                message = f"there is already a function `{name}`"
                note = Note(_name_span(first), "the first is here")
                yield DUPLICATE_FUNCTION.at(_name_span(section), message, notes=[note])


def _name_span(section: Section) -> Span:
    node = section.name_node
    return node.text_span._replace(anchor=None, row=section.name_line + node.span.row)


def _read_ir(found: Outline, file: File, lines: list[str], rest: range) -> int:
    start = rest.start
    ends = (line for line in rest[1:] if lines[line].startswith(("-", ".")))
    end = next((line for line in ends if DOCUMENT_MARKER.match(lines[line])), rest.stop)
    if (file.ir_text and file.ir_line < start) or (
        found.sections and found.sections[-1].file is file
    ):
        found.complain(start, lines[start], "only the first document of a file may hold IR")
    else:
        file.ir_line, file.ir_text = start, "\n".join(lines[start:end]).removeprefix(BOM)
        found.problems += unindented_ir(lines, range(start + 1, end))
    return end


def _field_end(section: Section, lines: list[str], rest: range) -> int:
    for line in rest:
        # Nearly every line has a space where a key would start, and is passed over quickly.
        text = lines[line]
        if text and (section.indent or text[0] not in " #") and section.starts_field(text):
            return line
    return rest.stop


def _add_field(
    found: Outline, section: Section, key: re.Match[str], line: int, texts: list[str]
) -> None:
    name = key[3]
    if name in section.rows:
        hint = "; is a `---` missing above it?" if name == "name" else ""
        found.complain(line, key[0], f"this function already has a `{name}` field{hint}")
        return
    section.rows[name] = line - section.line
    if name != "body":
        section.fields[name] = "\n".join(texts)
        return
    section.body = Body(texts[1:])
    section.has_literal_body = bool(_BLOCK_SCALAR.fullmatch(texts[0], key.end()))
    if not section.has_literal_body and any(has_content(text, "#") for text in texts[1:]):
        rest = Span(None, line, key.end(), len(texts[0]))
        is_bare = texts[0][key.end() :].strip() in ("", ">", ">-")
        fixes = [Fix("Change to `body: |`", (Edit(rest, " |"),))] if is_bare else []
        message = "expected `body: |`, which keeps the lines below apart"
        found.complain(line, texts[0], message, *fixes)
