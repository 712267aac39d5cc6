"""Where in its pipeline llc can take up a function that is already machine IR.

Guarded by tests/llvm/test_start.py.
"""

from typing import NamedTuple

from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit


class Start(NamedTuple):
    """The arguments that start llc at a pass. `reason` completes "because …"."""

    arguments: tuple[str, ...]
    reason: str


def start_arguments(document: Document, unit: Unit) -> Start:
    """Where llc should start, judged by the function itself and not by the RUN line."""
    facts, header = unit.facts, unit.context.header
    properties = facts.properties
    if not properties.is_selected and (facts.has_generic_opcodes or header.flag("legalized")):
        return _in_global_isel(unit)
    if facts.mentions_registers:
        if properties.is_ssa:
            return Start(("-start-after=finalize-isel",), "the function is selected, in SSA form")
        # With no PHIs left this pass does nothing, but targets hang passes of their own on it.
        return Start(
            ("-start-before=phi-node-elimination",),
            "the function has virtual registers, and is not in SSA form",
        )
    frame = header.frame_info
    if frame.get("isCalleeSavedInfoValid").boolean or frame.get("stackSize").integer:
        return Start(("-start-after=prologepilog",), "the function's frame is laid out")
    return Start(("-start-after=virtregrewriter",), "the function has no virtual registers")


def _in_global_isel(unit: Unit) -> Start:
    if unit.facts.properties.is_bank_selected:
        place, reason = "-start-before=instruction-select", "the function has its register banks"
    elif unit.context.header.flag("legalized"):
        place, reason = "-start-after=legalizer", "the function is generic, and legalized"
    else:
        place, reason = "-start-after=irtranslator", "the function is generic, and not legalized"
    return Start(("-global-isel", place), reason)
