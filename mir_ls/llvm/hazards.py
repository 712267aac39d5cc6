"""What the hazard passes of the user's llc would add to finished code, and on which lines.

llc prints each function twice, with and without those passes. The print without them has the
source's instructions in the source's order, so it ties each difference to a line.

Guarded by tests/llvm/test_hazards.py.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from mir_analysis.ide.diagnostics import Diagnostic, QuickFix, TextEdit
from mir_analysis.ide.dumps.repair import repair
from mir_analysis.ide.edits import edited_lines
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit
from mir_analysis.words import listed
from mir_ls.llvm.errors import on_line, printed_mir, refusal
from mir_ls.llvm.inputs import alone, compile_flags, text_for
from mir_ls.llvm.llc import Llc, triple_flag
from mir_ls.llvm.pipeline import ask_pipeline
from mir_ls.llvm.process import Failure

CODE = "hazard"
NEEDS = "llc's hazard passes need amdgcn MIR that is no dump and has no virtual registers"

# llc renumbers metadata, so the number would mean something else in the user's file.
_DEBUG_LOCATION = re.compile(r",? debug-location !\d+")


class HazardCall(NamedTuple):
    """The run of llc for some functions of one file. Any thread may make it."""

    #: The functions' places among the document's units, by name.
    functions: dict[str, int]
    passes: tuple[str, ...]
    triple: list[str]
    flags: list[str]
    text: str

    def prints(self, llc: Llc, seconds: float) -> tuple[str, str]:
        """The file as llc prints it before and after the passes. Raises `Failure`."""
        pipeline = ask_pipeline(llc, [*self.triple, *self.flags], seconds)
        # An llc that lists no passes has refused the flags, and the run below says why.
        passes = [name for name in self.passes if pipeline.name(name) in pipeline.passes]

        def after(names: str) -> str:
            arguments = pipeline.arguments([*self.flags, "-x=mir", f"-run-pass={names}", "-o=-"])
            finished = llc.run(arguments, self.text, seconds=seconds)
            if finished.status:
                raise refusal(llc, finished, Document(self.text))
            return printed_mir(llc, finished)

        return after("none"), after(",".join(passes or self.passes))


class _InstructionLine(NamedTuple):
    line: int
    opcode: str
    text: str


def has_hazard_passes(unit: Unit) -> bool:
    """llc's hazard passes know only physical registers, and llc cannot read a dump."""
    target = unit.context.target
    if not (target and unit.name and backend_of(target).hazard_passes) or unit.section.is_dump:
        return False
    return not unit.facts.mentions_registers


def lacks_cpu(document: Document) -> bool:
    """Whether a function has no CPU. llc then knows few hazards, so finding none says little."""
    targets = (unit.context.target for unit in document.units if has_hazard_passes(unit))
    return any(target and not target.spec.cpu for target in targets)


def hazard_calls(document: Document) -> list[HazardCall]:
    """One for each part of a `split-file` test that has a function with hazard passes."""
    parts: dict[object, list[Unit]] = {}
    for unit in filter(has_hazard_passes, document.units):
        parts.setdefault(unit.section.file, []).append(unit)
    return [_call(document, units) for units in parts.values()]


def _call(document: Document, units: list[Unit]) -> HazardCall:
    functions = {unit.name or "": document.units.index(unit) for unit in units}
    file = alone(document, units[0])[0]
    if fix := repair(file):
        file = Document("\n".join(edited_lines(file, fix.edits)), file.options)
    text = text_for(file, *(unit for unit in file.units if unit.name in functions))
    passes = backend_of(units[0].function.target).hazard_passes
    return HazardCall(functions, passes, triple_flag(file), compile_flags(file), text)


def hazards(
    document: Document, calls: Sequence[HazardCall], prints: Sequence[tuple[str, str]]
) -> list[Diagnostic]:
    """Reads the `prints` of each call. Raises `Failure` if one does not match the document."""
    found: list[Diagnostic] = []
    for call, texts in zip(calls, prints, strict=True):
        before, after = (_functions(Document(text, document.options)) for text in texts)
        for name, index in call.functions.items():
            unit = document.units[index]
            source, waits = _blocks(document, unit), backend_of(unit.function.target).hazard_waits
            old, new = before.get(name, []), after.get(name, [])
            if list(map(_opcodes, source)) != list(map(_opcodes, old)) or len(new) != len(old):
                raise Failure(f"llc prints other instructions for {name} than mir-ls reads")
            for block in zip(source, old, new, strict=True):
                found += _in_block(document, *block, waits)
    return found


