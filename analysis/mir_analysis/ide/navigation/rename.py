"""Renaming and renumbering. llc loads the result as the same code, or else it is refused.

Guarded by tests/lsp/test_rename.py and the conformance suite `rename`.
"""

import re

from mir_analysis.ide.diagnostics import TextEdit
from mir_analysis.ide.navigation.check_lines import broken_checks
from mir_analysis.ide.navigation.mentions import (
    mention_at,
    mentions_of,
    mentions_of_sort,
)
from mir_analysis.ide.navigation.names import Access, Mention, Name, Sort, on_line
from mir_analysis.snapshot import Document
from mir_analysis.syntax.llvm_ir import IrModule
from mir_analysis.syntax.llvm_ir_text import Key, key_of
from mir_analysis.syntax.prefixes import PREFIXES
from mir_analysis.text import Position
from mir_analysis.unit import Unit

_NUMBER = re.compile(r"[0-9]{1,9}"), "a number"
_IR_NAME = re.compile(r"(?!llvm\.)[A-Za-z_][-A-Za-z0-9_.$]*"), "a name such as `loop.end`"
# With a subregister index after them, the words left out would read as other operands.
_REGISTER = (
    re.compile(
        rf"[0-9]{{1,9}}|(?!({PREFIXES})$)"
        r"[A-Za-z_][-A-Za-z0-9_$]*"
    ),
    "a number, or a name without dots that is no prefix such as `bb` or `stack`",
)
_SPELLINGS = {Sort.VIRTUAL: _REGISTER, Sort.GLOBAL: _IR_NAME, Sort.LOCAL: _IR_NAME}
_OTHER_PREFIXES = {Sort.BLOCK: ("bb.",), Sort.LOCAL: ("%", "%ir-block.")}


class RenameError(Exception):
    """Its message tells the user why."""


def renamable_at(document: Document, position: Position) -> Mention:
    here = mention_at(document, position)
    if here is None or here.access is Access.COUNT:
        raise RenameError("There is nothing to rename here")
    if document.is_dump:
        raise RenameError("Convert the dump to MIR first")
    if here.name.sort is Sort.PHYSICAL:
        raise RenameError("A physical register cannot be renamed")
    if here.name.is_of_ir:
        _check_ir_name(document.module_at(here.line), here.name)
    return here


def rename(document: Document, position: Position, spelling: str) -> list[TextEdit]:
    """The new name may be given with or without its prefix."""
    old = renamable_at(document, position).name
    new = old._replace(key=_read_key(old.sort, spelling))
    if new == old:
        return []
    unit = document.unit_at(position.line)
    if mentions_of(document, new, position.line) or _is_type(
        document.module_at(position.line), new
    ):
        raise RenameError(f"`{new}` is already in use")
    for each in document.units_beside(position.line) if old.is_of_ir else filter(None, [unit]):
        if (line := _broken_line(each, str(old.key))) is not None:
            raise RenameError(f"Line {line + 1} may mention `{old}`, but does not parse")
    mentions = mentions_of(document, old, position.line)
    if unit and old.sort is Sort.VIRTUAL and isinstance(new.key, str):
        return _to_named_register(document, unit, mentions, new.key)
    return _respelt(mentions, {old: new.key})


def rename_warning(document: Document, position: Position, spelling: str) -> str | None:
    """For a rename that is not refused, and before its edits are made."""
    old = renamable_at(document, position).name
    new = old._replace(key=_read_key(old.sort, spelling))
    lines = broken_checks(document, position.line, old, new) if new != old else []
    if not lines:
        return None
    others = f" and {len(lines) - 1} more" if len(lines) > 1 else ""
    return (
        f"Renaming `{old}` to `{new}` changes what llc prints, which is likely to break"
        f" the CHECK pattern on line {lines[0] + 1}{others}"
    )


def renumber(document: Document, unit: Unit, sort: Sort) -> list[TextEdit]:
    """Numbers from 0, in the order of definition. Names are kept."""
    if _broken_line(unit, "") is not None:
        return []
    mentions = mentions_of_sort(document, unit, sort)
    defining = Access.WRITE if sort is Sort.VIRTUAL else Access.DECLARE
    ordered = [m for m in mentions if m.access is defining] + mentions
    names = dict.fromkeys(m.name for m in ordered if isinstance(m.name.key, int))
    return _respelt(mentions, {name: new for new, name in enumerate(names) if name.key != new})


def _respelt(mentions: list[Mention], keys: dict[Name, Key]) -> list[TextEdit]:
    return sorted(
        TextEdit(mention.key_range, str(keys[mention.name]))
        for mention in mentions
        if mention.name in keys and mention.access is not Access.COUNT
    )


def _read_key(sort: Sort, spelling: str) -> Key:
    pattern, wanted = _SPELLINGS.get(sort, _NUMBER)
    prefixes = (sort.value, *_OTHER_PREFIXES.get(sort, ()))
    spelling = spelling.strip()
    bare = min((spelling.removeprefix(prefix) for prefix in prefixes), key=len)
    if not pattern.fullmatch(bare):
        raise RenameError(f"After `{sort.value}` there must be {wanted}")
    return key_of(bare)


def _check_ir_name(module: IrModule | None, name: Name) -> None:
    if isinstance(name.key, int):
        raise RenameError(f"`{name}` is numbered by its place in the IR")
    if name.sort is Sort.GLOBAL and name.key.startswith("llvm."):
        raise RenameError(f"`{name}` is one of LLVM's own names")
    if _is_type(module, name):
        raise RenameError(f"The IR also has a type or comdat named `{name.key}`")


def _is_type(module: IrModule | None, name: Name) -> bool:
    """A type is spelt like a local, and a bare `comdat` goes by its global's name."""
    if module is None or not name.is_of_ir:
        return False
    sigil, word = ("%", "type") if name.sort is Sort.LOCAL else (r"\$", "comdat")
    return bool(re.search(rf'{sigil}"?{re.escape(str(name.key))}"?\s*=\s*{word}\b', module.text))


def _broken_line(unit: Unit, needle: str) -> int | None:
    for index, chunk in enumerate(unit.function.chunks):
        for row, shape in enumerate(chunk.shapes):
            if shape.mistake and needle in chunk.texts[row]:
                return unit.chunk_line(index) + row
    return None


def _to_named_register(
    document: Document, unit: Unit, mentions: list[Mention], key: str
) -> list[TextEdit]:
    """The YAML fields take only numbers, so the body gets the class.

    The entry in `registers` stays: without it llc would give the later entries other numbers.
    """
    name, registers = mentions[0].name, unit.context.header.registers
    in_body = [mention for mention in mentions if unit.chunks_between(mention.line, mention.line)]
    edits = _respelt(in_body, {name: key})
    if len(in_body) == len(mentions):
        return edits
    entry = str(name)
    operands = [(m, m.operand) for m in in_body if m.operand]
    is_only_declared = entry in registers and len(mentions) == len(in_body) + 1
    says_more = entry in registers.preferred or entry in registers.flags
    if says_more or not is_only_declared or not operands:
        raise RenameError(f"The YAML fields need `{name}`, and take only numbered registers")
    if not any(operand.class_name for _, operand in operands):
        first, operand = next((p for p in operands if p[0].access is Access.WRITE), operands[0])
        end = first.end + (len(operand.subreg) + 1 if operand.subreg else 0)
        rest = document.lines[first.line][first.end : end]
        annotated = f"{key}{rest}:{registers.classes[entry]}"
        edits.remove(TextEdit(first.key_range, key))
        edits.append(TextEdit(on_line(first.line, first.key_start, end), annotated))
    return sorted(edits)
