"""Compares our estimate of a function's registers and spills with what llc really gives it.

Guarded by tests/llvm/test_usage.py.
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from mir_analysis.dump.usage import UsageFormat
from mir_analysis.ide.allocation.report import LABEL
from mir_analysis.regalloc.events import Refusal
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.unit import Unit
from mir_ls.llvm.arguments import option_of, without
from mir_ls.llvm.errors import output_of, unexpected
from mir_ls.llvm.inputs import LlcCall, compilable, compile_flags, text_for
from mir_ls.llvm.llc import Llc, target_flags, triple_flag
from mir_ls.llvm.pipeline import Pipeline, ask_pipeline
from mir_ls.llvm.process import Failure, Finished
from mir_ls.llvm.program import with_cpu
from mir_ls.llvm.start import Start, start_arguments

_STARTS_WHEN_SCHEDULED = (("start-before", "greedy"), ("start-after", "machine-scheduler"))
_DUMP = re.compile(r"^# \*\*\* IR Dump Before .* \(([\w-]+)\) \*\*\*:?$", re.MULTILINE)


class Comparison(NamedTuple):
    """A prepared run of llc. `spilled` counts the spill instructions already in the source."""

    call: LlcCall
    function: str
    start: Start
    spilled: Counter[str | None]
    triple: list[str]
    usage_format: UsageFormat

    def summary(self, llc: Llc, seconds: float) -> str | None:
        """llc's figures in one line, under its name. None if some depend on an unknown callee."""
        _, found = self._run(llc, seconds)
        is_complete = self.usage_format.is_complete(found)
        return f"{llc}: {self.usage_format.summary(found)}" if is_complete else None

    def text(self, llc: Llc, seconds: float, estimate: Mapping[str, int] | Refusal) -> str:
        pipeline, theirs = self._run(llc, seconds)
        start = " ".join(pipeline.arguments(self.start.arguments))
        ours = {} if isinstance(estimate, Refusal) else estimate
        rows = [("", str(llc), LABEL)] + [
            (title, str(theirs.get(key, "-")), str(ours.get(key, "-")))
            for key, title in self.usage_format.titles.items()
        ]
        notes = [
            f"llc ran with {start}, because {self.start.reason}.",
            "Spills and reloads count instructions, each of which may move several registers.",
        ]
        if self.usage_format.titles.keys() - theirs.keys():
            notes.append("llc gives no number for what depends on a caller or an unknown callee.")
        if isinstance(estimate, Refusal):
            notes.append(f"No {LABEL}: {estimate}.")
        table = [f"{title:<14}{real:>{len(str(llc))}}  {guess:>15}" for title, real, guess in rows]
        return "\n".join([f"The allocation of {self.function}", "", *table, "", *notes, ""])

    def _run(self, llc: Llc, seconds: float) -> tuple[Pipeline, dict[str, int]]:
        arguments, text = self.call
        pipeline = ask_pipeline(llc, [*self.triple, *arguments], seconds)
        finished = llc.run(pipeline.arguments(arguments), text, seconds=seconds)
        return pipeline, self._figures(pipeline, finished)

    def _figures(self, pipeline: Pipeline, finished: Finished) -> dict[str, int]:
        llc = pipeline.llc
        found = self.usage_format.read(output_of(llc, finished), self.function)
        if found is None:
            raise unexpected(llc, finished)
        parts = _DUMP.split(finished.stderr)
        dumps = dict(zip(parts[1::2], parts[2::2], strict=True))
        lowered_by = {
            pipeline.name(name): opcodes
            for name, opcodes in self.usage_format.spill_opcodes.items()
        }
        if dumps.keys() >= lowered_by.keys():
            counts: Counter[str | None] = Counter()
            for name, opcodes in lowered_by.items():
                counts.update(match.lastgroup for match in opcodes.finditer(dumps[name]))
            counts -= self.spilled
            found |= {"spills": counts["spills"], "reloads": counts["reloads"]}
        return found


def comparison(document: Document, unit: Unit, *, is_asked: bool = True) -> Comparison:
    """A run that nobody asked for gets none of the RUN line's flags but the target."""
    document, unit = compilable(document, unit)
    name, start = unit.name or "", _start(document, unit)
    flags = compile_flags(document) if is_asked else target_flags(document)
    text = text_for(document, unit)
    target = unit.context.target
    usage_format = backend_of(target).usage_format()
    if usage_format is None:
        raise Failure("mir-ls cannot read the register usage that llc reports for this target")
    if target and (cpu := target.spec.cpu):
        # llc allocates for the function's "target-cpu", but counts the occupancy by -mcpu.
        flags = [*without(flags, ["mcpu"]), f"-mcpu={cpu}"]
        text = with_cpu(text, cpu)
    arguments = [
        *without(flags, [option_of(word) for word in start.arguments]),
        *start.arguments,
        f"-print-before={','.join(usage_format.spill_opcodes)}",
        f"-filter-print-funcs={name}",
        *("-asm-verbose", "-x=mir", "-o=-"),
    ]
    code = " ".join(instr.opcode for instr in unit.machine.instructions)
    spilled = Counter(
        match.lastgroup
        for opcodes in usage_format.spill_opcodes.values()
        for match in opcodes.finditer(code)
    )
    return Comparison(
        LlcCall(arguments, text), name, start, spilled, triple_flag(document), usage_format
    )


def _start(document: Document, unit: Unit) -> Start:
    """Code that has left SSA form may be scheduled already, so llc must keep its order."""
    start = start_arguments(document, unit)
    if unit.facts.properties.is_ssa or unit.facts.has_generic_opcodes:
        return start
    for option, name in _STARTS_WHEN_SCHEDULED:
        if document.run_line and document.run_line.value(option) == name:
            return Start((f"-{option}={name}",), "the RUN line starts there")
    reason = f"{start.reason}, so it may be scheduled already"
    return Start((*start.arguments, "-enable-misched=false"), reason)
