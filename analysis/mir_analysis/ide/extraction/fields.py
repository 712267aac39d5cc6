"""The YAML fields that an extracted function needs."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from mir_analysis.ide.extraction.body import TEXT
from mir_analysis.ir.header import Header, read_header
from mir_analysis.ir.header_registers import Registers
from mir_analysis.syntax.outline import Section
from mir_analysis.text import has_content

_DEBUG_FIELDS = frozenset(
    [
        "debugInstrRef",
        "tracksDebugUserValues",
        "debugValueSubstitutions",
        "entry_values",
        "callSites",
    ]
)
_SCALAR = r"""(?:'(?:[^']|'')*'|"[^"]*"|[^,}\n]*[^,}\s])"""
_IR_KEY = rf"(?:name|debug-info-(?:variable|expression|location)): *{_SCALAR}"
_IR_OF_STACK_OBJECT = re.compile(rf",\s*{_IR_KEY}|\n +{_IR_KEY}(?=\n|$)")
_IR_NAME = re.compile(r"(%(?:stack|bb)\.\d+)\.[-\w.$]+")
_NO_VREG = r"%(?:bb|stack|fixed-stack|const|jump-table|subreg|ir|ir-block)\."
_VREG = re.compile(rf"{TEXT}|`[^`]*`|(?!{_NO_VREG})(%[-\w$]+)(?:\.\w+)?(:)?")
_LIVE_IN_VREG = re.compile(r""",\s*virtual-reg: *['"](%\d+)['"]""")
_FLAT_MAPPING = re.compile(r"^(( *)\w+):((?:\n\2 +\w[-\w]*: +[^\n#]+)+)$(?!\n\2 )", re.MULTILINE)
_PADDED_KEY = re.compile(r"^( *[-\w]+): +", re.MULTILINE)
_WIDTH = 100


def needed_fields(section: Section, body: list[str], *, keeps_ir: bool) -> list[str]:
    """`section` has lost its default fields already."""
    fields = {key: _plain(text) for key, text in section.fields.items()}
    mentions = list(_vregs("\n".join(body)))
    in_body = list(dict.fromkeys(name for name, _ in mentions))
    if not keeps_ir:
        fields = {k: _without_ir(k, text) for k, text in fields.items() if k not in _DEBUG_FIELDS}
    header = read_header(fields)
    used = set(in_body)
    if "liveins" in fields:
        fields["liveins"] = _LIVE_IN_VREG.sub(
            lambda match: match[0] if match[1] in used else "", fields["liveins"]
        )
    if "registers" in fields:
        elsewhere = [
            name
            for key, text in fields.items()
            if key != "registers"
            for name in re.findall(r"%\d+", text)
        ]
        classed = {name for name, has_class in mentions if has_class}
        entries = _needed_registers(header, fields.get("liveins", ""), in_body, elsewhere, classed)
        fields["registers"] = _registers_field(header.registers, entries)
    return [
        line for text in fields.values() for line in _FLAT_MAPPING.sub(_joined, text).splitlines()
    ]


def _joined(mapping: re.Match[str]) -> str:
    """Rewrites a block mapping in braces. A top-level one stays unless it then fits on a line."""
    key, indent, block = mapping.groups()
    first, *others = (line.strip() for line in block.strip().split("\n"))
    if any("," in entry and entry[-1] not in "'}]" for entry in (first, *others)):
        return mapping[0]
    lines = [f"{key}: {{ {first}"]
    for entry in others:
        if len(f"{lines[-1]}, {entry} }}") <= _WIDTH:
            lines[-1] += f", {entry}"
        else:
            lines[-1] += ","
            lines.append(f"{indent}  {entry}")
    return "\n".join(lines) + " }" if indent or len(lines) == 1 else mapping[0]


def _plain(text: str) -> str:
    lines = (line.rstrip() for line in text.split("\n") if has_content(line, "#"))
    return _PADDED_KEY.sub(r"\1: ", textwrap.dedent("\n".join(lines)))


def _without_ir(key: str, text: str) -> str:
    if key in ("stack", "fixedStack"):
        return _IR_OF_STACK_OBJECT.sub("", text)
    return _IR_NAME.sub(r"\1", text)


def _vregs(text: str) -> Iterator[tuple[str, bool]]:
    """Each mention of a virtual register, and whether it gives the class."""
    return ((match[1], bool(match[2])) for match in _VREG.finditer(text) if match[1])


def _needed_registers(
    header: Header, live_ins: str, in_body: list[str], elsewhere: list[str], classed: set[str]
) -> list[str]:
    """The entries that give a class, a hint or a flag, and those that keep the registers' order.

    llc numbers registers as it meets them, whatever their names, and allocators break ties by
    number. So entries can go only from the end of the list, as long as llc then meets their
    registers in the same order.
    """
    table = header.registers
    used = {*in_body, *elsewhere}
    hints = [table.preferred[name] for name in used & table.preferred.keys()]
    while hints:
        if (hint := hints.pop()) not in used:
            used.add(hint)
            hints.append(table.preferred.get(hint, hint))
    listed = [name for name in table if name in used]
    unlisted_order = _unique([*(name for name, _ in _vregs(live_ins.replace('"', "'"))), *in_body])
    met_early = {table.preferred.get(name) for name in listed}
    place = {name: index for index, name in enumerate(unlisted_order)}
    limit = min((place[name] for name in place if name not in table), default=len(place))
    while listed:
        name = listed[-1]
        says_more = name not in classed or name in table.preferred or name in table.flags
        if says_more or name in met_early or place[name] > limit:
            break
        limit = place[listed.pop()]
    return listed


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _registers_field(table: Registers, names: list[str]) -> str:
    entries = [f"  - {_entry(table, name)}" for name in names]
    return "\n".join(["registers:", *entries]) if entries else ""


def _entry(table: Registers, name: str) -> str:
    parts = [f"id: {name[1:]}", f"class: {table.classes[name]}"]
    if name in table.preferred:
        parts.append(f"preferred-register: '{table.preferred[name]}'")
    if name in table.flags:
        parts.append(f"flags: [ {', '.join(flag.text for flag in table.flags[name])} ]")
    return f"{{ {', '.join(parts)} }}"
