"""Supplies what a part of a body names but leaves out, so that llc loads it.

Guarded by tests/dump/test_pasted.py.
"""

import re
from collections.abc import Iterator

from mir_analysis.dump.spelling import LABEL
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.target.records import RegisterClass, bits
from mir_analysis.target.tables import Target

_VIRTUAL = re.compile(r"%\w++")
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
    return [*texts[:first], *_definitions(texts, target), *texts[first:], *blocks]


def stack_fields(body: str) -> Iterator[str]:
    """An object's size is not known, so each gets room for any register."""
    for key, prefix in ("fixedStack", "%fixed-stack"), ("stack", "%stack"):
        numbers = sorted(set(map(int, re.findall(rf"{prefix}\.([0-9]{{1,9}})", body))))
        if numbers:
            yield f"{key}:" + "".join(f"\n  - {{ id: {n}, size: 128 }}" for n in numbers)


def _definitions(texts: list[str], target: Target | None) -> Iterator[str]:
    defined: set[str] = set()
    classes: dict[str, str] = {}
    expected: dict[str, str] = {}
    types: dict[str, str] = {}
    for text in texts:
        for each in parse_line(text).instructions:
            for index, operand in enumerate(each.operands):
                if not _VIRTUAL.fullmatch(operand.name):
                    continue
                if operand.flags.is_def:
                    defined.add(operand.name)
                if written := _token(each, index, "CLASS", text):
                    classes[operand.name] = written
                elif fitting := _expected_class(each, index, text, target):
                    expected.setdefault(operand.name, fitting)
                if written := _token(each, index, "TYPE", text):
                    types[operand.name] = written.strip("()")
    for name, kind in (expected | dict.fromkeys(types, "_") | classes).items():
        if name not in defined and name in types:
            yield f"{name}:{kind}({types[name]}) = G_IMPLICIT_DEF"
        elif name not in defined:
            yield f"{name}:{kind} = IMPLICIT_DEF"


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
