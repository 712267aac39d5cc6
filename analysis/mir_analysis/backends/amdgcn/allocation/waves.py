"""How many waves an EU must, and can, hold for a function, by its attributes.

Follows LLVM 22's AMDGPUSubtarget::getWavesPerEU, which ignores a request that it cannot meet.

Guarded by tests/regalloc/test_budget.py.
"""

from typing import NamedTuple

from mir_analysis.backends.amdgcn.allocation.hardware import Hardware, round_up
from mir_analysis.backends.amdgcn.conventions import GRAPHICS_SHADERS
from mir_analysis.ir.context import Context
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.text import IR, Span
from mir_analysis.words import counted

_GROUP_SIZE = "amdgpu-flat-work-group-size"
_WAVES = "amdgpu-waves-per-eu"
_UNSIGNED = range(1 << 32)


class Bound(NamedTuple):
    """A number of waves per EU, a clause that says why, and the attribute behind it."""

    waves: int
    reason: str
    attribute: str | None = None


class LaunchBounds:
    """A function's attributes, and the bounds that they set on its waves per EU.

    Registers are budgeted for `fewest` waves, and never more than `most` run.

    `what_if` stands in for "amdgpu-waves-per-eu".
    """

    def __init__(self, context: Context, what_if: int | None = None) -> None:
        self._ir = context.ir
        self.attributes = self._ir.attributes if self._ir else {}
        self.convention = self._ir.calling_convention if self._ir else "ccc"
        self.hardware = Hardware(context, *self.numbers("amdgpu-dynamic-vgpr-block-size")[:1])
        self._sizes, self._size_attribute = self._group_sizes()
        self.fewest, self.most = self._bounds(what_if)

    def numbers(self, attribute: str) -> list[int]:
        """The one or two numbers of an attribute, or none if it is absent or malformed."""
        words = self.attributes.get(attribute, "").removesuffix(",").split(",", 1)
        found = [
            YamlNode(YamlKind.SCALAR, Span(IR, 0, 0, 0), word.strip()).integer for word in words
        ]
        valid = [number for number in found if number is not None and number in _UNSIGNED]
        return valid if valid == found else []

    def span(self, attribute: str | None) -> Span | None:
        return self._ir.attribute_span(attribute) if self._ir and attribute else None

    def room(self, lds_bytes: int) -> Bound:
        """The most waves that work-groups with this much LDS leave on an EU."""
        waves = self._waves_with_lds(lds_bytes)
        if waves < self._waves_with_lds(0):
            reason = f"{lds_bytes} bytes of LDS leave room for {per_eu(waves)}"
            return Bound(waves, reason, "amdgpu-lds-size")
        if waves < self.hardware.most_waves:
            reason = f"{self._size_in_words()} leaves room for {per_eu(waves)}"
            return Bound(waves, reason, self._size_attribute)
        return Bound(waves, f"{self.hardware.name} runs at most {per_eu(waves)}")

    def _group_sizes(self) -> tuple[list[int], str | None]:
        largest = self.hardware.number("max_flat_work_group_size")
        asked = self.numbers(_GROUP_SIZE)
        if asked[1:] and 1 <= asked[0] <= asked[1] <= largest:
            return asked, _GROUP_SIZE
        return [
            1,
            self.hardware.wave_size if self.convention in GRAPHICS_SHADERS else largest,
        ], None

    def _size_in_words(self) -> str:
        article = "a" if self._size_attribute else "the default"
        return f"{article} work-group size of {self._sizes[1]}"

    def _bounds(self, what_if: int | None) -> tuple[Bound, Bound]:
        hardware = self.hardware
        room = self.room([*self.numbers("amdgpu-lds-size"), 0][0])
        needed = -(-self._sizes[1] // (hardware.wave_size * hardware.eus))
        reason = f"{self._size_in_words()} needs {per_eu(needed)}"
        fewest = Bound(needed, reason, self._size_attribute) if needed <= room.waves else room
        asked = self.numbers(_WAVES) if what_if is None else [what_if, what_if]
        low, high, *_ = [*asked, hardware.most_waves] if asked else (0, 0)
        if not (fewest.waves <= low <= min(room.waves, high) and high <= hardware.most_waves):
            return fewest, room
        who, attribute = (f'"{_WAVES}"', _WAVES) if what_if is None else ("your choice", None)
        if low > fewest.waves:
            fewest = Bound(low, f"{who} asks for {per_eu(low)}", attribute)
        if high < room.waves:
            room = Bound(high, f"{who} asks for at most {per_eu(high)}", attribute)
        return fewest, room

    def _waves_with_lds(self, lds_bytes: int) -> int:
        """The upper end of LLVM's getOccupancyWithWorkGroupSizes."""
        hardware = self.hardware
        fitting = hardware.number("local_memory_size") // max(lds_bytes, 1)
        if not fitting:
            return 1
        small, large = (-(-size // hardware.wave_size) for size in self._sizes)
        many, few = (
            min(hardware.listed("max_work_groups_by_waves", waves), fitting)
            for waves in (small, large)
        )
        on_cu = large * few
        if on_cu < small * many:
            # As many groups as of the smallest size, each grown into the slots that are left.
            on_cu = many * min(large, hardware.most_waves * hardware.eus // many)
        return min(max(round_up(on_cu, hardware.eus) // hardware.eus, 1), hardware.most_waves)


def per_eu(waves: int) -> str:
    return f"{counted(waves, 'wave')} per EU"
