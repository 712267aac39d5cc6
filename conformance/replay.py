"""Does allocated AMDGPU code compute what the original did?

Both functions run along the same seeded paths on symbolic values, one per 16 bits of a register.
Each allocated instruction must read what an original one read, and each original instruction
with an effect must turn up, in order. A lane that the original leaves undefined matches anything.
"""

import random
import re
from dataclasses import dataclass, field

from conformance import llc

WALKS = 12

Value = int | str | None  # None is undefined
_REGISTER = re.compile(
    r"((?:[a-z-]+ )*)(\$\w+|%(?!(?:bb|stack|subreg|const)\.)\w+)(?:\.(\w+))?(?::\w+)?"
)
_DECORATION = re.compile(r" ?/\*.*?\*/|\((tied-def \d+|[sp]\d+|<.*?>)\)|,? debug-\w+.*| :: .*| \{$")
_MOVE = re.compile(r"(WWM_)?COPY$|KILL$|SI_SPILL_\w+_(SAVE|RESTORE)$")
_IGNORED = re.compile(r"BUNDLE$|DBG_")
_PAIRS = ("$vcc", "$exec", "$flat_scr", "$xnack_mask")


@dataclass
class Instruction:
    text: str
    opcode: str
    constants: tuple[str, ...] = ()
    reads: list[list[str | None]] = field(default_factory=list)
    writes: list[list[str]] = field(default_factory=list)
    forgets: list[str] = field(default_factory=list)
    early_clobbers: set[str] = field(default_factory=set)
    may_vanish: bool = False  # only defines virtual registers, so it may be rematerialized


@dataclass
class Block:
    successors: list[int] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)


