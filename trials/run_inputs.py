"""Launch files and the debugger's conditions, read and then used on one small kernel.

Each may be refused with a message. Nothing else may be raised.
"""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache

from mir_analysis.execution.launch import RunLaunch
from mir_analysis.ide.debugging.timeline.breakpoints import BadBreakpoint, named_breakpoint
from mir_analysis.ide.debugging.timeline.conditions import BadCondition
from mir_analysis.ide.debugging.timeline.model import model_timeline
from mir_analysis.ide.debugging.timeline.steps import Timeline
from mir_analysis.ide.debugging.values import breakpoints, variables
from mir_analysis.ide.debugging.values.frames import frames_of
from mir_analysis.ide.debugging.values.replay import ValueReplay
from mir_analysis.ide.running.launch_file import BadLaunch, launch_json, read_launch
from mir_analysis.ide.running.listing import outcome_text, result_lines
from mir_analysis.ide.running.run import run_function
from mir_analysis.ide.running.start import executable
from mir_analysis.snapshot import Document
from trials.interpreter import check_not_tripped

LAUNCHES = (
    '{"format": 1, "groups": [2, 1, 1], "group_size": [96], "dynamic_lds": 256, "max_steps": 50}',
    '{"args": [{"f32": {"count": 64, "start": 1, "step": 0.5}}, {"i32": -2}], "exec": "0xff"}',
    '{"args": [{"buffer": "01000000 ????0000"}, {"value": "07000000"}, null], "group_size": 1}',
    '{"args": [{"bf16": [1.5, "-inf", "nan", 1e30]}, {"value": {"u16": [1, "0xffff"]}}]}',
    '{"args": [{"u8": {"count": 3}}, {"f16": 2}, {"npy": "a.npy"}, {"i64": [-1]}, {"f64": 1}]}',
    '{"registers": {"$sgpr4_sgpr5": "0x100000000", "vgpr1": {"f32": 1.0}, "$vcc": -1}}',
    '{"registers": {"$vgpr0": {"u32": {"count": 64, "step": 4}}, "$scc": [1]}, "seed": 0}',
    '{\n  "seed": 3,\n  "values": [0, -1, "0x80000000"],\n  "args": [null, {"u32": 7}]\n}\n',
)
CONDITIONS = (
    "%at[3] < 0 and exec != -1",
    "%sum >= 1.5e3 || %words.sub1[63] == undef && $vgpr0 != %id",
    "global[0x1000] == 0xff or lds[16] > -inf",
    "%mask[5] == 1 or $scc == 0 or $sgpr4_sgpr5 <= %wide or %half > 2.0",
    "%words.sub0_sub1",
    "%packed:vgpr_32",
    "$vcc[2]",
    "$vgpr0_lo16",
    "lds[0]",
    "vgpr > 128 and spill or blocks != 2",
    "verifier error || occupancy <= 4 && instructions = 9",
    "assign",
)

_KERNEL = """\
# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
--- |
  define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %count) {
    ret void
  }
...
---
name: k
tracksRegLiveness: true
machineFunctionInfo:
  argumentInfo:
    kernargSegmentPtr: { reg: '$sgpr4_sgpr5' }
    workItemIDX: { reg: '$vgpr0' }
body: |
  bb.0:
    liveins: $vgpr0, $sgpr4_sgpr5
    %id:vgpr_32 = COPY $vgpr0
    %base:sreg_64_xexec = S_LOAD_DWORDX2_IMM $sgpr4_sgpr5, 0, 0
    %at:vgpr_32 = V_LSHLREV_B32_e64 2, %id, implicit $exec
    %words:vreg_128_align2 = GLOBAL_LOAD_DWORDX4_SADDR %base, %at, 0, 0, implicit $exec
    %sum:vgpr_32 = V_ADD_F32_e32 %words.sub0, %words.sub1, implicit $mode, implicit $exec
    %half:vgpr_32 = V_CVT_F16_F32_e32 %sum, implicit $mode, implicit $exec
    %packed:vgpr_32 = V_PK_ADD_F16 8, %half, 8, %half, 0, 0, 0, 0, 0, implicit $mode, implicit $exec
    %wide:vreg_64_align2 = V_CVT_F64_F32_e32 %sum, implicit $mode, implicit $exec
    %mask:sreg_64 = V_CMP_LT_U32_e64 %id, 7, implicit $exec
    DS_WRITE_B32_gfx9 %at, %packed, 0, 0, implicit $exec
    GLOBAL_STORE_DWORD_SADDR %at, %sum, %base, 0, 0, implicit $exec
    S_ENDPGM 0, implicit %mask, implicit %wide
"""
_LINE_OF_STORE = _KERNEL.count("\n") - 2
_MOST_STEPS = 100


def exercise_launch(text: str) -> None:
    """A launch that is read must also be written and read back the same."""
    try:
        launch = read_launch(text)
    except BadLaunch:
        return
    if read_launch(json.dumps(launch_json(launch))) != launch:
        raise AssertionError("the launch is read back as another")
    short = replace(launch, max_steps=min(launch.max_steps, _MOST_STEPS))
    result = run_function(_kernel(), _kernel().units[0], short)
    check_not_tripped(outcome_text(result))
    list(result_lines(result))


def exercise_condition(text: str) -> None:
    """As a breakpoint on a pass, on a line and on a write, and as a watch expression."""
    with suppress(BadBreakpoint):
        hit = named_breakpoint(_timeline(), text)
        for index in range(len(_timeline().steps)):
            hit(index)
    frame = frames_of(next(iter(_finished_run().waves.values())))[0]
    with suppress(BadCondition):
        watched = variables.evaluate(frame, text)
        list(watched.children() if watched.children else ())
    program = _finished_run().program
    with suppress(BadCondition):
        on_line, _ = breakpoints.breakpoint_at_line(_kernel(), program, _LINE_OF_STORE, text)
        ValueReplay(_kernel(), program, RunLaunch(seed=0)).start({0: on_line})
    with suppress(BadCondition):
        on_write = breakpoints.breakpoint_on_write(program, "k", text, "")
        ValueReplay(_kernel(), program, RunLaunch(seed=0)).start({0: on_write})


@cache
def _kernel() -> Document:
    return Document(_KERNEL)


@cache
def _timeline() -> Timeline:
    return model_timeline(_kernel(), _kernel().units[0], [])


@cache
def _finished_run() -> ValueReplay:
    replay = ValueReplay(_kernel(), executable(_kernel(), _kernel().units[0]), RunLaunch(seed=0))
    replay.resume({})
    if not replay.is_done:
        raise AssertionError(f"the kernel does not run: {replay.execution.ending}")
    return replay
