"""Seeded functions for the register allocator: valid, not in SSA form, and short of registers."""

import re
from textwrap import indent
from typing import NamedTuple

_CLASSES = {
    "s": {1: "sgpr_32", 2: "sgpr_64", 4: "sgpr_128"},
    "v": {1: "vgpr_32", 2: "vreg_64", 3: "vreg_96", 4: "vreg_128"},
}
_SCC = "implicit-def dead $scc"


class _Value(NamedTuple):
    name: str
    bank: str
    width: int


def random_function(rng, size=None):
    """A whole .mir file. `size` is the number of top-level regions, of some 20 instructions."""
    return _Writer(rng).file(size or rng.randint(1, 5))


class _Writer:
    """`values` has the registers that are defined on every path to the point being written."""

    def __init__(self, rng):
        self.rng = rng
        self.cpu = rng.choice(["gfx900", "gfx908", "gfx90a", "gfx1030"])
        self.lines, self.values, self.classes = [], [], []
        self.blocks = 0

    def file(self, size):
        rng = self.rng
        self.emit("liveins: $vgpr0, $sgpr4_sgpr5")
        self.emit(f"{self.new('v', 1)} = COPY $vgpr0", f"{self.new('s', 2)} = COPY $sgpr4_sgpr5")
        self.define("v", 4)
        self.define("s", 4)
        for _ in range(size):
            self.region(2)
            del self.values[4:-30]
        for value in rng.sample(self.values, rng.randint(2, len(self.values))):
            self.emit(f"S_NOP 0, implicit {value.name}")
        self.emit("S_ENDPGM 0")
        registers = "".join(f"  - {{ id: {i}, class: {c} }}\n" for i, c in enumerate(self.classes))
        wave64 = " -mattr=+wavefrontsize64" * (self.cpu == "gfx1030")
        budgets = (
            f'"amdgpu-num-vgpr"="{rng.choice([12, 16, 24])}" '
            f'"amdgpu-num-sgpr"="{rng.choice([32, 40, 48])}"'
        )
        return (
            f"# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={self.cpu}{wave64}"
            " -run-pass=greedy,virtregrewriter -o - %s\n"
            "--- |\n  define amdgpu_kernel void @f() #0 { ret void }\n  declare void @g()\n"
            f"  attributes #0 = {{ {budgets} }}\n...\n"
            f"---\nname: f\ntracksRegLiveness: true\nisSSA: false\nregisters:\n{registers}"
            "machineFunctionInfo:\n  isEntryFunction: true\n"
            "  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'\n  stackPtrOffsetReg: '$sgpr32'\n"
            "body: |\n  bb.0:\n" + indent(self.body(), "  ") + "\n...\n"
        )

    def body(self):
        """With the blocks numbered in order, as llc would print them."""
        text = "\n".join(self.lines)
        labels = re.findall(r"(bb\.\d+):", text)
        names = {label: f"bb.{number}" for number, label in enumerate(labels, 1)}
        return re.sub(r"bb\.\d+", lambda found: names[found[0]], text)

    def emit(self, *lines):
        self.lines += [f"  {line}" for line in lines]

    # Operands

    def new(self, bank, width):
        aligned = "_align2" * (self.cpu == "gfx90a" and bank == "v" and width > 1)
        self.classes.append(_CLASSES[bank][width] + aligned)
        self.values.append(_Value(f"%{len(self.classes) - 1}", bank, width))
        return self.values[-1].name

    def old(self, bank, width):
        """A defined register, or an aligned part of one."""
        value = self.rng.choice([v for v in self.values if v.bank == bank and v.width >= width])
        if value.width == width:
            return value.name
        start = self.rng.randrange(0, value.width - width + 1, width)
        return f"{value.name}.{'_'.join(f'sub{start + i}' for i in range(width))}"

    def result(self, bank, width):
        return self.old(bank, width) if self.rng.random() < 0.3 else self.new(bank, width)

    def shape(self):
        bank = self.rng.choice("svv")
        return bank, self.rng.choice([1, 1, *_CLASSES[bank]])

    # Control flow

    def region(self, depth):
        self.straight()
        if depth:
            self.rng.choice([self.loop, self.triangle, self.diamond, self.masked])(depth - 1)
            self.straight()

    def arm(self, depth):
        """What it defines is out of reach after it."""
        outer = list(self.values)
        self.region(self.rng.randint(0, depth))
        self.values = outer

    def label(self):
        self.blocks += 1
        return f"bb.{self.blocks}"

    def start(self, label):
        self.lines += ["", f"{label}:"]

    def branch(self, label):
        self.emit(f"S_CMP_EQ_U32 {self.old('s', 1)}, 0, implicit-def $scc")
        if self.rng.random() < 0.2:
            source = self.old("s", 2)
            self.emit(f"{self.new('s', 2)} = S_MOV_B64_term {source}")
        self.emit(f"S_CBRANCH_SCC1 %{label}, implicit $scc")
        self.start(self.label())

    def loop(self, depth):
        self.start(header := self.label())
        self.region(self.rng.randint(0, depth))
        self.branch(header)

    def triangle(self, depth):
        self.branch(join := self.label())
        self.arm(depth)
        self.start(join)

    def diamond(self, depth):
        other, join = self.label(), self.label()
        self.branch(other)
        self.arm(depth)
        self.emit(f"S_BRANCH %{join}")
        self.start(other)
        self.arm(depth)
        self.start(join)

    def masked(self, depth):
        join, condition = self.label(), self.old("s", 2)
        saved, mask = self.new("s", 2), self.new("s", 2)
        del self.values[-2:]
        self.emit(
            f"{saved} = COPY $exec",
            f"{mask} = S_AND_B64 {saved}, {condition}, {_SCC}",
            f"$exec = S_MOV_B64_term {mask}",
            f"S_CBRANCH_EXECZ %{join}, implicit $exec",
        )
        self.start(self.label())
        self.arm(depth)
        self.start(join)
        self.emit(f"$exec = S_OR_B64 $exec, {saved}, {_SCC}")

    # Instructions

    def straight(self):
        common = [self.define, self.constant, self.arithmetic, self.copy, self.use, self.by_parts]
        rare = [self.tied, self.early_clobber, self.convert, self.fixed, self.clobber, self.bundle]
        makers = [*common * 6, *rare * 3, self.call]
        for _ in range(self.rng.randint(1, 6)):
            self.rng.choice(makers)()

    def define(self, *shape):
        self.emit(f"S_NOP 0, implicit-def {self.new(*shape or self.shape())}")

    def move(self, bank, result):
        number = self.rng.randrange(8)
        vector = f"V_MOV_B32_e32 {number}, implicit $exec"
        self.emit(f"{result} = {vector if bank == 'v' else f'S_MOV_B32 {number}'}")

    def constant(self):
        bank = self.rng.choice("sv")
        self.move(bank, self.result(bank, 1))

    def arithmetic(self):
        bank = self.rng.choice("sv")
        opcode, rest = ("V_XOR_B32_e32", "implicit $exec") if bank == "v" else ("S_ADD_U32", _SCC)
        inputs = f"{self.old(bank, 1)}, {self.old(bank, 1)}"
        self.emit(f"{self.result(bank, 1)} = {opcode} {inputs}, {rest}")

    def convert(self):
        source = self.old("v", 1)
        self.emit(
            f"{self.new('v', 1)} = V_CVT_F32_I32_e32 {source}, implicit $mode, implicit $exec"
        )

    def copy(self):
        bank, width = self.shape()
        source = self.old(bank, width)
        self.emit(f"{self.result(bank, width)} = COPY {source}")

    def use(self):
        self.emit(f"S_NOP 0, implicit {self.old(*self.shape())}, implicit {self.old('v', 1)}")

    def by_parts(self):
        """A tuple that is left with holes is read only here, since a hole may not be read alone."""
        bank = self.rng.choice("sv")
        width = self.rng.choice(list(_CLASSES[bank])[1:])
        parts = self.rng.sample(range(width), width - (self.rng.random() < 0.3))
        name = self.new(bank, width)
        value = self.values.pop()
        for part in parts:
            result = f"{'undef ' * (part == parts[0])}{name}.sub{part}"
            if self.rng.random() < 0.5:
                self.move(bank, result)
            else:
                self.emit(f"{result} = COPY {self.old(bank, 1)}")
            if self.rng.random() < 0.3:
                self.arithmetic()
        if len(parts) == width:
            self.values.append(value)
        else:
            self.emit(f"S_NOP 0, implicit {name}")

    def tied(self):
        total, a, b = (self.old("v", 1) for _ in range(3))
        opcode = "V_FMAC_F32_e32" if self.cpu == "gfx1030" else "V_MAC_F32_e32"
        self.emit(f"{total} = {opcode} {a}, {b}, {total}, implicit $mode, implicit $exec")

    def early_clobber(self):
        inputs = f"{self.old('v', 2)}, {self.old('v', 1)}, {self.old('v', 2)}"
        result = f"early-clobber {self.new('v', 2)}"
        self.emit(f"{result} = V_MQSAD_PK_U16_U8_e64 {inputs}, 0, implicit $exec")

    def fixed_register(self, bank):
        return f"$vgpr{self.rng.randrange(4)}" if bank == "v" else f"$sgpr{self.rng.randint(4, 9)}"

    def fixed(self):
        bank = self.rng.choice("sv")
        register = self.fixed_register(bank)
        self.emit(f"{register} = COPY {self.old(bank, 1)}")
        for _ in range(self.rng.randrange(3)):
            self.arithmetic()
        self.emit(f"S_NOP 0, implicit {register}", f"{self.result(bank, 1)} = COPY {register}")

    def clobber(self):
        self.emit(f"S_NOP 0, implicit-def dead {self.fixed_register(self.rng.choice('sv'))}")

    def call(self):
        self.emit(
            f"$vgpr0 = COPY {self.old('v', 1)}",
            f"dead $sgpr30_sgpr31 = SI_CALL {self.old('s', 2)}, @g, csr_amdgpu,"
            " implicit $vgpr0, implicit-def $vgpr0",
            f"{self.result('v', 1)} = COPY $vgpr0",
        )

    def bundle(self):
        a, b = self.old("v", 1), self.old("v", 1)
        first, second = self.new("v", 1), self.new("v", 1)
        inner = self.rng.choice([a, f"internal {first}"])
        self.emit(
            f"BUNDLE implicit-def {first}, implicit-def {second}, implicit {a}, implicit {b},"
            " implicit $exec {",
            f"  {first} = V_NOT_B32_e32 {a}, implicit $exec",
            f"  {second} = V_XOR_B32_e32 {inner}, {b}, implicit $exec",
            "}",
        )
