"""The least IR with which llc loads converted dumps: their functions, and the globals they name."""

import re
from collections.abc import Iterator, Mapping

from mir_analysis.ir.printer import ir_name, ir_string
from mir_analysis.syntax.llvm_ir import IrFunction, IrModule
from mir_analysis.syntax.llvm_ir_text import NAME, unquote

_GLOBAL = re.compile(rf'"[^"]*+"|;.*|intrinsic\(@|@({NAME})')
_ADDRESSED_BLOCK = re.compile(rf"%ir-block\.({NAME})")
_ADDRESS_SPACE = re.compile(r"addrspace\([0-9]++\)")
_KEYWORDS = ("convergent", "minsize", "naked", "nounwind", "optsize", "strictfp")


def stub_ir(
    bodies: Mapping[str, list[str]], conventions: Mapping[str, str], module: IrModule | None
) -> Iterator[str]:
    """`module` is the real IR, if known. `conventions` are guesses for functions that it lacks."""
    for name, is_called in _globals(bodies).items():
        if name not in bodies:
            yield _declaration(name, is_called, module)
    for name, body in bodies.items():
        function = module.function(name) if module else None
        convention = function.calling_convention if function else conventions.get(name, "ccc")
        yield f"define {_signature(name, convention, function)} {{"
        yield "  unreachable"
        for block in dict.fromkeys(_ADDRESSED_BLOCK.findall("\n".join(body))):
            yield from (f"{ir_name(unquote(block))}:", "  unreachable")
        yield "}"


def _globals(bodies: Mapping[str, list[str]]) -> dict[str, bool]:
    called: dict[str, bool] = {}
    for line in (line for body in bodies.values() for line in body if "@" in line):
        is_call = "CALL" in line or " csr_" in line
        for name in map(unquote, filter(None, _GLOBAL.findall(line))):
            called[name] = called.get(name, False) or is_call
    return called


def _declaration(name: str, is_called: bool, module: IrModule | None) -> str:
    symbol = module.global_(name) if module else None
    if is_called if symbol is None else symbol.kind == "function":
        function = module.function(name) if module else None
        convention = function.calling_convention if function else "ccc"
        return f"declare {_signature(name, convention, None)}"
    line = symbol.source[symbol.offset : symbol.offset + 500].partition("\n")[0] if symbol else ""
    space = _ADDRESS_SPACE.search(re.split(r" (?:global|constant) ", line)[0])
    return f"@{ir_name(name)} = external {f'{space[0]} ' if space else ''}global i8"


def _signature(name: str, convention: str, function: IrFunction | None) -> str:
    attributes = function.attributes if function else {}
    # Of the attributes that are strings, only those that bear on code are told from keywords.
    words = [
        key if key in _KEYWORDS else f"{ir_string(key)}={ir_string(value)}"
        for key, value in attributes.items()
        if key in _KEYWORDS or "-" in key
    ]
    head = f"void @{ir_name(name)}()"
    return " ".join([head, *words] if convention == "ccc" else [convention, head, *words])
