"""Supplies what a part of a body names but leaves out, so that llc loads it.

Guarded by tests/dump/test_pasted.py.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from mir_analysis.dump.spelling import LABEL
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.target.records import Opcode, RegisterClass, bits
from mir_analysis.target.tables import Target

_WHOLE = re.compile(r"%\w++(?!\.)")
_BLOCK = re.compile(r"%(bb\.[0-9]++)")
_LISTS = ("bb.", "successors:", "liveins:", ";")


def completed(texts: list[str], target: Target | None) -> list[str]:
    """With a first label, a definition of each register and an empty block for each one named."""
    labels = {label[0] for text in texts if (label := LABEL.match(text))}
    named = dict.fromkeys(_BLOCK.findall("\n".join(text.partition(";")[0] for text in texts)))
    if not LABEL.match(texts[0]):
        free = (f"bb.{number}" for number in range(len(labels) + len(named) + 1))
        texts = [next(f"{name}:" for name in free if name not in {*labels, *named}), *texts]
    rows = (row for row, text in enumerate(texts) if text and not text.startswith(_LISTS))
    first = next(rows, len(texts))
    blocks = (f"{name}:" for name in named if name not in labels)
    registers = _NamedRegisters(texts, target)
    code = map(registers.with_classes, texts[first:])
    return [*texts[:first], *registers.definitions(), *code, *blocks]


def stack_fields(body: str) -> Iterator[str]:
    """An object's size is not known, so each gets room for any register."""
    for key, prefix in ("fixedStack", "%fixed-stack"), ("stack", "%stack"):
        numbers = sorted(set(map(int, re.findall(rf"{prefix}\.([0-9]{{1,9}})", body))))
        if numbers:
            yield f"{key}:" + "".join(f"\n  - {{ id: {n}, size: 128 }}" for n in numbers)


class _NamedRegisters:
    """What the text says or implies of its virtual registers, each by its name."""

    def __init__(self, texts: list[str], target: Target | None) -> None:
        self._defined: set[str] = set()
        self._written: dict[str, str] = {}
        self._expected: dict[str, str] = {}
        self._types: dict[str, str] = {}
        instructions = [(text, each) for text in texts for each in parse_line(text).instructions]
        for text, each in instructions:
            self._read(text, each, target)
        for _, each in instructions:
            self._share_types(each, target.opcode(each.opcode) if target else None)
        self._classes = self._expected | dict.fromkeys(self._types, "_") | self._written

    def definitions(self) -> Iterator[str]:
        """Of those that are only read."""
        for name, kind in self._classes.items():
            if name not in self._defined and name in self._types:
                yield f"{name}:{kind}({self._types[name]}) = G_IMPLICIT_DEF"
            elif name not in self._defined:
                yield f"{name}:{kind} = IMPLICIT_DEF"

    def with_classes(self, text: str) -> str:
        """The class of a result may have stood in the file's `registers:`."""

        def classed(found: re.Match[str]) -> str:
            is_bare = found[0] in self._classes and found[0] not in self._written
            return f"{found[0]}:{self._classes[found[0]]}" if is_bare else found[0]

        results, equals, rest = text.partition(" = ")
        return _WHOLE.sub(classed, results) + equals + rest if equals else text

    def _read(self, text: str, instruction: Instruction, target: Target | None) -> None:
        for index, operand in enumerate(instruction.operands):
            if not _WHOLE.fullmatch(operand.name):
                continue
            if operand.flags.is_def:
                self._defined.add(operand.name)
            if written := _token(instruction, index, "CLASS", text):
                self._written[operand.name] = written
            elif fitting := _expected_class(instruction, index, text, target):
                self._expected.setdefault(operand.name, fitting)
            if written := _token(instruction, index, "TYPE", text):
                self._types[operand.name] = written.strip("()")

    def _share_types(self, instruction: Instruction, opcode: Opcode | None) -> None:
        """Operands of a generic opcode with one type index have one type."""
        groups: dict[int, list[str]] = defaultdict(list)
        for slot, operand in zip(opcode.operands if opcode else (), instruction.operands):
            if slot.generic_type is not None and _WHOLE.fullmatch(operand.name):
                groups[slot.generic_type].append(operand.name)
        for names in groups.values():
            if known := next(filter(None, map(self._types.get, names)), None):
                self._types.update({name: known for name in names if name not in self._types})


def _token(instruction: Instruction, index: int, role: str, text: str) -> str | None:
    token = instruction.operands[index].token(role)
    start = instruction.layout.operands[index].start
    return text[start + token.start : start + token.end] if token else None


def _expected_class(
    instruction: Instruction, index: int, text: str, target: Target | None
) -> str | None:
    """A class that fits this use. One that reads a part says too little of the whole."""
    opcode = target.opcode(instruction.opcode) if target else None
    if not target or not opcode or _token(instruction, index, "SUBREG", text):
        return None
    if opcode.name == "COPY":
        register = target.register(instruction.operands[0].name.removeprefix("$"))
        base = register.base_class if register else None
        return _allocatable(base, target) if base else _token(instruction, 0, "CLASS", text)
    wanted = opcode.operands[index].register_class if index < len(opcode.operands) else None
    return _allocatable(wanted, target) if wanted else None


def _allocatable(wanted: RegisterClass, target: Target) -> str | None:
    subclasses = (target.class_by_id(number) for number in bits(wanted.subclass_ids))
    usable = [each for each in subclasses if each and each.is_allocatable]
    return max(usable, key=lambda each: len(each.member_ids)).name if usable else None
