"""How the waves of a run start."""

from collections.abc import Callable

import numpy as np

from mir_analysis.backends.amdgcn.semantics.registers import CONSTANT_CELLS, follow_exec
from mir_analysis.execution.launch import Dimensions
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.memory import LaneMemory, Memory
from mir_analysis.execution.numbers import FloatMode
from mir_analysis.execution.values import Value, constant, constant_words, ones
from mir_analysis.execution.wave import CallFrame, RegisterCells, Wave, WorkGroup


def prepare(execution: Execution) -> Callable[[Dimensions], WorkGroup]:
    launch, code = execution.launch, execution.program.entry
    size, info = code.decoder.wave_size, code.function.context.header.machine_function_info
    cells = {cell: constant(number) for cell, number in CONSTANT_CELLS.items()}
    active = ones(size) if launch.active_lanes is None else launch.active_lanes
    cells["exec_lo"], cells["exec_hi"] = constant_words(active, 2)
    for name, numbers in launch.registers.items():
        for index, cell in enumerate(code.decoder.place(code.decoder.physical(name)).cells):
            cells[cell] = Value(np.array([n >> 32 * index & ones(32) for n in numbers], np.uint32))
    keys = [f"{t}-{d}-denormals" for t in ("fp32", "fp64-fp16") for d in ("input", "output")]
    off = [info.get("mode").get(key).boolean is False for key in (*keys, "ieee", "dx10-clamp")]
    mode = FloatMode(*off[:4], not off[4], not off[5])

    def start(group_id: Dimensions) -> WorkGroup:
        group = WorkGroup(group_id, Memory("LDS", launch.seed))
        group.shared_memory.add("LDS", 0, (info.get("ldsSize").integer or 0) + launch.dynamic_lds)
        physical = RegisterCells()
        physical.update(cells)
        wave = Wave(execution, group, CallFrame(code), physical, LaneMemory(size), mode)
        follow_exec(wave)
        group.waves.append(wave)
        return group

    return start
