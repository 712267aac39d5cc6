"""Spells operands and instructions, with flags in the order that llc prints them."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from mir_analysis.syntax.nodes import Flags


def spelt(name: str, subreg: str = "") -> str:
    return f"{name}.{subreg}" if subreg else name


def ir_name(name: str) -> str:
    """As the IR spells it after a sigil."""
    return name if re.fullmatch(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*", name) else ir_string(name)


def ir_string(text: str) -> str:
    """In quotes, as the IR spells it. A byte that is not UTF-8 is a surrogate in `text`."""

    def escaped(found: re.Match[str]) -> str:
        return "".join(f"\\{byte:02X}" for byte in found[0].encode(errors="surrogateescape"))

    return '"' + re.sub(r'["\\\x00-\x1f\x7f-\x9f\udc80-\udcff]', escaped, text) + '"'


def register_text(
    name: str,
    subreg: str,
    flags: Flags,
    class_name: str = "",
    tied_to: int | None = None,
    type_: str = "",
) -> str:
    """An explicit definition is spelt as it is left of the `=`, with no `def`."""
    text = _flag_words(flags) + spelt(name, subreg)
    if class_name:
        text += f":{class_name}"
    if tied_to is not None:
        text += f"(tied-def {tied_to})"
    return f"{text}({type_})" if type_ else text


def placed(text: str, flags: Flags, is_result: bool) -> str:
    """An operand's text for its side of the `=`. On the right, a definition must say `def`."""
    if not flags.is_def or flags.is_implicit:
        return text
    text = text.removeprefix("def ")
    return text if is_result or " def " in text else f"def {text}"


def instruction_text(
    results: Sequence[str],
    flags: Iterable[str],
    opcode: str,
    inputs: Sequence[str],
    memory: Sequence[str] = (),
) -> str:
    """`inputs` has all that follows the opcode but the memory operands."""
    text = " ".join([*flags, opcode])
    if inputs:
        text += " " + ", ".join(inputs)
    if memory:
        text += " :: " + ", ".join(memory)
    return f"{', '.join(results)} = {text}" if results else text


@cache
def _flag_words(flags: Flags) -> str:
    words = {
        "implicit-def": flags.is_implicit and flags.is_def,
        "implicit": flags.is_implicit and not flags.is_def,
        "internal": flags.is_internal,
        "dead": flags.is_dead,
        "killed": flags.is_killed,
        "undef": flags.is_undef,
        "early-clobber": flags.is_early_clobber,
        "renamable": flags.is_renamable,
        "debug-use": flags.is_debug,
    }
    return "".join(f"{word} " for word, is_set in words.items() if is_set)
