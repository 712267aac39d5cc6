"""Keys and forms of a function's YAML that another release has, but not the file's."""

from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.ir.header_schema import YAML_UNKNOWN_KEY, YAML_VALUE
from mir_analysis.problems import Code, Edit, Fix, Problem, Severity
from mir_analysis.releases import keys
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.text import Span

YAML_OUTDATED = Code(
    "yaml-outdated",
    "LLVM 21 accepts this YAML, but the file's release does not.",
    "---\nname: f\nframeInfo:\n  savePoint: ''\n...\n",
    Severity.WARNING,
)

_OTHER_NAMES = {**dict(keys.RENAMED_KEYS), **{new: old for old, new in keys.RENAMED_KEYS}}


def check_keys_of_release(context: Context) -> Iterator[Problem]:
    header, release = context.header, context.release
    present = {path.rpartition(".")[2] for path in header.dated_keys}
    for path, spans in header.dated_keys.items():
        if release not in keys.KEYS[path]:
            yield from (_foreign_key(path, span, release, present) for span in spans)
    for key in keys.POINT_KEYS:
        yield from _check_point(key, header.frame_info.get(key), release)


def _foreign_key(path: str, span: Span, release: int, present: set[str]) -> Problem:
    key, releases = path.rpartition(".")[2], keys.KEYS[path]
    message = f"LLVM {release} has no key '{key}', which is in {releases}"
    fixes = []
    if other := _OTHER_NAMES.get(key):
        message += f"; it calls it '{other}'"
        if other not in present:
            fixes.append(Fix(f"Change to '{other}'", (Edit(span, other),)))
    code = YAML_OUTDATED if releases.last == keys.TOLERATED < release else YAML_UNKNOWN_KEY
    return code.at(span, message, fixes=fixes)


def _check_point(key: str, node: YamlNode, release: int) -> Iterator[Problem]:
    if release in keys.SINGLE_POINTS:
        if node.kind is YamlKind.SEQUENCE:
            message = f"in {keys.SINGLE_POINTS}, '{key}' is one block, not a list"
            yield YAML_VALUE.at(node.span, message)
    elif node.kind is YamlKind.SCALAR and not node.is_null:
        points = f"[ {{ point: '{node.text}' }} ]" if node.text else "[]"
        message = f"LLVM {release} refuses this older form of '{key}'; it expects a list: {points}"
        fix = Fix(f"Write '{key}' as LLVM {release} does", (Edit(node.span, points),))
        yield YAML_OUTDATED.at(node.span, message, fixes=[fix])
