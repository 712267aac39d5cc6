"""Markdown as plain text."""

import pytest

from mir_analysis.ide.markdown import code, paragraphs, plain, table


@pytest.mark.parametrize("text", ["%0", "a**b", "`ir`", "[a](b)", "$sgpr[0]"])
def test_plain_text_keeps_what_the_file_says(text):
    marked = paragraphs(f"**Title** [{code(text)}](file:///a#L1,1)", table([(text, "x")]))
    assert plain(marked) == f"Title {text}\n{text}  x"
