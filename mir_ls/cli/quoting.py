"""Arguments as the user would type them, for a command that a message suggests."""

import shlex
import subprocess
import sys


def as_typed(*words: str) -> str:
    # cmd.exe keeps single quotes as part of a word.
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
