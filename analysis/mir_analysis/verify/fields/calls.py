"""`callSites` and `calledGlobals`, whose entries point at calls by their position."""

from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Code, Edit, Fix, Note, Problem, Severity
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.text import Span
from mir_analysis.verify.fields.references import PHYSICAL, check_reference
from mir_analysis.verify.layout import head_span
from mir_analysis.verify.names import look_up

BAD_CALL_SITE = Code(
    "call-site",
    "An entry of `callSites` or `calledGlobals` points at no call, or llc is not told to use it.",
    "---\nname: f\ncalledGlobals:\n  - { bb: 1, offset: 0, callee: f, flags: 0 }\n"
    "body: |\n  bb.0:\n...\n",
)
CALL_SITES_NEED_FLAG = Code(
    "call-sites-need-flag",
    "llc loads `callSites` only with `-emit-call-site-info`, and no RUN line says how it is run.",
    "---\nname: f\ncallSites: [{ bb: 0, offset: 0 }]\nbody: |\n  bb.0:\n"
    "    CALL64pcrel32 &g, csr_64, implicit $rsp, implicit $ssp\n...\n",
    Severity.WARNING,
    flags="",
)

_SWITCH = "emit-call-site-info"


def check_call_fields(context: Context) -> Iterator[Problem]:
    sites = context.header.field("callSites")
    for site in sites.items:
        for argument in site.get("fwdArgRegs").items:
            yield from check_reference(context, argument.get("reg"), PHYSICAL)
    for entry in context.header.field("calledGlobals").items:
        callee = entry.get("callee")
        if callee.kind is YamlKind.SCALAR and look_up(context, "GLOBAL", f'@"{callee.text}"'):
            yield BAD_CALL_SITE.at(callee.text_span, f"the IR has no global `@{callee.text}`")

    if not sites.items:
        return
    run, key = context.run_line, Span("callSites", 0, 0, len("callSites"))
    message = f"llc refuses `callSites` unless it is run with `-{_SWITCH}`"
    if run is None:
        # Nothing says how llc will be called, and with the flag it loads the file.
        yield CALL_SITES_NEED_FLAG.at(key, message)._replace(cause=_SWITCH)
    elif not (run.switch(_SWITCH) or run.switch("call-graph-section")):
        edit = Edit(run.span._replace(start=run.span.end), f" -{_SWITCH}")
        yield BAD_CALL_SITE.at(
            key,
            message,
            notes=[Note(run.span, "this command lacks it")],
            fixes=[Fix(f"Add `-{_SWITCH}` to the RUN line", (edit,))],
        )


def check_call_positions(facts: FunctionFacts) -> Iterator[Problem]:
    header = facts.function.header
    for entry in header.field("callSites").items + header.field("calledGlobals").items:
        yield from _check_position(facts.function, entry.get("bb"), entry.get("offset"))


def _check_position(function: Function, bb: YamlNode, offset: YamlNode) -> Iterator[Problem]:
    """Both count from 0 in the order of the text, whatever numbers the labels have."""
    index, place = bb.integer, offset.integer
    if index is None or place is None or min(index, place) < 0:
        return
    if index >= len(function.blocks):
        message = f"`bb` counts blocks from 0, and this function has {len(function.blocks)}"
        yield BAD_CALL_SITE.at(bb.span, message)
        return
    block = function.blocks[index]
    chunks = [function.chunks[number] for number in block.chunks]
    problem = None
    for chunk in chunks:
        if place < len(chunk.sketches):
            row, _, sample = chunk.sketches[place]
            opcode = function.target and function.target.opcode(sample.instruction.opcode)
            if opcode and not opcode.is_call:
                note = Note(head_span(chunk, row, chunk.instruction(place)), "it points here")
                message = f"this entry must point at a call, not at `{opcode.name}`"
                problem = BAD_CALL_SITE.at(offset.span, message, notes=[note])
            break
        place -= len(chunk.sketches)
    else:
        count = sum(len(chunk.sketches) for chunk in chunks)
        message = f"`offset` counts instructions from 0, and {block.name} has {count}"
        problem = BAD_CALL_SITE.at(offset.span, message)
    if problem and not any(shape.mistake for chunk in chunks for shape in chunk.shapes):
        yield problem
