"""How many address words an AMDGPU image instruction reads.

LLVM has a table of each opcode's arguments. The opcode's name spells the same facts.
"""

from typing import NamedTuple

from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import Target


class Dimension(NamedTuple):
    """`axes` are the coordinates that have gradients."""

    name: str
    coordinates: int
    axes: int


#: By the value of the `dim` operand.
DIMENSIONS = (
    Dimension("1D", 1, 1),
    Dimension("2D", 2, 2),
    Dimension("3D", 3, 3),
    Dimension("cube", 3, 2),
    Dimension("1D array", 2, 1),
    Dimension("2D array", 3, 2),
    Dimension("2D multisample", 3, 2),
    Dimension("2D multisample array", 4, 2),
)

# Offset, bias and comparison value; then level of detail, clamp and mip level.
_WHOLE_WORDS = frozenset({"O", "B", "C"})
_LEVELS = frozenset({"L", "CL", "MIP", "RESINFO"})


def address_words(target: Target, opcode: Opcode, dimension: Dimension, is_a16: bool) -> int:
    parts = set(opcode.name.split("_"))
    components = 0 if "RESINFO" in parts else dimension.coordinates
    if parts & _LEVELS:
        components += 1
    words = len(parts & _WHOLE_WORDS) + (_halved(components) if is_a16 else components)
    if parts.isdisjoint({"D", "CD"}):
        return words
    is_g16 = "G16" in parts or (is_a16 and not target.has_feature("g16"))
    return words + 2 * (_halved(dimension.axes) if is_g16 else dimension.axes)


def _halved(count: int) -> int:
    return (count + 1) // 2
