"""The allocated body: physical registers for virtual ones, and the allocator's own instructions."""

from collections.abc import Iterator

from mir_analysis.backends.amdgcn.allocation.spill_code import spill_text
from mir_analysis.cancel import checkpoint
from mir_analysis.flow.effects import is_early_clobber, operand_lanes
from mir_analysis.ir.blocks import Block
from mir_analysis.regalloc.events import Action, Event, Refusal
from mir_analysis.regalloc.hints import COPIES
from mir_analysis.regalloc.intervals import STACK, Access, Intervals, Value
from mir_analysis.regalloc.moves import in_order
from mir_analysis.regalloc.places import Places, file_at, name_at
from mir_analysis.regalloc.program import Program
from mir_analysis.regalloc.remat import Recipes
from mir_analysis.regalloc.spill import Gap, Slot, Transfers
from mir_analysis.syntax.nodes import Instruction, LiveIns, Operand, Successors
from mir_analysis.syntax.rewording import with_operands
from mir_analysis.target.records import bits
from mir_analysis.text import has_content

_REPLACED_FLAGS = ("killed", "dead", "renamable", "undef")
_TO_SAVE = "as it leaves the registers before a read"
_TO_RELOAD = "where its range is in a register again"
_TO_SWAP = "to break a cycle of copies"


