"""A comparison with an earlier version of the text, worded for an editor.

`earlier` names that version, as in "the saved file". Importing this does not load NumPy.
Guarded by tests/lsp/test_comparing.py.
"""

from collections import Counter
from collections.abc import Sequence

from mir_analysis.comparison.verdicts import Verdict
from mir_analysis.ide.comparing.results import ComparedFunction
from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range
from mir_analysis.words import counted, listed

CODE = "differs"

_MOST_FUNCTIONS_TOLD = 3
_MOST_BLOCKS_NAMED = 5


def difference_at(
    document: Document, line: int, function: ComparedFunction, earlier: str
) -> Diagnostic:
    text = document.lines[line]
    end = len(text.rstrip())
    place = Range(Position(line, end - len(text.strip())), Position(line, end))
    here = function.value or "it first goes wrong here"
    message = f"differs from {earlier}: {here}. In the end, {function.reason}"
    return Diagnostic(place, Severity.WARNING, CODE, message, function.name)


def summary(functions: Sequence[ComparedFunction], earlier: str) -> str:
    """Differences come first, and then what is unknown."""
    order = [Verdict.DIFFERS, Verdict.UNKNOWN, Verdict.SAME]
    ranked = sorted(functions, key=lambda function: order.index(function.verdict))
    sentences = [_sentence(function, earlier) for function in ranked[:_MOST_FUNCTIONS_TOLD]]
    if rest := Counter(function.verdict for function in ranked[_MOST_FUNCTIONS_TOLD:]):
        counts = (f"{count} {verdict}" for verdict, count in rest.items())
        sentences.append(f"Other functions: {listed(counts, 'and')}.")
    return " ".join(sentences)


def _sentence(function: ComparedFunction, earlier: str) -> str:
    name, inputs = function.name, counted(function.inputs_tried, "input")
    if function.verdict is Verdict.DIFFERS:
        where = "" if function.line is None else f", first at line {function.line + 1}"
        return f"{name} differs from {earlier}{where}: {function.reason}."
    if function.verdict is Verdict.UNKNOWN:
        return f"Unknown whether {name} behaves as in {earlier}, after {inputs}: {function.reason}."
    sentence = f"{name} behaves as in {earlier} on {inputs}, which is evidence and not proof."
    if blocks := function.unreached_blocks:
        more = ", …" if len(blocks) > _MOST_BLOCKS_NAMED else ""
        sentence += f" No input reached {', '.join(blocks[:_MOST_BLOCKS_NAMED])}{more}."
    return sentence
