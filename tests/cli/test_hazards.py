"""`mir-ls waits --llc`"""

import json
import subprocess

TEXT = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s
---
name: f
body: |
  bb.0:
    $m0 = S_MOV_B32 -1
    S_SENDMSG 3, implicit $exec, implicit $m0
    S_ENDPGM 0
...
"""


def waits(mir_ls, text, *flags):
    command = [mir_ls, "waits", "--format=json", *flags, "-"]
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    [function] = json.loads(done.stdout)["functions"]
    return done.returncode, function["hazards"], done.stderr.decode()


def test_hazards_need_the_flag(mir_ls, llc):
    assert waits(mir_ls, TEXT) == (0, [], "")
    message = "llc's hazard pass would insert `S_NOP 0` before this instruction"
    saved_on_windows = "\ufeff" + TEXT.replace("\n", "\r\n")
    status, found, _ = waits(mir_ls, saved_on_windows, "--llc", "--llc-path", llc)
    assert (status, found) == (1, [{"line": 7, "message": message}])


def test_a_missing_cpu_is_told(mir_ls, llc):
    *_, said = waits(mir_ls, TEXT.replace("-mcpu=gfx900", ""), "--llc", "--llc-path", llc)
    assert "name one with --mcpu" in said


def test_a_file_that_llc_refuses_does_not_pass(mir_ls, llc):
    status, _, said = waits(mir_ls, TEXT.replace("ENDPGM", "END"), "--llc", "--llc-path", llc)
    assert status == 2
    assert "hazards are not checked" in said
