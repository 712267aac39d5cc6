"""A read after a `killed` or `dead` flag, of a virtual or a physical register."""

from collections.abc import Sequence

from mir_analysis.problems import Code, Fix, Note, Problem, Severity
from mir_analysis.syntax.nodes import Operand
from mir_analysis.text import Span
from mir_analysis.verify.edits import flag_span, without_flag

USE_AFTER_KILL = Code(
    "use-after-kill",
    "A register is read after a `killed` or `dead` flag has ended its value.",
    "bb.0:\n  %0:sreg_32 = S_MOV_B32 0\n  S_NOP 0, implicit killed %0\n  S_NOP 0, implicit %0\n",
)
HIDDEN_USE_AFTER_KILL = Code(
    "hidden-use-after-kill",
    "A register is read after a `killed` or `dead` flag, where llc does not check.",
    "---\nname: f\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 0\n"
    "    S_NOP 0, implicit killed %0\n    S_NOP 0, implicit %0\n...\n",
    Severity.WARNING,
)


def use_after_kill(
    name: str, use: Span, ends: Sequence[tuple[Operand, Span]], *, is_tracked: bool
) -> Problem:
    """`ends` has the operands whose flags must go for the read at `use` to be sound."""
    flags = ["dead" if operand.flags.is_def else "killed" for operand, _ in ends]
    pairs = list(zip(ends, flags, strict=True))
    message = f"`{name}` is read after `{flags[0]} {ends[0][0].name}` has ended its value"
    if not is_tracked:
        message += "; llc checks this only with `tracksRegLiveness: true`"
    return (USE_AFTER_KILL if is_tracked else HIDDEN_USE_AFTER_KILL).at(
        use,
        message,
        notes=[Note(flag_span(*end, flag), f"`{end[0].name}` ends here") for end, flag in pairs],
        fixes=[
            Fix(
                f"Remove the `{flags[0]}` flag of `{ends[0][0].name}`",
                tuple(without_flag(*end, flag) for end, flag in pairs),
            )
        ],
    )
