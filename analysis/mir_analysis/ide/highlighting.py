"""The kind of each token in a body, in the words of the protocol's standard token types."""

from collections.abc import Iterator
from functools import lru_cache

from mir_analysis.cancel import checkpoint
from mir_analysis.snapshot import Document
from mir_analysis.syntax.shapes import LineShape

_ROLES = {
    "variable": "VIRTUAL",
    "parameter": "PHYSICAL NOREG",
    "function": "OPCODE INTRINSIC_NAME",
    "namespace": "LABEL BLOCK IR_BLOCK FOREIGN_BLOCK",
    "type": "CLASS TYPE INTEGER_TYPE FLOAT_TYPE ASM_CONSTRAINT",
    "property": "SUBREG SUBREG_OPERAND STACK FIXED_STACK CONSTANT JUMP_TABLE IR_VALUE GLOBAL"
    " EXTERNAL MC_SYMBOL METADATA PSEUDO_VALUE",
    "enumMember": "MASK TARGET_FLAG INDEX_NAME PREDICATE_NAME DWARF_NAME MNEMONIC ORDERING",
    "number": "INTEGER HEX FLOAT",
    "string": "STRING IR_CONSTANT TARGET_MEMORY_FLAG",
    "modifier": "REGISTER_FLAG INSTRUCTION_FLAG MEMORY_FLAG BLOCK_FLAG",
    "operator": "OPEN CLOSE SIGN",
}
#: Every role that is not listed is a keyword.
KINDS = (*_ROLES, "keyword")
_KIND_OF = {role: KINDS.index(kind) for kind, roles in _ROLES.items() for role in roles.split()}

#: A token's first column, its last plus one, and its place in `KINDS`.
Coloured = tuple[int, int, int]


def coloured_lines(
    document: Document, first_line: int, last_line: int
) -> Iterator[tuple[int, list[Coloured]]]:
    """A line that does not parse is left out, since its tokens are only guesses."""
    for unit in document.units_between(first_line, last_line):
        for index in unit.chunks_between(first_line, last_line):
            checkpoint()
            shapes = unit.section.body.chunks[index].shapes
            for line, shape in enumerate(shapes, unit.chunk_line(index)):
                if first_line <= line <= last_line and not shape.mistake:
                    yield line, _coloured(shape)


@lru_cache(maxsize=4096)
def _coloured(shape: LineShape) -> list[Coloured]:
    keyword = len(KINDS) - 1
    return [(start, end, _KIND_OF.get(role, keyword)) for role, start, end in shape.tokens]
