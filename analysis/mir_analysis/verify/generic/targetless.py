"""With no target, the rules of the generic opcodes still hold, but for the sizes of pointers."""

from collections.abc import Iterator, Mapping

from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import FunctionFacts, Properties
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.problems import Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import load_target
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.generic.marks import check_marks
from mir_analysis.verify.generic.order import check_generic
from mir_analysis.verify.operands.shape import check_count, check_kinds

# Every backend's tables describe these opcodes alike, and this one's are small.
_STAND_IN = TargetSpec("bpf")
_SHARED = ("G_", "DBG_VALUE")
_RULES = (check_count, check_kinds, check_marks, check_generic)


def check_without_target(facts: FunctionFacts) -> Iterator[Problem]:
    function = facts.function
    if function.target:
        return
    for index, found in enumerate(facts.mentions):
        if any(opcode.startswith(_SHARED) for opcode in found.opcodes):
            chunk, infos = function.chunks[index], facts.infos(index)
            yield from _check_chunk(chunk, function.context, facts.properties, infos)


@per_chunk
def _check_chunk(
    chunk: Chunk, context: Context, properties: Properties, infos: Mapping[str, RegisterInfo]
) -> list[Problem]:
    target, problems = load_target(_STAND_IN), []
    for row, instruction in chunk.instructions:
        opcode = target.opcode(instruction.opcode)
        if not opcode or not opcode.name.startswith(_SHARED) or chunk.shapes[row].mistake:
            continue
        mi = CheckedInstr(context, properties, infos, target, opcode, (chunk, row), instruction)
        if all(operand.info is None or operand.info.is_known for operand in mi.operands):
            problems += next(filter(None, (list(rule(mi)) for rule in _RULES)), [])
    return problems
