"""How the waves of a run start: their number, their lanes, their mode and their memory.

Guarded by tests/execution/test_dispatch.py.
"""

import re
from collections.abc import Callable
from math import prod

import numpy as np

from mir_analysis.backends.amdgcn.conventions import ENTRY_FUNCTIONS, KERNELS
from mir_analysis.backends.amdgcn.encoding import generation
from mir_analysis.backends.amdgcn.semantics.frames import StackFrame
from mir_analysis.backends.amdgcn.semantics.globals import symbols_of
from mir_analysis.backends.amdgcn.semantics.initial_registers import InitialRegisters
from mir_analysis.backends.amdgcn.semantics.kernel_arguments import (
    DISPATCH_PACKET,
    KERNARG_SEGMENT,
    QUEUE,
    add_arguments,
    is_kernel,
)
from mir_analysis.backends.amdgcn.semantics.registers import follow_exec
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import Dimensions, RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.memory import (
    MOST_PRIVATE_BYTES,
    MOST_SCATTERED_BYTES,
    LaneMemory,
    Memory,
)
from mir_analysis.execution.numbers import FloatMode
from mir_analysis.execution.open_private import OpenLaneMemory
from mir_analysis.execution.stops import LimitReached, UnfitLaunch
from mir_analysis.execution.values import ZERO, Value, constant, constant_words, ones
from mir_analysis.execution.wave import CallFrame, Wave, WorkGroup
from mir_analysis.ir.context import Context

_LARGEST_GROUP = 1024
_MOST_GROUPS = 1 << 16
#: The LDS of gfx1250, which has the most.
_MOST_LDS_BYTES = 320 << 10
#: What a function that is no kernel may use, since its kernel is not known.
_CALLEE_LDS_BYTES = 64 << 10
#: Where the frame of a function that is no kernel starts, as if above that of a caller.
_CALLEE_STACK_BASE = 256


def prepare(execution: Execution) -> Callable[[Dimensions], WorkGroup]:
    return _Dispatch(execution).start_group


def group_size(program: ExecutableModule, launch: RunLaunch) -> Dimensions:
    """By default two waves for a kernel, as far as its attributes allow, and else one."""
    context, wave_size = program.entry.function.context, program.semantics.wave_size
    if size := launch.group_size or _required_group_size(context):
        return size
    if context.ir is None or not is_kernel(context, launch):
        return wave_size, 1, 1
    # The same work-items for both wave sizes.
    return allowed_group_size(context, 128)


def allowed_group_size(context: Context, work_items: int) -> Dimensions:
    if size := _required_group_size(context):
        return size
    attribute = context.ir.attributes.get("amdgpu-flat-work-group-size", "") if context.ir else ""
    bounds = re.fullmatch(r"(\d{1,4}), *(\d{1,4})", attribute)
    least, most = map(int, bounds.groups()) if bounds else (1, _LARGEST_GROUP)
    return max(least, min(work_items, most)), 1, 1


