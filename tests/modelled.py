"""`python tests/modelled.py` rewrites the last section of docs/running.md from the code's tables."""

from importlib import import_module
from pathlib import Path
from textwrap import fill

from mir_analysis.backends.amdgcn import semantics
from mir_analysis.execution import generic, pseudos

PAGE = Path(__file__).parents[1] / "docs" / "running.md"
_HEADING = "## What is modelled\n"
_INTRODUCTION = "`make docs` writes this section from the interpreter's own tables.\n"


def page():
    modules = [import_module(f"{semantics.__name__}.{name}") for name in semantics.FAMILIES]
    sections = map(_section, [pseudos, generic, *modules])
    written_by_hand = PAGE.read_text(encoding="utf-8").partition(_HEADING)[0]
    return "\n".join([written_by_hand + _HEADING, _INTRODUCTION, *sections])


def _section(module):
    names = fill(", ".join(module.modelled()), 100, break_long_words=False, break_on_hyphens=False)
    return f"### {module.__name__.rpartition('.')[2].capitalize()}\n\n```text\n{names}\n```\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
