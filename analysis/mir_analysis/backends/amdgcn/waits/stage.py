"""Whether a function looks as if its waits have been inserted. When in doubt, it does not."""

from mir_analysis.backends.amdgcn.waits.counters import WAITS
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.syntax.run_lines import RunLine

#: Opcodes that are gone once `si-insert-waitcnts` has run.
_EARLY_OPCODES = frozenset({"COPY", "S_WAITCNT_lds_direct", *(f"{name}_soft" for name in WAITS)})
_EARLY_PREFIXES = ("G_", "SI_SPILL_", "ADJCALLSTACK", "ATOMIC_FENCE")
_INSERTION = "si-insert-waitcnts"
#: Passes that run only after that one. `post-RA-hazard-rec` and those of `S_DELAY_ALU` and branch
#: relaxation do too, but tests start at them with code that is written by hand, without waits.
_FINAL_PASSES = frozenset({"livedebugvalues", "unpack-mi-bundles", "stack-frame-layout"})


def looks_finished(facts: FunctionFacts) -> bool:
    opcodes = facts.opcodes
    if facts.mentions_registers or WAITS.isdisjoint(opcodes):
        return False
    if any(name in _EARLY_OPCODES or name.startswith(_EARLY_PREFIXES) for name in opcodes):
        return False
    run_line = facts.function.context.run_line
    return run_line is None or not _feeds_a_pass(run_line)


def _feeds_a_pass(run_line: RunLine) -> bool:
    return (
        any(run_line.value(option) not in (None, "none") for option in ("run-pass", "passes"))
        or run_line.value("start-before") not in (None, *_FINAL_PASSES)
        or run_line.value("start-after") not in (None, _INSERTION, *_FINAL_PASSES)
    )
