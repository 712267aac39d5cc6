"""The commands and their flags. A command named `x` is run by `mir_ls.cli.x.run`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mir_analysis.limits import LLC_SECONDS
from mir_analysis.releases import EXPECTED_RELEASE, MAIN, named_release


class _Version(argparse.Action):
    """Looks the version up only when asked: importing the metadata reader costs 40 ms."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"mir-ls {version('mir-ls')}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="mir-ls",
        description="A language server and analyser for LLVM Machine IR.",
        epilog="Exit status: 0 done; 1 an input has errors; 2 a wrong call, or the work failed.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    # Set by the commands that take --llc-path, once they have asked that llc.
    top.set_defaults(llc_release=None, takes_ir=False)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    serve = command("serve", "run the language server on standard input and output")
    serve.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
    command("dap", "run the debug adapter on standard input and output")

    check = command("check", "report errors and warnings")
    _add_inputs(check, ("text", "json"))
    check.add_argument("--llc", action="store_true", help="also show the verdict of your llc")
    _add_llc(check)

    pressure = command("pressure", "show liveness and register pressure")
    _add_inputs(pressure, ("text", "json", "llc"))
    _add_ir_input(pressure)
    pressure.add_argument(
        "--tracker",
        choices=("upward", "downward"),
        default="upward",
        help="which of LLVM's trackers to follow (default: upward)",
    )

    uniformity = command("uniformity", "show which values diverge, and why")
    _add_inputs(uniformity, ("text", "json", "llc"))
    uniformity.add_argument("--why", metavar="%REG", help="explain this register only")

    fold = command("fold", "apply peephole folds, and print the new MIR")
    _add_inputs(fold, ("text", "json"))
    fold.add_argument(
        "--rule", metavar="NAME", action="append", default=[], help="repeatable (default: all)"
    )
    fold.add_argument("--diff", action="store_true", help="print only what changes")
    fold.add_argument("--in-place", action="store_true", help="change the files themselves")

    allocate = command("allocate", "allocate registers, and print the new MIR")
    _add_inputs(allocate, ("text", "json"))
    _add_ir_input(allocate)
    allocate.add_argument("--explain", action="store_true", help="print the decisions instead")
    allocate.add_argument(
        "--summary",
        action="store_true",
        help="print only what is live at the peak, and spills",
    )
    allocate.add_argument(
        "--waves", type=_count, metavar="N", help="what if N waves per EU were asked for"
    )

    run = command("run", "run an AMDGPU function lane by lane, with no GPU")
    _add_inputs(run, ("text", "json"))
    run.add_argument("--function", metavar="NAME", help="default: the first kernel, or function")
    run.add_argument(
        "--input", metavar="LAUNCH", help="default: PATH.launch.json, or else made-up inputs"
    )
    run.add_argument("--trace", action="store_true", help="show each instruction's result")

    compare = command("compare", "look for an input on which two versions of a function differ")
    compare.add_argument("before", metavar="BEFORE", help="a .mir file, or - for stdin")
    compare.add_argument("after", metavar="AFTER", help="the same functions, at any stage")
    compare.add_argument("--function", metavar="NAME", help="only this one (default: all)")
    compare.add_argument("--input", metavar="LAUNCH", help="try only this (default: search)")
    compare.add_argument(
        "--save-input", metavar="FILE", type=Path, help="write the first difference's launch file"
    )
    compare.set_defaults(disable=[])
    _add_format(compare, ("text", "json"))
    _add_target(compare)

    waits = command("waits", "find the waits that finished AMDGPU code lacks")
    _add_inputs(waits, ("text", "json"))
    waits.add_argument("--llc", action="store_true", help="also the hazards that your llc sees")
    _add_llc(waits)

    report = command("report", "draw control flow, pressure and live ranges as one HTML page")
    report.add_argument("files", nargs=1, metavar="FILE", help="a .mir file, or - for stdin")
    report.add_argument(
        "-o", "--output", metavar="PAGE", type=Path, required=True, help="the file to write"
    )
    report.set_defaults(jobs=1, disable=[])
    _add_ir_input(report)
    _add_target(report)

    convert = command("convert", "turn a dump or a pasted body into MIR that LLVM loads")
    convert.add_argument("files", nargs="+", metavar="FILE", help="the text, or - for stdin")
    convert.add_argument("--function", metavar="NAME", help="only this one (default: all)")
    convert.add_argument(
        "--after", metavar="PASS", help="its last dump after this pass (default: its last of all)"
    )
    _add_format(convert, ("text", "json"))
    convert.set_defaults(jobs=None, disable=[])
    _add_target(convert)

    extract = command("extract", "print one function as a file of its own, with a RUN line")
    extract.add_argument("files", nargs=1, metavar="FILE", help="a .mir file, or - for stdin")
    extract.add_argument("--function", metavar="NAME", help="needed if the file has several")
    extract.add_argument(
        "--keep-ir", action="store_true", help="keep the function's IR body and debug info"
    )
    _add_format(extract, ("text", "json"))
    extract.set_defaults(jobs=1, disable=[])
    _add_target(extract)

    passes = command("passes", "show what each of llc's passes does to a function")
    passes.add_argument(
        "file", metavar="FILE", help="a .mir or .ll file; with --values also a folder"
    )
    passes.add_argument("--function", metavar="NAME", help="default: the first that llc compiles")
    passes.add_argument("--all", action="store_true", help="also the passes that change nothing")
    passes.add_argument("--model", action="store_true", help="mir-ls's own steps, with no llc")
    passes.add_argument(
        "--llc-arg", metavar="FLAG", action="append", default=[], help="repeatable: --llc-arg=-O1"
    )
    values = passes.add_argument_group("finding the pass that miscompiles an AMDGPU function")
    values.add_argument(
        "--values", action="store_true", help="name the first pass that changes what it computes"
    )
    values.add_argument("--input", metavar="LAUNCH", help="default: inputs that mir-ls finds")
    values.add_argument(
        "--save", metavar="DIR", type=Path, help="write the input, and the MIR around that pass"
    )
    values.add_argument(
        "-j",
        "--jobs",
        type=_count,
        metavar="N",
        help="for a folder, at most N cores (default: all)",
    )
    passes.set_defaults(disable=[])
    _add_format(passes, ("text", "json"))
    _add_llc(passes)
    _add_target(passes)

    _add_reduce_options(command("reduce", "cut a failing file down while it fails in the same way"))
    _add_table_options(command("tables", "make target tables from your own build of LLVM"))
    return top


