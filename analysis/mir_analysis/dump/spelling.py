"""Respells one line of a dump as MIR.

`MachineInstr::print` and the MIR printer differ in a few places, and a dump refers to IR that it
does not hold. Each difference is a `Respelling`. An editor's view applies them so that every
column stays where it is; a converted file applies them plainly.

Guarded by tests/dump/.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis import limits
from mir_analysis.dump.inline_asm import asm_words
from mir_analysis.dump.masks import mask_spelling
from mir_analysis.target.caches import target_cache
from mir_analysis.target.tables import Target

SLOT_PREFIX = re.compile(r"[ \t]*+(?:([0-9]{1,10})B(?=\s|$))?[ \t]*+")
LABEL = re.compile(r"bb\.[0-9]++")

_STRING = re.compile(r'"[^"]*+"|`[^`]*+`')
_NAME = r'(?:"[^"]*+"|[-\w.$]++)'
_BLOCK_ATTRIBUTE = re.compile(
    r"(?<=[( ])(?:(?:landing-pad|ehfunclet-entry|ehscope-entry|inlineasm-br-indirect-target"
    r"|(?:machine|ir)-block-address-taken)|(?:align|call-frame-size|bbsections|bb_id) \w++)"
)
_DEBUG_ONLY = re.compile(r"(?:[-\w]++ )*DBG_[A-Z_]++\b|(?:[-\w]++ )*CFI_INSTRUCTION <")
_DIFFERENCE = re.compile(
    rf"""(?P<pointer>\ (?:from|into|on)\ )
            (?:%ir\.(?:{_NAME}|<[a-z ]++>)|`[^`]*+`|custom\ "[^"]*+")(?P<offset>\ [-+]\ [0-9]++)?
      | (?P<metadata>,?\ (?:debug-location|pcsections|heap-alloc-marker|mmra|![a-z][a-z.]*+)
            \ (?:![0-9]++|<0x\w++>|!DILocation\([^;]*?\)(?=\ ::|\ *+$)))
      | %stack\.[0-9]++(?P<alloca>\.[^\s,)]*+)
      | %bb\.[0-9]++(?P<block>\.[^\s,()]*+)
      | (?P<mask><regmask[^<>]*+>)
      | (?P<tie>\(tied-def\ [0-9]++\))(?P<type>\([^()]*+\))?
    """,
    re.VERBOSE,
)
_STATES_ITS_TIES = re.compile(r"\b(?:INLINEASM|INLINEASM_BR|STATEPOINT)\b")


class Respelling(NamedTuple):
    """`short` fits the columns, and `full` says more if there is more to say."""

    start: int
    end: int
    short: str = ""
    full: str | None = None


def in_place(line: str, target: Target | None) -> str:
    start = indent_of(line)
    return " " * start + _in_place(line[start:], target)


def rewritten(line: str, target: Target | None) -> str:
    """Without indentation."""
    text = line[indent_of(line) :]
    for start, end, short, full in reversed(_respellings(text, target)):
        text = text[:start] + (short if full is None else full) + text[end:]
    return text.rstrip()


def indent_of(line: str) -> int:
    """A slot index counts as indentation."""
    prefix = SLOT_PREFIX.match(line)
    return prefix.end() if prefix else 0


def end_as_printed(line: str) -> int:
    """The column after a label or an instruction as llc printed it, and before any comment."""
    text = line.rstrip()
    if LABEL.match(text, indent_of(text)) and text.endswith(":"):
        return len(text)
    code = _STRING.sub(lambda found: "_" * len(found[0]), text)
    return len(code.partition(";")[0].rstrip())


# Most lines of one pass's dump are in the next one too.
@target_cache(maxsize=20_000)
def _in_place(text: str, target: Target | None) -> str:
    for start, end, short, _ in reversed(_respellings(text, target)):
        text = text[:start] + short.ljust(end - start) + text[end:]
    return text


def _respellings(text: str, target: Target | None) -> list[Respelling]:
    text = text.rstrip()
    if len(text) > limits.LINE_CHARACTERS:
        return []
    if label := LABEL.match(text):
        return [_in_label(text, label.end())]
    if _DEBUG_ONLY.match(text):
        return [Respelling(0, len(text), "", f"; {text}")]
    return sorted(_in_statement(text, target))


def _in_label(text: str, start: int) -> Respelling:
    """The name of the IR block stands unquoted, whatever characters it has."""
    name, bracket, rest = text[start:].removesuffix(":").rpartition(" (")
    words = _BLOCK_ATTRIBUTE.findall(bracket + rest) if bracket else []
    if not words and "%ir-block." not in rest:
        name += bracket + rest
    kept = dict.fromkeys(word.replace("ir-block", "machine-block") for word in words)
    ending = f" ({', '.join(kept)}):" if kept else ":"
    return Respelling(start, len(text), ending, f"{ending} ; {name[1:]}" if name else ending)


def _in_statement(text: str, target: Target | None) -> Iterator[Respelling]:
    # Strings keep their quotes and their length, so that nothing inside one is matched.
    code = _STRING.sub(lambda found: found[0][0].ljust(len(found[0]) - 1, "_") + found[0][0], text)
    code, mark, comment = code.partition(";")
    if mark and code:
        # The brace of a bundle follows the comment that gives the source location.
        yield Respelling(len(code), len(text), " {" if comment.endswith(" {") else "")
    for found in _DIFFERENCE.finditer(code):
        if found["pointer"]:
            # An offset bears on the alignment.
            offset = found["offset"] and f"{found['pointer']}unknown-address{found['offset']}"
            yield Respelling(*found.span(), "", offset)
        elif found["mask"]:
            yield Respelling(*found.span(), mask_spelling(found[0], target))
        elif found["tie"]:
            yield from _in_tie(code, found)
        else:
            yield Respelling(*found.span(found.lastgroup or 0))
    if target and "INLINEASM" in code:
        yield from (Respelling(*word) for word in asm_words(code, target))


def _in_tie(code: str, found: re.Match[str]) -> Iterator[Respelling]:
    """MIR states only the ties that the opcode does not, and has no room for a type beside one."""
    operand = code[code.rfind(",", 0, found.start()) + 1 : found.start()]
    if "implicit" not in operand and not _STATES_ITS_TIES.search(code, 0, 500):
        yield Respelling(*found.span("tie"))
    elif found["type"]:
        yield Respelling(*found.span("type"))
