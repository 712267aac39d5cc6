"""The source outside AMDGPU's folder asks the backend, and does not test for its name."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "analysis/mir_analysis/backends/amdgcn"
#: The constants that hold the name.
ALIASES = {"DEFAULT_BACKEND", "NAME"}


@pytest.fixture(scope="module")
def sources():
    paths = [*ROOT.glob("analysis/mir_analysis/**/*.py"), *ROOT.glob("mir_ls/**/*.py")]
    texts = {path: path.read_text("utf-8") for path in paths if FOLDER not in path.parents}
    return {
        path.relative_to(ROOT).as_posix(): ast.parse(text)
        for path, text in texts.items()
        if any(word in text for word in ("amdgcn", *ALIASES))
    }


def spells_the_name(node):
    return isinstance(node, ast.Constant) and node.value == "amdgcn"


def means_the_name(node):
    word = getattr(node, "id", None) or getattr(node, "attr", None)
    return spells_the_name(node) or word in ALIASES


def compares_with_the_name(tree):
    """A key of a dictionary counts, since a look-up is a comparison too."""
    compared = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare | ast.MatchValue):
            compared += ast.walk(node)
        elif isinstance(node, ast.Dict):
            compared += node.keys
    return any(map(means_the_name, compared))


def test_few_files_spell_the_name(sources):
    assert {
        path for path, tree in sources.items() if any(map(spells_the_name, ast.walk(tree)))
    } == {
        "analysis/mir_analysis/releases/triples.py",
        "analysis/mir_analysis/target/backend.py",
        "mir_ls/llvm/tables/amdgpu/__init__.py",
    }


def test_at_most_two_files_compare_with_the_name(sources):
    comparing = [path for path, tree in sources.items() if compares_with_the_name(tree)]
    assert 0 < len(comparing) <= 2, comparing
