"""Properties that the YAML claims, against what the body shows."""

from collections.abc import Iterator

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.problems import Code, Edit, Fix, Note, Problem
from mir_analysis.text import Span
from mir_analysis.verify.layout import head_span

NOT_SSA = Code(
    "not-ssa",
    "A function with `isSSA: true` defines a register twice, or only in part.",
    "---\nname: f\nisSSA: true\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 0\n"
    "    %0:sreg_32 = S_MOV_B32 1\n...\n",
)
FALSE_PROPERTY = Code(
    "false-property",
    "The body contradicts `noPhis`, `noVRegs` or `hasFakeUses`.",
    "---\nname: f\nnoVRegs: true\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 0\n...\n",
)


def check_properties(facts: FunctionFacts) -> Iterator[Problem]:
    header = facts.function.header
    if header.flag("isSSA") and not facts.is_defined_once:
        yield from _not_ssa(facts)
    if header.flag("noPhis") and facts.properties.has_phis:
        yield _false(facts, "noPhis", "a PHI", head_span(*next(facts.instructions(*PHIS))))
    if header.flag("noVRegs") and facts.properties.has_virtual_registers:
        names = next((found.names for found in facts.mentions if found.names), ())
        spans = sorted((next(facts.occurrences(n)).span for n in names), key=lambda s: s[1:])
        yield _false(facts, "noVRegs", "a virtual register", next(iter(spans), None))
    if header.flag("hasFakeUses") is False and "FAKE_USE" in facts.opcodes:
        span = head_span(*next(facts.instructions("FAKE_USE")))
        yield _false(facts, "hasFakeUses", "a `FAKE_USE`", span)


def _false(facts: FunctionFacts, key: str, what: str, example: Span | None) -> Problem:
    node = facts.function.header.field(key)
    return FALSE_PROPERTY.at(
        node.span,
        f"`{key}` is {str(node.boolean).lower()}, but the function has {what}",
        notes=[Note(example, "here is one")] if example else [],
        fixes=[_flipping(facts, key)],
    )


def _flipping(facts: FunctionFacts, key: str) -> Fix:
    node = facts.function.header.field(key)
    value = str(not node.boolean).lower()
    return Fix(f"Set `{key}: {value}`", (Edit(node.span, value),))


def _not_ssa(facts: FunctionFacts) -> Iterator[Problem]:
    """Only the first such register is an error, since the property may be the mistake."""
    claim = Note(facts.function.header.field("isSSA").span, "`isSSA` is set here")
    fixes = [_flipping(facts, "isSSA")]
    seen: set[str] = set()
    for found in facts.mentions:
        for name in found.definitions:
            if name not in seen and not found.defines_a_part:
                seen.add(name)
                continue
            seen.add(name)
            results = [each for each in facts.occurrences(name) if each.operand.flags.is_def]
            if part := next((each for each in results if each.operand.subreg), None):
                message = f"in SSA form `{name}` is defined whole; build it with `REG_SEQUENCE`"
                yield NOT_SSA.at(part.span, message, notes=[claim], fixes=fixes)
                return
            if len(results) > 1:
                notes = [Note(results[0].span, "the first definition is here"), claim]
                message = f"`{name}` is defined again, which SSA form does not allow"
                yield NOT_SSA.at(results[1].span, message, notes=notes, fixes=fixes)
                return
