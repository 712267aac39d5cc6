"""What an opcode implies. The families here mean the same with no target chosen."""

from functools import lru_cache

from mir_analysis.target.tables import Target

PHIS = frozenset({"PHI", "G_PHI"})
DEBUG = frozenset({"DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"})


@lru_cache(maxsize=4096)
def early_clobbers(name: str, target: Target | None) -> frozenset[int]:
    """The positions of the results that are early-clobber even where the text does not say so."""
    opcode = target.opcode(name) if target else None
    expected = enumerate(opcode.operands if opcode else ())
    return frozenset(position for position, operand in expected if operand.early_clobber)
