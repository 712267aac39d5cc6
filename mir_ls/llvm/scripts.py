"""Reads a RUN line as a call of llc and the calls of FileCheck that take its output.

No shell ever sees the line. One that has anything else in it is refused whole, with the reason.

Guarded by tests/llvm/test_lit.py.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal

from mir_analysis.syntax.run_lines import Script, is_llc
from mir_ls.llvm.arguments import joined, safe_arguments
from mir_ls.llvm.process import Failure

_QUOTED = re.compile(r"""'[^']*+'|"[^"$`]*+"|\\.""")
_REDIRECTION = re.compile(r"(<|[12&]?>)(.*)")
_SHELL = re.compile(r"\$\(|[$`()<>&;|'\"]")
_TEMPORARY = re.compile(r"%t[\w.-]*")
_TEMPORARY_USE = re.compile(r"(\s--?o[= ]|(?<!>)> ?)?['\"]?%:?t([\w.*?-]*)")
# A folder, or a substitution that mir-ls does not know, may lead to any file.
_UNKNOWN_PATH = re.compile(r"%[/:]?[STp]\b|%basename_t|%\{")
_CHECK_OPTION = re.compile(
    r"-D.+|--?(?:(?:check-prefix(?:es)?|comment-prefixes|implicit-check-not)=.*|(?:allow-empty"
    r"|allow-unused-prefixes|allow-deprecated-dag-overlap|enable-var-scope|ignore-case"
    r"|match-full-lines|strict-whitespace)(?:=\w+)?)"
)
_DISPLAY_OPTION = re.compile(r"--?(?:vv?|color|dump-input[\w-]*)(?:=.*)?")
_PIPE, _NOWHERE, _TERMINAL = "|", "/dev/null", ""


@dataclass
class Check:
    """One call of FileCheck. `source` is where its input comes from: the pipe, or a `%t` file."""

    arguments: list[str]
    source: str


@dataclass
class RunScript:
    """One call of llc in a RUN line, with the checks of what it prints.

    `output` and `errors` are where llc's result and its standard error are sent.
    """

    line: int
    expects: Literal["success", "failure", "crash"]
    arguments: list[str]
    reads_stdin: bool
    output: str
    errors: str
    #: Whether the result is thrown away, so that `output` gets only what else llc prints.
    is_discarded: bool = False
    checks: list[Check] = field(default_factory=list)
    #: The later RUN lines whose checks are among `checks`.
    later_lines: list[int] = field(default_factory=list)
    #: The later RUN lines that read what llc wrote, but that mir-ls cannot run.
    skipped_lines: list[int] = field(default_factory=list)


def read_test(scripts: Sequence[Script], line: int) -> RunScript:
    """Reads the test whose RUN line includes this line. Raises `Failure` if it cannot be run."""
    index = next((n for n, script in enumerate(scripts) if line in script.lines), None)
    if index is None:
        raise Failure(f"line {line + 1} is not a RUN line")
    try:
        (_, first), *rest = _commands(scripts[index])
        test = _llc(scripts[index].lines[0], first, is_piped=bool(rest) and rest[0][0] == _PIPE)
        for place, (joint, words) in enumerate(rest):
            test.checks.append(_check(words, is_piped=joint == _PIPE and place == 0))
        if any(check.source not in (test.output, test.errors) for check in test.checks):
            raise Failure("FileCheck reads a file that this llc does not write")
    except Failure as reason:
        raise Failure(f"nothing on this RUN line was run, because {reason}") from None
    _add_later_checks(test, _temporaries(scripts[index])[1], scripts[index + 1 :])
    return test


def _add_later_checks(test: RunScript, files: set[str], scripts: Sequence[Script]) -> None:
    """Follows the `%t` files that the test wrote, until another RUN line writes them anew."""
    # With no `-o`, llc writes a file beside its input.
    may_leave_a_file = bool(files) or not test.checks
    removed: set[str] = set()
    for script in scripts:
        read, written = _temporaries(script)
        named = {file for file in files for pattern in read if fnmatchcase(file, pattern)}
        if script.words[:1] == ["rm"] and not any(map(_SHELL.search, script.words)):
            removed |= named
        elif named or (may_leave_a_file and _reads_unknown_file(script)):
            checks = [check for check in _only_checks(script) if check.source in files - removed]
            is_known = all(check.source in (test.output, test.errors) for check in checks)
            # A line that was skipped may have changed the file.
            if checks and is_known and not test.skipped_lines:
                test.checks += checks
                test.later_lines.append(script.lines[0])
            else:
                test.skipped_lines.append(script.lines[0])
        files = files - written


