"""Where an x86 instruction has its address."""

from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Opcode

ADDRESS_PARTS = ("Base", "Scale", "Index", "Displacement", "Segment")


@target_cache(maxsize=4096)
def address_start(opcode: Opcode) -> int | None:
    """The position of the base. It is found from the segment, which LEA and pseudos have too."""
    for start, expected in enumerate(opcode.operands[len(ADDRESS_PARTS) - 1 :]):
        if expected.register_class and expected.register_class.name == "segment_reg":
            return start
    return None
