"""Families of LLVM's target-independent opcodes, which mean the same with no target chosen."""

PHIS = frozenset({"PHI", "G_PHI"})
DEBUG = frozenset({"DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"})
