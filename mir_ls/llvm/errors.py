"""What llc complained of, at its places in the text that it was given.

A place is given only where llc's output proves it. Failing that, a complaint goes on its block,
its function or the file's first line.

Guarded by tests/llvm/test_verdict.py.
"""

import re
from collections.abc import Iterator

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range, split_lines
from mir_ls.llvm import pass_log
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure, Finished
from mir_ls.llvm.verifier import placed_reports

CODE = "llc"

# llc names itself by its path, whose folders may have spaces, as `C:\Program Files` has.
_LLC = r"(?:(?:(?:[A-Za-z]:)?[/\\][^:]*[/\\]|\S*[/\\])?[^\s/\\]*llc[\w.-]*: )?"
_ERROR = re.compile(rf"(?:{_LLC}error: )++{_LLC}(.+)|LLVM ERROR: (.+)")
_PLACE = re.compile(r"(?:<stdin>|YAML|[^:]*+(?::[\\/][^:]*+)?):(?:(\d{1,9}):(\d{1,9}):)?(?: |$)")
_FUNCTION = re.compile(r"function '([^']*)'")
_UNKNOWN_FLAG = re.compile(r"Unknown command line argument '([^']*+)'")
_NEEDS_ASSERTIONS = re.compile(r"--?debug(?:-only=.*)?")
_NO_REASON = "llc refuses this, and gives no reason"
_QUOTED_CHARACTERS = 200


def complaints(llc: Llc, finished: Finished, document: Document) -> list[Diagnostic]:
    """The errors of a failed run. Raises `Failure` if llc did not say what is wrong."""
    if finished.stopped:
        raise Failure(finished.stopped)
    lines = split_lines(finished.stderr)
    found = [
        on_line(document, line, message) for line, message in placed_reports(lines, document)
    ] or list(_errors(lines, document))
    if not found:
        raise unexpected(llc, finished)
    return list(dict.fromkeys(found))


def output_of(llc: Llc, finished: Finished) -> str:
    """The output of a run that should succeed. Raises `Failure` with llc's error if it failed."""
    if finished.status == 0 and not finished.stopped:
        return finished.stdout
    raise refusal(llc, finished, Document(""))


def refusal(llc: Llc, finished: Finished, document: Document) -> Failure:
    """llc's first complaint, with its line if `document` is the text that llc was given."""
    first = complaints(llc, finished, document)[0]
    place = f" at line {first.range.start.line + 1}" if first.range.start.line else ""
    return Failure(f"{llc} failed{place}: {quoted(first.message)}")


def printed_mir(llc: Llc, finished: Finished) -> str:
    if not (text := output_of(llc, finished)).startswith("---"):
        raise unexpected(llc, finished)
    return text


def unexpected(program: object, finished: Finished) -> Failure:
    if finished.stopped:
        return Failure(finished.stopped)
    lines = split_lines(finished.stderr) + split_lines(finished.stdout)
    said = next((line for line in lines if line.strip()), "")
    if finished.crash:
        running = pass_log.running(finished.stderr)
        where = f" in the pass '{quoted(running.title)}'" if running else ""
        last_words = pass_log.last_words(finished.stderr)
        why = f": {quoted(last_words)}" if last_words else ""
        return Failure(f"{program} crashed ({finished.crash}){where}{why}")
    if flag := _UNKNOWN_FLAG.search(said):
        why = (
            ", which needs a build with assertions" if _NEEDS_ASSERTIONS.fullmatch(flag[1]) else ""
        )
        return Failure(f"{program} does not know the flag {quoted(flag[1])}{why}")
    what = f"printed what mir-ls cannot read: {quoted(said)}" if said else "printed nothing"
    return Failure(f"{program} ended with status {finished.status} and {what}")


def quoted(text: str) -> str:
    """A line of a program's output, short and fit to be shown."""
    text = " ".join(text.split())
    shown = "".join(c if c.isprintable() else "?" for c in text[:_QUOTED_CHARACTERS])
    return shown + "…" if len(text) > _QUOTED_CHARACTERS else shown


def on_line(
    document: Document, line: int, message: str, code: str = CODE, column: int | None = None
) -> Diagnostic:
    """An error under the whole line, or under the word at a column."""
    text = document.lines[line]
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if column is not None and (word := re.compile(r"\S[^\s,]*").match(text, column)):
        start, end = word.span()
    unit = document.unit_at(line)
    place = Range(Position(line, min(start, end)), Position(line, end))
    return Diagnostic(place, Severity.ERROR, code, message, unit.name if unit else None)


def _errors(lines: list[str], document: Document) -> Iterator[Diagnostic]:
    for text, echo in zip(lines, [*lines[1:], ""], strict=True):
        if error := _ERROR.fullmatch(text.rstrip()):
            message = error[1] or error[2]
            place = _PLACE.match(message) if error[1] else None
            if place and (place[1] or place[0].endswith(("<stdin>: ", ".mir: "))):
                message = message[place.end() :].removeprefix("error: ") or _NO_REASON
            if place and place[1] and _is_echo(document, line := int(place[1]) - 1, echo):
                before = document.lines[line].encode(errors="replace")[: max(0, int(place[2]) - 1)]
                yield on_line(document, line, message, column=len(before.decode(errors="ignore")))
            elif message.strip() != "error:":
                yield on_line(document, _line_of_function(document, message), message)


def _is_echo(document: Document, line: int, echo: str) -> bool:
    """In some YAML fields, llc counts lines from the field and not from the file."""
    return 0 <= line < len(document.lines) and document.lines[line].split() == echo.split()


def _line_of_function(document: Document, message: str) -> int:
    named = [*_FUNCTION.findall(message), message.partition(" ")[0]]
    units = [unit for unit in document.units if unit.name in named]
    return units[-1].section.name_line if units else 0
