"""Cuts a body loose from its IR function's instructions, its debug info and its CHECK lines."""

import re

from mir_analysis.syntax.llvm_ir import IrFunction
from mir_analysis.syntax.llvm_ir_text import NAME, key_of

#: A string or a comment, in which nothing is a reference.
TEXT = r'"[^"\n]*+"|;.*|/\*.*?\*/'

_DIRECTIVE = re.compile(r"\s*[;#]+\s*(?:[A-Z][\w-]*(?:\{LITERAL\})?:|NOTE\b)")
_DEBUG_INSTRUCTION = re.compile(r"\s*(?:frame-\w+ +)?DBG_(?:VALUE|INSTR_REF|PHI|LABEL)")
_DEBUG_OPERAND = re.compile(
    rf"({TEXT})|,? *\bdebug-instr-number +\d+"
    r"|,? *\bdebug-location +!(?:\d+|DILocation\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))"
)
_NAME_SUFFIX = re.compile(rf"{TEXT}|((?:^\s*|%)bb\.\d+|%stack\.\d+)\.{NAME}")
_IR_BLOCK = re.compile(rf" *\(%ir-block\.{NAME}\)|%ir-block\.{NAME}, *|, *%ir-block\.{NAME}")
_POINTER = re.compile(
    rf"({TEXT})| (from|into|on) +%ir\.({NAME})( *[-+] *\d+)?((?:[^()]|\([^()]*\))*)"
)
_TYPE_BASED_ALIASING = re.compile(r", *!tbaa !\d+")


def without_checks(texts: list[str]) -> list[str]:
    """Drops FileCheck's lines, YAML's comments, and blank lines that are doubled or at an end."""
    kept: list[str] = []
    for text in map(str.rstrip, texts):
        if _DIRECTIVE.match(text) or text.startswith("#"):
            continue
        if text or (kept and kept[-1]):
            kept.append(text)
    return kept[:-1] if kept and not kept[-1] else kept


def cut_body(texts: list[str], function: IrFunction | None) -> tuple[list[str], tuple[str, ...]]:
    """The new lines, and notes on what they lack. Only arguments stay as `%ir.` pointers."""
    code = [text for text in texts if not _DEBUG_INSTRUCTION.match(text)]
    code = [_DEBUG_OPERAND.sub(r"\1", text) if "debug-" in text else text for text in code]
    lost = ["debug info"] if code != texts else []
    code = [_without_ir_names(text) for text in code]
    unpointed = [_without_pointers(text, function) if "%ir." in text else text for text in code]
    if unpointed != code:
        lost.append("the IR pointers of memory operands, which alias analysis reads")
    return unpointed, tuple(f"dropped {what}" for what in lost)


def _without_ir_names(text: str) -> str:
    text = _NAME_SUFFIX.sub(lambda match: match[1] or match[0], text)
    return _IR_BLOCK.sub("", text) if text.lstrip().startswith("bb.") else text


def _without_pointers(text: str, function: IrFunction | None) -> str:
    """The pointer is left unknown: `poison` would tell LLVM that all accesses have one base."""

    def replacement(match: re.Match[str]) -> str:
        skipped, preposition, name, offset, rest = match.groups()
        if skipped or function is None:
            return match[0]
        value = function.value(key_of(name))
        if value and value.kind == "argument":
            return match[0]
        rest = _TYPE_BASED_ALIASING.sub("", rest)
        if "addrspace" not in rest and (space := function.address_space(key_of(name))):
            rest += f", addrspace {space}"
        # The alignment follows from the offset, so that stays.
        return f" {preposition} unknown-address{offset}{rest}" if offset else rest

    return _POINTER.sub(replacement, text)
