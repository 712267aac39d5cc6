"""Every `Code` of the analysis. Run as a script, by `make docs`, it writes docs/diagnostics.md."""

import pkgutil
from importlib import import_module
from pathlib import Path
from textwrap import dedent

import mir_analysis
from mir_analysis.problems import Code, Severity
from support import GFX90A, wrap

PAGE = Path(__file__).parents[1] / "docs" / "diagnostics.md"

_INTRODUCTION = f"""\
# Diagnostics

<!-- Generated from the source by `make docs`. -->

An `error` is something that the llc of the file's [release](inputs.md#llvms-releases) refuses to load,
through its parser or its verifier. Whatever it loads gets at most a `warning`. A code's name never
changes.

An example with no `---` line is the body of a function `f` that has `tracksRegLiveness: true`.
Its target is `{GFX90A}` unless another is given.
"""


def all_codes():
    """By name. A code that several modules import is listed once."""
    modules = pkgutil.walk_packages(mir_analysis.__path__, "mir_analysis.")
    values = (value for module in modules for value in vars(import_module(module.name)).values())
    found = {id(value): value for value in values if isinstance(value, Code)}
    return sorted(found.values(), key=lambda code: code.name)


def example_file(code):
    return wrap(code.example, flags=code.flags or None)


def page():
    codes = sorted(all_codes(), key=lambda code: list(Severity).index(code.severity))
    index = "| Code | Severity | Meaning |\n| --- | --- | --- |\n" + "".join(map(_row, codes))
    return "\n".join([_INTRODUCTION, index, *map(_section, codes)])


def _row(code):
    summary = code.summary.replace("|", r"\|")
    return f"| [`{code.name}`](#{code.name}) | {code.severity} | {summary} |\n"


def _section(code):
    text = f"## {code.name}\n\n*{code.severity.capitalize()}.* {code.summary}\n"
    if code.flags and code.flags != GFX90A:
        text += f"\nWith `{code.flags}`:\n"
    example = dedent(code.example).strip("\n")
    return text + (f"\n```mir\n{example}\n```\n" if example else "")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
