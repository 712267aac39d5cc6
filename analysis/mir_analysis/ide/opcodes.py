"""What an opcode takes: its signature, its hover, and hints with its operands' names."""

from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.ide.cursor import Cursor, cursor_at
from mir_analysis.ide.markdown import code, paragraphs, table
from mir_analysis.ide.pressure.hints import Hint
from mir_analysis.ir.opcodes import operand_name
from mir_analysis.snapshot import Document
from mir_analysis.syntax import nodes
from mir_analysis.target.records import Opcode, OperandInfo
from mir_analysis.target.tables import Target
from mir_analysis.text import Position

_MORE = "..."
_KINDS = {"PCREL": "target", "MEMORY": "address", "INPUT_MODS": "imm", "IMMEDIATE": "imm"}
_PROPERTIES = {
    "is_pre_isel": "generic",
    "is_meta": "emits no code",
    "is_terminator": "terminator",
    "is_branch": "branch",
    "is_indirect_branch": "indirect",
    "is_call": "call",
    "is_return": "return",
    "is_barrier": "never falls through",
    "is_compare": "comparison",
    "may_load": "may load",
    "may_store": "may store",
    "has_side_effects": "has side effects",
    "may_raise_fp_exception": "may raise an FP exception",
    "is_convergent": "convergent",
    "is_commutable": "commutable",
    "is_predicable": "predicable",
    "is_rematerializable": "rematerializable",
    "is_not_duplicable": "not duplicable",
    "has_delay_slot": "has a delay slot",
    "is_variadic": "takes further operands",
}


class Signature(NamedTuple):
    """`parameters` are columns of `label`, and `active` is a position among them."""

    label: str
    parameters: list[tuple[int, int]]
    active: int
    properties: str


def signature(document: Document, position: Position) -> Signature | None:
    cursor = cursor_at(document, position)
    if cursor is None or cursor.opcode is None or cursor.index is None or cursor.is_in_memory:
        return None
    opcode = cursor.opcode
    words = [
        f"{operand_name(opcode, index)}: {kind}".removesuffix(": ")
        for index, kind in enumerate(map(_kind, opcode.operands))
    ]
    if opcode.is_variadic:
        words.append(_MORE)
    words += implicit_operands(opcode)
    active = _active(cursor, words)
    if active == len(words):
        words.append(_MORE)
    label = instruction_text(opcode.name, words[: opcode.num_defs], words[opcode.num_defs :])
    parameters, end = [], 0
    for index, word in enumerate(words):
        if index == opcode.num_defs:
            end = label.index(opcode.name, end) + len(opcode.name)
        start = label.index(word, end)
        end = start + len(word)
        parameters.append((start, end))
    return Signature(label, parameters, active, _properties(opcode))


def describe_opcode(opcode: Opcode) -> str:
    rows = [
        ("def" if i < opcode.num_defs else "use", operand_name(opcode, i), *_details(opcode, op))
        for i, op in enumerate(opcode.operands)
    ]
    return paragraphs(
        f"{code(opcode.name)}: {_properties(opcode)}".removesuffix(": "),
        table(rows) if rows else "",
        ", ".join(map(code, implicit_operands(opcode))),
    )


def operand_hints(document: Document, first_line: int, last_line: int) -> Iterator[Hint]:
    """Before each input that the tables name."""
    for unit in document.units_between(first_line, last_line):
        if (target := unit.context.target) is None:
            continue
        for index in unit.chunks_between(first_line, last_line):
            start = unit.chunk_line(index)
            for row, instruction in unit.function.chunks[index].instructions:
                if first_line <= start + row <= last_line:
                    for part, name in _named_inputs(target, instruction):
                        yield Hint(Position(start + row, part.start), f"{name}:")


def _named_inputs(target: Target, instruction: nodes.Instruction) -> list[tuple[nodes.Part, str]]:
    """Empty for a broken line, whose operands cannot be counted."""
    opcode, layout = target.opcode(instruction.opcode), instruction.layout
    if opcode is None or instruction.is_broken:
        return []
    written = zip(layout.operands, instruction.operands, strict=True)
    explicit = [part for part, node in written if not node.flags.is_implicit]
    return [
        (part, expected.name)
        for part, expected in zip(explicit, opcode.operands, strict=False)
        if expected.name and part.start > layout.head.start
    ]


def implicit_operands(opcode: Opcode) -> list[str]:
    defined = [f"implicit-def ${register.name}" for register in opcode.implicit_defs]
    return defined + [f"implicit ${register.name}" for register in opcode.implicit_uses]


def instruction_text(name: str, results: list[str], inputs: list[str]) -> str:
    text = f"{name} {', '.join(inputs)}".rstrip()
    return f"{', '.join(results)} = {text}" if results else text


def _active(cursor: Cursor, words: list[str]) -> int:
    """One past the last if the opcode has no such operand."""
    if not cursor.is_implicit:
        return min(cursor.index or 0, words.index(_MORE) if _MORE in words else len(words))
    typed = cursor.operand + cursor.after.partition(",")[0]
    flag = "implicit-def" if "implicit-def" in typed else "implicit"
    register = typed.partition("$")[2].partition("::")[0].strip()
    fitting = [i for i, word in enumerate(words) if word.startswith(f"{flag} ${register}")]
    unwritten = (i for i in fitting if words[i] not in cursor.before)
    return next(unwritten, fitting[0] if fitting else len(words))


def _kind(operand: OperandInfo) -> str:
    if operand.register_class:
        return operand.register_class.name
    if operand.generic_type is not None:
        return f"type{operand.generic_type}"
    return _KINDS.get(operand.type_name or "", "")


def _details(opcode: Opcode, operand: OperandInfo) -> tuple[str, str]:
    type_name = operand.type_name or ""
    notes = {
        "or a constant": type_name.startswith("REG_IMM"),
        "or an inline constant": type_name.startswith("REG_INLINE"),
        "early-clobber": operand.early_clobber,
        "predicate": operand.is_predicate,
        "optional definition": operand.is_optional_def,
    }
    tie = [] if operand.tied_to is None else [f"tied to {operand_name(opcode, operand.tied_to)}"]
    return _kind(operand), ", ".join([note for note, holds in notes.items() if holds] + tie)


def _properties(opcode: Opcode) -> str:
    return ", ".join(words for flag, words in _PROPERTIES.items() if flag in opcode.flags)
