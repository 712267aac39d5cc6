"""The YAML fields of a dumped function, from the lines above its first block.

A dump leaves out `frameInfo` and `machineFunctionInfo`. What llc needs of them in order to load
the function is inferred from the instructions.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mir_analysis.target.backend import backend_of
from mir_analysis.target.tables import Target

_PROPERTIES = {
    "Legalized": "legalized",
    "RegBankSelected": "regBankSelected",
    "Selected": "selected",
    "FailedISel": "failedISel",
    "TracksLiveness": "tracksRegLiveness",
    "NoPHIs": "noPhis",
    "NoVRegs": "noVRegs",
    "FailsVerification": "failsVerification",
    "TracksDebugUserValues": "tracksDebugUserValues",
}
_STACK_IDS = {
    1: "sgpr-spill",
    2: "scalable-vector",
    3: "wasm-local",
    4: "scalable-predicate-vector",
    255: "noalloc",
}
_NUMBER = "[0-9]{1,20}+"
_OBJECT = re.compile(
    rf"fi#(?P<index>-?{_NUMBER}): (?:id=(?P<stack>{_NUMBER}) )?"
    rf"(?:dead|(?:size=(?P<size>{_NUMBER})|variable sized), align=(?P<align>{_NUMBER}))"
    rf"(?:, fixed)?(?:, at location \[SP(?P<offset>[-+]{_NUMBER})?\])?"
)
_CONSTANT = re.compile(rf"cp#({_NUMBER}): (.*), align=({_NUMBER})$")
_JUMP_TABLE = re.compile(rf"%jump-table\.({_NUMBER}):(.*)")
_LIVE_IN = re.compile(r"(\$\w++)(?: in (%[0-9]++)(?![\w.]))?")
_REGISTER = re.compile(r"%[0-9]++")
_BLOCK = re.compile(r"%bb\.[0-9]++")
_SPILLED_TO = re.compile(r"(?:into|from) %stack\.([0-9]++)")
_OPCODE = re.compile(r"\b[A-Z]\w++", re.ASCII)


class DumpEntry(NamedTuple):
    """One item of a field's list, and the row of the dump that it comes from."""

    row: int
    text: str


class DumpField(NamedTuple):
    """`rows` has the row of the dump for each line of `text`."""

    text: str
    rows: tuple[int, ...]


def fields_of(
    properties: Sequence[str], prelude: Sequence[str], body: str, target: Target | None
) -> dict[str, DumpField]:
    """All but the name. Rows count from the dump's first line, which `prelude` follows."""
    rows = [(row, line.strip()) for row, line in enumerate(prelude, 1)]
    plain = {key: "true" for word, key in _PROPERTIES.items() if word in properties}
    plain["isSSA"] = str("IsSSA" in properties).lower()
    if _has_call(body, target):
        plain["frameInfo"] = "\n  adjustsStack: true\n  hasCalls: true"
    if info := backend_of(target).dumped_function_info(body):
        plain["machineFunctionInfo"] = "".join(f"\n  {key}: {value}" for key, value in info.items())
    texts = {
        key: f"{key}:{value}" if "\n" in value else f"{key}: {value}"
        for key, value in plain.items()
    }
    fields = {key: DumpField(text, (0,) * (text.count("\n") + 1)) for key, text in texts.items()}
    objects = [(row, found) for row, line in rows if (found := _OBJECT.match(line))]
    lists = {
        "liveins:": _live_ins(rows, body),
        "fixedStack:": _fixed_objects(objects, target),
        "stack:": _objects(objects, body, target),
        "constants:": _constants(rows),
        "jumpTable:\n  kind: block-address\n  entries:": _jump_tables(rows),
    }
    for head, found_entries in lists.items():
        if entries := list(found_entries):
            indent = "    " if "\n" in head else "  "
            text = head + "".join(f"\n{indent}- {{ {entry.text} }}" for entry in entries)
            origins = [entries[0].row] * (head.count("\n") + 1) + [entry.row for entry in entries]
            fields[head.partition(":")[0]] = DumpField(text, tuple(origins))
    return fields


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _live_ins(rows: list[tuple[int, str]], body: str) -> Iterator[DumpEntry]:
    for row, line in rows:
        if line.startswith("Function Live Ins:"):
            # The list outlasts a register's last instruction, and then nothing gives its class.
            remaining = set(_REGISTER.findall(body)) if "%" in line else set()
            for physical, virtual in _LIVE_IN.findall(line):
                copy = f", virtual-reg: '{virtual}'" if virtual in remaining else ""
                yield DumpEntry(row, f"reg: '{physical}'{copy}")


