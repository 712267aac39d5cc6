"""X86: the scale and the displacement of an address."""

from collections.abc import Iterator

from mir_analysis.problems import Problem
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Opcode
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.intervals import check_range, one_of, signed
from mir_analysis.verify.rules import Rules, Stage

# X86II::FormMask, and the forms whose ModRM byte names memory. Pseudo instructions have none.
_FORM = 127
_MEMORY_FORMS = frozenset({19, 20, *range(22, 40)})
_SCALES, _DISPLACEMENTS = one_of(1, 2, 4, 8), signed(32)


def _check_address(mi: CheckedInstr) -> Iterator[Problem]:
    start = _address_start(mi.opcode)
    if start is None:
        return
    base, scale, index, displacement = mi.operands[start : start + 4]
    # LLVM passes over an address that has a stack object or a symbol.
    if base.is_register and displacement.is_immediate:
        if index.name != "$noreg":
            yield from check_range(mi, scale, _SCALES, "the scale in the address")
        yield from check_range(mi, displacement, _DISPLACEMENTS, "the displacement")


@target_cache(maxsize=4096)
def _address_start(opcode: Opcode) -> int | None:
    """An address is five operands: base, scale, index, displacement and segment."""
    if opcode.ts_flags & _FORM not in _MEMORY_FORMS:
        return None
    classes = [each.register_class and each.register_class.name for each in opcode.operands]
    return classes.index("segment_reg", 4) - 4 if "segment_reg" in classes[4:] else None


RULES = Rules(verifier=Stage(instruction=[_check_address]))