def _temporaries(script: Script) -> tuple[set[str], set[str]]:
    """The `%t` files that a RUN line may read, and those that it writes."""
    read: set[str] = set()
    written: set[str] = set()
    for writes, suffix in _TEMPORARY_USE.findall(" ".join(script.words)):
        if writes:
            written.add(f"%t{suffix}")
        elif f"%t{suffix}" not in written:
            read.add(f"%t{suffix}")
    return read, written


def _reads_unknown_file(script: Script) -> bool:
    """A line that runs llc has an output of its own to check."""
    return not any(map(is_llc, script.words)) and any(map(_UNKNOWN_PATH.search, script.words))


def _only_checks(script: Script) -> list[Check]:
    """A RUN line's calls of FileCheck, or none if it does anything else."""
    try:
        return [_check(words, is_piped=False) for _, words in _commands(script)]
    except Failure:
        return []


def _commands(script: Script) -> list[tuple[str, list[str]]]:
    """A RUN line's commands, each with the operator before it. Words lose their quotes."""
    commands: list[tuple[str, list[str]]] = [("", [])]
    for word in script.words:
        if word in (_PIPE, "&&"):
            commands.append((word, []))
            continue
        redirection = _REDIRECTION.fullmatch(word)
        plain = _QUOTED.sub("", redirection[2] if redirection else word)
        if word != "2>&1" and (found := _SHELL.search(plain)):
            raise Failure(f"its `{found[0]}` needs a shell")
        try:
            commands[-1][1].extend(shlex.split(word))
        except ValueError:
            raise Failure(f"`{word}` needs a shell") from None
    return commands


def _llc(line: int, words: list[str], *, is_piped: bool) -> RunScript:
    expects: Literal["success", "failure", "crash"] = "success"
    if words[:2] == ["not", "--crash"]:
        expects, words = "crash", words[2:]
    elif words[:1] == ["not"]:
        expects, words = "failure", words[1:]
    if not words or not is_llc(words[0]) or words[0].endswith("_dwarf"):
        raise _other_program(words)
    kept, dropped = safe_arguments(words[1:])
    if dropped:
        raise Failure(f"mir-ls does not give llc `{dropped[0]}`")
    rest = [word for word in joined(words[1:]) if word not in kept]
    inputs = [word for word in rest if word != "-" and not re.match(r"--?o=|[12&]?>", word)]
    if inputs not in (["%s"], ["<%s"]):
        raise Failure("its llc does not read just this file, `%s`")
    stdout, stderr = _streams(rest, _PIPE if is_piped else _TERMINAL)
    named = [word.partition("=")[2] for word in rest if re.match(r"--?o=", word)]
    reads_stdin = inputs == ["<%s"]
    # With no `-o`, llc writes a file beside its input.
    output = named[-1] if named else "-" if reads_stdin else _NOWHERE
    sink = stdout if output in ("-", _NOWHERE) else _sink(output)
    return RunScript(line, expects, kept, reads_stdin, sink, stderr, output == _NOWHERE)


def _streams(words: list[str], stdout: str) -> tuple[str, str]:
    stderr = _TERMINAL
    for word in words:
        if word == "2>&1":
            stderr = stdout
        elif (found := _REDIRECTION.fullmatch(word)) and found[1] != "<":
            stdout = stdout if found[1] == "2>" else _sink(found[2])
            stderr = _sink(found[2]) if found[1] in ("2>", "&>") else stderr
    return stdout, stderr


def _sink(name: str) -> str:
    if name != _NOWHERE and not _TEMPORARY.fullmatch(name):
        raise Failure(f"it writes to the file `{name}`")
    return name


def _check(words: list[str], *, is_piped: bool) -> Check:
    if words[:1] != ["FileCheck"]:
        raise _other_program(words)
    check, files = Check([], _PIPE if is_piped else _NOWHERE), 0
    for word in joined([re.sub(r"^--?input-file(?:=|$)", "<", word) for word in words[1:]]):
        if word == "%s":
            files += 1
        elif word.startswith("<") and _TEMPORARY.fullmatch(word[1:]):
            check.source = word[1:]
        elif _CHECK_OPTION.fullmatch(word) and not re.search(r"%[St{]", word):
            check.arguments.append(word)
        elif not _DISPLAY_OPTION.fullmatch(word):
            raise Failure(f"mir-ls does not give FileCheck `{word}`")
    if files != 1 or check.source == _NOWHERE:
        raise Failure("its FileCheck does not check llc's output against this file, `%s`")
    return check


def _other_program(words: list[str]) -> Failure:
    what = (
        f"it runs `{' '.join(words[: 1 + (words[0] == 'not')])}`" if words else "it is unfinished"
    )
    return Failure(f"{what}, and mir-ls runs only one llc and then FileCheck")
