"""Makes MIR of an `.ll` file with the user's llc, for the commands that look at registers.

Guarded by tests/cli/test_ir_input.py.
"""

import argparse
import shlex
from dataclasses import replace
from typing import NamedTuple

from mir_analysis.snapshot import Options
from mir_analysis.text import Unreadable
from mir_ls.llvm.actions import at_stage
from mir_ls.llvm.llc import Missing, find_llc
from mir_ls.llvm.process import Failure
from mir_ls.llvm.program import with_cpu

_LAST_PASS = "machine-scheduler"


class CompiledIr(NamedTuple):
    """The MIR, the options to read it with, and a sentence that says where it comes from."""

    text: str
    settings: Options
    note: str


def compiled(ir: str, options: argparse.Namespace, settings: Options) -> CompiledIr:
    """Raises `Unreadable` if there is no llc, or if it fails."""
    view = at_stage(with_cpu(ir, settings.target.cpu), _LAST_PASS, settings)
    try:
        llc = find_llc(options.llc_path, view.release)
        pipeline = view.pipeline(llc, options.time_limit)
        if pipeline.passes and pipeline.name(_LAST_PASS) not in pipeline.passes:
            raise Failure(f"{llc} is to stop after {_LAST_PASS}, but does not run it, as at -O0")
        # The estimate learns from the RUN line that the code is scheduled.
        text = view.text(llc, options.time_limit, f"-start-after={_LAST_PASS}")
    except Missing as missing:
        why = f"only llc can turn LLVM IR into machine IR, and {missing}; name one with --llc-path"
        raise Unreadable(why) from None
    except Failure as failure:
        raise Unreadable(str(failure).partition("\n")[0]) from None
    flags = shlex.join(word for word in pipeline.arguments(view.call.arguments) if word != "-o=-")
    note = (
        f"compiled by {llc} and stopped after scheduling, before register allocation ({flags}); "
        "line numbers are those of that MIR"
    )
    # The MIR has one RUN line of its own, and is in the syntax of the llc that printed it.
    return CompiledIr(text, replace(settings, run=None, release=llc.release), note)
