"""Diagnostics, in the protocol's terms."""

from collections.abc import Iterator

from lsprotocol import types

from mir_analysis.cancel import checkpoint
from mir_analysis.ide.diagnostics import Diagnostic, diagnostics, early_errors
from mir_analysis.ide.folding.actions import fold_hints
from mir_analysis.problems import Severity
from mir_ls.llvm.agreement import merged
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.protocol import Json

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFORMATION: types.DiagnosticSeverity.Information,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}
_LONG = 500


def diagnostics_of(buffer: Buffer) -> Iterator[list[Json]]:
    """Each list takes the place of the one before.

    In a long text, errors do not wait for hints, nor on opening for the whole verification. Only
    the first list may be partial: a later one would take away diagnostics that are shown.
    """
    document = buffer.document
    if not buffer.has_had_first_look:
        errors = buffer.overruled.applied(document, early_errors(document))
        early = [as_json(buffer, entry) for entry in errors]
        buffer.has_had_first_look = True
        if early:
            yield early
    ours = buffer.overruled.applied(document, diagnostics(document))
    # Several runs may have met the same failure.
    sources: dict[Diagnostic, str] = {}
    for source, entries in buffer.findings.values():
        ours, rest = merged(ours, entries, source)
        sources |= dict.fromkeys(rest, source)
    found = [as_json(buffer, entry) for entry in ours]
    found += (as_json(buffer, entry) | {"source": source} for entry, source in sources.items())
    is_long = sum(len(unit.section.body.texts) for unit in document.units) > _LONG
    if is_long:
        yield found
    hints = [as_json(buffer, entry) for entry in fold_hints(document)]
    if hints or not is_long:
        yield found + hints


def as_json(buffer: Buffer, found: Diagnostic) -> Json:
    checkpoint()
    related = [
        {
            "location": {"uri": buffer.uri, "range": buffer.write_range(note.range)},
            "message": note.message,
        }
        for note in found.related
    ]
    return {
        "range": buffer.write_range(found.range),
        "severity": _SEVERITIES[found.severity],
        "code": found.code,
        "source": "mir-ls",
        "message": found.message,
        **({"relatedInformation": related} if related else {}),
    }
