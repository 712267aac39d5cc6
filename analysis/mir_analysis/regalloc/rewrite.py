"""Puts physical registers in the place of virtual ones, and adds the allocator's instructions."""

from collections.abc import Iterator

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.machine import MachineBasicBlock, MachineInstr
from mir_analysis.ir.operands import DEF, USE, MachineOperand, with_flags
from mir_analysis.ir.rewriter import Rewriter
from mir_analysis.regalloc.events import Action, AllocationEvent, Refusal
from mir_analysis.regalloc.intervals import STACK, LaneUse, UnitIntervals, VirtReg
from mir_analysis.regalloc.machine_env import SpillAccess, SpillSlot
from mir_analysis.regalloc.moves import Move, in_order
from mir_analysis.regalloc.program import NumberedFunction
from mir_analysis.regalloc.remat import Rematerializer
from mir_analysis.regalloc.spill import Gap, SpillPlan
from mir_analysis.syntax.nodes import Flags, Kind
from mir_analysis.target.records import bits

_TO_SAVE = "as it leaves the registers before a read"
_TO_RELOAD = "where its range is in a register again"
_TO_SWAP = "to break a cycle of copies"

#: A new instruction, with what it does to which register, and that in words.
_Insertion = tuple[MachineInstr, Action, VirtReg, str]


