"""Where a name is defined. For a register that is read, these are the writes that reach it."""

from bisect import bisect_left

from mir_analysis.flow.reaching import reaching_definitions
from mir_analysis.ide.dumps.origins import origins
from mir_analysis.ide.navigation.mentions import mention_at, mentions_of
from mir_analysis.ide.navigation.names import Access, Mention, Name, Sort
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.operands import operands_for
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit


def definitions(document: Document, position: Position) -> list[Range]:
    if document.is_dump and (places := origins(document, position)):
        return places
    here = mention_at(document, position)
    if here is None:
        return []
    if here.name.sort is Sort.LOCAL:
        return _of_local(document, here.name, here.line)
    unit = document.unit_at(position.line)
    mentions = mentions_of(document, here.name, here.line)
    if unit and here.name.sort in (Sort.VIRTUAL, Sort.PHYSICAL):
        found = _of_register(unit, here, mentions)
    else:
        found = [mention for mention in mentions if mention.access is Access.DECLARE]
        # A function's machine code comes last, and from there its IR is the place to go.
        found = [mention for mention in found if mention != here][-1:] or found
    return [mention.range for mention in found]


def _of_local(document: Document, name: Name, line: int) -> list[Range]:
    """An unnamed value may have no mention in the IR, so this asks the module."""
    module = document.module_at(line)
    function = module.function(name.owner) if module and name.owner is not None else None
    symbol = function.value(name.key) if function else None
    units = document.units_beside(line)
    return [document.locate(symbol.span, units[0])] if symbol and units else []


def _of_register(unit: Unit, here: Mention, mentions: list[Mention]) -> list[Mention]:
    if here.access is Access.WRITE:
        return [here]
    if here.name.sort is Sort.PHYSICAL:
        return _reaching(unit, here, mentions)
    writes = [mention for mention in mentions if mention.access is Access.WRITE]
    if not writes:
        return [mention for mention in mentions if mention.access is not Access.READ]
    if here.operand is None or unit.facts.is_defined_once:
        return writes
    return _reaching(unit, here, writes)


def _reaching(unit: Unit, use: Mention, mentions: list[Mention]) -> list[Mention]:
    function, block, top = unit.machine, _block_at(unit, use.line), unit.section.body_line
    if block is None:
        return []
    subreg = use.operand.subreg if use.operand else ""
    read = operands_for(unit.context.target).register(str(use.name), subreg)
    if use.source_block in unit.function.block_numbered:
        found = reaching_definitions(function, read, unit.function.block_numbered[use.source_block])
    else:
        instructions = function.blocks[block.index].instructions
        above = bisect_left(instructions, use.line - top, key=function.row)
        found = reaching_definitions(function, read, block.index, above)
    writes = {(top + function.row(instr), op.text) for _, instr, op in found if instr}
    live_ins = {(index, op.name) for index, instr, op in found if not instr}

    def is_found(mention: Mention) -> bool:
        if mention.operand:
            return mention.access is Access.WRITE and (mention.line, mention.operand.text) in writes
        owner = _block_at(unit, mention.line)
        if owner is None or (owner.index, str(mention.name)) not in live_ins:
            return False
        text = unit.section.body.texts[mention.line - top]
        return mention.line != use.line and text.lstrip().startswith("liveins")

    return sorted(filter(is_found, mentions), key=lambda mention: mention.range)


def _block_at(unit: Unit, line: int) -> Block | None:
    indices = unit.chunks_between(line, line)
    return unit.function.block_of_chunk[indices[0]] if indices else None
