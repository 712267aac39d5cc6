"""What a wave's registers hold when it starts.

From weakest to strongest: made-up values, the stack's registers, `argumentInfo`, and the launch.
Guarded by tests/execution/test_dispatch.py.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from mir_analysis.backends.amdgcn.semantics.frames import (
    SCRATCH_DESCRIPTOR,
    StackFrame,
    has_flat_scratch,
)
from mir_analysis.backends.amdgcn.semantics.kernel_arguments import KERNARG_SEGMENT, is_kernel
from mir_analysis.backends.amdgcn.semantics.registers import CONSTANT_CELLS, is_vector_cell
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.seeds import seeded_words
from mir_analysis.execution.stops import NotModelled, UnfitLaunch
from mir_analysis.execution.values import (
    ZERO,
    Value,
    constant,
    ones,
    with_bit_field,
    words_of,
)
from mir_analysis.execution.wave import RegisterCells, Wave

_USER_SGPRS = 16
#: The keys of `argumentInfo` for the user SGPRs, which come before any preloaded arguments.
_USER_KEYS = (
    "privateSegmentBuffer",
    "dispatchPtr",
    "queuePtr",
    "kernargSegmentPtr",
    "dispatchID",
    "flatScratchInit",
    "privateSegmentSize",
    "LDSKernelId",
)
#: The bits that are made up, for cells in which most values make no sense.
_MADE_UP_BITS = {"scc": 1, "m0": 1}


class PreloadedPlace(NamedTuple):
    cells: tuple[str, ...]
    mask: int = ones(32)


class InitialRegisters:
    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._decoder = decoder = execution.program.entry.decoder
        self._context = decoder.function.context
        self._info = self._context.header.machine_function_info
        self._is_kernel = is_kernel(self._context, execution.launch)
        self._stack = decoder.shared(StackFrame)
        self._places = self._listed_places() or self._default_places()
        self._common = self._common_cells()
        self._given = self._given_cells()
        self._made_up = cache(self._made_up_value)

    def cells(self) -> RegisterCells:
        """A new wave's registers, with the values that are the same in every wave."""
        cells = RegisterCells(None if self._execution.launch.seed is None else self._made_up)
        cells.update(self._common)
        return cells

    def load(self, wave: Wave) -> None:
        """Adds the wave's own values, from `wave.preloaded`, and those of the launch."""
        cells, values = wave.physical, wave.preloaded
        packed: dict[str, Value] = {}
        for key, (names, mask) in self._places.items():
            if key == "privateSegmentBuffer":
                cells.update(zip(names, SCRATCH_DESCRIPTOR))
            elif key in values and mask == ones(32):
                cells.update(zip(names, words_of(values[key])))
            elif key in values:
                shift, others = (mask & -mask).bit_length() - 1, packed.get(names[0], ZERO)
                packed[names[0]] = with_bit_field(others, shift, mask.bit_count(), values[key])
        cells.update(packed)
        if self._decoder.target.has_feature("architected-sgprs"):
            x, y, z = wave.group.id
            cells["ttmp9"], cells["ttmp7"] = constant(x), constant(z << 16 | y)
            cells["ttmp8"] = constant(wave.index << 25)
        cells.update(self._given)

    def _made_up_value(self, cell: str) -> Value:
        lanes = np.arange(self._decoder.wave_size if is_vector_cell(cell) else 1)
        launch = self._execution.launch
        words = seeded_words(launch.seed or 0, cell, lanes, launch.values)
        return Value(words & _MADE_UP_BITS.get(cell, ones(32)))

    def _cells(self, register: str) -> tuple[str, ...]:
        return self._decoder.place(self._decoder.physical(register)).cells

    def _listed_places(self) -> dict[str, PreloadedPlace]:
        return {
            key: PreloadedPlace(
                self._cells(node.get("reg").text), (node.get("mask").integer or -1) & ones(32)
            )
            for key, node in self._info.get("argumentInfo").entries.items()
            if node.get("reg").text
        }

    def _default_places(self) -> dict[str, PreloadedPlace]:
        """For a kernel with no `argumentInfo`. Its first live-in SGPR pair has the arguments."""
        if not self._is_kernel:
            return {}
        target, blocks = self._decoder.target, self._decoder.function.blocks
        live_ins = [op.name for op in blocks[0].live_ins] if blocks else []
        pairs = [re.fullmatch(r"\$sgpr(\d+)_sgpr\d+", name) for name in live_ins]
        usual = 0 if has_flat_scratch(target) else 4
        first = min((int(pair[1]) for pair in pairs if pair), default=usual)
        places = {"kernargSegmentPtr": PreloadedPlace((f"sgpr{first}", f"sgpr{first + 1}"))}
        if first >= 4 and not has_flat_scratch(target):
            places["privateSegmentBuffer"] = PreloadedPlace(tuple(f"sgpr{n}" for n in range(4)))
        for index, axis in enumerate("XYZ"):
            places[f"workGroupID{axis}"] = PreloadedPlace((f"sgpr{first + 2 + index}",))
            if target.has_feature("packed-tid"):
                places[f"workItemID{axis}"] = PreloadedPlace(("vgpr0",), ones(10) << 10 * index)
            else:
                places[f"workItemID{axis}"] = PreloadedPlace((f"vgpr{index}",))
        return places

    def _common_cells(self) -> dict[str, Value]:
        cells = {cell: constant(number) for cell, number in CONSTANT_CELLS.items()}
        cells |= dict.fromkeys(("flat_scr_lo", "flat_scr_hi", "scratch_wave_offset_reg"), ZERO)
        cells.update(zip(self._cells("$private_rsrc_reg"), SCRATCH_DESCRIPTOR))
        sets_its_own = self._is_kernel and self._stack.is_lowered
        if not sets_its_own and not has_flat_scratch(self._decoder.target):
            cells.update(zip(self._stack.descriptor, SCRATCH_DESCRIPTOR))
        return cells | self._preloaded_arguments()

    def _preloaded_arguments(self) -> dict[str, Value]:
        """The hardware copies the first words of the arguments to the last user SGPRs."""
        ir, region = self._context.ir, self._execution.memory.region_at(KERNARG_SEGMENT)
        count = self._info.get("numKernargPreloadSGPRs").integer
        is_asked = count or (ir and any("inreg" in argument.words for argument in ir.arguments))
        if not (self._is_kernel and region and is_asked):
            return {}
        if place := self._places.get("firstKernArgPreloadReg"):
            first = _sgpr_number(place.cells[0])
        else:
            used = [self._places[key].cells[-1] for key in _USER_KEYS if key in self._places]
            first = max(map(_sgpr_number, used), default=-1) + 1
        data, undefined = region.data.view(np.uint32), region.undefined.view(np.uint32)
        return {
            f"sgpr{first + index}": Value(data, undefined).in_lane(index)
            for index in range(min(count or _USER_SGPRS - first, len(data)))
        }

    def _given_cells(self) -> dict[str, Value]:
        cells: dict[str, Value] = {}
        for name, numbers in self._execution.launch.registers.items():
            try:
                place = self._decoder.place(self._decoder.physical(name))
            except NotModelled:
                raise UnfitLaunch(f"the launch sets {name}, which is no known register") from None
            size = self._decoder.wave_size
            if len(numbers) not in ((1, size) if place.is_per_lane else (1,)):
                takes = f"one or {size}" if place.is_per_lane else "one"
                raise UnfitLaunch(
                    f"the launch gives {name} {len(numbers)} values; it takes {takes}"
                )
            if not all(-(1 << place.width - 1) <= number < 1 << place.width for number in numbers):
                raise UnfitLaunch(f"a value of {name} does not fit in its {place.width} bits")
            for index, cell in enumerate(place.cells):
                word = Value(np.array([n >> 32 * index & ones(32) for n in numbers], np.uint32))
                if place.width < 32:
                    rest = cells.get(cell) or RegisterCells()[cell]
                    word = with_bit_field(rest, place.shift, place.width, word)
                cells[cell] = word
        return cells


def _sgpr_number(cell: str) -> int:
    return int(cell[4:]) if re.fullmatch(r"sgpr\d+", cell) else -1
