"""A lane mask as people know it: LLVM's hex, subregister names, and a small diagram."""

from mir_analysis.syntax.nodes import Operand, parse_number
from mir_analysis.target.backend import backend_of
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Register, RegisterClass, SubRegIndex, bits
from mir_analysis.target.tables import Target

FULL, PARTIAL, EMPTY = "■", "◧", "□"


def hex_mask(mask: int) -> str:
    return f"0x{mask:X}"


def lane_names(mask: int, target: Target, register_class: RegisterClass) -> str:
    """The fewest subregisters that make up the mask, such as "sub0_sub1, sub3"."""
    mask &= register_class.lane_mask
    if mask in (0, register_class.lane_mask):
        return "all" if mask else "none"
    chosen = []
    for index in _indices(target, register_class):
        if index.lane_mask & mask == index.lane_mask:
            chosen.append(index)
            mask &= ~index.lane_mask
    names = [index.name for index in sorted(chosen, key=lambda index: index.lane_mask)]
    if mask:
        names.append(f"lanes {hex_mask(mask)}")
    return ", ".join(names)


def diagram(mask: int, cells: list[int]) -> str:
    """One mark for each cell, lowest first, in groups of four."""
    marks = [FULL if mask & cell == cell else PARTIAL if mask & cell else EMPTY for cell in cells]
    return " ".join("".join(marks[start : start + 4]) for start in range(0, len(marks), 4))


def cells(lanes: int, target: Target | None) -> list[int]:
    """The lanes of each mark in a diagram."""
    width = backend_of(target).lanes_per_cell
    starts = dict.fromkeys(bit - bit % width for bit in bits(lanes))
    return [lanes & ((1 << width) - 1) << start for start in starts]


def units_as_lanes(units: int, register: Register) -> int:
    """The lanes of a physical register that these register units hold."""
    lanes = 0
    for unit, mask in register.unit_lanes.items():
        lanes |= mask if units >> unit & 1 else 0
    return lanes


def live_in_units(live_in: Operand, target: Target | None) -> int:
    """The register units that an entry of `liveins` names, such as `$vgpr0_vgpr1:0x3`."""
    register = target.register(live_in.name[1:]) if target else None
    if register is None:
        return 0
    mask = live_in.word("INTEGER", "HEX")
    if not mask:
        return register.units
    lanes = parse_number(mask)
    return sum(1 << unit for unit, held in register.unit_lanes.items() if held & lanes)


@target_cache(maxsize=256)
def _indices(target: Target, register_class: RegisterClass) -> list[SubRegIndex]:
    """Those that the class has, widest first."""
    own = [i for i in target.subreg_indices if target.subclass_with_subreg(register_class, i)]
    return sorted(own, key=lambda index: (-index.lane_mask.bit_count(), index.lane_mask, index.id))
