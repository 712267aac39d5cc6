"""What can still be made out on a line that does not parse.

A half-typed instruction should keep defining its result, and a half-typed label should keep
starting its block; otherwise one slip would move every hint and spread errors over the function.
"""

import re

import lark

from mir_analysis.syntax import grammar, templates
from mir_analysis.syntax.nodes import Kind, Token

_OPAQUE = re.compile(r'"[^"]*"?|/\*.*?(?:\*/|$)|;.*|::.*')
_LABEL = re.compile(r"\s*(?P<LABEL>bb\.[0-9]+(?:\.[-\w.$]*)?)", re.ASCII)
_LISTING = re.compile(r"\s*(?:(?P<SUCCESSORS>successors)|(?P<LIVEINS>liveins))\b")
_OPCODE = re.compile(r"(?<![-\w%$.:@])(?P<OPCODE>[a-z]{0,2}[0-9]?[A-Z]\w*)", re.ASCII)
_OPERAND = re.compile(
    r"""(?P<BLOCK>%bb\.[0-9]+)
      | %(?:subreg|stack|fixed-stack|const|jump-table|ir|ir-block|bb)\.[-\w.$]*
      | (?<![-\w])(?P<REGISTER_FLAG>implicit-def|implicit|def|undef|early-clobber|internal)(?=\ )
      | (?:(?P<VIRTUAL>%(?:[0-9]+|[A-Za-z_][-\w$]*)) | (?P<PHYSICAL>\$\w+))
        (?:\.(?P<SUBREG>\w+))? (?::(?P<CLASS>\w+))?
        (?:\((?P<TYPE>(?:[spif]|bf)[0-9]+|<(?:vscale\ x\ )?[0-9]+\ x\ (?:[spif]|bf)[0-9]+>))?""",
    re.VERBOSE | re.ASCII,
)


def salvage(line: str) -> list[templates.Template]:
    code = _OPAQUE.sub(lambda match: " " * len(match[0]), line)
    if match := _LABEL.match(code):
        return [templates.label(grammar.layout(_tokens(match), "LABEL")[0])]
    if match := _LISTING.match(code):
        [keyword] = _tokens(match)
        wanted = "block" if keyword.type == "SUCCESSORS" else "register"
        listed = [piece for piece in _operands(code, 0) if piece.rule == wanted]
        return [templates.listing(*grammar.layout([keyword, *listed], keyword.type))]
    made = [_instruction(code)]
    text = line.partition(";")[0].rstrip()
    if text.endswith(("{", "}")):
        role = "OPEN" if text[-1] == "{" else "CLOSE"
        made.append(templates.brace(Token(role, len(text) - 1, len(text))))
    return made


def _instruction(code: str) -> templates.Template:
    opcode = _OPCODE.search(code)
    if opcode:
        [head] = _tokens(opcode)
    else:
        head = lark.Token("OPCODE", "", start_pos=len(code.rstrip()))
    start = opcode.start() if opcode else len(code)
    pieces = _operands(code, results_end=code.find("=") if "=" in code else start)
    before = [piece for piece in pieces if piece.part.start < start]
    children: list[lark.Token | grammar.ParsedPhrase] = [*before, head, *pieces[len(before) :]]
    return templates.instruction(*grammar.layout(children, "OPCODE"), is_broken=True)


def _operands(code: str, results_end: int) -> list[grammar.ParsedPhrase]:
    pieces = []
    flags: list[lark.Token] = []
    for match in _OPERAND.finditer(code):
        tokens = _tokens(match)
        if match["REGISTER_FLAG"]:
            flags += tokens
            continue
        if match["BLOCK"]:
            pieces.append(grammar.piece("block", tokens, Kind.BLOCK))
        elif tokens:
            rule = "result" if match.start() < results_end else "register"
            pieces.append(grammar.piece(rule, flags + tokens, Kind.REGISTER))
        flags = []
    return pieces


def _tokens(match: re.Match[str]) -> list[lark.Token]:
    """The groups of the patterns above are named after the grammar's terminals."""
    groups = match.groupdict().items()
    return [lark.Token(role, text, start_pos=match.start(role)) for role, text in groups if text]
