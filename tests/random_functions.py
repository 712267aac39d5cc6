"""Seeded, valid gfx90a bodies to run in `LANES` lanes. Each `S_NOP` shows some values."""

import random

LANES = 4
ALL = (1 << LANES) - 1

_CLASSES = {
    "s": {1: "sreg_32", 2: "sreg_64", 4: "sgpr_128"},
    "v": {1: "vgpr_32", 2: "vreg_64_align2", 4: "vreg_128_align2"},
}
_CONSTANTS = (0, 0, 1, 1, -1, -1, 2, 5, 7, 31, 64, 65, -16, -17, -128, 1000, 2**31 - 1, -(2**31))
_SCC, _EXEC = "implicit-def dead $scc", "implicit $exec"
_BINARY = (
    *("ADD", "SUB", "MUL", "AND", "OR", "XOR", "SHL", "LSHR", "ASHR"),
    *("UDIV", "SDIV", "UREM", "SREM", "UMIN", "UMAX", "SMIN", "SMAX"),
)


def arguments(seed):
    """`$vgpr1` is the number of times that each lane goes round a loop."""
    dice = random.Random(seed)
    return {
        "$sgpr0": (dice.getrandbits(32),),
        "$vgpr0": tuple(dice.getrandbits(32) for _ in range(64)),
        "$vgpr1": tuple(dice.sample(range(1, LANES + 1), LANES)) * (64 // LANES),
    }


class _Body:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.lines = ["bb.0:", "liveins: $sgpr0, $vgpr0, $vgpr1"]
        self.values = []

    def add(self, shape, kind, operation):
        name = f"%{len(self.lines)}"
        self.lines.append(f"{name}:{kind} = {operation}")
        self.values.append((name, shape))
        return name

    def recent(self, choices):
        return self.dice.choice(choices[-self.dice.choice([1, 3, 8, 100]) :])

    def show(self):
        shown = self.dice.sample(self.values[-12:], min(4, len(self.values)))
        self.lines.append("S_NOP 0" + "".join(f", implicit {name}" for name, _ in shown))

    def steps(self, count):
        for step in range(count):
            self.step()
            if step % 5 == 4:
                self.show()

    def text(self):
        return "\n".join([*self.lines, "S_ENDPGM 0"])


def generic(seed):
    body = _Generic(seed)
    body.new(32, "COPY $vgpr0")
    body.new(64, f"G_SEXT {body.pick(32)}")
    body.new(8, f"G_TRUNC {body.pick(32)}")
    body.new(1, f"G_TRUNC {body.pick(32)}")
    body.steps(40)
    return body.text()


class _Generic(_Body):
    def new(self, bits, operation):
        return self.add(bits, f"_(s{bits})", operation)

    def pick(self, bits):
        return self.recent([name for name, own in self.values if own == bits])

    def input(self, bits):
        if self.dice.random() < 0.6:
            return self.pick(bits)
        half = 2 ** (bits - 1)
        value = (self.dice.choice(_CONSTANTS) + half) % (2 * half) - half
        return self.new(bits, f"G_CONSTANT i{bits} {value if bits > 1 else str(value < 0).lower()}")

    def step(self):
        dice = self.dice
        bits, other = dice.sample([1, 8, 32, 64], 2)
        match dice.randrange(8):
            case 0:
                self.new(bits, f"COPY {self.input(bits)}")
            case 1:
                name = "TRUNC" if other > bits else dice.choice(["ZEXT", "SEXT"])
                self.new(bits, f"G_{name} {self.input(other)}")
            case 2:
                self.new(bits, f"G_SELECT {self.input(1)}, {self.input(bits)}, {self.input(bits)}")
            case _:
                self.new(bits, f"G_{dice.choice(_BINARY)} {self.input(bits)}, {self.input(bits)}")


def selected(seed):
    """Straight code, then perhaps a stretch with fewer lanes, then perhaps a divergent loop."""
    body = _Selected(seed)
    body.new("s", 1, "COPY $sgpr0")
    body.new("v", 1, "COPY $vgpr0")
    trips = body.new("v", 1, "COPY $vgpr1")
    for size in (2, 4):
        for file in "sv":
            body.sequence(file, size)
    body.steps(15)
    if seed % 2:
        body.lines.append(f"$exec = S_MOV_B64 {body.dice.randrange(1, ALL)}")
        body.steps(10)
        body.lines.append(f"$exec = S_MOV_B64 {ALL}")
    if seed % 3 == 0:
        body.loop(trips)
    body.steps(15)
    return body.text()


def _index(first, size):
    return "_".join(f"sub{word}" for word in range(first, first + size))


class _Selected(_Body):
    def new(self, file, size, operation):
        return self.add((file, size), _CLASSES[file][size], operation)

    def whole(self, file, size):
        return self.recent([name for name, shape in self.values if shape == (file, size)])

    def pick(self, files, size):
        name, own = self.recent([(v, n) for v, (f, n) in self.values if f in files and n >= size])
        return name if own == size else f"{name}.{self.place(own, size)}"

    def place(self, whole, size):
        return _index(self.dice.randrange(0, whole, size), size)

    def sequence(self, file, size, source=None):
        step = self.dice.choice([1, size // 2])
        indices = [_index(first, step) for first in range(0, size, step)]
        reads = indices[:: self.dice.choice([1, 1, -1])]
        parts = [f"{source}.{read}" if source else self.pick(file, step) for read in reads]
        inputs = (f"{part}, %subreg.{index}" for part, index in zip(parts, indices, strict=True))
        self.new(file, size, f"REG_SEQUENCE {', '.join(inputs)}")

    def constant(self, file):
        low, high = self.dice.choices(_CONSTANTS, k=2)
        wide = self.dice.choice([low, high * 2**32 + low % 2**32])
        match file, self.dice.randrange(2):
            case "s", 0:
                self.new(file, 1, f"S_MOV_B32 {low}")
            case "s", 1:
                self.new(file, 2, f"S_MOV_B64_IMM_PSEUDO {wide}")
            case "v", 0:
                self.new(file, 1, f"V_MOV_B32_e32 {low}, {_EXEC}")
            case "v", 1:
                self.new(file, 2, f"V_MOV_B64_PSEUDO {wide}, {_EXEC}")

    def arithmetic(self, file):
        name, pick = self.dice.choice(["ADD_U32", "SUB_U32", "AND_B32", "XOR_B32"]), self.pick
        match file, self.dice.randrange(3):
            case "s", 0:
                self.new(file, 2, f"S_XOR_B64 {pick('s', 2)}, {pick('s', 2)}, {_SCC}")
            case "s", _:
                self.new(file, 1, f"S_{name} {pick('s', 1)}, {pick('s', 1)}, {_SCC}")
            case "v", 0:
                sources = f"{pick('v', 1)}, {pick('sv', 1)}, {pick('v', 1)}"
                self.new(file, 1, f"V_ADD3_U32_e64 {sources}, {_EXEC}")
            case "v", _:
                self.new(file, 1, f"V_{name}_e32 {pick('sv', 1)}, {pick('v', 1)}, {_EXEC}")

    def step(self):
        dice = self.dice
        file, tuple_size = dice.choice("sv"), dice.choice([2, 4])
        size = dice.choice([1, tuple_size // 2])
        whole, place = self.whole(file, tuple_size), self.place(tuple_size, size)
        match dice.randrange(13):
            case 0 | 1 | 2:
                self.new(file, size, f"COPY {self.pick('s' + file, size)}")
            case 3:
                self.sequence(file, tuple_size)
            case 4:
                self.sequence(file, tuple_size, whole)
            case 5:
                inputs = f"{whole}, {self.pick(file, size)}, %subreg.{place}"
                self.new(file, tuple_size, f"INSERT_SUBREG {inputs}")
            case 6:
                self.new(file, size, f"EXTRACT_SUBREG {whole}, %subreg.{place}")
            case 7 | 8:
                self.constant(file)
            case 9:
                self.lines += [f"$vgpr{n} = COPY {self.pick('v', 1)}" for n in (2, 3)]
                self.lines.append(f"$vgpr2 = COPY $vgpr{dice.choice([2, 2, 3])}")
                self.new("v", 1, "COPY $vgpr2")
            case _:
                self.arithmetic(file)

    def loop(self, trips):
        """Each lane leaves after its own number of trips, while a scalar goes on counting."""
        self.lines += ["%zero:sreg_32 = S_MOV_B32 0", "bb.1:", "successors: %bb.1, %bb.2"]
        count = self.new("s", 1, "PHI %zero, %bb.0, %next, %bb.1")
        self.new("v", 1, f"COPY {count}")
        self.steps(10)
        self.lines += [
            f"%next:sreg_32 = S_ADD_U32 {count}, 1, {_SCC}",
            f"%stay:sreg_64 = V_CMP_LT_U32_e64 %next, {trips}, {_EXEC}",
            f"$exec = S_AND_B64_term $exec, %stay, {_SCC}",
            f"S_CBRANCH_EXECNZ %bb.1, {_EXEC}",
            "bb.2:",
            f"$exec = S_MOV_B64 {ALL}",
        ]
