"""How a dump is recognised, once its lines have no prefix."""

import re

from mir_analysis.text import BOM

HEADING = "# Machine code for function "
REPORT = "*** Bad machine code: "

_YAML = re.compile(rf"""{BOM}?(?:---[ \t]+\|| *+["']?(?:name|body)["']?[ \t]*+:)""")


def has_dump(lines: list[str]) -> bool:
    return any(bare(line).startswith((HEADING, REPORT)) for line in lines if "achine code" in line)


def has_yaml(lines: list[str]) -> bool:
    """Whether some line could make the text a `.mir` file, depending on those around it."""
    suspects = (line for line in lines if "name" in line or "body" in line or "---" in line)
    return any(map(_YAML.match, suspects))


def bare(line: str) -> str:
    return line.removeprefix(BOM).strip()
