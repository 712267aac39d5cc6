"""Turns PHIs, REG_SEQUENCE and its kin, and tied operands into copies."""

from collections import defaultdict

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.machine import Bundle, MachineBasicBlock, MachineFunction, MachineInstr
from mir_analysis.ir.opcodes import inserted_position
from mir_analysis.ir.operands import DEF, USE, MachineOperand, with_flags
from mir_analysis.ir.rewriter import Rewriter
from mir_analysis.regalloc.lowering.copies import COPY, IMPLICIT_DEF, class_of, extent
from mir_analysis.regalloc.lowering.rules import LoweringRules
from mir_analysis.target.tables import Target

ASSEMBLERS = frozenset({"REG_SEQUENCE", "INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG"})

#: A result and its source.
_OperandPair = tuple[MachineOperand, MachineOperand]


def expand(function: MachineFunction, target: Target, rules: LoweringRules) -> MachineFunction:
    expander = _Expander(function, target, rules)
    for block in function.blocks:
        checkpoint()
        for bundle in block.bundles:
            if bundle[0].opcode in ASSEMBLERS:
                expander.assemble(bundle[0])
            elif any(map(has_open_tie, bundle)):
                expander.untie(bundle)
    expander = _Expander(expander.rewriter.finish(), target, rules)
    expander.replace_phis()
    return expander.rewriter.finish()


def has_open_tie(instr: MachineInstr) -> bool:
    """Whether a tied use names another register than its definition."""
    return any(
        _differ(instr.operands[use], instr.operands[tied]) for use, tied in instr.ties.items()
    )


def _differ(use: MachineOperand, result: MachineOperand) -> bool:
    return (use.name, use.subreg) != (result.name, result.subreg) and use.name != "$noreg"


