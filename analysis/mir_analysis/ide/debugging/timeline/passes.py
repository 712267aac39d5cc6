"""The steps of one llc run, from the dumps that it printed.

A dump does not say which stack objects are spill slots. They are those that an allocator's pass
brought, and those that the input declared so.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from mir_analysis.dump.masks import with_short_masks
from mir_analysis.ide.debugging.timeline.steps import INPUT, FunctionVersion, TimelineStep
from mir_analysis.ide.dumps.conversion import convert
from mir_analysis.ir.context import Context
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.backend import backend_of
from mir_analysis.target.choice import TargetOverride

_FRAME_OBJECT = re.compile(r"\n  fi#(\d+):")
STORE = re.compile(r" into %stack\.(\d+)")
# The head of a bundle repeats the memory operands of its instructions.
_BUNDLE = re.compile(r"\bBUNDLE .*")


class Pass(NamedTuple):
    """One pass of llc's log. `dump` is None if the pass changed nothing."""

    name: str
    title: str
    dump: str | None
    remarks: str = ""
    fault: str | None = None


def pass_steps(
    passes: Iterable[Pass], context: Context, options: Options
) -> Iterator[TimelineStep]:
    """`context` is the function's in the program. Steps start with the first dump."""
    state, spills, stores = None, 0, 0
    # A step's text names its own target.
    own_options = Options(tables=options.tables, release=options.release)
    objects: set[int] = set()
    slots: set[int] = set()
    for name, title, dump, remarks, fault in passes:
        if dump is not None:
            earlier, objects = objects, set(map(int, _FRAME_OBJECT.findall(dump)))
            allocates = title.lower().endswith("register allocator")
            if name == INPUT:
                # llc numbers stack objects in the order of the text.
                declared = enumerate(context.header.stack.values())
                slots = {number for number, entry in declared if entry.type == "spill-slot"}
            elif allocates:
                slots |= objects - earlier
            write = partial(_converted, dump, context, options)
            state = FunctionVersion(context.header.name or "", write, own_options)
            before, stores = stores, _slot_stores(dump, slots) + register_spills(dump, context)
            # Later passes split a wide spill into several stores, which is no new spill.
            added = max(0, stores - before) if allocates or name == INPUT else 0
            spills = min(spills + added, stores)
        if state:
            yield TimelineStep(name, title, state, spills, dump is not None, remarks, fault)


def register_spills(text: str, context: Context) -> int:
    """The number of instructions in the text that spill to another register, not to memory."""
    opcodes = backend_of(context.target).register_spill_opcodes
    return sum(text.count(f" {opcode} ") for opcode in opcodes)


def _slot_stores(dump: str, slots: set[int]) -> int:
    numbers = STORE.findall(_BUNDLE.sub("", dump)) if slots else []
    return sum(int(number) in slots for number in numbers)


def _converted(dump: str, context: Context, options: Options) -> str:
    target = options.target
    if context.target:
        spec = context.target.spec
        target = TargetOverride(spec.triple, spec.cpu or None, ",".join(spec.features) or None)
    dump = "\n".join(map(with_short_masks, dump.split("\n")))
    document = Document(dump, Options(target, tables=options.tables, release=options.release))
    return convert(document, module=context.module, original=context.header).text
