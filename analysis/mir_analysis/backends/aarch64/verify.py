"""AArch64: the offsets of loads and stores, in the units that each opcode scales them by."""

import re
from collections.abc import Iterator
from functools import lru_cache

from mir_analysis.problems import Problem
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.intervals import Values, between, check_range, signed, unsigned
from mir_analysis.verify.rules import Rules, Stage

#: Each row has opcodes that LLVM 22's getMemOpInfo knows, the position of their offset counted
#: from the last operand, and the values that the offset may have.
_OFFSETS = (
    (r"(LD|ST)R([BHSDQWX]|BB|HH|S[BH][WX]|SW)ui|PRFMui|StoreSwiftAsyncContext", -1, unsigned(12)),
    (r"(LD|ST)(UR|APUR|LUR)([BHSDQWX]|BB|HH|S[BH][WX]|SW)?i|PRFUMi", -1, signed(9)),
    (r"(LD|ST)R([BHSDWX]|BB|HH)(pre|post)|LDRQpost|STRQpre", -1, signed(9)),
    (r"LDG|STZ?2?G(i|PreIndex|PostIndex)|(LD|ST)R_[PZ]XI", -1, signed(9)),
    (r"((LD|ST)N?P[SDQWX]|STGP)(i|pre|post)", -1, signed(7)),
    (r"(LD|ST)R_(PP|ZZ)XI\w*", -1, between(-256, 254)),
    (r"(LD|ST)R_ZZZXI", -1, between(-256, 253)),
    (r"(LD|ST)R_ZZZZXI\w*", -1, between(-256, 252)),
    (r"(LD|LDNF|ST)[1-4]S?[BHWD](_[HSD])?_IMM|(LD|ST)NT1[BHWD]_ZRI", -1, signed(4)),
    (r"LD1RS?[BHWD](_[HSD])?_IMM", -1, unsigned(6)),
    (r"ADDG", -2, unsigned(6)),
    (r"TAGPstack", -3, between(-63, 63)),
)


def _check_offset(mi: CheckedInstr) -> Iterator[Problem]:
    if found := _offset_of(mi.opcode.name):
        place, values = found
        index = len(mi.opcode.operands) + place
        # Frame lowering makes any offset from a stack object fit.
        if mi.operands[index - 1].kind is not Kind.FRAME_INDEX:
            yield from check_range(mi, mi.operands[index], values, "the offset")


@lru_cache(maxsize=4096)
def _offset_of(name: str) -> tuple[int, Values] | None:
    rows = (row for row in _OFFSETS if re.fullmatch(row[0], name))
    return next((row[1:] for row in rows), None)


RULES = Rules(verifier=Stage(instruction=[_check_offset]))
