"""The flag `--llc`, of `check` and `waits`."""

import argparse

from mir_ls.cli.messages import complain
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.process import Failure


def prepare_llc(options: argparse.Namespace) -> bool:
    """Sets `options.llc_release`. If there is no llc, it says so once and not for each file."""
    try:
        llc = find_llc(options.llc_path)
    except Failure as failure:
        complain("--llc", failure)
        return False
    options.llc_release = llc.release if llc.is_named else None
    return True
