"""The body as a YAML block: its first line sets the indentation that all the others need."""

from collections.abc import Iterator

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.problems import Edit, Fix, Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.indentation import INDENTATION, too_far_left
from mir_analysis.text import Span, has_content


def check_indentation(facts: FunctionFacts) -> Iterator[Problem]:
    """Lost or tabbed indentation is one mistake, however many lines it touches."""
    function = facts.function
    texts = (text for chunk in function.chunks for text in chunk.texts)
    first = next((text for text in texts if has_content(text, "#")), None)
    if first is None:
        return
    indent = len(first) - len(first.lstrip(" "))
    ender = None
    for chunk in function.chunks:
        problem, ender = _scan(chunk, indent, ender)
        if problem:
            yield problem
            return


@per_chunk
def _scan(chunk: Chunk, indent: int, ender: Span | None) -> tuple[Problem | None, Span | None]:
    """`ender` is the `#` comment, left of the body, that has ended it for YAML."""
    spaces = " " * max(1, indent)
    # Nearly every chunk has only well-indented lines, which two counts show without the loop.
    joined = "\n".join(["", *filter(None, chunk.texts)])
    if not ender and "#" not in joined and joined.count(f"\n{spaces}") == joined.count("\n"):
        return None, None
    for row, text in enumerate(chunk.texts):
        code = text.lstrip()
        is_inside = text.startswith(spaces)
        if not code or (is_inside and not ender and code[0] != "#"):
            continue
        span = Span(chunk, row, len(text) - len(code), len(text.rstrip()))
        if code[0] != "#":
            return _ends_the_body(ender, spaces) if ender else _outside(span, text, indent), None
        if is_inside and not ender:
            return _wrong_mark(span), None
        ender = ender or span
    return None, ender


def _wrong_mark(span: Span) -> Problem:
    fix = Fix("Start the comment with `;`", (Edit(span._replace(end=span.start + 1), ";"),))
    return INDENTATION.at(span, "inside a body a comment starts with `;`", fixes=[fix])


def _outside(span: Span, text: str, indent: int) -> Problem:
    problem = too_far_left(span, text, indent)
    # A problem with a cause stands for many lines.
    if problem.cause:
        return problem
    edit = Edit(span._replace(start=0, end=span.start), " " * indent)
    return problem._replace(fixes=(Fix("Indent the line", (edit,)),))


def _ends_the_body(comment: Span, spaces: str) -> Problem:
    message = "a `#` comment ends the body, but more MIR follows; indent it and start it with `;`"
    edit = Edit(comment._replace(start=0, end=comment.start + 1), f"{spaces};")
    fix = Fix("Indent the comment and start it with `;`", (edit,))
    return INDENTATION.at(comment, message, fixes=[fix])
