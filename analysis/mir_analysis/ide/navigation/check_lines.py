"""Which of a test's CHECK lines a rename is likely to break.

llc prints a named register by its name, and numbers the others in the order in which it first
reads them, where a named one uses up a number too. Blocks and the like are numbered by their place,
so another number for one changes nothing that llc prints.

Guarded by tests/lsp/test_rename.py.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.ide.navigation.check_patterns import CheckPattern
from mir_analysis.ide.navigation.mentions import mentions_of, mentions_of_sort
from mir_analysis.ide.navigation.names import Access, Name, Sort
from mir_analysis.snapshot import Document
from mir_analysis.syntax.line import parse_line
from mir_analysis.unit import Unit

_PREFIX_OPTION = re.compile(r"-check-prefix(?:es)?[= '\"]+([-\w,]+)")
_IGNORED = re.compile(r"(?<![-\w])(?:COM|RUN):")
_OPERAND = re.compile(r"(%[-\w$]+)(\.\w+)?(?::\w+)?")
_REGISTER = re.compile(r"%[-\w$]+")
_ANY_NUMBER = re.compile(r"%(?:\{\{|\[\[\w+:)?\[0-9\]|%\[\[#")
_WORD = re.compile(r"[-\w$.]+")


class _CheckLine(NamedTuple):
    """`unit` is the function that the directive is about, if that shows."""

    line: int
    suffix: str | None
    pattern: str
    unit: Unit | None


def broken_checks(document: Document, line: int, old: Name, new: Name) -> list[int]:
    """The lines whose patterns rest on what llc would print differently. `line` mentions `old`."""
    if old.is_of_ir:
        word = re.compile(rf"(?<![-\w$]){re.escape(str(old.key))}(?![-\w$]|\.\w)")
        return [check.line for check in _checks(document) if word.search(check.pattern)]
    unit = document.unit_at(line)
    if unit is None or old.sort is not Sort.VIRTUAL:
        return []
    checks = [check for check in _checks(document) if check.unit in (None, unit)]
    if not checks:
        return []
    before, after = _spellings(document, unit, old, new)
    changed = {spelling for name, spelling in before.items() if spelling != after[name]}
    broken = {c.line for c in checks if changed.intersection(_REGISTER.findall(c.pattern))}
    if isinstance(old.key, int) and isinstance(new.key, str):
        classes = _classes(document, unit)
        rows = {m.line for m in mentions_of(document, old, line) if m.operand}
        texts = [document.lines[row] for row in rows]
        pairs = [(_as_printed(t, before, classes), _as_printed(t, after, classes)) for t in texts]
        opcodes = _defining_opcodes(document, line, old)
        broken.update(check.line for check in checks if _needs_number(check, pairs, opcodes))
    return sorted(broken)


def _needs_number(check: _CheckLine, pairs: list[tuple[str, str]], opcodes: set[str]) -> bool:
    """`pairs` has each line of the register before and after it gets its name."""
    if check.suffix == "-NOT":
        return False
    # The tested pass may change the operands, so the opcode of a definition is enough.
    if _ANY_NUMBER.search(check.pattern) and opcodes.intersection(_WORD.findall(check.pattern)):
        return True
    pattern = CheckPattern(check.pattern)
    return any(pattern.matches(before) and not pattern.matches(after) for before, after in pairs)


def _checks(document: Document) -> Iterator[_CheckLine]:
    commands = " ".join(text for text in document.lines if "RUN:" in text or "DEFINE:" in text)
    prefixes = ["CHECK", *",".join(_PREFIX_OPTION.findall(commands)).split(",")]
    choices = "|".join(map(re.escape, filter(None, prefixes)))
    directive = re.compile(rf"(?<![-\w])(?:{choices})(-[A-Z]+(?:-[0-9]+)?)?(?:\{{LITERAL\}})?:(.*)")
    by_name = {unit.name: unit for unit in document.units}
    labelled = None
    for row, text in enumerate(document.lines):
        found = directive.search(text)
        if not found or _IGNORED.search(text, 0, found.start()):
            continue
        if found[1] == "-LABEL":
            labelled = next((by_name[w] for w in _WORD.findall(found[2]) if w in by_name), None)
        yield _CheckLine(row, found[1], found[2], labelled)


def _spellings(
    document: Document, unit: Unit, old: Name, new: Name
) -> tuple[dict[str, str], dict[str, str]]:
    """How llc prints each register of the body, before the rename and after it."""
    mentions = mentions_of_sort(document, unit, Sort.VIRTUAL)
    declared = [mention.name for mention in mentions if mention.line < unit.section.body_line]
    used = [mention.name for mention in mentions if mention.line >= unit.section.body_line]
    renamed = [new if name == old else name for name in used]
    # A register that gets a name leaves its entry behind.
    kept = [new if name == old and isinstance(new.key, int) else name for name in declared]
    before, after = _printed([*declared, *used]), _printed([*kept, *renamed])
    return (
        {str(name): before[name] for name in used},
        {str(name): after[later] for name, later in zip(used, renamed, strict=True)},
    )


def _classes(document: Document, unit: Unit) -> dict[str, str]:
    mentions = mentions_of_sort(document, unit, Sort.VIRTUAL)
    written = {
        str(m.name): m.operand.class_name for m in mentions if m.operand and m.operand.class_name
    }
    return {**unit.context.header.registers.classes, **written}


def _as_printed(text: str, spellings: dict[str, str], classes: dict[str, str]) -> str:
    """llc prints a register's class where it is a result, and not where it is read."""
    text = " ".join(text.split())
    equals = text.find(" = ")

    def respelt(operand: re.Match[str]) -> str:
        name, subreg = operand[1], operand[2] or ""
        has_class = operand.start() < equals and name in classes
        return spellings.get(name, name) + subreg + (f":{classes[name]}" if has_class else "")

    return _OPERAND.sub(respelt, text)


def _printed(names: list[Name]) -> dict[Name, str]:
    return {
        name: f"%{place}" if isinstance(name.key, int) else str(name)
        for place, name in enumerate(dict.fromkeys(names))
    }


def _defining_opcodes(document: Document, line: int, name: Name) -> set[str]:
    writes = (m for m in mentions_of(document, name, line) if m.access is Access.WRITE)
    parsed = (parse_line(document.lines[mention.line]) for mention in writes)
    return {instruction.opcode for each in parsed for instruction in each.instructions}
