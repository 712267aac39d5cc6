"""The size of an amdgcn stack frame, as LLVM 22's prolog and epilog insertion lays it out.

Saves of callee-saved registers, and what callees need, are not counted.

Guarded by tests/regalloc/test_budget_frames.py.
"""

from collections.abc import Sequence

from mir_analysis.backends.amdgcn.allocation.hardware import Hardware, round_up
from mir_analysis.backends.amdgcn.conventions import CHAINS
from mir_analysis.ir.context import Context

_STACK_ALIGNMENT = 16
_WORD = 4
#: Where a register is saved if another spill needs one and none is free.
_EMERGENCY_SLOT = (_WORD, _WORD)


def scratch_bytes(context: Context, new_slots: Sequence[tuple[int, int]]) -> int:
    """For each lane, with new spill slots of these sizes and alignments."""
    header = context.header
    objects = [*_in_memory(context), *new_slots]
    fixed = [item for item in header.fixed_stack.values() if item.stack_id == "default"]
    end = max([0, *(item.offset + item.size for item in fixed)])
    if not objects and not fixed:
        return 0
    is_adjusted = header.frame_info.get("adjustsStack").boolean or is_realigned(context)
    largest = max([_largest_alignment(context), *(alignment for _, alignment in new_slots)])
    multiple = max(largest, _STACK_ALIGNMENT if is_adjusted else _WORD)
    size = round_up(_laid_out(end, [*objects, _EMERGENCY_SLOT]), multiple)
    if size <= _reach(context):
        return size
    # The emergency slot comes first where an instruction's offset could not reach it otherwise.
    return round_up(_laid_out(end, [_EMERGENCY_SLOT, *objects]), multiple)


def _laid_out(end: int, objects: list[tuple[int, int]]) -> int:
    for size, alignment in objects:
        end = round_up(end, alignment) + size
    return end


def _reach(context: Context) -> int:
    """How many bytes the offset of a scratch instruction spans."""
    has = Hardware(context).has
    if has("gfx12-insts"):
        return 1 << 23
    is_gfx10 = has("gfx10-insts") and not has("gfx11-insts")
    return 1 << 11 if is_gfx10 and has("enable-flat-scratch") else 1 << 12


def is_realigned(context: Context) -> bool:
    """Whether the function aligns its own frame, for which it needs a base pointer."""
    attributes = context.ir.attributes if context.ir else {}
    if _is_bottom_of_stack(context):
        return False
    is_forced = "stackrealign" in attributes or "alignstack" in attributes
    is_forced &= "no-realign-stack" not in attributes
    return is_forced or _largest_alignment(context) > _STACK_ALIGNMENT


def _is_bottom_of_stack(context: Context) -> bool:
    """llc takes the YAML's word, not the calling convention's, for what is an entry function."""
    is_entry = context.header.machine_function_info.get("isEntryFunction").boolean
    return bool(is_entry or (context.ir and context.ir.calling_convention in CHAINS))


def _in_memory(context: Context) -> list[tuple[int, int]]:
    """The size and alignment of each stack object that is not kept in the lanes of a VGPR."""
    is_fixed = context.ir and "no-realign-stack" in context.ir.attributes
    items = (item for item in context.header.stack.values() if item.stack_id == "default")
    found = [(item.size, item.alignment or 1) for item in items]
    return [(size, min(to, _STACK_ALIGNMENT)) for size, to in found] if is_fixed else found


def _largest_alignment(context: Context) -> int:
    stated = context.header.frame_info.get("maxAlignment").integer or 1
    return max([stated, *(alignment for _, alignment in _in_memory(context))])