def _halves(register: str, index: str | None, bits: dict[str, int]) -> list[str]:
    if register.startswith("%"):
        halves = [f"{register}.{half}" for half in range(max(1, bits[register] // 16))]
        if words := re.findall(r"sub(\d+)", index or ""):
            halves = [half for word in map(int, words) for half in halves[2 * word : 2 * word + 2]]
    else:
        names = [f"{register}_lo", f"{register}_hi"] if register in _PAIRS else [register]
        names = re.findall(r"(?:[sva]gpr|ttmp)\d+", register) or names
        halves, index = [f"{name}.{half}" for name in names for half in (0, 1)], register
    return {"lo16": halves[:1], "hi16": halves[1:]}.get((index or "")[-4:], halves)


def _instruction(text: str, bits: dict[str, int]) -> Instruction:
    plain = _DECORATION.sub("", text)
    results, _, rest = (
        plain.rpartition(" = ") if re.match(r"[^A-Z\"]* = ", plain) else ("", "", plain)
    )
    opcode, _, operands = re.sub(r"^([a-z-]+ )*", "", rest).partition(" ")
    parsed = Instruction(text, opcode)
    defined = [(operand, True) for operand in results.split(", ") if operand]
    written = []
    for operand, is_result in defined + [(operand, False) for operand in operands.split(", ")]:
        if not (match := _REGISTER.fullmatch(operand)):
            parsed.constants += (operand,)
            continue
        flags, halves = match[1].split(), _halves(match[2], match[3], bits)
        if not (is_result or "def" in flags or "implicit-def" in flags):
            parsed.reads.append([None if "undef" in flags else half for half in halves])
            continue
        parsed.writes.append(halves)
        written.append(match[2].startswith("%") or "dead" in flags)
        if "undef" in flags and match[3]:
            parsed.forgets += _halves(match[2], None, bits)
        if "early-clobber" in flags:
            parsed.early_clobbers.update(halves)
    has_effect = re.search(r"\bstore\b|\bvolatile\b|INLINEASM|S_NOP", text)
    parsed.may_vanish = bool(written) and all(written) and not has_effect
    return parsed


def _parse(document: str) -> list[Block]:
    classes = re.findall(r"id: (\d+), class: \D+(\d+)", document)
    classes += re.findall(r"%(\w+)(?:\.\w+)?:[a-z_]+(\d+)", document)
    bits = {f"%{name}": int(size) for name, size in classes}
    blocks: list[Block] = []
    for line in llc.body(document):
        if line.startswith("bb."):
            blocks.append(Block())
        elif line.startswith("successors:"):
            blocks[-1].successors = [int(number) for number in re.findall(r"%bb\.(\d+)", line)]
        elif not line.startswith(("liveins:", "}")):
            blocks[-1].instructions.append(_instruction(line, bits))
    return blocks


class _Machine:
    def __init__(self) -> None:
        self.cells: dict[str, Value] = {}

    def read(self, halves: list[str | None]) -> list[Value]:
        """At entry a physical register holds its own name, and a virtual one nothing."""
        return [h and self.cells.get(h, None if h.startswith("%") else h) for h in halves]

    def write(self, instruction: Instruction, values: list[list[Value]]) -> None:
        self.cells.update(dict.fromkeys(instruction.forgets))
        for halves, operand in zip(instruction.writes, values):
            self.cells.update(zip(halves, operand))

    def moves(self, instruction: Instruction) -> bool:
        """Carries out an instruction that only moves values about, if this is one."""
        opcode, reads, writes = instruction.opcode, instruction.reads, instruction.writes
        if opcode == "IMPLICIT_DEF":
            self.write(instruction, [[None] * len(writes[0])])
        elif not _MOVE.match(opcode):
            return bool(_IGNORED.match(opcode))
        elif opcode.endswith("SAVE"):
            for half, value in enumerate(self.read(reads[0])):
                self.cells[f"{instruction.constants[0]}.{half}"] = value
        elif opcode.endswith("RESTORE"):
            slot = [f"{instruction.constants[0]}.{half}" for half in range(len(writes[0]))]
            self.write(instruction, [self.read([*slot])])
        elif (reads and any(reads[0])) or opcode != "KILL":
            self.write(instruction, [self.read(reads[0])])
        return True


@dataclass
class _Event:
    instruction: Instruction
    inputs: list[list[Value]]
    outputs: list[list[Value]]

    def explains(self, other: Instruction, inputs: list[list[Value]]) -> bool:
        mine = self.instruction
        if (mine.opcode, mine.constants) != (other.opcode, other.constants):
            return False
        return len(inputs) >= len(self.inputs) and all(
            len(wanted) == len(got) and all(a is None or a == b for a, b in zip(wanted, got))
            for wanted, got in zip(self.inputs, inputs)
        )


def _run_original(block: Block, machine: _Machine) -> list[_Event]:
    events = []
    for instruction in block.instructions:
        if machine.moves(instruction):
            continue
        inputs = [machine.read(halves) for halves in instruction.reads]
        key = hash(repr((instruction.opcode, instruction.constants, inputs)))
        outputs: list[list[Value]] = [
            [hash((key, operand, half)) for half in range(len(halves))]
            for operand, halves in enumerate(instruction.writes)
        ]
        machine.write(instruction, outputs)
        events.append(_Event(instruction, inputs, outputs))
    return events


def _run_allocated(
    block: Block, machine: _Machine, due: list[_Event], past: list[_Event]
) -> str | None:
    position = 0
    for instruction in block.instructions:
        if machine.moves(instruction):
            continue
        untied = (read for read in instruction.reads if read not in instruction.writes)
        if any(instruction.early_clobbers.intersection(read) for read in untied):
            return f"an early-clobber result overlaps an input: {instruction.text}"
        inputs = [machine.read(halves) for halves in instruction.reads]
        event = None
        for index in range(position, len(due)):
            if due[index].explains(instruction, inputs):
                event, position = due[index], index + 1
            if event or not due[index].instruction.may_vanish:
                break
        repeatable = (e for e in reversed(past) if e.instruction.may_vanish)
        event = event or next((e for e in repeatable if e.explains(instruction, inputs)), None)
        if event is None:
            return f"reads other values than the original, or is out of place: {instruction.text}"
        machine.write(instruction, event.outputs)
    lost = (event.instruction for event in due[position:] if not event.instruction.may_vanish)
    return next((f"lost: {instruction.text}" for instruction in lost), None)


def difference(original: str, allocated: str) -> str | None:
    """Both are one function's YAML document as llc prints it."""
    before, after = _parse(original), _parse(allocated)
    if [block.successors for block in before] != [block.successors for block in after]:
        return "the blocks or their edges changed"
    rng = random.Random(0)
    visits = [0] * len(before)
    for _ in range(WALKS if len(before) > 1 else 1):
        source, target, past, index = _Machine(), _Machine(), [], 0
        for _ in range(2 * len(before) + 4):
            visits[index] += 1
            due = _run_original(before[index], source)
            past += due
            if problem := _run_allocated(after[index], target, due, past):
                return f"bb.{index}: {problem}"[:300]
            if not (successors := before[index].successors):
                break
            index = rng.choices(successors, [1 / (1 + visits[s]) for s in successors])[0]
    return None