class _Expander:
    def __init__(self, function: MachineFunction, target: Target, rules: LoweringRules) -> None:
        self.rewriter = Rewriter(function)
        self._function, self._target, self._rules = function, target, rules
        self._make = self.rewriter.operands

    def assemble(self, instr: MachineInstr) -> None:
        copies = [self._copy(instr, *move) for move in self._moves(instr)]
        self.rewriter.insert_before(instr, *copies)
        self.rewriter.erase(instr)

    def untie(self, bundle: Bundle) -> None:
        """Copies each tied input into its result, which the instruction then reads."""
        for member in bundle:
            for use_at, result_at in member.ties.items():
                use, result = (self._operands(member)[at] for at in (use_at, result_at))
                if not _differ(use, result):
                    continue
                if use.reads and result.is_virtual and self._reads(bundle, result.name):
                    # Copying into the result first would destroy that other input.
                    temporary = self._new_register(result)
                    self.rewriter.insert_after(bundle[-1], self._copy(bundle[0], result, temporary))
                    self._rename(bundle, member, result_at, temporary)
                    result = temporary
                if use.reads:
                    self.rewriter.insert_before(bundle[0], self._copy(bundle[0], result, use))
                self._rename(bundle, member, use_at, result)

    def replace_phis(self) -> None:
        """Each PHI gets a register of its own to cross the edges in.

        Nothing else reads that register, so PHIs may read one another and edges may be critical.
        """
        outgoing: dict[int, list[tuple[MachineInstr, _OperandPair]]] = defaultdict(list)
        for block in self._function.blocks:
            phis = [instr for instr in block.instructions if instr.is_phi]
            restored = self._after_lane_restore(block) if phis else None
            vector = []
            for phi in phis:
                result, inputs = phi.operands[0], self._function.incoming(phi)
                carrier = self._new_register(result)
                copy = self._copy(phi, result, carrier)
                if not inputs:
                    copy = phi.derive(IMPLICIT_DEF, copy.operands[:1])
                if self._is_scalar(result):
                    self.rewriter.insert_before(block.instructions[0], copy)
                else:
                    vector.append(copy)
                self.rewriter.erase(phi)
                for predecessor, source in inputs.items():
                    outgoing[predecessor].append((phi, (carrier, source)))
            if vector:
                self.rewriter.insert_after(restored or block.instructions[0], *vector)
        for index, moves in outgoing.items():
            self._leave_with(self._function.blocks[index], moves)

    def _after_lane_restore(self, block: MachineBasicBlock) -> MachineInstr | None:
        """The instruction after which the lanes that meet in a block are all active again."""
        found = None
        for bundle in (bundle for bundle in block.bundles if not bundle[0].is_phi):
            operands = (operand for instr in bundle for operand in instr.operands)
            if _ends_block(bundle) or not all(map(self._is_scalar, operands)):
                break
            if self._rules.restores_lanes(bundle[0]):
                found = bundle[-1]
        return found

    def _leave_with(
        self, block: MachineBasicBlock, moves: list[tuple[MachineInstr, _OperandPair]]
    ) -> None:
        """Puts copies above the terminators, or just below the one that defines their source."""
        bundles = block.bundles
        first = next((i for i, bundle in enumerate(bundles) if _ends_block(bundle)), len(bundles))
        late = {
            name: bundle[-1]
            for bundle in bundles[first:]
            for instr in bundle
            for name in instr.results
        }
        for phi, (carrier, source) in moves:
            copy = self._copy(phi, carrier, source)
            if source.name in late:
                opcode = self._rules.terminator_copy(extent(self.rewriter.registers, carrier)[1])
                self.rewriter.insert_after(late[source.name], phi.derive(opcode, copy.operands))
            elif first < len(bundles):
                self.rewriter.insert_before(bundles[first][0], copy)
            else:
                self.rewriter.append(block.index, copy)

    def _moves(self, instr: MachineInstr) -> list[_OperandPair]:
        """The copies that build the result of one of the `ASSEMBLERS`."""
        operands = instr.explicit_operands
        result = operands[0]
        if instr.opcode == "EXTRACT_SUBREG":
            return [(result, self._part(operands[1], operands[2]))]
        parts: list[tuple[MachineOperand, MachineOperand | None]]
        if instr.opcode == "REG_SEQUENCE":
            parts = list(zip(operands[1::2], operands[2::2], strict=False))
        else:
            parts = [(operands[1], None)] if instr.opcode == "INSERT_SUBREG" else []
            position = inserted_position(operands)
            parts.append((operands[position], operands[position + 1]))
        is_direct = not result.is_virtual or not (
            result.subreg or self._reads((instr,), result.name)
        )
        whole = result if is_direct else self._new_register(result)
        moves = [(self._part(whole, index) if index else whole, piece) for piece, index in parts]
        if moves:
            first, piece = moves[0]
            moves[0] = self._make.reflagged(first, is_undef=bool(first.subreg)), piece
        return moves if is_direct else [*moves, (result, whole)]

    def _part(self, whole: MachineOperand, index: MachineOperand) -> MachineOperand:
        target, inner = self._target, index.subreg_index
        if index.value:
            inner = target.subreg_index_by_id(index.value)
        if inner is None:
            return whole
        if whole.register and (register := whole.register.subreg(inner)):
            return self._make.renamed(whole, f"${register.name}")
        composed = target.compose(whole.subreg_index, inner) if whole.subreg_index else None
        return self._make.renamed(whole, whole.name, (composed or inner).name)

    def _copy(
        self, cause: MachineInstr, result: MachineOperand, source: MachineOperand
    ) -> MachineInstr:
        written = with_flags(DEF, is_undef=result.flags.is_undef and result.flags.is_def)
        read = with_flags(USE, is_undef=source.flags.is_undef and not source.flags.is_def)
        operands = [
            self._make.register(result.name, result.subreg, written, self._class_name(result)),
            self._make.register(source.name, source.subreg, read),
        ]
        return cause.derive(COPY, operands)

    def _rename(self, bundle: Bundle, member: MachineInstr, at: int, to: MachineOperand) -> None:
        """A bundle's head repeats the operands of its members, so it changes with them."""
        old = self._operands(member)[at]
        is_read = old.reads and not old.flags.is_def
        for instr in bundle:
            for position, operand in enumerate(self._operands(instr)):
                is_twin = (
                    len(bundle) > 1
                    and (operand.name, operand.flags.is_def) == (old.name, old.flags.is_def)
                    and position not in instr.ties
                    and not (is_read and operand.subreg != old.subreg)
                )
                if is_twin or (instr is member and position == at):
                    self.rewriter.set_operand(instr, position, self._renamed(operand, to))

    def _renamed(self, old: MachineOperand, to: MachineOperand) -> MachineOperand:
        is_undef = old.flags.is_undef and not old.flags.is_def
        flags = with_flags(old.flags, is_killed=False, is_dead=False, is_undef=is_undef)
        has_class = flags.is_def or is_undef or old.class_name
        class_name = self._class_name(to) if has_class else ""
        return self._make.register(to.name, to.subreg, flags, class_name, old.tied_to)

    def _new_register(self, like: MachineOperand) -> MachineOperand:
        """A definition of a new register that can hold the operand."""
        found = class_of(self.rewriter.registers, like.name)
        if like.subreg_index:
            found = self._target.subreg_class(found, like.subreg_index) or found
        return self._make.register(self.rewriter.new_register(found.name), flags=DEF)

    def _operands(self, instr: MachineInstr) -> tuple[MachineOperand, ...]:
        return (self.rewriter.current(instr) or instr).operands

    def _reads(self, bundle: Bundle, name: str) -> bool:
        return any(op.reads and op.name == name for instr in bundle for op in self._operands(instr))

    def _class_name(self, operand: MachineOperand) -> str:
        return self.rewriter.registers[operand.name].class_name if operand.is_virtual else ""

    def _is_scalar(self, operand: MachineOperand) -> bool:
        registers = self.rewriter.registers
        return not operand.is_virtual or self._rules.is_scalar(class_of(registers, operand.name))


def _ends_block(bundle: Bundle) -> bool:
    return any(instr.is_terminator for instr in bundle)
