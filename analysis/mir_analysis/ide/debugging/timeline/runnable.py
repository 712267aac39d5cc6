"""Makes a step of llc's into a file that can be run.

A dump has the function's code, registers and stack objects. It lacks the IR as llc's IR passes left
it, `machineFunctionInfo`, the constants' types and the callees. Those come from a `.mir` file that
the same llc printed for the same input. The code is always the dump's: a run that stops early can
compile a caller differently, since it never learns which registers the callees use.

Guarded by tests/cli/test_passes_values.py.
"""

import re
from collections.abc import Iterator

from mir_analysis.ide.debugging.timeline.steps import FunctionVersion
from mir_analysis.snapshot import Document
from mir_analysis.text import IR, Unreadable
from mir_analysis.unit import Unit

_NOT_IN_A_DUMP = ("frameInfo", "machineFunctionInfo", "constants")
_GLOBAL = re.compile(r'@(?:"([^"]*+)"|([-\w$.]++))')
_STACK_OBJECT = re.compile(r"(?<=- \{ )id: ([0-9]++),")


def runnable_text(state: FunctionVersion, near: Document, final: Document) -> str:
    """`near` is from the same side of frame lowering as the step, and `final` has the callees.

    Every step calls the same callees, so a difference between two steps is the caller's own.
    """
    dumped = state.unit
    printed = next((unit for unit in near.units if unit.name == state.function), None)
    if printed is None:
        raise Unreadable(f"llc printed no machine IR for {state.function}")
    fields = dict(dumped.section.fields)
    fields |= {key: text for key, text in printed.section.fields.items() if key in _NOT_IN_A_DUMP}
    if "stack" in fields:
        fields["stack"] = _with_local_offsets(fields["stack"], printed)
    run_line = state.text.partition(IR)[0].splitlines()
    lines = [*run_line, *near.lines[: near.units[0].section.line]]
    lines += _function(fields, dumped)
    for callee in _callees(dumped, final):
        lines += _function(callee.section.fields, callee)
    return "\n".join(lines) + "\n"


def _function(fields: dict[str, str], unit: Unit) -> list[str]:
    return ["---", *map(str.rstrip, fields.values()), "body: |", *unit.section.body.texts, "..."]


def _with_local_offsets(stack: str, printed: Unit) -> str:
    """After `localstackalloc`, code reaches one object from the address of another."""
    objects = printed.context.header.stack

    def completed(start: re.Match[str]) -> str:
        entry = objects.get(int(start[1]))
        offset = entry.node.get("local-offset").integer if entry else None
        return start[0] if offset is None else f"{start[0]} local-offset: {offset},"

    return _STACK_OBJECT.sub(completed, stack)


def _callees(caller: Unit, final: Document) -> Iterator[Unit]:
    """The functions that the caller names, and those that they name."""
    others = {unit.name: unit for unit in final.units if unit.name != caller.name}
    pending = [caller]
    while pending and others:
        for quoted, bare in _GLOBAL.findall("\n".join(pending.pop().section.body.texts)):
            if callee := others.pop(quoted or bare, None):
                pending.append(callee)
                yield callee