def _fixed_objects(
    objects: list[tuple[int, re.Match[str]]], target: Target | None
) -> Iterator[DumpEntry]:
    """Operands number them from the lowest index up."""
    lowest = min((int(found["index"]) for _, found in objects), default=0)
    for row, found in objects:
        if int(found["index"]) < 0 and found["align"]:
            number = int(found["index"]) - lowest
            yield DumpEntry(row, f"id: {number}, {_placement(found, target)}")


def _objects(
    objects: list[tuple[int, re.Match[str]]], body: str, target: Target | None
) -> Iterator[DumpEntry]:
    """A memory operand names an alloca by its IR value, and a spill slot by its index."""
    spill_slots = set(_SPILLED_TO.findall(body)) if objects else set()
    for row, found in objects:
        if int(found["index"]) >= 0 and found["align"]:
            kind = "spill-slot" if found["index"] in spill_slots else "default"
            kind = kind if found["size"] else "variable-sized"
            yield DumpEntry(row, f"id: {found['index']}, type: {kind}, {_placement(found, target)}")


def _has_call(body: str, target: Target | None) -> bool:
    if "<regmask" in body:
        return True
    opcodes = filter(None, map(target.opcode, set(_OPCODE.findall(body)))) if target else ()
    return any(opcode.is_call_frame_setup or opcode.is_call_frame_destroy for opcode in opcodes)


def _placement(found: re.Match[str], target: Target | None) -> str:
    local_area = backend_of(target).local_area_offset(target) if target else 0
    parts = {
        "offset": int(found["offset"] or 0) + local_area,
        "size": found["size"],
        "alignment": found["align"],
        "stack-id": _STACK_IDS.get(int(found["stack"] or 0)),
    }
    return ", ".join(f"{key}: {value}" for key, value in parts.items() if value is not None)


def _constants(rows: list[tuple[int, str]]) -> Iterator[DumpEntry]:
    for row, line in rows:
        if found := _CONSTANT.match(line):
            value = quoted(_typed(found[2], int(found[3])))
            yield DumpEntry(row, f"id: {found[1]}, value: {value}, alignment: {found[3]}")


def _typed(value: str, alignment: int) -> str:
    """A dump gives no type, so the alignment is taken for the size."""
    if vector := re.fullmatch(r"<(\w++) [^@]*>", value):
        return f"<{value.count(',') + 1} x {vector[1]}> {value}"
    if splat := re.match(r"splat \((?:i([1-9][0-9]{0,3})|(float)|(double)|half|bfloat) ", value):
        width = int(splat[1] or (32 if splat[2] else 64 if splat[3] else 16))
        return f"<{max(1, alignment * 8 // width)} x {splat[0][7:-1]}> {value}"
    if re.fullmatch(r"-?[0-9]++", value):
        return f"i{min(alignment, 16) * 8} {value}"
    if number := re.fullmatch(r"-?[0-9]\.[0-9]++e[-+][0-9]++|0x([HKLMR]?)[0-9A-F]++", value):
        named = {"H": "half", "R": "bfloat", "K": "x86_fp80", "L": "fp128", "M": "ppc_fp128"}
        return f"{named.get(number[1], 'float' if alignment == 4 else 'double')} {value}"
    return f"[{alignment} x i8] {'zeroinitializer' if value == 'zeroinitializer' else 'poison'}"


def _jump_tables(rows: list[tuple[int, str]]) -> Iterator[DumpEntry]:
    for row, line in rows:
        if found := _JUMP_TABLE.match(line):
            blocks = ", ".join(map(quoted, _BLOCK.findall(found[2])))
            yield DumpEntry(row, f"id: {found[1]}, blocks: [ {blocks} ]")
