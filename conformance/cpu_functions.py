"""Seeded C functions whose register pressure is far below, near or far above a CPU's registers."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

FUNCTIONS_PER_SEED = 12


class Platform(NamedTuple):
    """`integers` and `floats` are roughly its registers. They only steer the functions' sizes."""

    flags: str
    integers: int
    floats: int
    vector_bytes: tuple[int, ...] = ()


PLATFORMS = {
    "x86": [
        Platform("--target=x86_64-linux-gnu", 15, 16, (16,)),
        Platform("--target=x86_64-linux-gnu -march=haswell", 15, 16, (16, 32)),
        Platform("--target=x86_64-linux-gnu -march=skylake-avx512", 15, 32, (16, 32)),
        Platform("--target=x86_64-linux-gnu -mapxf", 31, 16, (16,)),
        Platform("--target=i686-linux-gnu -msse2", 7, 8, (16,)),
        Platform("--target=x86_64-windows-msvc -mavx2", 15, 16, (16, 32)),
    ],
    "aarch64": [
        Platform("--target=aarch64-linux-gnu", 30, 32, (8, 16)),
        Platform("--target=arm64-apple-macos", 29, 32, (8, 16)),
        Platform("--target=aarch64-linux-gnu -march=armv9-a", 30, 32, (16,)),
        Platform("--target=aarch64-linux-gnu -ffixed-x18 -ffixed-x20", 28, 32, (8, 16)),
    ],
    "riscv": [
        Platform("--target=riscv64-linux-gnu -march=rv64gc", 28, 32),
        Platform("--target=riscv64-linux-gnu -march=rv64gcv", 28, 32, (16, 32, 64)),
        Platform("--target=riscv32-unknown-elf -march=rv32imafdc -mabi=ilp32d", 28, 32),
        Platform("--target=riscv32-unknown-elf -march=rv32em -mabi=ilp32e", 12, 0),
    ],
}


class _Values(NamedTuple):
    """The type of a function's values, and how many of them it has."""

    type: str
    number: int
    operators: str


def program(backend: str, seed: int) -> tuple[list[str], str]:
    """clang's flags, and the C text."""
    random = Random(f"{backend} {seed}")
    platform = PLATFORMS[backend][seed % len(PLATFORMS[backend])]
    frame = random.choice(["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
    lines = ["void event(int);"]
    for size in platform.vector_bytes:
        lines.append(f"typedef float floats{size} __attribute__((vector_size({size})));")
        lines.append(f"typedef unsigned words{size} __attribute__((vector_size({size})));")
    lines += [_function(f"f{number}", platform, random) for number in range(FUNCTIONS_PER_SEED)]
    return [*platform.flags.split(), frame], "\n".join(lines)


def _function(name: str, platform: Platform, random: Random) -> str:
    has_call = random.random() < 0.3
    values = _values(platform, random, has_call)
    shape: Callable[[_Values, Random, str], list[str]]
    shape = random.choice([_recurrence, _accumulators, _straight_line, _branches, _polynomial])
    body = shape(values, random, "event(n);" if has_call else "")
    if random.random() < 0.1:
        body.insert(0, "volatile char scratch[n]; scratch[0] = 1;")
    head = f"void {name}({values.type} *in, {values.type} *out, int n)"
    return "\n  ".join([head + " {", *body]) + "\n}"


def _values(platform: Platform, random: Random, has_call: bool) -> _Values:
    kinds = ["integer", "integer"]
    if platform.floats:
        kinds.append("float")
    if platform.vector_bytes:
        kinds.append("vector")
    kind = random.choice(kinds)
    if kind == "integer":
        name = random.choice(["unsigned", "unsigned long", "unsigned long", "unsigned short"])
        registers, operators = platform.integers - 2, "+^-*"
    elif kind == "float":
        name, registers, operators = random.choice(["float", "double"]), platform.floats, "+-*"
    else:
        size = random.choice(platform.vector_bytes)
        name, operators = random.choice(["floats", "words"]) + str(size), "+-*"
        is_grouped = "riscv" in platform.flags
        registers = platform.floats * 16 // size if is_grouped else platform.floats
    if has_call:
        registers //= 4
    if random.random() < 0.5:
        number = registers + random.randint(-4, 3)
    else:
        number = round(registers * random.uniform(0.2, 1.7))
    return _Values(name, max(2, number), operators)


def _loads(values: _Values) -> list[str]:
    return [f"{values.type} v{i} = in[{i}];" for i in range(values.number)]


def _stores(values: _Values) -> list[str]:
    return [f"out[{i}] = v{i};" for i in range(values.number)]


def _mixing(values: _Values, random: Random) -> list[str]:
    lines = []
    for i in range(values.number):
        other = (i + random.randrange(1, values.number)) % values.number
        lines.append(f"v{i} {random.choice(values.operators)}= v{other};")
    return lines


def _loop(values: _Values, body: list[str]) -> list[str]:
    return [*_loads(values), "for (int i = 0; i < n; i++) {", *body, "}", *_stores(values)]


def _recurrence(values: _Values, random: Random, call: str) -> list[str]:
    return _loop(values, [*_mixing(values, random), call])


def _accumulators(values: _Values, random: Random, call: str) -> list[str]:
    sums = [f"v{i} += in[i] * in[i + {i + 1}];" for i in range(values.number)]
    sums.insert(random.randrange(len(sums)), call)
    return _loop(values, sums)


def _straight_line(values: _Values, random: Random, call: str) -> list[str]:
    rounds = [*_mixing(values, random), call, *_mixing(values, random)]
    return [*_loads(values), *rounds, *_stores(values)]


def _branches(values: _Values, random: Random, call: str) -> list[str]:
    one, other = _mixing(values, random), _mixing(values, random)
    return _loop(values, ["if (i & 4) {", *one, call, "} else {", *other[::2], "}"])


def _polynomial(values: _Values, random: Random, call: str) -> list[str]:
    """Some coefficients are constants, which llc hoists out of the loop and may rematerialize."""
    terms = [
        f"y = y * x + {f'v{i}' if random.random() < 0.7 else random.randrange(5000, 30000)};"
        for i in range(values.number)
    ]
    body = [f"{values.type} x = out[i], y = x;", *terms, call, "out[i] = y;"]
    return [*_loads(values), "for (int i = 0; i < n; i++) {", *body, "}"]
