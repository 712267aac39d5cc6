"""The page of pictures, for an editor's side view and for `mir-ls report`.

Invariant: all that comes from the user's file is in one block of JSON, which the scripts put on the
page only as text. The page may run no other script and load nothing.

Guarded by tests/report/.
"""

import json
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from string import Template

from mir_analysis.ide.pictures.picture import Picture

_SCRIPTS = ("vendor/dagre.min.js", "elements.js", "graph.js", "chart.js", "ranges.js", "page.js")


def page(title: str, pictures: Sequence[Picture]) -> str:
    """Named tuples reach the scripts as arrays, which halves the size of a large page."""
    content = {"title": title, "functions": [vars(picture) for picture in pictures]}
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_read("page.html")).substitute(_fixed_parts(), data=data)


@cache
def _fixed_parts() -> dict[str, str]:
    credit = f"/* dagre and graphlib:\n{_read('vendor/dagre.LICENSE')}*/"
    script, style = "\n".join([credit, *map(_read, _SCRIPTS)]), _read("page.css")
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)};"
        " base-uri 'none'; form-action 'none'"
    )
    return {"script": script, "style": style, "policy": policy}


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
