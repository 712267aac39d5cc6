import json
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from support import wrap

EXAMPLE = Path(__file__).parents[2] / "examples" / "prefix-sum.mir"
STORE = wrap("""
    bb.0:
      liveins: $vgpr0_vgpr1, $vgpr2
      GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0, implicit $exec
      S_ENDPGM 0, implicit $vgpr2
""")
KERNEL = wrap(
    """
    bb.0:
      liveins: $sgpr0_sgpr1, $vgpr0
      %p:sreg_64_xexec = S_LOAD_DWORDX2_IMM $sgpr0_sgpr1, 0, 0
      %at:vgpr_32 = V_LSHLREV_B32_e32 2, $vgpr0, implicit $exec
      GLOBAL_STORE_DWORD_SADDR %at, $vgpr0, %p, 0, 0, implicit $exec
      S_ENDPGM 0
    """,
    ir="define amdgpu_kernel void @f(ptr addrspace(1) %p) { ret void }",
    header="""
    machineFunctionInfo:
      isEntryFunction: true
      argumentInfo:
        kernargSegmentPtr: { reg: '$sgpr0_sgpr1' }
        workItemIDX: { reg: '$vgpr0' }
    """,
)


@pytest.fixture
def saved(tmp_path):
    def save(text, launch=None, name="a.mir"):
        (tmp_path / name).write_text(text)
        if launch is not None:
            (tmp_path / f"{name}.launch.json").write_text(json.dumps(launch))
        return str(tmp_path / name)

    return save


def test_the_example_and_its_trace(run):
    status, out, errors = run("run", "--trace", str(EXAMPLE))
    assert (status, errors) == (0, "")
    assert "%large = lanes {8…15, 24…31, 40…47, 56…63}" in out
    assert "returned $vgpr0 =\n  [0…7]    0.5, 1.0, … 4.0\n  [8…15]   4.0\n" in out


def test_args_are_the_launchs_after_the_run(run, saved):
    path = saved(KERNEL, {"group_size": 3, "args": [{"buffer": "ff" * 12 + "??aa"}]})
    status, out, _ = run("run", "--format", "json", path)
    result = json.loads(out)
    assert (status, result["status"], result["line"]) == (0, "done", None)
    assert result["args"] == [{"buffer": struct.pack("<3i", 0, 1, 2).hex() + "??aa"}]


def test_input_beats_the_launch_beside_and_a_fault_has_its_line(run, saved):
    path = saved(KERNEL, {"group_size": 4, "args": [{"i32": {"count": 4}}]})
    assert "argument 0: 4 x i32\n  [0…3]      0…3" in run("run", path)[1]
    small = saved('{"group_size": 4, "args": [{"i32": [0, 0]}]}', name="small.json")
    status, out, _ = run("run", "--format", "json", "--input", small, path)
    result = json.loads(out)
    assert (status, result["status"]) == (1, "fault")
    assert "lane 2" in result["message"]
    assert "GLOBAL_STORE" in KERNEL.splitlines()[result["line"] - 1]


def test_memory_and_returned(run, saved):
    registers = {"$vgpr0_vgpr1": {"u64": {"count": 64, "start": 4096, "step": 4}}, "$vgpr2": 7}
    path = saved(STORE, {"seed": 1, "exec": 3, "registers": registers})
    result = json.loads(run("run", "--format", "json", path)[1])
    assert result["memory"] == [
        {"address": "0x1000", "variable": None, "bytes": "0700000007000000"}
    ]
    assert result["returned"] == {"$vgpr2": ["07000000"] * 64}


def test_memory_has_the_global_variables_that_were_stored_to(run):
    body = """
        bb.0:
          %0:_(p1) = G_GLOBAL_VALUE @read
          %1:_(p1) = G_GLOBAL_VALUE @written
          %2:_(s32) = G_LOAD %0(p1) :: (load (s32), addrspace 1)
          G_STORE %2(s32), %1(p1) :: (store (s32), addrspace 1)
    """
    ir = """
        @read = addrspace(1) global i32 5
        @written = addrspace(1) global [2 x i32] [i32 1, i32 2]
        define void @f() { ret void }
    """
    _, out, _ = run("run", "-", stdin=wrap(body, ir=ir))
    assert "@written: 2 x i32\n  [0…1]      5, 2\n" in out
    assert "@read" not in out


def test_with_no_launch_the_inputs_are_made_up_alike_each_time(run):
    first, second = (run("run", "--format", "json", "-", stdin=STORE) for _ in range(2))
    assert first == second
    assert json.loads(first[1])["memory"]


@pytest.mark.parametrize(
    "line",
    [
        "$vgpr0 = V_ADD_U32_e32 1,",
        "$vgpr0 = NO_SUCH_OPCODE 1",
        "$vgpr0 = COPY",
        "%0:vreg_64 = REG_SEQUENCE $vgpr0",
        "%0:_(s32) = G_INTRINSIC",
    ],
)
def test_a_malformed_instruction_is_unsupported(run, line):
    status, out, errors = run("run", "--format", "json", "-", stdin=wrap(f"bb.0:\n  {line}"))
    result = json.loads(out)
    assert (status, errors, result["status"], result["line"]) == (1, "", "unsupported", 7)


def test_a_bad_launch_or_name_spoils_only_its_file(run, saved):
    bad, good = saved(STORE, {"format": 2}), saved(STORE, name="b.mir")
    status, out, errors = run("run", "--format", "json", bad, good)
    assert (status, json.loads(out)["file"]) == (2, good)
    assert "a.mir.launch.json: it is in format 2" in errors
    status, _, errors = run("run", "--function", "g", good)
    assert status == 2
    assert "no machine function named g" in errors


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_other_commands_and_the_server_do_not_load_numpy():
    done = python(
        "import sys, mir_ls.lsp.features, mir_ls.cli\n"
        "for name in 'check', 'pressure', 'uniformity', 'fold', 'allocate':\n"
        f"    mir_ls.cli.main([name, {str(EXAMPLE)!r}])\n"
        "print('numpy' in sys.modules)"
    )
    assert done.stdout.endswith("False\n")


def test_without_numpy_there_is_one_message():
    done = python(
        "import sys, mir_ls.cli; sys.modules['numpy'] = None\n"
        f"sys.exit(mir_ls.cli.main(['run', {str(EXAMPLE)!r}]))"
    )
    assert done.returncode == 2
    assert done.stderr.startswith("mir-ls: running MIR needs NumPy")
    assert done.stderr.count("\n") == 1


def test_ml_dtypes_is_loaded_only_for_its_types():
    done = python(
        "import importlib, sys, mir_ls.cli\n"
        "from mir_analysis.backends.amdgcn import semantics\n"
        f"mir_ls.cli.main(['run', {str(EXAMPLE)!r}])\n"
        "for family in semantics.FAMILIES:\n"
        "    importlib.import_module(f'{semantics.__name__}.{family}')\n"
        "print('ml_dtypes' in sys.modules)"
    )
    assert done.stdout.endswith("False\n")
