"""Chooses what to offer in a function's body, by the word at the cursor and what precedes it."""

import re
from collections.abc import Iterable, Iterator

from mir_analysis.ide.completion import ir_names, registers
from mir_analysis.ide.completion.items import Item, ItemKind, matching, words
from mir_analysis.ide.completion.opcodes import opcodes
from mir_analysis.ide.cursor import Cursor, keywords
from mir_analysis.ide.pressure.live_sets import declared_as
from mir_analysis.releases import ALL
from mir_analysis.releases.syntax import KEYWORDS
from mir_analysis.syntax.prefixes import PREFIXES
from mir_analysis.target.backend import backend_of
from mir_analysis.target.tables import Target
from mir_analysis.verify.literals.keywords import PREDICATES

_WORD = re.compile(r"[%$@]?[-\w.]*$")
_SUFFIX = re.compile(r"(?P<register>%[-\w]+(?:\.\w+)?)(?P<mark>[.:])(?P<typed>\w*)$")
_PLACE = re.compile(rf"%(?:{PREFIXES})\.")
_LISTING = re.compile(r"\s*(?:(successors|liveins)\s*:|bb\.[0-9])")
_OPERAND_WORDS = (
    *("REGISTER_FLAG", "TARGET_FLAGS", "INTRINSIC", "PREDICATE", "TARGET_INDEX", "BLOCKADDRESS"),
    *("SHUFFLEMASK", "DEBUG_LOCATION", "SYMBOL_MARK", "METADATA_MARK", "NUMBER_MARK"),
)
_MEMORY_WORDS = (
    *("LOAD", "STORE", "MEMORY_FLAG", "PREPOSITION", "ALIGN", "BASEALIGN", "ADDRSPACE"),
    *("SYNCSCOPE", "ORDERING", "UNKNOWN_SIZE", "PSEUDO_VALUE"),
)
_BLOCK_WORDS = ("BLOCK_FLAG", "ALIGN", "ADDRESS_TAKEN", "FRAME_SIZE", "SECTION", "BLOCK_ID")
_LONGEST_WORD = 400


def in_body(cursor: Cursor) -> tuple[str, Iterable[Item]]:
    """The text before the cursor that an item replaces, and the items."""
    target, tail = cursor.unit.context.target, cursor.before[-_LONGEST_WORD:]
    suffix = _SUFFIX.search(tail)
    if suffix and not _PLACE.match(suffix[0]):
        offer = registers.indices_of if suffix["mark"] == "." else registers.classes_of
        typed = suffix["typed"]
        return typed, offer(cursor, target, suffix["register"], typed) if target else ()
    typed = word[0] if (word := _WORD.search(tail)) else ""
    if typed[:1].isdigit() or typed.startswith("-"):
        return typed, ()
    context = cursor.unit.context
    if typed.startswith("%ir-block."):
        return typed, ir_names.block_names(context, typed)
    if typed.startswith("@") and cursor.inside != "intrinsic":
        return typed, ir_names.global_names(context, typed)
    if listing := _LISTING.match(cursor.before):
        return typed, _in_listing(cursor, target, listing[1], typed)
    if cursor.is_in_memory:
        return typed, _in_memory(cursor, typed) if cursor.inside is not None else ()
    if cursor.inside is not None:
        return typed, _in_parentheses(target, cursor.inside, typed)
    if cursor.index is None:
        return typed, _at_head(cursor, target, typed)
    return typed, _in_operand(cursor, target, typed)


def whole_name(cursor: Cursor, typed: str) -> Item | None:
    """What is typed, if it names something already, whether or not that fits the operand."""
    function, target = cursor.unit.function, cursor.unit.context.target
    if _PLACE.match(typed):
        places = (*_blocks(cursor, typed), *_frame(cursor, typed))
        return next((item for item in places if item.label == typed), None)
    if typed.startswith("%"):
        is_new = cursor.is_result and typed[1:].isdigit()
        if is_new or registers.is_mentioned(cursor, typed):
            return Item(typed, ItemKind.REGISTER, declared_as(function.registers[typed]))
        return None
    if target is None or not typed:
        return None
    if typed.startswith("$"):
        return Item(typed, ItemKind.REGISTER) if target.register(typed[1:]) else None
    mark = cursor.before.removesuffix(typed)[-1:]
    if mark == "." and target.subreg_index(typed):
        return Item(typed, ItemKind.INDEX)
    if mark == ":" and target.register_class(typed):
        return Item(typed, ItemKind.CLASS)
    return Item(typed, ItemKind.OPCODE) if cursor.index is None and target.opcode(typed) else None


