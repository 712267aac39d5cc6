"""The scheduling DAG that Triton appends to the MIR that `TRITON_DUMP_MIR` asks for.

It is a last YAML document of plain text, which LLVM does not load. Guarded by tests/dump/.
"""

from collections.abc import Sequence

from mir_analysis.problems import Code, Severity
from mir_analysis.text import DOCUMENT_MARKER

DAG_HEADING = "========== SCHEDULING DAG =========="

SCHEDULING_DAG = Code(
    "scheduling-dag",
    "A dump of Triton's ends with its scheduling DAG, which must go before LLVM loads the file.",
    f"---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n---\n{DAG_HEADING}\nregion 0 0\n",
    Severity.INFORMATION,
)


def is_dag_heading(text: str) -> bool:
    return text.rstrip() == DAG_HEADING


def dag_lines(lines: Sequence[str], heading: int) -> range:
    """The DAG's whole document, with the `---` that opens it."""
    above = next((row for row in reversed(range(heading)) if lines[row].strip()), heading)
    start = above if lines[above].rstrip() == "---" else heading
    rest = range(heading + 1, len(lines))
    ends = (row for row in rest if DOCUMENT_MARKER.match(lines[row]))
    return range(start, next(ends, len(lines)))