def _functions(printed: Document) -> dict[str | None, list[list[_InstructionLine]]]:
    return {unit.name: _blocks(printed, unit) for unit in printed.units}


def _blocks(document: Document, unit: Unit) -> list[list[_InstructionLine]]:
    blocks = []
    for block in unit.machine.blocks:
        instructions = []
        for instr in block.instructions:
            line = document.locate(instr.origin.span, unit).start.line
            text = _DEBUG_LOCATION.sub("", document.lines[line].strip())
            instructions.append(_InstructionLine(line, instr.opcode, text))
        blocks.append(instructions)
    # llc gives a function with no body an empty block.
    return blocks or [[]]


def _opcodes(block: Sequence[_InstructionLine]) -> list[str]:
    return [instr.opcode for instr in block]


def _in_block(
    document: Document,
    source: list[_InstructionLine],
    old: list[_InstructionLine],
    new: list[_InstructionLine],
    waits: tuple[str, ...],
) -> Iterator[Diagnostic]:
    for start, end, texts in _changes([each.text for each in old], [each.text for each in new]):
        if start < end:
            what = "this instruction" if end - start == 1 else f"these {end - start} instructions"
            change = f"replace {what} with {_spelt(texts)}" if texts else f"remove {what}"
            yield _hazard(document, source[start].line, change, ())
            continue
        # For some hazards llc does not look whether its wait is already there.
        present = _waits_around(old, start, waits)
        added = [text for text in texts if text not in present]
        if added and source:
            side = "before" if start < len(source) else "after"
            line = source[min(start, len(source) - 1)].line
            fixes = _insertion(document, source, start, added)
            yield _hazard(document, line, f"insert {_spelt(added)} {side} this instruction", fixes)


def _changes(old: list[str], new: list[str]) -> list[tuple[int, int, list[str]]]:
    """Each range of `old` that changes, with what takes its place.

    Nearly always llc only inserts. That case is read off in one walk, because a general diff may
    see repeated instructions as moved.
    """
    inserted: dict[int, list[str]] = {}
    matched = 0
    for text in new:
        if matched < len(old) and text == old[matched]:
            matched += 1
        else:
            inserted.setdefault(matched, []).append(text)
    if matched == len(old):
        return [(place, place, texts) for place, texts in inserted.items()]
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(start, end, new[a:b]) for tag, start, end, a, b in steps if tag != "equal"]


def _waits_around(block: list[_InstructionLine], place: int, waits: tuple[str, ...]) -> set[str]:
    """The texts of the wait instructions that stand directly before and after the place."""
    sides = reversed(block[:place]), block[place:]
    return {
        instr.text for side in sides for instr in takewhile(lambda each: each.opcode in waits, side)
    }


def _spelt(instructions: list[str]) -> str:
    return listed([f"`{text.removesuffix(' {')}`" for text in instructions], "and")


def _insertion(
    document: Document, source: list[_InstructionLine], place: int, added: list[str]
) -> tuple[QuickFix, ...]:
    """There is no fix at the end of a block, nor for a new bundle, which takes more lines."""
    if place == len(source) or any(text.endswith("{") for text in added):
        return ()
    line = source[place].line
    text, start = document.lines[line], Position(line, 0)
    indent = text[: len(text) - len(text.lstrip())]
    edit = TextEdit(Range(start, start), "".join(f"{indent}{each}\n" for each in added))
    return (QuickFix(f"Insert {_spelt(added)}", (edit,)),)


def _hazard(document: Document, line: int, change: str, fixes: tuple[QuickFix, ...]) -> Diagnostic:
    message = f"llc's hazard pass would {change}"
    error = on_line(document, line, message, CODE)
    return Diagnostic(error.range, Severity.WARNING, CODE, message, error.function, fixes=fixes)
