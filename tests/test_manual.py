"""The manual's links lead somewhere, and its transcripts are what the commands print."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def prose(page):
    return _FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    """GitHub's names for the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert [link for link in set(links(page)) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert {f"docs/{page.name}" for page in pages} <= set(links(readme))


def test_the_pages_that_the_source_names_exist():
    folders = ("analysis", "benchmarks", "conformance", "mir_ls", "tests", "trials")
    sources = (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
    named = (re.findall(r"\bdocs/[\w-]+\.md", path.read_text("utf-8")) for path in sources)
    assert [name for names in named for name in names if not (ROOT / name).exists()] == []


def transcript(text):
    """Each command of the `console` blocks, with what it is shown to print."""
    for language, block in _FENCE.findall(text):
        if language == "console":
            for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                command, _, shown = step.partition("\n")
                yield command, shown


def pattern_of(shown):
    """`…` stands for any text, and alone on a line for any lines."""
    lines = (
        r"(?:.*\n)*" if line == "…" else re.escape(line).replace("…", ".*") + r"\n"
        for line in shown.splitlines()
    )
    return "".join(lines)


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("hunting.md", "# Hunt a miscompile"),
        ("writing-tests.md", "## From a failure"),
        ("running.md", "## Running"),
    ],
)
def test_a_transcript_is_what_its_commands_print(name, heading, llc, mir_ls, tmp_path):
    steps = list(transcript((ROOT / "docs" / name).read_text("utf-8").partition(heading)[2]))
    assert steps
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(Path(mir_ls).parent), str(Path(llc).parent), os.environ["PATH"]])
    for command, shown in steps:
        printed = subprocess.run(
            ["sh", "-c", command],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
        ).stdout
        assert re.fullmatch(pattern_of(shown), printed), f"$ {command}\n{printed}"
