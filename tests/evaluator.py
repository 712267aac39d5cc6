"""Runs a small part of AMDGPU and generic MIR on concrete lanes. It imports nothing of mir-ls.

A register holds, for each lane, a list of 32-bit words. A word is None until it is written, and a
vector instruction writes only the active lanes. A run gives what each `S_NOP` reads in those lanes.
"""

import operator
import re

LANES = 4
ALL = (1 << LANES) - 1

_INSTRUCTION = re.compile(r"(?:(?:dead )?([%$]\w+)(?::(\S+))? = )?([A-Z]\w+) ?(.*)")


def run(text, arguments):
    """`arguments` has a number for each lane of each physical register that is read."""
    blocks = _parse(text)
    wave = _Wave(arguments)
    number, previous = 0, None
    while number < len(blocks):
        after = wave.run_block(blocks[number], previous)
        number, previous = number + 1 if after is None else after, number
    return wave.seen


def _parse(text):
    blocks = []
    for line in map(str.strip, text.partition("body: |")[2].splitlines()):
        if line.startswith("bb."):
            blocks.append([])
        elif match := _INSTRUCTION.fullmatch(line):
            result, kind, opcode, rest = match.groups()
            operands = [part.split()[-1] for part in rest.split(",") if part]
            blocks[-1].append((result, kind or "", opcode, operands))
    return blocks


def _signed(value, bits):
    return value - (value >> bits - 1 << bits)


def _quotient(a, b):
    return a // b + (a % b != 0 and (a < 0) != (b < 0))


def _arithmetic(opcode, bits, inputs):
    """`inputs` are values with their widths. None stands for an undefined result."""
    name = opcode.split("_")[1]
    is_signed = name in ("ASHR", "SDIV", "SREM", "SMIN", "SMAX", "SEXT")
    values = [_signed(value, width) if is_signed else value for value, width in inputs]
    if name in ("SHL", "LSHR", "ASHR") and inputs[1][0] >= bits:
        return None
    if name[1:] in ("DIV", "REM") and (values[1] == 0 or values == [-(2 ** (bits - 1)), -1]):
        return None
    return _OPERATIONS[name](*values) % 2**bits


_OPERATIONS = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "ADD3": lambda a, b, c: a + b + c,
    "SHL": lambda a, b: a * 2**b,
    "LSHR": lambda a, b: a // 2**b,
    "ASHR": lambda a, b: a // 2**b,
    "UDIV": _quotient,
    "SDIV": _quotient,
    "UREM": lambda a, b: a - _quotient(a, b) * b,
    "SREM": lambda a, b: a - _quotient(a, b) * b,
    "SELECT": lambda condition, yes, no: yes if condition else no,
    **dict.fromkeys(["UMIN", "SMIN"], min),
    **dict.fromkeys(["UMAX", "SMAX"], max),
    **dict.fromkeys(["MOV", "CONSTANT", "ZEXT", "SEXT", "TRUNC"], lambda a, *_: a),
}


def _words(value, bits):
    return [None if value is None else value >> low & 0xFFFFFFFF for low in range(0, bits, 32)]


def _number(words):
    return None if None in words else sum(word << 32 * i for i, word in enumerate(words))


def _part(index):
    numbers = [int(digits) for digits in re.findall(r"sub(\d+)", index)]
    return slice(numbers[0], numbers[-1] + 1)


class _Wave:
    def __init__(self, arguments):
        self.registers = {name: [[v] for v in lanes] for name, lanes in arguments.items()}
        self.registers["$exec"] = [_words(ALL, 64)] * LANES
        self.bits = {"$exec": 64}
        self.seen = []

    def active(self):
        return [lane for lane in range(LANES) if self.registers["$exec"][0][0] >> lane & 1]

    def run_block(self, block, previous):
        """Gives the number of the block that it jumps to, if any."""
        for result, kind, opcode, operands in block:
            if opcode == "S_NOP":
                lanes = self.active()
                self.seen += [w for op in operands[1:] for n in lanes for w in self.read(op, n)]
            elif opcode == "S_CBRANCH_EXECNZ" and self.active():
                return int(operands[0].removeprefix("%bb."))
            elif opcode == "PHI":
                self.write(result, kind, "COPY", [operands[operands.index(f"%bb.{previous}") - 1]])
            elif result:
                self.write(result, kind, opcode, [op for op in operands if op != "$scc"])
        return None

    def write(self, result, kind, opcode, operands):
        if kind:
            self.bits[result] = int(re.search(r"\d+", kind)[0])
        bits = self.bits.get(result, 32)
        is_scalar = kind.startswith("s") or result == "$exec"
        lanes = list(self.registers.get(result, [_words(None, bits)] * LANES))
        if opcode != "COPY" and not is_scalar:
            operands = [op for op in operands if op != "$exec"]
        for lane in range(LANES) if is_scalar else self.active():
            lanes[lane] = self.compute(opcode, bits, operands, lane)
            assert len(lanes[lane]) == len(_words(0, bits)), f"{result} gets the wrong size"
        self.registers[result] = lanes

    def read(self, operand, lane):
        name, _, index = operand.partition("(")[0].partition(".")
        words = self.registers[name][lane]
        return words[_part(index)] if index else words

    def value(self, operand, bits, lane):
        if operand[0] in "%$":
            return _number(self.read(operand, lane)), self.bits.get(operand, bits)
        return int({"true": 1, "false": 0}.get(operand, operand)) % 2**bits, bits

    def compute(self, opcode, bits, operands, lane):
        match opcode:
            case "COPY":
                return self.read(operands[0], lane)
            case "EXTRACT_SUBREG":
                return self.read(operands[0], lane)[_part(operands[1])]
            case "INSERT_SUBREG":
                words = list(self.read(operands[0], lane))
                words[_part(operands[2])] = self.read(operands[1], lane)
                return words
            case "REG_SEQUENCE":
                words = _words(None, bits)
                for source, index in zip(operands[::2], operands[1::2], strict=True):
                    words[_part(index)] = self.read(source, lane)
                return words
            case "V_CMP_LT_U32_e64":
                pairs = {
                    n: [self.value(op, 32, n)[0] for op in operands[:2]] for n in self.active()
                }
                return _words(sum((a < b) << n for n, (a, b) in pairs.items()), bits)
        inputs = [self.value(operand, bits, lane) for operand in operands]
        is_known = all(value is not None for value, _ in inputs)
        return _words(_arithmetic(opcode, bits, inputs) if is_known else None, bits)
