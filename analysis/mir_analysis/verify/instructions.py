"""Runs the instruction rules on a chunk, once for each kind of instruction.

A kind that is sound is so in every function of the same setting, unless a rule asked for the
function's context.
"""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from mir_analysis.caching import cached_on_argument
from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import Properties
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.problems import Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.target.caches import target_cache
from mir_analysis.target.tables import Target
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.families import rules_for

# No instruction rule depends on a register's number, or on which IR value is accessed.
_NUMBERS_AND_IR_NAMES = re.compile(r"%(?:[0-9]++|ir\.[-\w.$]++)")
_REMEMBERED_KINDS = 50_000


class Findings(NamedTuple):
    parser: list[Problem]
    verifier: list[Problem]


@per_chunk
def check_instructions(
    chunk: Chunk, context: Context, properties: Properties, infos: Mapping[str, RegisterInfo]
) -> Findings:
    """`infos` has each of the chunk's virtual registers."""
    return check_places(chunk, range(len(chunk.sketches)), context, properties, infos)


def check_places(
    chunk: Chunk,
    places: Iterable[int],
    context: Context,
    properties: Properties,
    infos: Mapping[str, RegisterInfo],
) -> Findings:
    """Checks the instructions at these places in `chunk.sketches`."""
    found = Findings([], [])
    target = context.target
    if target is None:
        return found
    setting = _setting(target, context.choice.is_guess, context.release, properties)
    anywhere, here = _sound_anywhere(), _sound_in(context)
    for sound in (anywhere, here):
        if len(sound) > _REMEMBERED_KINDS:
            sound.clear()
    declared = context.header.registers.classes.__contains__
    sketches = chunk.sketches
    for place in places:
        row, names, sample = sketches[place]
        # The rest of the text, the declarations, and which operands are the same register.
        kind = (
            setting,
            sample,
            _NUMBERS_AND_IR_NAMES.sub("%", chunk.texts[row]),
            *map(declared, names),
            *map(infos.get, names),
            *map(names.index, names),
        )
        if kind in anywhere or kind in here or chunk.shapes[row].mistake:
            continue
        if opcode := target.opcode(sample.instruction.opcode):
            instruction = chunk.instruction(place)
            mi = CheckedInstr(context, properties, infos, target, opcode, (chunk, row), instruction)
            if _check(mi, found):
                (here if mi.is_particular else anywhere).add(kind)
    return found


@cached_on_argument
def _sound_in(_context: Context) -> set[Hashable]:
    """The kinds that are sound in this function only."""
    return set()


@target_cache(maxsize=1)
def _sound_anywhere() -> set[Hashable]:
    return set()


@target_cache(maxsize=1024)
def _setting(_target: Target, _is_guess: bool, _release: int, _properties: Properties) -> object:
    """Stands for all that a `CheckedInstr` tells of its function without `context`."""
    return object()


def _check(mi: CheckedInstr, found: Findings) -> bool:
    """Adds the instruction's problems, and says whether it has none."""
    rules = rules_for(mi.target)
    unparsed = [problem for rule in rules.parser.instruction for problem in rule(mi)]
    found.parser.extend(unparsed)
    if any(problem.stops_analysis for problem in unparsed) or not _is_known(mi):
        return False
    count = len(found.verifier)
    for rule in rules.verifier.instruction:
        if problems := [*rule(mi)]:
            found.verifier.extend(problems)
            if any(problem.is_error for problem in problems):
                break
    return not unparsed and len(found.verifier) == count


def _is_known(mi: CheckedInstr) -> bool:
    """A bare word that is no register mask is a misspelling of something, but of what?"""
    return all(
        operand.is_known and (not operand.node.token("MASK") or _is_mask(mi, operand.name))
        for operand in mi.operands
    )


def _is_mask(mi: CheckedInstr, name: str) -> bool:
    return mi.target.register_mask(name) is not None
