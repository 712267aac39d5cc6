"""Registers, classes and subregister indices that fit the operand at the cursor."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from mir_analysis.ide.completion.items import Item, ItemKind, matching, words
from mir_analysis.ide.cursor import Cursor
from mir_analysis.ide.pressure.live_sets import declared_as
from mir_analysis.target.backend import backend_of
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import RegisterClass, SubRegIndex
from mir_analysis.target.tables import Target

_SYNTHESIZED = re.compile("_with_|_and_")
_ASKS_FOR_SYNTHESIZED = re.compile("_wi|_an")


def virtual_registers(cursor: Cursor, typed: str) -> Iterator[Item]:
    """The nearest above first. After those that fit whole come the parts of wider ones."""
    function, needed = cursor.unit.function, _needed(cursor)
    details: dict[str, str] = {}

    def fitting() -> Iterator[str]:
        wider = []
        for name in _by_distance(cursor):
            info = function.registers[name]
            own = info.register_class
            if info.class_name and (not needed or (own and needed.has_subclass_eq(own))):
                details[name] = declared_as(info)
                yield name
            elif own and name.startswith(typed):
                wider.append((name, own))
        for name, own in wider:
            for index in _indices(function.target, own, needed) if function.target else ():
                details[f"{name}.{index.name}"] = f"part of {own.name}"
                yield f"{name}.{index.name}"

    return (Item(name, ItemKind.REGISTER, details[name]) for name in matching(fitting(), typed))


def is_mentioned(cursor: Cursor, name: str) -> bool:
    """Whether another line has this virtual register."""
    return name != "%" and name in _by_distance(cursor)


def physical_registers(cursor: Cursor, target: Target, typed: str) -> Iterator[Item]:
    if needed := _needed(cursor):
        names = matching((f"${register.name}" for register in needed.members), typed)
        return (Item(name, ItemKind.REGISTER, needed.name) for name in names)
    opcode = cursor.opcode
    own = (*opcode.implicit_defs, *opcode.implicit_uses) if opcode and cursor.is_implicit else ()
    first = [f"${register.name}" for register in own]
    return words(chain(first, register_names(target)), typed, ItemKind.REGISTER)


@target_cache(maxsize=4)
def register_names(target: Target) -> list[str]:
    """Single registers before tuples, and each file in numerical order. Halves come last."""
    backend = backend_of(target)

    def order(name: str) -> tuple[bool, int, int, str]:
        return backend.is_seldom_written(name), len(re.findall("[0-9]+", name)), len(name), name

    return [f"${name}" for name in sorted((*target.names("register"), "noreg"), key=order)]


def classes(target: Target, typed: str, needed: RegisterClass | None = None) -> Iterator[Item]:
    """Banks too, unless a class is needed."""
    if needed is None:
        for name in matching(("_", *target.names("bank")), typed):
            yield Item(name, ItemKind.CLASS, "no bank" if name == "_" else "bank")
    names = target.names("register_class")
    if not _ASKS_FOR_SYNTHESIZED.search(typed):
        names = tuple(name for name in names if not _SYNTHESIZED.search(name))
    fitting = {
        found.name: found
        for found in filter(None, map(target.register_class, sorted(names, key=len)))
        if found.is_allocatable and (needed is None or needed.has_subclass_eq(found))
    }
    for name in matching(fitting, typed):
        yield Item(name, ItemKind.CLASS, f"{fitting[name].size_bits} bits")


def classes_of(cursor: Cursor, target: Target, register: str, typed: str) -> Iterator[Item]:
    """With an index, what the operand needs is the class of the part and not of the register."""
    return classes(target, typed, None if "." in register else _needed(cursor))


def indices_of(cursor: Cursor, target: Target, register: str, typed: str) -> Iterator[Item]:
    """Those that the register has, and of them those that fit, if any does."""
    info = cursor.unit.function.registers[register]
    written = re.match(r"\w*:(\w+)", cursor.after)
    own = info.register_class or (target.register_class(written[1]) if written else None)
    if own is None:
        return _index_items(() if info.is_generic else target.subreg_indices, "", typed)
    found = _indices(target, own, _needed(cursor)) or _indices(target, own, None)
    return _index_items(found, "", typed)


def index_operands(cursor: Cursor, target: Target, typed: str) -> Iterator[Item]:
    """`%subreg.` names a part of the result, except where one is extracted."""
    result = re.search(r"(%[-\w]+)[^=]*=(?!.*EXTRACT_SUBREG)", cursor.before)
    own = cursor.unit.function.registers[result[1]].register_class if result else None
    return _index_items(
        _indices(target, own, None) if own else target.subreg_indices, "%subreg.", typed
    )


def _index_items(indices: Iterable[SubRegIndex], prefix: str, typed: str) -> Iterator[Item]:
    ordered = sorted(indices, key=lambda index: (not index.name.startswith("sub"), len(index.name)))
    named = {prefix + index.name: index for index in ordered}
    for name in matching(named, typed):
        offset, size = named[name].offset, named[name].size
        bits = f"bits {offset} to {offset + size - 1}" if offset is not None and size else ""
        yield Item(name, ItemKind.INDEX, bits)


def _needed(cursor: Cursor) -> RegisterClass | None:
    expected = cursor.expected
    if expected is None or (expected.varies and cursor.unit.context.choice.is_guess):
        return None
    return expected.register_class


@target_cache(maxsize=512)
def _indices(target: Target, own: RegisterClass, needed: RegisterClass | None) -> list[SubRegIndex]:
    """Those that every register of `own` has, in the class needed."""
    had = [i for i in target.subreg_indices if target.subclass_with_subreg(own, i) is own]
    if needed is None:
        return had
    widest = target.largest_legal_superclass(own)
    supers = ((index, target.matching_super_class(widest, needed, index)) for index in had)
    return [index for index, found in supers if found and found.has_subclass_eq(own)]


def _by_distance(cursor: Cursor) -> Iterator[str]:
    """Each virtual register of the other lines once: upward from here, then from the end."""
    unit = cursor.unit
    chunks, [index] = unit.function.chunks, unit.chunks_between(cursor.line, cursor.line)
    row = cursor.line - unit.chunk_line(index)
    above = [sketch for sketch in chunks[index].sketches if sketch[0] < row]
    below = [sketch for sketch in chunks[index].sketches if sketch[0] > row]
    others = (chunk.sketches for chunk in reversed(chunks[index + 1 :] + chunks[:index]))
    parts = chain([above], others, [below])
    mentioned = (name for part in parts for _, names, _ in reversed(part) for name in names)
    seen = {""}
    for name in chain(mentioned, unit.context.header.registers.classes):
        if name not in seen:
            seen.add(name)
            yield name
