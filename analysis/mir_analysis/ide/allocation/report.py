"""A function's allocation as new text and as figures."""

import re
from collections.abc import Iterator

from mir_analysis.dump.outline import NOT_MIR
from mir_analysis.ide.diagnostics import TextEdit
from mir_analysis.ide.edits import body_edit
from mir_analysis.regalloc.allocate import Allocation, allocate
from mir_analysis.regalloc.events import Action, Refusal
from mir_analysis.regalloc.header import header_edits
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit
from mir_analysis.words import counted

LABEL = "mir-ls estimate"
FIGURES = (
    *("sgprs", "vgprs", "agprs", "spills", "reloads", "spill_dwords", "reload_dwords"),
    *("scratch_bytes", "predicted_scratch_bytes", "occupancy"),
)
_DWORD_BITS = 32

_TUPLE = re.compile(r"(\$([a-z]+)\d+)_\w*\2(\d+)")


def allocation_of(unit: Unit, waves: int | None = None) -> Allocation | Refusal:
    try:
        return refusal_for_errors(unit) or allocate(unit.function, waves)
    except Refusal as refusal:
        return refusal


def refusal_for_errors(unit: Unit) -> Refusal | None:
    if unit.section.is_dump:
        return Refusal(NOT_MIR)
    has_errors = any(problem.stops_analysis for problem in unit.problems)
    return Refusal("it has errors") if has_errors else None


def why_doubtful(unit: Unit) -> str | None:
    """MIR does not spell out the ties that an opcode implies, so an unknown one's are missed."""
    unknown = sorted(name for name in unit.facts.opcodes if not unit.context.opcode(name))
    if not unknown:
        return None
    return f"the tables lack `{unknown[0]}`, so llc may refuse the result if it has tied operands"


def summary(allocation: Allocation, spills: str | None = None) -> str:
    """`spills` takes the place of the allocation's own spills and scratch."""
    found, (waves, _, to_free) = figures(allocation), allocation.resources.occupancy
    parts = [
        allocation.resources.registers_in_words,
        spills or own_traffic(allocation),
        f"occupancy {waves}",
    ]
    # With spills, the registers that are freed first would go to the spilled values.
    if to_free:
        needed = " and ".join(counted(count, file.upper()) for file, count in to_free.items())
        beyond = (
            " beyond the spills" if found["spills"] or allocation.prediction.spilled_bytes else ""
        )
        parts.append(f"free {needed}{beyond} for one more wave")
    return " · ".join(parts)


def own_traffic(allocation: Allocation) -> str:
    found = figures(allocation)
    traffic = ", ".join(
        f"{counted(found[f'{kind}s'], kind)} ({counted(found[f'{kind}_dwords'], 'dword')})"
        for kind in ("spill", "reload")
    )
    scratch = f"{found['scratch_bytes']} B scratch" if found["scratch_bytes"] else "no scratch"
    return f"{traffic if found['spills'] or found['reloads'] else 'no spills'} · {scratch}"


def shortened(text: str) -> str:
    """With tuples as `$vgpr4…7`."""
    return _TUPLE.sub(r"\1…\3", text)


def figures(allocation: Allocation) -> dict[str, int]:
    """Under the keys that the JSON gives them."""
    resources = allocation.resources
    return {
        **{f"{file}s": count for file, count in resources.registers.items()},
        "spills": allocation.count(Action.SAVE),
        "reloads": allocation.count(Action.RELOAD),
        "spill_dwords": -(-allocation.moved_bits[Action.SAVE] // _DWORD_BITS),
        "reload_dwords": -(-allocation.moved_bits[Action.RELOAD] // _DWORD_BITS),
        "scratch_bytes": resources.scratch_bytes,
        "predicted_scratch_bytes": allocation.prediction.scratch_bytes,
        "occupancy": resources.occupancy.waves,
    }


def figures_at(index: int, document: Document) -> dict[str, int] | Refusal:
    """For the function with this index. It is a job for another process."""
    result = allocation_of(document.units[index])
    return result if isinstance(result, Refusal) else figures(result)


def allocation_edits(document: Document, unit: Unit, allocation: Allocation) -> Iterator[TextEdit]:
    section = unit.section
    if allocation.texts == section.body.texts:
        return
    for span, text in header_edits(unit.context.header, section.fields, allocation):
        yield TextEdit(document.locate(span, unit), text)
    yield body_edit(unit, allocation.texts)
