"""The places and variables of the source program, from the debug metadata in the embedded IR.

A node is read when it is asked for. Broken, cyclic or huge metadata gives fewer answers.

Guarded by tests/ide/test_source.py.
"""

import re
from typing import NamedTuple

from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.llvm_ir_text import unquote

_LONGEST_NODE = 8192
#: The limit on nested scopes, and on calls inlined into each other.
_MOST_DEPTH = 64
_REFERENCE = re.compile(r"!([0-9]{1,18})")
_NUMBER = re.compile(r"[0-9]{1,9}")
_HEAD = re.compile(r"(?:distinct\s++)?!(DI\w++)\(")
_FIELD = re.compile(r'\s*+(\w++):\s*+("[^"\n]*+"|(?:[^,()"]|\([^()]*+\))*+)\s*+,?')
# A dump ends an instruction with `; k.cl:11:3 @[ k.cl:20:5 ]`.
_PRINTED_PLACE = re.compile(r"\s*+(\S.*?):([0-9]{1,9})(?::([0-9]{1,9}))?[\s\]]*+(?:line no:.*)?")


class SourceFile(NamedTuple):
    """`md5` is that of the text that was compiled, or "" if the compiler recorded none."""

    name: str
    directory: str = ""
    md5: str = ""


class SourcePlace(NamedTuple):
    """Lines and columns count from 1, and are 0 where the compiler knows none."""

    file: SourceFile
    line: int
    column: int = 0
    function: str = ""


class SourceVariable(NamedTuple):
    name: str
    declared: SourcePlace


class _MetadataNode(NamedTuple):
    kind: str
    fields: dict[str, str]

    def number(self, field: str) -> int:
        value = self.fields.get(field, "")
        return int(value) if _NUMBER.fullmatch(value) else 0

    def string(self, field: str) -> str:
        value = self.fields.get(field, "")
        return unquote(value) if value.startswith('"') else ""


class DebugInfo:
    """Each method takes a node as MIR spells it: `!72`, or `!DILocation(…)` in full."""

    def __init__(self, module: IrModule | None) -> None:
        self._module = module
        self._nodes: dict[str, _MetadataNode] = {}

    def location(self, spelling: str) -> list[SourcePlace]:
        """The place of a `DILocation`, and then each call that it was inlined at."""
        places: dict[str, SourcePlace] = {}
        while spelling not in places and len(places) < _MOST_DEPTH:
            node = self._node(spelling)
            if node.kind != "DILocation" or (place := self._place(node)) is None:
                break
            places[spelling] = place
            spelling = node.fields.get("inlinedAt", "")
        return list(places.values())

    def variable(self, spelling: str) -> SourceVariable | None:
        node = self._node(spelling)
        if node.kind != "DILocalVariable" or not node.string("name"):
            return None
        declared = self._place(node) or SourcePlace(SourceFile(""), 0)
        return SourceVariable(node.string("name"), declared)

    def _place(self, node: _MetadataNode) -> SourcePlace | None:
        """The file is that of the nearest scope that names one."""
        scope, file = node, None
        for _ in range(_MOST_DEPTH):
            file = file or self._file(scope.fields.get("file", ""))
            if scope.kind in ("DISubprogram", ""):
                break
            scope = self._node(scope.fields.get("scope", ""))
        function = scope.string("name") if scope.kind == "DISubprogram" else ""
        return file and SourcePlace(file, node.number("line"), node.number("column"), function)

    def _file(self, spelling: str) -> SourceFile | None:
        node = self._node(spelling)
        if node.kind != "DIFile" or not node.string("filename"):
            return None
        md5 = node.string("checksum") if node.fields.get("checksumkind") == "CSK_MD5" else ""
        return SourceFile(node.string("filename"), node.string("directory"), md5.lower())

    def _node(self, spelling: str) -> _MetadataNode:
        if spelling not in self._nodes:
            self._nodes[spelling] = _parsed(self._text(spelling))
        return self._nodes[spelling]

    def _text(self, spelling: str) -> str:
        reference = _REFERENCE.fullmatch(spelling)
        if reference is None:
            return spelling[:_LONGEST_NODE]
        symbol = self._module.metadata(int(reference[1])) if self._module else None
        if symbol is None:
            return ""
        line = symbol.source[symbol.offset : symbol.offset + _LONGEST_NODE].partition("\n")[0]
        return line.partition("=")[2].lstrip()


def printed_location(comment: str) -> list[SourcePlace]:
    """As `DebugInfo.location`, from what a dump prints after an instruction's `;`."""
    places = []
    for part in comment[:_LONGEST_NODE].split("@[")[:_MOST_DEPTH]:
        found = _PRINTED_PLACE.fullmatch(part)
        if found is None:
            break
        places.append(SourcePlace(SourceFile(found[1]), int(found[2]), int(found[3] or 0)))
    return places


def _parsed(text: str) -> _MetadataNode:
    head = _HEAD.match(text)
    if head is None:
        return _MetadataNode("", {})
    fields, offset = {}, head.end()
    while field := _FIELD.match(text, offset):
        fields[field[1]], offset = field[2].strip(), field.end()
    return _MetadataNode(head[1], fields)
