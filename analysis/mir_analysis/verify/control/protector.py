"""Once the frame is laid out, the stack protector must lie beyond every local variable."""

import re
from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.problems import Code, Note, Problem
from mir_analysis.releases.syntax import VerifierRule

STACK_PROTECTOR = Code(
    "stack-protector",
    "A local variable overlaps the stack protector, or lies on its unprotected side.",
    "---\nname: f\nframeInfo:\n  stackSize: 16\n  stackProtector: '%stack.0'\nstack:\n"
    "  - { id: 0, offset: -16, size: 8 }\n  - { id: 1, offset: -8, size: 8 }\n"
    "body: |\n  bb.0:\n...\n",
    flags="-mtriple=aarch64",
)

_REFERENCE = re.compile(r"%stack\.([0-9]{1,10})")


def check_stack_protector(context: Context) -> Iterator[Problem]:
    info, stack = context.header.frame_info, context.header.stack
    match = _REFERENCE.match(info.get("stackProtector").text)
    guard = stack.get(int(match[1])) if match else None
    if guard is None or context.target is None or not info.get("stackSize").integer:
        return
    if not VerifierRule.STACK_PROTECTOR_PLACE.holds_in(context.release):
        return
    grows_down = context.target.fact("stack_grows_down")
    for number, local in stack.items():
        if local is guard or local.type != "default" or local.stack_id != "default":
            continue
        if guard.offset < local.offset + local.size and local.offset < guard.offset + guard.size:
            fault = "overlaps"
        elif local.offset >= guard.offset if grows_down else local.offset <= guard.offset:
            fault = "lies on the unprotected side of"
        else:
            continue
        message = f"`%stack.{number}` {fault} the stack protector"
        yield STACK_PROTECTOR.at(local.span, message, notes=[Note(guard.span, "the protector")])
        return
