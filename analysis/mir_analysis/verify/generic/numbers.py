"""Debug information names an instruction by its `debug-instr-number`, so each must be unique."""

from collections.abc import Iterator

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.problems import Code, Note, Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.text import Span
from mir_analysis.verify.generic.marks import NUMBER_MARK, instruction_number

DUPLICATE_NUMBER = Code(
    "duplicate-instr-number",
    "Two instructions of a function with debug information have one `debug-instr-number`.",
    "--- |\n  define void @f() !dbg !2 { ret void }\n"
    "  !llvm.dbg.cu = !{!0}\n  !llvm.module.flags = !{!3}\n"
    "  !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)\n"
    '  !1 = !DIFile(filename: "f.c", directory: "")\n'
    "  !2 = distinct !DISubprogram(unit: !0, spFlags: DISPFlagDefinition)\n"
    '  !3 = !{i32 2, !"Debug Info Version", i32 3}\n'
    "...\n---\nname: f\nbody: |\n  bb.0:\n"
    "    $sgpr0 = S_MOV_B32 0, debug-instr-number 1\n"
    "    $sgpr1 = S_MOV_B32 0, debug-instr-number 1\n...\n",
)


def check_unique_numbers(facts: FunctionFacts) -> Iterator[Problem]:
    context = facts.function.context
    if not (context.ir and context.ir.has_subprogram):
        return
    seen: dict[int, Span] = {}
    for chunk in facts.function.chunks:
        for number, span in _numbers(chunk):
            first = seen.setdefault(number, span)
            # Without this flag, llc drops the module's debug information.
            if (
                first is not span
                and context.module
                and context.module.mentions("Debug Info Version")
            ):
                message = f"another instruction already has `{NUMBER_MARK} {number}`"
                yield DUPLICATE_NUMBER.at(span, message, notes=[Note(first, "the first is here")])


@per_chunk
def _numbers(chunk: Chunk) -> list[tuple[int, Span]]:
    """llc does not look inside a bundle."""
    if not any(NUMBER_MARK in text for text in chunk.texts):
        return []
    return [
        (number, Span(chunk, row, part.start, part.end))
        for (row, head), *_ in chunk.grouped(chunk.instructions)
        for part, mark in zip(head.layout.marks, head.marks, strict=True)
        if (number := instruction_number(mark))
    ]
