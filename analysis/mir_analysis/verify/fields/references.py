"""YAML strings that hold one token of MIR: a register, a block, a stack object."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.ir.context import Context
from mir_analysis.problems import Code, Problem
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.verify.names import look_up
from mir_analysis.verify.suggestions import complaint

BAD_REFERENCE = Code(
    "yaml-reference",
    "A YAML value is not the register, block or stack object that its key needs.",
    "---\nname: f\nliveins:\n  - { reg: 'vgpr0' }\nbody: |\n  bb.0:\n...\n",
)


class Form(NamedTuple):
    """`role` is the token's in mir.lark, if it is a name to look up."""

    description: str
    pattern: str
    sigil: str
    role: str = ""

    def token(self, text: str) -> str | None:
        match = re.fullmatch(rf"\s*({self.pattern})\s*(?:;.*)?", text)
        return match[1] if match else None


_NAME = r"[-\w.$]*"
PHYSICAL = Form("a physical register", r"\$[-\w$]+", "$", "PHYSICAL")
VIRTUAL = Form("a numbered virtual register, such as `%0`", r"%[0-9]{1,10}", "%")
BLOCK = Form("a block, such as `%bb.0`", rf"%bb\.[0-9]{{1,10}}(?:\.{_NAME})?", "%")
STACK = Form("an object of `stack:`", rf"%stack\.[0-9]{{1,10}}(?:\.{_NAME})?", "%", "STACK")


def check_reference(context: Context, node: YamlNode, form: Form) -> Iterator[Problem]:
    """A value that is absent, or is no string, is a matter for the schema."""
    if node.kind is not YamlKind.SCALAR:
        return
    token = form.token(node.text)
    if token is None:
        found = f"`{node.text[:40]}`" if node.text else "nothing"
        mended = form.token(form.sigil + node.text.lstrip("%$"))
        is_known = mended and not (form.role and look_up(context, form.role, mended))
        meant = [mended] if mended and is_known and node.is_quoted else []
        message = f"expected {form.description}, found {found}"
        yield complaint(BAD_REFERENCE, message, meant)(node.text_span)
    elif form.role and (unknown := look_up(context, form.role, token)):
        yield unknown(node.text_span)


def check_optional(context: Context, node: YamlNode, form: Form) -> Iterator[Problem]:
    """For a key whose value may be ''."""
    if node.text:
        yield from check_reference(context, node, form)
