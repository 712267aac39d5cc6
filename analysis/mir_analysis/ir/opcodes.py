"""Families of LLVM's target-independent opcodes, which mean the same with no target chosen."""

from collections.abc import Sequence
from dataclasses import replace

from mir_analysis.releases.syntax import OPERANDS_REMOVED
from mir_analysis.syntax.nodes import Operand
from mir_analysis.target.records import Opcode

PHIS = frozenset({"PHI", "G_PHI"})
DEBUG = frozenset({"DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"})


def as_in_release(opcode: Opcode, release: int) -> Opcode:
    """Without the operand that this release has dropped, if the tables are of an earlier one."""
    removed = OPERANDS_REMOVED.get(opcode.name)
    if not removed or release not in removed.releases or len(opcode.operands) != removed.old_count:
        return opcode
    kept = (*opcode.operands[: removed.position], *opcode.operands[removed.position + 1 :])
    return replace(opcode, operands=kept)


def inserted_position(operands: Sequence[Operand]) -> int:
    """Where `INSERT_SUBREG` or any release's `SUBREG_TO_REG` has its part. The index is next."""
    return sum(not operand.flags.is_implicit for operand in operands) - 2


def operand_name(opcode: Opcode, index: int) -> str:
    """The tables' name, or else one made from its position."""
    is_def = index < opcode.num_defs
    made = f"dst{index}" if is_def else f"op{index}"
    return opcode.operands[index].name or ("dst" if is_def and opcode.num_defs == 1 else made)
