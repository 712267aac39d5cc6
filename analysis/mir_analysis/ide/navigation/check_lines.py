"""Which of a test's CHECK lines a rename is likely to break.

llc prints a named register by its name, and numbers the others in the order in which it first
reads them, where a named one uses up a number too. Blocks and the like are numbered by their place,
so another number for one changes nothing that llc prints.

Guarded by tests/lsp/test_rename.py.
"""

import re
from collections.abc import Iterator

from mir_analysis.ide.navigation.mentions import mentions_of, mentions_of_sort
from mir_analysis.ide.navigation.names import Access, Name, Sort
from mir_analysis.snapshot import Document
from mir_analysis.syntax.line import parse_line
from mir_analysis.unit import Unit

_PREFIX_OPTION = re.compile(r"-check-prefix(?:es)?[= ]+([-\w,]+)")
_REGISTER = re.compile(r"%[-\w$]+")
_ANY_NUMBER = re.compile(r"%(?:\{\{|\[\[\w+:)?\[0-9\]|%\[\[#")
_WORD = re.compile(r"[-\w$.]+")


def broken_checks(document: Document, line: int, old: Name, new: Name) -> list[int]:
    """The lines whose patterns rest on what llc would print differently. `line` mentions `old`."""
    if old.is_of_ir:
        word = re.compile(rf"(?<![-\w$]){re.escape(str(old.key))}(?![-\w$]|\.\w)")
        return [row for row, pattern, _ in _checks(document) if word.search(pattern)]
    unit = document.unit_at(line)
    if unit is None or old.sort is not Sort.VIRTUAL:
        return []
    checks = {row: pattern for row, pattern, owner in _checks(document) if owner in (None, unit)}
    changed = _printed_differently(document, unit, old, new) if checks else set()
    broken = {row for row, text in checks.items() if changed.intersection(_REGISTER.findall(text))}
    if isinstance(old.key, int) and isinstance(new.key, str):
        opcodes = _defining_opcodes(document, line, old)
        broken.update(
            row
            for row, text in checks.items()
            if _ANY_NUMBER.search(text) and opcodes.intersection(_WORD.findall(text))
        )
    return sorted(broken)


def _checks(document: Document) -> Iterator[tuple[int, str, Unit | None]]:
    """Each directive's line and pattern, and the function that it is about, if that shows."""
    commands = " ".join(text for text in document.lines if "RUN:" in text)
    prefixes = ["CHECK", *",".join(_PREFIX_OPTION.findall(commands)).split(",")]
    choices = "|".join(map(re.escape, filter(None, prefixes)))
    directive = re.compile(rf"[;#]\s*+(?:{choices})(-[A-Z]+(?:-[0-9]+)?)?:(.*)")
    by_name = {unit.name: unit for unit in document.units}
    labelled = None
    for row, text in enumerate(document.lines):
        if not (found := directive.search(text)):
            continue
        if found[1] == "-LABEL":
            labelled = next((by_name[w] for w in _WORD.findall(found[2]) if w in by_name), None)
        yield row, found[2], labelled


def _printed_differently(document: Document, unit: Unit, old: Name, new: Name) -> set[str]:
    """The registers, as llc prints them now, that it would print in another way."""
    mentions = mentions_of_sort(document, unit, Sort.VIRTUAL)
    declared = [mention.name for mention in mentions if mention.line < unit.section.body_line]
    used = [mention.name for mention in mentions if mention.line >= unit.section.body_line]
    renamed = [new if name == old else name for name in used]
    # A register that gets a name leaves its entry behind.
    kept = [new if name == old and isinstance(new.key, int) else name for name in declared]
    before, after = _printed([*declared, *used]), _printed([*kept, *renamed])
    return {before[a] for a, b in zip(used, renamed, strict=True) if before[a] != after[b]}


def _printed(names: list[Name]) -> dict[Name, str]:
    return {
        name: f"%{place}" if isinstance(name.key, int) else str(name)
        for place, name in enumerate(dict.fromkeys(names))
    }


def _defining_opcodes(document: Document, line: int, name: Name) -> set[str]:
    writes = (m for m in mentions_of(document, name, line) if m.access is Access.WRITE)
    parsed = (parse_line(document.lines[mention.line]) for mention in writes)
    return {instruction.opcode for each in parsed for instruction in each.instructions}
