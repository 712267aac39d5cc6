"""The RUN line of an extracted function: the call of llc under which it was viewed."""

import re
import shlex
from collections.abc import Iterator

from mir_analysis.snapshot import Document
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.unit import Unit

_OPTION = re.compile(r"--?([\w-]+)(=?)")
_REDIRECTION = re.compile(r"[\d&]?[<>]+(.*)")
_INPUT = re.compile(r"-|%[stS].*|.*\.(?:mir|ll)")
_PIPELINE_OPTIONS = {"run-pass", "passes", "start-before", "start-after"}


def run_line_for(document: Document, unit: Unit) -> str:
    call = unit.context.run_line
    flags = _target_flags(document, unit)
    own = list(_options(call)) if call else []
    if "mtriple" in flags:
        own = [(name, text) for name, text in own if name != "march"]
    words = [f"-{name}={value}" for name, value in flags.items()]
    words += [text for name, text in own if name not in flags]
    if not _PIPELINE_OPTIONS & {name for name, _ in own}:
        # Any place to stop at was that of a compilation from IR.
        words = [word for word in words if not word.lstrip("-").startswith("stop-")]
        words.append("-run-pass=none")
    command = shlex.join(["llc", *filter(str.isprintable, words), "-o", "-", "%s"])
    if call and call.expects_failure:
        crashes = "--crash" in document.lines[call.line][: call.span.start]
        command = f"not {'--crash ' if crashes else ''}{command} 2>&1"
    return f"# RUN: {command} | FileCheck %s"


def _target_flags(document: Document, unit: Unit) -> dict[str, str]:
    """The target's flags that the file's own RUN line lacks, or that the user has overruled."""
    call, target, chosen = unit.context.run_line, unit.context.target, document.options.target
    module = unit.context.module
    flags = {"mtriple": chosen.triple, "mcpu": chosen.cpu, "mattr": chosen.features}
    if not chosen.triple and not (call and call.triple):
        in_ir = module.triple if module else None
        guessed = target.spec.triple if target and not (call and call.arch) else None
        flags["mtriple"] = in_ir or guessed
    if target and not call:
        flags["mcpu"] = target.spec.cpu
        flags["mattr"] = ",".join(target.spec.features)
    return {name: value for name, value in flags.items() if value}


def _options(call: RunLine) -> Iterator[tuple[str, str]]:
    """Each option's name and text, joined to its value. Input and output are left out."""
    words = [argument.text for argument in call.arguments]
    while words:
        word = words.pop(0)
        if redirection := _REDIRECTION.fullmatch(word):
            words = words if redirection[1] else words[1:]
        elif option := _OPTION.match(word):
            if option[1] == "o":
                words = words if option[2] else words[1:]
                continue
            if not option[2] and words and _is_value(words[0]):
                word += f"={words.pop(0)}"
            if option[1] != "filetype":
                yield option[1], word


def _is_value(word: str) -> bool:
    return not (word.startswith("-") or _INPUT.fullmatch(word) or _REDIRECTION.fullmatch(word))
