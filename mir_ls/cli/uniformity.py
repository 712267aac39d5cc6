"""`mir-ls uniformity`"""

import argparse
import json
from collections.abc import Iterator

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.divergence.marks import branch_hints
from mir_analysis.ide.divergence.report import block_uniformities, llc_listing, reasons
from mir_analysis.snapshot import Document
from mir_analysis.text import has_content
from mir_analysis.uniformity.analysis import why_not_applicable
from mir_analysis.uniformity.states import UniformityInfo, ValueState
from mir_analysis.unit import Unit
from mir_ls.cli.inputs import Output, for_each_file
from mir_ls.cli.messages import as_text, complaint, obstacles


def run(options: argparse.Namespace) -> int:
    return for_each_file(options, _report)


def _report(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    stderr = obstacles(name, document, found, colour=options.colour_stderr)
    why = options.why and f"%{options.why.removeprefix('%')}"
    analysed = [(unit, result) for unit in document.units if (result := unit.uniformity)]
    if why and analysed and not any(why in result.code.definition for _, result in analysed):
        stderr += complaint(name, f"no function in SSA form defines {why}")
    if options.format == "json":
        functions = [_function(document, unit, why) for unit in document.units]
        return Output(json.dumps({"file": name, "functions": functions}) + "\n", stderr)
    for unit in document.units:
        if reason := why_not_applicable(unit.facts):
            stderr += complaint(name, f"{unit.name}: uniformity does not apply: {reason}")
    lines: list[str] = []
    for unit, result in analysed:
        if why:
            lines += _explanation(name, document, unit, result, why)
        elif options.format == "llc":
            lines += llc_listing(unit, result)
        else:
            lines += _listing(name, document, unit, result)
    return Output(as_text(lines), stderr)


def _listing(name: str, document: Document, unit: Unit, result: UniformityInfo) -> Iterator[str]:
    values = [value for block in block_uniformities(unit, result) for value in block.values]
    first, texts = unit.section.body_line, unit.section.body.texts
    branches = branch_hints(document, first, first + len(texts) - 1)
    states: dict[int, dict[str, None]] = {}
    for value in values:
        states.setdefault(value.line, {})[value.state] = None
    labels = {line: ", ".join(found) for line, found in states.items()}
    labels |= {hint.position.line: hint.label for hint in branches}
    count = sum(value.state is ValueState.DIVERGENT for value in values)
    summary = f"{count} of {len(values)} values are divergent"
    yield f"{name}: {unit.name}: {summary if values else 'no virtual register to judge'}"
    width = max(map(len, labels.values()), default=0)
    for line, text in enumerate(texts, first):
        if has_content(text):
            yield f"{line + 1:>5}  {labels.get(line, ''):<{width}} |{text.rstrip()}"
    yield ""


def _explanation(
    name: str, document: Document, unit: Unit, result: UniformityInfo, register: str
) -> Iterator[str]:
    if register in result.code.definition:
        state = result.state(register)
        article = "a " if state is ValueState.LANE_MASK else ""
        yield f"{name}: {unit.name}: {register} is {article}{state}"
        for line, text in reasons(document, unit, result, register):
            yield f"{name}:{line + 1}: {text}"


def _function(document: Document, unit: Unit, why: str | None) -> dict[str, object]:
    result = unit.uniformity
    blocks = [
        {
            "name": block.name,
            "divergent_terminator": block.divergent_terminator,
            "values": [
                {
                    "register": register,
                    "line": line + 1,
                    "divergent": state is ValueState.DIVERGENT,
                    "state": state,
                }
                for register, line, state in block.values
            ],
        }
        for block in (block_uniformities(unit, result) if result else [])
    ]
    entry = {"name": unit.name, "not_applicable": why_not_applicable(unit.facts), "blocks": blocks}
    if not (why and result and why in result.code.definition):
        return dict(entry)
    steps = reasons(document, unit, result, why)
    return {**entry, "why": [{"line": line + 1, "text": text} for line, text in steps]}
