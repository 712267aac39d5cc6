"""The size of an amdgcn stack frame, as LLVM 22's prolog and epilog insertion lays it out.

Saves of callee-saved registers, and what callees need, are not counted.

Guarded by tests/regalloc/test_budget_frames.py.
"""

from collections.abc import Sequence

from mir_analysis.ir.context import Context
from mir_analysis.regalloc.hardware import round_up
from mir_analysis.regalloc.waves import CHAINS

_STACK_ALIGNMENT = 16
#: The emergency slot's size, and the least alignment of a frame.
_WORD = 4


def scratch_bytes(context: Context, new_slots: Sequence[tuple[int, int]]) -> int:
    """For each lane, with new spill slots of these sizes and alignments."""
    header = context.header
    objects = [*_in_memory(context), *new_slots]
    fixed = [item for item in header.fixed_stack.values() if item.stack_id == "default"]
    end = max([0, *(item.offset + item.size for item in fixed)])
    if not objects and not fixed:
        return 0
    is_bottom = _is_bottom_of_stack(context)
    emergency = [(_WORD, _WORD)]
    for size, alignment in emergency + objects if is_bottom else objects + emergency:
        end = round_up(end, alignment) + size
    frame = header.frame_info
    is_adjusted = frame.get("adjustsStack").boolean or is_realigned(context)
    largest = max([_largest_alignment(context), *(alignment for _, alignment in new_slots)])
    return round_up(end, max(largest, _STACK_ALIGNMENT if is_adjusted else _WORD))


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
