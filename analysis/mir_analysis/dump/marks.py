"""How a dump is recognised, once its lines have no prefix."""

from mir_analysis.text import BOM

HEADING = "# Machine code for function "
REPORT = "*** Bad machine code: "


def has_dump(lines: list[str]) -> bool:
    return any(bare(line).startswith((HEADING, REPORT)) for line in lines if "achine code" in line)


def bare(line: str) -> str:
    return line.removeprefix(BOM).strip()