def _add_reduce_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("file", metavar="FILE", help="a .mir file, or - for stdin; it is never changed")
    add(
        "--while",
        dest="condition",
        metavar="CONDITION",
        required=True,
        help="crash, verifier or differs, under the RUN line; a diagnostic's code; "
        "or ./SCRIPT, which is given a file's path and exits with 0 if it still fails",
    )
    add("-o", "--output", metavar="FILE", type=Path, help="always holds the best so far")
    add("--function", metavar="NAME", help="default: the one that fails")
    add("--line", type=_count, metavar="N", help="of the complaint (default: the first)")
    add("-j", "--jobs", type=_count, metavar="N", help="use at most N cores (default: all)")
    command.set_defaults(disable=[])
    _add_format(command, ("text", "json"))
    _add_llc(command)
    _add_target(command)


def _add_table_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--llvm-config", metavar="PATH", required=True, help="that build's llvm-config")
    add(
        "--output",
        metavar="DIR",
        type=Path,
        help="default: ~/.local/share/mir-ls/tables/llvm-VERSION",
    )
    add(
        "--backend",
        metavar="NAME",
        action="append",
        help="repeatable, or 'all'; default: those already in DIR, or all if it has none",
    )


def _tables(text: str) -> Path:
    from mir_analysis.target.folders import folder_fault

    if fault := folder_fault(Path(text)):
        raise argparse.ArgumentTypeError(fault)
    return Path(text)


def _release(text: str) -> int:
    if release := named_release(text):
        return release
    raise argparse.ArgumentTypeError(f"expected {EXPECTED_RELEASE}, not {text!r}")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a number from 1 up, not {text!r}")
    return int(text)


def _add_inputs(command: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    command.add_argument(
        "files", nargs="+", metavar="PATH", help="a .mir file, a folder of them, or - for stdin"
    )
    command.add_argument(
        "-j", "--jobs", type=_count, metavar="N", help="use at most N cores (default: all)"
    )
    _add_format(command, formats)
    command.add_argument(
        "--disable", metavar="CODE", action="append", default=[], help="leave it out; repeatable"
    )
    _add_target(command)


def _add_format(command: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    command.add_argument(
        "--format", choices=formats, default="text", help="how to print it (default: text)"
    )


def _add_ir_input(command: argparse.ArgumentParser) -> None:
    command.set_defaults(takes_ir=True)
    _add_llc(command.add_argument_group("an .ll file is compiled by your llc, up to allocation"))


def _add_llc(command: argparse._ActionsContainer) -> None:
    add = command.add_argument
    add("--llc-path", metavar="PATH", help="default: llc or llc-NN on the PATH")
    add(
        "--time-limit",
        type=_count,
        default=LLC_SECONDS,
        metavar="SECONDS",
        help=f"for each run of llc (default: {LLC_SECONDS})",
    )


def _add_target(command: argparse.ArgumentParser) -> None:
    target = command.add_argument_group("target (by default, that of the file's first RUN line)")
    target.add_argument("--mtriple", metavar="TRIPLE", help="as for llc: amdgcn-amd-amdhsa")
    target.add_argument("--mcpu", metavar="CPU", help="as for llc: gfx90a")
    target.add_argument("--mattr", metavar="FEATURES", help="as for llc: --mattr=+a,-b")
    target.add_argument(
        "--run", type=_count, metavar="N", help="use the Nth RUN line that calls llc"
    )
    target.add_argument("--tables", type=_tables, metavar="DIR", help="made by `mir-ls tables`")
    target.add_argument(
        "--llvm-release",
        type=_release,
        metavar="N",
        help=f"the LLVM that the file is for, such as {MAIN} (default: what the file shows)",
    )
