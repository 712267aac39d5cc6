"""The real server, with an analysis that hangs or fails when the first line says so."""

import sys

from mir_analysis.cancel import checkpoint
from mir_ls.lsp import actions, diagnostics, estimates, features, serve


def misbehaving(module, name):
    real = getattr(module, name)

    def query(document, *rest):
        if document.lines[0] == f"# hang in {name}":
            print("hanging", file=sys.stderr, flush=True)
            while True:
                checkpoint()
        if document.lines[0] == f"# fail in {name}":
            raise KeyError(rest)
        return real(document, *rest)

    return query


def estimate_at(index, document):
    """This runs in the worker process."""
    name = document.units[index].name
    while name == "hang":
        checkpoint()
    if name == "fail":
        raise KeyError(name)
    return estimates.estimate_at(index, document)


if __name__ == "__main__":
    estimates.estimate_at = estimate_at
    features.hover = misbehaving(features, "hover")
    diagnostics.diagnostics = misbehaving(diagnostics, "diagnostics")
    actions._quick_fixes = lambda *_: [{b"not JSON"}]
    sys.exit(serve())
