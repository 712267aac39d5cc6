"""Compares the functions of two files by name, and explains each difference.

Guarded by tests/comparison/test_first_difference.py and tests/cli/test_compare.py.
"""

from mir_analysis.comparison.dependences import StepResult
from mir_analysis.comparison.first_difference import FirstDifference, first_difference
from mir_analysis.comparison.search import compare_functions
from mir_analysis.comparison.shrinking import shrunk
from mir_analysis.comparison.verdicts import FunctionComparison, Verdict
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.stops import NotModelled
from mir_analysis.ide.comparing.results import ComparedFunction, WrongValue
from mir_analysis.ide.running.lanes import lane_values, mask_text, number_text
from mir_analysis.ide.running.start import executable, line_of
from mir_analysis.ide.running.uses import shown_type
from mir_analysis.ir.printer import spelt
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit


def compare_documents(
    before: Document, after: Document, function: str | None = None, launch: RunLaunch | None = None
) -> list[ComparedFunction]:
    """AFTER's functions in order, and then those that only BEFORE has.

    With a `launch`, only that input is tried, and it is not made smaller.
    """
    names = function_names(before, after)
    return [
        compare_named(before, after, name, launch) for name in names if function in (None, name)
    ]


def with_launch(
    before: Document, after: Document, found: ComparedFunction, launch: RunLaunch
) -> ComparedFunction:
    """Tries one more input, and gives its result if that says more than `found` does."""
    if found.verdict is Verdict.DIFFERS:
        return found
    given = compare_named(before, after, found.name, launch)
    is_first_verdict = found.verdict is Verdict.UNKNOWN and given.verdict is Verdict.SAME
    return given if given.verdict is Verdict.DIFFERS or is_first_verdict else found


def function_names(before: Document, after: Document) -> list[str]:
    return list(dict.fromkeys(unit.name for unit in (*after.units, *before.units) if unit.name))


def compare_named(
    before: Document, after: Document, name: str, launch: RunLaunch | None = None
) -> ComparedFunction:
    old_unit, new_unit = _unit_named(before, name), _unit_named(after, name)
    if old_unit is None or new_unit is None:
        lacking = "BEFORE" if old_unit is None else "AFTER"
        return ComparedFunction(name, Verdict.UNKNOWN, f"{lacking} has no function of this name")
    try:
        old, new = executable(before, old_unit), executable(after, new_unit)
    except NotModelled as stop:
        return ComparedFunction(name, Verdict.UNKNOWN, str(stop))
    found = compare_functions(old, new, None if launch is None else [launch])
    return explained(before, after, old, new, found, shrink=launch is None)


def explained(
    before: Document,
    after: Document,
    old: ExecutableModule,
    new: ExecutableModule,
    found: FunctionComparison,
    *,
    shrink: bool = True,
) -> ComparedFunction:
    """Adds a small input and the first wrong instruction to what comparing `old` and `new` gave."""
    name, launch, observed = new.entry.name, found.launch, found.difference
    coverage = found.inputs_tried, found.unreached_blocks
    if launch is None or observed is None:
        return ComparedFunction(name, found.verdict, found.reason, *coverage)
    first = first_difference(old, new, launch, observed)
    if shrink and first:
        small, seen = shrunk(old, new, launch, observed, first.lane, _type_of(first.wrong))
        again = first if small == launch else first_difference(old, new, small, seen, first)
        # A smaller input is no use if it leads away from the instruction.
        if again and again.wrong.step.instr is first.wrong.step.instr:
            launch, observed, first = small, seen, again
    step = first.wrong.step if first else None
    line = line_of(after, step.code, step.number) if step else line_of(after, new.entry, None)
    value = _wrong_value(before, first) if first else None
    reason = found.reason if observed is found.difference else str(observed)
    return ComparedFunction(name, found.verdict, reason, *coverage, line, value, observed, launch)


def _unit_named(document: Document, name: str) -> Unit | None:
    return next((unit for unit in document.units if unit.name == name), None)


def _type_of(result: StepResult) -> str:
    step, cell = result
    return shown_type(step.code, step.number, cell.position) if cell else "int"


def _wrong_value(before: Document, first: FirstDifference) -> WrongValue | None:
    (step, cell), expected = first.wrong, first.expected
    line = line_of(before, expected.step.code, expected.step.number) if expected else None
    semantics = step.code.decoder.semantics
    if expected and first.is_paired and expected.step.active_after != step.active_after:
        masks = (mask_text(s.active_after, semantics.wave_size) for s in (expected.step, step))
        old, new = (f"lanes {{{mask}}}" for mask in masks)
        return WrongValue(semantics.exec_register, None, old, new, line)
    if cell is None:
        return None
    operand = step.instr.operands[cell.position]
    register = spelt(operand.name, operand.subreg)
    shown_as = _type_of(first.wrong)
    is_scalar = step.results[cell].is_scalar and not cell.place.is_per_lane
    lane = (
        max(0, (step.active & -step.active).bit_length() - 1) if first.lane is None else first.lane
    )
    other = expected if first.lane is not None else None
    is_whole = not (other and other.cell) or other.cell.place.width == cell.place.width
    if not is_whole and len(cell.place.cells) > 1:
        register = f"word {cell.word} of {register}"
    return WrongValue(
        register,
        None if is_scalar or cell.place.is_lane_mask else lane,
        other and _value_text(other, lane, shown_as, is_whole=is_whole),
        _value_text(first.wrong, lane, shown_as, is_whole=is_whole),
        line if other else None,
    )


def _value_text(result: StepResult, lane: int, shown_as: str, *, is_whole: bool) -> str:
    """One lane's value of the whole register, or else of the result's one word."""
    step, cell = result
    assert cell is not None
    if not is_whole:
        word = step.results[cell].in_lane(lane)
        return number_text(int(word.bits[0]), int(word.undefined_bits[0]), 32, shown_as)
    words = [value for each, value in step.results.items() if each.position == cell.position]
    size = step.code.decoder.wave_size
    return lane_values(words, cell.place, size, step.active, shown_as).in_lane(lane)
