"""Opcodes, each with the rest of its instruction."""

from collections.abc import Iterator

from mir_analysis.ide.completion.items import Blank, Item, ItemKind, matching
from mir_analysis.ide.cursor import Cursor
from mir_analysis.ide.opcodes import implicit_operands, instruction_text
from mir_analysis.ir.opcodes import operand_name
from mir_analysis.target.backend import backend_of
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import Target


def opcodes(cursor: Cursor, target: Target, typed: str) -> Iterator[Item]:
    """Those that the function has come first, and final encodings last."""
    seen = set()
    for names in (sorted(cursor.unit.facts.opcodes), *_tiers(target)):
        for name in matching(names, typed):
            if name not in seen and (opcode := cursor.unit.context.opcode(name)):
                seen.add(name)
                yield _item(cursor, opcode, typed)


@target_cache(maxsize=4)
def _tiers(target: Target) -> tuple[list[str], ...]:
    backend = backend_of(target)
    usual: list[str] = []
    variants: list[str] = []
    encodings: list[str] = []
    for name in target.names("opcode"):
        if backend.is_final_encoding(name):
            encodings.append(name)
        elif backend.is_seldom_written(name):
            variants.append(name)
        else:
            usual.append(name)
    return usual, variants, encodings


def _item(cursor: Cursor, opcode: Opcode, typed: str) -> Item:
    names = [operand_name(opcode, index) for index in range(len(opcode.operands))]
    results, inputs = names[: opcode.num_defs], names[opcode.num_defs :]
    detail = instruction_text(opcode.name, results, inputs)
    if cursor.after.strip():
        return Item(opcode.name, ItemKind.OPCODE, detail)
    pieces: list[str | Blank] = []
    if results and cursor.before.strip() == typed:
        pieces += [*_separated(list(map(Blank, results))), " = "]
    operands = _separated([*map(Blank, inputs), *implicit_operands(opcode)])
    pieces += [f"{opcode.name} " if operands else opcode.name, *operands]
    return Item(opcode.name, ItemKind.OPCODE, detail, tuple(pieces))


def _separated(operands: list[str | Blank]) -> list[str | Blank]:
    return [piece for operand in operands for piece in (", ", operand)][1:]
