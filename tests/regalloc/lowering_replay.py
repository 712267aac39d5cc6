"""Runs a function on symbols along one path. Shares nothing with the lowering but the parser."""

import random
from itertools import count, pairwise

from mir_analysis.syntax.nodes import Kind

MOVES = {"COPY", "S_MOV_B32_term", "S_MOV_B64_term"}


def assert_same_values(before, after, paths=6, blocks=40):
    """Along random paths, each instruction reads what it did wherever that was defined."""
    for seed in range(paths):
        old, new = (Replay(f).follow(random.Random(seed), blocks) for f in (before, after))
        assert [opcode for opcode, _ in old] == [opcode for opcode, _ in new]
        for (opcode, wanted), (_, found) in zip(old, new, strict=True):
            for want, have in zip(wanted, found, strict=True):
                assert want in (None, have), f"{opcode} reads {found}, not {wanted}"


class Replay:
    """Holds a symbol, or None, for each 16 bits of each virtual register."""

    def __init__(self, function):
        self.function = function
        self.state, self.symbols, self.seen = {}, count(), []

    def follow(self, chance, blocks):
        block, previous = self.function.blocks[0], None
        for _ in range(blocks):
            nodes = [node for _, _, node in self.function.instructions(block)]
            phis = [node for node in nodes if node.opcode == "PHI"]
            for node, value in [(phi, self.incoming(phi, previous)) for phi in phis]:
                self.write(node.operands[0], value)
            for node in nodes[len(phis) :]:
                self.run(node)
            if not block.successors:
                break
            block, previous = self.function.blocks[chance.choice(block.successors)], block
        return self.seen

    def incoming(self, phi, previous):
        pairs = zip(phi.operands[1::2], phi.operands[2::2], strict=True)
        return next(
            self.read(value) for value, block in pairs if block.value == previous.label.number
        )

    def run(self, node):
        operands = node.operands
        if node.opcode in MOVES and operands[0].is_virtual and operands[1].is_virtual:
            self.write(operands[0], self.read(operands[1]))
        elif node.opcode == "EXTRACT_SUBREG":
            whole = self.read(operands[1])
            self.write(operands[0], [whole[i] for i in self.halves(operands[2].name)])
        elif node.opcode in ("REG_SEQUENCE", "INSERT_SUBREG", "SUBREG_TO_REG", "IMPLICIT_DEF"):
            self.assemble(node)
        elif not node.opcode.startswith("DBG_"):
            virtual = [op for op in operands if op.is_virtual]
            reads = [value for op in virtual if not op.flags.is_def for value in self.read(op)]
            self.seen.append((node.opcode, reads))
            results = [op for op in virtual if op.flags.is_def]
            for result in results:
                self.forget(result)
            for result in results:
                self.state.update({key: next(self.symbols) for key in self.keys(result)})

    def assemble(self, node):
        result, *inputs = node.operands
        value = [None] * len(self.keys(result))
        if node.opcode == "INSERT_SUBREG":
            value = self.read(inputs[0])
        for piece, index in pairwise(inputs):
            if index.kind is Kind.SUBREG_INDEX:
                for half, symbol in zip(self.halves(index.name), self.read(piece), strict=False):
                    value[half] = symbol
        self.write(result, value)

    def halves(self, name):
        index = self.function.target.subreg_index(name.removeprefix("%subreg."))
        return range(index.offset // 16, (index.offset + index.size) // 16)

    def whole(self, operand):
        return range(self.function.registers[operand.name].size_bits // 16)

    def keys(self, operand):
        halves = self.halves(operand.subreg) if operand.subreg else self.whole(operand)
        return [(operand.name, half) for half in halves]

    def read(self, operand):
        return [None if operand.flags.is_undef else self.state.get(k) for k in self.keys(operand)]

    def forget(self, result):
        if result.flags.is_undef:
            self.state.update({(result.name, half): None for half in self.whole(result)})

    def write(self, result, value):
        self.forget(result)
        self.state.update(zip(self.keys(result), value, strict=False))