class VirtRegRewriter:
    """`origins` has, for each instruction of `allocated`, the number of the old one or None."""

    def __init__(
        self,
        program: NumberedFunction,
        intervals: UnitIntervals,
        remat: Rematerializer,
        plan: SpillPlan,
    ) -> None:
        self._program, self._intervals, self._env = program, intervals, program.env
        self._remat, self._plan = remat, plan
        function = program.function
        self._rewriter = rewriter = Rewriter(function)
        self.events: list[AllocationEvent] = []
        #: The bits that the saves move, and the reloads.
        self.moved_bits = {Action.SAVE: 0, Action.RELOAD: 0}
        self.first_slot = max(function.context.header.stack, default=-1) + 1
        self._spare: dict[tuple[int, SpillSlot], int] = {}
        self._operands: dict[tuple[str, Flags, bool, bool, int | None], MachineOperand] = {}
        for block in function.blocks:
            self._block(block)
        if function.context.header.tracks_reg_liveness:
            self._add_live_ins()
        self.allocated = rewriter.finish()
        kept = (n for n, instr in enumerate(function.instructions) if rewriter.current(instr))
        self.origins = [
            None if instr.is_inserted else next(kept) for instr in self.allocated.instructions
        ]

    def _block(self, block: MachineBasicBlock) -> None:
        function, points = self._program.function, self._program.points
        gaps = self._program.blocks[block.index]
        point, last_row = gaps.entry, None
        for instr in block.instructions:
            checkpoint()
            row, origin = function.row(instr), instr.origin
            if row == last_row or (origin.row == 0 and origin.chunk.label):
                raise Refusal("an instruction does not have its line to itself", row)
            last_row = row
            if point + 1 < gaps.exit and points[point + 1].row == row:
                point += 1
                if point in self._plan.gaps:
                    self._rewriter.insert_before(instr, *self._fill(point, instr))
            self._instruction(instr, point)
        if gaps.exit in self._plan.gaps:
            cause = (block.instructions or function.instructions)[-1]
            self._rewriter.append(block.index, *self._fill(gaps.exit, cause))

    def _add_live_ins(self) -> None:
        program = self._program
        runs: dict[int, list[tuple[int, int]]] = {}
        for value in self._intervals.values.values():
            checkpoint()
            for first, end, units in value.segments:
                low, high = program.points[first // 2].block, program.points[(end - 1) // 2].block
                if first > 2 * program.blocks[low].entry:
                    low += 1
                for index in range(low, high + 1):
                    start = self._plan.start_at(value, 2 * program.blocks[index].entry)
                    if start is not None:
                        runs.setdefault(index, []).extend(_live_runs(value, start, units))
        for index, found in runs.items():
            listed = {operand.name for operand in program.function.blocks[index].live_ins}
            names = (self._env.register_name(*run) for run in sorted(found))
            self._rewriter.add_live_ins(index, (name for name in names if name not in listed))

    def _instruction(self, instr: MachineInstr, point: int) -> None:
        if not (instr.results or instr.inputs):
            return
        if point in self._plan.needless and not instr.is_debug:
            self._rewriter.erase(instr)
            return
        rewritten = self._debug_operand if instr.is_debug else self._operand
        operands = enumerate(instr.operands)
        new = instr.with_operands({i: rewritten(op, point) for i, op in operands if op.is_virtual})
        is_alone = len(self._program.points[point].members) == 1
        is_copy = instr.opcode in self._env.copy_opcodes and len(new.operands) == 2 and is_alone
        is_identity = is_copy and new.operands[0].name == new.operands[1].name
        if is_identity and self._is_whole(instr.operands[1], point):
            self._rewriter.erase(instr)
        else:
            self._rewriter.replace(instr, new)

    def _is_whole(self, source: MachineOperand, point: int) -> bool:
        """Otherwise a copy to itself must stay, to define the unwritten lanes."""
        lanes = source.lanes or 0
        if not source.is_virtual:
            return not self._env.units.covering(lanes) & ~self._intervals.fixed_before[point]
        value = self._intervals.values[source.name]
        missing = lanes & value.register_class.lane_mask & ~value.accesses[point].before
        return not (missing or source.flags.is_undef)

    def _register(self, operand: MachineOperand, point: int, start: int | None = None) -> str:
        if not operand.is_virtual:
            return operand.name
        value = self._intervals.value(operand.name)
        if start is None:
            start = self._plan.start_at(value, 2 * point)
        if start is None or not any(value.accesses.get(point, ())):
            # The operand is `undef`, so any register will do but an early-clobber result's.
            clobbered = 0 if operand.flags.is_def else self._early_clobbered(point)
            overlapping = 0
            for offset in range(value.width):
                overlapping |= clobbered >> offset
            start = self._env.allocation_order(value.register_class).first(~overlapping)
        if start is None:
            reason = f"the budget has no `{value.register_class.name}` register for {value.name}"
            raise Refusal(reason, self._program.points[point].row)
        name = self._env.register_name(start, value.width)
        whole = self._env.target.register(name[1:]) if operand.subreg_index else None
        part = whole.subreg(operand.subreg_index) if whole and operand.subreg_index else None
        return f"${part.name}" if part else name

    def _early_clobbered(self, point: int) -> int:
        """The units of the early-clobber results at a point."""
        units = 0
        for instr in self._program.points[point].members:
            for position, operand in enumerate(instr.operands):
                if instr.is_early_clobber(position):
                    register = self._env.target.register(self._register(operand, point)[1:])
                    units |= register.units if register else 0
        return self._env.units.covering(units)

    def _operand(self, old: MachineOperand, point: int, start: int | None = None) -> MachineOperand:
        flags, value = old.flags, self._intervals.value(old.name)
        access = value.accesses.get(point, LaneUse(0, 0, 0))
        lanes = (old.lanes or 0) & value.register_class.lane_mask
        is_dead = is_undef = False
        if flags.is_def:
            is_alone = len(self._program.points[point].members) == 1
            is_dead = not lanes & access.after and (is_alone or flags.is_dead)
        else:
            is_undef = flags.is_undef or not (lanes & access.before or flags.is_internal)
        name = self._register(old, point, start)
        key = name, flags, is_dead, is_undef, old.tied_to
        if (known := self._operands.get(key)) is None:
            flags = with_flags(flags, is_killed=False, is_dead=is_dead, is_undef=is_undef)
            known = self._operands[key] = self._physical(name, flags, old.tied_to)
        return known

    def _physical(self, name: str, flags: Flags, tied_to: int | None = None) -> MachineOperand:
        """It is `renamable`, unless a copy has lent a reserved register."""
        env = self._env
        register = env.target.register(name[1:])
        is_free = register is not None and not env.units.covering(register.units) & ~env.allocatable
        flags = with_flags(flags, is_renamable=is_free)
        return self._rewriter.operands.register(name, flags=flags, tied_to=tied_to)

    def _debug_operand(self, operand: MachineOperand, point: int) -> MachineOperand:
        """`point` is the one above it."""
        name, value = "$noreg", self._intervals.values.get(operand.name)
        if value and value.across(point + 1):
            start = self._plan.start_at(value, 2 * point + 1)
            own = self._env.allocation_order(value.register_class).starts
            if start is not None and own >> start & 1:
                name = self._register(operand, point, start)
        return self._rewriter.operands.register(name)

    def _fill(self, point: int, cause: MachineInstr) -> Iterator[MachineInstr]:
        """The instructions for the gap before a point."""
        row = self._program.points[point].row
        for instr, action, value, words in self._insertions(self._plan.gaps[point], point, cause):
            self.events.append(AllocationEvent(action, value.name, row, words))
            yield instr

    def _insertions(self, gap: Gap, point: int, cause: MachineInstr) -> Iterator[_Insertion]:
        slot_of = self._plan.slot_of
        for value, start in gap.saves:
            move = Move(value, start, STACK, value.width)
            yield self._spill(move, slot_of[value], _TO_SAVE, cause)
        for move, number in in_order(gap.copies):
            if STACK in (move.source, move.target):
                key = number, self._env.spill_slot(move.width, move.value.is_vector)
                if key not in self._spare:
                    self._spare[key] = self._plan.new_slot(key[1])
                yield self._spill(move, self._spare[key], _TO_SWAP, cause)
            else:
                yield self._copy(move, cause)
        for value, start in gap.reloads:
            move = Move(value, STACK, start, value.width)
            yield self._spill(move, slot_of[value], _TO_RELOAD, cause)
        for value, start in gap.recomputes:
            yield self._rematerialize(value, start, point)

    def _copy(self, move: Move, cause: MachineInstr) -> _Insertion:
        old = self._env.register_name(move.source, move.width)
        new = self._env.register_name(move.target, move.width)
        operands = [self._physical(new, DEF), self._physical(old, USE)]
        copy = cause.derive(self._env.copy_opcode(move.value.name), operands)
        words = f"moves from {old} to {new}, where its range was split"
        return copy, Action.COPY, move.value, words

    def _spill(self, move: Move, slot: int, why: str, cause: MachineInstr) -> _Insertion:
        value, is_save = move.value, move.target == STACK
        start, number = move.source if is_save else move.target, self.first_slot + slot
        name, stack = self._env.register_name(start, move.width), f"%stack.{number}"
        register = self._physical(name, USE if is_save else DEF)
        index = self._rewriter.operands.other(Kind.FRAME_INDEX, stack, number)
        access = SpillAccess(value.name, start, move.width, register, index)
        instr = self._env.spill_code(access, cause)
        action = Action.SAVE if is_save else Action.RELOAD
        self.moved_bits[action] += move.width * self._env.units.unit_bits
        if is_save:
            return instr, action, value, f"is saved from {name} to {stack}, {why}"
        return instr, action, value, f"is reloaded from {stack} into {name}, {why}"

    def _rematerialize(self, value: VirtReg, start: int, point: int) -> _Insertion:
        original, origin = self._remat.instruction(value), self._remat.points[value]
        operands = {0: self._operand(original.operands[0], origin, start)}
        for position, operand in enumerate(original.operands):
            if position and operand.is_virtual:
                now = self._plan.start_at(self._intervals.values[operand.name], 2 * point)
                operands[position] = self._operand(operand, origin, now)
        words = f"is computed again by its `{original.opcode}`, which costs less than a reload"
        return original.with_operands(operands), Action.REMATERIALIZE, value, words


def _live_runs(value: VirtReg, start: int, units: int) -> list[tuple[int, int]]:
    """The start and width of the whole register, or else of each base register that is live."""
    if units == value.whole:
        return [(start, value.width)]
    return [(start + offset, value.granule) for offset in bits(units) if not offset % value.granule]
