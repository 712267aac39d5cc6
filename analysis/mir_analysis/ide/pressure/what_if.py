"""What a function's pressure would be after an edit, for the titles of code actions."""

from collections.abc import Mapping

from mir_analysis.flow.pressure import Pressure
from mir_analysis.ir.function import Function
from mir_analysis.unit import Unit


def pressure_after(
    unit: Unit, changes: Mapping[int, list[str]], most_single_edits: int
) -> Pressure:
    """`changes` has the lines that take the place of some rows of the body.

    With more of them than `most_single_edits`, the whole body is replaced at once.
    """
    body = unit.section.body.fork()
    if len(changes) > most_single_edits:
        texts = [new for row, old in enumerate(body.texts) for new in changes.get(row, [old])]
        body.replace(0, len(body.texts), texts)
    else:
        for row in sorted(changes, reverse=True):
            body.replace(row, row + 1, changes[row])
    function = Function(unit.context, body.chunks, unit.function)
    return Pressure(unit.liveness.updated(function), unit.pressure)


def function_peaks(pressure: Pressure) -> dict[str, int]:
    peaks = pressure.peaks
    return {file: peaks[file].registers if file in peaks else 0 for file in pressure.model.files}


def peak_changes(old: Mapping[str, int], new: Mapping[str, int]) -> list[str]:
    """Such as "VGPR 12 → 10", for each register file whose peak differs."""
    return [f"{file} {old[file]} → {new[file]}" for file in old if old[file] != new[file]]
