"""Which of our own checks mean something in a dump."""

from mir_analysis.problems import Problem
from mir_analysis.unit import Unit

# A dump has no IR, and does not say which registers the function reserves.
_NOT_IN_DUMPS = frozenset(
    {"indentation", "undefined-in-ir", "undefined-physical-register", "yaml-unknown-key"}
)
# These may only mean that the rest of the function was not pasted.
_NOT_IN_FRAGMENTS = _NOT_IN_DUMPS | {
    "allocatable-live-in",
    "block-end",
    "call-frame",
    "extra-successor",
    "misplaced-line",
    "missing-class",
    "missing-type",
    "not-dominated",
    "not-live-out",
    "phi-inputs",
    "undefined-block",
    "undefined-object",
    "undefined-virtual-register",
    "unwritten-lanes",
}


def problems_in_dump(unit: Unit) -> list[Problem]:
    unsure = _NOT_IN_FRAGMENTS if unit.section.is_fragment else _NOT_IN_DUMPS
    return [p for p in unit.problems if p.code.name not in unsure and not p.is_misprint]