def _keywords(cursor: Cursor, *terminals: str) -> list[str]:
    """The keywords of these terminals of the grammar that the file's release has."""
    release = cursor.unit.context.release
    return [word for word in keywords(*terminals) if release in KEYWORDS.get(word, ALL)]


def _in_listing(
    cursor: Cursor, target: Target | None, keyword: str | None, typed: str
) -> Iterable[Item]:
    if cursor.inside is not None:
        return () if keyword else words(_keywords(cursor, *_BLOCK_WORDS), typed)
    if keyword == "liveins" and target:
        return words(registers.register_names(target), typed, ItemKind.REGISTER)
    return _blocks(cursor, typed) if keyword == "successors" else ()


def _in_memory(cursor: Cursor, typed: str) -> Iterator[Item]:
    yield from words(_keywords(cursor, *_MEMORY_WORDS), typed)
    yield from _frame(cursor, typed)
    yield from ir_names.value_names(cursor.unit.context, typed)


def _in_parentheses(target: Target | None, owner: str, typed: str) -> Iterable[Item]:
    names: Iterable[str] = PREDICATES.get(owner, "").split()
    if target and owner == "target-flags":
        names = (*target.direct_flags, *target.bitmask_flags)
    elif target and owner == "target-index":
        names = target.target_indices
    elif target and owner in ("liveout", "CustomRegMask"):
        names = registers.register_names(target)
    elif target and owner == "intrinsic":
        own = f"llvm.{target.backend}."
        ordered = sorted(target.names("intrinsic"), key=lambda name: not name.startswith(own))
        names = (f"@{name}" for name in ordered)
    return words(names, typed, ItemKind.VALUE)


def _at_head(cursor: Cursor, target: Target | None, typed: str) -> Iterator[Item]:
    starts = ("successors:", "liveins:", *keywords("REGISTER_FLAG"))
    is_first = cursor.before.strip() == typed
    flags = (*(starts if is_first else ()), *_keywords(cursor, "INSTRUCTION_FLAG"))
    # Capitals start an opcode, so that `S` does not bring up `samesign`.
    yield from words((flag for flag in flags if flag.startswith(typed)), typed)
    if target:
        yield from opcodes(cursor, target, typed)


def _in_operand(cursor: Cursor, target: Target | None, typed: str) -> Iterator[Item]:
    expected = cursor.expected
    kind = expected.type_name if expected else None
    needs_class = bool(expected and expected.register_class)
    only_registers = cursor.is_result or cursor.is_implicit or kind == "REGISTER"
    if typed[:1].isalpha():
        terminals = ("REGISTER_FLAG",) if only_registers else _OPERAND_WORDS
        yield from words(_keywords(cursor, *terminals), typed)
        if target and not only_registers:
            yield from words(target.names("register_mask"), typed, ItemKind.VALUE)
        return
    if cursor.opcode and not only_registers:
        release = cursor.unit.context.release
        symbols = backend_of(target).symbolic_immediates(cursor.opcode.name, release)
        yield from words(symbols, typed, ItemKind.VALUE)
    if target and typed.startswith("%subreg."):
        yield from registers.index_operands(cursor, target, typed)
        return
    takes_registers = needs_class or kind not in ("PCREL", "IMMEDIATE", "INPUT_MODS")
    if takes_registers and not typed.startswith("$"):
        yield from registers.virtual_registers(cursor, typed)
    if not only_registers and kind != "INPUT_MODS":
        yield from () if needs_class else _blocks(cursor, typed)
        yield from () if kind == "PCREL" else _frame(cursor, typed)
        if cursor.opcode and re.search("SUBREG|REG_SEQUENCE", cursor.opcode.name):
            yield from words(["%subreg."], typed)
    if target and takes_registers and typed[:1] in ("", "$"):
        yield from registers.physical_registers(cursor, target, typed)


def _blocks(cursor: Cursor, typed: str) -> Iterator[Item]:
    labels = filter(None, (block.label for block in cursor.unit.function.blocks))
    return _places({f"%bb.{label.number}": label.ir_name for label in labels}, typed)


def _frame(cursor: Cursor, typed: str) -> Iterator[Item]:
    header = cursor.unit.context.header
    places = {
        f"%{prefix}.{number}": f"{entry.name} ({entry.size} bytes)".lstrip()
        for prefix, entries in (("stack", header.stack), ("fixed-stack", header.fixed_stack))
        for number, entry in entries.items()
    }
    places |= {f"%const.{number}": entry.value for number, entry in header.constants.items()}
    return _places(places | {f"%jump-table.{number}": "" for number in header.jump_tables}, typed)


def _places(details: dict[str, str], typed: str) -> Iterator[Item]:
    names = matching((name for name in details if name.startswith(typed)), typed)
    return (Item(name, ItemKind.PLACE, details[name]) for name in names)
