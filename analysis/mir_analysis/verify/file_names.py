"""Names that the file must define: stack objects, constants, jump tables, and things in its IR.

Each function takes a token's text and gives None if the name is defined.
"""

from collections.abc import Callable, Mapping

from mir_analysis.ir.context import Context
from mir_analysis.problems import Code
from mir_analysis.spelling import nearest
from mir_analysis.syntax.llvm_ir_text import key_of
from mir_analysis.verify.suggestions import Complaint, complaint

UNDEFINED_OBJECT = Code(
    "undefined-object",
    "No YAML field defines this stack object, constant or jump table.",
    "bb.0:\n  %0:vgpr_32 = V_MOV_B32_e32 %stack.0, implicit $exec\n",
)
UNDEFINED_IN_IR = Code(
    "undefined-in-ir",
    "The embedded IR has no such global, block, value or metadata node.",
    "bb.0:\n  %0:_(p0) = G_IMPLICIT_DEF\n  %1:_(s32) = G_LOAD %0 :: (load (s32) from %ir.p)\n",
)


def _numbered(
    context: Context, word: str, field: str, entries: Mapping[int, object]
) -> Complaint | None:
    number = int(word.split(".")[1])
    if number in entries or not context.header.is_reliable(field):
        return None
    return complaint(UNDEFINED_OBJECT, f"`{word}` needs an entry with `id: {number}` in `{field}:`")


def _stack(context: Context, word: str) -> Complaint | None:
    prefix, number, *name = word.split(".", 2)
    found = context.header.stack.get(int(number))
    if found and any(name) and name != [found.name]:
        meant = f"{prefix}.{number}.{found.name}".rstrip(".")
        return complaint(UNDEFINED_OBJECT, f"stack object {number} has another name", [meant])
    return _numbered(context, word, "stack", context.header.stack)


def _fixed_stack(context: Context, word: str) -> Complaint | None:
    return _numbered(context, word, "fixedStack", context.header.fixed_stack)


def _constant(context: Context, word: str) -> Complaint | None:
    return _numbered(context, word, "constants", context.header.constants)


def _jump_table(context: Context, word: str) -> Complaint | None:
    return _numbered(context, word, "jumpTable", context.header.jump_tables)


def _missing(context: Context, what: str, meant: list[str], sigil: str) -> Complaint:
    where = "the embedded IR has no" if context.module else "this file has no IR, and so no"
    return complaint(UNDEFINED_IN_IR, f"{where} {what}", meant, sigil)


def _global(context: Context, word: str) -> Complaint | None:
    key, module = key_of(word[1:]), context.module
    if module.may_have_global(key) if module else key in context.stand_ins:
        return None
    meant = nearest(word[1:], module.global_names() if module else ())
    return _missing(context, f"global `{word}`", meant, "@")


def _metadata(context: Context, word: str) -> Complaint | None:
    number, header = int(word[1:]), context.header
    if number in header.machine_metadata or (context.module and context.module.metadata(number)):
        return None
    is_certain = header.is_reliable("machineMetadataNodes")
    return _missing(context, f"metadata `{word}`", [], "") if is_certain else None


def _lacks_own_ir(context: Context) -> bool:
    """The IR does not define this function. That is one mistake, not one for each name in it."""
    return context.module is not None and not (context.ir and context.ir.is_definition)


def _ir_block(context: Context, word: str, sigil: str = "%ir-block.") -> Complaint | None:
    name, ir = word.removeprefix(sigil), context.ir
    key = name if sigil.startswith("bb.") else key_of(name)
    # The function that llc makes up in place of missing IR has one block, `entry`.
    if _lacks_own_ir(context) or (ir.block(key) if ir else key == "entry"):
        return None
    meant = nearest(name, ir.block_names() if ir else ())
    return _missing(context, f"block `{name}` in this function", meant, sigil)


def _label(context: Context, word: str) -> Complaint | None:
    _, number, *name = word.split(".", 2)
    return _ir_block(context, word, f"bb.{number}.") if any(name) else None


def _ir_value(context: Context, word: str) -> Complaint | None:
    name, ir = word.removeprefix("%ir."), context.ir
    if _lacks_own_ir(context) or (ir and ir.value(key_of(name))):
        return None
    meant = nearest(name, ir.value_names() if ir else ())
    return _missing(context, f"value `%{name}` in this function", meant, "%ir.")


BY_ROLE: dict[str, Callable[[Context, str], Complaint | None]] = {
    "STACK": _stack,
    "FIXED_STACK": _fixed_stack,
    "CONSTANT": _constant,
    "JUMP_TABLE": _jump_table,
    "GLOBAL": _global,
    "METADATA": _metadata,
    "IR_BLOCK": _ir_block,
    "LABEL": _label,
    "IR_VALUE": _ir_value,
}
