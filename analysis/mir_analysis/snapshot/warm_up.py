"""Does at start-up what the first document would otherwise wait for."""

from mir_analysis.flow.models import model_for
from mir_analysis.syntax.line import parse_line
from mir_analysis.target.backend import DEFAULT_BACKEND
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import load_target

# lark compiles a lexer for each state that it first reaches.
_WARM_UP = (
    "bb.0 (%ir-block.0): successors: %bb.1(0x1), %bb.2",
    "liveins: $a, $b",
    "undef %0.a:b, dead %1:_(s1) = nsw A 0, %2.a, killed $a, @a + 1, %bb.0, implicit $b",
    "A %stack.0, %subreg.a :: (volatile load (s32) from %ir.a + 4, align 4, addrspace 1)",
)


def warm_up() -> None:
    for line in _WARM_UP:
        parse_line(line)
    model_for(load_target(TargetSpec(DEFAULT_BACKEND)))
