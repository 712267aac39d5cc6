"""Names that the target must have: opcodes, registers, classes, indices, flags, intrinsics.

Each function takes a token's text and gives None if the name is known.
"""

from collections.abc import Callable

from mir_analysis.problems import Code
from mir_analysis.spelling import MOST, nearest
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.target.folders import release_that_has
from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import RecordKind, Target
from mir_analysis.verify.suggestions import Complaint, complaint, nearest_in_tables

UNKNOWN_OPCODE = Code("unknown-opcode", "The target has no such opcode.", "bb.0:\n  S_ENDPG 0\n")
UNKNOWN_REGISTER = Code(
    "unknown-register",
    "The target has no such physical register.",
    "bb.0:\n  $vgp0 = IMPLICIT_DEF\n",
)
UNKNOWN_CLASS = Code(
    "unknown-class",
    "The target has no such register class or bank.",
    "bb.0:\n  %0:vgpr32 = IMPLICIT_DEF\n",
)
UNKNOWN_SUBREG = Code(
    "unknown-subregister",
    "The target has no such subregister index.",
    "bb.0:\n  undef %0.sub_0:vreg_64_align2 = IMPLICIT_DEF\n",
)
UNKNOWN_NAME = Code(
    "unknown-name",
    "The target has no such register mask, flag, index or intrinsic.",
    "bb.0:\n  S_NOP 0, csr_amdgp\n",
)


def opcode(target: Target, name: str, instruction: Instruction | None = None) -> Complaint | None:
    """Of the opcodes with a similar name, those that take the instruction's operands come first."""
    if target.opcode(name):
        return None
    meant = nearest_in_tables(target, name, "opcode", most=8 * MOST)
    if instruction and not instruction.is_broken:
        meant = sorted(meant, key=lambda other: not _takes(target.opcode(other), instruction))
    message = f"{target.backend} has no opcode `{name}`{_elsewhere(target, 'opcode', name)}"
    return complaint(UNKNOWN_OPCODE, message, meant[:MOST], unknown=name)


def _elsewhere(target: Target, kind: RecordKind, name: str) -> str:
    release = release_that_has(target, kind, name)
    return f" in LLVM {target.release}, though it has in LLVM {release}" if release else ""


def _takes(opcode: Opcode | None, instruction: Instruction) -> bool:
    explicit = sum(not operand.flags.is_implicit for operand in instruction.operands)
    return opcode is not None and (
        opcode.is_variadic
        or (len(opcode.operands), opcode.num_defs) == (explicit, instruction.layout.results)
    )


def register(target: Target, word: str) -> Complaint | None:
    if word == "$noreg" or target.register(word[1:]):
        return None
    meant = nearest_in_tables(target, word[1:], "register")
    message = f"{target.backend} has no register `{word}`{_elsewhere(target, 'register', word[1:])}"
    return complaint(UNKNOWN_REGISTER, message, meant, "$", unknown=word[1:])


def class_or_bank(target: Target, name: str) -> Complaint | None:
    if name == "_" or target.register_class(name) or target.bank(name):
        return None
    meant = nearest_in_tables(target, name, "register_class", "bank")
    message = f"{target.backend} has no register class or bank `{name}`"
    message += _elsewhere(target, "register_class", name)
    return complaint(UNKNOWN_CLASS, message, meant, unknown=name)


def _subreg(target: Target, word: str) -> Complaint | None:
    name = word.removeprefix("%subreg.")
    if target.subreg_index(name):
        return None
    meant = nearest_in_tables(target, name, "subreg_index")
    message = f"{target.backend} has no subregister index `{name}`"
    return complaint(UNKNOWN_SUBREG, message, meant, word.removesuffix(name), unknown=name)


def _bare_word(target: Target, name: str) -> Complaint | None:
    """Only a register mask is written with no sigil, so other names here have lost theirs."""
    if target.register_mask(name):
        return None
    if target.subreg_index(name):
        message = "as an operand, a subregister index starts with `%subreg.`"
        return complaint(UNKNOWN_NAME, message, [name], "%subreg.")
    if target.register(name):
        return complaint(UNKNOWN_NAME, "a physical register starts with `$`", [name], "$")
    message = f"`{name}` is not an operand: a register starts with `%` or `$`, "
    message += f"and {target.backend} has no register mask of this name"
    meant = nearest_in_tables(target, name, "register_mask")
    # Other words are more likely a keyword or a flag gone wrong than a new mask.
    return complaint(UNKNOWN_NAME, message, meant, unknown=name if "_" in name else "")


def _intrinsic(target: Target, word: str) -> Complaint | None:
    if target.intrinsic(word[1:].strip('"')):
        return None
    meant = nearest_in_tables(target, word[1:], "intrinsic")
    return complaint(UNKNOWN_NAME, f"LLVM has no intrinsic `{word}`", meant, "@", unknown=word[1:])


def _one_of(target: Target, name: str, what: str, known: list[str]) -> Complaint | None:
    if name in known:
        return None
    message = f"{target.backend} has no {what} `{name}`"
    return complaint(UNKNOWN_NAME, message, nearest(name, known), unknown=name)


def _target_flag(target: Target, name: str) -> Complaint | None:
    return _one_of(target, name, "target flag", [*target.direct_flags, *target.bitmask_flags])


def _memory_flag(target: Target, word: str) -> Complaint | None:
    return _one_of(target, word, "memory flag", [f'"{flag}"' for flag in target.memory_flags])


def _target_index(target: Target, name: str) -> Complaint | None:
    return _one_of(target, name, "target index", list(target.target_indices))


BY_ROLE: dict[str, Callable[[Target, str], Complaint | None]] = {
    "OPCODE": opcode,
    "PHYSICAL": register,
    "CLASS": class_or_bank,
    "SUBREG": _subreg,
    "SUBREG_OPERAND": _subreg,
    "MASK": _bare_word,
    "INTRINSIC_NAME": _intrinsic,
    "TARGET_FLAG": _target_flag,
    "TARGET_MEMORY_FLAG": _memory_flag,
    "INDEX_NAME": _target_index,
}
