"""Seeded SSA functions with any control flow, made mostly of what lowering removes."""

import random

from mir_analysis.flow.dominators import Dominators

CLASSES = {1: "vgpr_32", 2: "vreg_64_align2", 4: "vreg_128_align2"}


def random_ssa(seed, blocks=6, length=8):
    return _Program(random.Random(seed), blocks).text(length)


def _index(offset, width):
    return "_".join(f"sub{offset + i}" for i in range(width))


class _Program:
    def __init__(self, chance, blocks):
        self.chance, self.count = chance, 0
        jumps = [chance.randint(max(1, b - 3), min(blocks - 1, b + 3)) for b in range(blocks - 1)]
        self.successors = [sorted({b + 1, jump}) for b, jump in enumerate(jumps)] + [[]]
        self.values = []

    def text(self, length):
        dominators = Dominators(self.successors)
        exits, bodies, phis = [], [], []
        for block in range(len(self.successors)):
            above = next(
                (b for b in reversed(range(block)) if dominators.dominates(b, block)), None
            )
            self.values = [] if above is None else exits[above][-12:]
            widths = self.chance.choices([1, 1, 2, 4], k=3 if block else 0)
            phis.append([(self.define(width), width) for width in widths])
            body = [] if block else [f"S_NOP 0, implicit-def {self.define(4)}"]
            bodies.append(body + [self.instruction() for _ in range(length)])
            exits.append(self.values)
        lines = []
        for block, successors in enumerate(self.successors):
            lines.append(f"bb.{block}:")
            sources = [b for b, targets in enumerate(self.successors) if block in targets]
            for result, width in phis[block]:
                inputs = (f"{self.operand(width, exits[b])}, %bb.{b}" for b in sources)
                lines.append(f"  {result} = PHI {', '.join(inputs)}")
            lines += [f"  {line}" for line in bodies[block]]
            jumps = [target for target in successors if target != block + 1]
            lines += [f"  S_CBRANCH_SCC1 %bb.{target}, implicit undef $scc" for target in jumps]
        return "\n".join([*lines, "  S_ENDPGM 0"])

    def define(self, width):
        self.count += 1
        self.values.append((f"%{self.count}", width))
        return f"%{self.count}:{CLASSES[width]}"

    def operand(self, width, values=None):
        wide = [value for value in values or self.values if value[1] >= width]
        name, size = self.chance.choice(wide[-6:] or [("%1", 4)])
        if size > width:
            name += "." + _index(self.chance.randrange(0, size, width), width)
        return name if self.chance.random() > 0.04 else f"undef {name}"

    def instruction(self):
        chance, operand = self.chance, self.operand
        width = chance.choice([1, 1, 2, 4])
        part = chance.choice([1, max(1, width // 2)])
        places = [f"%subreg.{_index(offset, part)}" for offset in range(0, width, part)]
        kind = chance.choice(["use", "use", "new", "copy", "build", "build", "insert", "undefined"])
        if kind == "use":
            return f"S_NOP 0, implicit {operand(width)}"
        if kind == "new":
            read, early = operand(width), chance.choice(["", "early-clobber "])
            return f"S_NOP 0, implicit-def {early}{self.define(width)}, implicit {read}"
        if kind == "copy":
            text = f"COPY {operand(width)}"
        elif kind == "undefined":
            text = "IMPLICIT_DEF"
        elif width == 1:
            text = f"V_FMAC_F32_e32 {operand(1)}, {operand(1)}, {operand(1)}, implicit $mode"
            text += ", implicit $exec"
        elif kind == "build":
            text = "REG_SEQUENCE " + ", ".join(f"{operand(part)}, {place}" for place in places)
        else:
            text = f"INSERT_SUBREG {operand(width)}, {operand(part)}, {chance.choice(places)}"
        return f"{self.define(width)} = {text}"
