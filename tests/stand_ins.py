"""Programs that take llc's place and misbehave."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_START = """#!{python}
import os, subprocess, sys, time
if "--version" in sys.argv:
    print("LLVM version {version}")
    sys.exit()
open(__file__ + ".calls", "a").write(" ".join(sys.argv[1:]) + "\\n")
"""

CRASHES = "os.abort()"
NONSENSE = "sys.stdout.buffer.write(b'\\xff\\x1b[2J la'); sys.stderr.buffer.write(b'\\x00\\xfe la')"
# With a child, as a wrapper script has.
HANGS = """
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
open(__file__ + ".new", "w").write(f"{os.getpid()} {child.pid}")
os.rename(__file__ + ".new", __file__ + ".pids")
time.sleep(600)
"""
# The real llc, with the name that main has for one pass.
RENAMES_A_PASS = """
if any("prologepilog" in word for word in sys.argv):
    sys.exit("LLVM ERROR: prologepilog pass is not registered.")
words = [word.replace("prolog-epilog", "prologepilog") for word in sys.argv[1:]]
ended = subprocess.run([{llc!r}, *words], stderr=subprocess.PIPE, text=True)
sys.stderr.write(ended.stderr.replace("prologepilog", "prolog-epilog"))
sys.exit(ended.returncode)
"""
LOADS_ANYTHING = "print('---')"


def stand_in(folder, body, name="llc", version="22.0.0git"):
    path = Path(folder, name)
    path.write_text(_START.format(python=sys.executable, version=version) + body + "\n")
    path.chmod(0o755)
    return str(path)


def calls(program):
    log = Path(f"{program}.calls")
    return log.read_text().splitlines() if log.exists() else []


def processes(program):
    """Of one that hangs, once it has started."""
    _wait_for(Path(f"{program}.pids").exists)
    return list(map(int, Path(f"{program}.pids").read_text().split()))


def assert_all_ended(program):
    pids = processes(program)
    _wait_for(lambda: not any(map(_is_running, pids)))


def _is_running(pid):
    with suppress(OSError):
        os.kill(pid, 0)
        # In a container, nobody may be there to collect an orphan.
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    return False


def _wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


#: Takes the place of update_mir_test_checks.py: one CHECK for each `S_` instruction.
UPDATES_CHECKS = """
import re
text = re.sub(r"(?m)^ *; CHECK.*\\n", "", open(sys.argv[-1]).read())
text = re.sub(r"(?m)^( +)(S_.*)", r"\\1; CHECK: \\2\\n\\1\\2", text)
open(sys.argv[-1], "w").write(text if text.startswith("# NOTE") else "# NOTE: new\\n" + text)
"""