class Rewriter:
    """`origins` has, for each instruction of `texts`, its place among the old ones or None."""

    def __init__(
        self,
        program: Program,
        intervals: Intervals,
        places: Places,
        recipes: Recipes,
        transfers: Transfers,
    ) -> None:
        self._program, self._intervals, self._places = program, intervals, places
        self._recipes, self._transfers = recipes, transfers
        self._function = function = program.function
        self.texts: list[str] = []
        self.origins: list[int | None] = []
        self.events: list[Event] = []
        self.first_slot = max(function.header.stack, default=-1) + 1
        self._spare: dict[tuple[int, Slot], int] = {}
        self._count = 0
        self._live_in: dict[int, list[tuple[Value, int]]] = {}
        for value in intervals.values.values():
            checkpoint()
            for first, end, positions in value.segments:
                low, high = program.points[first // 2].block, program.points[(end - 1) // 2].block
                for index in range(low + (first > 2 * program.blocks[low].entry), high + 1):
                    self._live_in.setdefault(index, []).append((value, positions))
        for chunk in function.chunks[: function.blocks[0].chunks[0]]:
            self.texts += chunk.texts
        for block in function.blocks:
            self._block(block)

    def _block(self, block: Block) -> None:
        points, stretch = self._program.points, self._program.blocks[block.index]
        row, point = points[stretch.entry].row, stretch.entry
        label = block.label.line if block.label else ""
        indent, lists_end, has_list = _indent(label) + "  ", len(self.texts) + 1, False
        for chunk in (self._function.chunks[index] for index in block.chunks):
            checkpoint()
            lines: dict[int, list[Instruction]] = {}
            for own, statement in chunk.statements:
                if type(statement) is Instruction:
                    lines.setdefault(own, []).append(statement)
                elif isinstance(statement, LiveIns | Successors):
                    lists_end = max(lists_end, len(self.texts) + own + 1)
                    has_list = isinstance(statement, LiveIns) and bool(statement.operands)
            for own, text in enumerate(chunk.texts):
                if own not in lines:
                    self.texts.append(text)
                    continue
                if len(lines[own]) > 1 or (own == 0 and chunk.label):
                    raise Refusal("an instruction does not have its line to itself", row + own)
                if point + 1 < stretch.exit and points[point + 1].row == row + own:
                    point, indent = point + 1, _indent(text)
                    self._gap(point, indent)
                self._instruction(lines[own][0], point)
            row += len(chunk.texts)
        trailing = []
        while not has_content(self.texts[-1]):
            trailing.append(self.texts.pop())
        self._gap(stretch.exit, indent)
        self.texts += reversed(trailing)
        if self._function.header.tracks_reg_liveness:
            self._list_live_ins(block, lists_end, indent, has_list)

    def _list_live_ins(self, block: Block, end: int, indent: str, has_list: bool) -> None:
        """`end` indexes `texts` below the block's lists. With `has_list`, the last has live-ins."""
        slot, parts = 2 * self._program.blocks[block.index].entry, []
        for value, positions in self._live_in.get(block.index, ()):
            if (start := self._transfers.start_at(value, slot)) is None:
                continue
            words = [(start + offset, 2) for offset in bits(positions) if offset % 2 == 0]
            parts += [(start, value.width)] if positions == value.whole else words
        listed = {operand.name for operand in block.live_ins}
        names = [name for part in sorted(parts) if (name := f"${name_at(*part)}") not in listed]
        if names and has_list and ";" not in self.texts[end - 1]:
            self.texts[end - 1] = ", ".join([self.texts[end - 1].rstrip(), *names])
        elif names:
            self.texts.insert(end, f"{indent}liveins: {', '.join(names)}")

    def _instruction(self, instruction: Instruction, point: int) -> None:
        origin, self._count = self._count, self._count + 1
        members = self._program.points[point].members
        is_debug = instruction.opcode.startswith("DBG_")
        if point in self._transfers.needless and not is_debug:
            return
        operands = enumerate(instruction.operands)
        if is_debug:
            texts = {i: self._debug_operand(op, point) for i, op in operands if op.is_virtual}
        else:
            texts = {i: self._operand(op, point) for i, op in operands if op.is_virtual}
        line = with_operands(instruction, texts)
        if (
            instruction.opcode in COPIES
            and texts
            and len(members) == 1 == len(instruction.operands) - 1
        ):
            result, source = (self._register(op, point) for op in instruction.operands)
            if result == source and self._is_whole(instruction.operands[1], point):
                return
        self.texts.append(line)
        self.origins.append(origin)

    def _is_whole(self, source: Operand, point: int) -> bool:
        """Otherwise a copy to itself must stay, to define the unwritten lanes."""
        lanes = operand_lanes(source, self._program.target) or 0
        if not source.is_virtual:
            return not self._places.of_units(lanes) & ~self._intervals.fixed_before[point]
        value = self._intervals.values[source.name]
        missing = lanes & value.register_class.lane_mask & ~value.accesses[point].before
        return not (missing or source.flags.is_undef)

    def _register(self, operand: Operand, point: int, start: int | None = None) -> str:
        if not operand.is_virtual:
            return operand.name
        value = self._intervals.value(operand.name)
        if start is None:
            start = self._transfers.start_at(value, 2 * point)
        if start is None or not any(value.accesses.get(point, ())):
            # The operand is `undef`, so any register will do but an early-clobber result's.
            clobbered = 0 if operand.flags.is_def else self._early_clobbered(point)
            overlapping = 0
            for offset in range(value.width):
                overlapping |= clobbered >> offset
            start = self._places.order(value.register_class).first(~overlapping)
        if start is None:
            reason = f"the budget has no `{value.register_class.name}` register for {value.name}"
            raise Refusal(reason, self._program.points[point].row)
        name, target = name_at(start, value.width), self._program.target
        if operand.subreg:
            whole, index = target.register(name), target.subreg_index(operand.subreg)
            part = whole.subreg(index) if whole and index else None
            name = part.name if part else name
        return f"${name}"

    def _early_clobbered(self, point: int) -> int:
        """The positions of the early-clobber results at a point."""
        target, units = self._program.target, 0
        for instruction in self._program.points[point].members:
            for position, operand in enumerate(instruction.operands):
                if operand.flags.is_def and is_early_clobber(instruction, position, target):
                    register = target.register(self._register(operand, point)[1:])
                    units |= register.units if register else 0
        return self._places.of_units(units)

    def _operand(self, operand: Operand, point: int, start: int | None = None) -> str:
        flags = operand.flags
        access = self._intervals.value(operand.name).accesses.get(point, Access(0, 0, 0))
        lanes = operand_lanes(operand, self._program.target) or 0
        lanes &= self._intervals.values[operand.name].register_class.lane_mask
        words = [word for word in operand.words("REGISTER_FLAG") if word not in _REPLACED_FLAGS]
        is_alone = len(self._program.points[point].members) == 1
        if flags.is_def and not lanes & access.after and (is_alone or flags.is_dead):
            words.append("dead")
        elif not flags.is_def and (
            flags.is_undef or not (lanes & access.before or flags.is_internal)
        ):
            words.append("undef")
        tie = "" if operand.tied_to is None else f"(tied-def {operand.tied_to})"
        return " ".join([*words, self._marked(self._register(operand, point, start)) + tie])

    def _marked(self, name: str) -> str:
        """A register that a copy has lent may be a reserved one."""
        register = self._program.target.register(name[1:])
        return f"renamable {name}" if register and self._places.is_allowed(register) else name

    def _debug_operand(self, operand: Operand, point: int) -> str:
        """`point` is the one above it."""
        value = self._intervals.values.get(operand.name)
        start = self._transfers.start_at(value, 2 * point + 1) if value else None
        if value is None or start is None or not value.across(point + 1):
            return "$noreg"
        is_own = self._places.order(value.register_class).starts >> start & 1
        return self._register(operand, point, start) if is_own else "$noreg"

    def _gap(self, point: int, indent: str) -> None:
        gap = self._transfers.gaps.get(point)
        for action, value, text, words in self._transfers_in(gap, point) if gap else ():
            self.texts.append(indent + text)
            self.origins.append(None)
            self.events.append(Event(action, value.name, self._program.points[point].row, words))

    def _transfers_in(self, gap: Gap, point: int) -> Iterator[tuple[Action, Value, str, str]]:
        slot_of = self._transfers.slot_of
        for value, start in gap.saves:
            yield self._spill(value, start, value.width, slot_of[value], _TO_SAVE, is_save=True)
        for (value, source, target, width), number in in_order(gap.copies):
            if STACK in (source, target):
                key = number, Slot(2 * width, value.is_vector)
                if key not in self._spare:
                    self._spare[key] = self._transfers.new_slot(key[1])
                start, slot = max(source, target), self._spare[key]
                yield self._spill(value, start, width, slot, _TO_SWAP, is_save=target == STACK)
                continue
            old, new = name_at(source, width), name_at(target, width)
            opcode = "WWM_COPY" if self._is_whole_wave(value) else "COPY"
            text = f"{self._marked(f'${new}')} = {opcode} {self._marked(f'${old}')}"
            yield (
                Action.COPY,
                value,
                text,
                f"moves from ${old} to ${new}, where its range was split",
            )
        for value, start in gap.reloads:
            yield self._spill(value, start, value.width, slot_of[value], _TO_RELOAD, is_save=False)
        for value, start in gap.recomputes:
            recipe, origin = self._recipes.instruction(value), self._recipes.points[value]
            texts = {
                i: self._operand(
                    op, origin, self._transfers.start_at(self._intervals.values[op.name], 2 * point)
                )
                for i, op in enumerate(recipe.operands)
                if op.is_virtual
            }
            texts[0] = self._operand(recipe.operands[0], origin, start)
            text = with_operands(recipe, texts)[recipe.layout.start :].partition(" ;")[0].rstrip()
            words = f"is computed again by its `{recipe.opcode}`, which costs less than a reload"
            yield Action.REMATERIALIZE, value, text, words

    def _is_whole_wave(self, value: Value) -> bool:
        flags = self._function.header.registers.flags.get(value.name, ())
        return any(flag.text == "WWM_REG" for flag in flags)

    def _spill(
        self, value: Value, start: int, width: int, slot: int, why: str, *, is_save: bool
    ) -> tuple[Action, Value, str, str]:
        name, stack = f"${name_at(start, width)}", f"%stack.{self.first_slot + slot}"
        kind = file_at(start)[0].upper()
        if self._is_whole_wave(value) and width == 2:
            kind = "WWM_V" if kind == "V" else "WWM_AV"
        text = spill_text(
            self._function.header, kind, 16 * width, self._marked(name), stack, is_save
        )
        if is_save:
            return Action.SAVE, value, text, f"is saved from {name} to {stack}, {why}"
        return Action.RELOAD, value, text, f"is reloaded from {stack} into {name}, {why}"


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
