"""X86: the scale and the displacement of an address."""

from collections.abc import Iterator

from mir_analysis.problems import Problem
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Opcode
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.intervals import check_range, one_of, signed
from mir_analysis.verify.rules import Rules, Stage

ADDRESS_PARTS = ("Base", "Scale", "Index", "Displacement", "Segment")

# X86II::FormMask, and the forms whose ModRM byte names memory. Pseudo instructions have none.
_FORM = 127
_MEMORY_FORMS = frozenset({19, 20, *range(22, 40)})
_SCALES, _DISPLACEMENTS = one_of(1, 2, 4, 8), signed(32)


def _check_address(mi: CheckedInstr) -> Iterator[Problem]:
    start = address_start(mi.opcode) if mi.opcode.ts_flags & _FORM in _MEMORY_FORMS else None
    if start is None:
        return
    base, scale, index, displacement = mi.operands[start : start + 4]
    # LLVM passes over an address that has a stack object or a symbol.
    if base.is_register and displacement.is_immediate:
        if index.name != "$noreg":
            yield from check_range(mi, scale, _SCALES, "the scale in the address")
        yield from check_range(mi, displacement, _DISPLACEMENTS, "the displacement")


@target_cache(maxsize=4096)
def address_start(opcode: Opcode) -> int | None:
    """The position of the base. It is found from the segment, which LEA and pseudos have too."""
    for start, expected in enumerate(opcode.operands[len(ADDRESS_PARTS) - 1 :]):
        if expected.register_class and expected.register_class.name == "segment_reg":
            return start
    return None


RULES = Rules(verifier=Stage(instruction=[_check_address]))