class _Dispatch:
    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        launch, self._code = execution.launch, execution.program.entry
        context, decoder = self._code.function.context, self._code.decoder
        self._wave_size = decoder.wave_size
        self._size = group_size(execution.program, launch)
        self._is_kernel = is_kernel(context, launch)
        static_lds = symbols_of(decoder).static_lds_size
        self._lds_size = static_lds + launch.dynamic_lds
        _check_limits(launch, self._size, self._lds_size, self._wave_size)
        hidden_arguments = add_arguments(execution, self._size, self._lds_size)
        if not self._is_kernel and launch.seed is None:
            self._lds_size = self._lds_size or _CALLEE_LDS_BYTES
        self._lds_content = _lds_content(launch, self._lds_size)
        self._wave_count = -(-prod(self._size) // self._wave_size)
        self._mode = _float_mode(context)
        self._stack = decoder.shared(StackFrame)
        self._registers = InitialRegisters(execution)
        self._preloaded = {
            "kernargSegmentPtr": constant(KERNARG_SEGMENT, 64),
            "implicitArgPtr": constant(hidden_arguments, 64),
            "dispatchPtr": constant(DISPATCH_PACKET, 64),
            "queuePtr": constant(QUEUE, 64),
            "dispatchID": constant(0, 64),
            "flatScratchInit": constant(0, 64),
            "privateSegmentWaveByteOffset": ZERO,
            "privateSegmentSize": constant(MOST_PRIVATE_BYTES),
            "LDSKernelId": constant(sum(_metadata(context, "llvm.amdgcn.lds.kernel.id"))),
            "staticLDSSize": constant(static_lds),
        }

    def start_group(self, group_id: Dimensions) -> WorkGroup:
        launch = self._execution.launch
        group = WorkGroup(group_id, Memory("LDS", launch.seed, launch.values), self._wave_count)
        group.shared_memory.add("LDS", 0, self._lds_content)
        for first_item in range(0, prod(self._size), self._wave_size):
            group.waves.append(self._start_wave(group, first_item))
        return group

    def _start_wave(self, group: WorkGroup, first_item: int) -> Wave:
        launch, base = self._execution.launch, 0 if self._is_kernel else _CALLEE_STACK_BASE
        frame, cells = CallFrame(self._code, stack_base=base), self._registers.cells()
        wave = Wave(self._execution, group, frame, cells, self._private_memory(base), self._mode)
        count = min(self._wave_size, prod(self._size) - first_item)
        active = ones(count) if launch.active_lanes is None else launch.active_lanes & ones(count)
        cells["exec_lo"], cells["exec_hi"] = constant_words(active, 2)
        wave.preloaded = self._preloaded | self._ids(wave, first_item, count)
        if not (self._is_kernel and self._stack.is_lowered):
            self._stack.enter(wave, base)
        self._registers.load(wave)
        follow_exec(wave)
        return wave

    def _ids(self, wave: Wave, first_item: int, count: int) -> dict[str, Value]:
        lanes = np.arange(wave.size, dtype=np.uint32)
        items, (width, height, _) = lanes + first_item, self._size
        item_ids = items % width, items // width % height, items // (width * height)
        absent = None if count == wave.size else (lanes >= count) * np.uint32(ones(32))
        ids = {"waveID": constant(wave.index)}
        for axis, item_id, group_id in zip("XYZ", item_ids, wave.group.id):
            ids[f"workItemID{axis}"] = Value(item_id, absent)
            ids[f"workGroupID{axis}"] = constant(group_id)
        return ids

    def _private_memory(self, base: int) -> LaneMemory:
        launch = self._execution.launch
        if launch.seed is None:
            return LaneMemory(self._wave_size)
        room = MOST_SCATTERED_BYTES // self._wave_count
        beyond = Memory("private memory", launch.seed, launch.values, room)
        arguments = range(base, base + self._stack.argument_bytes)
        return OpenLaneMemory(self._wave_size, beyond, arguments)


def _lds_content(launch: RunLaunch, size: int) -> bytes | int:
    """For `Memory.add`. Made-up bytes are the same in every group, and slow to make for each."""
    if launch.seed is None:
        return size
    return Memory("LDS", launch.seed, launch.values).add("LDS", 0, size).data.tobytes()


def _check_limits(launch: RunLaunch, size: Dimensions, lds_size: int, wave_size: int) -> None:
    if min(*size, *launch.groups) < 1 or launch.dynamic_lds < 0:
        raise UnfitLaunch("a launch needs a work-item in each dimension, and no negative size")
    if prod(size) > _LARGEST_GROUP:
        raise LimitReached(f"a work-group has at most 1,024 work-items, and not {prod(size):,}")
    if prod(launch.groups) > _MOST_GROUPS:
        raise LimitReached(f"a run is limited to {_MOST_GROUPS:,} work-groups")
    if not 0 <= lds_size <= _MOST_LDS_BYTES:
        raise LimitReached(f"LDS is limited to {_MOST_LDS_BYTES:,} bytes, and not {lds_size:,}")
    if (launch.active_lanes or 0) >> wave_size > 0:
        raise UnfitLaunch(f"the launch's EXEC has lanes beyond the wave's {wave_size}")


def _required_group_size(context: Context) -> Dimensions | None:
    numbers = _metadata(context, "reqd_work_group_size")
    return (numbers[0], numbers[1], numbers[2]) if len(numbers) == 3 else None


def _metadata(context: Context, kind: str) -> list[int]:
    """The integers of a node that is attached to the IR function."""
    if context.ir is None or context.module is None:
        return []
    text = context.module.text
    signature = context.ir.symbol.source[context.ir.symbol.offset :].partition("\n")[0]
    attached = re.search(rf"!{re.escape(kind)} (!\d+)", signature)
    node = attached and re.search(rf"{attached[1]} *= *!{{(.*)}}", text)
    return [int(number) for number in re.findall(r"i\d+ (\d{1,9})", node[1])] if node else []


def _float_mode(context: Context) -> FloatMode:
    """`mode:` decides. What it leaves out follows from the IR function."""
    mode = context.header.machine_function_info.get("mode")
    attributes = context.ir.attributes if context.ir else {}
    is_shader = context.ir and context.ir.calling_convention in ENTRY_FUNCTIONS - KERNELS

    def is_on(key: str, default: bool) -> bool:
        given = mode.get(key).boolean
        return default if given is None else given

    def flushes(key: str, attribute: str) -> tuple[bool, bool]:
        outputs, _, inputs = attribute.partition(",")
        flushing = ("preserve-sign", "positive-zero")
        return (
            not is_on(f"{key}-input-denormals", (inputs or outputs) not in flushing),
            not is_on(f"{key}-output-denormals", outputs not in flushing),
        )

    denormals = attributes.get("denormal-fp-math", "")
    ieee = attributes.get("amdgpu-ieee", "false" if is_shader else "true")
    lacks_ieee_bit = context.target is not None and generation(context.target) >= 12
    return FloatMode(
        *flushes("fp32", attributes.get("denormal-fp-math-f32", denormals)),
        *flushes("fp64-fp16", denormals),
        is_ieee=is_on("ieee", ieee == "true") and not lacks_ieee_bit,
        clamps_nan_to_zero=is_on("dx10-clamp", attributes.get("amdgpu-dx10-clamp") != "false"),
    )
