"""Where a name is defined. For a register that is read, these are the writes that reach it."""

from collections import defaultdict

from mir_analysis.flow.effects import ALL_LANES
from mir_analysis.ide.dumps.origins import origins
from mir_analysis.ide.navigation.mentions import mention_at, mentions_of
from mir_analysis.ide.navigation.names import Access, Mention, Name, Sort
from mir_analysis.ir.blocks import Block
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
    """Walks back along every path until each lane is written, or is live into the function."""
    function, block = unit.function, _block_at(unit, use.line)
    if block is None:
        return []
    sources: dict[int, list[Mention]] = defaultdict(list)
    for mention in mentions:
        owner = _block_at(unit, mention.line)
        if owner and (mention.access is Access.WRITE or _is_argument(unit, mention, owner)):
            sources[owner.index].append(mention)
    start = function.block_numbered.get(-1 if use.source_block is None else use.source_block)
    above = [mention for mention in sources[block.index] if mention.line < use.line]
    lanes = _lanes(unit, use)
    pending = [(block.index, above, lanes) if start is None else (start, sources[start], lanes)]
    sought: dict[int, int] = defaultdict(int)
    found: dict[Range, Mention] = {}
    while pending:
        index, writes, lanes = pending.pop()
        reached, lanes = _last_writes(unit, writes, lanes)
        found |= {mention.range: mention for mention in reached}
        for before in function.blocks[index].predecessors:
            if new := lanes & ~sought[before]:
                sought[before] |= new
                pending.append((before, sources[before], new))
    return [found[place] for place in sorted(found)]


def _last_writes(unit: Unit, writes: list[Mention], lanes: int) -> tuple[list[Mention], int]:
    """Those that give these lanes their values, and the lanes that none of them touches."""
    reached, untouched, line = [], lanes, None
    for write in reversed(writes):
        # The writes of one instruction happen together.
        if write.line != line:
            lanes, line = untouched, write.line
        written = _lanes(unit, write)
        if written & lanes:
            reached.append(write)
        operand = write.operand
        drops_the_rest = operand and operand.is_virtual and operand.flags.is_undef
        untouched = 0 if drops_the_rest else untouched & ~written
    return reached, untouched


def _is_argument(unit: Unit, mention: Mention, block: Block) -> bool:
    if block.predecessors or mention.operand:
        return False
    text = unit.section.body.texts[mention.line - unit.section.body_line]
    return text.lstrip().startswith("liveins")


def _lanes(unit: Unit, mention: Mention) -> int:
    """For a physical register, its units."""
    target = unit.context.target
    if target is None:
        return ALL_LANES
    if mention.name.sort is Sort.PHYSICAL:
        register = target.register(str(mention.name.key))
        return register.units if register else ALL_LANES
    if mention.operand and (index := target.subreg_index(mention.operand.subreg)):
        return index.lane_mask
    register_class = unit.function.registers[str(mention.name)].register_class
    return register_class.lane_mask if register_class else ALL_LANES


def _block_at(unit: Unit, line: int) -> Block | None:
    indices = unit.chunks_between(line, line)
    return unit.function.block_of_chunk[indices[0]] if indices else None
