"""A type's name is used once in the source, so that a search for it finds one thing."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent


def type_names(source):
    """Its classes and its aliases. A leading underscore does not make another name."""
    module = ast.parse(source)
    names = [node.name for node in ast.walk(module) if isinstance(node, ast.ClassDef)]
    for node in module.body:
        if isinstance(node, ast.Assign) and not ast.unparse(node.value).startswith("TypeVar"):
            name = ast.unparse(node.targets[0])
            if re.fullmatch(r"_?[A-Z][a-z]\w*", name):
                names.append(name)
    return [name.lstrip("_") for name in names]


def test_classes_and_aliases_are_types_but_constants_and_type_variables_are_not():
    source = "class _Step: ...\nRow = tuple[int, int]\nLIMIT = 3\n_Item = TypeVar('_Item')\n"
    assert type_names(source) == ["Step", "Row"]


def test_no_two_types_have_one_name():
    files = defaultdict(list)
    for package in ("analysis/mir_analysis", "mir_ls"):
        for path in sorted((ROOT / package).rglob("*.py")):
            for name in type_names(path.read_text(encoding="utf-8")):
                files[name].append(path.relative_to(ROOT).as_posix())
    assert "Document" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
